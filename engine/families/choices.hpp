// The families whose indices are the utilities of alternatives, or of classes.
#pragma once

#include "engine/families/family.hpp"
#include "kernels/ranked.hpp"

namespace logsum {

std::shared_ptr<const Family> make_logit();
std::shared_ptr<const Family> make_nested_logit(bool is_crossed);
std::shared_ptr<const Family> make_ranked_logit(kernels::Stages stages);
/// Σ count × the loss of each alternative under `pick`, with the counts in the block's marks.
std::shared_ptr<const Family> make_counts(std::shared_ptr<const Family> pick);
std::shared_ptr<const Family> make_membership();

}  // namespace logsum
