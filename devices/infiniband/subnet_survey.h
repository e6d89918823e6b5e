#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "evidence/fabric_view.h"

namespace starctl {

// An adapter, as its own host knows it.
struct KnownAdapter {
  DeviceId host{};
  const LinkPort* port = nullptr;
  std::optional<PortId> planned{};
};

// Adds a subnet's nodes and links to the view. Skips the SHARP aggregation nodes inside switches, and counts them.
std::size_t add_subnet(const Subnet& subnet, const NodeNames& node_names, FabricView& view,
                       const std::map<Guid, KnownAdapter>& adapters = {}, const ScannedSubnet* scan = nullptr);

// Whether this is the default hostname of a newly installed system.
bool is_factory_hostname(std::string_view name);

}  // namespace starctl
