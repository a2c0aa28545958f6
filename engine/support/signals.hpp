// How a program built on the engine answers signals. The library itself never calls this.
#pragma once

#include <atomic>

namespace logsum {

/// The first Ctrl-C sets the flag that is returned. A second, or another signal to end, ends the process and leaves no
/// part of a file behind. A write past the limit on a file's size fails like any other.
const std::atomic<bool>& handle_signals();

}  // namespace logsum
