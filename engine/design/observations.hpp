// From a table's rows to observations: filtered, grouped and weighted. All parts of a model share them.
#pragma once

#include "engine/design/checks.hpp"
#include "engine/design/grouping.hpp"
#include "engine/design/joined_data.hpp"

namespace logsum {

/// An entry is a kept row. Wide data has one for each situation; long data has a run of them.
struct Entries {
  std::size_t count = 0;                 ///< Of situations.
  Rows rows;                             ///< The table's row, by entry.
  std::span<const std::uint32_t> first;  ///< Long data: the first entry of each situation, and the end.

  void set_rows(kernels::Buffer<std::uint32_t> list) { rows = row_list = std::move(list); }
  void set_first(kernels::Buffer<std::uint32_t> list) { first = first_list = std::move(list); }

  [[nodiscard]] bool is_long() const { return !first.empty(); }
  [[nodiscard]] std::size_t first_entry(std::size_t situation) const {
    return is_long() ? first[situation] : situation;
  }
  [[nodiscard]] std::size_t entries(std::size_t situation) const {
    return is_long() ? first[situation + 1] - first[situation] : 1;
  }
  [[nodiscard]] Rows rows_of(std::size_t situation) const {
    return rows.subspan(first_entry(situation), entries(situation));
  }
  [[nodiscard]] std::uint32_t first_row(std::size_t situation) const { return rows[first_entry(situation)]; }
  [[nodiscard]] std::size_t situation_at(std::size_t entry) const {
    return is_long() ? std::ranges::upper_bound(first, entry) - first.begin() - 1 : entry;
  }

  /// Like `find_offenders`, over situations, in tasks of a like number of rows.
  template <class Test>
  [[nodiscard]] Offenders offenders(const Test& offends) const {
    return find_offenders(count, offends, 1 + kernels::light_grain * count / std::max<std::size_t>(1, rows.size()));
  }

  // What the views point into, if it is their own.
  kernels::Buffer<std::uint32_t> row_list;
  kernels::Buffer<std::uint32_t> first_list;
};

/// The levels of what a prediction is broken down by.
struct Segments {
  std::vector<std::string> names;     ///< In the order of a family's members.
  kernels::Buffer<std::uint32_t> of;  ///< By observation.
};

struct Observations : Entries {
  kernels::Buffer<double> weight;     ///< Frequency times sampling weight. Empty if it is 1 throughout.
  kernels::Buffer<double> frequency;  ///< Likewise.
  double total_weight = 0;
  double weight_scale = 1;  ///< What the sampling weights have been multiplied by.
  Segments segments;        ///< Empty unless the formulas have a segment.
  Grouping people;          ///< Empty without a panel.
  Grouping clusters;        ///< Likewise without `data.cluster`.

  [[nodiscard]] double weight_of(std::size_t observation) const { return weight.empty() ? 1 : weight[observation]; }
  [[nodiscard]] double frequency_of(std::size_t observation) const {
    return frequency.empty() ? 1 : frequency[observation];
  }
};

/// A model and its data, for those that read one by the other.
struct Reading {
  const Model& model;
  const Formulas& formulas;
  const Binding& binding;
  const JoinedData& data;
  std::uint64_t seed;  ///< Of a sample of zones.

  /// Refuses the first of some situations, one of whose rows is `row`. `problem` follows the situation's name.
  [[noreturn]] void refuse_situation(Offenders offenders, std::uint32_t row, std::string_view problem,
                                     std::string_view advice) const;
  /// Refuses a situation in whose rows one of these expressions of data differs. `what` is what needs them to agree.
  void require_constant(const Entries& entries, std::span<const NodeId> roots, std::string_view what) const;
};

/// Whether an expression of data differs among the rows of any situation.
bool varies_within(const Entries& entries, const Binding& binding, NodeId root);

Observations find_observations(const Reading& reading);

}  // namespace logsum
