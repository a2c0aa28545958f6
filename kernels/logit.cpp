#include "kernels/logit.hpp"

#include <cmath>

#include "kernels/combinations.hpp"
#include "kernels/products.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/logit.cpp"
#include <hwy/foreach_target.h>

#include "kernels/softmax-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {

const double* weighted(const Block& block, const double* values, Arena& arena) {
  const std::size_t rows = block.rows;
  const std::size_t cells = block.slots * rows;
  const double* weight = block.weight;
  double* result = arena.allocate(cells);
  for (std::size_t first = 0; first < cells; first += rows) {
    for (std::size_t row = 0; row < rows; row += lanes) {
      store(result + first + row, load(values + first + row) * load(weight + row));
    }
  }
  return result;
}

/// Σ_j p_j x_j x_jᵀ - x̄ x̄ᵀ, where x̄ = Σ_j p_j x_j.
static void add_hessian_by_means(const Block& block, const double* probability, Arena& arena, HalfMatrix& hessian) {
  add_second_moments(block, probability, arena, hessian);
  subtract_mean_square(block, probability, block.weight, arena, hessian);
}

/// The same as Σ_jk p_j (δ_jk - p_k) x_j x_kᵀ.
static void add_hessian_by_pairs(const Block& block, const double* probability, Arena& arena, HalfMatrix& hessian) {
  const std::size_t rows = block.rows;
  double* weight = arena.allocate(rows);
  for (std::size_t j = 0; j < block.slots; ++j) {
    for (std::size_t k = 0; k <= j; ++k) {
      const Columns own = block.groups[j].columns;
      const Columns other = block.groups[k].columns;
      if (own.empty() || other.empty()) continue;
      for (std::size_t row = 0; row < rows; row += lanes) {
        const Vec mass = load(block.weight + row) * load(probability + j * rows + row);
        store(weight + row, mass * (splat(j == k ? 1 : 0) - load(probability + k * rows + row)));
      }
      if (j == k) {
        kernels::add_cross_product(own, weight, rows, hessian);
      } else {
        kernels::add_cross_product(own, other, weight, rows, hessian);
      }
    }
  }
}

Losses logit(const LossRequest& request, Arena& arena, HalfMatrix& hessian) {
  const Block& block = request.block;
  const std::size_t rows = block.rows;
  const std::size_t cells = block.slots * rows;
  const double* utility = request.utility;
  const auto [probability, logsum] = softmax(utility, block.slots, rows, arena, request.wants_loss);
  double* loss = arena.allocate(rows);
  double* residual = request.order >= Order::gradient ? arena.allocate(cells) : nullptr;
  for (std::size_t row = 0; row < rows; row += lanes) {
    Vec slots_to_go = load(block.chosen + row);
    Vec chosen_utility = zero();
    for (std::size_t cell = row; cell < cells; cell += rows, slots_to_go = slots_to_go - splat(1)) {
      const Mask chosen = slots_to_go == zero();
      chosen_utility = IfThenElse(chosen, load(utility + cell), chosen_utility);
      if (residual != nullptr) store(residual + cell, load(probability + cell) - IfThenElseZero(chosen, splat(1)));
    }
    store(loss + row, load(logsum + row) - chosen_utility);
  }
  if (request.order == Order::hessian)
    (block.in_pairs ? add_hessian_by_pairs : add_hessian_by_means)(block, probability, arena, hessian);
  return {loss, logsum, probability, residual, {}};
}

double normalise_likelihoods(double* values, std::size_t rows) {
  Vec top = splat(-infinity);
  for (std::size_t row = 0; row < rows; row += lanes) top = hn::Max(top, load(values + row));
  top = hn::MaxOfLanes(tag, top);
  Vec sum = zero();
  for (std::size_t row = 0; row < rows; row += lanes) {
    const Vec value = load(values + row);
    store(values + row, IfThenElse(is_nan(value), value, exp_of_negative(value - top)));
    sum = sum + load(values + row);
  }
  const double total = sum_lanes(sum);
  for (std::size_t row = 0; row < rows; row += lanes) store(values + row, load(values + row) * splat(1 / total));
  return hn::GetLane(top) + std::log(total);
}

void normalise_rows(double* columns, std::size_t count, std::size_t rows, double* log_sums) {
  for (std::size_t row = 0; row < rows; row += lanes) {
    Vec largest = splat(-infinity);
    Mask is_undefined = hn::FirstN(tag, 0);
    for (std::size_t cell = row; cell < count * rows; cell += rows) {
      largest = hn::Max(largest, load(columns + cell));
      is_undefined = hn::Or(is_undefined, is_nan(load(columns + cell)));
    }
    Vec sum = zero();
    for (std::size_t cell = row; cell < count * rows; cell += rows) {
      const Vec share = raw_exp(load(columns + cell) - largest);
      store(columns + cell, share);
      sum += share;
    }
    const Vec inverse = splat(1) / sum;
    for (std::size_t cell = row; cell < count * rows; cell += rows)
      store(columns + cell, load(columns + cell) * inverse);
    store(log_sums + row, IfThenElse(is_undefined, splat(NAN), largest + raw_log(sum)));
  }
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {

HWY_EXPORT(logit);
Losses logit(const LossRequest& request, Arena& arena, HalfMatrix& hessian) {
  return HWY_DYNAMIC_DISPATCH(logit)(request, arena, hessian);
}

void add_second_moments(const Block& block, const double* mass, Arena& arena, HalfMatrix& hessian) {
  const double* weight = weighted(block, mass, arena);
  for (const Group& group : block.groups)
    add_cross_product(group.columns, weight + group.first_slot * block.rows, group.slots * block.rows, hessian);
}

void subtract_mean_square(const Block& block, const double* probability, const double* weight, Arena& arena,
                          HalfMatrix& hessian) {
  ColumnSum mean(hessian.size(), column_count(block), block.rows, arena);
  mean.add(block, probability);
  add_cross_product(mean.columns(), scaled(weight, -1, block.rows, arena), block.rows, hessian);
}

HWY_EXPORT(weighted);
const double* weighted(const Block& block, const double* values, Arena& arena) {
  return HWY_DYNAMIC_DISPATCH(weighted)(block, values, arena);
}

HWY_EXPORT(normalise_likelihoods);
double normalise_likelihoods(double* values, std::size_t rows) {
  return HWY_DYNAMIC_DISPATCH(normalise_likelihoods)(values, rows);
}

HWY_EXPORT(normalise_rows);
void normalise_rows(double* columns, std::size_t count, std::size_t rows, double* log_sums) {
  HWY_DYNAMIC_DISPATCH(normalise_rows)(columns, count, rows, log_sums);
}

}  // namespace logsum::kernels
#endif
