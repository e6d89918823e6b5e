#include "devices/switches/fabric_survey.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "evidence/unmapped_ports.h"
#include "inventory/cabling/survey_view.h"

namespace starctl {
namespace {

void note_unread_devices(const Inventory& inventory, const Scope& scope, const ClusterFacts& facts, ReadKind read_kind,
                         Survey& survey) {
  for (const DeviceId id : scope.devices()) {
    const DeviceFacts& own = facts[id];
    if (!inventory[id].has_login()) continue;
    if (!own.readings.contains(read_kind)) {
      survey.unread[id] =
          own.login ? own.lost.value_or(Error{"the run ended before it was read", "Run again."}) : own.login.error();
    } else if (const Fact<PortTable>& table = own.readings.at(read_kind); !table) {
      survey.unread[id] = table.error();
    }
  }
}

void add_subnets(const Inventory& inventory, const ClusterFacts& facts, ReadKind read_kind, FabricView& view) {
  auto adapters = known_adapters(inventory, facts, read_kind);
  std::map<PlaneId, Error> failures;
  for (std::size_t i = 0; i < inventory.planes().size(); ++i) {
    if (inventory.planes()[i].transport == Transport::infiniband)
      failures[id_at<PlaneId>(i)] = {"no host with a login has a link into this subnet",
                                     "Set `scan_from` to a host that has a link."};
  }
  std::set<Guid> seen;
  std::set<PlaneId> scanned;
  static const std::vector<ScannedSubnet> none;
  const auto& scans = facts.subnets.contains(read_kind) ? facts.subnets.at(read_kind) : none;
  for (const ScannedSubnet& scan : scans) {
    if (!scan.subnet && scan.plane)
      failures[*scan.plane] = {fmt::format("{}: {}", inventory[scan.from].name, scan.subnet.error().message),
                               scan.subnet.error().remedy};
    if (!scan.subnet) continue;
    if (scan.plane) scanned.insert(*scan.plane);
    if (scan.subnet->nodes.empty() || seen.contains(scan.subnet->nodes.begin()->first)) continue;
    for (const auto& [guid, node] : scan.subnet->nodes) seen.insert(guid);
    add_subnet(*scan.subnet, facts.node_names, view, adapters, &scan);
  }
  std::erase_if(failures, [&](const auto& entry) { return scanned.contains(entry.first); });
  view.survey.unread_planes = std::move(failures);
  view.survey.exhaustive = {Transport::infiniband};
  for (SeenNode& node : view.survey.nodes) {
    if (node.device) node.name = inventory[*node.device].name;
  }
  // An adapter without a link is on no subnet, so only its host reports it.
  for (const auto& [guid, adapter] : adapters) {
    if (seen.contains(guid) || !adapter.planned) continue;
    const SeenNodeId node = view.survey.add(SeenNode{.name = inventory[adapter.host].name,
                                                     .guids = {guid},
                                                     .is_switch = false,
                                                     .sight = Sight::all_ports,
                                                     .device = adapter.host});
    const auto state = adapter.port->state;
    view.add({.node = node,
              .name = adapter.port->name,
              .up = state != LinkState::no_link && state != LinkState::disabled,
              .planned = adapter.planned},
             adapter.port);
  }
}

// Adds the reason to a cable that could not be verified because LLDP failed on one of its devices.
void explain_missing_lldp(const Inventory& inventory, const ClusterFacts& facts, ReadKind read_kind, FabricView& view) {
  for (Doubt& doubt : view.cabling.doubts) {
    if (!doubt.at.planned) continue;
    for (const PortId end : ends_of(cable_of(*doubt.at.planned))) {
      const DeviceFacts& own = facts[inventory[end].device];
      const LinkPort* port = view.at(end);
      if (port == nullptr || view.in_band_at(end) != nullptr || !own.readings.contains(read_kind) ||
          !own.readings.at(read_kind) || !port->neighbours.empty())
        continue;
      std::optional<Error> gap =
          inventory.owner(end).is_host() ? std::nullopt : own.readings.at(read_kind)->neighbours_gap;
      if (own.heard.contains(port->name) && !own.heard.at(port->name)) gap = own.heard.at(port->name).error();
      if (gap)
        doubt.why.message +=
            fmt::format("; on the {}{}", inventory.owner(end).is_host() ? "host, " : "switch, ", gap->message);
    }
  }
}

// A cable cannot be verified while the sheet's name for the host's port means nothing to the host.
void explain_unmapped_hosts(const Inventory& inventory, const ClusterFacts& facts, FabricView& view) {
  const auto doubt_about = [&](const CableEnd& at) -> std::optional<Doubt> {
    if (!at.planned) return std::nullopt;
    for (const PortId end : ends_of(cable_of(*at.planned))) {
      if (auto why = explain_unmapped_ports(inventory, end, facts[inventory[end].device]))
        return Doubt{SurveyView{inventory, view.survey, view.placement}.end_of(end), std::move(*why)};
    }
    return std::nullopt;
  };
  for (Doubt& doubt : view.cabling.doubts) doubt = doubt_about(doubt.at).value_or(doubt);
  // Nothing has brought such a port up, so a missing link says nothing about its cable.
  std::erase_if(view.cabling.differences, [&](const Difference& difference) {
    auto doubt = difference.kind == DifferenceKind::missing ? doubt_about(difference.at) : std::nullopt;
    if (!doubt) return false;
    view.cabling.states[index_of(cable_of(doubt->at.planned.value_or(PortId{})))] = CableState::unverified;
    view.cabling.doubts.push_back(std::move(*doubt));
    return true;
  });
}

}  // namespace

std::map<Guid, KnownAdapter> known_adapters(const Inventory& inventory, const ClusterFacts& facts, ReadKind read_kind) {
  std::map<Guid, KnownAdapter> adapters;
  for (std::size_t i = 0; i < facts.devices.size(); ++i) {
    const auto host = id_at<DeviceId>(i);
    const auto& readings = facts[host].readings;
    // A reading of a few hosts must still identify the other hosts' adapters, so any reading of those is used.
    const auto table = readings.contains(read_kind) ? readings.find(read_kind) : readings.begin();
    if (table == readings.end() || !table->second) continue;
    for (const LinkPort& port : table->second->ports) {
      if (port.guid && port.guid != Guid{}) adapters[*port.guid] = {host, &port};
    }
    for (const PortId port : inventory.ports_of(host)) {
      const Interface* interface = find_interface(inventory, port, facts[host]);
      const LinkPort* own = interface != nullptr ? table->second->find(interface->name) : nullptr;
      if (own != nullptr && own->guid && own->guid != Guid{}) adapters[*own->guid].planned = port;
    }
  }
  return adapters;
}

FabricView view_fabric(const Inventory& inventory, const Scope& scope, const ClusterFacts& facts, ReadKind read_kind) {
  FabricView view;
  note_unread_devices(inventory, scope, facts, read_kind, view.survey);
  add_subnets(inventory, facts, read_kind, view);
  add_ethernet(inventory, facts, read_kind, view);
  check_against_plan(inventory, scope, view);
  explain_missing_lldp(inventory, facts, read_kind, view);
  explain_unmapped_hosts(inventory, facts, view);
  return view;
}

void check_against_plan(const Inventory& inventory, const Scope& scope, FabricView& view) {
  view.details.resize(view.survey.ports.size());
  view.placement = place(inventory, view.survey);
  view.cabling = compare_cabling(inventory, scope, view.survey, view.placement);
}

PortRises port_rises(const Inventory& inventory, const Scope& scope, const ClusterFacts& facts, ReadKind before,
                     ReadKind after) {
  if (std::ranges::none_of(facts.devices, [&](const DeviceFacts& device) { return device.readings.contains(after); }))
    return {};
  const FabricView earlier = view_fabric(inventory, scope, facts, before);
  const FabricView later = view_fabric(inventory, scope, facts, after);
  PortRises rises;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (earlier.at(port) == nullptr || later.at(port) == nullptr) continue;
    for (const auto& [which, counter] : later.at(port)->counters) {
      const Sampled* first = earlier.at(port)->counter(which);
      // A counter that is saturated, or that was reset, shows nothing.
      if (first != nullptr && !first->is_stuck && counter.total >= first->total)
        rises[port][which] = counter.total - first->total;
    }
  }
  return rises;
}

}  // namespace starctl
