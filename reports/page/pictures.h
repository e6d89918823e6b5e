#pragma once

#include <vector>

#include "reports/findings_text.h"
#include "reports/model/report.h"
#include "reports/page/html.h"

namespace starctl {

// The worst status of each part. An untested part counts as an error, and a part without findings as a skip.
// A host includes its cables, and a switch its inter-switch links. Every picture takes a device's colour from here.
struct PartHealth {
  explicit PartHealth(const RunReport& report);

  Status operator[](DeviceId id) const { return devices[index_of(id)]; }
  Status operator[](CableId id) const { return cables[index_of(id)]; }

  std::vector<Status> devices;
  std::vector<Status> cables;
};

// Each returns a complete figure of bounded size. A large cluster is drawn in groups, which show their worst status.
Html topology_picture(const RunReport& report, const PartHealth& health);
Html racks_picture(const RunReport& report, const PartHealth& health);
Html rails_picture(const RunReport& report, const PartHealth& health);
Html gpus_picture(const RunReport& report);
Html pairs_picture(const RunReport& report);
Html delays_picture(const RunReport& report);
Html bus_picture(const RunReport& report);
Html bit_errors_picture(const RunReport& report);

// Divides devices, in their order, into at most `most` groups. `each` is the number of devices in a full group.
class DeviceGroups {
 public:
  DeviceGroups(const Inventory& inventory, std::vector<DeviceId> devices, std::size_t most);

  std::size_t size() const { return (devices_.size() + each_ - 1) / each_; }
  std::size_t each() const { return each_; }
  std::optional<std::size_t> of(DeviceId device) const { return groups_[index_of(device)]; }
  const std::string& first_name(std::size_t group) const { return inventory_[devices_[group * each_]].name; }
  std::string name(std::size_t group) const;

 private:
  const Inventory& inventory_;
  std::vector<DeviceId> devices_;
  std::size_t each_;
  std::vector<std::optional<std::size_t>> groups_;
};

std::vector<DeviceId> devices_in_role(const Inventory& inventory, Role role);

}  // namespace starctl
