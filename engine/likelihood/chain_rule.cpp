#include "engine/likelihood/chain_rule.hpp"

#include <algorithm>

#include "engine/optimize/algebra.hpp"

namespace logsum {

using optimize::Index;

ChainRule::ChainRule(const Coordinates& layout, const Vector& parameters, Order order, std::size_t latent_class)
    : layout_(layout),
      order_(order),
      latent_class_(latent_class),
      coordinates_(parameters.begin(), parameters.end()),
      is_log_share_(layout.count),
      is_defined_(parameters.allFinite()) {
  coordinates_.resize(layout.count);
  compute(layout.of_density);
  for (const auto& [parameter, value] : layout.anchors) coordinates_[parameter] = value;
  compute(layout.certain);
  for (const std::size_t lambda : layout.lambdas) is_defined_ &= coordinates_[lambda] > 0;
  for (const std::size_t log_share : layout.log_shares) is_log_share_[log_share] = true;
}

void ChainRule::compute(const Coordinates::Computed& computed) {
  if (computed.coordinates.empty()) return;
  std::vector<double> values = computed.jet.at(coordinates_, order_, static_cast<double>(latent_class_ + 1));
  for (std::size_t index = 0; const std::size_t coordinate : computed.coordinates)
    coordinates_[coordinate] = values[index++];
  is_defined_ &= std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
  outputs_.push_back({&computed, std::move(values)});
}

/// At a share of 0 the slope is one-sided and the curvature is mostly infinite, so the share adds none.
bool ChainRule::is_vanished_share(std::size_t coordinate) const {
  return is_log_share_[coordinate] && coordinates_[coordinate] < std::log(1e-12);
}

template <class Visit>
void ChainRule::for_each_slope(const Visit& visit) const {
  for (const auto& [computed, values] : outputs_) {
    for (std::size_t output = computed->jet.size(); const Jet::Slope& slope : computed->jet.slopes()) {
      if (const double value = values[output++]; value != 0)
        visit(computed->coordinates[slope.expression], static_cast<Index>(slope.parameter), value);
    }
  }
}

void ChainRule::add_gradients(kernels::Columns by_coordinate, kernels::ColumnSum& by_variable,
                              kernels::Arena& arena) const {
  auto* columns = arena.filled<const double*>(layout_.count, nullptr);
  for (const kernels::Column& column : by_coordinate) columns[column.coordinate] = column.values;
  for (const auto& anchor : layout_.anchors) columns[anchor.first] = nullptr;
  const auto add = [&](std::size_t coordinate, Index variable, double slope) {
    const kernels::Column column{columns[coordinate], static_cast<std::size_t>(variable)};
    if (column.values != nullptr) by_variable.add_scaled({&column, 1}, slope);
  };
  for (std::size_t variable = 0; variable < layout_.variables; ++variable)
    add(variable, static_cast<Index>(variable), 1);
  for_each_slope(add);
}

Vector ChainRule::gradient(std::span<const double> by_coordinate) const {
  Vector result = Eigen::Map<const Vector>(by_coordinate.data(), static_cast<Index>(layout_.variables));
  for (const auto& anchor : layout_.anchors) result[static_cast<Index>(anchor.first)] = 0;
  for_each_slope([&](std::size_t coordinate, Index parameter, double slope) {
    result[parameter] += slope * by_coordinate[coordinate];
  });
  return result;
}

Matrix ChainRule::gradients(const Eigen::Ref<const Matrix>& by_coordinate) const {
  Matrix result = by_coordinate.leftCols(static_cast<Index>(layout_.variables));
  for (const auto& anchor : layout_.anchors) result.col(static_cast<Index>(anchor.first)).setZero();
  for_each_slope([&](std::size_t coordinate, Index parameter, double slope) {
    result.col(parameter) += slope * by_coordinate.col(static_cast<Index>(coordinate));
  });
  return result;
}

Matrix ChainRule::congruent(const kernels::HalfMatrix& by_coordinate) const {
  Matrix result = optimize::make_square(static_cast<Index>(by_coordinate.size()));
  by_coordinate.write_sum(result.data());
  return congruent(std::move(result));
}

Matrix ChainRule::congruent(Matrix by_coordinate) const {
  Matrix result = std::move(by_coordinate);
  const auto fold_into_parameters = [&] {
    for (const auto& anchor : layout_.anchors) result.col(static_cast<Index>(anchor.first)).setZero();
    for_each_slope([&](std::size_t coordinate, Index parameter, double slope) {
      if (!is_vanished_share(coordinate)) result.col(parameter) += slope * result.col(static_cast<Index>(coordinate));
    });
  };
  if (outputs_.empty() && layout_.count == layout_.variables) return result;
  fold_into_parameters();
  result.transposeInPlace();
  fold_into_parameters();
  return result.topLeftCorner(static_cast<Index>(layout_.variables), static_cast<Index>(layout_.variables));
}

optimize::Evaluation ChainRule::evaluation(const kernels::Sums& sums) const {
  optimize::Evaluation result{sums.loss, {}, {}};
  if (order_ >= Order::gradient) result.gradient = gradient(sums.gradient);
  if (order_ == Order::hessian) result.hessian = congruent(sums.hessian);
  for (const auto& [computed, values] : outputs_) {
    if (order_ != Order::hessian) break;
    const Jet& jet = computed->jet;
    for (std::size_t output = jet.size() + jet.slopes().size(); const Jet::Curvature& curvature : jet.curvatures()) {
      const std::size_t coordinate = computed->coordinates[curvature.expression];
      const double value = values[output++] * sums.gradient[coordinate];
      if (is_vanished_share(coordinate)) continue;
      const auto first = static_cast<Index>(curvature.first);
      const auto second = static_cast<Index>(curvature.second);
      result.hessian(second, first) = result.hessian(first, second) += value;
    }
  }
  if (sums.score_products.size() > 0) result.score_products = congruent(sums.score_products);
  // Where the loss is convex, no entry of its Hessian is larger than those on the diagonal.
  const double entries = layout_.is_convex ? result.hessian.trace() : result.hessian.sum();
  if (!std::isfinite(result.gradient.sum() + entries)) result.loss = NAN;
  return result;
}

Vector ChainRule::sums_of_squares(std::vector<double> by_coordinate, double mass) const {
  for (const std::size_t lambda : layout_.lambdas) by_coordinate[lambda] = mass;
  Vector result = Eigen::Map<const Vector>(by_coordinate.data(), static_cast<Index>(layout_.variables));
  for_each_slope([&](std::size_t coordinate, Index parameter, double slope) {
    const bool is_share = is_log_share_[coordinate];
    const double own = is_share ? slope * std::exp(coordinates_[coordinate]) : slope;
    result[parameter] += own * own * (is_share ? mass : by_coordinate[coordinate]);
  });
  return result;
}

std::vector<ChainRule> values_by_class(const Coordinates& layout, const Vector& parameters, std::size_t classes) {
  std::vector<ChainRule> points;
  points.reserve(classes);
  for (std::size_t number = 0; number < classes; ++number)
    points.emplace_back(layout, parameters, Order::value, number);
  return points;
}

}  // namespace logsum
