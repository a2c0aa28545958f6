// Constants see nothing of a situation but its choice set, so the fit runs over the distinct sets, not the rows.
#include "engine/inference/constants_only.hpp"

#include "engine/optimize/minimize.hpp"

namespace logsum {
namespace {

using namespace optimize;

class Constants : public FiniteSum, public Batch {
 public:
  Constants(const Census& census, Vector chosen) : census_(census), chosen_(std::move(chosen)) {}

  [[nodiscard]] std::size_t units() const override { return 1; }
  [[nodiscard]] double share() const override { return 1; }
  [[nodiscard]] std::shared_ptr<const Batch> whole() const override { return {std::shared_ptr<void>(), this}; }

  [[nodiscard]] Evaluation evaluate(const Vector& x, Order /*order*/) const override {
    Evaluation sum{-chosen_.dot(x), -chosen_, Matrix::Zero(x.size(), x.size())};
    // An alternative that nobody chose is at its optimum with no probability at all.
    const Vector odds = (chosen_.array() > 0).select(x.array().exp(), 0);
    for (const auto& [set, weight] : census_.sets) {
      if (weight == 0) continue;
      double total = 0;
      for (const std::uint32_t j : set) total += odds[j];
      sum.loss += weight * std::log(total);
      for (const std::uint32_t j : set) {
        const double expected = weight * odds[j] / total;
        sum.gradient[j] += expected;
        sum.hessian(j, j) += expected;
        for (const std::uint32_t i : set) sum.hessian(i, j) -= expected / total * odds[i];
      }
    }
    return sum;
  }

 private:
  const Census& census_;
  Vector chosen_;
};

}  // namespace

double constants_only_log_likelihood(const Census& census) {
  const auto size = static_cast<Index>(census.alternatives.size());
  if (size == 0 || size > 2000) return NAN;
  Vector chosen(size);
  Vector start(size);
  for (Index j = 0; const Census::Alternative& alternative : census.alternatives) {
    chosen[j] = alternative.chosen_weight;
    start[j++] = alternative.chosen_weight > 0 ? std::log(alternative.chosen_weight / alternative.available) : 0;
  }
  const Space space{Vector::Constant(size, -HUGE_VAL), Vector::Constant(size, HUGE_VAL), Vector::Ones(size),
                    chosen.sum()};
  return -minimize(Constants(census, chosen), space, start, {.method = "newton", .batch = "full", .max_epochs = 100})
              .point.loss;
}

}  // namespace logsum
