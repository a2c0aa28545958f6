// The engine's own arena, which leaves a host program in control of its threads.
#pragma once

#include <tbb/task_arena.h>

#include <cstddef>
#include <filesystem>
#include <optional>

#include "kernels/memory.hpp"

namespace logsum {

inline constexpr std::size_t max_threads = 4096;

/// The processors that this process may use, given its affinity and its container's CPU quota.
std::size_t available_threads();

/// The tightest CPU quota from the control group `group` up to the `root` of its hierarchy, in processors.
std::optional<double> cpu_quota(const std::filesystem::path& root, const std::filesystem::path& group);

/// The threads that a request gets. 0 asks for all that are available.
std::size_t granted_threads(std::size_t requested);

/// A forked process has none of its parent's threads, though oneTBB believes so and starts no others. After this call,
/// idle threads end before each fork, and both processes start their own. The packages for Python and R call it once.
void renew_threads_at_forks();

template <class Work>
auto with_threads(std::size_t requested, const Work& work) {
  struct Tidy {
    ~Tidy() { kernels::release_spare_memory(); }
  } const tidy;
  return tbb::task_arena(static_cast<int>(granted_threads(requested))).execute(work);
}

}  // namespace logsum
