#include <map>
#include <set>

#include "core/text.h"
#include "evidence/stage_record.h"
#include "playbooks/stages/collection.h"
#include "playbooks/stages/storage/stage.h"
#include "probes/load/round.h"

namespace starctl {
namespace {

// If nothing is mounted at the mount point, the test would measure and fill the system disk.
std::optional<AgentError> why_not_storage(const DeviceFacts& facts, const Profile& profile, const std::string& dir) {
  if (!facts.mounts) return AgentError{AgentErrorKind::unavailable, facts.mounts.error().message};
  for (const auto& required : profile.system.mounts) {
    const std::string point = required.substr(0, required.find_last_not_of('/') + 1);
    const bool is_mounted = std::ranges::any_of(*facts.mounts, [&](const Mount& mount) { return mount.path == point; });
    if (!point.empty() && (dir + "/").starts_with(point + "/") && !is_mounted)
      return AgentError{AgentErrorKind::own, "nothing is mounted at " + point, "Mount it."};
  }
  return std::nullopt;
}

// Returns the hosts on which the test failed, or nothing if the run was interrupted.
std::optional<std::set<DeviceId>> time_mount(Collection& run, Millis duration, const std::string& mount,
                                             const std::vector<DeviceId>& hosts, bool together) {
  const Cluster& cluster = run.cluster;
  Round round(run.fleet);
  std::map<DeviceId, StorageRecord> records;
  for (const DeviceId host : hosts) {
    StorageRecord& record = records[host] = {cluster.inventory[host].name, mount, together};
    const RankInfo rank_info = round.add_group({host}).front();
    const StorageRequest request{rank_info, mount, duration, static_cast<std::uint32_t>(hosts.size())};
    round.ask(rank_info, request, storage_time_limit(request), [&record](Message reply) {
      if (auto* report = std::get_if<StorageReport>(&reply)) record.report = std::move(*report);
    });
  }
  if (!round.run(
          fmt::format("{}{}", mount, together ? " from all hosts" : " from " + cluster.inventory[hosts.front()].name)))
    return std::nullopt;
  std::set<DeviceId> failed;
  for (auto& [host, record] : records) {
    if (!record.report || record.report->agent_error) failed.insert(host);
    run.fleet.record(stage_record(record));
  }
  return failed;
}

}  // namespace

// All hosts are tested together first, so that a hung mount costs one timeout and not one for each host.
bool StorageStage::collect(Collection& run) const {
  const Cluster& cluster = run.cluster;
  const auto has_mounts = [&](DeviceId host) { return !cluster.profile_of(host).storage_dirs().empty(); };
  if (!run.capture_hosts() || !run.keep_idle_hosts(has_mounts)) return false;
  std::map<std::string, std::vector<DeviceId>> users;
  for (const DeviceId host : cluster.hosts) {
    for (const auto& mount : cluster.profile_of(host).storage_dirs()) {
      if (const auto obstacle = why_not_storage(cluster.facts[host], cluster.profile_of(host), mount)) {
        run.fleet.record(
            stage_record(StorageRecord{cluster.inventory[host].name, mount, false, StorageReport{*obstacle}}));
      } else {
        users[mount].push_back(host);
      }
    }
  }
  for (const auto& [mount, hosts] : users) {
    const auto failed = time_mount(run, duration, mount, hosts, true);
    if (!failed) return false;
    for (const DeviceId host : hosts) {
      if (!failed->contains(host) && !time_mount(run, duration, mount, {host}, false)) return false;
    }
  }
  return true;
}

}  // namespace starctl
