#include "engine/design/component.hpp"

namespace logsum {

Component::Component(const Blueprint& blueprint, const Terms& terms, const Binding& binding, bool keeps_levels)
    : blueprint_(blueprint),
      terms_(terms),
      pattern_(find_pattern(situations(), terms, binding, has_ragged_blocks(blueprint))),
      packer_(situations(), terms, binding,
              {.keeps_levels = keeps_levels, .is_sorted = pattern_.sorts(), .is_ragged = has_ragged_blocks(blueprint)}),
      packing_(packer_.pack(order_by(pattern_, situations(), terms, binding, has_ragged_blocks(blueprint)))) {
  if (situations().zones) packer_.survey(packing_);
}

}  // namespace logsum
