#include "engine/inference/artefacts.hpp"

namespace logsum {
namespace {

// Shares of a score's variance that are noise.
constexpr double precise = 0.1;
constexpr double all_noise = 0.8;

}  // namespace

bool flatten_artefacts(const Matrix& score_products, const Matrix& noise, const Indices& free, Matrix& hessian) {
  // A parameter whose own score is noisy has too few draws to judge it by, or is a deviation whose estimate is 0.
  Indices judged = free;
  std::erase_if(judged, [&](Index k) { return !(noise(k, k) < precise * score_products(k, k)); });
  if (judged.size() < 2) return false;
  const Vector unit = score_products.diagonal().cwiseSqrt();
  const auto [variances, axes] = optimize::spectrum(optimize::scaled_part(score_products, judged, unit));
  if (!(variances[0] > 1e-12)) return false;
  const Matrix whitening = axes * variances.cwiseSqrt().cwiseInverse().asDiagonal();
  const auto [shares, directions] =
      optimize::spectrum(whitening.transpose() * optimize::scaled_part(noise, judged, unit) * whitening);

  bool has_found = false;
  for (Index index = shares.size(); index-- > 0 && shares[index] > all_noise;) {
    const Vector scaled = (whitening * directions.col(index)).normalized();
    Vector direction = Vector::Zero(hessian.rows());
    direction(judged) = (scaled.array().abs() > 0.05).select(scaled.cwiseQuotient(unit(judged)), 0);
    const Vector bend = hessian * direction;
    hessian -= bend * bend.transpose() / direction.dot(bend);
    has_found = true;
  }
  return has_found;
}

}  // namespace logsum
