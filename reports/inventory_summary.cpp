#include "reports/inventory_summary.h"

#include <set>

#include "core/escape.h"
#include "core/host_set.h"
#include "inventory/nvlink_domains.h"
#include "reports/text.h"

namespace starctl {

namespace {

std::vector<BillLine> bill_of(const Inventory& inventory) {
  std::map<std::tuple<PlaneId, Role, Os>, std::pair<std::size_t, std::size_t>> switches;  // count, most ports
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    const Device& device = inventory.devices()[i];
    const auto ports = inventory.ports_of(id_at<DeviceId>(i));
    if (device.is_host() || ports.empty()) continue;
    auto& [count, most] = switches[{inventory[cable_of(ports.front())].plane, device.role, device.os}];
    ++count;
    most = std::max(most, ports.size());
  }
  std::map<std::tuple<PlaneId, Role, Role, std::optional<Speed>>, std::size_t> cables;
  for (std::size_t i = 0; i < inventory.cables().size(); ++i) {
    const auto [plane, lower, upper, port] = inventory.job_of(id_at<CableId>(i));
    ++cables[{plane, lower, upper, inventory.planned_speed(id_at<CableId>(i))}];
  }
  std::vector<BillLine> bill;
  for (const auto& [kind, counts] : switches) {
    const auto& [plane, role, os] = kind;
    bill.push_back({inventory[plane].name, "switch",
                    fmt::format("{} ({}), up to {}", name_of(role), name_of(os), counted(counts.second, "cable")),
                    counts.first});
  }
  for (const auto& [kind, count] : cables) {
    const auto& [plane, lower, upper, speed] = kind;
    bill.push_back({inventory[plane].name, "cable",
                    fmt::format("{} to {}{}", name_of(lower), name_of(upper), speed ? ", " + to_string(*speed) : ""),
                    count});
  }
  return bill;
}

std::string failure_text(const FailureCost& cost) {
  if (cost.host_ports > 0)
    return fmt::format("losing {} disconnects {} on {}", printable(cost.part), counted(cost.host_ports, "port"),
                       counted(cost.hosts, "host"));
  return fmt::format("losing {}{}", printable(cost.part),
                     cost.uplinks.value > 0 ? fmt::format(" removes {} of a switch's uplinks", to_string(cost.uplinks))
                                            : " disconnects nothing");
}

std::string shape_text(const PlaneShape& shape) {
  std::string text;
  const auto line = [&](std::string_view title, const std::string& value) {
    text += fmt::format("  {:<18}{}\n", title, value);
  };
  const auto paths = [](double count) { return with_separators(static_cast<std::size_t>(std::min(count, 1e18))); };
  if (shape.oversubscription) line("oversubscription", decimal(*shape.oversubscription, 2) + ":1");
  if (shape.diameter > 0) {
    line("diameter", counted(shape.diameter, "cable") +
                         (shape.parts > 1 ? fmt::format(", in each of {} separate parts", shape.parts) : ""));
    line("paths", fmt::format("{}{} between the farthest hosts' ports", paths(shape.fewest_paths),
                              shape.most_paths > shape.fewest_paths ? " to " + paths(shape.most_paths) : ""));
  }
  if (shape.worst_switch) line("worst switch", failure_text(*shape.worst_switch));
  if (shape.worst_for_uplinks && shape.worst_switch && shape.worst_switch->host_ports > 0)
    line("", failure_text(*shape.worst_for_uplinks));
  if (shape.worst_cable) line("worst cable", failure_text(*shape.worst_cable));
  return text;
}

}  // namespace

InventorySummary summarise(const Inventory& inventory) {
  InventorySummary summary;
  for (const Plane& plane : inventory.planes())
    summary.planes.push_back({&plane, shape_of(inventory, id_at<PlaneId>(summary.planes.size()))});
  summary.bill = bill_of(inventory);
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

std::string assignment_as_text(const Inventory& inventory, const Production& production) {
  const AssignedCounts counts = production.assigned.value_or(AssignedCounts{});
  std::vector<std::string> pools;
  for (const Plane& plane : inventory.planes()) {
    if (plane.address_pool)
      pools.push_back(fmt::format("  plane {}: {}{}\n", printable(plane.name), to_string(*plane.address_pool),
                                  plane.bgp == Peering::unnumbered ? ", with BGP unnumbered between switches" : ""));
    if (!plane.address_pool && plane.transport != Transport::infiniband)
      pools.push_back(fmt::format("  plane {}: left alone, unless --plane names it\n", printable(plane.name)));
  }
  if (inventory.loopback_pool) pools.push_back(fmt::format("  loopbacks: {}\n", to_string(*inventory.loopback_pool)));
  if (inventory.asn_pool) pools.push_back(fmt::format("  ASNs: {}\n", to_string(*inventory.asn_pool)));
  if (counts.kept > 0)
    pools.push_back(fmt::format("Kept {}. A pool, or --unnumbered, applies only where the plan had none.\n",
                                counted(counts.kept, "address", "addresses")));
  return fmt::format("Assigned {}, {} and {}.\n{}{}\n", counted(counts.addresses, "address", "addresses"),
                     counted(counts.loopbacks, "loopback"), counted(counts.asns, "ASN"), join(pools, ""),
                     production.files.empty() ? "No file was changed."
                                              : fmt::format("Wrote {}.", printable(join(production.files, " and "))));
}

std::string inventory_as_text(const Inventory& inventory, const TextStyle& style) {
  const auto totals = [](std::size_t hosts, std::size_t switches, std::size_t cables) {
    return fmt::format("{}, {}, {}", counted(hosts, "host"), counted(switches, "switch", "switches"),
                       counted(cables, "cable"));
  };
  const auto row = [](std::string_view title, const std::vector<std::string>& names) {
    return fmt::format("  {:<8}{:>7}  {}\n", title, with_separators(names.size()), printable(fold_host_set(names)));
  };
  const InventorySummary summary = summarise(inventory);
  std::string text = fmt::format("{}: {}\n", style.bold(printable(inventory.name)),
                                 totals(summary.hosts, summary.switches, inventory.cables().size()));
  for (const auto& [role, names] : summary.names) text += row(name_of(role), names);
  if (!summary.planned.empty()) text += row("planned", summary.planned);
  for (const auto& [name, domain] : nvlink_domain_plans(inventory)) {
    text +=
        fmt::format("NVLink domain {}\n{}", style.bold(printable(name)), row("host", inventory.names_of(domain.hosts)));
    if (!domain.switch_trays.empty()) text += row("switch", domain.switch_trays);
  }
  for (const auto& [plane, shape, hosts, switches, cables] : summary.planes) {
    text += fmt::format("plane {} ({}{}{}{}): {}\n{}", style.bold(printable(plane->name)), name_of(plane->transport),
                        plane->speed ? ", " + to_string(*plane->speed) : "",
                        plane->mtu ? fmt::format(", MTU {}", *plane->mtu) : "",
                        plane->routing ? fmt::format(", {}", name_of(*plane->routing)) : "",
                        totals(hosts, switches, cables), shape_text(shape));
    for (const BillLine& line : summary.bill) {
      if (line.plane == plane->name)
        text += fmt::format("  {:>7} {:<10}{}\n", with_separators(line.count),
                            line.count == 1 ? line.item : line.item + (line.item == "switch" ? "es" : "s"),
                            line.description);
    }
  }
  return text;
}

}  // namespace starctl
