#include "playbooks/judge/measurements.h"

#include <map>

#include "core/disjoint_paths.h"
#include "core/escape.h"
#include "diagnose/address_book.h"

namespace starctl {
namespace {

void add_collective_rows(const Inventory& inventory, const CollectiveRun& run, Measurements& all) {
  const auto figures = run.figures();
  for (std::size_t i = 0; i < figures.size(); ++i) {
    CollectiveRow& row = all.collectives.emplace_back(
        CollectiveRow{run.carrier, {}, run.ranks(), run.members.front().rails.size(), figures[i]});
    row.first_rails = run.members.front().rails;
    for (const Member& member : run.members) {
      row.hosts.push_back(inventory[member.host].name);
      row.waits.push_back(member.report->timings[i].waits);
    }
  }
  for (const Member& member : run.members) {
    if (!member.report) continue;
    all.detours.insert(all.detours.end(), member.report->detours.begin(), member.report->detours.end());
    for (const DelayCell& cell : member.report->cells)
      all.delays.push_back({name_port(inventory, run.members[cell.from].rails[cell.rail]),
                            name_port(inventory, member.rails[cell.rail]), cell});
  }
}

std::string hop_text(const Inventory& inventory, const Hop& hop, const std::optional<IpAddress>& address) {
  if (hop.ingress) return inventory.target_of(*hop.ingress);
  if (hop.device) return percent_encode(inventory[*hop.device].name);
  return address ? to_string(*address) : "*";
}

}  // namespace

Measurements measurements_of(const Inventory& inventory, const LoadEvidence& load) {
  Measurements all{.transfers = load.transfers};
  for (const CollectiveRun& run : load.collectives) add_collective_rows(inventory, run, all);
  for (const auto& [host, records] : load.storage)
    all.storage.insert(all.storage.end(), records.begin(), records.end());
  for (const auto& [host, soak] : load.soak) all.soak.push_back({inventory[host].name, soak.lasted(), soak.total()});
  for (const auto& [host, soak] : load.soak) {
    for (const SoakSpell& spell : soak.spells)
      all.detours.insert(all.detours.end(), spell.detours.begin(), spell.detours.end());
  }
  return all;
}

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

}  // namespace starctl
