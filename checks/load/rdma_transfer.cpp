#include <algorithm>
#include <map>
#include <set>

#include "checks/load/transfer_findings.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

struct PortHistory {
  std::size_t whole = 0;
  const Trouble* own = nullptr;
  std::string narrow{};
  std::string why_not_gpu{};
  bool has_partner = false;
};

void add_side(const Inventory& inventory, const Transfer& transfer, bool starts, PortHistory& history) {
  const auto& own = starts ? transfer.record.starter : transfer.record.target;
  const auto& other = starts ? transfer.record.target : transfer.record.starter;
  if (own && own->trouble && own->trouble->is_local() &&
      (history.own == nullptr || history.own->kind == TroubleKind::unsupported))
    history.own = &*own->trouble;
  if (!transfer.is_whole()) return;
  ++history.whole;
  history.has_partner = history.has_partner || transfer.from != transfer.to;
  if (!own->why_not_gpu.empty()) history.why_not_gpu = own->why_not_gpu;
  if (own->mtu < other->mtu)
    history.narrow = fmt::format("its RDMA MTU is {}, and that of {} is {}", own->mtu,
                                 port_text(inventory, starts ? transfer.to : transfer.from), other->mtu);
}

void judge_history(const RdmaView& cluster, PortId port, const PortHistory& history, Findings& findings) {
  const DeviceId host = cluster.inventory[port].device;
  const auto& patterns = cluster.settings.patterns;
  const bool needs_partner = std::any_of(patterns.begin(), patterns.end(), [](Pattern each) {
    return each == Pattern::rail || each == Pattern::all_pairs;
  });
  if (history.own != nullptr && (history.own->kind != TroubleKind::unsupported || history.whole == 0))
    return report_trouble(findings.on(host, cluster.inventory[port].name), *history.own, "the port can be used");
  if (history.whole == 0 && !cluster.facts[host].lost && patterns == std::vector{Pattern::incast})
    return findings.on(port).skip("it was not chosen for the incast");
  if (cluster.facts[host].lost || history.whole == 0 || (needs_partner && !history.has_partner))
    return findings.on(port).error(
        why_unmeasured(cluster, host, "no transfer with another host's port completed, for want of a working partner"));
  if (!history.narrow.empty())
    return findings.on(port).fail("the MTU of its peers", history.narrow, "Give its interface the plane's MTU.");
  if (!history.why_not_gpu.empty())
    return findings.on(port).mistuned("transfers from GPU memory", "host memory was used: " + history.why_not_gpu);
  findings.on(port).pass(counted(history.whole, "transfer") + ", verified");
}

// No retry makes good data that arrived wrong.
void report_wrong_data(const RdmaView& cluster, Findings& findings, std::set<CableId>& reported) {
  if (std::any_of(reported.begin(), reported.end(), [&](CableId cable) { return cluster.inventory.is_trunk(cable); }))
    return;
  for (const Transfer& transfer : cluster.facts.load.transfers) {
    const Trouble* trouble = transfer.trouble();
    if (trouble == nullptr || trouble->kind != TroubleKind::wrong_data || reported.contains(cable_of(transfer.from)) ||
        !reported.insert(cable_of(transfer.to)).second)
      continue;
    findings.on(transfer.to)
        .located(false)
        .fail("the data that was sent",
              fmt::format("{}; it came from {}, and no retry tells which part spoilt it", trouble->message,
                          port_text(cluster.inventory, transfer.from)),
              trouble->remedy);
  }
}

void judge_rdma_transfer(const RdmaView& cluster, Findings& findings) {
  std::set<CableId> reported;
  for (const TransferClass& group : cluster.grades.classes)
    report_bad_transfers(cluster, group, Symptom::failed, findings, reported);
  report_wrong_data(cluster, findings, reported);
  std::map<PortId, PortHistory> histories;
  for (const Transfer& transfer : cluster.facts.load.transfers) {
    add_side(cluster.inventory, transfer, true, histories[transfer.from]);
    add_side(cluster.inventory, transfer, false, histories[transfer.to]);
  }
  for (const PortId port : rdma_ports_to_judge(cluster, findings)) {
    if (!reported.contains(cable_of(port))) judge_history(cluster, port, histories[port], findings);
  }
}

}  // namespace

Check rdma_transfer() {
  return {{.id = "rdma.transfer",
           .summary = "RDMA transfers to and from the port complete, with the right data",
           .reads = "Every transfer of the stage, and the retries against ports that are known to be good.",
           .why = "A wrong GID, MTU or memlock limit leaves a port up and every job on it dead.",
           .remedy = "Follow the remedy that the finding gives.",
           .is_essential = true},
          judge_rdma_transfer};
}

}  // namespace starctl::checks
