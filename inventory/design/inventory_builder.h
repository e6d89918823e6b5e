#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inventory/design/design.h"

namespace starctl {

constexpr std::int64_t kMostGeneratedCables = 500'000;

// Builds a generated inventory. It assigns the names, racks, addresses and labels of the devices and cables of a
// design.
class InventoryBuilder {
 public:
  explicit InventoryBuilder(const Design& design);

  DeviceId server(int index) const { return id_at<DeviceId>(index); }

  // The switches and cables that are added next belong to this plane.
  void start_plane(const PlaneDesign& design);
  std::vector<DeviceId> add_switches(Role role, int count, std::string_view stem = {});

  void connect_server(int index, const std::string& port, DeviceId to, int place);
  void connect_switches(DeviceId lower, int lower_cage, DeviceId upper, int upper_cage);

  Result<Inventory> finish() &&;

 private:
  std::string port_name(int cage, int part, int parts) const;
  void connect(Port near, Port far, std::optional<Speed> speed);

  Inventory inventory_;
  const PlaneDesign* design_ = nullptr;
  std::uint32_t addresses_used_ = 0;
  int network_racks_ = 0;
  std::map<std::string, int> bundles_;  // cables so far between two racks
  std::optional<Error> failure_;
};

// How many servers' ports share one of a switch's cages, through a splitter cable.
int ports_per_cage(const PlaneDesign& design);

// The name of one port of a dual-port NIC.
std::string leg_name(const PlaneDesign& design, int rail, int half);

}  // namespace starctl
