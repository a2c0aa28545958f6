// Within a nest m, with μ = 1 / λ, an alternative has the share q = e^(μ (V - I_m)), and the nest has P_m = e^(I_m -
// L). With z = ∇V - ln q ∇λ, their logsums have the gradients x̄_m = Σ q z and x̄ = Σ P_m x̄_m. So a row's loss and score
// are
//   L - I_m - μ (V - I_m)   and   x̄ - x̄_m - μ (z - x̄_m),
// and its Hessian is that of nested_logit.cpp. Only the last terms depend on what the row chose, so rows that share a
// set share nearly all the work. Without nests, each set is one nest with μ = 1.
#include "kernels/ragged.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/combinations.hpp"
#include "kernels/products.hpp"

namespace logsum::kernels {
namespace {

/// Adds Σ mass z zᵀ over the cells.
void add_moments(const Group& group, const double* mass, std::size_t cells, HalfMatrix& hessian) {
  add_cross_product(group.columns, mass, cells, hessian);
  for (std::size_t position = 0; const IndexedColumn& column : group.indexed) {
    for (std::size_t cell = 0; cell < cells; ++cell) {
      const double weight = mass[cell] * column.values[cell];
      if (weight == 0) continue;
      const std::size_t coordinate = column.coordinates[column.levels[cell]];
      double* row = hessian.row(coordinate);
      row[coordinate] += weight * column.values[cell] / 2;
      for (const Column& plain : group.columns) row[plain.coordinate] += weight * plain.values[cell];
      for (const IndexedColumn& other : group.indexed.first(position))
        row[other.coordinates[other.levels[cell]]] += weight * other.values[cell];
    }
    ++position;
  }
}

class RaggedChoice {
 public:
  RaggedChoice(const LossRequest& request, Arena& arena, ReadAhead& ahead)
      : request_(request),
        block_(request.block),
        arena_(arena),
        declared_(request.nesting != nullptr && !request.nesting->nests.empty()
                      ? std::span(request.nesting->nests).subspan(1)
                      : std::span<const Nest>()),
        per_set_(std::max<std::size_t>(1, declared_.size())),
        nests_{block_.starts, block_.slots * block_.rows},
        own_(block_.groups[0]) {
    is_nested() ? share_out_by_nest(ahead) : share_out(ahead);
    if (request.order == Order::value) return;
    if (is_nested()) add_columns_of_lambdas();
    nest_means_ = set_means_ = means_within(nests_, own_, within_.shares, arena);
    if (is_nested()) set_means_ = means_within(sets_, {.columns = nest_means_}, between_.shares, arena);
  }

  Losses losses(HalfMatrix& hessian) {
    double* loss = arena_.filled(block_.rows, 0.0);
    double* logsum = arena_.filled(block_.rows, 0.0);
    for (std::size_t row = 0; row < block_.rows_in_use(); ++row) {
      const Pick& pick = picks_.emplace_back(pick_of(row));
      const double inclusive = inclusive_[pick.nest];
      logsum[row] = between_.logsum[pick.set];
      loss[row] = logsum[row] - inclusive - pick.mu * (request_.utility[pick.cell] - inclusive);
    }
    Losses losses{.loss = loss, .logsum = logsum};
    if (request_.order >= Order::gradient) losses.slopes = scores();
    if (request_.order == Order::hessian) losses.residual = add_hessian(hessian);
    return losses;
  }

  RaggedShares shares() {
    const double* probability =
        is_nested() ? scale_within(nests_, within_.shares, between_.shares, arena_) : within_.shares;
    auto* common = arena_.allocate<Column>(set_means_.size());
    for (std::size_t k = 0; k < set_means_.size(); ++k) {
      double* values = arena_.allocate(nests_.rows());
      for (std::size_t nest = 0; nest < nests_.size(); ++nest)
        values[nest] = (1 - mu_[nest]) * nest_means_[k].values[nest] - set_means_[k].values[nest / per_set_];
      common[k] = {values, set_means_[k].coordinate};
    }
    return {probability, between_.logsum, nests_, mu_, own_, {common, set_means_.size()}, set_means_};
  }

 private:
  /// What a row chose.
  struct Pick {
    std::size_t cell;
    std::size_t nest;
    std::size_t set;
    double mu;
  };

  [[nodiscard]] bool is_nested() const { return !declared_.empty(); }
  [[nodiscard]] std::size_t lambda_of(std::size_t nest) const { return declared_[nest % per_set_].lambda.value(); }

  [[nodiscard]] Pick pick_of(std::size_t row) const {
    const std::size_t cell = block_.cell(static_cast<std::size_t>(block_.chosen[row]), row);
    const std::size_t set = block_.set_of(row);
    const std::size_t nest =
        is_nested() ? std::ranges::upper_bound(nests_.starts, cell) - nests_.starts.begin() - 1 : set;
    return {cell, nest, set, mu_[nest]};
  }

  void share_out(ReadAhead& ahead) {
    mu_ = arena_.filled(nests_.rows(), 1.0);
    within_ = softmax_within(nests_, request_.utility, arena_, ahead);
    between_ = {mu_, within_.logsum};
    inclusive_ = within_.logsum;
  }

  void share_out_by_nest(ReadAhead& ahead) {
    const std::size_t count = block_.sets() * per_set_;
    auto* nest_starts = arena_.filled(count + 1, block_.starts.back());
    auto* set_starts = arena_.filled(block_.sets() + 1, static_cast<std::uint32_t>(count));
    mu_ = arena_.filled(round_up(count), 1.0);
    for (std::uint32_t set = 0, nest = 0; set < block_.sets(); ++set) {
      set_starts[set] = nest;
      for (const Nest& declared : declared_) {
        nest_starts[nest] = block_.starts[set] + declared.alternatives[0].index;
        mu_[nest++] = 1 / request_.coordinates[declared.lambda.value()];
      }
    }
    nests_.starts = {nest_starts, count + 1};
    sets_ = {{set_starts, block_.sets() + 1}, nests_.rows()};
    tempered_ = scale_within(nests_, request_.utility, mu_, arena_);
    within_ = softmax_within(nests_, tempered_, arena_, ahead);
    inclusive_ = arena_.allocate(nests_.rows());
    std::transform(within_.logsum, within_.logsum + nests_.rows(), mu_, inclusive_, std::divides<>());
    between_ = softmax_within(sets_, inclusive_, arena_, ahead);
  }

  /// Each λ has -ln q in the cells of its nests.
  void add_columns_of_lambdas() {
    ColumnSum by_lambda(request_.coordinates.size(), per_set_, nests_.cells, arena_);
    for (std::size_t nest = 0; nest < nests_.size(); ++nest) {
      const auto [values, is_new] = by_lambda.target(lambda_of(nest));
      if (is_new) std::fill_n(values, nests_.cells, 0.0);
      for (std::size_t cell = nests_.starts[nest]; cell < nests_.starts[nest + 1]; ++cell)
        values[cell] = within_.shares[cell] > 0 ? within_.logsum[nest] - tempered_[cell] : 0;
    }
    auto* columns = arena_.allocate<Column>(own_.columns.size() + by_lambda.columns().size());
    own_.columns = {columns, std::ranges::copy(by_lambda.columns(), std::ranges::copy(own_.columns, columns).out).out};
  }

  /// Calls `visit(k, value)` for the parts of z in a cell, where k is a position among the means.
  template <class Visit>
  void for_each_part(std::size_t cell, const Visit& visit) const {
    std::size_t k = 0;
    for (const Column& column : own_.columns) visit(k++, column.values[cell]);
    for (const IndexedColumn& column : own_.indexed) {
      visit(k + column.levels[cell], column.values[cell]);
      k += column.coordinates.size();
    }
  }

  Columns scores() {
    const std::size_t rows = block_.rows;
    double* values = arena_.filled(set_means_.size() * rows, 0.0);
    auto* columns = arena_.allocate<Column>(set_means_.size());
    for (std::size_t k = 0; k < set_means_.size(); ++k) {
      columns[k] = {values + k * rows, set_means_[k].coordinate};
      for (double* score = values + k * rows; const Pick& pick : picks_)
        *score++ = set_means_[k].values[pick.set] + (pick.mu - 1) * nest_means_[k].values[pick.nest];
    }
    for (std::size_t row = 0; row < picks_.size(); ++row)
      for_each_part(picks_[row].cell, [&](std::size_t k, double z) { values[k * rows + row] -= picks_[row].mu * z; });
    return {columns, set_means_.size()};
  }

  /// Returns the weighted residuals.
  const double* add_hessian(HalfMatrix& hessian) {
    const double* set_weights = sum_by_set(block_, block_.weight, arena_);
    double* reach = arena_.filled(nests_.rows(), 0.0);  // Σ weight × P_m.
    for (std::size_t nest = 0; nest < nests_.size(); ++nest)
      reach[nest] = set_weights[nest / per_set_] * between_.shares[nest];
    double* pull = arena_.copy(std::span(reach, nests_.rows())).data();  // Σ weight × ∂loss / ∂I_m.
    for (std::size_t row = 0; row < picks_.size(); ++row)
      pull[picks_[row].nest] += block_.weight[row] * (picks_[row].mu - 1);
    const double* spread = multiply(pull, mu_, nests_.rows(), arena_);
    double* mass = scale_within(nests_, within_.shares, spread, arena_);
    add_moments(own_, mass, nests_.cells, hessian);
    const std::size_t set_rows = round_up(block_.sets());
    add_cross_product(set_means_, scaled(set_weights, -1, set_rows, arena_), set_rows, hessian);
    if (is_nested()) {
      add_to(reach, spread, -1, nests_.rows());
      add_cross_product(nest_means_, reach, nests_.rows(), hessian);
      add_lambda_terms(hessian);
    }
    double* residual = is_nested() ? scale_within(nests_, within_.shares, pull, arena_) : mass;
    for (std::size_t row = 0; row < picks_.size(); ++row)
      residual[picks_[row].cell] -= block_.weight[row] * picks_[row].mu;
    return residual;
  }

  /// μ² (z - x̄_m) ∇λᵀ, with its transpose.
  void add_lambda_terms(HalfMatrix& hessian) const {
    for (const double* weight = block_.weight; const Pick& pick : picks_) {
      const double factor = *weight++ * pick.mu * pick.mu;
      double* row = hessian.row(lambda_of(pick.nest));
      for_each_part(pick.cell, [&](std::size_t k, double z) { row[nest_means_[k].coordinate] += factor * z; });
      for (const Column& mean : nest_means_) row[mean.coordinate] -= factor * mean.values[pick.nest];
    }
  }

  const LossRequest& request_;
  const Block& block_;
  Arena& arena_;
  std::span<const Nest> declared_;
  std::size_t per_set_;
  Segments nests_;   ///< Of the cells.
  Segments sets_{};  ///< Of the nests.
  Group own_;
  double* mu_ = nullptr;
  double* inclusive_ = nullptr;
  const double* tempered_ = nullptr;
  SegmentShares within_{};
  SegmentShares between_{};
  Columns nest_means_;
  Columns set_means_;
  std::vector<Pick> picks_;
};

}  // namespace

Losses ragged_logit(const LossRequest& request, Arena& arena, HalfMatrix& hessian) {
  return RaggedChoice(request, arena, hessian.read_ahead).losses(hessian);
}

RaggedShares ragged_shares(const LossRequest& request, Arena& arena) {
  ReadAhead nothing;
  return RaggedChoice(request, arena, nothing).shares();
}

double* sum_by_set(const Block& block, const double* values, Arena& arena) {
  double* sums = arena.filled(round_up(block.sets()), 0.0);
  for (std::size_t row = 0; row < block.rows_in_use(); ++row) sums[block.set_of(row)] += values[row];
  return sums;
}

void add_indexed(std::span<const IndexedColumn> columns, const double* coefficients, double* sum, std::size_t cells) {
  for (const IndexedColumn& column : columns) {
    for (std::size_t cell = 0; cell < cells; ++cell)
      sum[cell] += column.values[cell] * coefficients[column.coordinates[column.levels[cell]]];
  }
}

void add_ragged_squares(const Block& block, double* vector) {
  std::vector<double> weights(block.sets());
  for (std::size_t row = 0; row < block.rows_in_use(); ++row) weights[block.set_of(row)] += block.weight[row];
  add_squares_within({block.starts, block.slots * block.rows}, block.groups[0].columns, weights.data(), vector);
  for (const IndexedColumn& column : block.groups[0].indexed) {
    for (std::size_t set = 0; set < block.sets(); ++set) {
      const double weight = weights[set] / (block.starts[set + 1] - block.starts[set]);
      for (std::size_t cell = block.starts[set]; cell < block.starts[set + 1]; ++cell)
        vector[column.coordinates[column.levels[cell]]] += weight * column.values[cell] * column.values[cell];
    }
  }
}

}  // namespace logsum::kernels
