#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "checks/load/loaded.h"
#include "core/text.h"
#include "diagnose/assessment.h"
#include "playbooks/stages/collection.h"
#include "playbooks/stages/rdma/retries.h"
#include "playbooks/stages/rdma/stage.h"
#include "probes/load/host_samples.h"
#include "probes/load/pairings.h"
#include "probes/load/rank_groups.h"
#include "probes/load/round.h"
#include "probes/sweep.h"

namespace starctl {
namespace {

constexpr std::uint32_t kDefaultLatencyBytes = 8;
constexpr std::uint32_t kDefaultPings = 1000;
constexpr std::size_t kMostIncastSenders = 15;
constexpr int kRetryWaves = 3;

using Transfers = std::vector<Transfer>;

std::vector<TransferSpec> transfer_specs(const RdmaSettings& settings) {
  std::vector<TransferSpec> specs;
  for (const RdmaOperation operation : settings.operations) {
    for (const Measure measure : settings.measures) {
      const bool is_latency = measure == Measure::latency;
      auto sizes = is_atomic(operation) ? std::vector{Bytes{kAtomicBytes}} : settings.sizes;
      if (sizes.empty()) sizes = {Bytes{is_latency ? kDefaultLatencyBytes : kDefaultTransferBytes}};
      for (const Bytes size : sizes) {
        specs.push_back({.operation = operation,
                         .measure = measure,
                         .bytes = static_cast<std::uint32_t>(size.count),
                         .both_ways = settings.both_ways && !is_latency,
                         .queue_pairs = is_latency ? 1 : settings.queue_pairs,
                         .memory = settings.memory,
                         .duration = settings.duration,
                         .iterations = settings.iterations.value_or(is_latency ? kDefaultPings : 0)});
      }
    }
  }
  return specs;
}

class RdmaTest {
 public:
  RdmaTest(Fleet& fleet, const RdmaView& cluster)
      : fleet_(fleet),
        cluster_(cluster),
        inventory_(cluster.inventory),
        ports_(checks::loaded_ports(cluster, /*only_rdma=*/true)),
        rails_(rails_among(inventory_, ports_)) {}

  bool run() {
    if (ports_.empty()) return true;
    const auto& patterns = cluster_.settings.patterns;

    if (cluster_.settings.has(Pattern::spines) && !find_paths()) return false;
    for (const TransferSpec& spec : transfer_specs(cluster_.settings)) {
      for (const Pattern pattern : patterns) {
        if (!run_rounds(rounds_of(pattern, spec), pattern, false)) return false;
      }
    }
    for (int wave = 0; wave < kRetryWaves; ++wave) {
      if (!run_rounds(pack_rounds(plan_retries(cluster_, rails_, traced_),
                                  [&](const Transfer& each) { return resources_of(each, true); }),
                      Pattern::rail, true))
        return false;
    }
    return !cluster_.settings.has(Pattern::incast) || run_incast();
  }

 private:
  // Finds flows with a known path across the spines: those of an earlier sweep, or else newly traced ones. A queue pair
  // then takes the same path as a flow if its flow label gives the same UDP source port.
  bool find_paths() {
    const SweepScope sweep_scope(inventory_, cluster_.scope, cluster_.facts, cluster_.hosts);
    const SweepEvidence& sweep = cluster_.facts.sweep;
    const auto leaves = [&](PortId port) { return inventory_[peer_of(port)].device; };
    const bool has_uplinks = std::ranges::any_of(ports_, [&](PortId port) {
      return inventory_[leaves(port)].role != Role::host && leaves(port) != leaves(ports_.front());
    });
    if (has_uplinks && sweep.flows.empty() &&
        !trace_cables(sweep_scope, cluster_.facts, *make_prober(fleet_, cluster_, 0), std::random_device()()))
      return false;
    const Routes routes = read_routes(sweep_scope, cluster_.facts);
    const std::set<PortId> usable(ports_.begin(), ports_.end());
    for (const auto& [id, path] : routes.paths) {
      const TracedFlow& flow = sweep.flows.at(id);
      if (flow.carrier == ProbeTransport::udp || !routes.screening.arrived.contains(id) ||
          !usable.contains(flow.from) || !usable.contains(flow.to) || share_a_leaf(inventory_, flow.from, flow.to))
        continue;
      const bool is_known = std::ranges::all_of(path.crossings, [](const Crossing& each) { return each.certain(); });
      const std::uint32_t label = flow.trace.real_source_port % kFlowLabels;
      if (!is_known || (label == 0 && flow.forwarded.empty())) {
        if (inventory_.plane_of(flow.from).is_adaptive()) untraced_.emplace(flow.from, flow.to);
        continue;
      }
      Transfer& transfer =
          traced_.emplace_back(Transfer{flow.from, flow.to, std::vector<PortId>(), {.spec = {.flow_label = label}}});
      for (const Crossing& crossing : path.crossings) {
        if (inventory_.is_uplink(cable_of(crossing.arrival))) transfer.uplinks->push_back(crossing.arrival);
      }
    }
    return true;
  }

  // Returns what a transfer cannot share with another in the same round: its ports and its uplinks. A retry (`alone`)
  // also needs its two hosts, and their leaves if its path is not known.
  std::vector<std::size_t> resources_of(const Transfer& transfer, bool alone) const {
    std::vector<std::size_t> needs;
    for (const PortId uplink : transfer.uplinks.value_or(std::vector<PortId>()))
      needs.push_back(index_of(ends_of(cable_of(uplink))[0]));
    for (const PortId port : {transfer.from, transfer.to}) {
      needs.push_back(index_of(port));
      if (alone) needs.push_back(inventory_.port_count() + index_of(inventory_[port].device));
      if (alone && !transfer.uplinks)
        needs.push_back(inventory_.port_count() + index_of(inventory_[peer_of(port)].device));
    }
    return needs;
  }

  Transfers transfers_for(const std::vector<Pairing>& pairs, const TransferSpec& spec, bool backwards) const {
    Transfers transfers;
    if (backwards && (spec.both_ways || spec.measure == Measure::latency)) return transfers;
    for (const auto& [a, b] : pairs) {
      if (a != b && inventory_[a].device == inventory_[b].device) continue;
      Transfer& transfer =
          transfers.emplace_back(plan_transfer(inventory_, backwards ? b : a, backwards ? a : b, spec));
      transfer.record.spec.flow_label = cluster_.settings.flow_label.value_or(transfer.record.spec.flow_label);
    }
    return transfers;
  }

  Transfers across_spines(const TransferSpec& spec) const {
    Transfers chosen = transfers_for({untraced_.begin(), untraced_.end()}, spec, false);
    std::set<PortId> crossed;
    for (const Transfer& traced : traced_) {
      const std::size_t before = crossed.size();
      crossed.insert(traced.uplinks->begin(), traced.uplinks->end());
      if (crossed.size() == before) continue;
      TransferSpec& own = chosen.emplace_back(traced).record.spec = spec;
      own.flow_label = traced.record.spec.flow_label;
      own.queue_pairs = 1;
      if (!goes_one_way(spec)) chosen.back().uplinks.reset();
    }
    return chosen;
  }

  std::vector<Transfers> all_pairs(const TransferSpec& spec) const {
    std::vector<Transfers> rounds;
    for (const auto& rail : rails_) {
      std::size_t place = 0;
      for (const auto& pairs : tournament(rail)) {
        for (const bool backwards : {false, true}) {
          rounds.resize(std::max(rounds.size(), place + 1));
          for (Transfer& transfer : transfers_for(pairs, spec, backwards)) rounds[place].push_back(std::move(transfer));
          ++place;
        }
      }
    }
    return rounds;
  }

  std::vector<Transfers> rounds_of(Pattern pattern, const TransferSpec& spec) const {
    if (pattern == Pattern::all_pairs) return all_pairs(spec);
    std::vector<Pairing> pairs;
    for (const auto& rail : rails_) {
      if (pattern == Pattern::rail) std::ranges::copy(ring_pairings(inventory_, rail), std::back_inserter(pairs));
      for (const PortId port : rail) {
        if (pattern == Pattern::loopback && spec.measure == Measure::bandwidth) pairs.emplace_back(port, port);
      }
    }
    Transfers transfers = pattern == Pattern::spines ? across_spines(spec) : transfers_for(pairs, spec, false);
    if (pattern == Pattern::rail) std::ranges::move(transfers_for(pairs, spec, true), std::back_inserter(transfers));
    return pack_rounds(std::move(transfers), [&](const Transfer& each) { return resources_of(each, false); });
  }

  // On each rail, several ports send to the first good port at once. Ports with a known fault are left out, because the
  // fault would look like unfair sharing.
  bool run_incast() {
    std::set<PortId> faulty;
    for (const TransferClass& group : grade_transfers(cluster_).classes) {
      for (const auto& [part, attempts] : group.localization.faulty)
        faulty.insert({id_at<PortId>(part), peer_of(id_at<PortId>(part))});
    }
    const TransferSpec load{.bytes = kDefaultTransferBytes,
                            .queue_pairs = cluster_.settings.queue_pairs,
                            .memory = cluster_.settings.memory,
                            .duration = 2 * cluster_.settings.duration};
    const TransferSpec ping{
        .measure = Measure::latency, .bytes = kDefaultLatencyBytes, .duration = cluster_.settings.duration};
    Transfers round;
    std::set<DeviceId> hosts;
    for (auto rail : rails_) {
      std::erase_if(rail, [&](PortId port) { return faulty.contains(port) || !is_usable(port); });
      if (rail.size() < 3) continue;
      std::stable_partition(rail.begin(), rail.end(),
                            [&, first = rail.front()](PortId port) { return share_a_leaf(inventory_, first, port); });
      // Senders on the same leaf are preferred, because an uplink could limit the others.
      const auto near =
          std::ranges::count_if(rail, [&](PortId port) { return share_a_leaf(inventory_, rail.front(), port); });
      rail.resize(std::min<std::size_t>(near >= 3 ? near : rail.size(), kMostIncastSenders + 2));
      const std::size_t senders_end = rail.size() > 3 ? rail.size() - 1 : rail.size();
      for (std::size_t i = 1; i < senders_end; ++i)
        round.push_back(plan_transfer(inventory_, rail[i], rail.front(), load));
      round.push_back(plan_transfer(inventory_, rail.back(), rail.front(), ping));
      for (const PortId port : rail) hosts.insert(inventory_[port].device);
    }
    const std::vector<DeviceId> sampled(hosts.begin(), hosts.end());
    return sample_hosts(fleet_, sampled, Occasion::incast_start) && run_rounds({round}, Pattern::incast, false) &&
           sample_hosts(fleet_, sampled, Occasion::incast_end);
  }

  bool is_usable(PortId port) const { return !unusable_.contains(port) && !fleet_.has_lost(inventory_[port].device); }

  bool run_rounds(std::vector<Transfers> rounds, Pattern pattern, bool is_retry) {
    for (Transfers& transfers : rounds) {
      if (transfers.empty()) continue;
      Round round(fleet_);
      for (Transfer& transfer : transfers) add_pair(transfer, round);
      if (!round.run(fmt::format("round {}{}: {}", ++rounds_,
                                 is_retry ? ", retrying" : fmt::format(", {}", name_of(pattern)),
                                 describe(transfers.front().record.spec))))
        return false;
      for (Transfer& transfer : transfers) record(std::move(transfer), pattern, is_retry);
    }
    return true;
  }

  void add_pair(Transfer& transfer, Round& round) {
    const auto ranks = round.add_group({inventory_[transfer.from].device, inventory_[transfer.to].device});
    const TransferSpec& spec = transfer.record.spec;
    for (const RankInfo& rank_info : ranks) {
      auto* report = rank_info.rank == 0 ? &transfer.record.starter : &transfer.record.target;
      round.ask(rank_info,
                TransferRequest{
                    rank_info,
                    rail_use_for(cluster_, cluster_.settings, rank_info.rank == 0 ? transfer.from : transfer.to), spec},
                5 * std::chrono::ceil<Millis>(spec.duration), [report](Message reply) {
                  if (auto* own = std::get_if<TransferReport>(&reply)) *report = std::move(*own);
                });
    }
  }

  void record(Transfer transfer, Pattern pattern, bool is_retry) {
    TransferRecord& record = transfer.record;
    for (const auto& [port, report] : {std::pair(transfer.from, &record.starter), {transfer.to, &record.target}}) {
      if (*report && (*report)->agent_error && (*report)->agent_error->is_local()) unusable_.insert(port);
    }
    record.pattern = pattern;
    if (is_retry && transfer.from == transfer.to) record.pattern = Pattern::loopback;
    if (is_retry && transfer.uplinks && !transfer.uplinks->empty()) record.pattern = Pattern::spines;
    record.round = rounds_;
    record.is_retry = is_retry;
    record.from = name_port(inventory_, transfer.from);
    record.to = name_port(inventory_, transfer.to);
    if (transfer.uplinks) record.uplinks = name_ports(inventory_, *transfer.uplinks);
    fleet_.record(std::move(record));
  }

  Fleet& fleet_;
  const RdmaView& cluster_;
  const Inventory& inventory_;
  std::vector<PortId> ports_;
  std::vector<std::vector<PortId>> rails_;
  Transfers traced_;
  std::map<PortId, PortId> untraced_;  // under adaptive routing: a partner on another leaf
  std::set<PortId> unusable_;
  std::uint32_t rounds_ = 0;
};

}  // namespace

bool RdmaStage::collect(Collection& run) const {
  const Inventory& inventory = run.cluster.inventory;
  const auto has_rdma_port = [&](DeviceId host) {
    return std::ranges::any_of(inventory.ports_of(host), [&](PortId port) {
      return run.cluster.scope.has(cable_of(port)) && inventory.plane_of(port).transport != Transport::ethernet;
    });
  };
  return run.capture_hosts() && run.keep_idle_hosts(has_rdma_port) && RdmaTest(run.fleet, {{run.cluster}, *this}).run();
}

}  // namespace starctl
