#include "engine/design/outcome_reader.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "engine/design/levels.hpp"
#include "engine/design/matching.hpp"
#include "engine/expression/explain.hpp"
#include "engine/table/cells.hpp"

namespace logsum {
namespace {

constexpr std::size_t max_levels = 200;

}  // namespace

OutcomeReader::OutcomeReader(const Reading& reading, const Formulas::Part& part, Graph& graph, Situations& situations,
                             Levels& levels)
    : reading_(reading), part_(part), outcome_(*part.outcome), graph_(graph), situations_(situations), levels_(levels) {
  const auto observed = part.keys.find("observed");
  if (part.is_observed && observed != part.keys.end() &&
      observed->second.type == FamilyEntry::Key::Type::observed_number)
    measure_observed();
}

void OutcomeReader::measure_observed() {
  const auto values = evaluate_finite(reading_.binding, expression("observed"), situations_.rows, observed_key());
  const auto mean_of = [&, total = kernels::sum_of(values.size(), [&](std::size_t own) {
                             return situations_.weight_of(own);
                           })](const auto& term) {
    return kernels::sum_of(values.size(),
                           [&](std::size_t own) { return situations_.weight_of(own) * term(values[own]); }) /
           total;
  };
  const double mean = mean_of([](double value) { return value; });
  deviation_ = std::sqrt(mean_of([&](double value) { return (value - mean) * (value - mean); }));
}

std::span<const NodeId> OutcomeReader::expressions(const std::string& key) const {
  const auto found = part_.keys.find(key);
  if (found == part_.keys.end()) return {};
  return key == "observed" && !part_.is_observed ? std::span(&Graph::zero, 1) : std::span(found->second.nodes);
}

NodeId OutcomeReader::default_member(std::size_t number) {
  const NodeId index = graph_.constant(static_cast<double>(number));
  return graph_.member(graph_.leaf(Kind::parameter, part_.default_family.value()), {&index, 1});
}

void OutcomeReader::refuse_key(const std::string& key, std::string_view problem) const {
  refuse_at(reading_.model, {outcome_.keys.contains(key) ? outcome_.keys.at(key).data() : &outcome_.family, 0},
            problem);
}

std::vector<double> OutcomeReader::levels_in_data() const {
  const Binding& binding = reading_.binding;
  const NodeId observed = expression("observed");
  std::set<double> codes;
  for (const Sighting& sighting : distinct_values(binding, {&observed, 1}, Graph::one, situations_.rows, max_levels)) {
    codes.insert(sighting.values[0]);
    if (exact_number(binding.text(sighting.values[0]))) continue;
    refuse_key("observed",
               fmt::format("{} has {}. Text has no order of its own, so list the levels from low to high, as in levels "
                           "= [\"Low\", \"High\"]; "
                           "or, if it is a missing value, list it in data.missing.",
                           binding.table().place(sighting.row), describe_cells(binding, observed, sighting.row)));
  }
  if (codes.size() < 2) require_finite(binding, observed, situations_.rows, observed_key());
  return {codes.begin(), codes.end()};
}

std::vector<double> OutcomeReader::level_codes(std::optional<std::size_t> expected) const {
  std::vector<double> codes;
  for (const NodeId level : expressions("levels")) {
    if (std::ranges::count(codes, reading_.binding.code(level)) > 0) refuse_key("levels", "a level is listed twice.");
    codes.push_back(reading_.binding.code(level));
  }
  if (!codes.empty()) return codes;
  if (part_.is_observed) return levels_in_data();
  if (!expected && part_.default_family && !reading_.model.parameters[*part_.default_family].starts.empty())
    expected = reading_.model.parameters[*part_.default_family].starts.size() + 1;
  if (!expected) refuse_key("levels", "the data has no observations of this outcome, so it needs `levels`.");
  codes.resize(*expected);
  std::iota(codes.begin(), codes.end(), *expected == 2 ? 0 : 1);
  return codes;
}

Levels OutcomeReader::read_levels(std::optional<std::size_t> expected) {
  const Binding& binding = reading_.binding;
  const std::vector<double> codes = level_codes(expected);
  for (const double code : codes) levels_.names.push_back(binding.text(code));
  const std::string key = outcome_.keys.contains("levels") ? "levels" : "observed";
  if (codes.size() < 2)
    refuse_key(key, fmt::format("it needs two levels or more, but has only {}.", list_of(levels_.names)));
  if (codes.size() > max_levels)
    refuse_key(key,
               fmt::format("it has more than the limit of {} levels. A continuous outcome has the family \"normal\".",
                           max_levels));
  levels_.weights.resize(codes.size());
  if (!part_.is_observed) return levels_;

  const NodeId observed = expression("observed");
  Matches matches = match_ids(binding, observed, situations_.rows, codes);
  if (matches.unmatched) {
    require_finite(binding, observed, situations_.rows, observed_key());
    const std::uint32_t row = situations_.rows[matches.unmatched.first];
    refuse(
        "{}: {} gives a level that is not listed: {}{}. The levels are {}. Add it, or leave such rows out of the "
        "outcome with `when`.",
        binding.table().place(row), observed_key(), describe_cells(binding, observed, row),
        such(matches.unmatched.count), list_of(levels_.names));
  }
  situations_.chosen = std::move(matches.positions);
  situations_.observed = Situations::Observed::level;
  for (std::size_t own = 0; own < situations_.count; ++own)
    levels_.weights[situations_.chosen[own]] += situations_.weight_of(own);
  return levels_;
}

}  // namespace logsum
