// Hints about memory to the operating system and the C library. They change only speed, and are nothing where unknown.
#pragma once

namespace logsum {

/// For a short program that frees and allocates matrices of one size at each step, where fresh pages would cost more
/// than the step. The library itself never calls this.
void keep_freed_memory();

}  // namespace logsum
