// The multinomial logit.
#include "engine/families/choices.hpp"
#include "kernels/ragged.hpp"

namespace logsum {
namespace {

class Logit : public Family {
 public:
  Logit()
      : Family({.name = "multinomial logit",
                .predicts = Predicts::alternatives,
                .ignores_common_shift = true,
                .has_natural_units = true,
                .is_plain_logit = true,
                .effort = 1}) {}

  kernels::Losses evaluate(const kernels::LossRequest& request, kernels::Arena& arena,
                           kernels::HalfMatrix& hessian) const override {
    return (request.block.is_ragged() ? kernels::ragged_logit : kernels::logit)(request, arena, hessian);
  }
};

}  // namespace

std::shared_ptr<const Family> make_logit() { return std::make_shared<Logit>(); }

}  // namespace logsum
