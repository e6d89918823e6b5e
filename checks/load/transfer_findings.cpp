#include "checks/load/transfer_findings.h"

#include <algorithm>
#include <map>

#include "evidence/device_facts.h"

namespace starctl::checks {
namespace {

// Reports the faulty parts of one TransferClass, and then the bad pairs of ports that no faulty part explains.
struct ClassReport {
  const RdmaView& cluster;
  const TransferClass& group;
  Symptom symptom;
  Findings& findings;
  std::set<CableId>& reported;
  const Inventory& inventory = cluster.inventory;
  std::set<std::pair<PortId, PortId>> good_on_retry{};  // the pairs of ports whose retry was good

  void write() {
    for (const auto& [part, attempts] : group.localization.faulty) report_faulty_part(id_at<PortId>(part), attempts);
    std::map<std::pair<PortId, PortId>, std::vector<std::size_t>> pairs;
    for (const std::size_t i : group.localization.open)
      pairs[{group.transfers[i]->from, group.transfers[i]->to}].push_back(i);
    for (std::size_t i = 0; i < group.attempts.size(); ++i) {
      const Transfer& transfer = *group.transfers[i];
      if (transfer.record.is_retry && group.attempts[i].is_good) good_on_retry.emplace(transfer.from, transfer.to);
    }
    for (const auto& [pair, attempts] : pairs) {
      if (shows_symptom(attempts.back())) report_pair(attempts);
    }
  }

  bool shows_symptom(std::size_t i) const { return group.transfers[i]->is_complete() == (symptom == Symptom::slow); }
  std::string expected() const {
    return symptom == Symptom::slow ? group.expected : "a " + describe(group.spec) + " completes";
  }
  std::string remedy_for(std::size_t i) const {
    return symptom == Symptom::slow ? "" : group.transfers[i]->agent_error()->remedy;
  }
  PortId host_end_of(PortId port) const {
    return inventory.owner(peer_of(port)).is_host() && !inventory.owner(port).is_host() ? peer_of(port) : port;
  }

  std::string outcome_of(std::size_t i) const {
    const Transfer& transfer = *group.transfers[i];
    if (!transfer.is_complete()) return transfer.agent_error()->message;
    return fmt::format("{}: {}{}", describe(group.spec), describe_score(group.spec, score_of(transfer)),
                       group.is_loopback ? ""
                                         : fmt::format(" from {} to {}", port_text(inventory, transfer.from),
                                                       port_text(inventory, transfer.to)));
  }

  // A bond is measured as one port, and its hash chooses the member link.
  std::vector<std::string> other_bond_members(PortId port) const {
    const DeviceFacts& facts = cluster.facts[inventory[port].device];
    const auto bond_of = [&](PortId each) {
      const Interface* interface = find_interface(inventory, each, facts);
      return interface != nullptr && interface->addresses.empty() ? interface->master : "";
    };
    std::vector<std::string> members;
    if (!inventory.owner(port).is_host() || bond_of(port).empty()) return members;
    for (const PortId other : inventory.ports_of(inventory[port].device)) {
      if (other != port && bond_of(other) == bond_of(port)) members.push_back(inventory[other].name);
    }
    return members;
  }

  // A loopback crosses the NIC and its PCIe link but not the cable. Empty if no loopback gave an answer.
  std::optional<bool> is_loopback_good(PortId port) const {
    std::optional<bool> good;
    for (const TransferClass& other : cluster.grades.classes) {
      if (!other.is_loopback || other.spec.measure != group.spec.measure || other.spec.bytes != group.spec.bytes ||
          other.spec.operation != group.spec.operation)
        continue;
      if (other.localization.faulty.contains(index_of(port))) return false;
      if (other.localization.cleared.contains(index_of(port))) good = true;
    }
    return good;
  }

  void report_faulty_part(PortId part, const std::vector<std::size_t>& attempts) {
    if (!shows_symptom(attempts.front()) || !reported.insert(cable_of(part)).second) return;
    const PortId port = group.is_loopback ? part : host_end_of(part);
    // Prefer a transfer towards this port, because the sender's error message names the port.
    const auto incoming = std::ranges::find_if(
        attempts, [&](std::size_t i) { return shows_symptom(i) && group.transfers[i]->to == port; });
    const auto other_way = group.localization.faulty.find(index_of(peer_of(part)));
    std::size_t shown = incoming == attempts.end() ? attempts.front() : *incoming;
    if (incoming == attempts.end() && other_way != group.localization.faulty.end() &&
        shows_symptom(other_way->second.front()))
      shown = other_way->second.front();
    std::string observed = outcome_of(shown);
    if (group.is_loopback)
      return findings.on(inventory[port].device, inventory[port].name).fail(expected(), observed, remedy_for(shown));

    observed += fmt::format("; the same happened in {} whose other parts are known to be good",
                            counted(attempts.size(), "try", "tries"));
    if (group.is_directed() && group.localization.cleared.contains(index_of(peer_of(part))))
      observed += ", and only towards " + inventory.owner(part).name;
    if (std::ranges::none_of(attempts, [&](std::size_t i) { return group.attempts[i].is_path_known; }))
      observed += ", unless the fault is on an inter-switch link that all of them cross";
    const auto loopback = symptom == Symptom::slow ? is_loopback_good(port) : std::nullopt;
    if (loopback == false)
      return findings.on(inventory[port].device, inventory[port].name)
          .fail(expected(), observed + "; its loopback is slow too, so it is the NIC or its PCIe",
                "See rdma.loopback.");
    if (const auto members = other_bond_members(port); !members.empty())
      return findings.on(port).located(false).fail(
          expected(),
          fmt::format("{}; it shares a bond with {}, so the fault may be in any member's cable", observed,
                      join(members, ", ")),
          remedy_for(shown));
    findings.on(port).fail(
        expected(), observed + (loopback ? "; its loopback is normal, so it is the cable or a port at its ends" : ""),
        remedy_for(shown));
  }

  bool may_cross_faulty_uplink(const Transfer& transfer) const {
    return !transfer.uplinks && std::ranges::any_of(group.localization.faulty, [&](const auto& entry) {
      return inventory.is_uplink(cable_of(id_at<PortId>(entry.first)));
    });
  }

  void report_pair(const std::vector<std::size_t>& attempts) {
    const std::size_t last = attempts.back();
    const Transfer& transfer = *group.transfers[last];
    const auto suspects = group.localization.suspects_in(group.attempts[last]);
    if (may_cross_faulty_uplink(transfer)) return;
    const bool retry_was_good = good_on_retry.contains({transfer.from, transfer.to}) && suspects.empty();
    // Flows that share an uplink or a CPU slow each other down, which is not a fault.
    if (retry_was_good && symptom == Symptom::slow) return;
    const PortId port =
        suspects.empty() || group.is_loopback ? transfer.from : host_end_of(id_at<PortId>(suspects.front()));
    // A warning does not mark the cable as reported, so another pair can still fail it.
    if (reported.contains(cable_of(port))) return;
    if (retry_was_good && transfer.agent_error()->kind != AgentErrorKind::wrong_data)
      return findings.on(port).warn(expected(), outcome_of(last) + "; it did not recur", remedy_for(last));
    if (symptom == Symptom::slow && attempts.size() == 1 && !transfer.record.is_retry)
      return findings.on(port).error(
          {outcome_of(last) + ", and it was not tried again", "Run again with fewer hosts."});
    reported.insert(cable_of(port));
    std::vector<std::string> names;
    names.reserve(suspects.size());
    for (const std::size_t part : suspects) names.push_back(inventory.describe(cable_of(id_at<PortId>(part))));
    findings.on(port)
        .located(suspects.size() == 1)
        .among(names)
        .fail(expected(),
              outcome_of(last) +
                  (suspects.empty()
                       ? "; both ports are good with others, so the fault is on the path between them"
                       : "; there are too few good partners to choose among the suspects: " + join(names, " and ")),
              remedy_for(last));
  }
};

// An inter-switch link that is planned slower than the host links limits the transfers across it.
bool is_narrower(const Inventory& inventory, PortId uplink, const Transfer& transfer) {
  const auto speed = inventory.planned_speed(cable_of(uplink));
  return speed && speed < inventory.planned_speed(cable_of(transfer.from));
}

struct BestTransfer {
  const TransferClass* group = nullptr;
  const Transfer* transfer = nullptr;
};

// Chooses the transfer to report. It prefers a class whose median misses the required rate, and then the best score.
void keep_best(const TransferClass& group, const Transfer& transfer, BestTransfer& best) {
  const auto precedence = [](const TransferClass& of, const Transfer& each) {
    return std::pair(!of.shortfall.empty(), score_of(each));
  };
  if (best.group == nullptr || precedence(group, transfer) > precedence(*best.group, *best.transfer))
    best = {&group, &transfer};
}

void keep_best_for_each_port(const Inventory& inventory, const TransferClass& group, const Transfer& transfer,
                             std::map<PortId, BestTransfer>& best) {
  bool measures_hosts = true;
  for (const PortId uplink : transfer.uplinks.value_or(std::vector<PortId>())) {
    keep_best(group, transfer, best[ends_of(cable_of(uplink))[0]]);
    measures_hosts = measures_hosts && !is_narrower(inventory, uplink, transfer);
  }
  if (!measures_hosts) return;
  for (const PortId port : {transfer.from, transfer.to}) keep_best(group, transfer, best[port]);
}

void report_best(const RdmaView& cluster, PortId port, const BestTransfer& best, Findings& findings) {
  const auto& latency = best.transfer->record.starter->latency;
  const bool is_uplink = cluster.inventory.is_uplink(cable_of(port));
  std::string observed =
      fmt::format("{}: {}", describe(best.group->spec), describe_score(best.group->spec, score_of(*best.transfer)));
  if (latency) observed += ", p99 " + as_time(latency->p99);
  if (!is_uplink && is_software_port(cluster, port)) observed += " (Soft-RoCE)";
  const DeviceId host = cluster.inventory[best.transfer->from].device;
  const auto most = cluster.profile_of(host).load.max_latency_us;
  if (latency && most && best.group->spec.bytes <= 64 &&
      latency->p99 > std::chrono::duration<double, std::micro>(*most))
    return findings.on(port).fail(fmt::format("p99 of at most {} us", *most), observed);
  if (best.group->shortfall.empty()) return findings.on(port).pass(observed);
  if (is_uplink && !is_narrower(cluster.inventory, port, *best.transfer)) return;
  observed += ", and most similar ports fall short too";
  // Poor tuning cannot explain less than half of the required bandwidth.
  if (score_of(*best.transfer) < best.group->floor / 2) return findings.on(port).fail(best.group->shortfall, observed);
  findings.on(port).mistuned(best.group->shortfall, observed);
}

}  // namespace

void report_bad_transfers(const RdmaView& cluster, const TransferClass& group, Symptom symptom, Findings& findings,
                          std::set<CableId>& reported) {
  ClassReport{cluster, group, symptom, findings, reported}.write();
}

Judgement<RdmaView> judge_speeds(bool (*is_wanted)(const TransferClass&)) {
  return [is_wanted](const RdmaView& cluster, Findings& findings) {
    std::set<CableId> reported;
    std::map<PortId, BestTransfer> best;
    for (const TransferClass& group : cluster.grades.classes) {
      if (!is_wanted(group)) continue;
      report_bad_transfers(cluster, group, Symptom::slow, findings, reported);
      for (std::size_t i = 0; i < group.attempts.size(); ++i) {
        if (group.attempts[i].is_good) keep_best_for_each_port(cluster.inventory, group, *group.transfers[i], best);
      }
    }
    for (const PortId port : rdma_ports_to_judge(cluster, findings)) {
      if (!best.contains(port) && !reported.contains(cable_of(port))) findings.on(port).skip("not measured");
    }
    for (const auto& [port, transfer] : best) {
      if (!reported.contains(cable_of(port))) report_best(cluster, port, transfer, findings);
    }
  };
}

}  // namespace starctl::checks
