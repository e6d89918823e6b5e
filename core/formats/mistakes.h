#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"
#include "core/text.h"

namespace starctl {

// Collects the errors in a user's files, so that one run shows them all.
class Mistakes {
 public:
  // Line 0 is the file as a whole.
  void add(std::string_view file, int line, std::string_view cause) {
    constexpr std::size_t kLongestCause = 600;
    ++count_;
    if (full()) return;
    shown_.push_back(
        fmt::format("{}{}: {}", file, line > 0 ? fmt::format(":{}", line) : "", cause.substr(0, kLongestCause)));
  }

  bool empty() const { return count_ == 0; }
  // Once this is true, errors are only counted, so callers can skip expensive hints.
  bool full() const { return shown_.size() >= kMostShown; }
  Error to_error() const {
    const std::size_t more = count_ - shown_.size();
    return Error{join(shown_, "\n") + (more > 0 ? fmt::format("\nand {}", counted(more, "more mistake")) : "")};
  }

 private:
  static constexpr std::size_t kMostShown = 30;
  std::vector<std::string> shown_;
  std::size_t count_ = 0;
};

}  // namespace starctl
