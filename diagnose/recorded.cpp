#include "diagnose/recorded.h"

#include <algorithm>
#include <deque>
#include <future>
#include <thread>

#include "checks/catalogue.h"
#include "checks/fabric/swept_cables.h"
#include "diagnose/fault_evidence.h"
#include "diagnose/probe_rows.h"

namespace starctl {

namespace {

constexpr std::uint32_t kLargestUnfragmented = 1500;  // the standard Ethernet MTU
constexpr float kMinPacketsPerCable = 50;
constexpr double kMostShareOfOutliers = 3e-4;
// This limits memory. Beyond it, a flow without a path is evidence only about its two host cables.
constexpr std::size_t kMostGuessedCrossings = 20'000'000;

// A recorded hop that no planned cable explains, and that cannot be traced to a planned port.
struct OffPlan {
  DeviceId device{};
  std::string port{};  // a port that is not in the plan; empty if it is not known
  std::optional<DeviceId> from{};
  auto operator<=>(const OffPlan&) const = default;
};

// Fits each row's hops to the planned cabling.
class RecordedPaths {
 public:
  // `readers` is the number of objects that share the memory limit for guessed paths.
  RecordedPaths(const Inventory& inventory, std::size_t readers)
      : inventory_(inventory), most_guessed_crossings_(kMostGuessedCrossings / readers) {
    topologies_.reserve(inventory.planes().size());
    for (std::size_t plane = 0; plane < inventory.planes().size(); ++plane)
      topologies_.emplace_back(inventory, id_at<PlaneId>(plane));
  }

  // Null where the row contradicts the plan. The path lives as long as this object.
  const Path* path_of(const ProbeRow& row) {
    const PlaneId plane = topologies_.size() == 1 ? PlaneId{} : inventory_[cable_of(row.from)].plane;
    const Topology& topology = topologies_[index_of(plane)];
    if (row.unplanned_port) {
      const auto& [place, port] = *row.unplanned_port;
      off_plan.try_emplace(
          {*row.hops[place].device, port, place == 0 ? inventory_.device_at(row.from) : row.hops[place - 1].device},
          row.line);
      return nullptr;
    }
    const bool is_traced = !inventory_[plane].is_adaptive() &&
                           std::ranges::any_of(row.hops, [](const Hop& hop) { return hop.device.has_value(); });
    auto path = is_traced ? fit_path(topology, row.from, row.to, row.hops) : std::nullopt;
    const auto planned = path ? std::nullopt : topology.switches_between(row.from, row.to);
    if (planned && !is_traced) path = unknown_path(topology, row, static_cast<std::size_t>(*planned));
    // A trace ends early where the flow does, or where switches bridge.
    if (is_traced && planned > std::ssize(row.hops)) {
      auto hops = row.hops;
      hops.resize(static_cast<std::size_t>(*planned));
      path = fit_path(topology, row.from, row.to, hops);
    }
    if (path) return &paths_.emplace_back(std::move(*path));
    note_contradiction(topology, row);
    return nullptr;
  }

  std::map<CableId, Miswiring> miswirings;
  std::map<OffPlan, int> off_plan;  // each with the first line that shows it

 private:
  std::optional<Path> unknown_path(const Topology& topology, const ProbeRow& row, std::size_t hops) {
    if (hops < 2) return fit_path(topology, row.from, row.to, std::vector<Hop>(hops));
    if (guessed_crossings_ > most_guessed_crossings_)
      return Path{{{row.to}, {peer_of(row.from)}}, static_cast<int>(hops + 1)};
    const auto [known, is_new] =
        between_leaves_.try_emplace({topology.far_device(row.from), topology.far_device(row.to)});
    if (is_new) known->second = fit_path(topology, row.from, row.to, std::vector<Hop>(hops));
    std::optional<Path> path = known->second;
    if (!path) return path;
    path->crossings.front() = {row.to};
    path->crossings.back() = {peer_of(row.from)};
    guessed_crossings_ += path->crossings.size() * (is_new ? 4 : 1);
    return path;
  }

  void note_contradiction(const Topology& topology, const ProbeRow& row) {
    auto hops = row.hops;
    // A flow that never arrived may have stopped anywhere.
    if (row.packets.lost == row.packets.sent) hops.emplace_back();
    if (const auto wrong = find_miswiring(topology, row.from, row.to, hops)) return note_miswiring(*wrong, miswirings);
    for (std::size_t i = 1; i < hops.size(); ++i) {
      if (!hops[i].device || !hops[i - 1].device || topology.distance(*hops[i - 1].device, *hops[i].device) == 1)
        continue;
      off_plan.try_emplace({*hops[i].device, "", hops[i - 1].device}, row.line);
      return;
    }
    off_plan.try_emplace({inventory_.device_at(row.from)}, row.line);
  }

  const Inventory& inventory_;
  std::vector<Topology> topologies_;
  std::deque<Path> paths_;
  std::map<std::pair<DeviceId, DeviceId>, std::optional<Path>> between_leaves_;
  std::size_t guessed_crossings_ = 0;
  std::size_t most_guessed_crossings_;
};

// What one thread has read.
struct RecordedRows {
  RecordedPaths paths;
  std::vector<Observation> observations{};
  std::vector<RoundTrip> trips{};
  std::size_t count = 0;

  void add(const Scope& scope, const ProbeRow& row) {
    if (row.packets.sent == 0 || !scope.has(cable_of(row.from)) || !scope.has(cable_of(row.to))) return;
    ++count;
    const Path* path = paths.path_of(row);
    if (path == nullptr) return;
    const auto flow = id_at<FlowId>(  // a hash of both ports and the row's flow number
        (index_of(row.from) * 2654435761U + index_of(row.to) * 40503U + std::size_t{row.flow} * 2246822519U) %
        UINT32_MAX);
    observations.push_back({flow, path, false, 0, row.packets});
    trips.push_back({flow, path, false, 0, row.bytes, row.packets.lost < row.packets.sent ? row.round_trip_micros : 0});
  }

  // `other` must outlive this object, because it owns the paths.
  void take(RecordedRows& other) {
    observations.insert(observations.end(), other.observations.begin(), other.observations.end());
    trips.insert(trips.end(), other.trips.begin(), other.trips.end());
    count += other.count;
    paths.miswirings.merge(other.paths.miswirings);
    paths.off_plan.merge(other.paths.off_plan);
  }
};

class RecordedProbes {
 public:
  RecordedProbes(const Inventory& inventory, const Scope& scope, std::string_view file, RecordedRows& rows,
                 std::vector<Finding>& findings)
      : inventory_(inventory), scope_(scope), file_(file), findings_(findings), rows_(rows) {}

  Result<ClusterAssessment> assess() {
    if (rows_.count == 0) return Error{fmt::format("{}: no row has sent packets between the chosen hosts", file_)};
    classify_sizes();
    auto timing = std::async(std::launch::async, [&] { return find_delays(inventory_, rows_.trips, Proof::recorded); });
    Location location = locate_loss(inventory_, rows_.observations);
    const DelayEvidence delays = timing.get();
    fabric_.faults = gather_evidence(inventory_, rows_.observations, std::move(location.faults), delays.lateness,
                                     fabric_.settings.max_loss, Proof::recorded);
    fabric_.delays = delays.delays;
    separate_queues_from_slow_links();
    for (const LocatedFault& fault : fabric_.faults)
      checks::report_loss(inventory_, fault, fabric_.settings.max_loss, of("fabric.loss"));
    for (const LocatedDelay& delay : fabric_.delays) checks::report_delay(inventory_, delay, of("fabric.delay"));
    for (const auto& [cable, wrong] : rows_.paths.miswirings)
      checks::report_miswiring(inventory_, wrong, of("fabric.path"));
    ClusterAssessment result{find_suspected_parts(inventory_, nullptr, &fabric_, findings_)};
    for (const auto& [place, line] : rows_.paths.off_plan) report_off_plan(place, line, result);
    const bool is_quiet = judge_noise(location);
    judge_coverage(is_quiet, result);
    return result;
  }

 private:
  Findings& of(std::string_view check) {
    return findings_by_check_.try_emplace(check, find_check(check)->spec, inventory_, findings_).first->second;
  }

  void classify_sizes() {
    if (rows_.trips.empty()) return;
    const auto [least, most] = std::ranges::minmax_element(rows_.trips, {}, &RoundTrip::bytes);
    const bool spans_the_usual_mtu = least->bytes <= kLargestUnfragmented && most->bytes > kLargestUnfragmented;
    const std::uint32_t largest_small =
        spans_the_usual_mtu ? kLargestUnfragmented : least->bytes + (most->bytes - least->bytes) / 2;
    for (std::size_t i = 0; i < rows_.trips.size(); ++i)
      rows_.observations[i].large = rows_.trips[i].large = rows_.trips[i].bytes > largest_small;
  }

  // A full queue adds a constant delay like a long path, but also drops packets. A slow link's delay grows with size.
  void separate_queues_from_slow_links() {
    for (LocatedDelay& delay : fabric_.delays) {
      const auto is_its_queue = [&](const LocatedFault& fault) {
        return fault.is_queued && (fault.suspect.part == delay.suspect.part ||
                                   std::ranges::count(delay.alternatives, fault.suspect.part, &Suspect::part) > 0);
      };
      if (delay.confirmed && delay.grows_with_size) std::erase_if(fabric_.faults, is_its_queue);
      if (std::ranges::any_of(fabric_.faults, is_its_queue)) delay.confirmed = delay.is_steady = false;
    }
  }

  void report_off_plan(const OffPlan& place, int line, ClusterAssessment& result) {
    const std::string& name = inventory_[place.device].name;
    const std::string where = fmt::format("{}:{}", file_, line);
    if (!place.from && place.port.empty())
      return of("fabric.path")
          .on(place.device)
          .error({fmt::format("a flow took a path that is not in the plan ({})", where),
                  "Look there for a routing loop, or a cable that is missing from the sheet."});
    const std::string from = place.from ? inventory_[*place.from].name : "";
    const std::string observed =
        fmt::format("flows{} come in{} by a cable that the plan does not have", from.empty() ? "" : " from " + from,
                    place.port.empty() ? "" : " at " + place.port);
    of("fabric.path").on(place.device, place.port).fail("only planned cables", observed);
    Culprit link{.device = name, .port = place.port, .peer_device = from, .confidence = 0.9};
    link.evidence = {fmt::format("{}: {}.", where, observed)};
    result.suspected_parts.push_back(
        {link, VerdictClass::network, "is not in the plan", findings_.back().remedy, "", place.device});
  }

  // One flow that lost everything may be a probing tool that restarted. Several such flows to one leaf are a fault.
  std::optional<std::string> dead_flows_to_one_leaf() const {
    constexpr std::uint64_t kFewestPacketsOfADeadFlow = 20;
    std::map<FlowId, DeviceId> dead;
    for (const Observation& seen : rows_.observations) {
      if (seen.lost_all() && seen.packets.sent >= kFewestPacketsOfADeadFlow)
        dead[seen.flow] = last_leaf_of(inventory_, *seen.path);
    }
    for (const Observation& seen : rows_.observations) {
      if (!seen.lost_all()) dead.erase(seen.flow);
    }
    std::map<DeviceId, std::size_t> by_leaf;
    for (const auto& [flow, leaf] : dead) ++by_leaf[leaf];
    const auto most = std::ranges::max_element(by_leaf, {}, [](const auto& each) { return each.second; });
    if (most == by_leaf.end() || most->second < 2) return std::nullopt;
    return fmt::format("{} to hosts of {} lose every packet, and no cable or switch explains them",
                       counted(most->second, "flow"), inventory_[most->first].name);
  }

  bool judge_noise(const Location& loss) {
    auto observed = fabric_.faults.empty() ? dead_flows_to_one_leaf() : std::nullopt;
    if (static_cast<double>(loss.outliers) > 1 + kMostShareOfOutliers * static_cast<double>(rows_.count))
      observed =
          fmt::format("{} lose 10% or more, and no cable or switch explains them", counted(loss.outliers, "row"));
    if (loss.background > fabric_.settings.max_loss)
      observed = fmt::format("every cable loses about {}, so no single part can be blamed", to_string(loss.background));
    const CheckSpec& spec = find_check("fabric.background")->spec;
    const Ratio usual{loss.background.value < 1e-6 ? 0 : loss.background.value};
    findings_.push_back({std::string(spec.id), observed ? Status::fail : Status::pass, inventory_.name, "",
                         "loss of at most " + to_string(fabric_.settings.max_loss),
                         observed.value_or("each cable loses about " + to_string(usual)),
                         observed ? std::string(spec.remedy) : ""});
    findings_.back().spec = &spec;
    return !observed;
  }

  std::vector<bool> suspected_cables() const {
    std::vector<bool> suspected(inventory_.cables().size());
    const auto suspect = [&](const Suspect& each) {
      for (const PortId port : ports_of_part(inventory_, each.part)) suspected[index_of(cable_of(port))] = true;
    };
    for (const LocatedFault& fault : fabric_.faults) {
      suspect(fault.suspect);
      for (const Suspect& other : fault.alternatives) suspect(other);
    }
    for (const LocatedDelay& delay : fabric_.delays) suspect(delay.suspect);
    for (const auto& [cable, wrong] : rows_.paths.miswirings) suspect({cable});
    return suspected;
  }

  // Reports one finding for each device, because a large plan has too many cables for one each.
  void judge_coverage(bool is_quiet, ClusterAssessment& result) {
    std::vector<float> packets(inventory_.cables().size());
    for (const Observation& seen : rows_.observations) {
      for (const Crossing& crossing : seen.path->crossings)
        packets[index_of(cable_of(crossing.arrival))] += static_cast<float>(seen.packets.sent) * crossing.share;
    }
    const auto suspected = suspected_cables();
    std::map<DeviceId, std::vector<std::string>> uncovered;
    std::vector<float> cleared;
    std::size_t in_scope = 0;
    for (std::size_t i = 0; i < packets.size(); ++i) {
      const auto cable = id_at<CableId>(i);
      const auto [a, b] = ends_of(cable);
      const auto has_no_prober = [&](PortId end) {
        return inventory_.owner(end).is_planned() ||
               (inventory_.owner(end).is_host() && !inventory_.owner(end).has_login());
      };
      if (!scope_.has(cable) || (packets[i] == 0 && (has_no_prober(a) || has_no_prober(b)))) continue;
      ++in_scope;
      auto& own = uncovered[inventory_.device_at(a)];
      if (!suspected[i] && packets[i] < kMinPacketsPerCable) own.push_back(inventory_[a].name);
      if (!suspected[i] && packets[i] >= kMinPacketsPerCable) cleared.push_back(packets[i]);
    }
    for (const auto& [device, ports] : uncovered) {
      Findings& coverage = of("fabric.coverage");
      if (ports.empty()) {
        coverage.on(device).pass("records cross its cables");
        continue;
      }
      coverage.on(device, join(ports, ","))
          .error({"too few records cross some of the cables",
                  "Record flows across them, or choose the hosts with --hosts."});
    }
    if (cleared.empty() || !is_quiet) return;
    const auto fewest = static_cast<std::size_t>(*std::ranges::min_element(cleared));
    // The locator needs about 8 lost packets to name a part.
    const Ratio excluded{std::min(1.0, fabric_.settings.max_loss.value + 8.0 / static_cast<double>(fewest))};
    result.ruled_out.push_back(
        fmt::format("{} of {}, by {}: each carried {} or more packets, which excludes loss above about {}.",
                    with_separators(cleared.size()), counted(in_scope, "cable"), counted(rows_.count, "record"),
                    with_separators(fewest), to_string(excluded)));
    result.has_cleared_cables = true;
  }

  const Inventory& inventory_;
  const Scope& scope_;
  std::string_view file_;
  std::vector<Finding>& findings_;
  std::map<std::string_view, Findings> findings_by_check_;
  RecordedRows& rows_;
  FabricFacts fabric_{};
};

}  // namespace

Result<ClusterAssessment> assess_recorded_probes(const Inventory& inventory, const Scope& scope, std::string_view file,
                                                 std::string_view bytes, std::vector<Finding>& findings) {
  constexpr std::size_t kShortestUsualRow = 60;
  constexpr std::size_t kBytesWorthAThread = std::size_t{16} << 20U;
  constexpr std::size_t kMostRowsReserved = 4'000'000;
  constexpr std::size_t kMostThreads = 4;
  const std::size_t threads = std::clamp<std::size_t>(
      std::min<std::size_t>(bytes.size() / kBytesWorthAThread, std::thread::hardware_concurrency()), 1, kMostThreads);
  std::deque<RecordedRows> parts;
  std::vector<std::function<void(const ProbeRow&)>> handlers;
  for (std::size_t i = 0; i < threads; ++i) {
    RecordedRows& part = parts.emplace_back(RecordedRows{RecordedPaths(inventory, threads)});
    const std::size_t rows = std::min(bytes.size() / kShortestUsualRow, kMostRowsReserved) / (i == 0 ? 1 : threads);
    part.observations.reserve(rows);
    part.trips.reserve(rows);
    handlers.emplace_back([&scope, &part](const ProbeRow& row) { part.add(scope, row); });
  }
  if (const auto read = read_probe_rows(inventory, file, bytes, handlers); !read) return read.error();
  for (std::size_t i = 1; i < threads; ++i) parts.front().take(parts[i]);
  return RecordedProbes(inventory, scope, file, parts.front(), findings).assess();
}

}  // namespace starctl
