#include "engine/estimation/clusters.hpp"
#include "engine/estimation/refit.hpp"
#include "engine/support/stopwatch.hpp"
#include "engine/support/threads.hpp"
#include "engine/validate.hpp"

namespace logsum {
namespace {

class Folds {
 public:
  Folds(const Refitter& refitter, std::size_t count, const Options& options)
      : refitter_(refitter), options_(options), clusters_(refitter.design()), count_(count) {
    if (count > clusters_.size())
      refuse("There are {} {}, too few for {} folds.", grouped(clusters_.size()), clusters_.name(), grouped(count));
    fold_of_ = clusters_.deal(count, options.seed);
  }

  void validate(Validation& validation) const {
    const Stopwatch stopwatch;
    validation.unit = clusters_.name();
    validation.folds = sizes();
    const auto others = [&](std::size_t fold) {
      return clusters_.weights([&](std::size_t cluster) { return fold_of_[cluster] != fold; });
    };
    const std::vector<Refit> refits = refitter_.fit_each(count_, others, "fold", options_);
    if (refits.size() < count_) throw Interrupted();

    validation.log_likelihood = 0;
    for (std::size_t number = 0; Validation::Fold& fold : validation.folds) {
      fold.failure = refits[number].failure;
      if (fold.failure.empty()) measure(number, refits[number].x, fold);
      validation.failed += fold.failure.empty() ? 0 : 1;
      validation.log_likelihood += fold.log_likelihood;
      ++number;
    }
    validation.seconds = stopwatch.seconds();
  }

 private:
  [[nodiscard]] std::vector<Validation::Fold> sizes() const {
    std::vector<Validation::Fold> folds(count_);
    for (const std::size_t fold : fold_of_) ++folds[fold].clusters;
    for (std::size_t observation = 0; observation < refitter_.design().observations().count; ++observation)
      ++folds[fold_of_[clusters_.of(observation)]].observations;
    return folds;
  }

  void measure(std::size_t number, const Vector& x, Validation::Fold& fold) const {
    const auto own = clusters_.weights([&](std::size_t cluster) { return fold_of_[cluster] == number; });
    const double loss = refitter_.weighted(own)->whole()->evaluate(x, Order::value).loss;
    if (std::isfinite(loss)) {
      fold.log_likelihood = -loss;
    } else {
      fold.failure = "the others' estimates give it no likelihood";
    }
  }

  const Refitter& refitter_;
  const Options& options_;
  Clusters clusters_;
  std::size_t count_;
  std::vector<std::size_t> fold_of_;  ///< By cluster.
};

}  // namespace

Validation validate(const Model& model, const Table& table, std::size_t folds, const Options& options) {
  if (folds < 2) refuse("A validation needs at least 2 folds.");
  Validation validation;
  const auto go_on = [&](const Refitter& refitter, Results& /*results*/) {
    Folds(refitter, folds, options).validate(validation);
  };
  validation.results = with_threads(options.threads, [&] { return estimate_and_refit(model, table, options, go_on); });
  return validation;
}

}  // namespace logsum
