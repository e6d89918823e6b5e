#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace starctl {

// The text between one prompt or heading and the next.
struct PasteSection {
  std::string host{};      // blank where nothing above it names one
  bool is_listed = false;  // a heading names that host, and not just a prompt
  std::string label{};     // a heading that is no host's name, such as a NIC's
  std::string columns{};   // the header line that its command told nvidia-smi to leave out
  std::string text{};
};

// A heading that names a host also gives a section without text. So does a host that is silent where others answer.
void for_each_section(std::string_view text, const std::function<void(const PasteSection&)>& handle);

}  // namespace starctl
