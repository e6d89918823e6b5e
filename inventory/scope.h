#pragma once

#include <string>
#include <vector>

#include "inventory/inventory.h"

namespace starctl {

// --hosts, --racks and --plane as given; empty means all.
struct Selection {
  std::string hosts{};
  std::string racks{};
  std::string plane{};

  bool is_everything() const { return hosts.empty() && racks.empty() && plane.empty(); }

  static void fields(auto& self, auto&& field) {
    field("hosts", self.hosts);
    field("racks", self.racks);
    field("plane", self.plane);
  }
};

// The part of an inventory that a run is about: the chosen hosts, and the switches of the chosen planes.
class Scope {
 public:
  static Result<Scope> of(const Inventory& inventory, const Selection& selection);

  bool has(DeviceId device) const { return devices_[index_of(device)]; }
  bool has(PlaneId plane) const { return planes_[index_of(plane)]; }
  bool has(CableId cable) const { return cables_[index_of(cable)]; }
  const std::vector<DeviceId>& hosts() const { return hosts_; }
  const std::vector<DeviceId>& switches() const { return switches_; }
  std::vector<DeviceId> devices() const {
    auto all = hosts_;
    all.insert(all.end(), switches_.begin(), switches_.end());
    return all;
  }

 private:
  std::vector<bool> devices_;
  std::vector<bool> planes_;
  std::vector<bool> cables_;
  std::vector<DeviceId> hosts_;
  std::vector<DeviceId> switches_;
};

// The devices that --hosts and --racks select. A switch is included only if --hosts names it.
Result<std::vector<DeviceId>> select_devices(const Inventory& inventory, const Selection& selection);

}  // namespace starctl
