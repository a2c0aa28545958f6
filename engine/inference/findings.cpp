#include "engine/inference/findings.hpp"

#include <algorithm>

#include "engine/design/faults.hpp"
#include "engine/mixing/integration.hpp"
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
  for (const Component& component : design.components()) {
    for (const Terms::IndexTerms& index : component.terms().indices) {
      for (const Terms::Term& term : index.terms) {
        if (term.coordinate != static_cast<std::size_t>(parameter)) continue;
        if (design.formulas().graph[term.column].kind != Kind::constant) return false;
        appears = true;
      }
    }
  }
  return appears;
}

/// A family without a base that has several members in the set.
std::optional<std::string> family_without_base(const Design& design, const Indices& set, const Results& results) {
  for (const Model::Parameter& declared : design.model().parameters) {
    const auto is_member = [&](Index k) { return results.parameters[k].name.starts_with(declared.name + "["); };
    if (declared.base.empty() && std::ranges::count_if(set, is_member) > 1 && !declared.name.ends_with("_threshold"))
      return declared.name;
  }
  return std::nullopt;
}

/// "a is" or "a and b are".
std::string names_with(const Indices& set, const Results& results, std::string_view one, std::string_view several) {
  return fmt::format("{} {}", names_of(set, results), set.size() == 1 ? one : several);
}

std::string explain_redundancy(const Design& design, const Redundancy& redundancy, const Indices& set,
                               const Results& results) {
  const std::string names = names_of(set, results);
  const bool has_lambda =
      std::ranges::any_of(set, [&](Index k) { return std::ranges::count(design.coordinates().lambdas, k) > 0; });
  if (set.size() == 1) {
    const char* example = has_lambda ? "its nest never has two available members"
                                     : "its term is always zero or the same for all alternatives";
    return fmt::format("{} is not identified: it changes no probability, as when {}. Fix or remove it.", names,
                       example);
  }
  const char* example = "their terms are collinear";
  if (!design.coordinates().is_convex) example = "their terms are collinear, or only their product matters";
  if (has_lambda) example = "a nest holds every alternative, and so only rescales the utilities";
  if (std::ranges::all_of(set, [&](Index k) { return is_constant(design, k); }))
    example = design.model().choice.exists()
                  ? "every alternative has a constant, though only differences in utility matter"
                  : "an index has a constant beside its thresholds";
  const auto family = family_without_base(design, set, results);
  const bool needs_several = redundancy.sets.size() == 1 && redundancy.count > 1;
  std::string advice =
      fmt::format("Fix or remove {} of them", needs_several ? std::to_string(redundancy.count) : "one");
  if (family) advice = fmt::format("Give {} a base, as in {{ base = LEVEL }}", *family);
  return fmt::format("{} are not identified together: a change in one can be undone by the others, as when {}. {}.",
                     names, example, advice);
}

std::string explain_local_flat(const LocalFlat& flat, const Results& results) {
  std::vector<std::string> causes;
  for (const Index k : flat.causes)
    causes.push_back(fmt::format("{} at its bound of {:g}", results.parameters[k].name, results.parameters[k].value));
  const bool is_one = flat.parameters.size() == 1;
  return fmt::format("{} not identified at these estimates: {}{} can move without changing the likelihood. Fix {}.",
                     names_with(flat.parameters, results, "is", "are"),
                     causes.empty() ? "" : fmt::format("with {}, ", list_of(causes)), is_one ? "it" : "together they",
                     is_one ? "it, or simplify the model" : "one of them, or simplify the model");
}

std::string explain_infinite(const Design& design, const Indices& set, const Results& results) {
  const bool is_one = set.size() == 1;
  const std::string finding = fmt::format("{} to infinity: the likelihood never stops rising that way",
                                          names_with(set, results, "runs", "run"));
  if (design.coordinates().is_convex) {
    return fmt::format(
        "{}, because {} some choices perfectly, as when nobody in a segment picks an alternative. Remove the term, "
        "merge the segment with another, or make the alternative unavailable there.",
        finding, is_one ? "its term predicts" : "their terms predict");
  }
  return fmt::format(
      "{}. That happens when a term predicts some choices perfectly, or when a coefficient such as -exp(b) is driven "
      "to 0 because the data wants the other sign. Fix or remove {}.",
      finding, is_one ? "it" : "one of them");
}

/// Why a run that has not converged could go no further, if the likelihood had no value ahead.
std::optional<std::string> explain_barrier(const Design& design, const optimize::Outcome& outcome) {
  const Vector& beyond = outcome.last_undefined;
  if (outcome.stop == Stop::converged || beyond.size() == 0 || !beyond.isApprox(outcome.point.x, 1e-3))
    return std::nullopt;
  return explain_undefined(design, {beyond.data(), static_cast<std::size_t>(beyond.size())});
}

std::string explain_ridge(const optimize::Slide& slide, const Results& results) {
  return fmt::format(
      "The run slid along a ridge, which is no optimum: {} to infinity while {} to 0. The data wants their product, "
      "but not its parts. Give each product a parameter of its own, or lift a bound that keeps {} from changing sign.",
      names_with(slide.growing, results, "runs", "run"), names_with(slide.vanishing, results, "goes", "go"),
      names_of(slide.vanishing, results));
}

void note_shares(const Design& design, const Component& component, Results& results) {
  const kernels::Nesting& nesting = component.terms().nesting;
  if (nesting.nests.empty()) return;
  Vector x(results.parameters.size());
  std::ranges::transform(results.parameters, x.begin(), &Estimate::value);
  const ChainRule point(design.coordinates(), x, Order::value);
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
                    component.part().choice.value().alternatives[index].name, total[index]));
  }
}

void note_nests(const Design& design, const Component& component, Results& results) {
  const std::vector<Formulas::Nest>& tree = component.blueprint().nests;
  const auto reported = [&](const Formulas::Nest& nest) {
    return &*std::ranges::find(results.nests, nest_name(component, nest), &Results::Nest::name);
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
          nest.lambda.value == design.parameters()[lambda.index].lower) {
        note(
            fmt::format("The nest {} has collapsed to its lower bound of {:g}: its members act as perfect substitutes.",
                        nest.name, nest.lambda.value));
      }
    }
  }
}

}  // namespace

std::string nest_name(const Component& component, const Formulas::Nest& nest) {
  const Formulas::Part& part = component.part();
  const std::string& name = part.choice.value().written->nests[nest.declared.value()].name;
  return (part.outcome != nullptr ? part.name() + "." : "") +
         (nest.level.empty() ? name : member_name(name, {&nest.level, 1}));
}

void describe_stop(const Design& design, const Ending& ending, Results& results) {
  const optimize::Outcome& outcome = ending.outcome;
  if (!results.converged && outcome.stop != Stop::interrupted) {
    for (const Component& component : design.components())
      std::ranges::copy(component.blueprint().specification.suspicions, std::back_inserter(results.problems));
  }
  const std::string distance =
      std::isfinite(outcome.decrement)
          ? fmt::format(" A Newton step would gain {:.2g} in log likelihood.", outcome.decrement / 2)
          : "";
  std::string problem;
  if (outcome.stop == Stop::interrupted) {
    results.stop = "interrupted";
    problem = "The run was interrupted. To go on from these values, give its results file to --start.";
  } else if (ending.slide) {
    results.stop = "ridge";
    problem = explain_ridge(ending.slide, results);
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
  } else if (const auto why = explain_barrier(design, outcome)) {
    results.stop = "no progress";
    problem = "The log likelihood rises up to where it has no value: " + *why;
  } else if (outcome.stop != Stop::converged) {
    results.stop = "no progress";
    problem = fmt::format(
        "No step improves the log likelihood, yet this is not an optimum.{} A utility may have a kink here, or "
        "no value just beyond. Smooth the kink, or fix or bound the parameters that it depends on.",
        distance);
  } else if (ending.is_no_maximum) {
    results.stop = "saddle point";
    problem =
        "The slope is flat where the run ended, but it is not a maximum: the likelihood curves up, or Newton's steps "
        "do not die away. Fix or bound a parameter of a nonlinear term, or simplify that term.";
  } else {
    results.stop = fmt::format("Newton decrement below 1e{}", std::fmax(-6, std::ceil(std::log10(outcome.decrement))));
    return;
  }
  results.problems.push_back(std::move(problem));
}

void describe_faults(const Design& design, const Diagnosis& diagnosis, Results& results) {
  std::vector<std::string>& problems = results.problems;
  for (const Indices& set : diagnosis.redundancy.sets)
    problems.push_back(explain_redundancy(design, diagnosis.redundancy, set, results));
  for (const LocalFlat& flat : diagnosis.local_flats) problems.push_back(explain_local_flat(flat, results));
  for (const Indices& set : diagnosis.artefacts) {
    problems.push_back(
        fmt::format("{} not identified: only the noise of the draws tells them apart. Fix or remove one of them.",
                    names_with(set, results, "is", "are")));
  }
  if (!diagnosis.infinite.empty()) problems.push_back(explain_infinite(design, diagnosis.infinite, results));
}

void require_accuracy(Results& results) {
  const Results::Simulation& simulation = results.simulation;
  if (!simulation.is_chosen ||
      Accuracy{simulation.error, simulation.estimates_error, simulation.errors_error}.excess_over(least_accuracy) <=
          1.2)
    return;
  results.converged = false;
  results.problems.push_back(fmt::format(
      "The integral over the draws did not become accurate, with {} nodes a person on average. Simplify the "
      "random part of the model, or give --draws to accept the accuracy of so many.",
      grouped(simulation.draws)));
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
  for (const Component& component : design.components()) {
    const auto is_by_class = [&](const Formulas::Nest& nest) {
      return (design.formulas().graph[nest.lambda].depends & on_class) != 0;
    };
    if (std::ranges::none_of(component.blueprint().nests, is_by_class)) note_nests(design, component, results);
    note_shares(design, component, results);
    std::ranges::copy(component.blueprint().specification.suspicions, std::back_inserter(results.notes));
    if (const Zones* zones = component.situations().zones.get(); zones != nullptr && zones->is_sampled()) {
      results.notes.push_back(fmt::format(
          "Each choice is among a sample of {} of the {} alternatives, and so are the log likelihoods and rho-squared.",
          grouped(zones->width()), grouped(zones->size())));
    }
  }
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
  if (results.simulation.error > 1 || results.simulation.estimates_error > 0.2) {
    results.notes.push_back(
        fmt::format("With {} draws, the results vary noticeably from one set to the next. Leave their "
                    "number out, and logsum chooses enough.",
                    grouped(results.simulation.draws)));
  }
}

}  // namespace logsum
