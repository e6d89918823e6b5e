#include <algorithm>
#include <functional>
#include <utility>

#include "checks/load/loaded.h"
#include "devices/host/gpu_vendor.h"
#include "playbooks/stages/collection.h"
#include "playbooks/stages/collectives/nccl.h"
#include "playbooks/stages/collectives/stage.h"
#include "probes/load/rank_groups.h"

namespace starctl {
namespace {

constexpr std::uint64_t kMebibyte = 1 << 20;
// Below this many bytes for each rank and rail, halving-doubling is faster than a ring, because it takes fewer steps.
constexpr std::uint64_t kLeastShareForARing = 64 << 10;
constexpr Millis kTimeForEachCollective{300'000};
// The computation that finds a late rank takes about 40 ms on a current CPU. It must span many of the scheduler's time
// slices, or a host that gets only part of a CPU could finish it within one. Soft-RoCE hosts are often emulated, and
// slow.
constexpr std::uint32_t kComputePasses = 12'000;
constexpr std::uint32_t kComputePassesOnSoftRoce = 30;

std::vector<Algorithm> algorithms_for(Collective collective, std::vector<Algorithm> asked) {
  std::erase_if(asked, [&](Algorithm each) {
    return each != Algorithm::automatic && (collective == Collective::send_receive ||
                                            has_a_rank_on_each_rail(each) != (collective == Collective::all_to_all));
  });
  return asked.empty() ? std::vector{Algorithm::automatic} : asked;
}

// Returns, for each rank, the flows of the traffic plan that it sends or receives.
std::vector<std::vector<PinnedFlow>> pinned_flows(const Inventory& inventory, const CollectiveRun& group,
                                                  const TrafficPlan& plan) {
  std::map<std::optional<PortId>, std::pair<Rank, std::uint32_t>> ranks;
  for (Rank rank = 0; rank < group.members.size(); ++rank) {
    for (std::uint32_t rail = 0; rail < group.members[rank].rails.size(); ++rail)
      ranks[group.members[rank].rails[rail]] = {rank, rail};
  }
  std::vector<std::vector<PinnedFlow>> pinned(group.members.size());
  for (const PlannedFlow& flow : plan.flows) {
    const auto from = ranks.find(find_named_port(inventory, flow.from));
    const auto to = ranks.find(find_named_port(inventory, flow.to));
    if (from == ranks.end() || to == ranks.end() || from->second.second != to->second.second) continue;
    for (const Rank rank : {from->second.first, to->second.first})
      pinned[rank].push_back({from->second.second, from->second.first, to->second.first, flow.source_port});
  }
  return pinned;
}

std::vector<CollectiveSpec> collective_specs(const CollectivesView& cluster, const CollectiveRun& group,
                                             const std::function<bool(Collective)>& is_wanted) {
  const CollectiveSettings& settings = cluster.settings;
  const std::size_t rails = group.members.front().rails.size();
  const auto sizes = settings.sizes.empty()
                         ? std::vector{Bytes{4096}, is_software_group(cluster, group) ? Bytes{kMebibyte}
                                                                                      : CollectivesStage::kDefaultBytes}
                         : settings.sizes;
  std::vector<CollectiveSpec> specs;
  for (const Collective collective : settings.collectives) {
    if (!is_wanted(collective)) continue;
    const bool has_choice = collective != Collective::all_to_all && collective != Collective::send_receive;
    for (const Bytes size : sizes) {
      const Algorithm suited = size.count / rails / group.members.size() < kLeastShareForARing
                                   ? Algorithm::halving_doubling
                                   : Algorithm::ring;
      for (const Algorithm algorithm : algorithms_for(collective, settings.algorithms))
        specs.push_back({collective, algorithm == Algorithm::automatic && has_choice ? suited : algorithm, size.count});
    }
  }
  return specs;
}

// Each message of the delay matrix is sized to take 2 ms at the planned speed.
std::uint64_t cell_bytes_for(const CollectivesView& cluster, const CollectiveRun& group) {
  if (is_software_group(cluster, group)) return kMebibyte / 4;
  const Speed speed = cluster.inventory.planned_speed(cable_of(group.members.front().rails.front()))
                          .value_or(Speed{group.carrier == DataTransport::verbs ? 400'000U : 0U});
  return std::clamp(speed.megabits * 2000 / 8, kMebibyte, 16 * kMebibyte);
}

bool run_groups(Fleet& fleet, const CollectivesView& cluster, const TrafficPlan& plan,
                std::vector<CollectiveRun>& groups, bool with_matrix,
                const std::function<bool(Collective)>& is_wanted) {
  Round round(fleet);
  std::erase_if(groups, [&](const CollectiveRun& group) {
    return group.members.size() < 2 || (!with_matrix && collective_specs(cluster, group, is_wanted).empty());
  });
  for (CollectiveRun& group : groups) {
    const auto specs = collective_specs(cluster, group, is_wanted);
    const std::uint32_t passes = is_software_group(cluster, group) ? kComputePassesOnSoftRoce : kComputePasses;
    const auto pinned = pinned_flows(cluster.inventory, group, plan);
    for (const RankInfo& rank_info : round.add_group(hosts_of(group))) {
      RankSetup setup = rank_setup(cluster, cluster.settings, group, rank_info);
      setup.pinned = pinned[rank_info.rank];
      setup.tcp_port = plan.carrier == DataTransport::tcp ? plan.destination_port : 0;
      round.ask(rank_info,
                CollectiveRequest{std::move(setup), specs, cluster.settings.duration,
                                  with_matrix && cluster.settings.matrix ? cell_bytes_for(cluster, group) : 0,
                                  with_matrix ? passes : 0},
                (kTimeForEachCollective + 4 * cluster.settings.duration) * (specs.size() + 1),
                keep_report(group.members[rank_info.rank]));
    }
  }
  if (!round.run("running collectives")) return false;
  for (const CollectiveRun& group : groups) record_run(fleet, cluster.inventory, group);
  return true;
}

// If a group fails, it runs again without the hosts that were lost or could not start, so that the others are still
// measured.
bool measure_group(Fleet& fleet, const CollectivesView& cluster, const TrafficPlan& plan, CollectiveRun group) {
  std::map<std::string_view, std::size_t> places;
  for (const auto& host : plan.hosts) places.try_emplace(host, places.size());
  std::ranges::stable_sort(group.members, [&](const Member& a, const Member& b) {
    return places[cluster.inventory[a.host].name] < places[cluster.inventory[b.host].name];
  });
  const bool is_large = group.members.size() > kMaxAllToAllHosts;
  for (std::size_t before = 0; group.members.size() != std::exchange(before, group.members.size());) {
    auto runs = split_group(group, group.members.size());
    if (!run_groups(fleet, cluster, plan, runs, true,
                    [&](Collective each) { return !is_large || each != Collective::all_to_all; }))
      return false;
    if (runs.empty()) return true;
    group = runs.front();
    std::erase_if(group.members, [](const Member& member) {
      return !member.report || (member.report->agent_error && member.report->agent_error->is_local());
    });
    if (group.members.empty()) return true;
  }
  auto parts = split_group(group, kMaxAllToAllHosts);
  return !is_large ||
         run_groups(fleet, cluster, plan, parts, false, [](Collective each) { return each == Collective::all_to_all; });
}

bool measure_collectives(Fleet& fleet, const CollectivesView& cluster, const TrafficPlan& plan) {
  const auto groups =
      rank_groups(cluster, cluster.settings.carrier, checks::loaded_ports(cluster, /*only_rdma=*/false));
  return std::ranges::all_of(groups,
                             [&](const CollectiveRun& group) { return measure_group(fleet, cluster, plan, group); });
}

}  // namespace

bool CollectivesStage::collect(Collection& run) const {
  const auto would_load = [&](DeviceId host) {
    return gpu_capability(run.cluster.facts[host], &GpuVendor::collectives) ||
           std::ranges::any_of(run.cluster.inventory.ports_of(host),
                               [&](PortId port) { return run.cluster.scope.has(cable_of(port)); });
  };
  if (!run.capture_hosts() || !run.keep_idle_hosts(would_load)) return false;
  const CollectivesView view{{run.cluster}, *this};
  return (!has(Engine::builtin) || measure_collectives(run.fleet, view, run.options.traffic)) &&
         (!has(Engine::nccl) || measure_nccl(run.fleet, view));
}

}  // namespace starctl
