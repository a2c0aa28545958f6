// Counts or shares of each alternative.
#include "engine/families/choices.hpp"
#include "kernels/combinations.hpp"
#include "kernels/packing.hpp"

namespace logsum {
namespace {

using kernels::Order;

class Counts : public Family {
 public:
  explicit Counts(std::shared_ptr<const Family> pick)
      : Family({.name = pick->traits().name + " of counts",
                .predicts = Predicts::alternatives,
                .ignores_common_shift = true,
                .has_natural_units = true}),
        pick_(std::move(pick)) {}

  kernels::Losses evaluate(const kernels::LossRequest& request, kernels::Arena& arena,
                           kernels::HalfMatrix& hessian) const override {
    return request.nesting->nests.empty() ? all_at_once(request, arena, hessian)
                                          : slot_by_slot(request, arena, hessian);
  }

 private:
  /// The losses with `slot` chosen in every row, which weighs `count` times its own weight.
  kernels::Losses pick(const kernels::LossRequest& request, double slot, const double* count, kernels::Arena& arena,
                       kernels::HalfMatrix& hessian) const {
    kernels::Block block = request.block;
    block.chosen = arena.filled(block.rows, slot);
    block.weight = kernels::multiply(block.weight, count, block.rows, arena);
    return pick_->evaluate(
        {block, request.utility, request.coordinates, request.order, request.wants_loss, request.nesting}, arena,
        hessian);
  }

  /// A logit's Hessian does not depend on what is chosen, so the total count stands for all picks.
  kernels::Losses all_at_once(const kernels::LossRequest& request, kernels::Arena& arena,
                              kernels::HalfMatrix& hessian) const {
    const std::size_t rows = request.block.rows;
    const std::size_t cells = request.block.slots * rows;
    const double* counts = request.block.marks;
    double* total = arena.filled(rows, 0.0);
    for (std::size_t first = 0; first < cells; first += rows) kernels::add_to(total, counts + first, 1, rows);
    const kernels::Losses none = pick(request, -1, total, arena, hessian);

    double* loss = arena.filled(rows, 0.0);
    double* residual = arena.allocate(cells);
    for (std::size_t first = 0; first < cells; first += rows) {
      for (std::size_t row = 0, cell = first; row < rows; ++row, ++cell) {
        loss[row] += counts[cell] * (counts[cell] > 0 ? none.logsum[row] - request.utility[cell] : 0);
        residual[cell] = total[row] * none.probability[cell] - counts[cell];
      }
    }
    return {.loss = loss, .residual = residual};
  }

  kernels::Losses slot_by_slot(const kernels::LossRequest& request, kernels::Arena& arena,
                               kernels::HalfMatrix& hessian) const {
    const std::size_t rows = request.block.rows;
    const std::size_t cells = request.block.slots * rows;
    double* loss = arena.filled(rows, 0.0);
    double* residual = arena.filled(cells, 0.0);
    kernels::ColumnSum slopes(request.coordinates.size(), request.coordinates.size(), rows, arena);
    for (std::size_t slot = 0; slot < request.block.slots; ++slot) {
      const double* count = request.block.marks + slot * rows;
      if (kernels::classify(count, rows, true) == kernels::Content::zeros) continue;
      const kernels::Losses own = pick(request, static_cast<double>(slot), count, arena, hessian);
      for (std::size_t row = 0; row < rows; ++row) loss[row] += count[row] > 0 ? count[row] * own.loss[row] : 0;
      if (request.order == Order::value) continue;
      for (std::size_t first = 0; first < cells; first += rows)
        kernels::add_to(residual + first, kernels::multiply(own.residual + first, count, rows, arena), 1, rows);
      slopes.add(own.slopes, count);
    }
    return {.loss = loss, .residual = residual, .slopes = slopes.columns()};
  }

  std::shared_ptr<const Family> pick_;
};

}  // namespace

std::shared_ptr<const Family> make_counts(std::shared_ptr<const Family> pick) {
  return std::make_shared<Counts>(std::move(pick));
}

}  // namespace logsum
