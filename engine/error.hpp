#pragma once

#include <atomic>
#include <stdexcept>

namespace logsum {

/// The options, the model or the data is wrong. The message says where, and how to mend it.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller asked to stop before there was anything to return.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

inline void check_interrupt(const std::atomic<bool>* flag) {
  if (flag != nullptr && flag->load(std::memory_order_relaxed)) throw Interrupted();
}

}  // namespace logsum
