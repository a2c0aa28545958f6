// Calls into the HDF5 library. It brings in a web client and its ciphers, so only a run that meets OMX loads it.
#pragma once

#include <hdf5.h>

#include <mutex>

#include "engine/support/shared_library.hpp"

/// One of the library's functions, such as LOGSUM_H5(H5Fopen)(...).
#define LOGSUM_H5(function) ::logsum::hdf5::library().find<decltype(function)>(#function)

namespace logsum::hdf5 {

inline const SharedLibrary& library() {
  static const SharedLibrary loaded(LOGSUM_HDF5_LIBRARY, "An OMX file");
  return loaded;
}

/// One of the ids that the library's header names by a macro, such as "H5T_NATIVE_DOUBLE_g".
inline hid_t constant(const char* name) { return *library().find<hid_t>(name); }

/// The library serves one thread at a time, and must not print its errors.
[[nodiscard]] inline std::unique_lock<std::mutex> enter() {
  static std::mutex one_at_a_time;
  std::unique_lock lock(one_at_a_time);
  LOGSUM_H5(H5open)();
  LOGSUM_H5(H5Eset_auto2)(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

/// A file, a group, a data set or the like, which is open unless its id is negative.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (is_open()) release_(id_);
  }

  [[nodiscard]] bool is_open() const { return id_ >= 0; }
  [[nodiscard]] hid_t operator*() const { return id_; }

 private:
  hid_t id_;
  decltype(H5Idec_ref)* release_ = LOGSUM_H5(H5Idec_ref);
};

}  // namespace logsum::hdf5
