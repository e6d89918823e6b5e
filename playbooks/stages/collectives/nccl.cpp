#include "playbooks/stages/collectives/nccl.h"

#include <algorithm>
#include <list>
#include <map>
#include <set>

#include "checks/load/loaded.h"
#include "checks/load/nccl_grades.h"
#include "core/text.h"
#include "devices/host/gpu_vendor.h"
#include "probes/load/rank_groups.h"

namespace starctl {
namespace {

constexpr Bytes kDefaultNcclBytes{std::uint64_t{1} << 30U};
constexpr int kMostBisections = 16;
constexpr Rank kHostsForEachTimeout = 64;  // NCCL takes longer to connect more hosts

using HostGroup = std::vector<DeviceId>;

class NcclTest {
 public:
  NcclTest(Fleet& fleet, const CollectivesView& cluster) : fleet_(fleet), cluster_(cluster) {
    const auto& sizes = cluster.settings.sizes;
    for (const Collective collective : cluster.settings.collectives) {
      for (const Bytes size : sizes.empty() ? std::vector{kDefaultNcclBytes} : sizes)
        specs_.push_back({collective, Algorithm::automatic, size.count});
    }
    for (const CollectiveSpec& spec : specs_) {
      if (spec.collective == specs_.front().collective && spec.bytes > main_spec_.bytes) main_spec_ = spec;
    }
    for (const PortId port : ports_of_job_plane(cluster)) rails_[cluster.inventory[port].device].push_back(port);
  }

  bool run() {
    std::vector<HostGroup> singles;
    for (const DeviceId host : cluster_.hosts) {
      if (gpus_testable_by(CollectiveLibrary::nccl, cluster_.facts[host]) > 0) singles.push_back({host});
    }
    if (!run_all(singles, specs_, "within each host")) return false;
    std::vector<HostGroup> again;
    const NcclGrades first = grade_nccl_hosts(cluster_);
    for (std::size_t i = 0; i < first.runs.size(); ++i) {
      if (!first.attempts[i].is_good && first.scores[i] > 0) again.push_back(hosts_of(*first.runs[i]));
    }
    if (!run_all(again, {main_spec_}, "again within slow hosts")) return false;
    std::map<std::pair<std::string, std::size_t>, HostGroup> kinds;
    for (const std::size_t part : grade_nccl_hosts(cluster_).localization.cleared) {
      const auto host = id_at<DeviceId>(part);
      kinds[{cluster_.inventory[host].profile, gpus_testable_by(CollectiveLibrary::nccl, cluster_.facts[host])}]
          .push_back(host);
    }
    return std::ranges::all_of(kinds,
                               [&](const auto& kind) { return kind.second.size() < 2 || run_across(kind.second); });
  }

 private:
  // Runs all hosts together, and then in pairs. The pairs show what speed is normal, and so whether the whole group is
  // slow.
  bool run_across(const HostGroup& hosts) {
    std::vector<HostGroup> pairs;
    for (std::size_t i = 0; hosts.size() > 2 && i < hosts.size(); i += hosts.size() == 3 ? 1 : 2)
      pairs.push_back({hosts[i], hosts[(i + 1) % hosts.size()]});
    if (!run_all({hosts}, specs_, "across hosts") || !run_all(pairs, {main_spec_}, "in pairs")) return false;
    for (int step = 0; step < kMostBisections; ++step) {
      if (!run_all(next_groups(hosts), {main_spec_}, "narrowing down")) return false;
    }
    return true;
  }

  // A bad group is split in two. Each suspect of a small bad group is paired with two hosts that are known to be good.
  std::vector<HostGroup> next_groups(const HostGroup& hosts) const {
    const NcclGrades grades = grade_nccl_groups(cluster_);
    HostGroup good = hosts;
    std::erase_if(good, [&](DeviceId host) {
      return !grades.localization.cleared.contains(index_of(host)) || fleet_.has_lost(host);
    });
    std::set<HostGroup> groups;
    std::size_t turn = 0;
    for (const std::size_t i : grades.localization.open) {
      const HostGroup bad = hosts_of(*grades.runs[i]);
      const auto middle = bad.begin() + std::ssize(bad) / 2;
      if (bad.size() > 3) groups.insert({{bad.begin(), middle}, {middle, bad.end()}});
      if (bad.size() > 3 || good.empty()) continue;
      for (const std::size_t suspect : grades.localization.suspects_in(grades.attempts[i])) {
        groups.insert({id_at<DeviceId>(suspect), good[turn++ % good.size()]});
        groups.insert({good[turn++ % good.size()], id_at<DeviceId>(suspect)});
      }
    }
    std::erase_if(groups, [&](const HostGroup& group) { return tried_.contains(group); });
    return {groups.begin(), groups.end()};
  }

  // A ring is forced across hosts. Between two hosts NCCL would choose a tree, which measures NVLink more than the
  // network.
  std::vector<std::string> environment_for(DeviceId host, bool across_hosts) {
    std::map<std::string, std::string> values;
    std::vector<std::string> devices;
    for (const PortId port : rails_[host]) {
      const RailConfig use = rail_use_for(cluster_, cluster_.settings, port);
      if (!use.device.empty()) devices.push_back(fmt::format("{}:{}", use.device, use.port));
      if (use.traffic_class != 0) values["NCCL_IB_TC"] = fmt::to_string(use.traffic_class);
      if (use.service_level != 0) values["NCCL_IB_SL"] = fmt::to_string(use.service_level);
      if (use.gid_index) values["NCCL_IB_GID_INDEX"] = fmt::to_string(*use.gid_index);
    }
    if (!devices.empty()) values["NCCL_IB_HCA"] = "=" + join(devices, ",");
    if (across_hosts) values["NCCL_ALGO"] = "Ring";
    // Otherwise NCCL silently falls back to TCP when it cannot use RDMA.
    if (across_hosts && !devices.empty()) values["NCCL_NET"] = "IB";
    for (const auto& setting : cluster_.settings.nccl_environment)
      values[setting.substr(0, setting.find('='))] = setting.substr(setting.find('=') + 1);
    std::vector<std::string> environment;
    for (const auto& [name, value] : values) {
      if (!value.empty()) environment.push_back(fmt::format("{}={}", name, value));
    }
    return environment;
  }

  void add_requests(CollectiveRun& run, std::vector<CollectiveSpec> specs, Round& round) {
    if (run.members.size() > kMaxAllToAllHosts && main_spec_.collective != Collective::all_to_all)
      std::erase_if(specs, [](const CollectiveSpec& spec) { return spec.collective == Collective::all_to_all; });
    std::vector<std::uint32_t> gpus;
    gpus.reserve(run.members.size());
    for (const Member& member : run.members) gpus.push_back(member.gpus);
    for (RankInfo rank_info : round.add_group(hosts_of(run))) {
      rank_info.timeout *= 1 + rank_info.size / kHostsForEachTimeout;
      Member& member = run.members[rank_info.rank];
      const CollectiveSettings& settings = cluster_.settings;
      const NcclRequest request{rank_info,
                                gpus,
                                specs,
                                settings.duration,
                                settings.nccl_library,
                                environment_for(member.host, rank_info.size > 1)};
      round.ask(rank_info, request, nccl_time_limit(request), keep_report(member));
    }
  }

  bool run_all(const std::vector<HostGroup>& groups, const std::vector<CollectiveSpec>& specs,
               const std::string& where) {
    const auto needs_of = [](const HostGroup& group) {
      std::vector<std::size_t> needs(group.size());
      std::transform(group.begin(), group.end(), needs.begin(), index_of<DeviceId>);
      return needs;
    };
    tried_.insert(groups.begin(), groups.end());
    for (const auto& together : pack_rounds(groups, needs_of)) {
      Round round(fleet_);
      std::list<CollectiveRun> runs;
      for (const HostGroup& group : together) {
        CollectiveRun& run = runs.emplace_back(CollectiveRun{DataTransport::nccl});
        for (const DeviceId host : group)
          run.members.push_back(
              {host, {}, static_cast<std::uint32_t>(gpus_testable_by(CollectiveLibrary::nccl, cluster_.facts[host]))});
        add_requests(run, specs, round);
      }
      if (!round.run("NCCL " + where)) return false;
      for (const CollectiveRun& run : runs) record_run(fleet_, cluster_.inventory, run);
    }
    return true;
  }

  Fleet& fleet_;
  const CollectivesView& cluster_;
  std::vector<CollectiveSpec> specs_;
  CollectiveSpec main_spec_;
  std::map<DeviceId, std::vector<PortId>> rails_;
  std::set<HostGroup> tried_;
};

}  // namespace

bool measure_nccl(Fleet& fleet, const CollectivesView& cluster) { return NcclTest(fleet, cluster).run(); }

}  // namespace starctl
