// Scoring all the candidates in one pass, to find the few that are worth comparing with each other.
#pragma once

#include <numeric>
#include <set>

#include "engine/search/scores.hpp"

namespace logsum::searching {

class Screen {
 public:
  explicit Screen(const Candidates& candidates);

  /// The number of candidates.
  [[nodiscard]] std::size_t size() const { return std::reduce(counts_by_depth_.begin(), counts_by_depth_.end()); }
  [[nodiscard]] const std::vector<std::size_t>& counts_by_depth() const { return counts_by_depth_; }

  /// The most promising that are neither selected nor barred, without many that are alike.
  [[nodiscard]] std::vector<Term> shortlist(const Scores& scores, const Selection& selection, std::size_t count);
  /// Tells it the statistic that one from the last shortlist had beside the model's other terms, and with clusters.
  void correct(const Term& term, double statistic);

  /// Keeps some terms out of the shortlists. Returns whether any was not barred yet.
  bool bar(std::span<const Term> terms);
  [[nodiscard]] bool is_barred(const Term& term) const { return barred_.contains(term); }
  void lift_bars() { barred_.clear(); }

 private:
  /// Some variables that do not vary within a unit, with a cell for each combination of their stretches of bins.
  struct Crossing {
    std::vector<std::uint32_t> variables;
    std::size_t first_cell = 0;
    std::size_t first_group = 0;
    std::size_t end_group = 0;
  };

  /// The units of a segment of a crossing's variables.
  struct Group {
    Segment segment;
    std::vector<std::uint32_t> cells;
  };

  struct Promise {
    double statistic;
    std::size_t group;
    std::size_t source;
  };

  void add_crossings(const Crossing& crossing, const std::vector<Group>& groups, std::size_t cells);
  [[nodiscard]] std::size_t depth_of(const Group& group, std::size_t source) const {
    return group.segment.size() + (source >= candidates_.parents.size() ? 1 : 0);
  }
  [[nodiscard]] bool is_candidate(const Group& group, std::size_t source) const;
  [[nodiscard]] Term term_of(const Promise& promise) const;
  [[nodiscard]] std::size_t width() const { return kernels::round_up(2 * sources_); }
  [[nodiscard]] kernels::Buffer<double> sum_by_cell(const Scores& scores) const;
  [[nodiscard]] std::vector<Promise> promises(const Scores& scores, const Selection& selection);

  const Candidates& candidates_;
  std::size_t sources_;
  std::vector<std::size_t> counts_by_depth_;
  std::size_t cells_ = 0;
  std::vector<Crossing> crossings_;  ///< The first has no variables.
  std::vector<Group> groups_;
  std::vector<kernels::Buffer<Bin>> stretches_;  ///< By variable and unit: between which of its edges the unit lies.
  /// By group and source: what the statistic by itself must be multiplied with. It is 0 if there is no such candidate.
  std::vector<float> corrections_;
  std::map<Term, Promise> listed_;
  std::set<Term> barred_;
};

}  // namespace logsum::searching
