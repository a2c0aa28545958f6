// What the report of a search says, and the model file that it writes.
#include "engine/search.hpp"

#include <algorithm>

#include "engine/estimation/saved.hpp"
#include "engine/report/document.hpp"
#include "engine/report/json.hpp"
#include "engine/report/plot.hpp"
#include "engine/support/descriptors.hpp"
#include "engine/support/text.hpp"

namespace logsum::report {

template <>
struct Fields<Search::Size> {
  static void list(auto& visit, auto& s) {
    visit("parameters", s.parameters);
    visit("log_likelihood", s.log_likelihood);
    visit("aic", s.aic);
    visit("bic", s.bic);
    visit("term", s.term);
  }
};

template <>
struct Fields<Search::Term> {
  static void list(auto& visit, auto& t) {
    visit("name", t.name);
    visit("parameter", t.parameter);
    visit("segment", t.segment);
    visit("round", t.round);
    visit("statistic", t.statistic);
    visit("needed", t.needed);
    visit("design_effect", t.design_effect);
  }
};

template <>
struct Fields<Search::Round> {
  static void list(auto& visit, auto& r) {
    visit("sees_all", r.sees_all);
    visit("entered", r.entered);
    visit("left", r.left);
    visit("parameters", r.parameters);
    visit("log_likelihood", r.log_likelihood);
  }
};

template <>
struct Fields<Search::Holdout> {
  static void list(auto& visit, auto& h) {
    visit("unit", h.unit);
    visit("clusters", h.clusters);
    visit("observations", h.observations);
    visit("parameters", h.parameters);
    visit("base_log_likelihood", h.base_log_likelihood);
    visit("log_likelihood", h.log_likelihood);
    visit("gain_std_err", h.gain_std_err);
  }
};

namespace {

constexpr const char* caution =
    "The terms were chosen because they fit this data. So their t and p look better than they are, and their estimates "
    "are on the large side. Judge the model on data that the search did not see.";

void add_verdict(const Search& found, Document& document) {
  if (found.is_interrupted)
    document.add(Paragraph{"INTERRUPTED: the model is the best so far. Estimate it for its fit and its errors.", true});
  for (const std::string& problem : found.results.problems) document.add(Paragraph{problem, true});
  for (const std::string& note : found.notes) document.add(Paragraph{"Note: " + note});
  if (found.front.empty()) return;
  document.add(Paragraph{fmt::format("Of {} candidates, {} earned a place by {}.", grouped(found.candidates),
                                     found.terms.empty() ? "none" : grouped(found.terms.size()),
                                     found.criterion == "bic" ? "BIC" : "AIC")});
  const auto row = [](const char* name, const Search::Size& size) -> std::vector<std::string> {
    return {name, grouped(size.parameters), fixed(size.log_likelihood, 2), fixed(size.aic, 2), fixed(size.bic, 2)};
  };
  document.add(Grid{{"Model", "Parameters", "Log likelihood", "AIC", "BIC"},
                    {row("Base", found.front.front()), row("Found", found.front.back())}});
}

void add_holdout(const Search& found, Document& document) {
  const Search::Holdout& holdout = found.holdout;
  if (!found.terms.empty()) document.add(Paragraph{caution});
  if (holdout.clusters == 0) return;
  document.add(
      Paragraph{fmt::format("The first rounds left out {} {}, and found a model with {} parameters. This is how it "
                            "fits those. The later rounds "
                            "then went on with all the data.",
                            grouped(holdout.clusters), holdout.unit, grouped(holdout.parameters))});
  document.add(Grid{{"Held out", "Log likelihood"},
                    {{"Base model", fixed(holdout.base_log_likelihood, 2)},
                     {"Found without them", fixed(holdout.log_likelihood, 2)},
                     {"Gain", fixed(holdout.log_likelihood - holdout.base_log_likelihood, 2)},
                     {"Its standard error", fixed(holdout.gain_std_err, 2)}}});
}

void add_terms(const Search& found, Document& document) {
  if (found.terms.empty()) return;
  Grid grid{{"Term", "Estimate", "t squared", "Needed", "Round", "Where"}, {}, true};
  const std::vector<Estimate>& estimates = found.results.parameters;
  for (const Search::Term& term : found.terms) {
    const auto estimate = std::ranges::find(estimates, term.name, &Estimate::name);
    grid.rows.push_back({term.name, estimate == estimates.end() ? "" : significant(estimate->value, 4),
                         fixed(term.statistic, 1), fixed(term.needed, 1), grouped(term.round),
                         term.segment.empty() ? "everywhere" : term.segment});
  }
  document.add(std::move(grid));
  document.add(
      Paragraph{"A term adds to its parameter where its condition holds. It stays while its t squared, by the "
                "larger of its two errors, is at least what is needed."});
}

void add_front_plots(const Search& found, Document& document) {
  const bool is_by_bic = found.criterion == "bic";
  const std::string criterion = is_by_bic ? "BIC" : "AIC";
  Plot fit{"Fit against size", {"parameters"}, {"log likelihood"}, {{.style = Series::Style::line_and_dots}}};
  Plot penalised{
      criterion + " against size", {"parameters"}, {criterion}, {{.style = Series::Style::line_and_dots, .colour = 1}}};
  for (const Search::Size& size : found.front) {
    fit.series[0].points.push_back({static_cast<double>(size.parameters), size.log_likelihood});
    penalised.series[0].points.push_back({static_cast<double>(size.parameters), is_by_bic ? size.bic : size.aic});
  }
  if (found.front.size() > 1) document.add(Figures{{as_svg(fit), as_svg(penalised)}});
}

Grid front_grid(const Search& found) {
  Grid grid{{"Parameters", "Log likelihood", "AIC", "BIC", "Adds"}, {}, true};
  for (const Search::Size& size : found.front)
    grid.rows.push_back(
        {grouped(size.parameters), fixed(size.log_likelihood, 1), fixed(size.aic, 1), fixed(size.bic, 1), size.term});
  return grid;
}

Grid rounds_grid(const Search& found) {
  Grid grid{{"Round", "Entered", "Left", "Parameters", "Log likelihood", ""}, {}, true};
  for (const Search::Round& round : found.rounds) {
    grid.rows.push_back({grouped(grid.rows.size() + 1), grouped(round.entered), grouped(round.left),
                         grouped(round.parameters), fixed(round.log_likelihood, 1),
                         round.sees_all ? "" : "without the holdout"});
  }
  return grid;
}

Paragraph effort(const Search& found) {
  return {fmt::format("Read in {} and searched in {}.", duration(found.read_seconds), duration(found.seconds))};
}

std::filesystem::path as_seen_from(const std::filesystem::path& model_file, std::filesystem::path file) {
  if (std::error_code ignored; !file.empty() && !model_file.empty() && model_file != "-" && !names_stream(model_file))
    file = proximate(file.parent_path(), absolute(model_file).parent_path(), ignored) / file.filename();
  return file.lexically_normal();
}

}  // namespace
}  // namespace logsum::report

namespace logsum {

using namespace report;

std::string to_toml(const Search& found, const std::filesystem::path& file) {
  Model model = found.model;
  const Results::Source source = source_of(model);
  model.data.file = as_seen_from(file, source.data_file);
  for (std::size_t index = 0; index < model.tables.size(); ++index)
    model.tables[index].file = as_seen_from(file, source.table_files[index]);
  return "# A search chose these terms on this data, so their t and p will look better than they are.\n" +
         to_toml(model);
}

std::string to_text(const Search& found) {
  Document document{"Search from " + found.model.name, {}};
  add_verdict(found, document);
  add_terms(found, document);
  add_holdout(found, document);
  document.add(effort(found));
  return as_text(document);
}

std::string to_html(const Search& found) {
  Document document{"Search from " + found.model.name, {}};
  add_verdict(found, document);
  add_front_plots(found, document);
  document.add(Heading{"How far to trust it"});
  add_holdout(found, document);
  document.add(Heading{"What entered, and why"});
  add_terms(found, document);
  document.add(Heading{"The best model of each size"});
  document.add(front_grid(found));
  document.add(Heading{"Rounds"});
  document.add(rounds_grid(found));
  document.add(effort(found));
  return as_html(document);
}

std::string to_json(const Search& found) {
  const Results& results = found.results;
  return dump({{"model", found.model.name},
               {"converged", results.converged},
               {"interrupted", found.is_interrupted},
               {"problems", results.problems},
               {"notes", found.notes},
               {"caution", caution},
               {"criterion", found.criterion},
               {"candidates", found.candidates},
               {"observations", results.observations},
               {"parameters", results.degrees_of_freedom},
               {"log_likelihood", results.log_likelihood},
               {"aic", results.aic()},
               {"bic", results.bic()},
               {"terms", encode(found.terms)},
               {"holdout", found.holdout.clusters > 0 ? encode(found.holdout) : Json()},
               {"front", encode(found.front)},
               {"rounds", encode(found.rounds)},
               {"seconds", {{"read", found.read_seconds}, {"search", found.seconds}}}});
}

}  // namespace logsum
