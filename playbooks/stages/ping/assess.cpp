#include "core/disjoint_paths.h"
#include "core/escape.h"
#include "diagnose/address_book.h"
#include "playbooks/stages/ping/stage.h"

namespace starctl {

namespace {

std::string hop_text(const Inventory& inventory, const Hop& hop, const std::optional<IpAddress>& address) {
  if (hop.ingress) return inventory.target_of(*hop.ingress);
  if (hop.device) return percent_encode(inventory[*hop.device].name);
  return address ? to_string(*address) : "*";
}

// For each pair, those of its flows that answered and take disjoint paths.
std::vector<FlowRow> path_table(const std::vector<FlowRow>& flows) {
  std::map<std::array<std::string, 4>, std::vector<const FlowRow*>> of_pair;
  for (const FlowRow& flow : flows) {
    if (flow.round_trip) of_pair[{flow.from.device, flow.from.port, flow.to.device, flow.to.port}].push_back(&flow);
  }
  std::vector<FlowRow> table;
  for (const auto& [pair, own] : of_pair) {
    std::vector<HopNames> paths;
    for (const FlowRow* flow : own) paths.push_back(flow->path);
    for (const std::size_t place : disjoint_paths(paths)) table.push_back(*own[place]);
  }
  return table;
}

std::vector<FlowRow> flow_rows(const Inventory& inventory, const ClusterFacts& facts) {
  const AddressBook book(inventory, facts);
  std::vector<FlowRow> rows;
  std::map<FlowId, DirectionTally> packets;
  for (const CountRecord& count : facts.sweep.counts)
    (count.ip_bytes > kSmallProbeBytes ? packets[count.flow].large : packets[count.flow].small) +=
        {count.sent, count.sent - count.received};
  for (const auto& [id, flow] : facts.sweep.flows) {
    FlowRow& row = rows.emplace_back(FlowRow{name_port(inventory, flow.from),
                                             name_port(inventory, flow.to),
                                             flow.carrier,
                                             flow.trace.real_source_port,
                                             flow.trace.round_trip,
                                             {},
                                             packets[id]});
    const auto hops = book.hops_of(flow);
    for (std::size_t i = 0; i < hops.size(); ++i)
      row.path.push_back(hop_text(inventory, hops[i], i < flow.trace.hops.size() ? flow.trace.hops[i] : std::nullopt));
    for (const PortId entry : flow.forwarded) row.path.push_back(inventory.target_of(entry));
  }
  return rows;
}

}  // namespace

PingView PingStage::assess(Assessment& run) const {
  auto rows = flow_rows(run.cluster.inventory, run.cluster.facts);
  run.result.measurements.flows = table ? path_table(rows) : std::move(rows);
  return {run.cluster, max_loss};
}

}  // namespace starctl
