#include "isolate/isolation_plan.h"

#include <algorithm>
#include <cmath>

#include "core/host_set.h"
#include "core/text.h"
#include "inventory/topology.h"

namespace starctl {
namespace {

constexpr std::size_t kMostSwitchesListed = 8;

std::size_t allowed_of(std::size_t all, Ratio share) {  // at least one
  return std::max<std::size_t>(1, static_cast<std::size_t>(std::floor(static_cast<double>(all) * share.value + 1e-9)));
}

bool keeps_a_bond_member(const Inventory& inventory, PortId port, const std::vector<bool>& up,
                         const std::vector<CableId>& lost) {
  for (const auto& [bond, members] : inventory.owner(port).bonds) {
    if (std::ranges::count(members, inventory[port].name) == 0) continue;
    return std::ranges::any_of(members, [&](const std::string& member) {
      const auto other = inventory.find_port(inventory.device_at(port), member);
      return other && up[index_of(cable_of(*other))] && std::ranges::count(lost, cable_of(*other)) == 0;
    });
  }
  return false;
}

// The planner compares two views of the fabric: the cables that carry traffic now (`before_`), and those that would
// without the part (`after_`). It lists the actions in the order of applying them: drain the affected hosts, drain the
// switch's traffic, and shut one end of each cable. Each guard then compares the views, and may add an objection.
class IsolationPlanner {
 public:
  IsolationPlanner(const Inventory& inventory, const Part& part, const LiveState& live,
                   const std::vector<Isolation>& history)
      : inventory_(inventory),
        limits_(inventory.operations.guards),
        part_(part),
        live_(live),
        history_(history),
        cables_(cables_lost_with(inventory, part)),
        before_(live.up) {
    for (const CableId cable : isolated_cables(inventory, history)) before_[index_of(cable)] = false;
    for (std::size_t i = 0; i < live.forwarding.size(); ++i) {
      if (live.forwarding[i] == Forwarding::unused && std::ranges::count(cables_, id_at<CableId>(i)) == 0)
        before_[i] = false;
    }
    after_ = before_;
    for (const CableId cable : cables_) {
      // A cable that is not known to be down may be carrying traffic.
      if (!live.is_read[index_of(cable)] || live.miswired.contains(cable)) before_[index_of(cable)] = true;
      after_[index_of(cable)] = false;
    }
    hosts_ = hosts_lost_with(inventory, part, before_);
    if (kind_of(inventory, part) == PartKind::network_switch) leaving_ = std::get<DeviceId>(part);
  }

  IsolationPlan plan(WallTime now) {
    add_drains();
    if (leaving_ && live_.drains.contains(*leaving_)) {
      const Result<DeviceAction>& drain = live_.drains.at(*leaving_);
      if (drain) plan_.actions.push_back(*drain);
      if (!drain) plan_.notes.push_back(fmt::format("Its ports are shut without a drain: {}.", drain.error().message));
    }
    for (const CableId cable : cables_) add_port(cable);
    if (leaving_ && live_.perhaps_in_band.contains(*leaving_))
      object(Guard::own_path, "its API may be reached through the ports that would be shut",
             "Give the IPv4 address of its Management port as its `address`.");
    if (const auto why = cut_off_by(inventory_, before_, after_, leaving_))
      object(Guard::connectivity, *why + note_on_unused_cables(),
             hosts_.empty() ? "Repair or restore another path first." : "Isolate the host, which only drains it.");
    judge_uplinks();
    if (!live_.forwarding.empty()) judge_unseen_cables();
    judge_hosts();
    judge_jobs();
    judge_rate(now);
    return std::move(plan_);
  }

 private:
  bool has_objected(Guard guard) const { return std::ranges::count(plan_.objections, guard, &Objection::guard) > 0; }

  // Only each guard's first objection is kept.
  void object(Guard guard, std::string message, std::string remedy) {
    if (!has_objected(guard)) plan_.objections.push_back({guard, std::move(message), std::move(remedy)});
  }

  std::optional<std::string> node_of(DeviceId host) const {
    return live_.scheduler ? live_.scheduler->node_named(inventory_[host].name) : std::nullopt;
  }

  void add_drains() {
    const bool is_a_host = kind_of(inventory_, part_) == PartKind::host;
    const auto drain =
        live_.scheduler_kind == SchedulerKind::slurm ? DeviceActionKind::slurm_node : DeviceActionKind::kubernetes_node;
    std::vector<std::string> undrained;
    for (const DeviceId host : hosts_) {
      const auto node = node_of(host);
      if (node) plan_.actions.push_back({.kind = drain, .subject = *node});
      if (!node) undrained.push_back(inventory_[host].name);
    }
    if (undrained.empty()) return;
    Error why{"the inventory names no scheduler", "Name one with `scheduler` in the inventory."};
    if (live_.scheduler_kind) why = live_.scheduler ? Error{"the scheduler has no such node"} : live_.scheduler.error();
    plan_.undrained = fold_host_set(undrained);
    const std::string said = fmt::format("{} cannot be drained: {}", plan_.undrained, why.message);
    if (is_a_host && live_.scheduler_kind) return object(Guard::state, said, why.remedy);
    plan_.notes.push_back(
        is_a_host ? said + ", and no Slurm answers here. Only the journal records it as out of service." : said + ".");
  }

  // An InfiniBand switch cannot reply if the command reached it over the cable being shut. So starctl shuts the end
  // that is nearer to the host that sends the command.
  int distance_in_band(PortId end) {
    const auto action = live_.ports.find(end);
    const auto runner = action != live_.ports.end() && !action->second.guid.empty()
                            ? inventory_.find_device(action->second.runner)
                            : std::nullopt;
    if (!runner) return 0;
    const PlaneId plane = inventory_[cable_of(end)].plane;
    std::optional<PortId> own;
    for (const PortId port : inventory_.ports_of(*runner)) {
      if (inventory_[cable_of(port)].plane == plane &&
          (!own || inventory_[port].name == split(action->second.adapter, '/')[0]))
        own = port;
    }
    const Topology& topology = topologies_.try_emplace(plane, inventory_, plane).first->second;
    return own ? topology.distance(topology.far_device(*own), inventory_.device_at(end)) : 0;
  }

  // The drawbacks of shutting one end of a cable, most serious first. The end that compares lower is shut.
  struct EndCost {
    bool cannot_be_shut;
    bool is_on_host;  // a host would lose its routes
    bool is_on_wrong_switch;
    int distance_in_band;
    Role tier;  // a leaf before a spine, and a spine before a core switch
    auto operator<=>(const EndCost&) const = default;
  };

  // To isolate an Ethernet switch, its own ports are shut. For an InfiniBand switch, its neighbours' ports are shut,
  // because it could not be reached again to enable its own.
  EndCost cost_of_shutting(PortId end) {
    const bool is_leaving = inventory_.device_at(end) == leaving_;
    const bool is_infiniband = inventory_.plane_of(end).transport == Transport::infiniband;
    return {.cannot_be_shut = !live_.ports.contains(end),
            .is_on_host = inventory_.owner(end).is_host(),
            .is_on_wrong_switch = is_infiniband ? is_leaving : !is_leaving,
            .distance_in_band = distance_in_band(end),
            .tier = inventory_.owner(end).role};
  }

  void add_port(CableId cable) {
    if (live_.own_paths.contains(cable))
      object(Guard::own_path, fmt::format("{}: {}", inventory_.describe(cable), live_.own_paths.at(cable)),
             "Reach the cluster another way.");
    if (live_.miswired.contains(cable))
      object(Guard::cabling, inventory_.describe(cable) + " is not cabled as planned, so what it carries is not known",
             "See `starctl inventory diff`.");
    auto ends = ends_of(cable);
    if (cost_of_shutting(ends[1]) < cost_of_shutting(ends[0])) std::swap(ends[0], ends[1]);
    const bool would_be_unreachable =
        inventory_.device_at(ends[0]) == leaving_ && inventory_.plane_of(ends[0]).transport == Transport::infiniband;
    if (live_.ports.contains(ends[0]) && !would_be_unreachable) plan_.actions.push_back(live_.ports.at(ends[0]));
    for (const PortId end : ends) {
      if (!leaving_ && live_.rdma_names.contains(end) && !hosts_.empty())
        plan_.nccl_ib_hca = "^=" + live_.rdma_names.at(end);
    }
    // The cables from an InfiniBand switch to its hosts stay up. They lead nowhere once its other cables are shut.
    const bool is_covered =
        live_.ports.contains(ends[0]) && (!would_be_unreachable || inventory_.owner(ends[1]).is_host());
    if (is_covered || (leaving_ && !before_[index_of(cable)])) return;
    const std::string message = fmt::format("neither end of {} can be shut", inventory_.describe(cable));
    for (const PortId end : ends) {
      if (const auto why = live_.cannot_shut.find(inventory_.device_at(end)); why != live_.cannot_shut.end())
        return object(Guard::state, fmt::format("{}: {}", message, why->second.message), why->second.remedy);
    }
    object(Guard::state, message, "Check its ports' names, and the devices' `os`.");
  }

  bool is_uplink(PortId port) const {
    const Role own = inventory_.owner(port).role;
    return own != Role::host && inventory_.owner(peer_of(port)).role >= own &&
           !inventory_.touches_planned_device(cable_of(port));
  }

  std::size_t count_uplinks(DeviceId id) const {
    return std::ranges::count_if(inventory_.ports_of(id), [&](PortId port) { return is_uplink(port); });
  }
  std::size_t count_uplinks(DeviceId id, const std::vector<bool>& among) const {
    return std::ranges::count_if(inventory_.ports_of(id),
                                 [&](PortId port) { return is_uplink(port) && among[index_of(cable_of(port))]; });
  }

  std::set<DeviceId> switches_losing_uplinks() const {
    std::set<DeviceId> switches;
    for (const CableId cable : cables_) {
      for (const PortId end : ends_of(cable)) {
        if (is_uplink(end) && inventory_.device_at(end) != leaving_) switches.insert(inventory_.device_at(end));
      }
    }
    return switches;
  }

  // An operator who sees that the links are up needs to know why they do not count.
  std::string note_on_unused_cables() const {
    constexpr std::size_t kMostPortsListed = 4;
    if (live_.forwarding.empty()) return "";
    std::vector<std::string> unused;
    for (const DeviceId id : switches_losing_uplinks()) {
      for (const PortId port : inventory_.ports_of(id)) {
        const std::size_t cable = index_of(cable_of(port));
        if (is_uplink(port) && live_.up[cable] && !before_[cable] && live_.forwarding[cable] == Forwarding::unused &&
            unused.size() < kMostPortsListed)
          unused.push_back(inventory_.target_of(port));
      }
    }
    return unused.empty() ? "" : fmt::format(" (up, but not forwarding both ways: {})", join(unused, ", "));
  }

  // The device that would depend on cables which are up, but which no probe could test.
  std::optional<DeviceId> device_left_with_unseen_cables(const std::vector<bool>& seen) const {
    for (const DeviceId id : switches_losing_uplinks()) {
      const std::size_t all = count_uplinks(id);
      const std::size_t kept = count_uplinks(id, seen);
      const std::size_t unseen = count_uplinks(id, after_) - kept;  // `seen` is a subset of `after_`
      const std::size_t allowed = allowed_of(all, limits_.max_uplinks);
      if (unseen > 0 && (kept == 0 || (all - kept > allowed && all - kept - unseen <= allowed))) return id;
    }
    return std::nullopt;
  }

  // The other guards trust the link state of cables that probes could not test. If their answer depends on that trust,
  // a person must accept the risk.
  void judge_unseen_cables() {
    if (std::ranges::none_of(cables_, [&](CableId cable) { return before_[index_of(cable)]; })) return;
    std::vector<bool> seen = after_;
    for (std::size_t i = 0; i < seen.size(); ++i) seen[i] = seen[i] && live_.forwarding[i] == Forwarding::seen;
    std::vector<bool> with_part = seen;
    for (const CableId cable : cables_) with_part[index_of(cable)] = before_[index_of(cable)];
    std::optional<std::string> why;
    if (const auto device = device_left_with_unseen_cables(seen)) {
      why = fmt::format("no probe could show that the other uplinks of {} forward", inventory_[*device].name);
    } else if (const auto cut = cut_off_by(inventory_, with_part, seen, leaving_)) {
      why = "on the cables that probes were seen to cross, " + *cut;
    }
    if (why && !has_objected(Guard::connectivity))
      object(Guard::symptom, *why,
             "`starctl diagnose` says why they cannot be probed. Or check their routes yourself.");
  }

  void judge_uplinks() {
    std::map<std::pair<std::size_t, std::size_t>, std::vector<std::string>> keeping;
    for (const DeviceId id : switches_losing_uplinks()) {
      const std::size_t all = count_uplinks(id);
      const std::size_t had = count_uplinks(id, before_);
      const std::size_t kept = count_uplinks(id, after_);
      keeping[{kept, all}].push_back(inventory_[id].name);
      const std::size_t allowed = allowed_of(all, limits_.max_uplinks);
      if (kept < had && all - kept > allowed)
        object(Guard::uplinks,
               fmt::format("{} would be without {} of its {} uplinks; the limit is {}{}", inventory_[id].name,
                           all - kept, all, allowed, note_on_unused_cables()),
               "Repair or restore another one first.");
    }
    for (const auto& [counts, names] : keeping) {
      if (plan_.capacity.size() < kMostSwitchesListed)
        plan_.capacity.push_back(
            fmt::format("{}: {} of {}", fold_host_set(names), counts.first, counted(counts.second, "uplink")));
    }
  }

  // Hosts drained by others count towards the limit. One drain by starctl is always allowed.
  void judge_hosts() {
    std::set<DeviceId> own;
    for (const Part& part : isolated_parts(inventory_, history_)) {
      for (const DeviceId host : hosts_lost_with(inventory_, part, before_)) own.insert(host);
    }
    std::set<DeviceId> out = own;
    std::size_t all = 0;
    for (std::size_t i = 0; i < inventory_.devices().size(); ++i) {
      if (!inventory_.devices()[i].is_host() || inventory_.devices()[i].is_planned()) continue;
      ++all;
      if (const auto node = node_of(id_at<DeviceId>(i)); node && live_.scheduler->nodes.at(*node).is_drained)
        out.insert(id_at<DeviceId>(i));
    }
    const std::size_t out_before = out.size();
    out.insert(hosts_.begin(), hosts_.end());
    own.insert(hosts_.begin(), hosts_.end());
    plan_.capacity.push_back(
        fmt::format("{} of {}", with_separators(all - std::min(all, out.size())), counted(all, "host")));
    const std::size_t allowed = allowed_of(all, limits_.max_hosts);
    if (out.size() > out_before && out.size() > allowed && own.size() > 1)
      object(Guard::hosts,
             fmt::format("{} of {} hosts would be out of service; the limit is {}", out.size(), all, allowed),
             "Repair or restore another one first.");
  }

  void add_jobs_on(DeviceId host) {
    const auto node = node_of(host);
    bool is_listed = false;
    if (node) {
      for (const RunningJob& job : live_.scheduler->jobs) {
        if (std::ranges::count(job.hosts, *node) == 0) continue;
        is_listed = true;
        const std::string shown = fmt::format("{} on {}", job.name, fold_host_set(job.hosts));
        if (std::ranges::count(plan_.jobs, shown) == 0) plan_.jobs.push_back(shown);
      }
    }
    const std::string& name = inventory_[host].name;
    if (!is_listed && live_.jobs_seen.contains(host))
      plan_.jobs.push_back(fmt::format("on {}, {}", name, live_.jobs_seen.at(host)));
    if (!node && live_.jobs_unknown.contains(host))
      object(Guard::jobs, fmt::format("{}: {}", name, live_.jobs_unknown.at(host)),
             "Check that the host is idle, and then override this guard.");
  }

  // A drain lets jobs finish, and shutting a cable that is already down breaks no job.
  void judge_jobs() {
    if (cables_.empty()) return;
    if (live_.scheduler_kind && !live_.scheduler)
      return object(Guard::jobs, "the scheduler cannot be read: " + live_.scheduler.error().message,
                    live_.scheduler.error().remedy);
    const auto goes_down = [&](PortId port) {
      return before_[index_of(cable_of(port))] && !after_[index_of(cable_of(port))];
    };
    for (const DeviceId host : hosts_) {
      if (std::ranges::any_of(inventory_.ports_of(host), goes_down)) add_jobs_on(host);
    }
    if (!plan_.jobs.empty())
      object(Guard::jobs, fmt::format("it would break {}", counted(plan_.jobs.size(), "running job")),
             "Isolate the host, which drains it, and run this again when its jobs have ended.");
  }

  void judge_rate(WallTime now) {
    const auto recent = std::ranges::count_if(history_, [&](const Isolation& each) {
      return each.began > now - std::chrono::hours(1) && (each.automatic || each.state != IsolationState::undone);
    });
    if (recent >= limits_.actions_per_hour)
      object(Guard::rate,
             fmt::format("{} isolated in the last hour; the limit is {}", counted(recent, "part was", "parts were"),
                         limits_.actions_per_hour),
             "Look for a cause that they have in common.");
  }

  const Inventory& inventory_;
  const GuardLimits& limits_;
  Part part_;
  const LiveState& live_;
  const std::vector<Isolation>& history_;
  std::vector<CableId> cables_;
  std::vector<bool> before_;
  std::vector<bool> after_;
  std::vector<DeviceId> hosts_;
  std::optional<DeviceId> leaving_;  // the part, if it is a switch
  std::map<PlaneId, Topology> topologies_;
  IsolationPlan plan_;
};

}  // namespace

std::vector<DeviceId> hosts_lost_with(const Inventory& inventory, const Part& part, const std::vector<bool>& up) {
  if (kind_of(inventory, part) == PartKind::host) return {std::get<DeviceId>(part)};
  const auto lost = cables_lost_with(inventory, part);
  std::set<DeviceId> hosts;
  for (const CableId cable : lost) {
    for (const PortId end : ends_of(cable)) {
      if (inventory.owner(end).is_host() && !keeps_a_bond_member(inventory, end, up, lost))
        hosts.insert(inventory.device_at(end));
    }
  }
  return {hosts.begin(), hosts.end()};
}

IsolationPlan plan_isolation(const Inventory& inventory, const Part& part, const LiveState& live,
                             const std::vector<Isolation>& history, WallTime now) {
  return IsolationPlanner(inventory, part, live, history).plan(now);
}

bool is_about(const Inventory& inventory, const Isolation& isolation, const Part& part) {
  const auto own = find_part(inventory, isolation.target);
  return own && *own == part;
}

// The hold-down time is 5 s after the first failure, and four times as long after each further one.
WallTime hold_down_until(const Inventory& inventory, const Isolation& isolation,
                         const std::vector<Isolation>& history) {
  constexpr std::uint32_t kMaxFailuresCounted = 8;  // which gives about 23 hours
  const auto part = find_part(inventory, isolation.target);
  std::uint32_t failures = isolation.failed_tests;
  for (const Isolation& each : history) {
    if (each.state == IsolationState::restored && part && is_about(inventory, each, *part))
      failures += each.failed_tests + (isolation.automatic ? 1 : 0);
  }
  if (failures == 0) return {};
  return isolation.changed + std::chrono::seconds(5L << (2 * (std::min(failures, kMaxFailuresCounted) - 1)));
}

}  // namespace starctl
