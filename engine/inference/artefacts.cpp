#include "engine/inference/artefacts.hpp"

#include "engine/inference/accuracy.hpp"
#include "engine/inference/symmetry.hpp"

namespace logsum {

namespace {

/// `least` is the share of the variance.
std::vector<Indices> noisy_directions(const Matrix& score_products, const Noise& noise, const Indices& judged,
                                      double least) {
  if (noise.score_products.size() == 0 || judged.empty()) return {};
  const Vector unit = score_products.diagonal().cwiseSqrt();
  const Matrix rounding = 1e-13 * Matrix::Identity(std::ssize(judged), std::ssize(judged));
  const auto [variances, axes] = optimize::spectrum(optimize::scaled_part(score_products, judged, unit) + rounding);
  if (!(variances[0] > 0)) return {};
  const Matrix whitening = axes * variances.cwiseSqrt().cwiseInverse().asDiagonal();
  const auto [shares, directions] = optimize::spectrum(
      whitening.transpose() * (optimize::scaled_part(noise.score_products, judged, unit) + rounding) * whitening);

  std::vector<Indices> found;
  for (Index index = shares.size(); index-- > 0 && shares[index] > least;) {
    const Vector direction = (whitening * directions.col(index)).normalized();
    Indices& own = found.emplace_back();
    for (Index position = 0; position < direction.size(); ++position) {
      if (std::abs(direction[position]) > 0.1) own.push_back(judged[position]);
    }
  }
  return found;
}

}  // namespace

std::vector<Indices> find_artefacts(const Matrix& score_products, const Noise& noise, const Indices& free) {
  // A parameter whose own score is noisy has too few draws to judge it by, or is a deviation whose estimate is 0.
  Indices judged = free;
  std::erase_if(judged, [&](Index k) {
    return noise.score_products.size() == 0 || !(noise.score_products(k, k) < 0.1 * score_products(k, k));
  });
  return noisy_directions(score_products, noise, judged, 0.8);
}

bool may_have_artefacts(const Matrix& score_products, const Noise& noise, const Indices& free) {
  return !noisy_directions(score_products, noise, free, 0.05).empty();
}

std::vector<Indices> search_for_artefacts(const Likelihood& plain, const optimize::Space& space, Vector x,
                                          const Indices& idle) {
  for (const Index k : idle) x[k] += std::copysign(1 / std::sqrt(std::ssize(idle)), x[k]) / space.scale[k];
  // A Cholesky factor with a 0 on its diagonal has columns that can be rotated, but only there.
  for (const Symmetry& symmetry : find_symmetries(plain.design())) {
    if (symmetry.parameters.empty()) continue;
    const auto first = static_cast<Index>(symmetry.parameters[0]);
    x[first] += std::copysign(0.5, x[first]) / space.scale[first];
  }
  x = space.clamp(x);
  std::vector<Indices> found;
  // The shares are low, because two sets of nodes can agree by chance on the one person who makes most of the noise.
  for (const auto& [nodes, least] : {std::pair(256, 0.12), std::pair(1024, 0.08), std::pair(4096, 0.05)}) {
    const auto likelihood = Integration(plain.setting(), nodes).centred_at(x, false, true);
    const optimize::Point point{likelihood->whole()->evaluate(x, Order::gradient), x};
    found = noisy_directions(likelihood->score_products(point, false), measure_noise(*likelihood, point),
                             inside(space, x), least);
    if (found.empty()) break;
  }
  return found;
}

void flatten(const std::vector<Indices>& artefacts, const Vector& unit, Matrix& hessian) {
  for (const Indices& set : artefacts) {
    const auto [values, vectors] = optimize::spectrum(optimize::scaled_part(hessian, set, unit));
    // One that is exactly flat has been removed already.
    Index weakest = 0;
    (values.array().abs() < 1e-13).select(HUGE_VAL, values.cwiseAbs()).minCoeff(&weakest);
    Vector direction = Vector::Zero(hessian.rows());
    direction(set) = vectors.col(weakest);
    const Matrix projection = Matrix::Identity(hessian.rows(), hessian.rows()) -
                              direction.cwiseQuotient(unit) * direction.cwiseProduct(unit).transpose();
    hessian = (projection.transpose() * hessian * projection).eval();
  }
}

}  // namespace logsum
