// The nested and the cross-nested logit.
#include "engine/families/choices.hpp"
#include "kernels/ragged.hpp"

namespace logsum {
namespace {

class NestedLogit : public Family {
 public:
  explicit NestedLogit(bool is_crossed)
      : Family({.name = is_crossed ? "cross-nested logit" : "nested logit",
                .predicts = Predicts::alternatives,
                .ignores_common_shift = true,
                .has_natural_units = true}) {}

  kernels::Losses evaluate(const kernels::LossRequest& request, kernels::Arena& arena,
                           kernels::HalfMatrix& hessian) const override {
    return (request.block.is_ragged() ? kernels::ragged_logit : kernels::nested_logit)(request, arena, hessian);
  }
};

}  // namespace

std::shared_ptr<const Family> make_nested_logit(bool is_crossed) { return std::make_shared<NestedLogit>(is_crossed); }

}  // namespace logsum
