#include "kernels/segments.hpp"

#include <cmath>

#include "kernels/products.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/segments.cpp"
#include <hwy/foreach_target.h>

#include "kernels/softmax-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {
namespace {

/// One segment's cells, and the whole cache lines that hold them.
struct Segment {
  Segment(std::span<const std::uint32_t> starts, std::size_t index)
      : begin(starts[index]),
        end(starts[index + 1]),
        first_line(begin / line_lanes * line_lanes),
        line_cells(round_up(end) - first_line) {}

  /// Calls `work(cell, value)` for each vector of those lines, with `outside` in place of other segments' values.
  template <class Work>
  HWY_INLINE void for_each_vector(const double* values, Vec outside, const Work& work) const {
    const auto at_edge = [&](std::size_t cell) HWY_ATTR {
      const Vec index = hn::Iota(tag, 0) + splat(static_cast<double>(cell));
      const Mask inside = hn::And(index >= splat(static_cast<double>(begin)), index < splat(static_cast<double>(end)));
      work(cell, IfThenElse(inside, load(values + cell), outside));
    };
    std::size_t cell = first_line;
    for (; cell < begin; cell += lanes) at_edge(cell);
    for (; cell + lanes <= end; cell += lanes) work(cell, load(values + cell));
    for (; cell < first_line + line_cells; cell += lanes) at_edge(cell);
  }

  std::size_t begin;
  std::size_t end;
  std::size_t first_line;
  std::size_t line_cells;
};

struct Total {
  double top;
  double sum;  ///< Of e^(utility - top).
};

/// Writes e^(utility - top) over the segment's lines, with zeros outside it.
Total exponentiate(const Segment& segment, const double* utility, double* odds, ReadAhead& ahead) {
  Vec top = splat(-infinity);
  segment.for_each_vector(utility, top, [&](std::size_t /*cell*/, Vec value) HWY_ATTR { top = hn::Max(top, value); });
  top = hn::MaxOfLanes(tag, top);
  Vec sum = zero();
  const double* next = ahead.take(segment.line_cells, odds);
  segment.for_each_vector(utility, splat(-infinity), [&](std::size_t cell, Vec value) HWY_ATTR {
    prefetch(next + (cell - segment.first_line));
    const Vec term = exp_of_negative(value - top);
    store(odds + (cell - segment.first_line), term);
    sum = sum + term;
  });
  return {hn::GetLane(top), sum_lanes(sum)};
}

/// Adds `value` to a vector of a column that is written segment by segment. The vector that a segment starts in may
/// already hold the end of the one before.
HWY_INLINE void put(const Segment& segment, std::size_t cell, Vec value, double* column) {
  store(column + cell, cell < segment.begin ? value + load(column + cell) : value);
}

/// Uninitialised, but for zeros in the padding.
double* padded_column(Segments segments, Arena& arena) {
  double* column = arena.allocate(segments.cells);
  std::fill_n(column, line_lanes, 0.0);
  std::fill(column + segments.starts.back(), column + segments.cells, 0.0);
  return column;
}

}  // namespace

SegmentShares softmax_within(Segments segments, const double* values, Arena& arena, ReadAhead& ahead) {
  const SegmentShares result{padded_column(segments, arena), arena.filled(segments.rows(), 0.0)};
  double* odds = arena.allocate(segments.cells);
  for (std::size_t index = 0; index < segments.size(); ++index) {
    const Segment segment(segments.starts, index);
    const auto [top, sum] = exponentiate(segment, values, odds, ahead);
    result.logsum[index] = top + std::log(sum);
    const Vec inverse = splat(1 / std::max(sum, 1.0));
    for (std::size_t cell = 0; cell < segment.line_cells; cell += lanes)
      put(segment, segment.first_line + cell, load(odds + cell) * inverse, result.shares);
  }
  return result;
}

double* scale_within(Segments segments, const double* values, const double* factors, Arena& arena) {
  double* result = padded_column(segments, arena);
  for (std::size_t index = 0; index < segments.size(); ++index) {
    const Segment segment(segments.starts, index);
    const Vec factor = splat(factors[index]);
    segment.for_each_vector(values, zero(),
                            [&](std::size_t cell, Vec value) HWY_ATTR { put(segment, cell, value * factor, result); });
  }
  return result;
}

/// Column k's mean in a segment goes to `means[k * rows + segment]`.
void add_means_within(Segments segments, Columns columns, const double* shares, double* means, Arena& arena) {
  double* own = arena.allocate(segments.cells);
  const std::span views(arena.allocate<Column>(columns.size()), columns.size());
  for (std::size_t index = 0; index < segments.size(); ++index) {
    const Segment segment(segments.starts, index);
    segment.for_each_vector(
        shares, zero(), [&](std::size_t cell, Vec share) HWY_ATTR { store(own + (cell - segment.first_line), share); });
    for (std::size_t k = 0; k < columns.size(); ++k)
      views[k] = {columns[k].values + segment.first_line, k * segments.rows() + index};
    kernels::add_dot_products(views, own, segment.line_cells, means);
  }
}

void add_squares_within(Segments segments, Columns columns, const double* weights, double* vector) {
  for (std::size_t index = 0; index < segments.size(); ++index) {
    const Segment segment(segments.starts, index);
    const double weight = weights[index] / static_cast<double>(segment.end - segment.begin);
    for (const Column& column : columns) {
      const Vec first = splat(column.values[segment.begin]);
      Vec sum = zero();
      segment.for_each_vector(column.values, first, [&](std::size_t /*cell*/, Vec value) HWY_ATTR {
        sum = add_unfused(sum, (value - first) * (value - first));
      });
      vector[column.coordinate] += weight * sum_lanes(sum);
    }
  }
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {
HWY_EXPORT(softmax_within);
SegmentShares softmax_within(Segments segments, const double* values, Arena& arena, ReadAhead& ahead) {
  return HWY_DYNAMIC_DISPATCH(softmax_within)(segments, values, arena, ahead);
}

HWY_EXPORT(scale_within);
double* scale_within(Segments segments, const double* values, const double* factors, Arena& arena) {
  return HWY_DYNAMIC_DISPATCH(scale_within)(segments, values, factors, arena);
}

HWY_EXPORT(add_means_within);
Columns means_within(Segments segments, const Group& group, const double* shares, Arena& arena) {
  const std::size_t rows = segments.rows();
  std::size_t count = group.columns.size();
  for (const IndexedColumn& column : group.indexed) count += column.coordinates.size();
  double* means = arena.filled(count * rows, 0.0);
  HWY_DYNAMIC_DISPATCH(add_means_within)(segments, group.columns, shares, means, arena);
  auto* columns = arena.allocate<Column>(count);
  std::size_t next = 0;
  const auto list = [&](std::size_t coordinate) {
    columns[next] = {means + next * rows, coordinate};
    ++next;
  };
  for (const Column& column : group.columns) list(column.coordinate);
  for (const IndexedColumn& column : group.indexed) {
    for (std::size_t index = 0; index < segments.size(); ++index) {
      for (std::size_t cell = segments.starts[index]; cell < segments.starts[index + 1]; ++cell)
        means[(next + column.levels[cell]) * rows + index] += shares[cell] * column.values[cell];
    }
    std::ranges::for_each(column.coordinates, list);
  }
  return {columns, count};
}

HWY_EXPORT(add_squares_within);
void add_squares_within(Segments segments, Columns columns, const double* weights, double* vector) {
  HWY_DYNAMIC_DISPATCH(add_squares_within)(segments, columns, weights, vector);
}

}  // namespace logsum::kernels
#endif
