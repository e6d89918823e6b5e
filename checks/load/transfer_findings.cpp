#include "checks/load/transfer_findings.h"

#include <algorithm>
#include <map>

#include "core/text.h"

namespace starctl::checks {
namespace {

class ClassReport {
 public:
  ClassReport(const RdmaView& cluster, const TransferClass& group, Symptom symptom, Findings& findings,
              std::set<CableId>& reported)
      : cluster_(cluster),
        inventory_(cluster.inventory),
        group_(group),
        symptom_(symptom),
        findings_(findings),
        reported_(reported) {}

  void write() {
    for (const auto& [part, attempts] : group_.blame.convicted) convict(id_at<PortId>(part), attempts);
    std::map<std::pair<PortId, PortId>, std::vector<std::size_t>> pairs;
    for (const std::size_t i : group_.blame.open)
      pairs[{group_.transfers[i]->from, group_.transfers[i]->to}].push_back(i);
    for (std::size_t i = 0; i < group_.attempts.size(); ++i) {
      const Transfer& transfer = *group_.transfers[i];
      if (transfer.record.is_retry && group_.attempts[i].is_good) good_alone_.emplace(transfer.from, transfer.to);
    }
    for (const auto& [pair, attempts] : pairs) {
      if (shows_symptom(attempts.back())) report_pair(attempts);
    }
  }

 private:
  bool shows_symptom(std::size_t i) const { return group_.transfers[i]->is_whole() == (symptom_ == Symptom::slow); }
  std::string expected() const {
    return symptom_ == Symptom::slow ? group_.expected : "a " + describe(group_.spec) + " completes";
  }
  std::string remedy_for(std::size_t i) const {
    return symptom_ == Symptom::slow ? "" : group_.transfers[i]->trouble()->remedy;
  }
  PortId host_end_of(PortId port) const {
    return inventory_.owner(peer_of(port)).is_host() && !inventory_.owner(port).is_host() ? peer_of(port) : port;
  }

  std::string outcome_of(std::size_t i) const {
    const Transfer& transfer = *group_.transfers[i];
    if (!transfer.is_whole()) return transfer.trouble()->message;
    return fmt::format("{}: {}{}", describe(group_.spec), describe_score(group_.spec, score_of(transfer)),
                       group_.is_loopback ? ""
                                          : fmt::format(" from {} to {}", port_text(inventory_, transfer.from),
                                                        port_text(inventory_, transfer.to)));
  }

  // A bond is measured as one port, and its hash chooses the leg.
  std::vector<std::string> other_legs_of(PortId port) const {
    const DeviceFacts& facts = cluster_.facts[inventory_[port].device];
    const auto bond_of = [&](PortId each) {
      const Interface* interface = find_interface(inventory_, each, facts);
      return interface != nullptr && interface->addresses.empty() ? interface->master : "";
    };
    std::vector<std::string> legs;
    if (!inventory_.owner(port).is_host() || bond_of(port).empty()) return legs;
    for (const PortId other : inventory_.ports_of(inventory_[port].device)) {
      if (other != port && bond_of(other) == bond_of(port)) legs.push_back(inventory_[other].name);
    }
    return legs;
  }

  // A loopback crosses the NIC and its PCIe but not the cable. Empty where there was none to tell by.
  std::optional<bool> is_loopback_good(PortId port) const {
    std::optional<bool> good;
    for (const TransferClass& other : cluster_.grades.classes) {
      if (!other.is_loopback || other.spec.measure != group_.spec.measure || other.spec.bytes != group_.spec.bytes ||
          other.spec.operation != group_.spec.operation)
        continue;
      if (other.blame.convicted.contains(index_of(port))) return false;
      if (other.blame.cleared.contains(index_of(port))) good = true;
    }
    return good;
  }

  void convict(PortId part, const std::vector<std::size_t>& attempts) {
    if (!shows_symptom(attempts.front()) || !reported_.insert(cable_of(part)).second) return;
    const PortId port = group_.is_loopback ? part : host_end_of(part);
    // What the partner says of this port names it.
    const auto telling = std::find_if(attempts.begin(), attempts.end(), [&](std::size_t i) {
      return shows_symptom(i) && group_.transfers[i]->to == port;
    });
    const auto other_way = group_.blame.convicted.find(index_of(peer_of(part)));
    std::size_t shown = telling == attempts.end() ? attempts.front() : *telling;
    if (telling == attempts.end() && other_way != group_.blame.convicted.end() &&
        shows_symptom(other_way->second.front()))
      shown = other_way->second.front();
    std::string observed = outcome_of(shown);
    if (group_.is_loopback)
      return findings_.on(inventory_[port].device, inventory_[port].name).fail(expected(), observed, remedy_for(shown));

    observed += fmt::format("; likewise in {} whose other parts are known to be good",
                            counted(attempts.size(), "try", "tries"));
    if (group_.is_directed() && group_.blame.cleared.contains(index_of(peer_of(part))))
      observed += ", and only towards " + inventory_.owner(part).name;
    if (std::none_of(attempts.begin(), attempts.end(), [&](std::size_t i) { return group_.attempts[i].is_path_known; }))
      observed += ", unless it is a trunk that all of them cross";
    const auto loopback = symptom_ == Symptom::slow ? is_loopback_good(port) : std::nullopt;
    if (loopback == false)
      return findings_.on(inventory_[port].device, inventory_[port].name)
          .fail(expected(), observed + "; its loopback is slow too, so it is the NIC or its PCIe",
                "See rdma.loopback.");
    if (const auto legs = other_legs_of(port); !legs.empty())
      return findings_.on(port).located(false).fail(
          expected(),
          fmt::format("{}; it shares a bond with {}, so it may be any leg's cable", observed, join(legs, ", ")),
          remedy_for(shown));
    findings_.on(port).fail(
        expected(), observed + (loopback ? "; its loopback is normal, so it is the cable or a port at its ends" : ""),
        remedy_for(shown));
  }

  bool may_cross_convicted_trunk(const Transfer& transfer) const {
    return !transfer.trunks &&
           std::any_of(group_.blame.convicted.begin(), group_.blame.convicted.end(),
                       [&](const auto& entry) { return inventory_.is_trunk(cable_of(id_at<PortId>(entry.first))); });
  }

  void report_pair(const std::vector<std::size_t>& attempts) {
    const std::size_t last = attempts.back();
    const Transfer& transfer = *group_.transfers[last];
    const auto suspects = group_.blame.suspects_in(group_.attempts[last]);
    if (may_cross_convicted_trunk(transfer)) return;
    const bool went_well_alone = good_alone_.contains({transfer.from, transfer.to}) && suspects.empty();
    // Flows that share a trunk or a processor slow each other, which is no part's fault.
    if (went_well_alone && symptom_ == Symptom::slow) return;
    const PortId port =
        suspects.empty() || group_.is_loopback ? transfer.from : host_end_of(id_at<PortId>(suspects.front()));
    // A warning leaves the cable open to a failure from another pair.
    if (reported_.contains(cable_of(port))) return;
    if (went_well_alone && transfer.trouble()->kind != TroubleKind::wrong_data)
      return findings_.on(port).warn(expected(), outcome_of(last) + "; it did not recur", remedy_for(last));
    if (symptom_ == Symptom::slow && attempts.size() == 1 && !transfer.record.is_retry) {
      return findings_.on(port).error(
          {outcome_of(last) + ", and it was not tried again", "Run again with fewer hosts."});
    }
    reported_.insert(cable_of(port));
    std::vector<std::string> names;
    names.reserve(suspects.size());
    for (const std::size_t part : suspects) names.push_back(inventory_.describe(cable_of(id_at<PortId>(part))));
    findings_.on(port)
        .located(suspects.size() == 1)
        .fail(expected(),
              outcome_of(last) + (suspects.empty()
                                      ? "; both ports are good with others, so it is the way between them"
                                      : "; too few good partners tell which is at fault of " + join(names, " and ")),
              remedy_for(last));
  }

  const RdmaView& cluster_;
  const Inventory& inventory_;
  const TransferClass& group_;
  Symptom symptom_;
  Findings& findings_;
  std::set<CableId>& reported_;
  std::set<std::pair<PortId, PortId>> good_alone_;
};

// A trunk that is planned slower than the hosts sets the pace of a transfer across it.
bool is_narrower(const Inventory& inventory, PortId trunk, const Transfer& transfer) {
  const auto speed = inventory.planned_speed(cable_of(trunk));
  return speed && speed < inventory.planned_speed(cable_of(transfer.from));
}

struct BestTransfer {
  const TransferClass* group = nullptr;
  const Transfer* transfer = nullptr;
};

// Of several classes, one that falls short; or else the most telling, which is the best.
void keep_best(const TransferClass& group, const Transfer& transfer, BestTransfer& best) {
  const auto merit = [](const TransferClass& of, const Transfer& each) {
    return std::pair(!of.shortfall.empty(), score_of(each));
  };
  if (best.group == nullptr || merit(group, transfer) > merit(*best.group, *best.transfer)) best = {&group, &transfer};
}

void keep_for_its_parts(const Inventory& inventory, const TransferClass& group, const Transfer& transfer,
                        std::map<PortId, BestTransfer>& best) {
  bool speaks_of_hosts = true;
  for (const PortId trunk : transfer.trunks.value_or(std::vector<PortId>())) {
    keep_best(group, transfer, best[ends_of(cable_of(trunk))[0]]);
    speaks_of_hosts = speaks_of_hosts && !is_narrower(inventory, trunk, transfer);
  }
  if (!speaks_of_hosts) return;
  for (const PortId port : {transfer.from, transfer.to}) keep_best(group, transfer, best[port]);
}

void report_best(const RdmaView& cluster, PortId port, const BestTransfer& best, Findings& findings) {
  const auto& latency = best.transfer->record.starter->latency;
  const bool is_trunk = cluster.inventory.is_trunk(cable_of(port));
  std::string observed =
      fmt::format("{}: {}", describe(best.group->spec), describe_score(best.group->spec, score_of(*best.transfer)));
  if (latency) observed += ", p99 " + as_time(latency->p99);
  if (!is_trunk && is_software_port(cluster, port)) observed += " (Soft-RoCE)";
  const DeviceId host = cluster.inventory[best.transfer->from].device;
  const auto most = cluster.profile_of(host).load.max_latency_us;
  if (latency && most && best.group->spec.bytes <= 64 && latency->p99 > Micros(*most))
    return findings.on(port).fail(fmt::format("p99 of at most {} us", *most), observed);
  if (best.group->shortfall.empty()) return findings.on(port).pass(observed);
  if (is_trunk && !is_narrower(cluster.inventory, port, *best.transfer)) return;
  observed += ", and most of its kind fall short too";
  // Tuning does not cost half of a link.
  if (score_of(*best.transfer) < best.group->floor / 2) return findings.on(port).fail(best.group->shortfall, observed);
  findings.on(port).mistuned(best.group->shortfall, observed);
}

}  // namespace

void report_bad_transfers(const RdmaView& cluster, const TransferClass& group, Symptom symptom, Findings& findings,
                          std::set<CableId>& reported) {
  ClassReport(cluster, group, symptom, findings, reported).write();
}

void judge_speeds(const RdmaView& cluster, Findings& findings,
                  const std::function<bool(const TransferClass&)>& is_wanted) {
  std::set<CableId> reported;
  std::map<PortId, BestTransfer> best;
  for (const TransferClass& group : cluster.grades.classes) {
    if (!is_wanted(group)) continue;
    report_bad_transfers(cluster, group, Symptom::slow, findings, reported);
    for (std::size_t i = 0; i < group.attempts.size(); ++i) {
      if (!group.attempts[i].is_good) continue;
      const Transfer& transfer = *group.transfers[i];
      keep_for_its_parts(cluster.inventory, group, transfer, best);
    }
  }
  for (const PortId port : rdma_ports_to_judge(cluster, findings)) {
    if (!best.contains(port) && !reported.contains(cable_of(port))) findings.on(port).skip("not measured");
  }
  for (const auto& [port, transfer] : best) {
    if (!reported.contains(cable_of(port))) report_best(cluster, port, transfer, findings);
  }
}

}  // namespace starctl::checks
