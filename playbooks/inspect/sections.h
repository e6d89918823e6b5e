#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace starctl {

// The text between one prompt or heading and the next.
struct PasteSection {
  std::string host{};      // empty if nothing above it names one
  bool is_listed = false;  // a heading names that host, and not just a prompt
  std::string label{};     // a heading that is not a host name, such as a NIC's name
  std::string columns{};   // the header line that nvidia-smi's `noheader` left out
  std::string text{};
};

// Calls `handle` for each section. A section without text announces a host that should have output. Either a heading
// names that host, or it printed nothing for a command that printed something elsewhere.
void for_each_section(std::string_view text, const std::function<void(const PasteSection&)>& handle);

}  // namespace starctl
