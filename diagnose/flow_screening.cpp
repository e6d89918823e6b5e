#include "diagnose/flow_screening.h"

#include "checks/fabric/swept_cables.h"

namespace starctl {
namespace {

// Many sites have no routes between rails, on purpose.
void screen_rails(const Inventory& inventory, const SweepEvidence& sweep, Screening& screening) {
  std::set<PlaneId> working_within_rails;
  for (const auto& [id, flow] : sweep.flows) {
    const PlaneId plane = inventory[cable_of(flow.from)].plane;
    const bool arrived = screening.arrived.contains(id) || flow.trace.plain_udp_passed;
    if (!same_rail(inventory, flow.from, flow.to)) {
      screening.rails_joined[plane] |= arrived;
    } else if (arrived) {
      working_within_rails.insert(plane);
    }
  }
  std::erase_if(screening.rails_joined,
                [&](const auto& entry) { return !entry.second && !working_within_rails.contains(entry.first); });
  for (const auto& [id, flow] : sweep.flows) {
    if (screening.has_separate_rails(inventory[cable_of(flow.from)].plane) && !same_rail(inventory, flow.from, flow.to))
      screening.set_aside.insert(id);
  }
}

// Finds the ports that receive no probes. A host's firewall looks like a cable that is dead in one direction, except
// that the replies to the host's own traces still arrive.
void screen_blocked_ports(const Inventory& inventory, const SweepEvidence& sweep, Screening& screening) {
  std::set<PortId> tried;
  std::set<PortId> reached;
  std::set<PortId> answered;
  std::set<PlaneId> working;
  std::set<PortId> sent_far;
  for (const auto& [id, flow] : sweep.flows) {
    if (flow.trace.hops.size() > 1) sent_far.insert(flow.from);
  }
  for (const auto& [id, flow] : sweep.flows) {
    if (screening.set_aside.contains(id)) continue;
    tried.insert(flow.to);
    // If ordinary UDP reaches the port, then RoCE is dropped in the network and not by the host.
    if (screening.arrived.contains(id) || flow.trace.plain_udp_passed) {
      reached.insert(flow.to);
      working.insert(inventory[cable_of(flow.to)].plane);
    }
    const auto& hops = flow.trace.hops;
    // A reply from the leaf does not prove that it forwards, so it counts only if no trace from this port got further.
    const bool last_hop_answered =
        !hops.empty() && hops.back().has_value() && (hops.size() > 1 || !sent_far.contains(flow.from));
    if (flow.trace.round_trip || last_hop_answered) answered.insert(flow.from);
  }
  std::set<PortId> blocked;
  for (const PortId port : tried) {
    if (reached.contains(port) || (!answered.contains(port) && working.contains(inventory[cable_of(port)].plane)))
      continue;
    blocked.insert(port);
    screening.obstacles[port] = {answered.contains(port)
                                     ? "no probe gets into the host's port, although replies to its own traces do"
                                     : "no probe arrived anywhere in the plane",
                                 "Check the host's firewall and rp_filter, and the routes to it. Use --probe-port to "
                                 "probe on one allowed UDP port."};
  }
  for (const auto& [id, flow] : sweep.flows) {
    if (blocked.contains(flow.to)) screening.set_aside.insert(id);
  }
}

void note_obstacles(const CountRecord& count, const TracedFlow& flow, Screening& screening) {
  if (!count.send_error.empty()) screening.obstacles[flow.from] = {count.send_error};
  if (count.receiver_drops > 0) {
    screening.obstacles[flow.to] = {"the host was too busy to read its probes",
                                    "Lower the sweep's `rate` in a playbook, or raise net.core.rmem_max."};
  }
  if (count.on_other_interface > 0) {
    screening.obstacles[flow.to] = {"probes for this port came in on another one",
                                    "Set arp_ignore=1 and arp_announce=2 on the host, and check for crossed cables."};
  }
}

}  // namespace

Screening screen_flows(const Inventory& inventory, const SweepEvidence& sweep) {
  Screening screening{.arrived = checks::arrived_flows(sweep)};
  screen_rails(inventory, sweep, screening);
  std::set<PortId> reaching_some;
  for (const FlowId id : screening.arrived) reaching_some.insert(sweep.flows.at(id).from);
  for (const auto& [id, flow] : sweep.flows) {
    if (flow.trace.error.empty() || !screening.set_aside.insert(id).second) continue;
    if (flow.trace.has_no_route) screening.without_route.insert(id);
    if (flow.trace.has_no_route && reaching_some.contains(flow.from)) continue;
    screening.obstacles[flow.from] = {
        flow.trace.error, "Give each rail a routing table and a rule for its source address, and let UDP out."};
  }
  screen_blocked_ports(inventory, sweep, screening);
  for (const auto& [id, flow] : sweep.flows) {
    if (flow.has_unknown_member) screening.set_aside.insert(id);
  }
  for (const CountRecord& count : sweep.counts) {
    if (!screening.set_aside.contains(count.flow)) note_obstacles(count, sweep.flows.at(count.flow), screening);
  }
  return screening;
}

// If the receiver dropped packets in a round, all its counts are ignored. Keeping only the clean ones would hide loss.
bool is_cable_evidence(const CountRecord& count) {
  return count.sent > 0 && count.receiver_drops == 0 && count.on_other_interface == 0;
}

bool has_known_path(const CountRecord& count, const SweepEvidence& sweep) {
  const auto moved_in = sweep.flows.at(count.flow).moved_in;
  return !moved_in || count.round < *moved_in;
}

}  // namespace starctl
