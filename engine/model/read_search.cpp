#include "engine/model/read_search.hpp"

#include <algorithm>
#include <cmath>

namespace logsum {
namespace {

constexpr std::size_t most_thresholds = 200;

/// The list may be empty.
std::vector<Formula> formulas_of(const Entry& list) {
  std::vector<Formula> formulas;
  for (const Entry& item : list.items()) formulas.push_back({item.text(), item.key(), item.line()});
  return formulas;
}

Model::Search::Thresholds read_thresholds(const Entry& entry) {
  Model::Search::Thresholds thresholds{{entry.name(), entry.key(), entry.line()}, {}};
  for (const Entry& item : entry.items()) thresholds.values.push_back(item.number());
  const bool are_finite = std::ranges::all_of(thresholds.values, [](double value) { return std::isfinite(value); });
  if (thresholds.values.empty() || thresholds.values.size() > most_thresholds || !are_finite)
    entry.fail("must be a list of 1 to " + std::to_string(most_thresholds) + " numbers, such as [18, 65].");
  return thresholds;
}

}  // namespace

Model::Search read_search(const Entry& section) {
  section.allow_only({"optional", "split", "segments", "thresholds", "depth"});
  Model::Search search;
  if (const auto optional = section.find("optional")) search.optional = formulas_of(*optional);
  if (const auto split = section.find("split")) search.split = formulas_of(*split);
  if (const auto segments = section.find("segments")) search.segments = formulas_of(*segments);
  for (const Entry& entry : section.entries("thresholds")) search.thresholds.push_back(read_thresholds(entry));
  if (const auto depth = section.find("depth")) {
    const double number = depth->number();
    if (number != 1 && number != 2 && number != 3)
      depth->fail("must be 1, 2 or 3: the conditions joined in one segment.");
    search.depth = static_cast<std::size_t>(number);
  }
  return search;
}

}  // namespace logsum
