#include "engine/support/threads.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <tbb/global_control.h>
#include <tbb/info.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

namespace logsum {
namespace {

/// Version 2 has both numbers in one file. "max" and -1, which mean no quota, give nothing.
std::optional<double> quota_of(const std::filesystem::path& folder) {
  double quota = 0;
  double period = 0;
  if (std::ifstream both(folder / "cpu.max"); both) {
    both >> quota >> period;
  } else {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

/// oneTBB aborts if it cannot start a thread, so under `ulimit -v` or `-d` threads get half of the limit at most.
std::size_t affordable_threads() {
  constexpr rlim_t stack = rlim_t{8} << 20;
  constexpr rlim_t heap = rlim_t{64} << 20;  // Addresses that malloc reserves for each thread.
  rlimit addresses{};
  rlimit data{};
  getrlimit(RLIMIT_AS, &addresses);
  getrlimit(RLIMIT_DATA, &data);
  return std::max<rlim_t>(1, std::min(addresses.rlim_cur / (stack + heap), data.rlim_cur / stack) / 2);
}

/// This fails, and does no harm, while another thread of the program uses oneTBB.
void end_idle_threads() {
  tbb::task_scheduler_handle scheduler{tbb::attach{}};
  tbb::finalize(scheduler, std::nothrow);
}

}  // namespace

std::optional<double> cpu_quota(const std::filesystem::path& root, const std::filesystem::path& group) {
  std::optional<double> tightest = quota_of(root);
  std::filesystem::path folder = root;
  for (const std::filesystem::path& name : group.relative_path()) {
    if (const auto quota = quota_of(folder /= name)) tightest = std::min(*quota, tightest.value_or(*quota));
  }
  return tightest;
}

std::size_t available_threads() {
  static const std::size_t count = [] {
    double processors = tbb::info::default_concurrency();
    std::ifstream groups("/proc/self/cgroup");
    for (std::string id, controllers, group;
         std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group);) {
      if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
      processors = std::min(processors, cpu_quota("/sys/fs/cgroup/" + controllers, group).value_or(processors));
    }
    return static_cast<std::size_t>(std::ceil(processors));
  }();
  return count;
}

std::size_t granted_threads(std::size_t requested) {
  const std::size_t allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return std::min({requested == 0 ? available_threads() : requested, allowed, affordable_threads()});
}

void renew_threads_at_forks() { pthread_atfork(end_idle_threads, nullptr, nullptr); }

}  // namespace logsum
