#include "reports/merge/exchanges.h"

#include <algorithm>

namespace starctl {
namespace {

bool tests_kind(const AcceptanceTraits& stage, AssetKind kind) {
  if (kind == AssetKind::gpu) return stage.tests_gpus;
  if (kind == AssetKind::nic) return stage.tests_nics;
  return kind != AssetKind::module || stage.tests_modules;
}

bool has_serial(const std::map<std::string, std::string>& serials, const std::string& serial) {
  return std::ranges::any_of(serials, [&](const auto& each) { return each.second == serial; });
}

template <class Id>
bool is_after_exchanges(const std::vector<Exchange>& all, const std::multimap<Id, std::size_t>& index, Id part,
                        const AcceptanceTraits& stage, RunIndex run) {
  const auto [first, last] = index.equal_range(part);
  return std::all_of(first, last, [&](const auto& entry) {
    const Exchange& exchange = all[entry.second];
    return !tests_kind(stage, exchange.kind) || run <= exchange.first_seen;
  });
}

}  // namespace

std::vector<CableId> cables_of_module(const Inventory& inventory, DeviceId device, const std::string& port) {
  std::vector<CableId> all;
  for (const PortId each : inventory.ports_of(device)) {
    if (inventory[each].name == port || inventory[device].local_name(inventory[each].name) == port)
      return {cable_of(each)};
    all.push_back(cable_of(each));
  }
  return inventory[device].is_host() ? all : std::vector<CableId>();
}

void Exchanges::note_change(const Place& place, const Installed& now, const Serials& before) {
  const auto& [device, kind, port] = place;
  for (const auto& [component, serial] : now.serials) {
    if (has_serial(before, serial)) continue;
    if (kind == AssetKind::module) {
      for (const CableId cable : cables_of_module(newest_, device, port)) of_cable_.emplace(cable, all_.size());
    } else {
      of_device_.emplace(device, all_.size());
    }
    if (kind == AssetKind::network_switch) {
      for (const PortId each : newest_.ports_of(device)) of_cable_.emplace(cable_of(each), all_.size());
    }
    all_.push_back(
        {device, kind, component, before.contains(component) ? before.at(component) : "", serial, now.since});
  }
}

void Exchanges::add(const JudgedRun& run, const IdMap& in_newest, RunIndex index) {
  std::map<Place, Serials> read;
  for (const Asset& asset : run.assets) {
    const auto device = asset.serial.empty() ? std::nullopt : in_newest(asset.device);
    if (device)
      read[{*device, asset.kind, asset.kind == AssetKind::module ? asset.component : ""}][asset.component] =
          asset.serial;
  }
  for (const auto& [place, serials] : read) {
    Installed& now = installed_.try_emplace(place, Installed{serials, index}).first->second;
    if (now.was_changed) continue;
    const std::size_t known = all_.size();
    note_change(place, now, serials);
    now.was_changed = all_.size() > known;
    now.since = index;
  }
}

bool Exchanges::counts_for(DeviceId device, const AcceptanceTraits& stage, RunIndex run) const {
  return is_after_exchanges(all_, of_device_, device, stage, run);
}

bool Exchanges::counts_for(CableId cable, const AcceptanceTraits& stage, RunIndex run) const {
  // A stage that does not use the network is not affected by a new switch.
  return !stage.tests_modules || is_after_exchanges(all_, of_cable_, cable, stage, run);
}

IdMap Exchanges::without_exchanged(const JudgedRun& run, IdMap in_newest, const AcceptanceTraits& stage) const {
  if (all_.empty()) return in_newest;
  constexpr auto kOldest = static_cast<RunIndex>(UINT32_MAX);
  for (const DeviceId old : run.scope.devices()) {
    if (const auto same = in_newest(old); same && !counts_for(*same, stage, kOldest))
      in_newest.forget(run.inventory, old);
  }
  for (std::size_t i = 0; i < run.inventory.cables().size(); ++i) {
    const auto old = id_at<CableId>(i);
    if (const auto same = in_newest(old); same && !counts_for(*same, stage, kOldest)) in_newest.forget(old);
  }
  return in_newest;
}

}  // namespace starctl
