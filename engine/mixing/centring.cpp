// Each shape is matched to the weighted moments of a few nodes, again and again. While one node has nearly all the
// weight, the weights are raised to a power below 1, which moves only part of the way.
#include "engine/mixing/centring.hpp"

#include <tbb/enumerable_thread_specific.h>

#include <Eigen/Cholesky>
#include <bit>
#include <numeric>

#include "engine/mixing/person.hpp"
#include "engine/support/hash.hpp"
#include "kernels/products.hpp"

namespace logsum {
namespace {

using optimize::Index;

constexpr int most_fits = 12;

struct Normal {
  Vector mean;
  Matrix covariance;

  Normal(const double* shape, Index size) : mean(Eigen::Map<const Vector>(shape, size)) {
    Matrix factor = Matrix::Zero(size, size);
    shape += size;
    for (Index i = 0; i < size; shape += ++i) factor.row(i).head(i + 1) = Eigen::Map<const Vector>(shape, i + 1);
    covariance = factor * factor.transpose();
  }

  /// Leaves the shape as it is if the covariance has no factor.
  void write(double* shape) const {
    const Eigen::LLT<Matrix> cholesky(covariance);
    if (cholesky.info() != Eigen::Success || !covariance.allFinite()) return;
    write_shape(mean, cholesky.matrixLLT(), shape);
  }
};

/// The number of equally weighted nodes that these are worth.
double effective_count(std::span<const double> weights) {
  return 1 / kernels::dot(weights.data(), weights.data(), weights.size());
}

void take_root(std::span<double> weights) {
  const Operand own{weights.data()};
  kernels::apply(Operation::sqrt, {own, own, own}, weights.data(), weights.size());
  const double sum = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= sum;
}

/// For a person who will have `count`. With many variables, calibrated nodes forgive a rougher shape.
std::size_t nodes_to_fit(std::size_t variables, std::size_t count) {
  const bool has_many = variables > 4;
  return std::max(std::bit_ceil((has_many ? 24 : 32) * variables), std::bit_floor(count / (has_many ? 8 : 4)));
}

void fit_shape(Person& workspace, std::size_t person, std::size_t count, const ChainRule& point, double* shape) {
  const auto size = static_cast<Index>(workspace.population().used().between.size());
  const double least = std::min(3 * static_cast<double>(size) + 1, static_cast<double>(count) / 4);
  double last = 0;
  for (int fit = 0; fit < most_fits; ++fit) {
    workspace.take_up(person, count, shape, mix(workspace.population().seed_of(person), fit));
    if (!std::isfinite(workspace.condition({point, point}))) return;
    const std::span<double> weights = workspace.weights();
    const double effective = effective_count(weights);
    for (int root = 0; root < 10 && effective_count(weights) < least; ++root) take_root(weights);

    const auto [mean, covariance] = workspace.moments();
    const double trust = 1 / (1 + 0.5 * static_cast<double>(size) / effective_count(weights));
    Normal normal(shape, size);
    normal.covariance += trust * (covariance - normal.covariance);
    normal.mean = mean;
    normal.write(shape);
    const bool has_settled = std::min(last, effective) >= least && effective < 1.3 * last;
    if (has_settled || effective > 0.4 * static_cast<double>(count)) return;
    last = effective;
  }
}

}  // namespace

void centre(const Setting& setting, const Population& population, const Vector& x,
            std::span<const std::uint32_t> people, Centring& centring) {
  const Design& design = setting.design;
  const std::size_t variables = population.used().between.size();
  if (variables == 0 || variables > Centring::most_variables) return;
  const std::size_t size = shape_size(variables);
  if (centring.shapes.empty()) {
    centring.shapes.resize(population.size() * design.classes() * size);
    for (std::size_t first = 0; first < centring.shapes.size(); first += size) {
      for (std::size_t j = 0; j < variables; ++j) centring.shapes[first + variables + j * (j + 3) / 2] = 1;
    }
  }
  const std::vector<ChainRule> points = values_by_class(design.coordinates(), x, design.classes());
  tbb::enumerable_thread_specific<Person> workspaces([&] { return Person(design, population); });
  kernels::for_each_index(
      people.size(),
      [&](std::size_t position) {
        const std::size_t person = people[position];
        check_interrupt(setting.interrupt);
        const std::size_t count = nodes_to_fit(variables, centring.counts[person]);
        for (const ChainRule& point : points)
          fit_shape(workspaces.local(), person, count, point,
                    &centring.shapes[(person * points.size() + point.latent_class()) * size]);
      },
      4);
}

Vector information_in(const Centring& centring, std::size_t classes, std::size_t variables) {
  Matrix variances = Matrix::Zero(static_cast<Index>(variables), static_cast<Index>(classes));
  if (centring.shapes.empty()) return variances.col(0);
  const double* shape = centring.shapes.data();
  for (std::size_t own = 0; own < centring.counts.size() * classes; ++own) {
    shape += variables;
    for (Index i = 0; i < variances.rows(); shape += ++i)
      variances(i, static_cast<Index>(own % classes)) += Eigen::Map<const Vector>(shape, i + 1).squaredNorm();
  }
  return 1 - variances.rowwise().maxCoeff().array() / static_cast<double>(centring.counts.size());
}

}  // namespace logsum
