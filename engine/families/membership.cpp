// A person's utility of belonging to a class, as a log likelihood. The mixture turns those of all classes into a logit.
#include "engine/families/choices.hpp"
#include "kernels/combinations.hpp"

namespace logsum {
namespace {

class Membership : public Family {
 public:
  Membership() : Family({.name = "membership", .has_natural_units = true, .effort = 1}) {}

  kernels::Losses evaluate(const kernels::LossRequest& request, kernels::Arena& arena,
                           kernels::HalfMatrix& /*hessian*/) const override {
    const std::size_t rows = request.block.rows;
    return {.loss = kernels::scaled(request.utility, -1, rows, arena), .residual = arena.filled(rows, -1.0)};
  }
};

}  // namespace

std::shared_ptr<const Family> make_membership() { return std::make_shared<Membership>(); }

}  // namespace logsum
