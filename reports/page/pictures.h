#pragma once

#include "reports/page/health.h"
#include "reports/page/html.h"

// Each is a whole figure, of a bounded size however large the cluster: parts are then drawn in groups, by their worst.
namespace starctl {

Html topology_picture(const RunReport& report, const PartHealth& health);
Html racks_picture(const RunReport& report, const PartHealth& health);
Html rails_picture(const RunReport& report, const PartHealth& health);
Html pairs_picture(const RunReport& report);
Html delays_picture(const RunReport& report);
Html bus_picture(const RunReport& report);
Html bit_errors_picture(const RunReport& report);

// Neighbouring devices, in at most so many groups.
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
