// The rounds of a search.
#pragma once

#include "engine/search.hpp"
#include "engine/search/screen.hpp"
#include "engine/search/trial.hpp"

namespace logsum::searching {

/// Each round screens all candidates, makes many moves among the best on a quadratic model, and tries out the result.
class Climb {
 public:
  Climb(const Candidates& candidates, const Hurdle& hurdle, Screen& screen, std::size_t most_parameters)
      : candidates_(candidates), hurdle_(hurdle), screen_(screen), most_parameters_(most_parameters) {}

  /// Fits the selection under these weights, which must outlive it. Returns false if that finds no optimum.
  [[nodiscard]] bool start(Selection selection, std::span<const double> weights);
  /// Goes on until so many rounds in a row have gained next to nothing. Each has taught the screen something.
  void run(int patience);

  /// The best so far. It needs a start.
  [[nodiscard]] Trial& best() { return best_.value(); }
  [[nodiscard]] bool has_started() const { return best_.has_value(); }
  [[nodiscard]] const std::vector<Search::Round>& rounds() const { return rounds_; }
  /// Counting from 1.
  [[nodiscard]] std::size_t round_of_entry(const Term& term) const { return entries_.at(term); }

 private:
  /// Returns its profit, which is 0 if it has changed nothing.
  double take_round();
  [[nodiscard]] std::vector<Term> shortlist();
  /// Returns the number of moves, which may be 0.
  std::size_t propose(std::size_t most_moves, Selection& proposal);
  /// What the trial gains over the best, in twice the log likelihood, less the prices of its terms.
  [[nodiscard]] double profit_of(const Trial& trial);
  void accept(Trial trial);

  const Candidates& candidates_;
  const Hurdle& hurdle_;
  Screen& screen_;
  std::size_t most_parameters_;
  std::optional<Trial> best_;
  double total_profit_ = 0;
  std::vector<Search::Round> rounds_;
  std::map<Term, std::size_t> entries_;
};

}  // namespace logsum::searching
