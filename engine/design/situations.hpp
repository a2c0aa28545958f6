// From a table's rows to choice situations: filtered, grouped, checked and weighted.
#pragma once

#include "engine/design/grouping.hpp"
#include "engine/expression/bind.hpp"
#include "engine/model/formulas.hpp"

namespace logsum {

/// An entry is a kept row. Wide data has one for each situation; long data has a run of them.
struct Situations {
  std::size_t count = 0;
  Rows rows;                                ///< The table's row, by entry.
  kernels::Buffer<std::uint32_t> row_list;  ///< What `rows` points into, unless they are all the table's, in its order.
  kernels::Buffer<std::uint32_t> first;     ///< Long data: the first entry of each situation, and the end.
  kernels::Buffer<std::uint32_t>
      alternative;  ///< Long data with named alternatives: by entry, ascending in a situation.
  /// The chosen alternative or, if they are unlabelled, its position in the situation. Empty without choices.
  kernels::Buffer<std::uint32_t> chosen;
  kernels::Buffer<double> weight;     ///< Frequency times sampling weight. Empty if it is 1 throughout.
  kernels::Buffer<double> frequency;  ///< Likewise.
  double total_weight = 0;
  Grouping people;    ///< Of situations. Empty without a panel.
  Grouping clusters;  ///< Likewise without `data.cluster`.

  [[nodiscard]] bool is_long() const { return !first.empty(); }
  [[nodiscard]] std::size_t first_entry(std::size_t situation) const {
    return is_long() ? first[situation] : situation;
  }
  [[nodiscard]] std::size_t entries(std::size_t situation) const {
    return is_long() ? first[situation + 1] - first[situation] : 1;
  }
  /// The entry that holds an alternative, given as in `chosen`. It must be present.
  [[nodiscard]] std::size_t entry_of(std::size_t situation, std::size_t which) const {
    if (alternative.empty()) return is_long() ? first[situation] + which : situation;
    return std::lower_bound(&alternative[first[situation]], alternative.data() + first[situation + 1], which) -
           alternative.data();
  }
  [[nodiscard]] Rows rows_of(std::size_t situation) const {
    return rows.subspan(first_entry(situation), entries(situation));
  }
  [[nodiscard]] std::uint32_t first_row(std::size_t situation) const { return rows[first_entry(situation)]; }
  [[nodiscard]] double weight_of(std::size_t situation) const { return weight.empty() ? 1 : weight[situation]; }
  [[nodiscard]] double frequency_of(std::size_t situation) const {
    return frequency.empty() ? 1 : frequency[situation];
  }
};

Situations find_situations(const Model& model, const Formulas& formulas, const Binding& binding);

}  // namespace logsum
