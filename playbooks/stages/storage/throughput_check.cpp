#include <algorithm>
#include <array>
#include <map>

#include "checks/load/loaded.h"
#include "playbooks/stages/storage/stage.h"

namespace starctl::checks {
namespace {

// Storage is shared, so its speed varies more than a link's. A host needs at most this share of the median.
constexpr double kStorageShare = 0.5;

using Rates = std::array<double, 2>;  // of writing and of reading, in bytes a second

Rates rates_of(const StorageReport& report) {
  const auto bytes = static_cast<double>(report.bytes);
  return {bytes / seconds_in(std::max(report.writing, Micros(1))),
          bytes / seconds_in(std::max(report.reading, Micros(1)))};
}

struct MountHistory {
  std::optional<Rates> alone{};  // the best
  std::optional<Rates> together{};
  const AgentError* agent_error = nullptr;
  bool is_cached = false;
};

MountHistory history_of(const StorageView& cluster, DeviceId host, const std::string& mount) {
  MountHistory history;
  if (!cluster.records.contains(host)) return history;
  for (const StorageRecord& record : cluster.records.at(host)) {
    if (record.mount != mount || !record.report) continue;
    if (record.report->agent_error) {
      history.agent_error = &*record.report->agent_error;
      continue;
    }
    auto& kept = record.together ? history.together : history.alone;
    const Rates rates = rates_of(*record.report);
    kept = Rates{std::max(rates[0], kept.value_or(rates)[0]), std::max(rates[1], kept.value_or(rates)[1])};
    history.is_cached = !record.report->bypassed_cache;
  }
  return history;
}

void judge_mount(const StorageView& cluster, const std::string& mount, const std::map<DeviceId, MountHistory>& hosts,
                 Findings& findings) {
  std::array<std::vector<double>, 2> alone;
  Rates total{};
  for (const auto& [host, history] : hosts) {
    for (std::size_t way = 0; way < 2; ++way) {
      if (history.alone) alone.at(way).push_back(history.alone->at(way));
      if (history.together) total.at(way) += history.together->at(way);
    }
  }
  const Rates typical{median_of(alone[0]), median_of(alone[1])};
  const auto text = [](const Rates& rates) {
    return fmt::format("writes {} and reads {}", as_byte_rate(rates[0]), as_byte_rate(rates[1]));
  };
  for (const auto& [host, history] : hosts) {
    const auto& limits = cluster.profile_of(host).load;
    const double share = std::min(limits.min_fleet_share.value_or(Ratio{}).value, kStorageShare);
    const double required = limits.min_storage.value_or(Speed{}).bytes_a_second();
    const Rates least{std::max(share * typical[0], required), std::max(share * typical[1], required)};
    if (history.agent_error != nullptr) {
      report_agent_error(findings.on(host, mount), *history.agent_error, "a mount that can be written and read");
    } else if (!history.alone || !history.together) {
      findings.on(host, mount).error(why_unmeasured(cluster, host, "the mount was not measured"));
    } else {
      findings.on(host, mount)
          .require((*history.alone)[0] >= least[0] && (*history.alone)[1] >= least[1],
                   "alone, at least: " + text(least),
                   fmt::format(
                       "alone it {}; together with the others it {}; the fleet {}{}", text(*history.alone),
                       text(*history.together), text(total),
                       history.is_cached ? "; the mount allows no direct I/O, so reads may come from the cache" : ""));
    }
  }
}

void judge_storage_throughput(const StorageView& cluster, Findings& findings) {
  std::map<std::string, std::map<DeviceId, MountHistory>> mounts;
  for (const DeviceId host : cluster.hosts) {
    const auto& dirs = cluster.profile_of(host).storage_dirs();
    if (dirs.empty()) findings.on(host).skip("its profile names no mounts");
    for (const auto& mount : dirs) mounts[mount][host] = history_of(cluster, host, mount);
  }
  for (const auto& [mount, hosts] : mounts) judge_mount(cluster, mount, hosts, findings);
}

}  // namespace

Check storage_throughput() {
  return {{.id = "storage.throughput",
           .summary = "the host writes and reads each mount correctly, and about as fast as the other hosts",
           .reads = "Eight files written and read back on each mount in the profile, by each host alone and by all.",
           .why = "At a checkpoint, every rank waits for the slowest host.",
           .remedy = "Check the mount options and the host's link to the storage network.",
           .is_essential = true},
          judge_storage_throughput};
}

}  // namespace starctl::checks
