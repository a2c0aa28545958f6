#include "engine/calibrate.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "engine/estimate.hpp"
#include "engine/estimation/problem.hpp"
#include "engine/prediction/question.hpp"
#include "engine/prediction/share_solver.hpp"
#include "engine/support/threads.hpp"
#include "engine/table/cells.hpp"

namespace logsum {
namespace {

using optimize::Index;

std::wstring key_of(const std::string& name) {
  const std::optional<double> number = exact_number(trim(name));
  return fold(number ? fmt::format("{}", *number) : name);
}

/// The names of the parameters to adjust, which it frees.
std::set<std::string> free_parameters(Model& model, const std::vector<std::string>& adjust) {
  std::set<const double*> starts;
  for (const std::string& name : adjust)
    std::ranges::copy(starts_called(model, name, "--adjust"), std::inserter(starts, starts.end()));
  std::set<std::string> names;
  for (Model::Parameter& parameter : model.parameters) {
    const std::size_t before = names.size();
    if (starts.contains(&parameter.start)) names.insert(parameter.name);
    for (const Model::Member& member : parameter.members) {
      if (starts.contains(&member.start)) names.insert(member_name(parameter.name, member.levels));
    }
    if (names.size() == before) continue;
    parameter.fixed = false;
    parameter.base.clear();
  }
  return names;
}

void add_targets(const Targets& targets, const Applied& applied, const Vector& shares, ShareEquations& equations) {
  const std::vector<std::string>& names = applied.names(0).all();
  std::map<std::wstring, Index> positions;
  for (Index position = 0; const std::string& name : names) positions.emplace(key_of(name), position++);
  std::set<Index> seen;
  std::vector<double> wanted;
  for (const auto& [name, share] : targets.shares) {
    const auto found = positions.find(key_of(name));
    if (found == positions.end())
      refuse("--target: {} is not an alternative.{} There are {}.", quote(name), suggestion(name, names),
             list_of(names));
    if (!seen.insert(found->second).second) refuse("--target: {} has two targets.", quote(name));
    if (shares[found->second] == 0 && share == 0) continue;
    if (shares[found->second] == 0) refuse("The target of {} cannot be met: it is never available.", quote(name));
    if (!(share > 0 && std::isfinite(share)))
      refuse(
          "The target of {} cannot be met: an alternative that is available has a share above 0. Give it a small one, "
          "or make it unavailable.",
          quote(name));
    equations.alternatives.push_back(found->second);
    wanted.push_back(share);
  }
  equations.shares = Eigen::Map<Vector>(wanted.data(), std::ssize(wanted));
}

/// Returns how many of the targets are independent.
std::size_t settle_total(const Vector& shares, ShareEquations& equations) {
  constexpr double rounding = 1e-6;
  const double total = equations.shares.sum();
  const std::size_t count = equations.alternatives.size();
  if (std::ssize(equations.alternatives) < (shares.array() > 0).count()) {
    if (total >= 1)
      refuse(
          "The targets cannot be met: they add up to {:g}, which leaves nothing for the other alternatives. Write 36 % "
          "as 0.36.",
          total);
    return count;
  }
  const bool are_counts = equations.shares.maxCoeff() > 1;
  if (!are_counts && std::abs(total - 1) > rounding)
    refuse("The targets cannot be met: every alternative has one, but they add up to {:.7g}, not 1. Leave one out.",
           total);
  equations.shares /= total;
  return count - 1;
}

[[noreturn]] void refuse_unmet(const Applied& applied, const ShareEquations& equations, const ShareSolution& solution) {
  Index worst = 0;
  (solution.after - equations.shares).cwiseAbs().maxCoeff(&worst);
  std::string reason =
      "It may be available too seldom, or be the only alternative too often, or not depend on the parameters to "
      "adjust.";
  for (const Index k : equations.parameters) {
    const Model::Parameter& parameter = applied.design().parameters()[k];
    if (solution.x[k] == parameter.lower || solution.x[k] == parameter.upper)
      reason = fmt::format("{} is at its bound.", parameter.name);
  }
  refuse("The targets cannot be met: {} comes no nearer to {:.6g} than {:.6g}. {}",
         quote(applied.names(0).all()[equations.alternatives[worst]]), equations.shares[worst], solution.after[worst],
         reason);
}

/// All that belongs to the model and its sample, and nothing that belongs to the estimates.
Results without_fit(const Results& estimated) {
  Results results = estimated;
  results.stop = "calibrated";
  results.log_likelihood = results.null_log_likelihood = results.constants_log_likelihood = NAN;
  for (Estimate& parameter : results.parameters)
    parameter = {.name = parameter.name, .value = parameter.value, .status = parameter.status};
  results.notes.clear();
  results.derived.clear();
  results.nests.clear();
  results.covariance.clear();
  results.robust_covariance.clear();
  results.simulation = {.draws = estimated.simulation.draws,
                        .flipped = estimated.simulation.flipped,
                        .is_chosen = estimated.simulation.is_chosen};
  results.classes.clear();
  results.class_counts.clear();
  results.tastes.clear();
  results.optima.clear();
  results.trace.clear();
  return results;
}

Results run(const Results& estimated, const Table& table, const Targets& targets, const Options& options) {
  if (!estimated.converged)
    refuse("The estimation did not end at an identified optimum, so there is nothing to calibrate.");
  if (targets.shares.empty() || targets.adjust.empty())
    refuse("A calibration needs at least one --target and one --adjust.");
  std::vector<std::string> notes;
  Model model = fit_to(narrowed(model_of(estimated), {.keep = targets.keep, .where = targets.where}), table, notes);
  const std::set<std::string> adjusted = free_parameters(model, targets.adjust);
  const Applied applied(model, {}, table, Observing::nothing, notes);
  if (!model.choice.exists() ||
      applied.design().components()[0].family().traits().predicts != Family::Predicts::alternatives)
    refuse("A calibration needs a model with a choice of one alternative.");
  Setting setting{applied.design(), simulation_for(model, options, &estimated), options.interrupt};
  setting.simulation.seed = estimated.options.seed;

  ShareEquations equations;
  const Vector shares =
      forecast(setting, 0, applied.names(0), applied.x(), {}).whole.values.head(applied.names(0).size());
  add_targets(targets, applied, shares, equations);
  const std::size_t independent = settle_total(shares, equations);
  for (Index k = 0; k < applied.x().size(); ++k) {
    if (adjusted.contains(applied.design().parameters()[k].name)) equations.parameters.push_back(k);
  }
  if (adjusted.size() < independent || adjusted.size() > equations.alternatives.size())
    refuse("{} independent targets need as many parameters to adjust, not {}.", grouped(independent),
           grouped(adjusted.size()));
  const ShareSolution solution = solve_shares(applied, setting, equations);
  if (!solution.is_met) refuse_unmet(applied, equations, solution);

  Results results = without_fit(estimated);
  results.notes = std::move(notes);
  for (const Index k : equations.parameters) {
    results.parameters[k].value = solution.x[k];
    results.parameters[k].status = Estimate::Status::calibrated;
  }
  results.calibration.clear();
  for (Index at = 0; const Index alternative : equations.alternatives) {
    results.calibration.push_back({applied.names(0).all()[alternative], equations.shares[at], solution.before[at]});
    ++at;
  }
  return results;
}

}  // namespace

std::vector<std::pair<std::string, double>> read_targets(const std::filesystem::path& file) {
  const Table table = read_table(file, {{"alternative", true}, {"target"}});
  const double* names = table.require("alternative").cells;
  const double* values = table.require("target").cells;
  std::vector<std::pair<std::string, double>> targets;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string text = table.text(values[row]);
    const double target = text.ends_with('%') ? parse_number_or_percentage(text).value_or(NAN) : values[row];
    if (std::isnan(target)) refuse("{}: the target {} is no number.", table.place(row), quote(text));
    targets.emplace_back(table.text(names[row]), target);
  }
  return targets;
}

Results calibrate(const Results& results, const Table& table, const Targets& targets, const Options& options) {
  return with_threads(options.threads, [&] { return run(results, table, targets, options); });
}

}  // namespace logsum
