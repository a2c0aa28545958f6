#include "engine/prediction/tally.hpp"

#include "kernels/products.hpp"

namespace logsum {

using kernels::Column;
using kernels::Columns;
using optimize::Index;

Columns Tally::with_slopes(const Factor& weights) const {
  auto* columns = arena_.allocate<Column>(1 + weights.log_slopes.size());
  Column* end = columns;
  *end++ = {weights.values, static_cast<std::size_t>(sums_.cols() - 1)};
  for (const Column& slope : weights.log_slopes)
    *end++ = {kernels::multiply(slope.values, weights.values, lanes_.size(), arena_), slope.coordinate};
  return {columns, end};
}

Columns Tally::by_set(const Factor& weights) const {
  const std::span columns = arena_.copy(with_slopes(weights));
  for (Column& column : columns) column.values = kernels::sum_by_set(lanes_.frame.block, column.values, arena_);
  return columns;
}

void Tally::add_products(Index quantity, Columns columns, const double* factor, std::size_t lanes) {
  const std::span placed = arena_.copy(columns);
  for (Column& column : placed) column.coordinate *= sums_.rows();
  kernels::add_dot_products(placed, factor, lanes, sums_.data() + quantity);
}

void Tally::add(Index quantity, const double* values, Columns slopes, const Factor& weights) {
  add_products(quantity, with_slopes(weights), values, lanes_.size());
  add_products(quantity, slopes, weights.values, lanes_.size());
}

void Tally::add_logsum(Index quantity, const kernels::RaggedShares& shares, const Factor& weights) {
  const Columns weights_by_set = by_set(weights);
  const std::size_t sets = kernels::round_up(lanes_.frame.block.sets());
  add_products(quantity, weights_by_set, shares.logsum, sets);
  add_products(quantity, shares.of_logsum, weights_by_set[0].values, sets);
}

void Tally::add_to_share(Index first, std::size_t slot, Columns columns, const double* factor) {
  const std::size_t which = lanes_.which(all_, slot);
  if (!names_.goes_by_entry() || lanes_.are_draws())
    return add_products(first + names_.of(lanes_.situations[0], which), columns, factor, lanes_.size());
  for (std::size_t row = 0; row < lanes_.situations.size(); ++row) {
    if (factor[row] == 0 || which >= all_.entries(lanes_.situations[row])) continue;
    auto own = sums_.row(first + names_.of(lanes_.situations[row], which));
    for (const Column& column : columns) own[static_cast<Index>(column.coordinate)] += factor[row] * column.values[row];
  }
}

void Tally::add(Index first, const kernels::Shares& shares, const double* measure, const Factor& weights) {
  const std::size_t size = lanes_.size();
  const auto measured = [&](const double* values, std::size_t slot) {
    return measure != nullptr ? kernels::multiply(values, measure + slot * size, size, arena_) : values;
  };
  const Columns weight_columns = with_slopes(weights);
  for (std::size_t slot = 0; slot < lanes_.frame.block.slots; ++slot)
    add_to_share(first, slot, weight_columns, measured(shares.probability + slot * size, slot));
  for (const auto& [slot, factor, columns] : shares.slopes)
    add_to_share(first, slot, columns, kernels::multiply(measured(factor, slot), weights.values, size, arena_));
}

void Tally::add(Index first, const kernels::RaggedShares& shares, const double* measure, const Factor& weights) {
  const kernels::Block& block = lanes_.frame.block;
  const std::size_t cells = shares.nests.cells;
  const std::size_t per_set = shares.nests.size() / block.sets();
  const double* values =
      measure != nullptr ? kernels::multiply(shares.probability, measure, cells, arena_) : shares.probability;
  const auto share_of = [&](std::size_t nest, std::size_t cell) {
    const std::size_t set = nest / per_set;  // Only zones share sets, and those need no situation.
    return first + names_.of(lanes_.situations[set], cell - block.starts[set]);
  };
  const auto add_nest = [&](std::size_t nest, const double* column, double factor, std::size_t coordinate) {
    const std::size_t begin = shares.nests.starts[nest];
    const std::size_t end = shares.nests.starts[nest + 1];
    double* sums = sums_.col(static_cast<Index>(coordinate)).data();
    if (factor == 0) return;
    if (all_.zones) return kernels::add_unaligned(sums + share_of(nest, begin), column + begin, factor, end - begin);
    for (std::size_t cell = begin; cell < end; ++cell) sums[share_of(nest, cell)] += factor * column[cell];
  };
  const Columns weight_columns = by_set(weights);
  const auto weight_of = [&](std::size_t nest) { return weight_columns[0].values[nest / per_set]; };
  for (std::size_t nest = 0; nest < shares.nests.size(); ++nest) {
    for (const Column& column : weight_columns)
      add_nest(nest, values, column.values[nest / per_set], column.coordinate);
    for (const Column& column : shares.common)
      add_nest(nest, values, weight_of(nest) * column.values[nest], column.coordinate);
  }
  if (sums_.cols() == 1) return;
  for (const Column& column : shares.own.columns) {
    const double* products = kernels::multiply(values, column.values, cells, arena_);
    for (std::size_t nest = 0; nest < shares.nests.size(); ++nest)
      add_nest(nest, products, weight_of(nest) * shares.mu[nest], column.coordinate);
  }
  for (const kernels::IndexedColumn& column : shares.own.indexed) {
    for (std::size_t nest = 0; nest < shares.nests.size(); ++nest) {
      for (std::size_t cell = shares.nests.starts[nest]; cell < shares.nests.starts[nest + 1]; ++cell) {
        const auto coordinate = static_cast<Index>(column.coordinates[column.levels[cell]]);
        sums_(share_of(nest, cell), coordinate) +=
            weight_of(nest) * shares.mu[nest] * values[cell] * column.values[cell];
      }
    }
  }
}

}  // namespace logsum
