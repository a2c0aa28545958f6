#include "engine/search/trial.hpp"

#include <algorithm>

#include "engine/estimation/refit.hpp"
#include "kernels/combinations.hpp"
#include "kernels/products.hpp"

namespace logsum::searching {
namespace {

/// The terms' scores in each cluster, from which the robust errors come.
class ClusterScores {
 public:
  ClusterScores(const Clusters& clusters, const Scores& scores, std::span<const Term> terms)
      : clusters_(clusters),
        count_(terms.size()),
        stride_(kernels::round_up(clusters.size(), Units::block)),
        sums_(count_ * stride_),
        inverse_copies_(stride_) {
    for (std::size_t cluster = 0; cluster < clusters.size(); ++cluster)
      inverse_copies_[cluster] = clusters.copies(cluster) > 0 ? 1 / clusters.copies(cluster) : 0;
    kernels::for_each_index(
        count_, [&](std::size_t term) { scores.sum_by_cluster(terms[term], of(term)); }, 1);
  }

  [[nodiscard]] bool supports(Index term) const { return is_supported(of(term), clusters_); }

  /// Σ s sᵀ.
  [[nodiscard]] Matrix products() const {
    Matrix products(count_, count_);
    const auto add = [&](kernels::Columns columns, const double* weights, kernels::HalfMatrix& sum) {
      kernels::add_cross_product(columns, weights, Units::block, sum);
    };
    sum_blocks([&] { return kernels::HalfMatrix(count_); }, add).write_sum(products.data());
    return products;
  }

  /// For each estimate, how many clusters of equal influence would carry it as the real ones do: (Σ i²)² / Σ i⁴.
  [[nodiscard]] Vector carriers(const Matrix& covariance, const Indices& terms) const {
    using Block = Eigen::Array<double, Units::block, 1>;
    const auto add = [&](kernels::Columns columns, const double* weights, Eigen::ArrayX2d& moments) {
      const Eigen::Map<const Block> weight(weights);
      alignas(kernels::cache_line) Block influence;
      for (const Index term : terms) {
        kernels::combine(columns, covariance.col(term).data(), nullptr, influence.data(), Units::block);
        moments(term, 0) += (influence.square() * weight).sum();
        moments(term, 1) += ((influence.square() * weight).square() * weight).sum();
      }
    };
    const Eigen::ArrayX2d moments =
        sum_blocks([&]() -> Eigen::ArrayX2d { return Eigen::ArrayX2d::Zero(count_, 2); }, add);
    return moments.col(0).square() / moments.col(1);
  }

 private:
  [[nodiscard]] std::span<double> of(std::size_t term) const { return {&sums_[term * stride_], stride_}; }

  template <class Zero, class Add>
  [[nodiscard]] std::invoke_result_t<Zero> sum_blocks(const Zero& zero, const Add& add) const {
    const std::size_t leaves = leaves_for(static_cast<double>(stride_ * count_ * count_), count_ * count_);
    return kernels::reduce(stride_ / Units::block, leaves, zero, [&](std::size_t block, std::size_t end, auto& sum) {
      std::vector<kernels::Column> columns(count_);
      for (; block < end; ++block) {
        for (std::size_t term = 0; term < count_; ++term) columns[term] = {&of(term)[block * Units::block], term};
        add(columns, &inverse_copies_[block * Units::block], sum);
      }
    });
  }

  const Clusters& clusters_;
  std::size_t count_;
  std::size_t stride_;
  kernels::Buffer<double> sums_;
  std::vector<double> inverse_copies_;
};

/// Takes terms out of a fitted selection. The quadratic model at its optimum says what becomes of the others.
class Pruning {
 public:
  Pruning(const Candidates& candidates, const Hurdle& hurdle, const Trial& trial)
      : candidates_(candidates),
        hurdle_(hurdle),
        terms_(trial.selection.terms),
        values_(Eigen::Map<const Vector>(trial.selection.values.data(), std::ssize(terms_))),
        scores_(candidates.units.clusters(), *trial.scores, terms_),
        products_(scores_.products()),
        evidence_(terms_.size()) {
    for (Index term = 0; term < values_.size(); ++term) {
      positions_.push_back(trial.fit->position(terms_[term]));
      if (!candidates.is_required(terms_[term])) added_.push_back(term);
    }
    const Curvature curvature = curvature_at(trial.fit->point(), trial.fit->space());
    covariance_ = curvature.inverse()(positions_, positions_);
    flat_sets_ = curvature.flat_sets();
  }

  /// Returns whether it took any out. The rest then need fitting again.
  bool prune(Trial& trial) {
    for (const Indices& flat : flat_sets_)
      remove_latest([&](Index term) { return std::ranges::count(flat, positions_[term]) > 0; });
    if (removed_.empty()) {
      remove_weak();
      remove_unsound();
    }
    Selection kept;
    for (Index term = 0; term < values_.size(); ++term) {
      if (std::ranges::count(removed_, term) == 0) kept.add(terms_[term], values_[term]);
    }
    for (const Index term : removed_) trial.rejected.push_back(terms_[term]);
    trial.selection = std::move(kept);
    trial.evidence = evidence_;
    return !removed_.empty();
  }

 private:
  [[nodiscard]] double shift(Index term) const { return values_[term] - candidates_.rest(terms_[term]); }

  void remove(Index term) {
    if (const Vector column = covariance_.col(term); column[term] > 0) {
      values_ -= column * (shift(term) / column[term]);
      covariance_ -= column * column.transpose() / column[term];
    }
    std::erase(added_, term);
    removed_.push_back(term);
  }

  template <class Test>
  void remove_latest(const Test& is_at_fault) {
    const auto latest = std::find_if(added_.rbegin(), added_.rend(), is_at_fault);
    if (latest != added_.rend()) remove(*latest);
  }

  /// One at a time, for a term may be weak only beside another.
  void remove_weak() {
    while (!added_.empty()) {
      const Vector robust = optimize::sandwich(covariance_, products_).diagonal();
      for (const Index term : added_) {
        const double classical = covariance_(term, term);
        const double variance = std::max(classical, robust[term]);
        evidence_[term] =
            classical > 0 ? Evidence{std::pow(shift(term), 2) / variance, variance / classical} : Evidence{};
      }
      const Hurdle::Heights height = hurdle_.heights(added_.size());
      const auto strength = [&](Index term) { return evidence_[term].statistic - height(terms_[term]); };
      const Index weakest = std::ranges::min(added_, {}, strength);
      if (strength(weakest) >= 0) return;
      remove(weakest);
    }
  }

  /// One of each parent's at most, for the others may be unsound only beside it.
  void remove_unsound() {
    const Vector carriers = scores_.carriers(covariance_, added_);
    for (std::size_t parent = 0; parent < candidates_.parents.size(); ++parent) {
      const Indices culprits = terms_beyond_bounds(parent);
      remove_latest([&](Index term) {
        if (terms_[term].parent != parent) return false;
        return !scores_.supports(term) || !(carriers[term] >= least_carriers) || std::ranges::count(culprits, term) > 0;
      });
    }
  }

  /// Those that push the parent out of its bounds in the first row where it is.
  [[nodiscard]] Indices terms_beyond_bounds(std::size_t parent) const {
    const Model::Parameter& parameter = candidates_.parents[parent].parameter;
    Indices own = added_;
    std::erase_if(own, [&](Index term) { return terms_[term].parent != parent || terms_[term].segment.empty(); });
    if (own.empty() || (std::isinf(parameter.lower) && std::isinf(parameter.upper))) return {};
    const Index whole = std::ranges::find(terms_, Term{parent, {}}) - terms_.begin();
    const double base =
        std::clamp(whole < values_.size() ? values_[whole] : parameter.start, parameter.lower, parameter.upper);

    const auto applies = [&](Index term, std::size_t row) {
      return std::ranges::all_of(terms_[term].segment, [&](Condition each) {
        return each.holds(candidates_.variables[each.variable].bins[row]);
      });
    };
    const auto excess = [&](std::size_t row) {
      double value = base;
      for (const Index term : own) value += applies(term, row) ? values_[term] : 0;
      return value - std::clamp(value, parameter.lower, parameter.upper);
    };
    const Offenders beyond = find_offenders(candidates_.design.observations().rows.size(),
                                            [&](std::size_t row) { return excess(row) != 0; });
    const double outwards = beyond ? excess(beyond.first) : 0;
    std::erase_if(own, [&](Index term) { return !applies(term, beyond.first) || values_[term] * outwards <= 0; });
    return own;
  }

  const Candidates& candidates_;
  const Hurdle& hurdle_;
  std::vector<Term> terms_;
  Vector values_;
  ClusterScores scores_;
  Matrix products_;
  std::vector<Evidence> evidence_;
  Indices positions_;  ///< In the fit.
  Matrix covariance_;
  std::vector<Indices> flat_sets_;  ///< Of positions.
  Indices added_;                   ///< Those that may still be removed.
  Indices removed_;
};

}  // namespace

std::optional<Trial> try_out(const Candidates& candidates, const Hurdle& hurdle, Selection selection,
                             std::span<const double> weights) {
  Trial trial{.selection = std::move(selection)};
  trial.fit = std::make_unique<Fit>(candidates, trial.selection.terms, weights);
  do {
    trial.scores.reset();
    if (!trial.fit->optimise(trial.selection)) return std::nullopt;
    trial.scores = std::make_unique<Scores>(candidates, *trial.fit, trial.selection);
  } while (Pruning(candidates, hurdle, trial).prune(trial));
  return trial;
}

}  // namespace logsum::searching
