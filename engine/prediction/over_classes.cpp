#include "engine/prediction/over_classes.hpp"

#include "engine/inference/classes.hpp"
#include "engine/support/hash.hpp"

namespace logsum {
namespace {

using Predicts = Family::Predicts;

void draw_classes(const Population& population, Matrix& probabilities) {
  for (Index person = 0; person < probabilities.rows(); ++person) {
    double left = unit_fraction(mix(population.seed_of(person), "class"));
    Index drawn = 0;
    while (drawn + 1 < probabilities.cols() && (left -= probabilities(person, drawn)) > 0) ++drawn;
    probabilities.row(person) = Vector::Unit(probabilities.cols(), drawn);
  }
}

class Averager {
 public:
  Averager(const Mixture& mixture, const Component& component)
      : all_(component.situations()),
        predicts_(component.family().traits().predicts),
        named_(quantities(component).size()),
        width_(predicts_ == Predicts::levels ? named_ : component.terms().indices.size()),
        people_(mixture.rows()) {
    for (std::uint32_t person = 0; person < mixture.units(); ++person) {
      for (const std::uint32_t observation : mixture.population().observations(person)) people_[observation] = person;
    }
  }

  [[nodiscard]] kernels::Buffer<double> by_observation(const Vector& by_person) const {
    return kernels::tabulate(people_.size(), [&](std::size_t observation) { return by_person[people_[observation]]; });
  }

  /// Each person's part in each of the forecast's means, were they sure to be in its class.
  [[nodiscard]] Matrix parts_of(const Forecast& own, Index people) const {
    Matrix parts = Matrix::Zero(people, own.means.size());
    for (std::size_t situation = 0; situation < all_.count; ++situation) {
      auto row = parts.row(people_[all_.observation_of(situation)]);
      const double weight = all_.weight_of(situation) * all_.total_of(situation) / own.total_weight;
      if (!own.logsum.empty()) row[static_cast<Index>(named_)] += weight * own.logsum[situation];
      all_.for_each_alternative(situation, width_, [&](std::size_t which, std::size_t cell) {
        if (which < named_) row[static_cast<Index>(which)] += weight * own.cells[cell];
      });
    }
    return parts;
  }

  void add(Forecast own, std::span<const double> shares, std::optional<Forecast>& sum) const {
    kernels::for_each_index(all_.count, [&](std::size_t situation) {
      const double share = shares[all_.observation_of(situation)];
      if (!own.logsum.empty())
        own.logsum[situation] = share * own.logsum[situation] + (sum ? sum->logsum[situation] : 0);
      all_.for_each_alternative(situation, width_, [&](std::size_t /*which*/, std::size_t cell) {
        own.cells[cell] = share * own.cells[cell] + (sum ? sum->cells[cell] : 0);
      });
    });
    if (sum) own.means += sum->means;
    if (sum) own.gradients += sum->gradients;
    sum = std::move(own);
  }

 private:
  const Situations& all_;
  Predicts predicts_;
  std::size_t named_;
  std::size_t width_;
  std::vector<std::uint32_t> people_;  ///< By observation.
};

}  // namespace

Forecast over_classes(const Setting& setting, std::size_t component, const Vector& x, Order order,
                      const ClassForecast& in_class) {
  const Mixture mixture(setting);
  Matrix probabilities = mixture.class_probabilities(x);
  if (!probabilities.allFinite()) refuse_undefined(setting.design, x);
  if (setting.design.use() == Design::Use::simulation) draw_classes(mixture.population(), probabilities);

  const Averager averager(mixture, setting.design.components()[component]);
  std::optional<Forecast> sum;
  std::vector<Matrix> parts;
  for (Index number = 0; number < probabilities.cols(); ++number) {
    const auto shares = averager.by_observation(probabilities.col(number));
    Forecast own = in_class(number, shares);
    if (order == Order::gradient) parts.push_back(averager.parts_of(own, probabilities.rows()));
    averager.add(std::move(own), shares, sum);
  }
  if (order == Order::gradient) {
    sum.value().gradients += gradients_by_membership(mixture, x, [&](const Matrix& moved) {
      Vector means = Vector::Zero(parts[0].cols());
      for (Index number = 0; number < moved.cols(); ++number) means += parts[number].transpose() * moved.col(number);
      return means;
    });
  }
  return std::move(sum.value());
}

}  // namespace logsum
