#pragma once

#include <string>
#include <vector>

#include "evidence/fact.h"

namespace starctl {

enum class PartState : std::uint8_t { unknown, ok, failed, absent };

// A switch's fan or power supply, or the empty slot of one.
struct SwitchPart {
  std::string name;
  PartState state = PartState::unknown;
  std::string reported{};  // the state, in the switch's own words
};

// The error is of kind `unsupported` if the switch has no such parts that starctl could read.
using SwitchParts = Fact<std::vector<SwitchPart>>;

// A text is empty if the switch did not give it.
struct SwitchHardware {
  std::string model{};
  std::string serial{};
  std::string software{};   // with the name of the OS, as in "Cumulus Linux 5.14.0"
  bool is_virtual = false;  // a virtual machine or container, such as Cumulus VX or cEOS
  SwitchParts fans{};
  SwitchParts supplies{};
};

}  // namespace starctl
