#include "reports/merge/testimony.h"

#include <algorithm>

#include "core/host_set.h"
#include "reports/merge/judged_run.h"

namespace starctl {

Testimony::Testimony(const Inventory& inventory, const std::vector<const Finding*>& findings,
                     const std::function<bool(const Finding&)>& is_judgement)
    : inventory_(inventory),
      devices_(inventory.devices().size()),
      cables_(inventory.cables().size()),
      skipped_ports_(inventory.port_count()) {
  for (const Finding* finding : findings) {
    const auto [device, port] = whereabouts_of(inventory, *finding);
    const Said said{true, is_judgement(*finding), gravity_of(*finding) == Status::error};
    all_.add(said);
    if (!device) continue;
    Heard& heard = devices_[index_of(*device)];
    (port ? cables_[index_of(cable_of(*port))] : heard.whole).add(said);
    heard.anywhere.add(said);
    if (port) devices_[index_of(inventory.device_at(peer_of(*port)))].anywhere.add(said);
    if (!said.is_judged && !finding->component.empty()) note_skipped_ports(*device, finding->component);
  }
}

// Where the names cannot be made out, no port of the device has passed.
void Testimony::note_skipped_ports(DeviceId device, const std::string& names) {
  const auto skipped = expand_host_set(names);
  for (const PortId port : inventory_.ports_of(device)) {
    const std::string& name = inventory_[port].name;
    if (!skipped || name == names || std::find(skipped->begin(), skipped->end(), name) != skipped->end())
      skipped_ports_[index_of(port)] = true;
  }
}

bool Testimony::judged(DeviceId device) const {
  const Heard& heard = devices_[index_of(device)];
  return (heard.anywhere.is_judged && !heard.whole.is_untold) || is_cleared_by_silence(device);
}

bool Testimony::reached(PortId port) const {
  return !cables_[index_of(cable_of(port))].is_untold &&
         !devices_[index_of(inventory_.device_at(port))].whole.is_untold;
}

bool Testimony::judged(PortId port) const {
  if (!reached(port) || skipped_ports_[index_of(port)]) return false;
  if (const Said& own = cables_[index_of(cable_of(port))]; own.is_mentioned) return own.is_judged;
  const DeviceId device = inventory_.device_at(port);
  return devices_[index_of(device)].whole.is_judged || is_cleared_by_silence(device);
}

// Some checks pass hosts, and name a switch or its cable only to object.
bool Testimony::is_cleared_by_silence(DeviceId device) const {
  return !inventory_[device].is_host() && !devices_[index_of(device)].anywhere.is_mentioned && is_complete();
}

}  // namespace starctl
