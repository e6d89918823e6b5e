#include "reports/merge/retests.h"

#include <algorithm>

#include "checks/catalogue.h"

namespace starctl {
namespace {

// What one check said in one run. A finding without a port speaks for all of its device's ports in the selection.
class Testimony {
 public:
  Testimony(const Inventory& inventory, const std::vector<const Finding*>& findings)
      : inventory_(inventory), devices_(inventory.devices().size()), cables_(inventory.cables().size()) {
    for (const Finding* finding : findings) {
      const auto [device, port] = whereabouts_of(inventory, *finding);
      all_.add(finding->status);
      if (!device) continue;
      Heard& heard = devices_[index_of(*device)];
      (port ? cables_[index_of(cable_of(*port))] : heard.whole).add(finding->status);
      heard.anywhere.add(finding->status);
      if (port) devices_[index_of(inventory.device_at(peer_of(*port)))].anywhere.add(finding->status);
    }
  }

  bool is_complete() const { return all_.is_judged && !all_.is_untold; }

  bool judged(DeviceId device) const {
    const Heard& heard = devices_[index_of(device)];
    return (heard.anywhere.is_judged && !heard.whole.is_untold) || is_cleared_by_silence(device);
  }

  bool reached(PortId port) const {
    return !cables_[index_of(cable_of(port))].is_untold &&
           !devices_[index_of(inventory_.device_at(port))].whole.is_untold;
  }

  bool judged(PortId port) const {
    const Said& own = cables_[index_of(cable_of(port))];
    const DeviceId device = inventory_.device_at(port);
    if (!reached(port) || own.is_mentioned) return reached(port) && own.is_judged;
    return devices_[index_of(device)].whole.is_judged || is_cleared_by_silence(device);
  }

 private:
  struct Said {
    bool is_mentioned = false;
    bool is_judged = false;
    bool is_untold = false;

    void add(Status status) {
      is_mentioned = true;
      is_untold = is_untold || status == Status::error;
      is_judged = is_judged || (status != Status::error && status != Status::skip);
    }
  };
  struct Heard {
    Said whole;
    Said anywhere;
  };

  // Some checks pass hosts, and name a switch or its cable only to object.
  bool is_cleared_by_silence(DeviceId device) const {
    return !inventory_[device].is_host() && !devices_[index_of(device)].anywhere.is_mentioned && is_complete();
  }

  const Inventory& inventory_;
  Said all_;
  std::vector<Heard> devices_;
  std::vector<Said> cables_;
};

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

void Retests::add(const JudgedRun& run, const Renumbering& in_newest) {
  const Selection& chosen = run.summary.selection;
  for (const auto& [check, findings] : findings_of_finished_stages(run.result)) {
    const Testimony testimony(run.inventory, findings);
    OfCheck& own = checks_[std::string(check)];
    own.devices.resize(newest_.devices().size());
    own.ports.resize(newest_.port_count());
    own.reached_ports.resize(newest_.port_count());
    own.is_whole = own.is_whole || (chosen.is_everything() && testimony.is_complete());
    for (const DeviceId device : run.scope.devices()) {
      const auto same = in_newest(device);
      if (same && testimony.judged(device)) own.devices[index_of(*same)] = true;
      for (const PortId port : run.inventory.ports_of(device)) {
        const auto same_port = run.scope.has(cable_of(port)) ? in_newest(port) : std::nullopt;
        if (!same_port) continue;
        if (testimony.judged(port)) own.ports[index_of(*same_port)] = true;
        if (testimony.judged(device) && testimony.reached(port)) own.reached_ports[index_of(*same_port)] = true;
      }
    }
  }
}

bool Retests::replace(const Finding& finding, const JudgedRun& old, const Renumbering& in_newest) const {
  const auto found = checks_.find(finding.check);
  if (found == checks_.end()) return false;
  const OfCheck& own = found->second;
  const auto [device, port] = whereabouts_of(old.inventory, finding);
  if (!device) return own.is_whole;
  if (const auto same = port ? in_newest(*port) : std::nullopt) return own.ports[index_of(*same)];
  const auto same = in_newest(*device);
  if (!same || !own.devices[index_of(*same)]) return false;
  if (const Check* check = find_check(finding.check); check != nullptr && check->spec.needs == Needs::login)
    return true;
  return std::ranges::all_of(old.inventory.ports_of(*device), [&](PortId each) {
    const auto same_port = old.scope.has(cable_of(each)) ? in_newest(each) : std::nullopt;
    return !same_port || own.reached_ports[index_of(*same_port)];
  });
}

}  // namespace starctl
