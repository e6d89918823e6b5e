#include "diagnose/culprits.h"

#include <algorithm>
#include <set>

#include "checks/catalogue.h"
#include "checks/fabric/swept_cables.h"

namespace starctl {
namespace {

// A state that a device reports of itself is certain; that it is what harms the job is a little less so.
constexpr double kReportedFault = 0.95;
constexpr double kDarkDevice = 0.97;
constexpr double kLossOnEveryPort = 0.8;

class Accuser {
 public:
  Accuser(const Inventory& inventory, const ClusterFacts& facts, const std::vector<Finding>& findings)
      : inventory_(inventory), facts_(facts), findings_(findings) {}

  // All of a host's cables do not go bad together.
  void add_lossy_hosts(const FabricFacts& fabric) {
    std::map<DeviceId, std::vector<const LocatedFault*>> by_host;
    for (const LocatedFault& fault : fabric.faults) {
      const auto* cable = std::get_if<CableId>(&fault.suspect.part);
      if (cable == nullptr || !fault.confirmed) continue;
      const auto [a, b] = ends_of(*cable);
      if (inventory_.owner(a).is_host() != inventory_.owner(b).is_host())
        by_host[inventory_[inventory_.owner(a).is_host() ? a : b].device].push_back(&fault);
    }
    for (const auto& [host, faults] : by_host) {
      const auto ports = inventory_.ports_of(host);
      const auto probed = std::count_if(ports.begin(), ports.end(), [&](PortId port) {
        return fabric.cables[index_of(cable_of(port))].untested.empty();
      });
      if (faults.size() < 2 || std::ssize(faults) < probed) continue;
      Accusation& accusation = entry_for(host, "", kLossOnEveryPort);
      accusation.charge = "loses packets on every port";
      accusation.remedy = "Look at its firewall, rate limits and drop counters before touching its cables.";
      for (const LocatedFault* fault : faults) {
        accusation.culprit.evidence.push_back(concat("Flows across the ",
                                                     checks::describe(inventory_, fault->suspect.part), ' ',
                                                     checks::describe_loss(inventory_, *fault), '.'));
        accusation.culprit.alternatives.push_back(culprit_for(fault->suspect.part, 1 - kLossOnEveryPort));
        lossy_with_host_.insert(fault->suspect.part);
      }
    }
  }

  void add_loss(const LocatedFault& fault) {
    if (!fault.confirmed || lossy_with_host_.contains(fault.suspect.part)) return;
    const auto* cable = std::get_if<CableId>(&fault.suspect.part);
    Accusation& accusation = entry_for(fault.suspect.part, "", fault.suspect.probability);
    accusation.charge =
        concat("drops ", to_string(fault.affected.loss()), " of ", fault.only_large ? "full-size " : "", "packets",
               fault.only_towards ? " towards " + inventory_.owner(*fault.only_towards).name : "");
    accusation.remedy = cable != nullptr ? find_check("fabric.loss")->spec.remedy : checks::kLossySwitchRemedy;
    auto& evidence = accusation.culprit.evidence;
    if (fault.counted_errors > 0) {
      accusation.charge = concat("corrupts packets towards ", inventory_.owner(*fault.only_towards).name);
      evidence = {concat("Its port counted ", counted(fault.counted_errors, "error"), " during the sweep."),
                  concat("Flows that may have crossed it ", checks::describe(fault.affected), '.')};
      return;
    }
    if (drops_only_roce(fault)) {
      accusation.charge = "drops RoCE (UDP port 4791) and passes other UDP";
      accusation.remedy = "Look for an ACL or a QoS policy on UDP port 4791.";
    }
    evidence.push_back(concat("Flows across it ", checks::describe_loss(inventory_, fault), "; ", fault.lossy_flows,
                              " of ", counted(fault.flows, "flow"), " lost some."));
    if (fault.unaffected.sent > 0) evidence.push_back(concat("Otherwise it ", checks::describe(fault.unaffected), '.'));
    if (fault.beside.sent > 0)
      evidence.push_back(
          concat("Flows that share their other cables but avoid it ", checks::describe(fault.beside), '.'));
    evidence.emplace_back("The loss repeated when it was probed again.");
    for (const Suspect& other : fault.alternatives) {
      Culprit& alternative = accusation.culprit.alternatives.emplace_back(culprit_for(other.part, other.probability));
      alternative.evidence = {"The same flows cross it."};
    }
  }

  // A device that does not answer, and whose every link is dark from the other side, is off. Silence alone is not.
  void add_dark_devices() {
    std::set<PortId> dark;
    for (const Finding& finding : findings_) {
      const auto port =
          finding.check == "port.state" && finding.status == Status::fail ? port_of(finding) : std::nullopt;
      if (port) dark.insert(peer_of(*port));
    }
    for (std::size_t i = 0; i < inventory_.devices().size(); ++i) {
      const auto device = id_at<DeviceId>(i);
      const auto& login = facts_[device].login;
      if (login || (login.error().kind != ErrorKind::unreachable && login.error().kind != ErrorKind::timed_out))
        continue;
      const auto ports = inventory_.ports_of(device);
      if (ports.empty() || !std::all_of(ports.begin(), ports.end(), [&](PortId port) { return dark.contains(port); }))
        continue;
      Accusation& accusation = entry_for(device, "", kDarkDevice);
      accusation.charge = "is down";
      accusation.remedy = "Check its power, and read its console.";
      accusation.culprit.evidence = {concat("SSH: ", login.error().message, '.'),
                                     concat("The far ends of its ", counted(ports.size(), "cable"), " have no link.")};
      for (const PortId port : ports) explained_.insert(cable_of(port));
    }
  }

  void add_failed_check(const Finding& finding) {
    const Check* check = find_check(finding.check);
    const auto device = inventory_.find_device(finding.device);
    const CheckSpec spec =
        check != nullptr ? check->spec : CheckSpec{};  // a site's own check is none of the catalogue's
    if (finding.status != Status::fail || !device || spec.weight == Weight::tuning) return;
    const bool is_under_load = spec.needs >= Needs::ping && spec.needs <= Needs::soak;
    if (spec.needs != Needs::capture && !is_under_load && finding.check != "fabric.path") return;
    const auto port = port_of(finding);
    if (port && explained_.contains(cable_of(*port))) return;
    Accusation& accusation =
        port ? entry_for(cable_of(*port), "", kReportedFault) : entry_for(*device, finding.component, kReportedFault);
    if (!port && spec.blames != Blames::host && !finding.component.empty())
      accusation.culprit.kind = spec.blames == Blames::gpu ? CulpritKind::gpu : CulpritKind::nic;
    if (!port && spec.blames == Blames::nic) accusation.blames = VerdictClass::network;
    accusation.culprit.evidence.push_back(concat(finding.check, " on ", finding.device,
                                                 finding.component.empty() ? "" : " ", finding.component, ": ",
                                                 finding.observed, " (expected ", finding.expected, ")."));
    if (accusation.charge.empty())
      accusation.charge = concat("fails ", finding.check, ": ", finding.observed, ", expected ", finding.expected);
    // A setting that is visibly wrong is a better lead than the loss that it causes.
    if (!accusation.remedy_at.empty() && finding.observed != name_of(LinkState::disabled)) return;
    accusation.remedy = finding.remedy;
    if (port) accusation.remedy_at = inventory_.target_of(*port);
  }

  std::vector<Accusation> take() {
    std::vector<Accusation> all;
    all.reserve(accusations_.size());
    for (auto& [key, accusation] : accusations_) all.push_back(std::move(accusation));
    std::stable_sort(all.begin(), all.end(),
                     [](const auto& a, const auto& b) { return a.culprit.confidence > b.culprit.confidence; });
    return all;
  }

 private:
  bool drops_only_roce(const LocatedFault& fault) const {
    const auto& flows = facts_.sweep.flows;
    const auto only_plain = std::count_if(flows.begin(), flows.end(), [](const auto& entry) {
      return entry.second.trace.plain_udp_passed && !entry.second.trace.round_trip;
    });
    // Ordinary UDP is hashed anew, and so may avoid a dead trunk; but it cannot avoid a leaf or a host's cable.
    const auto* cable = std::get_if<CableId>(&fault.suspect.part);
    const bool is_unavoidable = cable != nullptr
                                    ? !inventory_.is_trunk(*cable)
                                    : inventory_[std::get<DeviceId>(fault.suspect.part)].role == Role::leaf;
    return is_unavoidable && fault.affected.lost == fault.affected.sent &&
           only_plain >= static_cast<std::ptrdiff_t>(fault.flows);
  }

  std::optional<PortId> port_of(const Finding& finding) const {
    const auto device = inventory_.find_device(finding.device);
    return device && !finding.peer_device.empty() ? inventory_.find_port(*device, finding.component) : std::nullopt;
  }

  Culprit culprit_for(const Part& part, double confidence) const {
    if (const auto* device = std::get_if<DeviceId>(&part)) {
      return {.kind = inventory_[*device].is_host() ? CulpritKind::host : CulpritKind::network_switch,
              .device = inventory_[*device].name,
              .confidence = confidence};
    }
    const auto [a, b] = ends_of(std::get<CableId>(part));
    return {CulpritKind::link,  inventory_.owner(a).name,
            inventory_[a].name, inventory_.owner(b).name,
            inventory_[b].name, "",
            confidence};
  }

  CulpritKind kind_of_component(DeviceId host, const std::string& address) const {
    const PciDevice* device = facts_[host].pci ? facts_[host].pci->find(address) : nullptr;
    if (device != nullptr && device->kind == PciKind::gpu) return CulpritKind::gpu;
    return device != nullptr && device->kind == PciKind::nic ? CulpritKind::nic : CulpritKind::host;
  }

  Accusation& entry_for(const Part& part, const std::string& component, double confidence) {
    const auto [entry, is_new] = accusations_.try_emplace({part, component}, Accusation{culprit_for(part, confidence)});
    Culprit& culprit = entry->second.culprit;
    culprit.confidence = std::max(culprit.confidence, confidence);
    if (!is_new) return entry->second;
    if (culprit.kind == CulpritKind::host) {
      entry->second.blames = VerdictClass::host;
      culprit.kind = kind_of_component(std::get<DeviceId>(part), component);
      culprit.component = component;
    } else if (culprit.kind == CulpritKind::link) {
      for (const PortId end : ends_of(std::get<CableId>(part))) {
        if (!inventory_.owner(end).is_host()) continue;
        culprit.alternatives.push_back({.kind = CulpritKind::nic,
                                        .device = inventory_.owner(end).name,
                                        .component = inventory_[end].name,
                                        .confidence = confidence,
                                        .evidence = {"Whatever crosses the cable also crosses this NIC."}});
      }
    }
    return entry->second;
  }

  const Inventory& inventory_;
  const ClusterFacts& facts_;
  const std::vector<Finding>& findings_;
  std::map<std::pair<Part, std::string>, Accusation> accusations_;

  std::set<CableId> explained_;
  std::set<Part> lossy_with_host_;
};

}  // namespace

std::vector<Accusation> accuse(const Inventory& inventory, const ClusterFacts& facts, const FabricFacts* fabric,
                               const std::vector<Finding>& findings) {
  Accuser accuser(inventory, facts, findings);
  if (fabric != nullptr) {
    accuser.add_lossy_hosts(*fabric);
    for (const LocatedFault& fault : fabric->faults) accuser.add_loss(fault);
  }
  accuser.add_dark_devices();
  for (const Finding& finding : findings) accuser.add_failed_check(finding);
  return accuser.take();
}

}  // namespace starctl
