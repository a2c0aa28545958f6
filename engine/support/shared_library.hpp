// A library that is loaded only when it is needed, because loading it would slow the start of every run.
#pragma once

#include <string>

namespace logsum {

class SharedLibrary {
 public:
  /// `purpose` says in a message what needs it. It stays loaded.
  SharedLibrary(const char* name, const std::string& purpose);

  template <class Type>
  [[nodiscard]] Type* find(const char* symbol) const {
    return reinterpret_cast<Type*>(address_of(symbol));
  }

 private:
  [[nodiscard]] void* address_of(const char* symbol) const;

  void* handle_;
};

}  // namespace logsum
