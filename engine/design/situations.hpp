// The observations as one part of a model sees them: which it has, their alternatives, and what was observed in them.
#pragma once

#include "engine/design/zones.hpp"

namespace logsum {

/// It points into the observations.
struct Situations : Entries {
  static constexpr std::uint32_t none = UINT32_MAX;

  enum class Observed : std::uint8_t {
    nothing,
    pick,     ///< One alternative, in `chosen`.
    level,    ///< In `chosen` too.
    ranks,    ///< In `marks`, with the first pick in `chosen`.
    counts,   ///< In `marks`, with the most chosen in `chosen`.
    amounts,  ///< With `marks` that are positive where a good is consumed, and such a good in `chosen`.
  };

  /// The entries that hold one alternative, or all that are unlabelled.
  struct Presence {
    Rows rows;
    std::vector<std::uint32_t> entries;  ///< Empty if they are all.
    std::vector<std::uint32_t> row_list;

    [[nodiscard]] std::size_t entry(std::size_t position) const {
      return entries.empty() ? position : entries[position];
    }
  };

  const Observations* observations = nullptr;
  kernels::Buffer<std::uint32_t> observation;  ///< The first that each situation stands for. Empty if it has them all.
  kernels::Buffer<std::uint32_t> situation;    ///< Then the other way: by observation, or `none`.

  kernels::Buffer<std::uint32_t>
      alternative;  ///< Long data with named alternatives: by entry, ascending in a situation.
  /// An outside alternative has an entry too, which repeats another's row. Among unlabelled ones it is the first.
  std::optional<std::size_t> outside;

  /// If these are its alternatives, a situation has a single entry and a single index, and `chosen` is a zone's slot.
  std::unique_ptr<const Zones> zones;

  Observed observed = Observed::nothing;
  /// An alternative is given as its number or, if they are unlabelled, as its position in the situation.
  kernels::Buffer<std::uint32_t> chosen;
  kernels::Buffer<double> marks;    ///< By `cell`.
  kernels::Buffer<double> amounts;  ///< Likewise.
  kernels::Buffer<double> totals;   ///< Of the counts, if the data has them.
  bool has_shares = false;          ///< Whether any count is not a whole number.
  std::size_t depth = 0;            ///< Of the longest ranking, not counting a last alternative that is left alone.
  bool has_worst = false;           ///< Whether any worst pick had a rival.

  [[nodiscard]] std::size_t observation_of(std::size_t own) const {
    return observation.empty() ? own : observation[own];
  }
  [[nodiscard]] std::uint32_t situation_of(std::size_t any) const { return situation.empty() ? any : situation[any]; }
  /// Whether the observation is the one that a situation counts with.
  [[nodiscard]] bool counts_with(std::size_t any) const {
    return situation_of(any) != none && observation_of(situation_of(any)) == any;
  }
  [[nodiscard]] double weight_of(std::size_t own) const { return observations->weight_of(observation_of(own)); }
  [[nodiscard]] double total_of(std::size_t own) const { return totals.empty() ? 1 : totals[own]; }
  [[nodiscard]] bool is_unlabelled() const { return is_long() && alternative.empty(); }

  /// The entry that holds an alternative, given as in `chosen`. It must be present.
  [[nodiscard]] std::size_t entry_of(std::size_t own, std::size_t which) const {
    if (alternative.empty()) return is_long() ? first[own] + which : own;
    return std::lower_bound(&alternative[first[own]], alternative.data() + first[own + 1], which) - alternative.data();
  }
  /// Its place in anything that has a number for each alternative of each situation: by entry in long data, and by
  /// alternative and then situation in wide data.
  [[nodiscard]] std::size_t cell(std::size_t own, std::size_t which) const {
    return is_long() ? entry_of(own, which) : which * count + own;
  }
  [[nodiscard]] std::size_t cells(std::size_t indices) const { return is_long() ? rows.size() : indices * count; }
  [[nodiscard]] bool is_outside(std::size_t own, std::size_t entry) const {
    return outside && (alternative.empty() ? entry == first[own] : alternative[entry] == *outside);
  }

  /// Calls `visit(which, cell)` for each alternative that a situation has.
  template <class Visit>
  void for_each_alternative(std::size_t own, std::size_t indices, const Visit& visit) const {
    for (std::size_t position = 0; position < (is_long() ? entries(own) : indices); ++position) {
      const std::size_t place = is_long() ? first[own] + position : position * count + own;
      visit(alternative.empty() ? position : alternative[place], place);
    }
  }

  /// An expression of data for each of the part's indices, by `cell`.
  [[nodiscard]] kernels::Buffer<double> by_cell(const Binding& binding, std::span<const NodeId> roots) const;

  /// For each of the part's indices.
  [[nodiscard]] std::vector<Presence> presence(std::size_t indices) const;
};

/// What was observed is read too, if the part is a choice.
Situations find_situations(const Reading& reading, const Observations& observations, Formulas::Part& part);

}  // namespace logsum
