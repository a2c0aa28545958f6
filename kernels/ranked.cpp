// With p_s the probabilities at pick s, the Hessian is Σ_j (Σ_s p_sj) x_j x_jᵀ - Σ_s x̄_s x̄_sᵀ. So all picks share one
// product for each alternative, as they share one exponential.
#include "kernels/ranked.hpp"

#include "kernels/combinations.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ranked.cpp"
#include <hwy/foreach_target.h>

#include "kernels/softmax-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {
namespace {

class RankedBlock {
 public:
  RankedBlock(const LossRequest& request, Arena& arena, HalfMatrix& hessian)
      : request_(request),
        block_(request.block),
        rows_(block_.rows),
        cells_(block_.slots * rows_),
        arena_(arena),
        hessian_(hessian),
        odds_(arena.allocate(cells_)),
        top_(arena.allocate(rows_)),
        probability_(arena.allocate(cells_)),
        loss_(arena.filled(rows_, 0.0)),
        product_(arena.filled(rows_, 1.0)),
        residual_(arena.filled(cells_, 0.0)),
        mass_(arena.filled(cells_, 0.0)) {
    if (request.order == Order::hessian && block_.in_pairs)
      overlap_ = arena.filled(pair_of(block_.slots, 0) * rows_, 0.0);
  }

  Losses run(Stages stages) {
    for (std::size_t stage = stages.first; stage <= stages.last; ++stage)
      add_pick(static_cast<double>(stage), stage == stages.first);
    if (stages.has_worst) add_pick(worst_mark, true);
    for (std::size_t row = 0; row < rows_; row += lanes) fold_product(row);

    Losses losses{.loss = loss_, .residual = residual_};
    if (request_.order != Order::hessian) return losses;
    if (overlap_ != nullptr) {
      losses.curvature = curvature();
    } else {
      add_second_moments(block_, mass_, arena_, hessian_);
    }
    return losses;
  }

 private:
  static constexpr double least_total = 1e-100;

  /// Whether the alternative is still there to be picked.
  [[nodiscard]] HWY_INLINE Mask is_left(std::size_t cell, double pick) const {
    const Vec mark = load(block_.marks + cell);
    return hn::Or(mark <= zero(), mark >= splat(pick == worst_mark ? infinity : pick));
  }

  [[nodiscard]] HWY_INLINE Vec utility(std::size_t cell, double pick) const {
    const Vec value = load(request_.utility + cell);
    return pick == worst_mark ? IfThenElse(value == splat(-infinity), value, hn::Neg(value)) : value;
  }

  /// Relative to the best of those that are left.
  void exponentiate(std::size_t row, double pick) {
    Vec top = splat(-infinity);
    for (std::size_t cell = row; cell < cells_; cell += rows_)
      top = hn::Max(top, IfThenElse(is_left(cell, pick), utility(cell, pick), top));
    for (std::size_t cell = row; cell < cells_; cell += rows_)
      store(odds_ + cell, IfThenElseZero(is_left(cell, pick), exp_of_negative(utility(cell, pick) - top)));
    store(top_ + row, top);
  }

  /// Of the odds that are left, and 1 in a row that does not make this pick.
  [[nodiscard]] HWY_INLINE Vec total_odds(std::size_t row, Mask is_made) const {
    Vec total = zero();
    for (std::size_t cell = row; cell < cells_; cell += rows_) total = total + load(odds_ + cell);
    return IfThenElse(is_made, total, splat(1));
  }

  /// The totals are multiplied up, so that most rankings need one logarithm.
  HWY_INLINE void fold_product(std::size_t row) {
    store(loss_ + row, load(loss_ + row) + raw_log(load(product_ + row)));
    store(product_ + row, splat(1));
  }

  void add_pick(double pick, bool needs_odds) {
    const Vec sign = splat(pick == worst_mark ? -1 : 1);
    for (std::size_t row = 0; row < rows_; row += lanes) {
      Vec picked = splat(-infinity);
      for (std::size_t cell = row; cell < cells_; cell += rows_)
        picked = IfThenElse(load(block_.marks + cell) == splat(pick), utility(cell, pick), picked);
      const Mask is_made = picked > splat(-infinity);

      if (needs_odds) exponentiate(row, pick);
      Vec total = total_odds(row, is_made);
      if (!hn::AllTrue(tag, total > splat(least_total))) {  // Those left are far below one that has gone.
        exponentiate(row, pick);
        total = total_odds(row, is_made);
      }
      const Vec product = load(product_ + row) * total;
      store(product_ + row, product);
      store(loss_ + row, load(loss_ + row) + IfThenElseZero(is_made, load(top_ + row) - picked));
      if (!hn::AllTrue(tag, hn::And(product > splat(least_total), product < splat(1 / least_total)))) fold_product(row);

      const Vec inverse = IfThenElseZero(is_made, splat(1) / total);
      for (std::size_t cell = row; cell < cells_; cell += rows_) {
        const Mask is_picked = load(block_.marks + cell) == splat(pick);
        const Vec probability = load(odds_ + cell) * inverse;
        store(probability_ + cell, probability);
        store(mass_ + cell, load(mass_ + cell) + probability);
        store(residual_ + cell,
              MulAdd(sign, probability - IfThenElseZero(is_picked, splat(1)), load(residual_ + cell)));
        store(odds_ + cell, hn::IfThenZeroElse(is_picked, load(odds_ + cell)));
      }
    }
    if (request_.order != Order::hessian) return;
    if (overlap_ != nullptr) return add_overlap();
    subtract_mean_square(block_, probability_, block_.weight, arena_, hessian_);
  }

  /// Subtracts p_j p_k for each pair of slots.
  void add_overlap() {
    for (std::size_t j = 0; j < block_.slots; ++j) {
      for (std::size_t k = 0; k <= j; ++k) {
        double* sum = overlap_ + pair_of(j, k) * rows_;
        for (std::size_t row = 0; row < rows_; row += lanes) {
          const Vec both = load(probability_ + j * rows_ + row) * load(probability_ + k * rows_ + row);
          store(sum + row, load(sum + row) - both);
        }
      }
    }
  }

  const double* const* curvature() {
    const std::size_t pairs = pair_of(block_.slots, 0);
    auto** columns = arena_.allocate<const double*>(pairs);
    for (std::size_t pair = 0; pair < pairs; ++pair) columns[pair] = overlap_ + pair * rows_;
    for (std::size_t j = 0; j < block_.slots; ++j)
      add_to(overlap_ + pair_of(j, j) * rows_, mass_ + j * rows_, 1, rows_);
    return columns;
  }

  const LossRequest& request_;
  const Block& block_;
  std::size_t rows_;
  std::size_t cells_;
  Arena& arena_;
  HalfMatrix& hessian_;
  double* odds_;  ///< e^(utility - top) of the alternatives that are left.
  double* top_;
  double* probability_;  ///< At the current pick.
  double* loss_;
  double* product_;
  double* residual_;
  double* mass_;               ///< Σ_s p_sj.
  double* overlap_ = nullptr;  ///< -Σ_s p_sj p_sk, where the Hessian goes by pairs.
};

}  // namespace

Losses ranked_logit(const LossRequest& request, Stages stages, Arena& arena, HalfMatrix& hessian) {
  return RankedBlock(request, arena, hessian).run(stages);
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {

HWY_EXPORT(ranked_logit);
Losses ranked_logit(const LossRequest& request, Stages stages, Arena& arena, HalfMatrix& hessian) {
  return HWY_DYNAMIC_DISPATCH(ranked_logit)(request, stages, arena, hessian);
}

}  // namespace logsum::kernels
#endif
