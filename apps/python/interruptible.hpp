// Long work that leaves Python free to run other threads and to answer Ctrl-C.
#pragma once

#include <atomic>
#include <chrono>
#include <future>

#include "apps/python/binding.hpp"

namespace logsum::python {

/// Runs `work(options)` on a thread of its own, because only the calling thread can run Python's signal handlers. If
/// one of them raises, the work is stopped and that exception goes on. The wait ends as soon as the work does.
template <class Work>
auto interruptible(Options options, const Work& work) {
  constexpr std::chrono::milliseconds between_checks(50);
  std::atomic<bool> stop = false;
  options.interrupt = &stop;

  const py::gil_scoped_release release;
  auto outcome = std::async(std::launch::async, work, std::cref(options));  // Its destructor waits for the thread.
  while (outcome.wait_for(between_checks) != std::future_status::ready) {
    const py::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) {
      stop = true;
      throw py::error_already_set();
    }
  }
  return outcome.get();
}

}  // namespace logsum::python
