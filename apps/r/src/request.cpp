#include "request.hpp"

#include <algorithm>
#include <cmath>

namespace logsum::r {
namespace {

using cpp11::safe;

constexpr double largest_exact_integer = 0x1p53;

bool is_one_number(SEXP value) {
  const bool is_numeric = TYPEOF(value) == REALSXP || (TYPEOF(value) == INTSXP && Rf_isFactor(value) == FALSE);
  return is_numeric && Rf_xlength(value) == 1 && !std::isnan(Rf_asReal(value));
}

bool is_one_text(SEXP value) {
  return TYPEOF(value) == STRSXP && Rf_xlength(value) == 1 && STRING_ELT(value, 0) != NA_STRING;
}

}  // namespace

void convert(SEXP value, const std::string& name, bool& target) {
  if (TYPEOF(value) != LGLSXP || Rf_xlength(value) != 1 || Rf_asLogical(value) == NA_LOGICAL)
    refuse("`{}` must be TRUE or FALSE.", name);
  target = Rf_asLogical(value) != 0;
}

void convert(SEXP value, const std::string& name, double& target) {
  if (!is_one_number(value)) refuse("`{}` must be a number.", name);
  target = Rf_asReal(value);
}

void convert(SEXP value, const std::string& name, std::size_t& target) {
  const double number = is_one_number(value) ? Rf_asReal(value) : -1;
  if (number < 0 || number > largest_exact_integer || number != std::floor(number))
    refuse("`{}` must be a whole number, and not negative.", name);
  target = static_cast<std::size_t>(number);
}

void convert(SEXP value, const std::string& name, std::string& target) {
  if (!is_one_text(value) && !is_one_number(value)) refuse("`{}` must be text, such as a name or an expression.", name);
  target = is_one_text(value) ? text_of(STRING_ELT(value, 0)) : fmt::format("{}", Rf_asReal(value));
}

void convert(SEXP value, const std::string& name, std::filesystem::path& target) {
  if (!is_one_text(value)) refuse("`{}` must be the path of one file.", name);
  target = R_ExpandFileName(safe[Rf_translateChar](STRING_ELT(value, 0)));
}

void convert(SEXP value, const std::string& /*name*/, std::shared_ptr<const Results>& target) {
  target = results_in(value);
}

cpp11::sexp element_of(SEXP vector, const std::string& name, R_xlen_t index) {
  if (Rf_isVector(vector) == FALSE) refuse("`{}` must be a vector or a list.", name);
  if (TYPEOF(vector) == VECSXP) return VECTOR_ELT(vector, index);
  const cpp11::sexp plain = Rf_isFactor(vector) == TRUE ? safe[Rf_asCharacterFactor](vector) : vector;
  return cpp11::package("base")[".subset2"](plain, static_cast<double>(index + 1));
}

SEXP Request::find(const std::string& name) {
  known_.push_back(name);
  if (std::ranges::count(names_, name) > 1) refuse("`{}` is given twice.", name);
  const auto found = std::ranges::find(names_, name);
  return found == names_.end() ? R_NilValue : VECTOR_ELT(arguments_, found - names_.begin());
}

void Request::finish() const {
  for (R_xlen_t index = 0; const std::string& name : names_) {
    if (VECTOR_ELT(arguments_, index++) == R_NilValue || std::ranges::count(known_, name) > 0) continue;
    if (name.empty()) refuse("Each option needs its name, as in threads = 2.");
    refuse("{} is not an option here.{}", quote(name), suggestion(name, known_));
  }
}

Model read_model(Request& request, const Results* results) {
  const auto text = request.get<std::optional<std::string>>("model_text");
  const auto file = request.get<std::filesystem::path>("model_file");
  Model model = results != nullptr ? model_of(*results) : text ? parse_model(*text) : logsum::read_model(file);
  if (const auto keep = request.get<std::optional<std::string>>("keep")) model.replace_keep(*keep);
  return model;
}

Options read_options(Request& request) {
  Options options;
  request.read("draws", options.draws);
  options.seed = request.get<std::size_t>("seed", options.seed);
  request.read("threads", options.threads);
  return options;
}

void read_batch_options(Request& request, Options& options) {
  request.read("max_epochs", options.max_epochs);
  request.read("batch_size", options.batches.size);
  request.read("preset", options.batches.preset);
  request.read("window", options.batches.window);
  request.read("threshold", options.batches.threshold);
  request.read("count", options.batches.count);
  request.read("factor", options.batches.factor);
}

Options read_estimation_options(Request& request) {
  Options options = read_options(request);
  read_batch_options(request, options);
  request.read("method", options.method);
  request.read("batch", options.batch);
  request.read("start", options.start);
  request.read("starts", options.starts);
  request.read("classes", options.classes);
  request.read("bootstrap", options.bootstrap);
  return options;
}

Question read_question(Request& request) {
  Question question;
  request.read("keep", question.keep);
  request.read("where", question.where);
  request.read("by", question.by);
  request.read("set", question.set);
  request.read("surplus", question.surplus);
  request.read("total", question.total);
  request.read("elasticities", question.elasticities);
  request.read("effects", question.effects);
  request.read("ids", question.ids);
  request.read("origin", question.origin);
  request.read("individual", question.wants_people);
  request.read("trips", question.wants_trips);
  request.read("new_labels", question.allows_new_labels);
  question.wants_rows = true;
  return question;
}

MlogitFormula read_formula(Request& request) {
  MlogitFormula formula;
  request.read("formula", formula.text);
  request.read("situation", formula.situation);
  request.read("alternative", formula.alternative);
  request.read("panel", formula.panel);
  request.read("cluster", formula.cluster);
  request.read("weight", formula.weight);
  request.read("available", formula.available);
  request.read("alternatives", formula.alternatives);
  request.read("reference", formula.reference);
  request.read("nests", formula.nests);
  request.read("random", formula.random);
  request.read("correlated", formula.is_correlated);
  request.read("classes", formula.classes);
  request.read("membership", formula.membership);
  return formula;
}

}  // namespace logsum::r
