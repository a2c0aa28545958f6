// The mixture over a person's draws, which knows no family. With w_r the share of draw r in a person's simulated
// likelihood, and g_r and H_r the derivatives of the loss of the person's observations under that draw, the person's
// loss has
//   the gradient  ḡ = Σ_r w_r g_r   and the Hessian  Σ_r w_r (H_r - g_r g_rᵀ) + ḡ ḡᵀ.
// So each person takes two passes over the draws: one for the weights, and one for the derivatives.
#include "engine/design/rarity.hpp"

#include "engine/likelihood/cluster_scores.hpp"
#include "engine/mixing/person.hpp"

namespace logsum {
namespace {

using kernels::Sums;

constexpr std::size_t least_draws = 32;

void add_outer_product(std::span<const double> vector, double weight, kernels::HalfMatrix& matrix) {
  for (std::size_t i = 0; i < vector.size(); ++i) {
    for (std::size_t j = 0; vector[i] != 0 && j < vector.size(); ++j)
      matrix.row(i)[j] += 0.5 * weight * vector[i] * vector[j];
  }
}

class Mixed : public Likelihood {
 public:
  explicit Mixed(const Setting& setting)
      : Likelihood(setting),
        size_(coordinates().count),
        population_(design(), setting.simulation),
        workspaces_([this] { return Person(design(), population_); }) {
    for (const Component& component : design().components()) cells_ += component.packing().cells;
  }

  /// Its units are people.
  [[nodiscard]] std::size_t units() const override { return population_.size(); }
  [[nodiscard]] double cost() const override { return cost_of(units(), population_.draws()); }
  [[nodiscard]] double least_precision() const override {
    return least_draws / static_cast<double>(population_.draws());
  }

  [[nodiscard]] std::shared_ptr<const optimize::Batch> whole() const override {
    return std::make_shared<People>(*this, std::nullopt);
  }

  [[nodiscard]] std::shared_ptr<const optimize::Batch> subset(const optimize::Sample& sample) const override {
    return std::make_shared<People>(*this, sample);
  }

  [[nodiscard]] std::vector<std::shared_ptr<const optimize::Batch>> parts(std::size_t count) const override {
    std::vector<optimize::Sample> samples(count);
    for (std::uint32_t person = 0; person < units(); ++person) {
      samples[person % count].units.push_back(person);
      samples[person % count].weights.push_back(1);
    }
    std::vector<std::shared_ptr<const optimize::Batch>> batches(count);
    std::ranges::transform(samples, batches.begin(), [&](const optimize::Sample& sample) { return subset(sample); });
    return batches;
  }

  /// Everyone, each as important as the rarity of their situations.
  [[nodiscard]] optimize::Pool pool(std::size_t /*wanted*/) const override {
    const auto rarity = rarity_by_observation(design());
    const auto importance = [&](std::size_t person) {
      double sum = 0;
      for (const std::uint32_t observation : population_.observations(person)) sum += rarity[observation];
      return sum;
    };
    return {kernels::sequence(units()), kernels::tabulate(units(), [](std::size_t /*person*/) { return 1.0; }),
            kernels::tabulate(units(), importance)};
  }

  [[nodiscard]] Vector sums_of_squares(const Vector& x) const override {
    const ChainRule point(coordinates(), x, Order::gradient);
    const std::size_t draws = std::min(population_.draws(), kernels::line_lanes);
    Sums sums = sum_people(units(), draws, Order::gradient, [&](std::size_t person, Person& workspace, Sums& sum) {
      workspace.take_up(person, draws);
      workspace.for_each_frame(point, weight_of(person),
                               [&](std::size_t /*component*/, std::uint32_t /*situation*/, Frame& frame) {
                                 frame.add_squares(point, sum.gradient.data());
                               });
    });
    return point.sums_of_squares(std::move(sums.gradient), design().observations().total_weight);
  }

  [[nodiscard]] Matrix score_products(const optimize::Point& at, bool clustered) const override {
    const auto own = by_person(at);
    if (!own) return Matrix::Constant(at.x.size(), at.x.size(), NAN);
    const Observations& observations = design().observations();
    Grouping clusters = singletons(units());
    clustered = clustered && !observations.clusters.empty();
    if (clustered) {
      const auto cluster_of = groups_of(observations.clusters);
      clusters = group_by(kernels::tabulate(
          units(), [&](std::size_t person) { return std::uint64_t{cluster_of[population_.observations(person)[0]]}; }));
    }
    const auto add_scores = [&](std::size_t first, std::size_t end, double* scores, double* weights) {
      for (std::size_t lane = 0; lane < end - first; ++lane) {
        for (const std::uint32_t person : clusters[first + lane]) {
          for (std::size_t c = 0; c < size_; ++c)
            scores[c * cluster_lanes + lane] += weight_of(person) * own->gradients[person * size_ + c];
          // A person who counts f times is f independent people.
          const double frequency = observations.frequency_of(population_.observations(person)[0]);
          if (!clustered && frequency > 0) weights[lane] = 1 / frequency;
        }
      }
    };
    const std::size_t leaves = leaves_for(static_cast<double>(units() * size_ * (size_ + 20)), size_ * size_);
    return ChainRule(coordinates(), at.x, Order::gradient)
        .congruent(cluster_products(clusters.size(), size_, leaves, add_scores));
  }

  /// People's draws are independent, so one more set gives each person's variance as half a squared difference.
  [[nodiscard]] std::optional<Noise> simulation_noise(const optimize::Point& at) const override {
    const auto own = by_person(at);
    const ChainRule values(coordinates(), at.x, Order::value);
    const ChainRule point(coordinates(), at.x, Order::gradient);
    const auto add_variance = [&](std::size_t person, Person& workspace, Sums& sum) {
      const double weight = weight_of(person);
      if (weight == 0) return;
      workspace.take_up(person, population_.draws(), 1);
      sum.loss += std::pow(weight * (workspace.condition_on_observations(values) + own->losses[person]), 2) / 2;
      std::vector<double> change = differentiate(workspace, point, weight, sum);
      for (std::size_t c = 0; c < size_; ++c) change[c] -= own->gradients[person * size_ + c];
      add_outer_product(change,
                        weight * weight / design().observations().frequency_of(population_.observations(person)[0]) / 2,
                        sum.hessian);
    };
    const Sums sums = sum_people(units(), population_.draws(), Order::hessian, add_variance);
    return Noise{std::sqrt(sums.loss), point.congruent(sums.hessian)};
  }

 private:
  class People : public optimize::Batch {
   public:
    People(const Mixed& owner, std::optional<optimize::Sample> sample)
        : owner_(owner), sample_(std::move(sample)), draws_(owner.population_.draws()) {
      if (!sample_) return;
      // The first points of a Sobol sequence are evenly spread when their number is a power of two.
      draws_ =
          std::min(draws_, std::bit_ceil(static_cast<std::size_t>(sample_->precision * static_cast<double>(draws_))));
      std::size_t rows = 0;
      for (const std::uint32_t person : sample_->units) rows += owner.population_.observations(person).size();
      share_ = static_cast<double>(rows * draws_) / static_cast<double>(owner.rows() * owner.population_.draws());
    }

    [[nodiscard]] double share() const override { return share_; }
    [[nodiscard]] optimize::Evaluation evaluate(const Vector& x, Order order) const override {
      return owner_.evaluate(x, order, sample_ ? &*sample_ : nullptr, draws_);
    }

   private:
    const Mixed& owner_;
    std::optional<optimize::Sample> sample_;
    std::size_t draws_;
    double share_ = 1;
  };

  [[nodiscard]] double weight_of(std::size_t person) const {
    const std::uint32_t first = population_.observations(person)[0];
    return design().observations().weight_of(first) * extra_weight(first);
  }

  [[nodiscard]] double cost_of(std::size_t people, std::size_t draws) const {
    return 20 * cells_ * static_cast<double>((draws + 50) * people) / static_cast<double>(units());
  }

  template <class Work>
  Sums sum_people(std::size_t count, std::size_t draws, Order order, const Work& work) const {
    return kernels::reduce(
        count, leaves_for(cost_of(count, draws), size_ * (order == Order::hessian ? size_ : 1)),
        [&] { return Sums(size_, order); },
        [&](std::size_t begin, std::size_t end, Sums& sums) {
          for (Person& workspace = workspaces_.local(); begin < end; ++begin) {
            check_interrupt();
            work(begin, workspace, sums);
          }
        });
  }

  /// Of the whole population if there is no sample.
  optimize::Evaluation evaluate(const Vector& x, Order order, const optimize::Sample* sample, std::size_t draws) const {
    const ChainRule values(coordinates(), x, Order::value);
    const ChainRule point(coordinates(), x, order);
    if (!point.is_defined()) return {};
    std::shared_ptr<optimize::UnitTerms> own;
    if (sample == nullptr && order >= Order::gradient)
      own = std::make_shared<optimize::UnitTerms>(
          optimize::UnitTerms{kernels::Buffer<double>(units()), kernels::Buffer<double>(units() * size_)});
    const auto add_person = [&](std::size_t index, Person& workspace, Sums& sum) {
      const std::size_t person = sample != nullptr ? sample->units[index] : index;
      const double weight = weight_of(person) * (sample != nullptr ? sample->weights[index] : 1);
      workspace.take_up(person, draws);
      const double log_likelihood = workspace.condition_on_observations(values);
      sum.loss -= weight * log_likelihood;
      if (order == Order::value || !std::isfinite(log_likelihood)) return;
      const std::vector<double> score = differentiate(workspace, point, weight, sum);
      if (!own) return;
      own->losses[person] = -log_likelihood;
      std::ranges::copy(score, own->gradients.data() + person * size_);
    };
    const Sums sums = sum_people(sample != nullptr ? sample->units.size() : units(), draws, order, add_person);
    optimize::Evaluation evaluation = point.evaluation(sums);
    if (evaluation.has(order)) evaluation.by_unit = std::move(own);
    return evaluation;
  }

  /// Adds the person's derivatives, and returns ḡ.
  std::vector<double> differentiate(Person& workspace, const ChainRule& point, double weight, Sums& sum) const {
    const bool with_hessian = point.order() == Order::hessian;
    std::vector<double> mean(size_);
    std::optional<kernels::ColumnSum> by_draw;
    workspace.drop_negligible_draws();
    const bool is_defined = workspace.for_each_frame(
        point, weight, [&](std::size_t lanes) { by_draw.emplace(size_, size_, lanes, workspace.stretch_arena()); },
        [&](std::size_t /*component*/, std::uint32_t /*situation*/, Frame& frame) {
          frame.add_scores(frame.evaluate(point, point.order(), sum.hessian, false), *by_draw);
        },
        [&](const double* shares, std::size_t lanes) {
          kernels::add_dot_products(by_draw->columns(), shares, lanes, mean.data());
          if (!with_hessian) return;
          double* negated = workspace.stretch_arena().filled(lanes, 0.0);
          kernels::add_to(negated, shares, -weight, lanes);
          kernels::add_cross_product(by_draw->columns(), negated, lanes, sum.hessian);
        });
    if (!is_defined) sum.loss = NAN;
    for (std::size_t c = 0; c < size_; ++c) sum.gradient[c] += weight * mean[c];
    if (with_hessian) add_outer_product(mean, weight, sum.hessian);
    return mean;
  }

  /// Null where the likelihood has no value.
  [[nodiscard]] std::shared_ptr<const optimize::UnitTerms> by_person(const optimize::Point& at) const {
    return at.by_unit ? at.by_unit : evaluate(at.x, Order::gradient, nullptr, population_.draws()).by_unit;
  }

  std::size_t size_;  ///< Of the coordinates.
  double cells_ = 0;
  Population population_;
  mutable tbb::enumerable_thread_specific<Person> workspaces_;
};

}  // namespace

std::unique_ptr<Likelihood> make_mixed(const Setting& setting) { return std::make_unique<Mixed>(setting); }

}  // namespace logsum
