#include "formats/kernel_log.h"

#include <algorithm>

#include "core/text.h"

namespace starctl {

Result<KernelLog> parse_kernel_log(std::string_view text) {
  // Corrected errors are left out: hardware is built to have some.
  constexpr std::array<std::string_view, 7> kUncorrected = {
      "*mce: Uncorrected hardware memory error*",
      "*[Hardware Error]: *Machine Check Exception*",
      "*[Hardware Error]: Uncorrected*",
      "*[Hardware Error]: event severity: fatal*",
      "*EDAC MC*: * UE *",
      "*PCIe Bus Error: severity=Uncorrect* (Fatal)*",
      "*NVRM: *fallen off the bus*",
  };
  KernelLog log;
  for (const auto line : split_lines(text)) {
    if (std::any_of(kUncorrected.begin(), kUncorrected.end(),
                    [&](auto pattern) { return matches_wildcard(line, pattern); })) {
      log.hardware_errors.emplace_back(trim(line).substr(0, 300));
    }
  }
  return log;
}

}  // namespace starctl
