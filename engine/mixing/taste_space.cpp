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

TasteSpace::Sums::Sums(std::size_t count, std::size_t lanes, kernels::Arena& arena)
    : count_(count),
      lanes_(lanes),
      totals_(arena.filled(count * lanes, 0.0)),
      columns_(arena.allocate(most_waiting * lanes)),
      factors_(arena.allocate(most_waiting * count)) {}

std::pair<double*, double*> TasteSpace::Sums::next() {
  if (waiting_ == most_waiting) totals();
  const std::size_t own = waiting_++;
  return {columns_ + own * lanes_, factors_ + own * count_};
}

double* TasteSpace::Sums::totals() {
  if (waiting_ > 0) kernels::add_combinations(columns_, std::exchange(waiting_, 0), factors_, count_, totals_, lanes_);
  return totals_;
}

TasteSpace::TasteSpace(const DrawFrames& frames, const ChainRule& point, std::size_t lanes, kernels::Arena& arena)
    : frames_(frames),
      lanes_(lanes),
      arena_(arena),
      wants_hessian_(point.order() == Order::hessian),
      coordinates_(arena.copy(moving_coefficients(frames.design().components()[0].terms(), point.layout()))),
      positions_(arena.filled(point.layout().count, none)),
      attributes_(arena.allocate(most_slots * coordinates_.size())),
      gradients_(coordinates_.size(), lanes, arena),
      hessians_(wants_hessian_ ? pair_of(coordinates_.size(), 0) : 0, lanes, arena) {
  for (std::size_t position = 0; position < coordinates_.size(); ++position)
    positions_[coordinates_[position]] = position;
}

void TasteSpace::read_attributes(std::size_t slots) {
  std::fill_n(attributes_, slots * coordinates_.size(), 0.0);
  for (std::size_t slot = 0; slot < slots; ++slot) {
    frames_.for_each_term(slot, [&](std::size_t coordinate, double value) {
      if (positions_[coordinate] != none) attributes_[slot * coordinates_.size() + positions_[coordinate]] += value;
    });
  }
}

void TasteSpace::add(const Frame& frame, const double* probabilities) {
  const std::size_t size = coordinates_.size();
  const std::size_t slots = frame.block.slots;
  const auto chosen = static_cast<std::size_t>(frame.block.chosen[0]);
  read_attributes(slots);
  const auto subtract = [&](std::size_t j, std::size_t k, double* difference) {
    for (std::size_t c = 0; c < size; ++c) difference[c] = attributes_[j * size + c] - attributes_[k * size + c];
  };
  for (std::size_t j = 0; j < slots; ++j) {
    const Operand own{probabilities + j * lanes_};
    if (j != chosen) {
      const auto [column, factors] = gradients_.next();
      std::copy_n(own.values, lanes_, column);
      subtract(j, chosen, factors);
    }
    for (std::size_t k = 0; wants_hessian_ && k < j; ++k) {
      auto [column, factors] = hessians_.next();
      kernels::apply(Operation::multiply, {own, Operand{probabilities + k * lanes_}, own}, column, lanes_);
      std::array<double, most_coefficients> difference;
      subtract(j, k, difference.data());
      for (std::size_t c = 0; c < size; ++c) {
        for (std::size_t d = 0; d <= c; ++d) *factors++ = difference[c] * difference[d];
      }
    }
  }
}

void TasteSpace::add_scores(kernels::ColumnSum& scores) {
  for (std::size_t c = 0; c < coordinates_.size(); ++c)
    scores.add(frames_.slopes_of(coordinates_[c], arena_), gradients_.totals() + c * lanes_);
}

void TasteSpace::add_hessian(const double* weights, bool with_products, kernels::HalfMatrix& hessian) {
  const double* gradients = gradients_.totals();
  double* own = hessians_.totals();
  for (std::size_t c = 0; c < coordinates_.size(); ++c) {
    const double* pull = kernels::multiply(gradients + c * lanes_, weights, lanes_, arena_);
    for (const SecondDerivative& second : frames_.second_derivatives_of(coordinates_[c]))
      hessian.row(second.first)[second.second] +=
          (second.first == second.second ? 0.5 : 1) * kernels::dot(second.values, pull, lanes_);

    const kernels::Columns slopes = frames_.slopes_of(coordinates_[c], arena_);
    for (std::size_t d = 0; d <= c; ++d, own += lanes_) {
      kernels::scale_and_subtract(own, weights, with_products ? pull : nullptr, gradients + d * lanes_, lanes_);
      if (d == c) {
        kernels::add_cross_product(slopes, own, lanes_, hessian);
      } else if (const kernels::Columns other = frames_.slopes_of(coordinates_[d], arena_); !other.empty()) {
        kernels::add_cross_product(slopes, other, own, lanes_, hessian);
      }
    }
  }
}

}  // namespace logsum
