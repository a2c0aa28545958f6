// The remainders that a thread has lately evaluated. A size term is the same for all trips of a few kinds.
#pragma once

#include <unordered_map>

#include "engine/likelihood/chain_rule.hpp"

namespace logsum {

class RemainderCache {
 public:
  /// The outputs for a block with this key, from `evaluate()` unless they are known. They last until the next call.
  template <class Evaluate>
  std::span<const Operand> get(std::uint64_t key, std::size_t cells, const ChainRule& point, const Evaluate& evaluate) {
    move_to(point);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    const std::span<const Operand> outputs = evaluate();
    if (known_.size() == most_kept) return outputs;
    const std::span kept = arena_.copy(outputs);
    for (Operand& output : kept)
      output.values = arena_.copy(std::span(output.values, output.uniform ? kernels::line_lanes : cells)).data();
    return known_[key] = kept;
  }

 private:
  static constexpr std::size_t most_kept = 64;

  void move_to(const ChainRule& point) {
    const std::pair kind(point.order(), point.latent_class());
    if (kind == kind_ && std::ranges::equal(point.coordinates(), coordinates_)) return;
    kind_ = kind;
    coordinates_.assign(point.coordinates().begin(), point.coordinates().end());
    known_.clear();
    arena_.clear();
  }

  std::pair<Order, std::size_t> kind_;
  std::vector<double> coordinates_;
  std::unordered_map<std::uint64_t, std::span<const Operand>> known_;
  kernels::Arena arena_;
};

}  // namespace logsum
