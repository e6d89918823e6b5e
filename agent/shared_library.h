#pragma once

#include <dlfcn.h>

#include <string>

#include "core/text.h"

namespace starctl::agent {

// One of the host's own libraries, opened at run time: a vendor's OFED and Debian's do not mix.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name) : name_(name), handle_(dlopen(name.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) problem_ = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread
  }

  // Blank once it is open, with every function that was needed.
  const std::string& problem() const { return problem_; }

  template <class Function>
  Function* if_present(const char* symbol) const {
    return handle_ != nullptr ? reinterpret_cast<Function*>(dlsym(handle_, symbol)) : nullptr;
  }

  template <class Function>
  Function* need(const char* symbol) {
    Function* found = if_present<Function>(symbol);
    if (found == nullptr && problem_.empty()) problem_ = fmt::format("{} lacks {}", name_, symbol);
    return found;
  }

 private:
  std::string name_;
  void* handle_;
  std::string problem_;
};

}  // namespace starctl::agent
