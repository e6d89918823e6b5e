#include "playbooks/judge/sweep_digest.h"

#include "devices/linux/linux_routes.h"

namespace starctl {

bool digest_sweep(const Inventory& inventory, const ProbePort& record, SweepEvidence& sweep) {
  const auto port = find_named_port(inventory, record.port);
  if (!port) return false;
  sweep.ports[*port] = record.error;
  if (record.why_not_verbs) sweep.without_verbs[*port] = *record.why_not_verbs;
  if (record.address) sweep.addresses[*port] = {record.interface, *record.address};
  return true;
}

bool digest_sweep(const Inventory& inventory, TraceRecord record, SweepEvidence& sweep) {
  const auto from = find_named_port(inventory, record.from);
  const auto to = find_named_port(inventory, record.to);
  const auto forwarded = find_named_ports(inventory, record.forwarded);
  if (!from || !to || !forwarded) return false;
  const FlowId id = record.trace.flow;
  sweep.flows[id] = {.from = *from,
                     .to = *to,
                     .trace = std::move(record.trace),
                     .carrier = record.carrier,
                     .forwarded = *forwarded,
                     .round = sweep.counts.empty() ? 0 : sweep.counts.back().round + 1,
                     .has_unknown_member = bond_members_of(inventory, sweep, *from).size() > 1 ||
                                           bond_members_of(inventory, sweep, *to).size() > 1,
                     .source_port = record.source_port,
                     .destination_port = record.destination_port,
                     .planned_hops = record.planned_hops};
  return true;
}

bool digest_sweep(const Inventory& inventory, const PathRecord& record, SweepEvidence& sweep) {
  const auto flow = sweep.flows.find(record.flow);
  if (flow == sweep.flows.end()) return false;
  auto& entries = flow->second.entries;
  entries.resize(record.entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!record.entries[i]) continue;
    entries[i] = find_named_port(inventory, *record.entries[i]);
    if (!entries[i]) return false;
  }
  flow->second.method = record.method;
  return true;
}

bool digest_sweep(const Inventory& inventory, const BondMembersRecord& record, SweepEvidence& sweep) {
  const auto flow = sweep.flows.find(record.flow);
  const auto from = find_named_port(inventory, record.from);
  const auto to = find_named_port(inventory, record.to);
  if (flow == sweep.flows.end() || !from || !to) return false;
  flow->second.from = *from;
  flow->second.to = *to;
  flow->second.has_unknown_member = false;
  flow->second.planned_hops = 0;
  return true;
}

bool digest_sweep(const Inventory& /*inventory*/, const MovedFlows& record, SweepEvidence& sweep) {
  for (const FlowId id : record.flows) {
    if (!sweep.flows.contains(id)) return false;
    auto& moved_in = sweep.flows.at(id).moved_in;
    moved_in = moved_in.value_or(record.round);
  }
  return true;
}

bool digest_sweep(const Inventory& inventory, const RouteCapture& record, SweepEvidence& sweep) {
  const auto device = inventory.find_device(record.device);
  if (!device) return false;
  if (auto ranges = read_route_tables(record.items)) sweep.route_tables[*device] = std::move(*ranges);
  return true;
}

bool digest_sweep(const Inventory& /*inventory*/, const EarlierFailures& record, SweepEvidence& sweep) {
  sweep.earlier_failures = record.flows;
  return true;
}

bool digest_sweep(const Inventory& inventory, const SweepSummary& record, SweepEvidence& sweep) {
  sweep.summary = record;
  return find_named_ports(inventory, record.unexplained).has_value();
}

}  // namespace starctl
