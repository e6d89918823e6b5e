#include "isolate/live_state.h"

#include <algorithm>

#include "core/escape.h"
#include "core/text.h"
#include "devices/fleet/switch_driver.h"
#include "evidence/device_facts.h"

namespace starctl {
namespace {

const std::vector<BgpSession>& sessions_of(const DeviceFacts& facts) {
  static const std::vector<BgpSession> none;
  const PortTable* table = port_table_of(facts);
  return table != nullptr ? table->bgp.or_empty() : none;
}

bool is_unrouted(const DeviceFacts& facts, const LinkPort& port) {
  return std::ranges::any_of(
      sessions_of(facts), [&](const BgpSession& session) { return session.is_down() && runs_on(session, port, {}); });
}

void add_port_action(const Inventory& inventory, const FabricView& view, bool has_password, PortId port,
                     LiveState& live) {
  const Device& device = inventory.owner(port);
  const LinkPort* seen = view.at(port);
  const InBand* in_band = view.in_band_at(port);
  const bool is_in_band = in_band != nullptr && in_band->node->is_switch && device.os != Os::none;
  if (!is_in_band && (seen == nullptr || !device.has_login() || !is_shell_safe(seen->name) ||
                      inventory.plane_of(port).transport == Transport::infiniband))
    return;
  const auto kind =
      switch_os(is_in_band ? Os::infiniband : device.os).action_kind(ActionEffect::shuts_port, has_password);
  if (!kind) {
    live.cannot_shut[inventory.device_at(port)] = kind.error();
  } else if (is_in_band) {
    const ScannedSubnet& scan = *in_band->scan;
    live.ports[port] = {.kind = *kind,
                        .runner = inventory[scan.from].name,
                        .subject = fmt::to_string(in_band->port->number),
                        .guid = to_string(in_band->node->guid),
                        .adapter = scan.adapter == "-" ? "" : scan.adapter};
  } else {
    live.ports[port] = {*kind, device.name, seen->name};
  }
}

bool is_reached_by_its_management_port(const Device& device, const DeviceFacts& facts) {
  const std::string_view prefix = switch_os(device.os).management_port;
  const auto read_kind = facts.readings.find(ReadKind::cabling);
  if (prefix.empty() || read_kind == facts.readings.end() || !read_kind->second) return false;
  return std::ranges::any_of(read_kind->second->ports, [&](const LinkPort& port) {
    return port.name.starts_with(prefix) && std::ranges::any_of(port.addresses, [&](const InterfaceAddress& own) {
             return own.ip == parse_ip_address(device.address);
           });
  });
}

void add_end(const Inventory& inventory, const ClusterFacts& facts, const FabricView& view, bool has_password,
             PortId end, LiveState& live) {
  const DeviceId id = inventory.device_at(end);
  const Device& device = inventory[id];
  add_port_action(inventory, view, has_password, end, live);
  if (view.survey.unread.contains(id)) live.cannot_shut[id] = view.survey.unread.at(id);
  if (const auto plane = inventory[cable_of(end)].plane; view.survey.unread_planes.contains(plane))
    live.cannot_shut[id] = view.survey.unread_planes.at(plane);
  if (const RdmaPort* rdma = device.is_host() ? find_rdma_port(inventory, end, facts[id]) : nullptr)
    live.rdma_names[end] = fmt::format("{}:{}", rdma->device, rdma->number);
  if (device.has_login() && !device.has_shell() && !is_reached_by_its_management_port(device, facts[id]))
    live.perhaps_in_band.insert(id);
  if (sessions_of(facts[id]).empty()) return;
  const auto kind = switch_os(device.os).action_kind(ActionEffect::drains_traffic, has_password);
  live.drains.try_emplace(id, kind ? Result(DeviceAction{*kind, device.name}) : kind.error());
}

}  // namespace

LiveState live_state_of(const Inventory& inventory, const ClusterFacts& facts, const FabricView& view,
                        const Occupancy& occupancy, const PoolOptions& options, const std::vector<CableId>& cables) {
  LiveState live;
  for (std::size_t i = 0; i < inventory.cables().size(); ++i) {
    const auto ends = ends_of(id_at<CableId>(i));
    // A miswired cable does not provide the planned path, so it counts as down.
    const bool is_wrong = view.cabling.states[i] == CableState::wrong && view.is_up(id_at<CableId>(i));
    if (is_wrong) live.miswired.insert(id_at<CableId>(i));
    live.is_read.push_back(view.at(ends[0]) != nullptr || view.at(ends[1]) != nullptr);
    live.up.push_back(view.is_up(id_at<CableId>(i)) && !is_wrong && std::ranges::none_of(ends, [&](PortId end) {
                        return view.at(end) != nullptr && is_unrouted(facts[inventory.device_at(end)], *view.at(end));
                      }));
  }
  for (const CableId cable : cables) {
    if (auto why = why_needed_for_access(inventory, facts, view, occupancy, cable))
      live.own_paths[cable] = std::move(*why);
    for (const PortId end : ends_of(cable)) add_end(inventory, facts, view, has_switch_password(options), end, live);
  }
  for (const auto& [host, why] : occupancy.busy)
    (why.kind == ErrorKind::job_running ? live.jobs_seen : live.jobs_unknown)[host] = why.message;
  return live;
}

}  // namespace starctl
