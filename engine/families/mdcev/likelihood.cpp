// The two factors of the density.
#include "engine/families/choices.hpp"
#include "engine/families/mdcev/mdcev.hpp"
#include "kernels/combinations.hpp"
#include "kernels/logit.hpp"

namespace logsum::mdcev {
namespace {

constexpr const char* family_name = "multiple discrete-continuous model";

class Consumption : public Family {
 public:
  Consumption()
      : Family({.name = family_name,
                .predicts = Predicts::amounts,
                .ignores_common_shift = true,
                .has_natural_units = true}) {}

  kernels::Losses evaluate(const kernels::LossRequest& request, kernels::Arena& arena,
                           kernels::HalfMatrix& hessian) const override {
    kernels::Block block = request.block;
    const std::size_t cells = block.slots * block.rows;
    double* is_consumed = arena.allocate(cells);
    std::transform(block.marks, block.marks + cells, is_consumed, [](double mark) { return mark > 0 ? 1.0 : 0.0; });
    block.marks = is_consumed;
    return counts_->evaluate({block, request.utility, request.coordinates, request.order, true, request.nesting}, arena,
                             hessian);
  }

  [[nodiscard]] Demand demand(const Market& market, kernels::Arena& arena) const override {
    return forecast(market, arena);
  }

 private:
  std::shared_ptr<const Family> counts_ = make_counts(make_logit());
};

/// With J = ln(σ p / f), the loss is Σ J - ln Σ e^J - ln(Π p (M - 1)!). Its Hessian is minus a logit's.
class Jacobian : public Family {
 public:
  Jacobian() : Family({.name = family_name, .has_natural_units = true}) {}

  kernels::Losses evaluate(const kernels::LossRequest& request, kernels::Arena& arena,
                           kernels::HalfMatrix& hessian) const override {
    kernels::Block block = request.block;
    const std::size_t rows = block.rows;
    if (request.order == kernels::Order::hessian) block.weight = kernels::scaled(block.weight, -1, rows, arena);
    const kernels::Losses logit =
        kernels::logit({block, request.utility, request.coordinates, request.order}, arena, hessian);
    double* loss = kernels::scaled(logit.logsum, -1, rows, arena);
    double* residual = arena.allocate(block.slots * rows);
    for (std::size_t first = 0; first < block.slots * rows; first += rows) {
      for (std::size_t row = 0, cell = first; row < rows; ++row, ++cell) {
        loss[row] += block.marks[cell] > 0 ? request.utility[cell] : 0;
        residual[cell] = (block.marks[cell] > 0 ? 1 : 0) - logit.probability[cell];
      }
    }
    if (request.wants_loss) subtract_constant(block, loss, arena);
    return {.loss = loss, .residual = residual};
  }

 private:
  /// A logarithm for every few goods, whose product stays in range.
  static void subtract_constant(const kernels::Block& block, double* loss, kernels::Arena& arena) {
    constexpr std::size_t at_a_time = 8;
    double* consumed = arena.filled(block.rows, 0.0);
    for (std::size_t first = 0; first < block.slots; first += at_a_time) {
      double* product = arena.filled(block.rows, 1.0);
      for (std::size_t slot = first; slot < std::min(block.slots, first + at_a_time); ++slot) {
        const double* prices = block.marks + slot * block.rows;
        for (std::size_t row = 0; row < block.rows; ++row) {
          product[row] *= prices[row] > 0 ? prices[row] * std::max(consumed[row], 1.0) : 1;
          consumed[row] += prices[row] > 0 ? 1 : 0;
        }
      }
      const kernels::Operand operand{product};
      kernels::apply(Operation::log, {operand, operand, operand}, product, block.rows);
      kernels::add_to(loss, product, -1, block.rows);
    }
  }
};

}  // namespace

std::shared_ptr<const Family> make_consumption() { return std::make_shared<Consumption>(); }

std::shared_ptr<const Family> make_jacobian() { return std::make_shared<Jacobian>(); }

}  // namespace logsum::mdcev
