#include "kernels/ragged.hpp"

#include <cmath>

#include "kernels/products.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ragged.cpp"
#include <hwy/foreach_target.h>

#include "kernels/softmax-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {
namespace {

/// One situation's cells, and the whole cache lines that hold them.
struct Set {
  Set(const Block& block, std::size_t row)
      : begin(block.starts[row]),
        end(block.starts[row + 1]),
        first_line(begin / line_lanes * line_lanes),
        line_cells(round_up(end) - first_line) {}

  /// Calls `work(cell, value)` for each vector of those lines, with `outside` in place of other sets' values.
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

/// Writes e^(utility - top) over the set's lines, with zeros outside the set.
Total exponentiate(const Set& set, const double* utility, double* odds, ReadAhead& ahead) {
  Vec top = splat(-infinity);
  set.for_each_vector(utility, top, [&](std::size_t /*cell*/, Vec value) HWY_ATTR { top = hn::Max(top, value); });
  top = hn::MaxOfLanes(tag, top);
  Vec sum = zero();
  const double* next = ahead.take(set.line_cells, odds);
  set.for_each_vector(utility, splat(-infinity), [&](std::size_t cell, Vec value) HWY_ATTR {
    prefetch(next + (cell - set.first_line));
    const Vec term = exp_of_negative(value - top);
    store(odds + (cell - set.first_line), term);
    sum = sum + term;
  });
  return {hn::GetLane(top), sum_lanes(sum)};
}

/// Writes `factor` × `odds` over the set's lines in `column`. The first may already hold the end of the set before.
HWY_INLINE void spread(const Set& set, const double* odds, double factor, double* column) {
  double* lines = column + set.first_line;
  for (std::size_t cell = 0; cell < set.line_cells; cell += lanes) {
    const Vec before = set.first_line + cell < set.begin ? load(lines + cell) : zero();
    store(lines + cell, MulAdd(load(odds + cell), splat(factor), before));
  }
}

/// Uninitialised, but for zeros in the padding.
double* padded_column(const Block& block, Arena& arena) {
  double* column = arena.allocate(block.slots * block.rows);
  std::fill_n(column, line_lanes, 0.0);
  std::fill(column + block.starts.back(), column + block.slots * block.rows, 0.0);
  return column;
}

}  // namespace

/// The score is x̄ - x(chosen), and the Hessian Σ_j p_j x_j x_jᵀ - x̄ x̄ᵀ, where x̄ = Σ_j p_j x_j.
Losses ragged_logit(const LossRequest& request, Arena& arena, HalfMatrix& hessian) {
  const Block& block = request.block;
  const std::size_t rows = block.rows;
  const std::size_t cells = block.slots * rows;
  const Columns columns = request.order >= Order::gradient ? block.groups[0].columns : Columns();
  const bool wants_hessian = request.order == Order::hessian;

  double* probability = padded_column(block, arena);
  double* mass = padded_column(block, arena);
  double* odds = arena.allocate(cells);
  double* loss = arena.filled(rows, 0.0);
  double* logsum = arena.filled(rows, 0.0);
  double* means = arena.filled(columns.size() * rows, 0.0);
  const std::span views(arena.allocate<Column>(columns.size()), columns.size());
  for (std::size_t row = 0; row < block.sets(); ++row) {
    const Set set(block, row);
    const auto [top, sum] = exponentiate(set, request.utility, odds, hessian.read_ahead);
    logsum[row] = top + std::log(sum);
    spread(set, odds, 1 / sum, probability);
    if (wants_hessian) spread(set, odds, block.weight[row] / sum, mass);
    for (std::size_t k = 0; k < columns.size(); ++k) views[k] = {columns[k].values + set.first_line, k * rows + row};
    kernels::add_dot_products(views, odds, set.line_cells, means);
    for (const Column& view : views) means[view.coordinate] *= 1 / sum;
  }
  for (std::size_t k = 0; k < columns.size(); ++k) views[k] = {means + k * rows, columns[k].coordinate};
  if (wants_hessian) {
    kernels::add_cross_product(columns, mass, cells, hessian);
    kernels::add_cross_product(views, negated(block.weight, rows, arena), rows, hessian);
  }

  for (std::size_t row = 0; row < block.sets(); ++row) {
    loss[row] = logsum[row];
    if (block.chosen[row] < 0) continue;
    const std::size_t chosen = block.cell(static_cast<std::size_t>(block.chosen[row]), row);
    loss[row] -= request.utility[chosen];
    for (std::size_t k = 0; k < columns.size(); ++k) means[k * rows + row] -= columns[k].values[chosen];
  }
  return {loss, logsum, probability, nullptr, views};
}

void add_ragged_squares(const Block& block, double* vector) {
  for (std::size_t row = 0; row < block.sets(); ++row) {
    const Set set(block, row);
    const double weight = block.weight[row] / static_cast<double>(set.end - set.begin);
    for (const Column& column : block.groups[0].columns) {
      const Vec first = splat(column.values[set.begin]);
      Vec sum = zero();
      set.for_each_vector(column.values, first, [&](std::size_t /*cell*/, Vec value) HWY_ATTR {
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
HWY_EXPORT(ragged_logit);
Losses ragged_logit(const LossRequest& request, Arena& arena, HalfMatrix& hessian) {
  return HWY_DYNAMIC_DISPATCH(ragged_logit)(request, arena, hessian);
}

HWY_EXPORT(add_ragged_squares);
void add_ragged_squares(const Block& block, double* vector) { HWY_DYNAMIC_DISPATCH(add_ragged_squares)(block, vector); }

const double* weighted_ragged_residuals(const Block& block, const Losses& losses, Arena& arena) {
  double* residuals = arena.filled(block.slots * block.rows, 0.0);
  for (std::size_t row = 0; row < block.sets(); ++row) {
    for (std::size_t cell = block.starts[row]; cell < block.starts[row + 1]; ++cell)
      residuals[cell] = block.weight[row] * losses.probability[cell];
    residuals[block.cell(static_cast<std::size_t>(block.chosen[row]), row)] -= block.weight[row];
  }
  return residuals;
}

}  // namespace logsum::kernels
#endif
