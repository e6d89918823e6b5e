#include "reports/merge/retests.h"

#include <algorithm>
#include <functional>
#include <set>

#include "core/host_set.h"

namespace starctl {
namespace {

bool depends_on_profile(const Finding& finding) {
  return finding.spec->needs == Needs::host || finding.spec->needs == Needs::load;
}

bool is_conclusive(const Finding& finding) {
  return finding.status != Status::skip && unwaived_status(finding) != Status::error;
}

std::map<std::string_view, std::vector<const Finding*>> findings_of_finished_stages(const RunResult& result) {
  std::map<std::string_view, std::vector<const Finding*>> by_check;
  for (const StageResult& stage : result.stages) {
    for (const auto& check : stage.checks) {
      if (stage.end == StageEnd::finished) by_check[check];
    }
  }
  for (const Finding& finding : result.findings) {
    if (const auto own = by_check.find(finding.check); own != by_check.end()) own->second.push_back(&finding);
  }
  return by_check;
}

}  // namespace

// Which parts one check judged in one run. A pass that names no port covers all the device's other selected ports.
class CheckOutcomes {
 public:
  CheckOutcomes(const Inventory& inventory, const std::vector<const Finding*>& findings,
                const std::function<bool(const Finding&)>& is_judgement)
      : inventory_(inventory),
        devices_(inventory.devices().size()),
        cables_(inventory.cables().size()),
        skipped_ports_(inventory.port_count()) {
    for (const Finding* finding : findings) {
      const auto [device, port] = site_of(inventory, *finding);
      const Mentions mention{true, is_judgement(*finding), unwaived_status(*finding) == Status::error};
      all_.add(mention);
      if (!device) continue;
      DeviceMentions& mentions = devices_[index_of(*device)];
      (port ? cables_[index_of(cable_of(*port))] : mentions.whole).add(mention);
      mentions.anywhere.add(mention);
      if (port) devices_[index_of(inventory.device_at(peer_of(*port)))].anywhere.add(mention);
      if (!mention.is_judged && !finding->component.empty()) note_skipped_ports(*device, finding->component);
    }
  }

  bool is_complete() const { return all_.is_judged && !all_.has_error; }

  bool judged(DeviceId device) const {
    const DeviceMentions& mentions = devices_[index_of(device)];
    return (mentions.anywhere.is_judged && !mentions.whole.has_error) || passes_implicitly(device);
  }

  // Neither the cable nor the device has an error.
  bool reached(PortId port) const {
    return !cables_[index_of(cable_of(port))].has_error &&
           !devices_[index_of(inventory_.device_at(port))].whole.has_error;
  }

  bool judged(PortId port) const {
    if (!reached(port) || skipped_ports_[index_of(port)]) return false;
    if (const Mentions& own = cables_[index_of(cable_of(port))]; own.is_mentioned) return own.is_judged;
    const DeviceId device = inventory_.device_at(port);
    return devices_[index_of(device)].whole.is_judged || passes_implicitly(device);
  }

 private:
  struct Mentions {
    bool is_mentioned = false;
    bool is_judged = false;
    bool has_error = false;

    void add(const Mentions& more) { *this = {true, is_judged || more.is_judged, has_error || more.has_error}; }
  };
  struct DeviceMentions {
    Mentions whole;     // findings that name no cable
    Mentions anywhere;  // those, and the findings on its cables
  };

  // If the names cannot be parsed, all of the device's ports count as skipped.
  void note_skipped_ports(DeviceId device, const std::string& names) {
    const auto skipped = expand_host_set(names);
    for (const PortId port : inventory_.ports_of(device)) {
      const std::string& name = inventory_[port].name;
      if (!skipped || name == names || std::ranges::count(*skipped, name) > 0) skipped_ports_[index_of(port)] = true;
    }
  }

  // Some checks record passes only for hosts, and name a switch or its cable only when it has a problem.
  bool passes_implicitly(DeviceId device) const {
    return !inventory_[device].is_host() && !devices_[index_of(device)].anywhere.is_mentioned && is_complete();
  }

  const Inventory& inventory_;
  Mentions all_;
  std::vector<DeviceMentions> devices_;
  std::vector<Mentions> cables_;
  std::vector<bool> skipped_ports_;
};

void Retests::note(const RetestKey& key, const CheckOutcomes& outcomes, const JudgedRun& run, const IdMap& in_newest) {
  RetestedParts& own = retested_[key];
  own.devices.resize(newest_.devices().size());
  own.ports.resize(newest_.port_count());
  own.reached_ports.resize(newest_.port_count());
  own.is_complete = own.is_complete || (run.summary.selection.is_everything() && outcomes.is_complete());
  for (const DeviceId device : run.scope.devices()) {
    const auto same = in_newest(device);
    if (!same || (key.needs_a_profile && run.inventory[device].profile.empty())) continue;
    if (outcomes.judged(device)) own.devices[index_of(*same)] = true;
    for (const PortId port : run.inventory.ports_of(device)) {
      const auto same_port = run.scope.has(cable_of(port)) ? in_newest(port) : std::nullopt;
      if (!same_port) continue;
      if (outcomes.judged(port)) own.ports[index_of(*same_port)] = true;
      if (outcomes.judged(device) && outcomes.reached(port)) own.reached_ports[index_of(*same_port)] = true;
    }
  }
}

void Retests::add(const JudgedRun& run, const IdMap& in_newest) {
  probed_again_.insert(probed_again_.end(), run.result.sweep.flows_probed_again.begin(),
                       run.result.sweep.flows_probed_again.end());
  std::set<std::string_view> unreached;
  for (const Finding& finding : run.result.findings) {
    if (finding.status >= Status::warn && finding.spec->needs == Needs::login) unreached.insert(finding.device);
  }
  const auto is_an_answer = [&](const Finding& finding) {
    return is_conclusive(finding) ||
           (finding.status == Status::skip && !unreached.contains(finding.device) && !waits_for_apply(finding));
  };
  for (const auto& [check, findings] : findings_of_finished_stages(run.result)) {
    for (const bool accepts_skip : {false, true}) {
      const auto outcomes = accepts_skip ? CheckOutcomes(run.inventory, findings, is_an_answer)
                                         : CheckOutcomes(run.inventory, findings, is_conclusive);
      note({std::string(check), accepts_skip, false}, outcomes, run, in_newest);
      if (std::ranges::any_of(findings, [](const Finding* each) { return depends_on_profile(*each); }))
        note({std::string(check), accepts_skip, true}, outcomes, run, in_newest);
    }
  }
}

bool Retests::has_probed_its_flows_again(const Finding& finding, const RunResult& old) const {
  if (!finding.spec->depends_on_flows || unwaived_status(finding) < Status::error) return true;
  const auto was_probed = [&](const FlowName& flow) {
    // A flow that is not in the newest plan cannot be probed again.
    return !find_named_port(newest_, flow.from) || !find_named_port(newest_, flow.to) ||
           std::ranges::count(probed_again_, flow) > 0;
  };
  return std::ranges::all_of(old.sweep.affected_flows, [&](const AffectedFlows& affected) {
    return affected.device != finding.device || affected.component != finding.component ||
           std::ranges::all_of(affected.flows, was_probed);
  });
}

bool Retests::replace(const Finding& finding, const JudgedRun& old, const IdMap& in_newest) const {
  if (!has_probed_its_flows_again(finding, old.result)) return false;
  const auto [device, port] = site_of(old.inventory, finding);
  const auto found = retested_.find({finding.check, !is_conclusive(finding),
                                     device && !old.inventory[*device].profile.empty() && depends_on_profile(finding)});
  if (found == retested_.end()) return false;
  const RetestedParts& own = found->second;
  if (!device) return own.is_complete;
  if (port) {
    const auto same = in_newest(*port);
    return same && own.ports[index_of(*same)];
  }
  const auto same = in_newest(*device);
  if (!same || !own.devices[index_of(*same)]) return false;
  if (finding.spec->needs == Needs::login) return true;
  return std::ranges::all_of(old.inventory.ports_of(*device), [&](PortId each) {
    const auto same_port = old.scope.has(cable_of(each)) ? in_newest(each) : std::nullopt;
    return !same_port || own.reached_ports[index_of(*same_port)];
  });
}

}  // namespace starctl
