#include <algorithm>

#include "core/text.h"
#include "reports/page/pictures.h"

namespace starctl {

DeviceGroups::DeviceGroups(const Inventory& inventory, std::vector<DeviceId> devices, std::size_t most)
    : inventory_(inventory),
      devices_(std::move(devices)),
      each_(std::max<std::size_t>((devices_.size() + most - 1) / most, 1)),
      groups_(inventory.devices().size()) {
  for (std::size_t i = 0; i < devices_.size(); ++i) groups_[index_of(devices_[i])] = i / each_;
}

std::string DeviceGroups::name(std::size_t group) const {
  const std::string& last = inventory_[devices_[std::min(devices_.size(), (group + 1) * each_) - 1]].name;
  return last == first_name(group) ? last : fmt::format("{} to {}", first_name(group), last);
}

std::vector<DeviceId> devices_in_role(const Inventory& inventory, Role role) {
  std::vector<DeviceId> devices;
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    if (inventory.devices()[i].role == role) devices.push_back(id_at<DeviceId>(i));
  }
  return devices;
}

}  // namespace starctl
