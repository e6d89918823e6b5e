#include "playbooks/service/cluster_examiner.h"

#include <algorithm>

#include "checks/catalogue.h"
#include "core/host_set.h"
#include "drivers/port_reader.h"
#include "formats/fabric/fabric_survey.h"
#include "inventory/topology.h"
#include "isolate/isolation_plan.h"

namespace starctl {
namespace {

constexpr std::size_t kMostHostsProbedWhole = 48;
constexpr std::size_t kLeavesOnEachSide = 8;
constexpr std::size_t kHostsOfALeaf = 2;
constexpr Millis kTimeForRoutes{1000};

std::vector<PortId> ports_around(const Inventory& inventory, const Part& part) {
  if (const auto* cable = std::get_if<CableId>(&part)) return {ends_of(*cable)[0], ends_of(*cable)[1]};
  const auto ports = inventory.ports_of(std::get<DeviceId>(part));
  return {ports.begin(), ports.end()};
}

// Two hosts under each of the leaves nearest to either end, and under the farthest: their flows cross it and its like.
void add_witnesses(const Inventory& inventory, PortId port, std::set<DeviceId>& hosts) {
  const PlaneId plane = inventory[cable_of(port)].plane;
  std::map<DeviceId, std::vector<DeviceId>> under;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto own = id_at<PortId>(i);
    if (inventory[cable_of(own)].plane == plane && inventory.owner(own).is_host() && inventory.owner(own).has_login() &&
        !inventory.owner(peer_of(own)).is_host())
      under[inventory.device_at(peer_of(own))].push_back(inventory.device_at(own));
  }
  const Topology topology(inventory, plane);
  for (const PortId end : {port, peer_of(port)}) {
    if (inventory.owner(end).is_host()) continue;
    std::vector<std::pair<int, DeviceId>> leaves;
    for (const auto& [leaf, own] : under) {
      if (const int distance = topology.distance(inventory.device_at(end), leaf); distance != Topology::kUnreachable)
        leaves.emplace_back(distance, leaf);
    }
    std::sort(leaves.begin(), leaves.end());
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      const auto& own = under.at(leaves[i].second);
      if (i < kLeavesOnEachSide || i + kLeavesOnEachSide >= leaves.size())
        hosts.insert(own.begin(), own.begin() + static_cast<std::ptrdiff_t>(std::min(own.size(), kHostsOfALeaf)));
    }
  }
}

Selection selection_around(const Inventory& inventory, const Scope& whole, const Part& part) {
  const auto ports = ports_around(inventory, part);
  const bool is_a_host = kind_of(inventory, part) == PartKind::host;
  Selection selection{.plane = std::holds_alternative<CableId>(part) ? inventory.plane_of(ports.front()).name : ""};
  if (whole.hosts().size() <= kMostHostsProbedWhole) return selection;
  std::set<DeviceId> hosts;
  std::set<PlaneId> planes;
  if (is_a_host) hosts.insert(std::get<DeviceId>(part));
  for (const PortId port : ports) {
    if (inventory.owner(port).is_host()) hosts.insert(inventory.device_at(port));
    if (planes.insert(inventory[cable_of(port)].plane).second) add_witnesses(inventory, port, hosts);
  }
  selection.hosts = fold_host_set(inventory.names_of({hosts.begin(), hosts.end()}));
  return selection;
}

bool is_finding_of(const Inventory& inventory, const Finding& finding, const Part& part) {
  return involves(inventory, {CulpritKind::link, finding.device, finding.component, finding.peer_device}, part);
}

std::string gap_in(const Inventory& inventory, const RunResult& result, const Part& part) {
  const bool is_a_host = kind_of(inventory, part) == PartKind::host;
  bool is_cleared = false;
  std::string gap;
  for (const Finding& finding : result.findings) {
    const Check* check = find_check(finding.check);
    if (!is_finding_of(inventory, finding, part) || check == nullptr || check->spec.weight == Weight::tuning) continue;
    const bool is_its_test = is_a_host ? !finding.check.starts_with("fabric.")
                                       : finding.check == "fabric.loss" || finding.check == "fabric.coverage";
    is_cleared = is_cleared || (finding.status == Status::pass && (is_a_host || finding.check == "fabric.loss"));
    if (gap.empty() && is_its_test && finding.status >= Status::error && finding.cause != ErrorKind::not_installed)
      gap = concat(finding.check, ": ", finding.observed);
  }
  return is_cleared || !gap.empty() ? gap : "no probe crossed it";
}

}  // namespace

Result<RunPlan> sweep_plan(Manifest manifest, Inventory inventory, Profiles profiles) {
  auto playbook = load_playbook("sweep");
  if (!playbook) return playbook.error();
  manifest.command = "diagnose";
  return make_run_plan(std::move(manifest), std::move(inventory), std::move(*playbook), std::move(profiles));
}

Symptoms symptoms_in(const RunResult& result) {
  Symptoms symptoms{result.verdict ? result.verdict->culprits : std::vector<Culprit>()};
  std::erase_if(symptoms.culprits, [](const Culprit& each) {
    return each.kind != CulpritKind::link && each.kind != CulpritKind::network_switch;
  });
  const bool has_cleared_any = std::any_of(result.findings.begin(), result.findings.end(), [](const Finding& each) {
    return each.check == "fabric.loss" && each.status == Status::pass;
  });
  symptoms.is_blind = !has_cleared_any;
  for (const Finding& finding : result.findings) {
    if (finding.check == "fabric.loss" && finding.status == Status::error)
      symptoms.gap = concat(finding.device, ' ', finding.component, ": ", finding.observed);
  }
  if (!has_cleared_any)
    symptoms.gap = result.verdict && !result.verdict->unmeasured.empty() ? result.verdict->unmeasured.front()
                                                                         : "no cable could be probed";
  return symptoms;
}

Result<LiveState> ClusterExaminer::look(const Part& part) {
  const auto cables = cables_lost_with(inventory_, part);
  const std::vector<bool> unknown(inventory_.cables().size());
  const auto hosts = hosts_lost_with(inventory_, part, unknown);
  LiveState live{unknown, unknown};
  if (kind_of(inventory_, part) == PartKind::host) {
    session_.add_scheduler({}, true, live);
    return live;
  }
  std::set<PlaneId> planes;
  std::set<DeviceId> ends;
  for (const CableId cable : cables) {
    planes.insert(inventory_[cable].plane);
    ends.insert({inventory_.device_at(ends_of(cable)[0]), inventory_.device_at(ends_of(cable)[1])});
  }
  // A subnet is scanned from its hosts, and its nameless switches are placed by them.
  std::set<DeviceId> read_hosts(hosts.begin(), hosts.end());
  std::set<DeviceId> switches;
  for (std::size_t i = 0; i < inventory_.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (!planes.contains(inventory_[cable_of(port)].plane)) continue;
    if (!inventory_.owner(port).is_host()) switches.insert(inventory_.device_at(port));
    if (inventory_.owner(port).is_host() && inventory_.plane_of(port).transport == Transport::infiniband)
      read_hosts.insert(inventory_.device_at(port));
  }
  std::vector<DeviceId> devices(switches.begin(), switches.end());
  PortReader reader(session_.fleet, inventory_, session_.plan.scope, session_.facts);
  const bool has_logged_in = session_.start_afresh({read_hosts.begin(), read_hosts.end()}, devices);
  devices.insert(devices.end(), read_hosts.begin(), read_hosts.end());
  std::vector<DeviceId> near(ends.begin(), ends.end());
  std::erase_if(near, [&](DeviceId id) { return !session_.facts[id].login; });
  auto routers = near;
  std::erase_if(routers, [&](DeviceId id) { return inventory_[id].is_host(); });
  const bool is_read = has_logged_in && reader.look_at(devices, Look::cabling) && reader.scan_subnets(Look::cabling) &&
                       reader.look_at(routers, Look::health);
  const auto occupancy = is_read ? read_occupancy(session_.fleet, inventory_, near) : std::nullopt;
  if (!occupancy) return Error{"it was interrupted"};
  live = live_state_of(inventory_, session_.facts,
                       view_fabric(inventory_, session_.plan.scope, session_.facts, Look::cabling), *occupancy,
                       session_.fleet.pool().options(), cables);
  session_.add_scheduler(hosts, !hosts.empty(), live);
  return live;
}

Result<RunResult> ClusterExaminer::run_trial(const Part& part, const std::vector<std::string>& skipped) {
  auto playbook = load_playbook("trial");
  const auto narrowed = playbook ? skip_stages(skipped, *playbook) : playbook.error();
  if (!narrowed) return narrowed.error();
  Manifest manifest = session_.plan.manifest;
  manifest.selection = selection_around(inventory_, session_.plan.scope, part);
  const auto plan = make_run_plan(manifest, inventory_, std::move(*playbook), session_.plan.profiles);
  if (!plan) return plan.error();
  Pool pool(session_.fleet.pool().options());
  RunWriter writer = RunWriter::discarding();
  return run_playbook(*plan, pool, options_, writer, progress_).result;
}

Symptoms ClusterExaminer::probe(const Part& part) {
  const auto result = run_trial(part, {"hosts", "links"});
  return result ? symptoms_in(*result) : Symptoms{.gap = result.error().message, .is_blind = true};
}

// Optics take many seconds to link, and BGP more to converge. A switch may have a port that never does.
void ClusterExaminer::await_links(const Part& part) {
  const auto cables = cables_lost_with(inventory_, part);
  std::ptrdiff_t before = 0;
  for (const auto deadline = Clock::now() + session_.fleet.pool().options().timeout;
       !cables.empty() && Clock::now() < deadline;) {
    const auto live = session_.fleet.pause(kTimeForRoutes, "waiting for the link") ? look(part) : Error{};
    if (!live) return;
    const auto up =
        std::count_if(cables.begin(), cables.end(), [&](CableId cable) { return live->up[index_of(cable)]; });
    if (up == std::ssize(cables) || (up * 2 > std::ssize(cables) && std::exchange(before, up) == up)) break;
  }
  if (!cables.empty()) session_.fleet.pause(kTimeForRoutes, "waiting for routes");
}

Symptoms ClusterExaminer::test(const Part& part) {
  await_links(part);
  const PartKind kind = kind_of(inventory_, part);
  std::vector<std::string> skipped = {kind == PartKind::host ? "links" : "hosts"};
  // One dead port must not keep a whole switch out.
  if (kind == PartKind::network_switch) skipped.emplace_back("links");
  const auto result = run_trial(part, skipped);
  if (!result) return {{}, result.error().message, true};
  Symptoms symptoms{result->verdict->culprits, gap_in(inventory_, *result, part)};
  std::erase_if(symptoms.culprits, [&](const Culprit& each) { return !involves(inventory_, each, part); });
  symptoms.is_unreachable = std::none_of(result->findings.begin(), result->findings.end(), [&](const Finding& each) {
    return each.check == "host.reachable" && each.status == Status::pass && is_finding_of(inventory_, each, part);
  });
  return symptoms;
}

}  // namespace starctl
