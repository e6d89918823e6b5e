#include "reports/merge/replaced_hosts.h"

namespace starctl {

Renumbering ReplacedHosts::same_machines_in(const JudgedRun& run, const Renumbering& in_newest) {
  for (const Asset& asset : run.assets) {
    const auto host = asset.kind == AssetKind::host && !asset.serial.empty() ? in_newest(asset.device) : std::nullopt;
    if (host) serials_.try_emplace(*host, Serials{asset.serial, ""}).first->second.oldest = asset.serial;
  }
  Renumbering same_machines = in_newest;
  for (const DeviceId old : run.scope.hosts()) {
    const auto host = in_newest(old);
    const auto read = host ? serials_.find(*host) : serials_.end();
    if (read == serials_.end() || read->second.newest == read->second.oldest) continue;
    replaced_.insert(read->first);
    same_machines.forget(run.inventory, old);
  }
  return same_machines;
}

}  // namespace starctl
