#pragma once

#include <dlfcn.h>

#include <optional>
#include <string>

#include "core/text.h"

namespace starctl::agent {

// Opens one of the host's libraries at run time. Linking it would mix a vendor's OFED with the distribution's.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name) : name_(name), handle_(dlopen(name.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) problem_ = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread
  }

  // Empty if the library opened and has every function that was needed.
  const std::optional<std::string>& problem() const { return problem_; }

  template <class Function>
  Function* if_present(const char* symbol) const {
    return handle_ != nullptr ? reinterpret_cast<Function*>(dlsym(handle_, symbol)) : nullptr;
  }

  template <class Function>
  Function* need(const char* symbol) {
    Function* found = if_present<Function>(symbol);
    if (found == nullptr && !problem_) problem_ = fmt::format("{} lacks {}", name_, symbol);
    return found;
  }

 private:
  std::string name_;
  void* handle_;
  std::optional<std::string> problem_;
};

}  // namespace starctl::agent
