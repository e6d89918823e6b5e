#include "isolate/journal/journal_review.h"

#include "evidence/device_facts.h"
#include "isolate/journal/lapsed_isolations.h"

namespace starctl {
namespace {

// On InfiniBand, only a subnet scan can distinguish a disabled port from one that has no link.
bool may_be_shut(const Inventory& inventory, const ClusterFacts& facts, PortId port) {
  const Interface* interface = find_interface(inventory, port, facts[inventory.device_at(port)]);
  if (inventory.plane_of(port).transport == Transport::infiniband)
    return inventory.is_uplink(cable_of(port)) || (interface != nullptr && interface->state != LinkState::up);
  return interface != nullptr && interface->state == LinkState::disabled;
}

// Returns both ends of each cable that may be disabled, under every name that a finding may use.
std::vector<PortName> ports_that_may_be_shut(const Inventory& inventory, const ClusterFacts& facts) {
  std::vector<PortName> names;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (!may_be_shut(inventory, facts, port) && !may_be_shut(inventory, facts, peer_of(port))) continue;
    const DeviceFacts& own = facts[inventory.device_at(port)];
    const std::string& device = inventory.owner(port).name;
    names.push_back(name_port(inventory, port));
    if (const Interface* interface = find_interface(inventory, port, own)) names.push_back({device, interface->name});
    if (const RdmaPort* rdma = find_rdma_port(inventory, port, own)) names.push_back({device, rdma->name()});
  }
  return names;
}

}  // namespace

JournalReview::JournalReview(Fleet& fleet, const Inventory& inventory, std::string state_dir, bool tests_ports)
    : fleet_(fleet),
      inventory_(inventory),
      state_dir_(std::move(state_dir)),
      tests_ports_(tests_ports),
      at_start_(state_dir_.empty() ? FabricChanges{} : Journal::peek_fabric_changes(state_dir_, inventory.name)) {}

std::vector<std::string> JournalReview::conclude(const ClusterFacts& facts) const {
  if (state_dir_.empty()) return {};
  const auto history = Journal::peek(state_dir_, inventory_.name);
  const auto now = history ? Journal::peek_fabric_changes(state_dir_, inventory_.name) : history.error();
  if (!at_start_ || !now) {
    const Error& why = now ? at_start_.error() : now.error();
    Interference shut{{"starctl may have isolated it, but " + why.message, why.remedy},
                      ports_that_may_be_shut(inventory_, facts)};
    if (!shut.ports.empty() && !facts.interference) fleet_.record(std::move(shut));
    return {};
  }
  std::vector<std::string> messages;
  if (now->isolation_steps != at_start_->isolation_steps || now->devices_configured != at_start_->devices_configured ||
      (!tests_ports_ && now->ports_tested != at_start_->ports_tested)) {
    messages.emplace_back("another starctl changed the fabric during this run");
    fleet_.record(Interference{{messages.back(), "Run again."}});
  }
  if (fleet_.is_interrupted()) return messages;
  ActionRunner actions(fleet_, inventory_);
  const auto states = read_isolation_states(actions, inventory_, state_dir_,
                                            [&](DeviceId id) { return facts[id].login && !facts[id].lost; });
  for (const LapsedIsolation& lapsed : states.lapsed) messages.push_back(describe(lapsed));
  return messages;
}

}  // namespace starctl
