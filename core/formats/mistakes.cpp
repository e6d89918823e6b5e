#include "core/formats/mistakes.h"

#include "core/text.h"

namespace starctl {

void Mistakes::add(std::string_view file, int line, std::string_view cause) {
  constexpr std::size_t kLongestCause = 600;
  ++count_;
  if (full()) return;
  shown_.push_back(
      fmt::format("{}{}: {}", file, line > 0 ? fmt::format(":{}", line) : "", cause.substr(0, kLongestCause)));
}

Error Mistakes::to_error() const {
  const std::size_t more = count_ - shown_.size();
  return Error{join(shown_, "\n") + (more > 0 ? fmt::format("\nand {}", counted(more, "more mistake")) : "")};
}

}  // namespace starctl
