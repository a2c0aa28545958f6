#include "engine/search/front.hpp"

#include <algorithm>

#include "engine/estimation/refit.hpp"

namespace logsum::searching {
namespace {

/// A Newton decrement from which the last step foresees the loss to about 0.05.
constexpr double front_goal = 1;

class Descent {
 public:
  Descent(const Candidates& candidates, Trial& trial)
      : candidates_(candidates), fit_(*trial.fit), terms_(trial.selection.terms) {
    for (std::size_t term = 0; term < terms_.size(); ++term) {
      if (!candidates.is_required(terms_[term])) added_.push_back(term);
    }
    take_over_from_fit();
  }

  std::vector<Removal> run() {
    std::vector<Removal> removals;
    while (!added_.empty()) {
      const std::size_t term = std::ranges::min(added_, {}, [&](std::size_t each) { return cost_of_removing(each); });
      const Vector before = x_;
      remove(term);
      removals.push_back({term, refit(before)});
    }
    return removals;
  }

 private:
  [[nodiscard]] double shift(std::size_t term) const {
    return x_[fit_.position(terms_[term])] - candidates_.rest(terms_[term]);
  }

  [[nodiscard]] double cost_of_removing(std::size_t term) const {
    const Index k = fit_.position(terms_[term]);
    return inverse_(k, k) > 0 ? std::pow(shift(term), 2) / inverse_(k, k) : 0;
  }

  /// The others go to where the quadratic model has their optimum.
  void remove(std::size_t term) {
    const Index k = fit_.position(terms_[term]);
    if (const Vector column = inverse_.col(k); column[k] > 0) {
      x_ -= column * (shift(term) / column[k]);
      inverse_ -= column * column.transpose() / column[k];
    }
    inverse_.row(k).setZero();
    inverse_.col(k).setZero();
    space_.lower[k] = space_.upper[k] = candidates_.rest(terms_[term]);
    x_ = space_.clamp(x_);
    std::erase(added_, term);
  }

  /// Returns the loss. With draws it takes the long way, on which the nodes follow the estimates.
  double refit(const Vector& before) {
    if (!candidates_.design.has_draws()) {
      if (const auto end = descend_nearby(*fit_.likelihood().whole(), space_, x_, inverse_, front_goal)) {
        x_ = end->x;
        return end->loss;
      }
    }
    for (const Vector& start : {x_, before}) {
      Selection selection;
      for (std::size_t term = 0; term < terms_.size(); ++term) {
        if (candidates_.is_required(terms_[term]) || std::ranges::count(added_, term) > 0)
          selection.add(terms_[term], start[fit_.position(terms_[term])]);
      }
      if (!fit_.optimise(selection)) continue;
      take_over_from_fit();
      return fit_.point().loss;
    }
    return NAN;
  }

  void take_over_from_fit() {
    x_ = fit_.point().x;
    space_ = fit_.space();
    inverse_ = curvature_at(fit_.point(), space_).inverse();
  }

  const Candidates& candidates_;
  Fit& fit_;
  const std::vector<Term>& terms_;
  std::vector<std::size_t> added_;  ///< Those that are left.
  Vector x_;
  optimize::Space space_;
  Matrix inverse_;
};

}  // namespace

std::vector<Removal> remove_in_turn(const Candidates& candidates, Trial& trial) {
  return Descent(candidates, trial).run();
}

}  // namespace logsum::searching
