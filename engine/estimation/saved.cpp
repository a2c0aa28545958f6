#include "engine/estimation/saved.hpp"

#include <algorithm>
#include <map>

#include "engine/estimate.hpp"
#include "engine/model/members.hpp"
#include "engine/model/original.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

using Values = std::map<std::string_view, double>;

Values values_of(const Results& results) {
  Values values;
  for (const Estimate& estimate : results.parameters) {
    if (std::isfinite(estimate.value)) values.emplace(estimate.name, estimate.value);
  }
  return values;
}

const Results::Family* family_of(const Results& results, const std::string& name) {
  const auto found = std::ranges::find(results.families, name, &Results::Family::name);
  return found == results.families.end() ? nullptr : &*found;
}

/// The names of a parameter's members, or its own.
std::vector<std::string> names_in(const Results& results, const Model::Parameter& parameter) {
  const Results::Family* family = family_of(results, parameter.name);
  if (family == nullptr) return {parameter.name};
  std::vector<std::string> names;
  for (const auto& levels : family->levels) names.push_back(member_name(parameter.name, levels));
  return names;
}

std::string find_damaged_parameter(const Results& results) {
  const Model model = parse_model(results.model.text, results.model.file);
  auto estimate = results.parameters.begin();
  for (const Model::Parameter& parameter : model.parameters) {
    for (const std::string& name : names_in(results, parameter)) {
      if (estimate == results.parameters.end()) return fmt::format("it lacks its model's parameter {}", quote(name));
      if (estimate->name != name)
        return fmt::format("it has {} where its model has the parameter {}", quote(estimate->name), quote(name));
      if (!std::isfinite(estimate->value)) return fmt::format("{} has no value", quote(name));
      if (estimate->value < parameter.lower || estimate->value > parameter.upper)
        return fmt::format("{} is outside its bounds", quote(name));
      ++estimate;
    }
  }
  return estimate == results.parameters.end() ? ""
                                              : fmt::format("its model has no parameter {}", quote(estimate->name));
}

std::string find_damaged_covariance(const Covariance& rows, const std::vector<Estimate>& parameters) {
  const std::size_t size = parameters.size();
  if (rows.size() != size || std::ranges::any_of(rows, [&](const auto& row) { return row.size() != size; }))
    return "its covariances do not fit its parameters";
  double largest = 0;
  for (std::size_t i = 0; i < size; ++i) largest = std::max(largest, rows[i][i]);
  for (std::size_t i = 0; i < size; ++i) {
    if (!(rows[i][i] >= 0)) return fmt::format("the variance of {} is negative or missing", quote(parameters[i].name));
    for (std::size_t j = 0; j < i; ++j) {
      const double limit = std::sqrt(rows[i][i] * rows[j][j]);
      const bool is_possible =
          std::abs(rows[i][j]) <= 1.001 * limit + 1e-12 * largest && std::abs(rows[i][j] - rows[j][i]) <= 1e-6 * limit;
      if (!is_possible)
        return fmt::format("the covariance of {} and {} is impossible", quote(parameters[j].name),
                           quote(parameters[i].name));
    }
  }
  return "";
}

/// Links in the file's folders are followed first, as they were when it was read.
std::string lasting_name(const std::filesystem::path& file) {
  if (file.empty() || file == "-") return "";
  std::error_code ignored;
  const std::filesystem::path whole = absolute(file);
  const bool is_stream = whole.string().starts_with("/dev/");
  return (is_stream ? whole.parent_path() : weakly_canonical(whole.parent_path(), ignored)) / whole.filename();
}

}  // namespace

Results::Source source_of(const Model& model) {
  const Model::Data& data = model.data;
  Results::Source source{model.name, model.source, text_of(model), lasting_name(data.file)};
  if (data.keep && data.keep->line == 0) source.keep = data.keep->text;
  for (const Model::JoinedTable& table : model.tables) source.table_files.push_back(lasting_name(table.file));
  return source;
}

Model started_from(Model model, const Results& results) {
  const Values values = values_of(results);
  bool shares_any = model.parameters.empty();
  for (Model::Parameter& parameter : model.parameters) {
    const auto within_bounds = [&](double value) { return std::clamp(value, parameter.lower, parameter.upper); };
    if (const auto value = values.find(parameter.name); value != values.end()) {
      shares_any = true;
      // A parameter that has become a family starts all its members there, unless one of them is a fixed base.
      if (!parameter.fixed && parameter.base.empty()) parameter.start = within_bounds(value->second);
    }
    const Results::Family* family = family_of(results, parameter.name);
    shares_any |= family != nullptr;
    if (family == nullptr || parameter.fixed) continue;
    parameter.members.clear();
    for (const auto& levels : family->levels) {
      const auto value = values.find(member_name(parameter.name, levels));
      if (value != values.end() && !is_base(parameter, levels))
        parameter.members.push_back({levels, within_bounds(value->second)});
    }
  }
  if (!shares_any) refuse("The results to start from have no parameter in common with {}.", model.source);
  return model;
}

std::string find_damage(const Results& results) {
  std::string damage = find_damaged_parameter(results);
  for (const Covariance* covariance : {&results.covariance, &results.robust_covariance}) {
    if (damage.empty() && results.converged && results.calibration.empty())
      damage = find_damaged_covariance(*covariance, results.parameters);
  }
  return damage;
}

Model model_of(const Results& results) {
  Model model = parse_model(results.model.text, results.model.file);
  const Values values = values_of(results);
  for (Model::Parameter& parameter : model.parameters) {
    const auto value_of = [&](const std::string& name) {
      if (!values.contains(name)) refuse("The results have no value for the parameter {}.", quote(name));
      return values.at(name);
    };
    if (const Results::Family* family = family_of(results, parameter.name)) {
      for (const auto& levels : family->levels)
        parameter.members.push_back({levels, value_of(member_name(parameter.name, levels))});
    } else {
      parameter.start = value_of(parameter.name);
    }
  }
  model.name = results.model.name;
  model.data.file = results.model.data_file;
  for (std::size_t index = 0; index < std::min(model.tables.size(), results.model.table_files.size()); ++index)
    model.tables[index].file = results.model.table_files[index];
  if (!results.model.keep.empty()) model.replace_keep(results.model.keep);
  if (results.simulation.draws > 0 && !results.simulation.is_chosen) model.draws_per_person = results.simulation.draws;
  model.choice.depth = results.depth;
  for (Model::Outcome& outcome : model.outcomes) {
    const auto found = std::ranges::find(results.outcomes, outcome.name, &Results::Outcome::name);
    if (found == results.outcomes.end()) continue;
    outcome.choice.depth = found->depth;
    if (outcome.choice.exists() || outcome.keys.contains("levels")) continue;
    for (const Results::Alternative& level : found->levels)
      outcome.keys["levels"].push_back({level.name, outcome.family.key, outcome.family.line});
  }
  return model;
}

}  // namespace logsum
