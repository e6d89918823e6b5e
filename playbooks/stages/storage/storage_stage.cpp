#include <map>
#include <set>

#include "checks/load/loaded.h"
#include "core/text.h"
#include "probes/load/round.h"
#include "probes/load/stages.h"

namespace starctl {
namespace {

// Writing below a mount point that has nothing on it would measure, and fill, the system's own disk.
std::optional<Trouble> why_not_storage(const DeviceFacts& facts, const Profile& profile, const std::string& folder) {
  if (!facts.mounts) return Trouble{TroubleKind::unavailable, facts.mounts.error().message};
  for (const auto& required : profile.system.mounts) {
    const std::string point = required.substr(0, required.find_last_not_of('/') + 1);
    const bool is_mounted = std::any_of(facts.mounts->begin(), facts.mounts->end(),
                                        [&](const Mount& mount) { return mount.path == point; });
    if (!point.empty() && (folder + "/").starts_with(point + "/") && !is_mounted)
      return Trouble{TroubleKind::own, "nothing is mounted at " + point, "Mount it."};
  }
  return std::nullopt;
}

// Returns the hosts that had trouble; empty if interrupted.
std::optional<std::set<DeviceId>> time_mount(Fleet& fleet, const Cluster& cluster, const std::string& mount,
                                             const std::vector<DeviceId>& hosts, bool together) {
  Round round(fleet);
  std::map<DeviceId, StorageRecord> records;
  for (const DeviceId host : hosts) {
    StorageRecord& record = records[host] = {cluster.inventory[host].name, mount, together};
    const Seat seat = round.add_party({host}).front();
    const StorageRequest request{seat, mount, cluster.load->duration, static_cast<std::uint32_t>(hosts.size())};
    round.ask(seat, request, storage_time_limit(request), [&record](Message reply) {
      if (auto* report = std::get_if<StorageReport>(&reply)) record.report = std::move(*report);
    });
  }
  if (!round.run(
          fmt::format("{}{}", mount, together ? " from all hosts" : " from " + cluster.inventory[hosts.front()].name)))
    return std::nullopt;
  std::set<DeviceId> troubled;
  for (auto& [host, record] : records) {
    if (!record.report || record.report->trouble) troubled.insert(host);
    fleet.record(std::move(record));
  }
  return troubled;
}

}  // namespace

// All at once comes first: a mount that hangs then costs one timeout, and not one for each host.
bool measure_storage(Fleet& fleet, const Cluster& cluster) {
  std::map<std::string, std::vector<DeviceId>> users;
  for (const DeviceId host : checks::loaded_hosts(cluster)) {
    for (const auto& mount : cluster.profile_of(host).storage_folders()) {
      if (const auto obstacle = why_not_storage(cluster.facts[host], cluster.profile_of(host), mount)) {
        fleet.record(StorageRecord{cluster.inventory[host].name, mount, false, StorageReport{*obstacle}});
      } else {
        users[mount].push_back(host);
      }
    }
  }
  for (const auto& [mount, hosts] : users) {
    const auto troubled = time_mount(fleet, cluster, mount, hosts, true);
    if (!troubled) return false;
    for (const DeviceId host : hosts) {
      if (!troubled->contains(host) && !time_mount(fleet, cluster, mount, {host}, false)) return false;
    }
  }
  return true;
}

}  // namespace starctl
