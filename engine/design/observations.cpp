#include "engine/design/observations.hpp"

#include <algorithm>

#include "engine/design/id_column.hpp"
#include "engine/design/levels.hpp"
#include "engine/design/matching.hpp"
#include "engine/expression/explain.hpp"

namespace logsum {
namespace {

class ObservationFinder {
 public:
  explicit ObservationFinder(const Reading& reading)
      : reading_(reading), formulas_(reading.formulas), binding_(reading.binding), table_(binding_.table()) {}

  Observations find() {
    keep_rows();
    found_.count = found_.rows.size();
    if (!formulas_.situation.empty()) group_rows();
    weigh();
    if (!formulas_.panel.empty()) found_.people = group_by_id(formulas_.panel, "data.panel");
    if (!formulas_.cluster.empty()) {
      reading_.require_constant(found_, formulas_.cluster, "data.cluster");
      found_.clusters = group_by_id(formulas_.cluster, "data.cluster");
    }
    if (formulas_.segment) find_segments(*formulas_.segment);
    const bool has_likelihood_by_person =
        formulas_.is_mixed() || std::ranges::any_of(reading_.model.outcomes, &Model::Outcome::is_per_person);
    if (has_likelihood_by_person && !formulas_.panel.empty()) require_constant_within_people();
    return std::move(found_);
  }

 private:
  void keep_rows() {
    if (table_.rows() == 0) refuse("{} has no rows of data.", table_.source());
    found_.rows = Rows::range(0, table_.rows());
    if (!formulas_.keep) return;
    const Formula& keep = reading_.model.data.keep.value();
    found_.set_rows(where_true(binding_, *formulas_.keep, found_.rows, keep.key));
    if (!found_.row_list.empty()) return;
    refuse("{} = {} keeps none of the {} rows of {}. The first has {}.", keep.key, quote(keep.text),
           grouped(table_.rows()), table_.source(), describe_cells(binding_, *formulas_.keep, 0));
  }

  [[nodiscard]] kernels::Buffer<std::uint32_t> first_rows() const {
    return kernels::tabulate(found_.count, [&](std::size_t situation) { return found_.first_row(situation); });
  }

  /// A situation's id need only be its own within the person.
  void group_rows() {
    std::vector<NodeId> columns = formulas_.situation;
    std::ranges::copy_if(formulas_.panel, std::back_inserter(columns),
                         [&](NodeId id) { return std::ranges::count(formulas_.situation, id) == 0; });
    Id(binding_, std::span(columns).subspan(formulas_.situation.size()), "data.panel").require(found_.rows);
    const Id id(binding_, columns, "data.situation");
    found_.set_first(id.runs(found_.rows));
    found_.count = found_.first.size() - 1;
    // Situations that lie together stay in the file's order, which lets blocks borrow the table's columns.
    const auto leaders = first_rows();
    if (columns.size() > 1 && !has_repeats(Id(binding_, std::span(columns).first(1), "").keys(leaders))) return;
    const auto keys = id.keys(leaders);
    if (!has_repeats(keys)) return;
    Grouping grouping = group_runs(found_.first, keys);
    found_.set_rows(
        kernels::tabulate(found_.rows.size(), [&](std::size_t entry) { return found_.rows[grouping.members[entry]]; }));
    found_.set_first(std::move(grouping.first));
    found_.count = found_.first.size() - 1;
  }

  [[nodiscard]] kernels::Buffer<double> weights(std::optional<NodeId> expression, std::string_view key) const {
    if (!expression) return {};
    auto values = evaluate_finite(binding_, *expression, found_.rows, key);
    if (const auto negative = find_offenders(values.size(), [&](std::size_t entry) { return values[entry] < 0; })) {
      const std::uint32_t row = found_.rows[negative.first];
      refuse("{}: {} is negative, {:g}, with {}{}. Mend such rows, or drop them with data.keep.", table_.place(row),
             key, values[negative.first], describe_cells(binding_, *expression, row), such(negative.count));
    }
    if (!found_.is_long()) return values;
    reading_.require_constant(found_, {&*expression, 1}, key);
    return kernels::tabulate(found_.count, [&](std::size_t situation) { return values[found_.first[situation]]; });
  }

  /// Sampling weights are rescaled to a mean of 1, counting frequencies.
  void weigh() {
    found_.frequency = weights(formulas_.frequency, "data.frequency");
    const auto sampling = weights(formulas_.weight, "data.weight");
    found_.total_weight = static_cast<double>(found_.count);
    if (sampling.empty() && found_.frequency.empty()) return;
    const auto product = [&](std::size_t s) { return found_.frequency_of(s) * (sampling.empty() ? 1 : sampling[s]); };
    found_.total_weight = kernels::sum_of(found_.count, [&](std::size_t s) { return found_.frequency_of(s); });
    const double scale = found_.total_weight / kernels::sum_of(found_.count, product);
    if (!(scale > 0 && std::isfinite(scale)))
      refuse("{}: data.weight and data.frequency leave every row a weight of zero.", table_.source());
    if (found_.total_weight < 1)
      refuse("{}: data.frequency adds up to less than one observation. Sampling weights belong in data.weight.",
             table_.source());
    found_.weight_scale = scale;
    found_.weight = kernels::tabulate(found_.count, [&](std::size_t s) { return scale * product(s); });
  }

  [[nodiscard]] Grouping group_by_id(std::span<const NodeId> columns, std::string_view key) const {
    const Id id(binding_, columns, key);
    const auto rows = first_rows();
    id.require(rows);
    return group_by(id.keys(rows));
  }

  void find_segments(NodeId segment) {
    constexpr std::size_t most_segments = 100'000;
    reading_.require_constant(found_, {&segment, 1}, "A segment");
    const auto rows = first_rows();
    std::vector<std::pair<Level, double>> levels;
    for (const Sighting& sighting : distinct_values(binding_, {&segment, 1}, Graph::one, rows, most_segments))
      levels.emplace_back(level_of(formulas_.graph, binding_.text(sighting.values[0])), sighting.values[0]);
    if (levels.size() > most_segments)
      refuse("There are more than the limit of {} segments. Group them, as with bands(x, 10, 20).",
             grouped(most_segments));
    std::ranges::sort(levels);
    std::vector<double> values;
    for (auto& [level, value] : levels) {
      found_.segments.names.push_back(std::move(level.text));
      values.push_back(value);
    }
    if (values.empty()) require_finite(binding_, segment, rows, "the segment");
    Matches matches = match_ids(binding_, segment, rows, values);
    if (matches.unmatched) refuse_missing(binding_, segment, rows, matches.unmatched, "the segment");
    found_.segments.of = std::move(matches.positions);
  }

  void require_constant_within_people() const {
    const auto require = [&](const auto& values, std::string_view key) {
      const auto varying = find_offenders(found_.people.size(), [&](std::size_t person) {
        const auto own = found_.people[person];
        return std::ranges::any_of(own, [&](std::uint32_t s) { return values[s] != values[own[0]]; });
      });
      if (!varying) return;
      const std::uint32_t row = found_.first_row(found_.people[varying.first][0]);
      refuse(
          "{}: {} varies within the person {}{}. With draws, or an outcome for each person, it belongs to the person.",
          table_.place(row), key, describe_cells(binding_, formulas_.panel, row), such(varying.count, "people"));
    };
    if (formulas_.frequency) require(found_.frequency, "data.frequency");
    if (formulas_.weight) require(found_.weight, "data.weight");
    if (!found_.clusters.empty()) require(groups_of(found_.clusters), "data.cluster");
  }

  const Reading& reading_;
  const Formulas& formulas_;
  const Binding& binding_;
  const Table& table_;
  Observations found_;
};

/// The situations in whose rows an expression differs, and the first row that does.
std::pair<Offenders, std::uint32_t> find_variation(const Entries& entries, const Binding& binding, NodeId root) {
  const auto values = comparable_values(binding, root, entries.rows);
  const auto first_other = [&](std::size_t situation) {
    std::size_t entry = entries.first[situation];
    for (const auto first = values[entry]; entry < entries.first[situation + 1] && values[entry] == first;) ++entry;
    return entry;
  };
  const auto varying = entries.offenders([&](std::size_t s) { return first_other(s) < entries.first[s + 1]; });
  return {varying, varying ? entries.rows[first_other(varying.first)] : 0};
}

}  // namespace

void Reading::refuse_situation(Offenders offenders, std::uint32_t row, std::string_view problem,
                               std::string_view advice) const {
  const std::string name =
      formulas.situation.empty() ? "row" : "situation " + describe_cells(binding, formulas.situation, row);
  refuse("{}: the {} {}{}. {}", binding.table().place(row), name, problem,
         such(offenders.count, formulas.situation.empty() ? "rows" : "situations"), advice);
}

bool varies_within(const Entries& entries, const Binding& binding, NodeId root) {
  return entries.is_long() && find_variation(entries, binding, root).first;
}

void Reading::require_constant(const Entries& entries, std::span<const NodeId> roots, std::string_view what) const {
  if (!entries.is_long()) return;
  for (const NodeId root : roots) {
    const auto [varying, row] = find_variation(entries, binding, root);
    if (!varying) continue;
    const std::uint32_t first = entries.first_row(varying.first);
    refuse_situation(varying, row,
                     fmt::format("has {} here, but {} on line {}", describe_cells(binding, root, row),
                                 describe_cells(binding, root, first), binding.table().line(first)),
                     fmt::format("{} must not vary within a situation.", what));
  }
}

Observations find_observations(const Reading& reading) { return ObservationFinder(reading).find(); }

}  // namespace logsum
