#include "playbooks/stages/collectives/nccl.h"

#include <algorithm>
#include <list>
#include <map>
#include <memory>
#include <set>

#include "checks/load/loaded.h"
#include "checks/load/nccl_grades.h"
#include "core/text.h"
#include "devices/host/gpu_vendor.h"
#include "devices/parsing/captured_items.h"
#include "playbooks/stages/collectives/nccl_environment.h"
#include "playbooks/stages/collectives/nccl_groups.h"
#include "playbooks/stages/collectives/stage.h"
#include "probes/load/rank_groups.h"

namespace starctl {
namespace {

constexpr int kMostBisections = 16;
constexpr Rank kHostsForEachTimeout = 64;  // NCCL takes longer to connect more hosts
constexpr const char* kUsualRcclLibrary = "librccl.so.1";

class NcclTest {
 public:
  NcclTest(Fleet& fleet, const CollectivesView& cluster) : fleet_(fleet), cluster_(cluster) {
    const auto& sizes = cluster.settings.sizes;
    // The first collective's speed is judged, and the floors are for an all-reduce.
    auto collectives = cluster.settings.collectives;
    std::stable_partition(collectives.begin(), collectives.end(),
                          [](Collective each) { return each == Collective::all_reduce; });
    for (const Collective collective : collectives) {
      for (const Bytes size : sizes.empty() ? std::vector{CollectivesStage::kDefaultNcclBytes} : sizes)
        specs_.push_back({collective, Algorithm::automatic, size.count});
    }
    for (const CollectiveSpec& spec : specs_) {
      if (spec.collective == specs_.front().collective && spec.bytes > main_spec_.bytes) main_spec_ = spec;
    }
    for (const DeviceId host : cluster.hosts) {
      if (const auto offered = gpu_capability(cluster.facts[host], &GpuVendor::collectives))
        hosts_[host] = {host, offered->library == CollectiveLibrary::rccl ? NcclRuntime::hip : NcclRuntime::cuda};
    }
    for (const PortId port : ports_of_job_plane(cluster)) {
      if (const auto host = hosts_.find(cluster.inventory[port].device); host != hosts_.end())
        host->second.rails.push_back(port);
    }
  }

  bool run() {
    if (hosts_.empty()) return true;
    if (!find_login_interfaces() || !run_within_hosts()) return false;
    std::map<NcclHostKind, HostGroup> kinds;
    std::map<std::pair<std::string, NcclHostKind>, HostGroup> domains;
    const auto healthy = grade_nccl_hosts(cluster_).localization.cleared;
    for (const std::size_t part : healthy) {
      const auto host = id_at<DeviceId>(part);
      if (!hosts_.contains(host)) continue;
      const NcclHostKind kind = nccl_kind_of(cluster_, host);
      kinds[kind].push_back(host);
      if (const auto domain = nccl_domain_of(cluster_, host)) domains[{*domain, kind}].push_back(host);
    }
    // Domains share no NVLink switch, so they run at the same time.
    std::vector<HostGroup> wholes;
    wholes.reserve(domains.size());
    for (const auto& [domain, hosts] : domains) {
      if (!domain.first.empty() || can_be_one_nvlink_domain(cluster_, std::get<std::size_t>(domain.second)))
        wholes.push_back(hosts);
    }
    return run_across(wholes, NcclReach::domain) &&
           std::ranges::all_of(kinds, [&](const auto& kind) { return run_across({kind.second}, NcclReach::network); });
  }

 private:
  static DataTransport carrier_of(NcclReach reach) {
    return reach == NcclReach::domain ? DataTransport::nvlink : DataTransport::nccl;
  }

  bool find_login_interfaces() {
    const CaptureItem item{"login.address",
                           Source::command,
                           {"sh", "-c", R"(set -- $SSH_CONNECTION; test -z "$3" || ip -o address show to "$3")"}};
    const auto found = std::make_shared<std::map<DeviceId, std::string>>();
    for (const auto& entry : hosts_) {
      fleet_.read_host(entry.first, {item}, [found, host = entry.first, name = item.name](const Capture& capture) {
        const auto address = output_of(capture.items, name);
        if (const auto words = split_words(address ? *address : ""); words.size() > 1) (*found)[host] = words[1];
      });
    }
    if (!fleet_.wait("choosing NCCL's interface")) return false;
    for (const auto& [host, name] : *found) hosts_.at(host).login_interfaces = {name};
    return true;
  }

  bool run_within_hosts() {
    std::vector<HostGroup> singles;
    singles.reserve(hosts_.size());
    for (const auto& entry : hosts_) singles.push_back({entry.first});
    if (!run_all(singles, specs_, NcclReach::host, "within each host")) return false;
    std::vector<HostGroup> again;
    const NcclGrades first = grade_nccl_hosts(cluster_);
    for (std::size_t i = 0; i < first.runs.size(); ++i) {
      const bool is_slow = first.scores[i] > 0 && (!first.attempts[i].is_good || first.is_below_floor(i));
      if (is_slow && hosts_.contains(first.runs[i]->members.front().host)) again.push_back(hosts_of(*first.runs[i]));
    }
    return run_all(again, {main_spec_}, NcclReach::host, "again within slow hosts");
  }

  // Runs each set of hosts together, and then in pairs. The pairs show what speed is normal, and so whether the whole
  // set is slow.
  bool run_across(std::vector<HostGroup> wholes, NcclReach reach) {
    const auto drop_lost_hosts = [&] {
      for (HostGroup& hosts : wholes) std::erase_if(hosts, [&](DeviceId host) { return fleet_.has_lost(host); });
      std::erase_if(wholes, [](const HostGroup& hosts) { return hosts.size() < 2; });
    };
    drop_lost_hosts();
    tried_.clear();
    std::vector<HostGroup> groups;
    for (const HostGroup& hosts : wholes) std::ranges::copy(nccl_pairs_among(hosts), std::back_inserter(groups));
    if (!run_all(wholes, specs_, reach, reach == NcclReach::domain ? "within NVLink domains" : "across hosts") ||
        !run_all(groups, {main_spec_}, reach, "in pairs"))
      return false;
    for (int step = 0; step < kMostBisections && !groups.empty(); ++step) {
      drop_lost_hosts();
      groups.clear();
      const NcclGrades grades = grade_nccl_groups(cluster_, carrier_of(reach));
      for (const HostGroup& hosts : wholes)
        std::ranges::copy(nccl_groups_to_try(grades, hosts), std::back_inserter(groups));
      std::erase_if(groups, [&](const HostGroup& group) { return tried_.contains(group); });
      if (!run_all(groups, {main_spec_}, reach, "narrowing down")) return false;
    }
    return true;
  }

  void add_requests(CollectiveRun& run, std::vector<CollectiveSpec> specs, NcclReach reach, Round& round) {
    if (run.members.size() > kMaxAllToAllHosts && main_spec_.collective != Collective::all_to_all)
      std::erase_if(specs, [](const CollectiveSpec& spec) { return spec.collective == Collective::all_to_all; });
    std::vector<std::uint32_t> gpus;
    gpus.reserve(run.members.size());
    for (const Member& member : run.members) gpus.push_back(member.gpus);
    for (RankInfo rank_info : round.add_group(hosts_of(run))) {
      rank_info.timeout *= 1 + rank_info.size / kHostsForEachTimeout;
      Member& member = run.members[rank_info.rank];
      const CollectiveSettings& settings = cluster_.settings;
      const NcclHost& host = hosts_.at(member.host);
      const bool is_usual_rccl =
          host.runtime == NcclRuntime::hip && settings.nccl_library == CollectiveSettings::kUsualNcclLibrary;
      const NcclRequest request{rank_info,
                                gpus,
                                specs,
                                settings.duration,
                                is_usual_rccl ? kUsualRcclLibrary : settings.nccl_library,
                                nccl_environment_of(cluster_, host, reach),
                                host.runtime};
      round.ask(rank_info, request, nccl_time_limit(request), keep_report(member));
    }
  }

  bool run_all(const std::vector<HostGroup>& groups, const std::vector<CollectiveSpec>& specs, NcclReach reach,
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
        CollectiveRun& run = runs.emplace_back(CollectiveRun{carrier_of(reach)});
        for (const DeviceId host : group)
          run.members.push_back({host, {}, static_cast<std::uint32_t>(cluster_.facts[host].gpus->gpus.size())});
        add_requests(run, specs, reach, round);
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
  std::map<DeviceId, NcclHost> hosts_;
  std::set<HostGroup> tried_;
};

}  // namespace

bool measure_nccl(Fleet& fleet, const CollectivesView& cluster) { return NcclTest(fleet, cluster).run(); }

}  // namespace starctl
