// Rankings, and best and worst.
#include "engine/families/choices.hpp"

namespace logsum {
namespace {

class RankedLogit : public Family {
 public:
  explicit RankedLogit(kernels::Stages stages)
      : Family({.name = "ranked logit",
                .predicts = Predicts::alternatives,
                .ignores_common_shift = true,
                .has_natural_units = true}),
        stages_(stages) {}

  kernels::Losses evaluate(const kernels::LossRequest& request, kernels::Arena& arena,
                           kernels::HalfMatrix& hessian) const override {
    return kernels::ranked_logit(request, stages_, arena, hessian);
  }

 private:
  kernels::Stages stages_;
};

}  // namespace

std::shared_ptr<const Family> make_ranked_logit(kernels::Stages stages) {
  return std::make_shared<RankedLogit>(stages);
}

}  // namespace logsum
