#include "playbooks/stages/rdma/retries.h"

#include <algorithm>
#include <map>
#include <set>

#include "evidence/device_facts.h"
#include "probes/load/pairings.h"

// Finds the part that makes an RDMA transfer slow, by choosing which transfers to run next.
//
// A transfer crosses several parts: the sender's port, any uplinks, and the receiver's port. One slow transfer cannot
// say which of them is at fault. The grading in checks/load/ clears every part that a good transfer crossed, and
// counts the other parts of each bad transfer as suspects. For each suspect, this file picks the two transfers that
// cross it and as few other suspects as possible, preferring those whose path is known. If such a transfer is slow
// too, the suspect is the cause. If it is fast, the suspect is cleared.
//
// A bad transfer with no suspect left is run once more, because other traffic may have slowed it. A port whose partner
// failed gets a new partner, so that it is still measured. The stage runs the retries, grades all transfers again, and
// asks for more, up to three times.
namespace starctl {
namespace {

constexpr std::size_t kMaxRetriesPerClass = 256;
constexpr std::size_t kPartnersConsidered = 8;

class RetryPlan {
 public:
  RetryPlan(const Cluster& cluster, const std::vector<std::vector<PortId>>& rails, const std::vector<Transfer>& traced)
      : cluster_(cluster), inventory_(cluster.inventory) {
    for (const auto& rail : rails) {
      for (const PortId port : rail) rail_of_[port] = &rail;
    }
    for (const Transfer& transfer : traced) {
      for (const PortId uplink : *transfer.uplinks) across_.emplace(cable_of(uplink), &transfer);
    }
    for (const Transfer& transfer : cluster.facts.load.transfers) add_result(transfer);
  }

  std::vector<Transfer> plan() {
    const TransferGrades grades = grade_transfers(cluster_);
    for (const TransferClass& group : grades.classes) add_class(group);
    for (const auto& [key, wanted] : lost_partner_) {
      const PortId port = key.first;
      const TransferSpec& spec = wanted;
      if (measured_.contains({port, spec.measure}) || !is_usable(port)) continue;
      auto partners = partners_of(port);
      std::stable_partition(partners.begin(), partners.end(), [&](PortId partner) {
        return measured_.contains({partner, spec.measure});
      });
      if (partners.empty()) continue;
      retries_.push_back(plan_transfer(inventory_, port, partners.front(), spec));
      retries_.push_back(plan_transfer(inventory_, partners.front(), port, spec));
    }
    return std::move(retries_);
  }

 private:
  void add_result(const Transfer& transfer) {
    for (const auto& [port, report] :
         {std::pair(transfer.from, &transfer.record.starter), {transfer.to, &transfer.record.target}}) {
      const auto& agent_error = *report ? (*report)->agent_error : std::nullopt;
      if (agent_error && agent_error->is_local()) unusable_.insert(port);
      if (transfer.from == transfer.to || transfer.record.pattern == Pattern::incast) continue;
      if (transfer.is_complete()) measured_.emplace(port, transfer.record.spec.measure);
      const bool partner_failed =
          !transfer.record.starter || !transfer.record.target ||
          (transfer.agent_error() != nullptr && transfer.agent_error()->kind != AgentErrorKind::path);
      if (partner_failed) lost_partner_.try_emplace({port, transfer.record.spec.measure}, transfer.record.spec);
    }
  }

  bool is_usable(PortId port) const {
    return !unusable_.contains(port) && !cluster_.facts[inventory_[port].device].lost;
  }

  // Returns some partners on the port's own leaf and some on other leaves. The search starts at the port's own place in
  // the rail, so that different suspects get different partners.
  std::vector<PortId> partners_of(PortId port) const {
    std::vector<PortId> partners;
    if (!rail_of_.contains(port)) return partners;
    auto rail = *rail_of_.at(port);
    std::rotate(rail.begin(), std::find(rail.begin(), rail.end(), port), rail.end());
    for (const bool near : {true, false}) {
      const std::size_t most = partners.size() + kPartnersConsidered;
      for (const PortId other : rail) {
        if (partners.size() < most && inventory_[other].device != inventory_[port].device && is_usable(other) &&
            share_a_leaf(inventory_, port, other) == near)
          partners.push_back(other);
      }
    }
    return partners;
  }

  void add_class(const TransferClass& group) {
    // If no transfer was good, a retry has nothing to be compared with.
    if (group.localization.cleared.empty() && !group.is_loopback) return;
    std::set<std::size_t> suspects;
    std::set<std::pair<PortId, PortId>> repeated;
    for (const Transfer* transfer : group.transfers) {
      if (transfer->record.is_retry) repeated.emplace(transfer->from, transfer->to);
    }
    const std::size_t most = retries_.size() + kMaxRetriesPerClass;
    for (const std::size_t i : group.localization.open) {
      const Transfer& bad = *group.transfers[i];
      const auto own = group.localization.suspects_in(group.attempts[i]);
      if (!group.is_loopback) suspects.insert(own.begin(), own.end());
      if ((own.empty() || group.is_loopback) && retries_.size() < most && is_usable(bad.from) && is_usable(bad.to) &&
          repeated.emplace(bad.from, bad.to).second)
        retries_.push_back({bad.from, bad.to, bad.uplinks, {.spec = bad.record.spec}});
    }
    for (const std::size_t part : suspects) {
      if (retries_.size() < most + kMaxRetriesPerClass) add_suspect(group, part);
    }
  }

  std::vector<Transfer> candidates_across(const TransferClass& group, CableId cable) const {
    std::vector<Transfer> candidates;
    const auto [first, last] = across_.equal_range(cable);
    for (auto entry = first; entry != last; ++entry) {
      const Transfer* traced = entry->second;
      Transfer& candidate =
          candidates.emplace_back(Transfer{traced->from, traced->to, traced->uplinks, {.spec = group.spec}});
      candidate.record.spec.flow_label = traced->record.spec.flow_label;
      candidate.record.spec.queue_pairs = 1;
      if (!goes_one_way(group.spec)) candidate.uplinks.reset();
    }
    for (const PortId port : ends_of(cable)) {
      for (const PortId partner : partners_of(port)) {
        candidates.push_back(plan_transfer(inventory_, port, partner, group.spec));
        candidates.push_back(plan_transfer(inventory_, partner, port, group.spec));
      }
    }
    return candidates;
  }

  void add_suspect(const TransferClass& group, std::size_t part) {
    const bool is_near = share_a_leaf(inventory_, group.transfers.front()->from, group.transfers.front()->to);
    std::multimap<std::pair<std::size_t, bool>, Transfer> ranked;
    for (Transfer& candidate : candidates_across(group, cable_of(id_at<PortId>(part)))) {
      const auto suspects = group.localization.suspects_in({parts_of(candidate, group)});
      const bool is_in_class =
          group.spec.measure == Measure::bandwidth || share_a_leaf(inventory_, candidate.from, candidate.to) == is_near;
      const bool crosses_known_fault =
          std::ranges::any_of(suspects, [&](std::size_t each) { return group.localization.faulty.contains(each); });
      if (is_in_class && !crosses_known_fault && is_usable(candidate.from) && is_usable(candidate.to) &&
          std::ranges::count(suspects, part) > 0)
        ranked.emplace(std::pair(suspects.size(), !candidate.uplinks), std::move(candidate));
    }
    auto next = ranked.begin();
    for (int taken = 0; taken < 2 && next != ranked.end(); ++taken) retries_.push_back(std::move((next++)->second));
  }

  const Cluster& cluster_;
  const Inventory& inventory_;
  std::map<PortId, const std::vector<PortId>*> rail_of_;
  std::multimap<CableId, const Transfer*> across_;
  std::set<PortId> unusable_;
  std::set<std::pair<PortId, Measure>> measured_;
  std::map<std::pair<PortId, Measure>, TransferSpec> lost_partner_;
  std::vector<Transfer> retries_;
};

}  // namespace

// A pair of ports always gets the same flow label, so it takes the same path whenever it is measured.
Transfer plan_transfer(const Inventory& inventory, PortId from, PortId to, TransferSpec spec) {
  constexpr std::size_t kLabelsToChooseFrom = kFlowLabels - 1024;
  spec.flow_label =
      static_cast<std::uint32_t>(1 + (index_of(from) * 7919 + index_of(to) * 104729) % kLabelsToChooseFrom);
  return {from,
          to,
          share_a_leaf(inventory, from, to) ? std::optional(std::vector<PortId>()) : std::nullopt,
          {.spec = spec}};
}

std::vector<Transfer> plan_retries(const Cluster& cluster, const std::vector<std::vector<PortId>>& rails,
                                   const std::vector<Transfer>& traced) {
  return RetryPlan(cluster, rails, traced).plan();
}

}  // namespace starctl
