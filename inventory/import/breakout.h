#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"

namespace starctl {

// One link in a cable that has several connectors.
struct Strand {
  struct End {
    std::size_t connector = 0;  // these count from 0
    std::size_t leg = 0;
    std::size_t legs = 1;  // into how many the connector is split
  };
  End a;
  End b;
};

// The links of a NetBox cable with this profile, such as "breakout-1c4p-4c1p", and this many ports at its ends.
// Without a profile, the ports are paired in order, or one port is split among those of the other end.
Result<std::vector<Strand>> strands_of(std::string_view profile, std::size_t a_ports, std::size_t b_ports);

// A switch's name for one leg of a split port: swp1s1, Ethernet1/5 or Ethernet4. `lanes` is that of the whole cage.
std::string leg_name(const std::string& port, std::size_t leg, std::size_t legs, std::optional<std::size_t> lanes);

}  // namespace starctl
