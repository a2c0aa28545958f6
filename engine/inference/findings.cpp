#include "engine/inference/findings.hpp"

#include <algorithm>

#include "engine/support/text.hpp"

namespace logsum {
namespace {

using optimize::Stop;

std::string names_of(const Indices& parameters, const Results& results) {
  std::vector<std::string> names;
  for (const Index k : parameters) names.push_back(results.parameters[k].name);
  return list_of(names, 30);
}

bool is_constant(const Design& design, Index parameter) {
  bool appears = false;
  for (const Terms::Alternative& alternative : design.terms().alternatives) {
    for (const Terms::Term& term : alternative.terms) {
      if (term.coordinate != static_cast<std::size_t>(parameter)) continue;
      if (design.formulas().graph[term.column].kind != Kind::constant) return false;
      appears = true;
    }
  }
  return appears;
}

std::string explain_set(const Design& design, const Indices& set, const Results& results) {
  const std::string names = names_of(set, results);
  const bool has_lambda = std::ranges::any_of(set, [&](Index k) { return results.parameters[k].tested_against == 1; });
  if (set.size() == 1 && has_lambda) {
    return fmt::format(
        "{} is not identified: its nest never has two available members. Remove the nest, or fix it at 1.", names);
  }
  if (!design.terms().is_concave() && !has_lambda &&
      !std::ranges::all_of(set, [&](Index k) { return is_constant(design, k); })) {
    return fmt::format(
        "{} not identified{}: some change in {} leaves every probability as it is. Either the model is redundant, so "
        "fix or remove {}; "
        "or it is flat only here, as shares are when every lambda is 1, so try other starting values.",
        names + (set.size() == 1 ? " is" : " are"), set.size() == 1 ? "" : " together", set.size() == 1 ? "it" : "them",
        set.size() == 1 ? "it" : "one");
  }
  if (set.size() == 1) {
    return fmt::format(
        "{} is not identified: it changes no probability, as when its term is always zero or the same for all "
        "alternatives. Remove it, or leave it out of one alternative.",
        names);
  }
  const char* cause = std::ranges::all_of(set, [&](Index k) { return is_constant(design, k); })
                          ? "only differences in utility matter, so one alternative must go without a constant"
                      : has_lambda ? "a nest that holds every alternative only rescales the utilities"
                                   : "their terms are collinear, so a change in one can be undone by the others";
  return fmt::format("{} are not identified together: {}. Fix or remove one of them.", names, cause);
}

void note_shares(const Design& design, Results& results) {
  const kernels::Nesting& nesting = design.terms().nesting;
  if (nesting.nests.empty()) return;
  Vector x(results.parameters.size());
  std::ranges::transform(results.parameters, x.begin(), &Estimate::value);
  const ChainRule point(design.terms(), x, Order::value);
  std::vector<double> of_nest(nesting.nests.size(), 1);
  std::vector<double> total(nesting.alternatives);
  for (std::size_t nest = 0; nest < of_nest.size(); ++nest) {
    const auto share = [&](const kernels::Member& member) {
      return of_nest[nest] * (member.log_share ? std::exp(point.coordinates()[*member.log_share]) : 1);
    };
    for (const kernels::Member& member : nesting.nests[nest].nests) of_nest[member.index] = share(member);
    for (const kernels::Member& member : nesting.nests[nest].alternatives) total[member.index] += share(member);
  }
  for (std::size_t index = 0; index < total.size(); ++index) {
    if (std::abs(total[index] - 1) < 1e-3) continue;
    results.notes.push_back(
        fmt::format("The shares of {} add up to {:.4g}, not 1, which acts as a constant in its utility.",
                    design.model().alternatives[index].name, total[index]));
  }
}

void note_nests(const Design& design, Results& results) {
  const std::vector<Formulas::Nest>& tree = design.formulas().nests;
  const auto reported = [&](const Formulas::Nest& nest) {
    return &*std::ranges::find(results.nests, design.model().nests[*nest.declared].name, &Results::Nest::name);
  };
  const auto note = [&](std::string text) {
    if (std::ranges::count(results.notes, text) == 0) results.notes.push_back(std::move(text));
  };
  for (const Formulas::Nest& parent : tree) {
    const double above = parent.declared ? reported(parent)->lambda.value : 1;
    for (const Formulas::Member& member : parent.nests) {
      const Results::Nest& nest = *reported(tree[member.index]);
      if (nest.lambda.value > above) {
        note(
            fmt::format("The nest {} has a lambda of {:.4g}, above its parent's {:.4g}, which is not consistent with "
                        "random utility.",
                        nest.name, nest.lambda.value, above));
      }
      const Node& lambda = design.formulas().graph[tree[member.index].lambda];
      if (nest.lambda.status == Estimate::Status::at_bound && lambda.kind == Kind::parameter &&
          nest.lambda.value == design.model().parameters[lambda.index].lower) {
        note(
            fmt::format("The nest {} has collapsed to its lower bound of {:g}: its members act as perfect substitutes.",
                        nest.name, nest.lambda.value));
      }
    }
  }
}

}  // namespace

void describe_stop(const optimize::Outcome& outcome, bool is_saddle, Results& results) {
  const std::string distance =
      std::isfinite(outcome.decrement)
          ? fmt::format(" A Newton step would gain {:.2g} in log likelihood.", outcome.decrement / 2)
          : "";
  std::string problem;
  if (outcome.stop == Stop::interrupted) {
    results.stop = "interrupted";
    problem = "The run was interrupted. To go on from these values, give its results file to --start.";
  } else if (outcome.stop == Stop::epoch_limit && results.options.batch == "fixed") {
    results.stop = "epoch limit";
    problem = fmt::format(
        "The run stalled at its limit of {:g} epochs, because the noise of a fixed batch keeps it from the "
        "optimum.{} Use --batch auto to reach it.",
        results.options.max_epochs, distance);
  } else if (outcome.stop == Stop::epoch_limit) {
    results.stop = "epoch limit";
    problem =
        fmt::format("The run reached its limit of {:g} epochs.{} Raise --max-epochs, or try other starting values.",
                    results.options.max_epochs, distance);
  } else if (outcome.stop != Stop::converged) {
    results.stop = "no progress";
    problem = fmt::format(
        "No step improves the log likelihood, yet this is not an optimum.{} A utility may have a kink here, or "
        "no value just beyond. Try bounds, other starting values, or --starts 10.",
        distance);
  } else if (is_saddle) {
    results.stop = "saddle point";
    problem =
        "The run ended at a saddle point or on a ridge, not at a maximum. Try other starting values, or --starts 10.";
  } else {
    results.stop = "Newton decrement below 1e-6";
    return;
  }
  results.problems.push_back(std::move(problem));
}

void describe_faults(const Design& design, const Diagnosis& diagnosis, Results& results) {
  for (const Indices& set : diagnosis.not_identified) results.problems.push_back(explain_set(design, set, results));
  if (diagnosis.infinite.empty()) return;
  const bool is_one = diagnosis.infinite.size() == 1;
  results.problems.push_back(
      fmt::format("{} {} to infinity: {} some choices perfectly, as when nobody in a segment picks an alternative. "
                  "Remove the term, merge the segment with another, or make the alternative unavailable there.",
                  names_of(diagnosis.infinite, results), is_one ? "runs" : "run",
                  is_one ? "its term predicts" : "their terms predict"));
  if (!design.terms().is_concave())
    results.problems.back() +=
        " In a nonlinear term it may instead drive a coefficient to 0, because the data wants the other sign.";
}

void add_notes(const Design& design, Results& results) {
  std::ranges::copy(design.binding().notes(), std::back_inserter(results.notes));
  if (!results.converged) return;
  Indices at_bound;
  for (std::size_t k = 0; k < results.parameters.size(); ++k) {
    if (results.parameters[k].status == Estimate::Status::at_bound) at_bound.push_back(static_cast<Index>(k));
  }
  if (!at_bound.empty())
    results.notes.push_back(
        fmt::format("At a bound: {}. The other errors treat that as fixed.", names_of(at_bound, results)));
  note_nests(design, results);
  note_shares(design, results);
  for (const Estimate& parameter : results.parameters) {
    if (std::isnan(parameter.std_err) || !std::isnan(parameter.robust_std_err)) continue;
    results.notes.push_back(fmt::format(
        "{} has no robust error, t or p: the scores vanish at its estimate, as they do for a deviation of 0. "
        "Test it with a likelihood ratio.",
        parameter.name));
  }
  for (const Estimate& derived : results.derived) {
    if (!std::isfinite(derived.value))
      results.notes.push_back(fmt::format("{} has no value at the estimates.", derived.name));
  }
  if (results.clusters > 0 && results.clusters < std::max<std::size_t>(30, results.degrees_of_freedom + 1)) {
    results.notes.push_back(
        fmt::format("With only {} clusters, the robust errors are likely to be too small.", results.clusters));
  }
  if (results.simulation.error > 1) {
    results.notes.push_back(
        fmt::format("More draws are needed: with {}, the log likelihood varies by about {:.2g} from one set to the "
                    "next. Try --draws {}.",
                    grouped(results.simulation.draws), results.simulation.error,
                    std::min(4 * results.simulation.draws, max_draws)));
  }
}

}  // namespace logsum
