#include "reports/merge/retests.h"

#include <algorithm>
#include <set>

namespace starctl {
namespace {

bool depends_on_profile(const Finding& finding) {
  return finding.spec->needs == Needs::host || finding.spec->needs == Needs::load;
}

bool is_a_verdict(const Finding& finding) {
  return finding.status != Status::skip && gravity_of(finding) != Status::error;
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

void Retests::note(const Standard& standard, const Testimony& testimony, const JudgedRun& run,
                   const Renumbering& in_newest) {
  OfCheck& own = met_[standard];
  own.devices.resize(newest_.devices().size());
  own.ports.resize(newest_.port_count());
  own.reached_ports.resize(newest_.port_count());
  own.is_whole = own.is_whole || (run.summary.selection.is_everything() && testimony.is_complete());
  for (const DeviceId device : run.scope.devices()) {
    const auto same = in_newest(device);
    if (!same || (standard.needs_a_profile && run.inventory[device].profile.empty())) continue;
    if (testimony.judged(device)) own.devices[index_of(*same)] = true;
    for (const PortId port : run.inventory.ports_of(device)) {
      const auto same_port = run.scope.has(cable_of(port)) ? in_newest(port) : std::nullopt;
      if (!same_port) continue;
      if (testimony.judged(port)) own.ports[index_of(*same_port)] = true;
      if (testimony.judged(device) && testimony.reached(port)) own.reached_ports[index_of(*same_port)] = true;
    }
  }
}

void Retests::add(const JudgedRun& run, const Renumbering& in_newest) {
  probed_again_.insert(probed_again_.end(), run.result.sweep.flows_probed_again.begin(),
                       run.result.sweep.flows_probed_again.end());
  std::set<std::string_view> unreached;
  for (const Finding& finding : run.result.findings) {
    if (finding.status >= Status::warn && finding.spec->needs == Needs::login) unreached.insert(finding.device);
  }
  const auto is_an_answer = [&](const Finding& finding) {
    return is_a_verdict(finding) ||
           (finding.status == Status::skip && !unreached.contains(finding.device) && !waits_for_apply(finding));
  };
  for (const auto& [check, findings] : findings_of_finished_stages(run.result)) {
    for (const bool takes_a_skip : {false, true}) {
      const auto testimony = takes_a_skip ? Testimony(run.inventory, findings, is_an_answer)
                                          : Testimony(run.inventory, findings, is_a_verdict);
      note({std::string(check), takes_a_skip, false}, testimony, run, in_newest);
      if (std::ranges::any_of(findings, [](const Finding* each) { return depends_on_profile(*each); }))
        note({std::string(check), takes_a_skip, true}, testimony, run, in_newest);
    }
  }
}

bool Retests::has_probed_its_flows_again(const Finding& finding, const RunResult& old) const {
  if (!finding.spec->depends_on_flows || gravity_of(finding) < Status::error) return true;
  const auto was_probed = [&](const FlowName& flow) {
    // A flow that the newest plan no longer has cannot be.
    return !find_named_port(newest_, flow.from) || !find_named_port(newest_, flow.to) ||
           std::ranges::count(probed_again_, flow) > 0;
  };
  return std::ranges::all_of(old.sweep.harmed_flows, [&](const HarmedFlows& harmed) {
    return harmed.device != finding.device || harmed.component != finding.component ||
           std::ranges::all_of(harmed.flows, was_probed);
  });
}

bool Retests::replace(const Finding& finding, const JudgedRun& old, const Renumbering& in_newest) const {
  if (!has_probed_its_flows_again(finding, old.result)) return false;
  const auto [device, port] = whereabouts_of(old.inventory, finding);
  const auto found = met_.find({finding.check, !is_a_verdict(finding),
                                device && !old.inventory[*device].profile.empty() && depends_on_profile(finding)});
  if (found == met_.end()) return false;
  const OfCheck& own = found->second;
  if (!device) return own.is_whole;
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
