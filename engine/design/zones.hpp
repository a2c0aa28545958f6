// The rows of a table as the alternatives of every situation. A situation is called a trip here.
#pragma once

#include "engine/design/observations.hpp"

namespace logsum {

/// Some choice sets of equal size, end to end.
struct ZoneSets {
  std::span<const std::uint32_t> trips;  ///< The data's row of a trip that faces each.
  std::size_t width = 0;
  std::size_t cells = 0;                 ///< With the padding.
  const std::uint32_t* slots = nullptr;  ///< The zone in each cell, if they are a sample.

  [[nodiscard]] std::uint32_t slot(std::size_t cell) const { return slots != nullptr ? slots[cell] : cell % width; }
};

/// A zone is known by its slot: its position once they are sorted into their nests.
class Zones {
 public:
  Zones(const Reading& reading, const Formulas::Choice& choice, const Observations& trips);

  [[nodiscard]] const Formulas& formulas() const { return formulas_; }
  [[nodiscard]] const JoinedData& data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  /// Of one trip's set.
  [[nodiscard]] std::size_t width() const { return is_sampled() ? sample_ : size(); }
  [[nodiscard]] bool is_sampled() const { return sample_ > 0 && sample_ < size(); }
  /// It differs between samples.
  [[nodiscard]] std::uint64_t sample_seed() const { return seed_; }
  /// In the zones' table, by slot.
  [[nodiscard]] Rows rows() const { return rows_; }
  /// By slot, as `Binding` codes them.
  [[nodiscard]] std::span<const double> ids() const { return ids_; }
  /// The first slot of each nest, and the end of the last. Empty without nests.
  [[nodiscard]] std::span<const std::uint32_t> nest_starts() const { return nest_starts_; }

  /// Trips that face the same utilities, and are in the same segment, next to each other and in the order of the skims.
  [[nodiscard]] const Grouping& alike() const { return alike_; }
  [[nodiscard]] bool share_a_set(std::uint32_t a, std::uint32_t b) const {
    return !is_sampled() && kinds_[a] == kinds_[b];
  }

  /// Sets of all zones.
  [[nodiscard]] ZoneSets whole_sets(std::span<const std::uint32_t> trips, std::size_t multiple) const {
    return {trips, size(), kernels::round_up(trips.size() * size(), multiple)};
  }

  /// Writes a trip's sample: the chosen slot, and then others, all equally likely.
  void draw_sample(std::uint32_t row, std::uint32_t chosen, std::uint32_t* slots, kernels::Arena& arena) const;

  /// A whole set for each kind of trip, a few at a time, in parallel. `visit(first kind, sets, arena, sum)` adds to one
  /// of several sums, which are joined in order.
  template <class Sum, class Visit>
  [[nodiscard]] Sum scan(const Visit& visit) const {
    const std::size_t at_a_time = std::max<std::size_t>(1, kernels::light_grain / size());
    const auto scan_kinds = [&](std::size_t begin, std::size_t end, Sum& sum) {
      kernels::Arena arena;
      for (; begin < end; begin += at_a_time) {
        arena.clear();
        const std::span trips = std::span(leaders_).subspan(begin, std::min(at_a_time, end - begin));
        visit(begin, whole_sets(trips, kernels::line_lanes), arena, sum);
      }
    };
    return kernels::reduce(
        alike_.size(), std::min<std::size_t>(64, 1 + alike_.size() / at_a_time), [] { return Sum{}; }, scan_kinds);
  }

 private:
  void sort_into_nests(const Binding& binding, NodeId by, const std::string& key);
  void group_trips(const Binding& binding, const Formulas::Alternative& zone, const Observations& trips);

  const Formulas& formulas_;
  const JoinedData& data_;
  std::size_t sample_;
  std::uint64_t seed_;
  kernels::Buffer<std::uint32_t> rows_;
  kernels::Buffer<double> ids_;
  kernels::Buffer<std::uint32_t> nest_starts_;
  Grouping alike_;
  kernels::Buffer<std::uint32_t> kinds_;    ///< By trip: its group among those.
  kernels::Buffer<std::uint32_t> leaders_;  ///< By kind: the data's row of its first trip.
};

}  // namespace logsum
