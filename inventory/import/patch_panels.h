#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "inventory/cabling/listing.h"

namespace starctl {

enum class Termination : std::uint8_t { interface, front_port, rear_port, other };

// Parses a type such as NetBox's "dcim.frontport" or "DCIM | front port". An empty type means an interface.
Termination termination_named(std::string_view type);

// One physical cable. Each end is at a device's interface or at a patch panel.
struct Patch {
  struct End {
    std::string device;
    std::string port;
    Termination kind = Termination::interface;
  };
  std::array<End, 2> ends;
  std::string label{};
  int line = 0;
};

// Adds one cable for each chain of patch cables between two interfaces. A panel's front port N is assumed to lead to
// its rear port N, or to position N of its only rear port.
void add_through_panels(const std::vector<Patch>& patches, Listing& listing);

}  // namespace starctl
