#pragma once

#include <set>
#include <string>
#include <string_view>

namespace starctl {

// An allow-list. A message mixes starctl's sentences with what logs, commands and people wrote, and only starctl's are
// known to contain nothing private. So a word stays only if it is:
// - part of one of starctl's own phrases, which the build collects from the source;
// - an alias, or a name that was allowed;
// - the name of a kind of hardware, such as mlx5_0 or a PCI address; or
// - a number, a version or a time that is not next to a redacted word.
class SafeText {
 public:
  // Allows each word of a port name, a model or a firmware version.
  void allow(std::string_view name);

  // Replaces each sequence of other words with "[redacted]".
  std::string of(std::string_view text) const;

 private:
  std::set<std::string, std::less<>> allowed_;
};

}  // namespace starctl
