#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace logsum {

/// Keeps every item of a short series, and an evenly thinned selection of a long one, always with the last.
template <class Item>
class Thinned {
 public:
  explicit Thinned(std::size_t most) : most_(most) {}

  void add(Item item) {
    if (has_provisional_last_) items_.pop_back();
    has_provisional_last_ = seen_++ % stride_ != 0;
    items_.push_back(std::move(item));
    if (has_provisional_last_ || items_.size() <= most_ || items_.size() % 2 == 0) return;
    // The early iterations, where most happens, stay as they are.
    const std::size_t early = most_ / 4 * 2;
    for (std::size_t from = early + 2, to = early + 1; from < items_.size(); from += 2)
      items_[to++] = std::move(items_[from]);
    items_.resize((items_.size() + early + 1) / 2);
    stride_ *= 2;
  }

  std::vector<Item> take() { return std::move(items_); }

 private:
  std::size_t most_;
  std::size_t stride_ = 1;
  std::size_t seen_ = 0;
  bool has_provisional_last_ = false;
  std::vector<Item> items_;
};

}  // namespace logsum
