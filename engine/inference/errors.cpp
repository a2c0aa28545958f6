#include "engine/inference/errors.hpp"

namespace logsum {

Covariances Covariances::at(const Diagnosis& diagnosis) {
  const Matrix& bread = diagnosis.curvature.inverse();
  if (bread.size() == 0) return {};
  return {bread, diagnosis.curvature.sandwich(diagnosis.score_products)};
}

Covariances Covariances::of(const Results& results) {
  if (!results.converged || results.covariance.empty()) return {};
  const auto size = static_cast<Index>(results.parameters.size());
  const auto matrix = [&](const Covariance& rows) -> Matrix {
    return Matrix::NullaryExpr(size, size, [&](Index i, Index j) { return rows[i][j]; });
  };
  return {matrix(results.covariance), matrix(results.robust_covariance)};
}

std::vector<Estimate> Covariances::estimates(std::span<const std::string> names, const Vector& values,
                                             const Matrix& gradients) const {
  const auto errors = [&](const Matrix& covariance) -> Vector {
    if (gradients.size() == 0 || covariance.size() == 0) return Vector::Constant(values.size(), NAN);
    const Matrix spread = optimize::product_with_transpose(gradients, covariance);
    return spread.cwiseProduct(gradients).rowwise().sum().cwiseAbs().cwiseSqrt();
  };
  const Vector plain = errors(classical);
  const Vector sturdy = errors(robust);
  std::vector<Estimate> all;
  for (Index k = 0; k < values.size(); ++k) all.push_back({names[k], values[k], plain[k], sturdy[k]});
  return all;
}

Estimate Covariances::estimate(std::string name, double value, const Vector& gradient) const {
  if (classical.size() == 0 || gradient.size() == 0 || !std::isfinite(value)) return {std::move(name), value};
  const auto error = [&](const Matrix& covariance) {
    return std::sqrt(std::max(gradient.dot(covariance * gradient), 0.0));
  };
  return {.name = std::move(name),
          .value = value,
          .std_err = error(classical),
          .robust_std_err = error(robust),
          .simulation_error = simulation.size() > 0 ? error(simulation) : NAN};
}

}  // namespace logsum
