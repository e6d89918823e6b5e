#include <algorithm>
#include <csignal>
#include <set>
#include <utility>

#include "checks/load/gpu_figures.h"
#include "checks/load/loaded.h"
#include "checks/load/nccl_grades.h"
#include "core/text.h"
#include "devices/fleet/port_reader.h"
#include "devices/fleet/redact.h"
#include "devices/host/gpu_vendor.h"
#include "devices/host/load_capture.h"
#include "playbooks/stages/collection.h"
#include "playbooks/stages/soak/stage.h"
#include "playbooks/stages/soak/streams.h"
#include "probes/load/host_samples.h"
#include "probes/load/rank_groups.h"

namespace starctl {
namespace {

constexpr int kMaxFailedAttempts = 3;
constexpr int kMaxAttempts = 100;
constexpr Millis kBetweenLogins{2000};
constexpr std::uint64_t kStreamBytes = 4096;
constexpr Millis kStreamPause{2};

// A dense model sends activations down its pipeline and back, and then sums its gradients. A mixture of experts also
// dispatches and combines its tokens, in both the forward and the backward pass.
std::vector<CollectiveSpec> iteration_of(Model model, std::uint64_t bytes) {
  const CollectiveSpec pipeline{Collective::send_receive, Algorithm::ring, bytes / 4};
  const CollectiveSpec experts{Collective::all_to_all, Algorithm::ring, bytes / 2};
  if (model == Model::dense) return {pipeline, pipeline, {Collective::all_reduce, Algorithm::ring, bytes}};
  return {experts, experts, pipeline, experts, experts, pipeline, {Collective::all_reduce, Algorithm::ring, bytes / 4}};
}

// A soak lasts hours and its result is stored, so it goes on when the terminal is closed.
class IgnoredHangups {
 public:
  IgnoredHangups() {
    struct sigaction ignore {};
    ignore.sa_handler = SIG_IGN;
    sigaction(SIGHUP, &ignore, &before_);
  }
  IgnoredHangups(const IgnoredHangups&) = delete;
  IgnoredHangups& operator=(const IgnoredHangups&) = delete;
  ~IgnoredHangups() { sigaction(SIGHUP, &before_, nullptr); }

 private:
  struct sigaction before_ {};
};

class SoakTest {
 public:
  SoakTest(Fleet& fleet, const SoakView& cluster)
      : fleet_(fleet), cluster_(cluster), settings_(cluster.settings), hosts_(cluster.hosts) {}

  bool run() {
    if (hosts_.empty()) return true;
    const auto all = hosts_;
    PortReader reader(fleet_, cluster_.inventory, cluster_.scope, cluster_.facts);
    if (!sample_hosts(fleet_, all, Occasion::soak_start) || !reader.read_all_counters(ReadKind::soak_start))
      return false;
    for (int attempt = 0;
         attempt < kMaxAttempts && left_ > settings_.time / 50 && failures_ < kMaxFailedAttempts && !hosts_.empty();
         ++attempt) {
      if (!run_attempt() || !reconnect()) return false;
    }
    return sample_hosts(fleet_, all, Occasion::soak_end) && reader.read_all_counters(ReadKind::soak_end);
  }

 private:
  std::vector<CollectiveRun> groups() const {
    auto ports = ports_of_job_plane(cluster_);
    std::set<DeviceId> ungrouped(hosts_.begin(), hosts_.end());
    std::erase_if(ports, [&](PortId port) { return !ungrouped.contains(cluster_.inventory[port].device); });
    std::vector<CollectiveRun> all;
    for (const CollectiveRun& group : rank_groups(cluster_, cluster_.settings.carrier, ports)) {
      if (group.members.size() < 2) continue;
      for (const Member& member : group.members) ungrouped.erase(member.host);
      for (CollectiveRun& part :
           split_group(group, settings_.model == Model::moe ? kMaxAllToAllHosts : group.members.size()))
        all.push_back(std::move(part));
    }
    for (const DeviceId host : ungrouped) all.push_back({DataTransport::tcp, {{host}}});
    return all;
  }

  SoakRequest request_for(const CollectiveRun& group, const RankInfo& rank_info,
                          const std::vector<std::string>& names) const {
    const DeviceId host = group.members[rank_info.rank].host;
    const std::uint64_t each_rail = is_software_group(cluster_, group) ? 256 << 10 : SoakStage::kBytesForEachRail.count;
    const std::uint64_t bytes =
        settings_.sizes.empty() ? each_rail * group.members.front().rails.size() : settings_.sizes.front().count;
    SoakRequest request{rank_setup(cluster_, cluster_.settings, group, rank_info), iteration_of(settings_.model, bytes),
                        Millis(50), left_, std::clamp<Millis>(settings_.time / 60, Millis(1000), Millis(60'000))};
    if (settings_.model == Model::stream) {
      request.iteration = {{Collective::send_receive, Algorithm::ring,
                            settings_.sizes.empty() ? kStreamBytes * group.members.front().rails.size() : bytes}};
      request.compute = kStreamPause;
    } else {
      const DeviceFacts& facts = cluster_.facts[host];
      if (const auto sampler = gpu_capability(facts, &GpuVendor::sampler)) request.sampler = sampler->command;
    }
    const auto rank = static_cast<std::size_t>(std::find(hosts_.begin(), hosts_.end(), host) - hosts_.begin());
    if (!settings_.command.empty()) request.command = site_load_command(settings_.command, left_, rank, names);
    return request;
  }

  void record_reply(DeviceId host, Message& reply) {
    const std::string& name = cluster_.inventory[host].name;
    if (auto* lap = std::get_if<SoakInterval>(&reply)) fleet_.record(SoakRecord{.device = name, .lap = *lap});
    if (auto* burn = std::get_if<GpuMeasurement>(&reply)) fleet_.record(SoakRecord{.device = name, .burn = *burn});
    if (auto* output = std::get_if<Captured>(&reply)) {
      redact(*output, fleet_.pool().options().passwords, TextKind::log);
      fleet_.record(SoakRecord{.device = name, .output = std::move(*output)});
    }
  }

  // A site's own command uses the GPUs and the network itself.
  bool adds_own_load() const { return settings_.model != Model::stream && settings_.command.empty(); }

  void ask_for_burns(Round& round) {
    for (const DeviceId host : hosts_) {
      const auto gpus = gpus_to_test(cluster_.facts[host]);
      if (!gpus) continue;
      GpuTestRequest request{.rank_info = round.add_group({host}).front(), .tests = {GpuTest::burn}, .duration = left_};
      for (const Gpu* gpu : *gpus) request.gpus.push_back(gpu->address);
      round.ask(request.rank_info, request, gpu_time_limit(request),
                [this, host](Message reply) { record_reply(host, reply); });
    }
  }

  bool run_attempt() {
    auto runs = groups();
    const auto names = cluster_.inventory.names_of(hosts_);
    Round round(fleet_, true);
    for (CollectiveRun& group : runs) {
      for (const RankInfo& rank_info : round.add_group(hosts_of(group)))
        round.ask(rank_info, request_for(group, rank_info, names), left_ + 5 * rank_info.timeout,
                  [this, member = &group.members[rank_info.rank]](Message reply) {
                    record_reply(member->host, reply);
                    keep_report (*member)(std::move(reply));
                  });
    }
    Round burns(fleet_);
    if (adds_own_load()) ask_for_burns(burns);
    burns.start_beside(round);
    const bool has_streams = adds_own_load() && settings_.line_rate && settings_.carrier != DataTransport::tcp &&
                             settings_.carrier != DataTransport::steered;
    SoakStreams streams(fleet_, cluster_, has_streams ? hosts_ : std::vector<DeviceId>(), left_);
    streams.start_beside(round);
    if (!round.run(fmt::format("soaking for {}", to_string(std::chrono::ceil<std::chrono::seconds>(left_)))))
      return false;
    streams.record();
    // Only the time in which traffic ran counts, and not the time that it took to notice a lost host.
    const bool is_complete = std::ranges::all_of(runs, [](const CollectiveRun& run) { return run.is_complete(); });
    const Micros lasted = is_complete ? left_ : std::min<Micros>(left_, traffic_time_since_last());
    left_ -= std::chrono::floor<Millis>(lasted);
    bool was_dropped = false;
    for (const CollectiveRun& group : runs) {
      for (const Member& member : group.members) {
        auto agent_error = member.report ? member.report->agent_error : std::nullopt;
        // If a host was lost, the errors of its neighbours are only a consequence.
        if (agent_error && agent_error->kind == AgentErrorKind::path && first_error_of(group) == nullptr)
          agent_error->kind = AgentErrorKind::abandoned;
        fleet_.record(SoakRecord{
            .device = cluster_.inventory[member.host].name,
            .segment = SoakSegment{lasted, !member.rails.empty(), agent_error, cluster_.facts[member.host].lost,
                                   member.report.value_or(RankReport{}).reroutes}});
        was_dropped = was_dropped || !member.report;
        if (agent_error && agent_error->is_local()) std::erase(hosts_, member.host);
      }
    }
    failures_ += is_complete || was_dropped ? 0 : 1;
    return true;
  }

  Micros traffic_time_since_last() {
    Micros longest{};
    for (const auto& [host, facts] : cluster_.facts.load.soak) longest = std::max(longest, facts.total().elapsed);
    return longest - std::exchange(traffic_time_, longest);
  }

  // Tries to log in to lost hosts again, for at most the timeout. The soak then goes on without those that have not
  // come back.
  bool reconnect() {
    const auto is_lost = [&](DeviceId host) { return fleet_.has_lost(host); };
    for (const auto deadline = Clock::now() + fleet_.pool().options().timeout;
         Clock::now() < deadline && std::ranges::any_of(hosts_, is_lost);) {
      std::vector<DeviceId> lost;
      std::ranges::copy_if(hosts_, std::back_inserter(lost), is_lost);
      if (!fleet_.pause(kBetweenLogins, "waiting to reconnect") || !fleet_.log_in(lost, {})) return false;
    }
    std::erase_if(hosts_, is_lost);
    return true;
  }

  Fleet& fleet_;
  const SoakView& cluster_;
  const SoakSettings& settings_;
  std::vector<DeviceId> hosts_;
  Millis left_ = settings_.time;
  Micros traffic_time_{};
  int failures_ = 0;
};

}  // namespace

bool SoakStage::collect(Collection& run) const {
  const bool may_run = !only_with_apply || run.cluster.context.apply;
  if (!run.capture_hosts() || !run.keep_idle_hosts([&](DeviceId /*host*/) { return may_run; })) return false;
  const IgnoredHangups ignored;
  return SoakTest(run.fleet, {{run.cluster}, *this}).run();
}

}  // namespace starctl
