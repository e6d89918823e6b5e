#include "reports/inventory_summary.h"

#include <fmt/core.h>

#include <set>

#include "core/escape.h"
#include "core/host_set.h"
#include "reports/text.h"

namespace starctl {

InventorySummary summarise(const Inventory& inventory) {
  InventorySummary summary;
  for (const Plane& plane : inventory.planes()) summary.planes.push_back({&plane});
  for (const Cable& cable : inventory.cables()) ++summary.planes[index_of(cable.plane)].cables;
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    const Device& device = inventory.devices()[i];
    summary.names[device.role].push_back(device.name);
    if (device.is_planned()) summary.planned.push_back(device.name);
    ++(device.is_host() ? summary.hosts : summary.switches);
    std::set<PlaneId> planes;
    for (const PortId port : inventory.ports_of(id_at<DeviceId>(i))) planes.insert(inventory[cable_of(port)].plane);
    for (const PlaneId id : planes) {
      PlaneSummary& plane = summary.planes[index_of(id)];
      ++(device.is_host() ? plane.hosts : plane.switches);
    }
  }
  return summary;
}

std::string inventory_as_text(const Inventory& inventory, const TextStyle& style) {
  const auto totals = [](std::size_t hosts, std::size_t switches, std::size_t cables) {
    return concat(counted(hosts, "host"), ", ", counted(switches, "switch", "switches"), ", ",
                  counted(cables, "cable"));
  };
  const auto row = [](std::string_view title, const std::vector<std::string>& names) {
    return fmt::format("  {:<8}{:>7}  {}\n", title, with_separators(names.size()), printable(fold_host_set(names)));
  };
  const InventorySummary summary = summarise(inventory);
  std::string text = concat(style.bold(printable(inventory.name)), ": ",
                            totals(summary.hosts, summary.switches, inventory.cables().size()), '\n');
  for (const auto& [role, names] : summary.names) text += row(name_of(role), names);
  if (!summary.planned.empty()) text += row("planned", summary.planned);
  for (const auto& [plane, hosts, switches, cables] : summary.planes) {
    text += concat("plane ", style.bold(printable(plane->name)), " (", name_of(plane->transport),
                   plane->speed ? ", " + to_string(*plane->speed) : "", plane->mtu ? concat(", MTU ", *plane->mtu) : "",
                   plane->routing ? concat(", ", name_of(*plane->routing)) : "", "): ", totals(hosts, switches, cables),
                   '\n');
  }
  return text;
}

}  // namespace starctl
