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
      : refitter_(refitter), options_(options), clusters_(refitter.design()) {
    if (const std::size_t all = clusters_.count(std::vector(clusters_.size(), 1.0)); count > all)
      refuse("There are {} {}, too few for {} folds.", grouped(all), clusters_.name(), grouped(count));
    while (ends_.size() < count) ends_.push_back(static_cast<double>(ends_.size() + 1) / static_cast<double>(count));
  }

  void validate(Validation& validation) const {
    const Stopwatch stopwatch;
    const auto others = [&](std::size_t number) {
      const std::vector<double> shares = clusters_.deal(ends_, number, options_.seed);
      return clusters_.weights([&](std::size_t cluster) { return 1 - shares[cluster]; });
    };
    const std::vector<Refit> refits = refitter_.fit_each(ends_.size(), others, "fold", options_);
    if (refits.size() < ends_.size()) throw Interrupted();

    validation.unit = clusters_.name();
    validation.log_likelihood = 0;
    for (const Refit& refit : refits) {
      const Validation::Fold& fold = validation.folds.emplace_back(measure(validation.folds.size(), refit));
      validation.failed += fold.failure.empty() ? 0 : 1;
      validation.log_likelihood += fold.log_likelihood;
    }
    validation.seconds = stopwatch.seconds();
  }

 private:
  [[nodiscard]] Validation::Fold measure(std::size_t number, const Refit& refit) const {
    const std::vector<double> shares = clusters_.deal(ends_, number, options_.seed);
    Validation::Fold fold{clusters_.count(shares), clusters_.count_observations(shares), NAN, refit.failure};
    if (!fold.failure.empty()) return fold;
    const auto own = clusters_.weights([&](std::size_t cluster) { return shares[cluster]; });
    const double loss = refitter_.weighted(own)->whole()->evaluate(refit.x, Order::value).loss;
    if (std::isfinite(loss)) {
      fold.log_likelihood = -loss;
    } else {
      fold.failure = "the others' estimates give it no likelihood";
    }
    return fold;
  }

  const Refitter& refitter_;
  const Options& options_;
  Clusters clusters_;
  std::vector<double> ends_;  ///< Of each fold, as a share of all.
};

}  // namespace

Validation validate(const Model& model, const Table& table, std::size_t folds, const Options& options) {
  if (folds < 2) refuse("A validation needs at least 2 folds.");
  if (options.bootstrap > 0 || !options.classes.empty())
    refuse("A validation takes no bootstrap, and the number of classes must be the model's own.");
  Validation validation;
  const auto go_on = [&](const Refitter& refitter, Results& /*results*/) {
    Folds(refitter, folds, options).validate(validation);
  };
  validation.results = with_threads(options.threads, [&] { return estimate_and_refit(model, table, options, go_on); });
  return validation;
}

}  // namespace logsum
