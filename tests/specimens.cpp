#include "tests/specimens.hpp"

#include <algorithm>

namespace logsum::testing {
namespace {

const std::string slopes = "b_x = -1\nb_y = 0.5\n";
const std::string cuts = "t1 = -2\nt2 = -1\nt3 = 0.2\n";
const std::string draw = "[draws]\nz = 'normal'\n";

/// In `keys`, # stands for the alternative's id.
std::string alternatives(const std::string& keys, const std::string& table = "alternatives") {
  std::string text;
  for (const char* id : {"1", "2", "3"})
    text += fmt::format("[{}.m{}]\nid = {}\n{}\n", table, id, id, replaced(keys, "#", id));
  return text;
}

const std::string plain = "available = 'av#'\nutility = 'b_x * x# + b_y * y#'\n";
const std::string every_row = "[every_alternative]\nutility = 'b_x * x + b_y * y'\n";
const std::string long_keys = "situation = 'situation'\nalternative = 'alt'\n";

std::string ordered(const std::string& link, const std::string& more = "",
                    const std::string& index = "b_x * x1 + b_y * y1") {
  return fmt::format(
      "[outcomes.rating]\nfamily = 'ordered-{}'\nobserved = 'rating'\nlevels = [1, 2, 3, 4]\n"
      "thresholds = ['t1', 't2', 't3']\nindex = '{}'\n{}\n",
      link, index, more);
}

std::string normal(const std::string& index, const std::string& more) {
  return fmt::format("[outcomes.spend]\nfamily = 'normal'\nobserved = 'spend'\nindex = '{}'\n{}\n", index, more);
}

void observe_trips(Columns& columns, std::uint64_t seed) {
  for (std::size_t row = 0; row < columns["x1"].size(); ++row) {
    Dice dice(seed, "trips", row);
    const double rate = std::exp(1.5 - columns["x1"][row] + 0.5 * columns["y1"][row]);
    double trips = 0;
    double time = -std::log(dice.uniform());
    for (; time < rate; ++trips) time -= std::log(dice.uniform());
    columns["trips"].push_back(trips);
  }
}

std::vector<Specimen> of_choices() {
  return {{"ranking", "choice = ['first', 'second']", slopes, alternatives(plain)},
          {"ranks", "", slopes, alternatives(plain + "rank = 'rank#'")},
          {"long ranks", long_keys, slopes, every_row + "rank = 'rank'", true},
          {"best and worst", "choice = 'best'\nworst = 'worst'", slopes, alternatives(plain)},
          {"a scale for later picks", "choice = ['first', 'second']", slopes + "scale = 0.6",
           alternatives("available = 'av#'\nutility = 'if(stage == 1, 1, scale) * (b_x * x# + b_y * y#)'")},
          {"mixed ranking", "choice = ['first', 'second']\npanel = 'person'", slopes + "sd = 0.8",
           alternatives("available = 'av#'\nutility = '(b_x + sd * z) * x# + b_y * y#'") + draw},
          {"counts", "", slopes, alternatives(plain + "count = 'n#'")},
          {"long counts", long_keys, slopes, every_row + "count = 'n'", true},
          {"nested counts", "", slopes + "scale = 0.6",
           alternatives(plain + "count = 'n#'") + "[nests.n]\nlambda = 'scale'\nmembers = ['m2', 'm3']"},
          {"mixed counts", "panel = 'person'", slopes + "sd = 0.8",
           alternatives("available = 'av#'\nutility = '(b_x + sd * z) * x# + b_y * y#'\ncount = 'n#'") + draw},
          {"outside", long_keys + "choice = 'chosen'", slopes + "b_none = -0.5",
           every_row + "[alternatives.none]\noutside = true\nutility = 'b_none'", true}};
}

std::vector<Specimen> of_outcomes() {
  const std::string further = "[outcomes.back]\nfamily = 'logit'\nchoice = 'back'\nwhen = 'dummy == 0'\n" +
                              alternatives("utility = 'b_x * x# - b_y * y#'", "outcomes.back.alternatives");
  return {
      {"ordered logit", "", slopes + cuts, ordered("logit")},
      {"ordered probit", "", slopes + cuts, ordered("probit")},
      {"ordered logit with a scale", "", slopes + cuts + "b_s = 0.4", ordered("logit", "scale = 'exp(b_s * y2)'")},
      {"ordered probit with a scale", "", slopes + cuts + "b_s = 0.4", ordered("probit", "scale = 'exp(b_s * y2)'")},
      {"binary probit", "", slopes + "b_0 = 1",
       "[outcomes.yes]\nfamily = 'ordered-probit'\nobserved = 'yes'\nlevels = [0, 1]\nthresholds = ['0']\n"
       "index = 'b_0 + b_x * x1 + b_y * y1'"},
      {"mixed ordered probit", "panel = 'person'", slopes + cuts + "sd = 0.8",
       ordered("probit", "", "b_x * x1 + b_y * y1 + sd * z") + draw},
      {"normal", "", slopes + "scale = 0.7", normal("b_x * x1 + b_y * y1", "scale = 'scale'")},
      {"normal with a varying scale", "", slopes + "b_s = 0.4",
       normal("b_x * x1 ^ b_y + b_y * y1", "scale = 'exp(b_s * y2)'")},
      {"custom", "", slopes + "b_0 = 1.5",
       "[definitions]\nrate = 'b_0 + b_x * x1 + b_y * y1'\n[outcomes.trips]\nfamily = 'custom'\n"
       "log_likelihood = 'trips * rate - exp(rate) - lgamma(trips + 1)'",
       false, observe_trips},
      {"joint", "choice = 'choice'", slopes + cuts + "scale = 0.7",
       alternatives(plain) + further + ordered("logit", "when = 'av2'") + normal("b_y * x2", "scale = 'scale'")},
      {"latent attitude", "choice = 'choice'\npanel = 'person'", slopes + cuts + "sd = 0.8\nscale = 0.7",
       alternatives("available = 'av#'\nutility = '(b_x + sd * z) * x# + b_y * y#'") + draw +
           ordered("probit", "per = 'person'", "z") + normal("z + b_y * w", "scale = 'scale'\nper = 'person'")}};
}

std::vector<Specimen> of_goods() {
  const auto goods = [](const std::string& x_taste, const std::string& more) {
    return alternatives(fmt::format(
        "available = 'av#'\namount = 'q#'\nprice = 'x#'\ngamma = 'g'\nutility = '{} * (x# - 1) + b_y * y#'\n{}",
        x_taste, more));
  };
  const std::string shared = slopes + "g = 1.5\nscale = 0.7\n";
  const std::string budget = "[mdcev]\nscale = 'scale'\nbudget = '4 * w'\n";
  const std::string rest = "[alternatives.rest]\noutside = true\n";
  return {
      {"amounts", "", shared + "a = 0.3", budget + goods("b_x", "alpha = 'a'")},
      {"amounts with an outside good", "", shared + "a = 0.3", budget + goods("b_x", "") + rest + "alpha = 'a'"},
      {"long amounts", long_keys, shared, budget + every_row + "amount = 'q'\nprice = 'x'\ngamma = 'g'\n" + rest, true},
      {"mixed amounts", "panel = 'person'", shared + "sd = 0.8", budget + goods("(b_x + sd * z)", "") + rest + draw},
      {"classes of amounts", "panel = 'person'",
       shared + "asc = { start = [-1.5, 1.5] }\nclass_constant = { start = [0, -0.7], base = 1 }",
       budget + goods("b_x", "") + rest + "utility = 'asc[class]'\n[classes]\ncount = 2"}};
}

std::vector<Specimen> of_mixtures() {
  const std::string panel = "choice = 'choice'\npanel = 'person'";
  const std::string by_class = slopes + "asc = { start = [-1.5, 2] }\n";
  const std::string shares = "class_constant = { start = [0, -0.7], base = 1 }\n";
  const std::string two = "[classes]\ncount = 2\n";
  const auto with = [](const std::string& x_taste, const std::string& more) {
    return alternatives(fmt::format("available = 'av#'\nutility = '{} * x# + b_y * y# + {}'", x_taste, more));
  };
  const std::string second = "asc[class] * (# == 2)";
  return {{"classes", panel, by_class + "g = { start = [0, -0.4], base = 1 }",
           with("b_x", second) + two + "membership = 'g[class] * w'"},
          {"classes of ratings and nests", panel, by_class + shares + cuts + "scale = 0.6",
           with("b_x", second) + two + ordered("logit", "", "asc[class] * x2") +
               "[nests.n]\nlambda = 'scale'\nmembers = ['m2', 'm3']"},
          {"a class without an alternative", panel, slopes + shares,
           alternatives("available = 'av# and (class == 1 or # != 2)'\nutility = 'b_x * x# + b_y * y#'") + two},
          {"mixed classes", panel, by_class + shares + "sd = { start = [0.9, 0.7], lower = 0 }",
           with("(b_x + sd[class] * z)", second) + two + draw},
          {"draws within a person", panel, slopes + "sd = 0.8\nsd_within = 2",
           with("(b_x + sd * z)", "sd_within * u * (# == 2)") + draw +
               "u = { distribution = 'normal', per = 'situation' }"}};
}

}  // namespace

std::string Specimen::text(std::string_view more_keys) const {
  return fmt::format("[data]\n{}\n{}\n[parameters]\n{}\n{}\n", keys, more_keys, parameters, parts);
}

Model Specimen::truth(std::string_view more_keys) const { return parse_model(text(more_keys)); }

Model Specimen::blank(std::string_view more_keys) const {
  Model model = truth(more_keys);
  for (Model::Parameter& parameter : model.parameters) {
    parameter.start = parameter.name == "scale" ? 1 : 0;
    parameter.starts.clear();
  }
  model.original = nullptr;
  return model;
}

Columns Specimen::data(std::size_t situations, std::uint64_t seed) const {
  Columns columns = survey(situations, seed);
  for (const char* id : {"1", "2", "3"}) columns[fmt::format("n{}", id)] = columns[fmt::format("av{}", id)];
  if (is_long) {
    columns = lengthened(columns, false);
    columns["n"] = columns["w"];
  }
  if (!observe) return columns_of(simulate(truth(), table_of(columns), {.seed = seed}));
  observe(columns, seed);
  return columns;
}

const std::vector<Specimen>& specimens() {
  static const std::vector<Specimen> all = [] {
    std::vector<Specimen> both = of_choices();
    std::ranges::move(of_outcomes(), std::back_inserter(both));
    std::ranges::move(of_goods(), std::back_inserter(both));
    std::ranges::move(of_mixtures(), std::back_inserter(both));
    return both;
  }();
  return all;
}

const Specimen& specimen(std::string_view name) { return *std::ranges::find(specimens(), name, &Specimen::name); }

}  // namespace logsum::testing
