#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"

namespace starctl {

// Collects the errors in a user's files, so that one run shows them all.
class Mistakes {
 public:
  void add(std::string_view file, int line, std::string_view cause);  // line 0 is the file as a whole
  bool empty() const { return count_ == 0; }
  // Once this is true, errors are only counted, so callers can skip expensive hints.
  bool full() const { return shown_.size() >= kMostShown; }
  Error to_error() const;

 private:
  static constexpr std::size_t kMostShown = 30;
  std::vector<std::string> shown_;
  std::size_t count_ = 0;
};

}  // namespace starctl
