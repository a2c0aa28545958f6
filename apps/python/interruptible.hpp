// Long work that leaves Python free to run other threads and to answer Ctrl-C.
#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <shared_mutex>
#include <stop_token>

#include "apps/python/binding.hpp"
#include "apps/python/gil.hpp"

namespace logsum::python {

inline std::stop_source exiting;
inline std::shared_timed_mutex running;  ///< Each piece of work holds a share of it.

/// Stops the work of daemon threads before the engine's static objects are destroyed. The wait has an end, since work
/// that is stuck in a callback or on a pipe cannot stop.
inline void stop_work_at_exit() {
  exiting.request_stop();
  const std::unique_lock all_stopped(running, std::chrono::seconds(1));
}

/// Runs `work(options)` on a thread of its own, because only the calling thread can run Python's signal handlers. If
/// one of them raises, the work is stopped and that exception goes on. The wait ends as soon as the work does.
template <class Work>
auto interruptible(Options options, const Work& work) {
  constexpr std::chrono::milliseconds between_checks(50);
  std::atomic<bool> stop = false;
  options.interrupt = &stop;
  const std::stop_callback on_exit(exiting.get_token(), [&] { stop = true; });

  auto outcome = std::async(std::launch::async, [&] {
    const std::shared_lock share(running);
    return work(options);
  });
  const auto ends_soon = [&] {
    const WithoutGil others_may_run;
    return outcome.wait_for(between_checks) == std::future_status::ready;
  };
  while (!ends_soon()) {
    if (PyErr_CheckSignals() == 0) continue;
    stop = true;
    while (!ends_soon()) {
    }
    throw py::error_already_set();
  }
  return outcome.get();
}

}  // namespace logsum::python
