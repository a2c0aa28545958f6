// What a component's shares are called, and which of them each of its cells belongs to.
#pragma once

#include "engine/design/design.hpp"

namespace logsum {

/// Those of the alternatives, or of the levels, or "mean". Zones come in the order of their slots. Unlabelled
/// alternatives go by data.alternative; they have no names without it, or if no id comes twice.
class ShareNames {
 public:
  ShareNames(const Design& design, const Component& component);

  [[nodiscard]] const std::vector<std::string>& all() const { return names_; }
  [[nodiscard]] std::size_t size() const { return names_.size(); }

  /// Whether a position in a situation is another alternative in each.
  [[nodiscard]] bool goes_by_entry() const { return !by_entry_.empty(); }

  /// The share of an alternative that is given as in `Situations::chosen`.
  [[nodiscard]] std::uint32_t of(std::size_t situation, std::size_t which) const {
    return goes_by_entry() ? by_entry_[situations_->first[situation] + which] : which;
  }

 private:
  void name_by_ids(const Design& design, NodeId column);

  const Situations* situations_;
  std::vector<std::string> names_;
  kernels::Buffer<std::uint32_t> by_entry_;
};

}  // namespace logsum
