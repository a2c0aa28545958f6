#include "engine/mixing/taste_space.hpp"

#include <algorithm>

#include "kernels/products.hpp"

namespace logsum {
namespace {

using kernels::pair_of;

constexpr std::size_t most_slots = 8;
constexpr std::size_t most_coefficients = 32;
constexpr std::size_t least_slopes = 12;
constexpr std::size_t none = SIZE_MAX;

std::vector<std::size_t> moving_coefficients(const Terms& terms, const Coordinates& layout) {
  std::vector<std::size_t> found;
  for (const Terms::IndexTerms& index : terms.indices) {
    for (const Terms::Term& term : index.terms) {
      if (layout.moves_with_any(term.coordinate) && std::ranges::count(found, term.coordinate) == 0)
        found.push_back(term.coordinate);
    }
  }
  return found;
}

}  // namespace

bool TasteSpace::suits(const Design& design, const Coordinates& layout) {
  const Component& component = design.components()[0];
  const auto is_small = [](const PackedBlock& block) {
    return !block.is_stub() && !block.is_ragged() && block.slots <= most_slots;
  };
  return design.components().size() == 1 && component.family().traits().is_plain_logit &&
         !component.terms().has_remainder() && layout.random.jet.slopes().size() >= least_slopes &&
         std::ranges::all_of(component.packing().blocks, is_small) &&
         moving_coefficients(component.terms(), layout).size() <= most_coefficients;
}

TasteSpace::TasteSpace(const DrawFrames& frames, const ChainRule& point, std::size_t lanes, kernels::Arena& arena)
    : frames_(frames),
      lanes_(lanes),
      arena_(arena),
      wants_hessian_(point.order() == Order::hessian),
      coordinates_(arena.copy(moving_coefficients(frames.design().components()[0].terms(), point.layout()))),
      positions_(arena.filled(point.layout().count, none)),
      gradients_(arena.filled(coordinates_.size() * lanes, 0.0)),
      hessians_(arena.filled(wants_hessian_ ? pair_of(coordinates_.size(), 0) * lanes : 0, 0.0)),
      attributes_(arena.allocate(most_slots * coordinates_.size())),
      pair_weights_(arena.allocate(most_pairs * lanes)),
      differences_(arena.allocate(most_pairs * coordinates_.size())) {
  for (std::size_t position = 0; position < coordinates_.size(); ++position)
    positions_[coordinates_[position]] = position;
}

void TasteSpace::add(const Frame& frame, const double* probabilities) {
  const std::size_t size = coordinates_.size();
  const std::size_t slots = frame.block.slots;
  std::fill_n(attributes_, slots * size, 0.0);
  std::array<kernels::Column, most_slots> columns;
  for (std::size_t slot = 0; slot < slots; ++slot) {
    columns[slot] = {probabilities + slot * lanes_, slot};
    frames_.for_each_term(slot, [&](std::size_t coordinate, double value) {
      if (positions_[coordinate] != none) attributes_[slot * size + positions_[coordinate]] += value;
    });
  }
  const auto difference = [&](std::size_t j, std::size_t k, std::size_t c) {
    return attributes_[j * size + c] - attributes_[k * size + c];
  };
  for (std::size_t c = 0; c < size; ++c) {
    std::array<double, most_slots> factors{};
    for (std::size_t slot = 0; slot < slots; ++slot)
      factors[slot] = difference(slot, static_cast<std::size_t>(frame.block.chosen[0]), c);
    kernels::combine({columns.data(), slots}, factors.data(), gradients_ + c * lanes_, gradients_ + c * lanes_, lanes_);
  }
  for (std::size_t j = 1; wants_hessian_ && j < slots; ++j) {
    for (std::size_t k = 0; k < j; ++k) {
      const Operand first{columns[j].values};
      kernels::apply(Operation::multiply, {first, Operand{columns[k].values}, first}, pair_weights_ + pairs_ * lanes_,
                     lanes_);
      for (std::size_t c = 0; c < size; ++c) differences_[pairs_ * size + c] = difference(j, k, c);
      if (++pairs_ == most_pairs) add_waiting_pairs();
    }
  }
}

void TasteSpace::add_waiting_pairs() {
  const std::size_t size = coordinates_.size();
  std::array<kernels::Column, most_pairs> columns;
  std::array<double, most_pairs> factors{};
  for (std::size_t pair = 0; pair < pairs_; ++pair) columns[pair] = {pair_weights_ + pair * lanes_, pair};
  for (std::size_t c = 0; c < size; ++c) {
    for (std::size_t d = 0; d <= c; ++d) {
      for (std::size_t pair = 0; pair < pairs_; ++pair)
        factors[pair] = differences_[pair * size + c] * differences_[pair * size + d];
      double* sums = hessians_ + pair_of(c, d) * lanes_;
      kernels::combine({columns.data(), pairs_}, factors.data(), sums, sums, lanes_);
    }
  }
  pairs_ = 0;
}

void TasteSpace::finish(const double* weights, kernels::ColumnSum& scores, kernels::HalfMatrix& hessian) {
  for (std::size_t c = 0; c < coordinates_.size(); ++c) {
    const double* gradient = gradients_ + c * lanes_;
    scores.add(frames_.slopes_of(coordinates_[c], arena_), gradient);
    for (const SecondDerivative& own : frames_.second_derivatives_of(coordinates_[c])) {
      const double sum = kernels::dot(kernels::multiply(own.values, gradient, lanes_, arena_), weights, lanes_);
      hessian.row(own.first)[own.second] += own.first == own.second ? sum / 2 : sum;
    }
  }
  if (!wants_hessian_) return;
  add_waiting_pairs();
  add_hessian(weights, hessian);
}

/// Many slopes are the same column, such as one draw. So each product of two distinct ones meets each pair of
/// coefficients once.
void TasteSpace::add_hessian(const double* weights, kernels::HalfMatrix& hessian) {
  struct Slope {
    std::size_t coefficient;
    std::size_t column;
    std::size_t coordinate;
  };
  std::vector<const double*> distinct;
  std::vector<Slope> slopes;
  for (std::size_t c = 0; c < coordinates_.size(); ++c) {
    for (const auto& [values, coordinate] : frames_.slopes_of(coordinates_[c], arena_)) {
      slopes.push_back(
          {c, static_cast<std::size_t>(std::ranges::find(distinct, values) - distinct.begin()), coordinate});
      if (slopes.back().column == distinct.size()) distinct.push_back(values);
    }
  }
  const std::size_t first_product = pair_of(coordinates_.size(), 0);
  std::vector<kernels::Column> columns;
  while (columns.size() < first_product) columns.push_back({hessians_ + columns.size() * lanes_, columns.size()});
  for (std::size_t a = 0; a < distinct.size(); ++a) {
    for (std::size_t b = 0; b <= a; ++b)
      columns.push_back({kernels::multiply(distinct[a], distinct[b], lanes_, arena_), columns.size()});
  }
  kernels::HalfMatrix sums(columns.size());
  kernels::add_cross_product(std::span(columns).first(first_product), std::span(columns).subspan(first_product),
                             weights, lanes_, sums);

  const auto either_pair = [](std::size_t a, std::size_t b) { return pair_of(std::max(a, b), std::min(a, b)); };
  for (std::size_t e = 0; e < slopes.size(); ++e) {
    double* row = hessian.row(slopes[e].coordinate);
    for (std::size_t f = 0; f <= e; ++f) {
      const std::size_t left = either_pair(slopes[e].coefficient, slopes[f].coefficient);
      const std::size_t right = first_product + either_pair(slopes[e].column, slopes[f].column);
      row[slopes[f].coordinate] += (e == f ? 0.5 : 1) * (sums.row(left)[right] + sums.row(right)[left]);
    }
  }
}

}  // namespace logsum
