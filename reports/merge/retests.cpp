#include "reports/merge/retests.h"

#include <algorithm>
#include <functional>
#include <set>

#include "core/host_set.h"
#include "reports/merge/plan_changes.h"

namespace starctl {
namespace {

bool depends_on_profile(const Finding& finding) {
  return finding.spec->needs == Needs::host || finding.spec->needs == Needs::load;
}

// The strength of a check depends on the part too: on its host's profile, and on how its cable's bit errors were
// counted.
struct Variant {
  std::string profile{};
  bool is_prbs = false;
  auto operator<=>(const Variant&) const = default;
};

Variant variant_of(const JudgedRun& run, const Finding& of_check, FindingSite site) {
  Variant variant;
  if (site.device && depends_on_profile(of_check)) variant.profile = run.inventory[*site.device].profile;
  if (!site.port || of_check.check != kBitErrorCheck) return variant;
  const auto test = run.effort.bit_error_tests.find(cable_of(*site.port));
  variant.is_prbs = test != run.effort.bit_error_tests.end() && test->second.is_prbs;
  return variant;
}

Strength strength_in(const JudgedRun& run, const std::string& check, const Variant& variant) {
  Strength strength = run.effort.strength_of(check);
  if (variant.is_prbs) strength.includes("PRBS test pattern");
  if (!variant.profile.empty()) strength.includes("hardware profile");
  const auto limits = run.effort.of_profile.find({variant.profile, check});
  return limits != run.effort.of_profile.end() ? strength += limits->second : strength;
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

namespace {

// A finding about a BGP session has the peer's address as its component.
std::optional<PortId> port_of_peer(const Inventory& inventory, DeviceId device, const std::string& component) {
  const auto peer = inventory[device].is_host() ? std::nullopt : parse_ip_address(component);
  for (const PortId port : inventory.ports_of(device)) {
    if (const auto& far = inventory[peer_of(port)].address; peer && far && far->ip == *peer) return port;
  }
  return std::nullopt;
}

void note_retests(const CheckOutcomes& outcomes, const JudgedRun& run, const IdMap& in_newest,
                  const std::function<bool(PortId)>& was_asked_less,
                  const std::function<Retests::Parts&(FindingSite)>& parts_for) {
  if (run.summary.selection.is_everything() && outcomes.is_complete()) parts_for({}).is_complete = true;
  for (const DeviceId device : run.scope.devices()) {
    const auto same = in_newest(device);
    if (!same) continue;
    const bool is_judged = outcomes.judged(device);
    if (is_judged) parts_for({device}).devices[index_of(*same)] = true;
    for (const PortId port : run.inventory.ports_of(device)) {
      const auto same_port = run.scope.has(cable_of(port)) && !was_asked_less(port) ? in_newest(port) : std::nullopt;
      if (!same_port) continue;
      Retests::Parts& parts = parts_for({device, port});
      if (outcomes.judged(port)) parts.ports[index_of(*same_port)] = true;
      if (is_judged && outcomes.reached(port)) parts.reached_ports[index_of(*same_port)] = true;
    }
  }
}

}  // namespace

Retests::Parts& Retests::parts_at(const Key& key, Strength strength) {
  auto& all = retested_[key];
  const auto found = std::ranges::find(all, strength, &Parts::strength);
  if (found != all.end()) return *found;
  const std::vector<bool> no_ports(newest_.port_count());
  return all.emplace_back(Parts{std::move(strength), std::vector<bool>(newest_.devices().size()), no_ports, no_ports});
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
    if (findings.empty()) continue;
    const Finding& first = *findings.front();
    for (const bool accepts_skip : {false, true}) {
      const Key key(check, accepts_skip);
      const auto outcomes = accepts_skip ? CheckOutcomes(run.inventory, findings, is_an_answer)
                                         : CheckOutcomes(run.inventory, findings, is_conclusive);
      std::map<Variant, Parts*> known;
      const auto was_asked_less = [&](PortId port) {
        return shortfall_of_old_plan(run.inventory, cable_of(port), newest_, in_newest, key.first).has_value();
      };
      note_retests(outcomes, run, in_newest, was_asked_less, [&](FindingSite site) -> Parts& {
        const auto [entry, is_new] = known.try_emplace(variant_of(run, first, site));
        if (is_new) entry->second = &parts_at(key, strength_in(run, key.first, entry->first));
        return *entry->second;
      });
    }
  }
}

bool OlderResults::has_probed_its_flows_again(const Finding& finding) const {
  if (!finding.spec->depends_on_flows || unwaived_status(finding) < Status::error) return true;
  const auto was_probed = [&](const FlowName& flow) {
    // A flow that is not in the newest plan cannot be probed again.
    return !find_named_port(retests_.newest_, flow.from) || !find_named_port(retests_.newest_, flow.to) ||
           std::ranges::count(retests_.probed_again_, flow) > 0;
  };
  return std::ranges::all_of(old_.result.sweep.affected_flows, [&](const AffectedFlows& affected) {
    return affected.device != finding.device || affected.component != finding.component ||
           std::ranges::all_of(affected.flows, was_probed);
  });
}

bool OlderResults::is_covered_by(const Candidates& candidates, const Finding& finding, const IdMap& in_newest) const {
  using Parts = Retests::Parts;
  const auto any_has = [&](std::vector<bool> Parts::*list, auto id) {
    return id && std::ranges::any_of(candidates, [&](const Parts* parts) { return (parts->*list)[index_of(*id)]; });
  };
  const auto [device, port] = site_of(old_.inventory, finding);
  if (!device) return std::ranges::any_of(candidates, &Parts::is_complete);
  if (port) return any_has(&Parts::ports, in_newest(*port));
  if (!any_has(&Parts::devices, in_newest(*device))) return false;
  if (finding.spec->needs == Needs::login || finding.spec->is_of_whole_switch) return true;
  if (const auto own = port_of_peer(old_.inventory, *device, finding.component))
    return any_has(&Parts::reached_ports, in_newest(*own));
  return std::ranges::all_of(old_.inventory.ports_of(*device), [&](PortId each) {
    const auto same_port = old_.scope.has(cable_of(each)) ? in_newest(each) : std::nullopt;
    return !same_port || any_has(&Parts::reached_ports, same_port);
  });
}

bool OlderResults::is_replaced(const Finding& finding, const IdMap& in_newest) {
  const auto retested = retests_.retested_.find({finding.check, !is_conclusive(finding)});
  if (retested == retests_.retested_.end() || !has_probed_its_flows_again(finding)) return false;
  if (unwaived_status(finding) == Status::fail &&
      shortfall_of_newest_plan(old_.inventory, finding, retests_.newest_, in_newest))
    return false;
  const Variant variant = variant_of(old_, finding, site_of(old_.inventory, finding));
  const auto [entry, is_new] = strong_enough_.try_emplace({retested->first, variant.profile, variant.is_prbs});
  if (is_new) {
    const Strength wanted = strength_in(old_, finding.check, variant);
    for (const Retests::Parts& parts : retested->second) {
      if (!parts.strength.shortfall_from(wanted)) entry->second.push_back(&parts);
    }
  }
  return is_covered_by(entry->second, finding, in_newest);
}

std::optional<std::string> OlderResults::weakness_of_retest(const Finding& finding, const IdMap& in_newest) const {
  const auto retested = retests_.retested_.find({finding.check, !is_conclusive(finding)});
  if (retested == retests_.retested_.end()) return std::nullopt;
  if (auto lowered = shortfall_of_newest_plan(old_.inventory, finding, retests_.newest_, in_newest)) return lowered;
  const Strength wanted = strength_in(old_, finding.check, variant_of(old_, finding, site_of(old_.inventory, finding)));
  for (const Retests::Parts& parts : retested->second) {
    auto shortfall = parts.strength.shortfall_from(wanted);
    if (shortfall && is_covered_by({&parts}, finding, in_newest)) return shortfall;
  }
  const auto [device, port] = site_of(old_.inventory, finding);
  const auto same = device && !port && !old_.inventory[*device].is_host() ? in_newest(*device) : std::nullopt;
  const auto saw_a_part_of_it = [&](const Retests::Parts& parts) {
    return same && parts.devices[index_of(*same)] && !is_covered_by({&parts}, finding, in_newest);
  };
  if (std::ranges::any_of(retested->second, saw_a_part_of_it))
    return "it covered only some of the switch's ports; test the whole cluster";
  return std::nullopt;
}

}  // namespace starctl
