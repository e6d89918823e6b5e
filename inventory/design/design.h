#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inventory/inventory.h"

namespace starctl {

enum class SpineGroup : std::uint8_t { pod, rail };  // with `rail`, each rail of a pod has its own spines
constexpr auto enum_names(SpineGroup /*tag*/) { return names("pod", "rail"); }

// One plane of a Clos. A count of 0 is worked out from the others.
struct PlaneDesign {
  Plane plane;
  Os os = Os::sonic;
  Speed uplink_speed{};
  int tiers = 2;
  int radix = 64;  // cages on a switch
  int rails = 1;   // NICs in a server
  double oversubscription = 1;
  bool dual = false;  // each NIC has two ports, in two halves that no switch joins
  int servers_per_leaf = 0;
  int uplinks = 0;
  int leaves = 0;  // may include spare leaves for endpoints outside the design
  int spines = 0;  // per half, or per group if there are cores
  int cores = 0;
  int units_per_pod = 0;  // a unit is one leaf for each rail, with their servers
  SpineGroup spine_group = SpineGroup::pod;
  std::vector<std::string> ports{};  // a server's port names, by rail
  InterfaceAddress network{};        // each cable gets a /31 from it, except on InfiniBand
};

struct Design {
  std::string name;
  int servers = 0;
  int servers_per_rack = 4;
  std::string profile{};
  std::vector<PlaneDesign> planes{};
};

// Command-line values by design key. They override the file's top level and its first plane.
using DesignOverrides = std::map<std::string, std::string>;

std::vector<std::string> preset_names();
std::optional<std::string_view> preset_text(std::string_view name);

Result<Design> parse_design(const std::string& file, std::string_view text, const DesignOverrides& overrides);

Result<Inventory> generate_clos(const Design& design);
// ZCube has n^k GPUs and k levels of switches. All other settings come from the design's first plane.
Result<Inventory> generate_zcube(const Design& design, int n, int k);

}  // namespace starctl
