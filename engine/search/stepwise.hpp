// Adding, removing and exchanging terms on a quadratic model of the log likelihood, without a pass over the data.
#pragma once

#include "engine/search/trial.hpp"

namespace logsum::searching {

class Stepwise {
 public:
  /// Among the trial's terms and those of the shortlist, which it must not have.
  Stepwise(const Candidates& candidates, const Hurdle& hurdle, const Trial& trial, std::span<const Term> shortlist);

  /// The t² that one of the shortlist would have if it entered now. It is 0 if it is collinear or without support.
  [[nodiscard]] double statistic(std::size_t listed) const;

  /// Makes the move that gains most over the prices of the terms. Returns false if none gains.
  bool move(std::size_t most_parameters);
  /// With the values at the quadratic model's optimum.
  [[nodiscard]] Selection selection() const;

 private:
  struct Entry {
    Term term;
    double design_effect = 1;
    double origin = 0;  ///< The value from which its coefficient is measured.
    bool is_in = false;
    bool is_locked = false;  ///< It stays in, or out.
    std::size_t entered = 0;
  };

  /// Either part may be absent.
  struct Move {
    double profit = 0;
    Index leaving = -1;
    Index entering = -1;
  };

  void sweep(Index k);
  [[nodiscard]] Move best_move(bool may_grow) const;
  /// Twice the log likelihood that an entry would add, if it has this score and information beside those that are in.
  [[nodiscard]] double gain(Index k, double score, double information) const;

  const Candidates& candidates_;
  const Hurdle& hurdle_;
  std::vector<Entry> entries_;  ///< The trial's, and then the shortlist's.
  std::size_t first_listed_;
  std::size_t moves_ = 0;
  Vector own_information_;
  /// The information, swept on the entries that are in, with the scores or coefficients in a last column.
  Matrix swept_;
};

}  // namespace logsum::searching
