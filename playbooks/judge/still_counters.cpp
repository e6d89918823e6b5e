#include "playbooks/judge/still_counters.h"

#include <algorithm>
#include <set>

#include "diagnose/assessment.h"

namespace starctl {
namespace {

const Sampled* bytes_sent(const Inventory& inventory, const ClusterFacts& facts, PortId port, ReadKind read_kind) {
  const DeviceFacts& own = facts[inventory[port].device];
  const auto table = own.readings.find(read_kind);
  const Interface* interface =
      table != own.readings.end() && table->second ? find_interface(inventory, port, own) : nullptr;
  const LinkPort* read = interface != nullptr ? table->second->find(interface->name) : nullptr;
  return read != nullptr ? read->counter(LinkCounter::sent_bytes) : nullptr;
}

}  // namespace

bool has_not_moved(const Inventory& inventory, const ClusterFacts& facts, PortId port) {
  std::set<std::uint64_t> counts;
  for (const ReadKind read_kind : {ReadKind::health, ReadKind::sweep_start}) {
    const Sampled* sent = bytes_sent(inventory, facts, port, read_kind);
    if (sent != nullptr) counts.insert({sent->total, sent->total - sent->rise.value_or(0)});
  }
  const Sampled* after = bytes_sent(inventory, facts, port, ReadKind::after_sweep);
  return counts.size() == 1 && (after == nullptr || counts.contains(after->total));
}

std::vector<PortId> ports_owing_a_count(const RunPlan& plan, const ClusterFacts& facts) {
  const Inventory& inventory = plan.inventory;
  std::vector<PortId> ports;
  for (const DeviceId id : plan.scope.switches()) {
    for (const PortId port : inventory.ports_of(id)) {
      if (has_not_moved(inventory, facts, port)) ports.push_back(port);
    }
  }
  if (ports.empty()) return ports;
  auto hosts = plan.scope.hosts();
  std::erase_if(hosts, [&](DeviceId host) { return !facts[host].login; });
  const FabricFacts fabric = assess_fabric(SweepScope(inventory, plan.scope, facts, hosts), facts, {});
  std::erase_if(ports, [&](PortId port) {
    const PacketTally across = fabric.towards(peer_of(port)).both();
    return across.sent == across.lost;
  });
  return ports;
}

void mark_still_counters(const RunPlan& plan, const ClusterFacts& facts, FabricView& view) {
  const auto was_read_again = [](const DeviceFacts& device) { return device.readings.contains(ReadKind::after_sweep); };
  const auto was_cut_short = [&](const Stage& stage) {
    return stage.traits().probing == Probing::sweeps && facts.stages.at(stage.name) == StageEnd::interrupted;
  };
  if (std::ranges::none_of(facts.devices, was_read_again) || std::ranges::any_of(plan.playbook.stages, was_cut_short))
    return;
  for (const PortId port : ports_owing_a_count(plan, facts)) {
    const auto seen = view.placement.seen_of[index_of(port)];
    if (!seen || view.at(port) == nullptr || !was_read_again(facts[plan.inventory[port].device])) continue;
    LinkPort& marked = view.merged.emplace_back(*view.at(port));
    marked.standstill = Standstill::under_probes;
    view.details[index_of(*seen)] = &marked;
  }
}

}  // namespace starctl
