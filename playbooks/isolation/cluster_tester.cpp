#include "playbooks/isolation/cluster_tester.h"

#include <algorithm>

#include "core/host_set.h"
#include "devices/fleet/port_reader.h"
#include "devices/switches/fabric_survey.h"
#include "isolate/isolation_plan.h"
#include "playbooks/isolation/probe_evidence.h"

namespace starctl {
namespace {

constexpr std::size_t kMaxHostsToProbeAll = 48;
constexpr std::size_t kProbeHostsPerLeaf = 2;
constexpr Millis kTimeForRoutes{1000};
// A 400G module can take a minute to start, and SONiC then tries a BGP peer only every 10 seconds.
constexpr int kTimeoutsForLinks = 3;

std::vector<PortId> ports_around(const Inventory& inventory, const Part& part) {
  if (const auto* cable = std::get_if<CableId>(&part)) return {ends_of(*cable)[0], ends_of(*cable)[1]};
  const auto ports = inventory.ports_of(std::get<DeviceId>(part));
  return {ports.begin(), ports.end()};
}

// Chooses what to probe. In a large cluster that is the part's own hosts, and two hosts under every leaf of its planes.
// Those are needed because the guards count only cables that a flow has crossed.
Selection selection_around(const Inventory& inventory, const Scope& whole, const Part& part) {
  const auto ports = ports_around(inventory, part);
  Selection selection{.plane = std::holds_alternative<CableId>(part) ? inventory.plane_of(ports.front()).name : ""};
  if (whole.hosts().size() <= kMaxHostsToProbeAll) return selection;
  std::set<DeviceId> hosts;
  std::set<PlaneId> planes;
  if (kind_of(inventory, part) == PartKind::host) hosts.insert(std::get<DeviceId>(part));
  for (const PortId port : ports) {
    if (inventory.owner(port).is_host()) hosts.insert(inventory.device_at(port));
    planes.insert(inventory[cable_of(port)].plane);
  }
  std::map<std::pair<PlaneId, DeviceId>, std::size_t> taken;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    const PlaneId plane = inventory[cable_of(port)].plane;
    if (!planes.contains(plane) || !inventory.owner(port).is_host() || !inventory.owner(port).has_login()) continue;
    if (++taken[{plane, inventory.device_at(peer_of(port))}] <= kProbeHostsPerLeaf)
      hosts.insert(inventory.device_at(port));
  }
  selection.hosts = fold_host_set(inventory.names_of({hosts.begin(), hosts.end()}));
  return selection;
}

// A BGP session that one end has shut down on purpose shows as down only at the other, so both ends are read.
std::vector<DeviceId> switches_at_and_above(const Inventory& inventory, const std::set<DeviceId>& devices) {
  std::set<DeviceId> switches;
  for (const DeviceId id : devices) {
    if (inventory[id].is_host()) continue;
    switches.insert(id);
    for (const PortId port : inventory.ports_of(id)) {
      const DeviceId peer = inventory.device_at(peer_of(port));
      if (inventory[peer].role >= inventory[id].role) switches.insert(peer);
    }
  }
  return {switches.begin(), switches.end()};
}

bool is_finding_of(const Inventory& inventory, const Finding& finding, const Part& part) {
  return involves(inventory, {CulpritKind::link, finding.device, finding.component, finding.peer_device}, part);
}

// Explains why the test of the part is incomplete, if it is.
std::optional<std::string> why_test_is_incomplete(const Inventory& inventory, const RunResult& result,
                                                  const Part& part) {
  const bool is_a_host = kind_of(inventory, part) == PartKind::host;
  bool is_cleared = false;
  for (const Finding& finding : result.findings) {
    if (!is_finding_of(inventory, finding, part) || finding.spec == &kSiteCheckSpec ||
        finding.spec->weight == Weight::tuning)
      continue;
    const bool is_its_test = is_a_host ? finding.spec->needs != Needs::sweep
                                       : finding.check == "fabric.loss" || finding.check == "fabric.coverage";
    is_cleared = is_cleared || (finding.status == Status::pass && (is_a_host || finding.check == "fabric.loss"));
    if (is_its_test && finding.status >= Status::error && finding.cause != ErrorKind::not_installed)
      return fmt::format("{}: {}", finding.check, finding.observed);
  }
  if (is_cleared) return std::nullopt;
  return "no probe crossed it";
}

}  // namespace

Result<RunPlan> sweep_plan(Manifest manifest, Inventory inventory, Profiles profiles) {
  auto playbook = load_playbook("sweep");
  if (!playbook) return playbook.error();
  manifest.purpose = kDiagnosis;
  return make_run_plan(std::move(manifest), std::move(inventory), std::move(*playbook), std::move(profiles));
}

Symptoms sweep_for_symptoms(ProbeSession& probes, const TelemetrySample& sample) {
  probes.run_sweep(sample);
  const RunResult result = probes.diagnose();
  Symptoms symptoms{result.verdict ? result.verdict->culprits : std::vector<Culprit>()};
  std::erase_if(symptoms.culprits, [](const Culprit& each) {
    return each.kind != CulpritKind::link && each.kind != CulpritKind::network_switch;
  });
  symptoms.cleared_no_cable = true;
  for (const Finding& finding : result.findings) {
    if (finding.check != "fabric.loss") continue;
    if (finding.status == Status::pass) symptoms.cleared_no_cable = false;
    if (finding.status == Status::error)
      symptoms.gap = fmt::format("{} {}: {}", finding.device, finding.component, finding.observed);
  }
  const bool knows_why = result.verdict && !result.verdict->unmeasured.empty();
  if (symptoms.cleared_no_cable)
    symptoms.gap = knows_why ? result.verdict->unmeasured.front() : "no cable could be probed";
  const ClusterFacts& facts = probes.session.facts;
  add_probe_evidence(probes.sweep_scope(), facts, read_routes(probes.sweep_scope(), facts), symptoms);
  return symptoms;
}

OutageWatch prepare_outage_watch(ProbeSession& probes, const Part& part) {
  const ClusterFacts& facts = probes.session.facts;
  trace_detours(probes.sweep_scope(), facts, probes.prober(), part);
  return {probes.sweep_scope(), facts, read_routes(probes.sweep_scope(), facts), probes.prober(), part};
}

std::optional<std::string> watch_for(Millis time, std::optional<OutageWatch>& watch, Fleet& fleet) {
  const auto end = Clock::now() + time;
  auto outage = watch ? watch->run(time) : std::nullopt;
  if (!outage) fleet.pause(std::chrono::duration_cast<Millis>(end - Clock::now()), "waiting for routes");
  return outage;
}

Result<LiveState> read_live_state(Session& session, const Part& part) {
  const Inventory& inventory = session.plan.inventory;
  const auto cables = cables_lost_with(inventory, part);
  const std::vector<bool> unknown(inventory.cables().size());
  const auto hosts = hosts_lost_with(inventory, part, unknown);
  LiveState live{unknown, unknown};
  if (kind_of(inventory, part) == PartKind::host) {
    session.add_scheduler({}, true, live);
    return live;
  }
  std::set<PlaneId> planes;
  std::set<DeviceId> ends;
  for (const CableId cable : cables) {
    planes.insert(inventory[cable].plane);
    ends.insert({inventory.device_at(ends_of(cable)[0]), inventory.device_at(ends_of(cable)[1])});
  }
  // An InfiniBand subnet is scanned from its hosts. They also identify the switches that have no name.
  std::set<DeviceId> read_hosts(hosts.begin(), hosts.end());
  std::set<DeviceId> switches;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (!planes.contains(inventory[cable_of(port)].plane)) continue;
    if (!inventory.owner(port).is_host()) switches.insert(inventory.device_at(port));
    if (inventory.owner(port).is_host() && inventory.plane_of(port).transport == Transport::infiniband)
      read_hosts.insert(inventory.device_at(port));
  }
  std::vector<DeviceId> devices(switches.begin(), switches.end());
  PortReader reader(session.fleet, inventory, session.plan.scope, session.facts);
  const bool has_logged_in = session.reread_devices({read_hosts.begin(), read_hosts.end()}, devices);
  devices.insert(devices.end(), read_hosts.begin(), read_hosts.end());
  std::vector<DeviceId> near(ends.begin(), ends.end());
  auto routers = switches_at_and_above(inventory, ends);
  for (auto* list : {&near, &routers}) std::erase_if(*list, [&](DeviceId id) { return !session.facts[id].login; });
  const bool is_read = has_logged_in && reader.read_devices(devices, ReadKind::cabling) &&
                       reader.scan_subnets(ReadKind::cabling) && reader.read_devices(routers, ReadKind::health);
  const auto occupancy = is_read ? read_occupancy(session.fleet, inventory, near) : std::nullopt;
  if (!occupancy) return Error{"it was interrupted"};
  const FabricView view = view_fabric(inventory, session.plan.scope, session.facts, ReadKind::cabling);
  live = live_state_of(inventory, session.facts, view, *occupancy, session.fleet.pool().options(), cables);
  session.add_scheduler(hosts, !hosts.empty(), live);
  return live;
}

Result<RunPlan> ClusterTester::trial_plan(const Part& part, const std::vector<std::string>& skipped) const {
  auto playbook = load_playbook("trial");
  const auto narrowed = playbook ? skip_stages(skipped, *playbook) : playbook.error();
  if (!narrowed) return narrowed.error();
  Manifest manifest = session_.plan.manifest;
  manifest.selection = selection_around(inventory_, session_.plan.scope, part);
  return make_run_plan(manifest, inventory_, std::move(*playbook), session_.plan.profiles);
}

Symptoms ClusterTester::probe_before(const Part& part) {
  watch_.reset();
  probes_.reset();
  auto plan = trial_plan(part, {"hosts", "links"});
  if (!plan) return {.gap = plan.error().message, .cleared_no_cable = true};
  probe_plan_.emplace(std::move(*plan));
  probes_.emplace(*probe_plan_, with_short_silence_limit(session_.fleet.pool().options()), options_, false,
                  [this](const Activity& activity) { progress_.tick(activity); });
  Symptoms symptoms = sweep_with_progress();
  watch_.emplace(prepare_outage_watch(*probes_, part));
  return symptoms;
}

Symptoms ClusterTester::probe_after(const Part& /*part*/) {
  return probes_ ? sweep_with_progress() : Symptoms{.gap = "nothing could be probed", .cleared_no_cable = true};
}

Symptoms ClusterTester::sweep_with_progress() {
  const Stage& stage = probe_plan_->playbook.stages.back();
  watch_.reset();
  progress_.stage_started(stage);
  Symptoms symptoms = sweep_for_symptoms(*probes_, {});
  progress_.stage_ended(stage, {});
  return symptoms;
}

// Waits until all the part's links are up, or most are and the count is steady: a switch may have a dead port.
void ClusterTester::await_links(const Part& part) {
  const auto cables = cables_lost_with(inventory_, part);
  if (cables.empty()) return;
  std::ptrdiff_t before = 0;
  const auto deadline = Clock::now() + kTimeoutsForLinks * session_.fleet.pool().options().timeout;
  while (Clock::now() < deadline) {
    if (!session_.fleet.pause(kTimeForRoutes, "waiting for the link")) return;
    const auto live = read_live_state(session_, part);
    if (!live) return;
    const auto up = std::ranges::count_if(cables, [&](CableId cable) { return live->up[index_of(cable)]; });
    if (up == std::ssize(cables) || (up * 2 > std::ssize(cables) && std::exchange(before, up) == up)) break;
  }
  session_.fleet.pause(kTimeForRoutes, "waiting for routes");  // BGP converges after the link is up
}

Symptoms ClusterTester::test(const Part& part) {
  await_links(part);
  const PartKind kind = kind_of(inventory_, part);
  std::vector<std::string> skipped = {kind == PartKind::host ? "links" : "hosts"};
  // One dead port must not keep a whole switch out of service.
  if (kind == PartKind::network_switch) skipped.emplace_back("links");
  const auto plan = trial_plan(part, skipped);
  if (!plan) return {.gap = plan.error().message, .is_unreachable = true};
  Pool pool(session_.fleet.pool().options());
  RunWriter writer = RunWriter::discarding();
  const auto [result, facts] = run_playbook(*plan, pool, options_, writer, progress_);
  Symptoms symptoms{result.verdict->culprits};
  if (const auto gap = why_test_is_incomplete(inventory_, result, part)) symptoms.gap = *gap;
  const SweepScope sweep_scope(plan->inventory, plan->scope, facts, result.stages.back().hosts);
  add_probe_evidence(sweep_scope, facts, read_routes(sweep_scope, facts), symptoms);
  std::erase_if(symptoms.culprits, [&](const Culprit& each) { return !involves(inventory_, each, part); });
  symptoms.is_unreachable = std::ranges::none_of(result.findings, [&](const Finding& each) {
    return each.check == "host.reachable" && each.status == Status::pass && is_finding_of(inventory_, each, part);
  });
  return symptoms;
}

}  // namespace starctl
