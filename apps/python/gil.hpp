// Letting go of Python's lock and taking it again, also while the interpreter exits.
#pragma once

#include <chrono>
#include <thread>

#include "apps/python/binding.hpp"

namespace logsum::python {

[[noreturn]] inline void sleep_until_exit() {
  while (true) std::this_thread::sleep_for(std::chrono::hours(1));
}

/// Calls a function of Python's C API that may wait for the lock. An exiting interpreter ends such a thread by
/// unwinding its stack, which aborts the process in a destructor. So the thread sleeps instead, as from Python 3.14.
template <class Call>
auto unless_exiting(const Call& call) {
  try {
    return call();
  } catch (...) {
    sleep_until_exit();
  }
}

/// Lets other threads run Python while it lasts.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    unless_exiting([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

/// Lets a thread of the engine run Python while it lasts.
class WithGil {
 public:
  WithGil() {
    if (Py_IsInitialized() == 0) sleep_until_exit();
    state_ = unless_exiting(PyGILState_Ensure);
  }
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() {
    unless_exiting([this] { PyGILState_Release(state_); });
  }

 private:
  PyGILState_STATE state_;
};

}  // namespace logsum::python
