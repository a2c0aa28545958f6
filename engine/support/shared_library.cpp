#include "engine/support/shared_library.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace logsum {

SharedLibrary::SharedLibrary(const char* name, const std::string& purpose)
    : handle_(dlopen(name, RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw std::runtime_error(purpose + " needs " + name + ", which cannot be loaded.");
}

void* SharedLibrary::address_of(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) throw std::runtime_error(std::string("A library lacks ") + symbol + ".");
  return address;
}

}  // namespace logsum
