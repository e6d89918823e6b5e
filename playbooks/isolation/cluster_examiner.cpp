#include "playbooks/isolation/cluster_examiner.h"

#include <algorithm>

#include "checks/catalogue.h"
#include "core/host_set.h"
#include "devices/fleet/port_reader.h"
#include "devices/switches/fabric_survey.h"
#include "isolate/isolation_plan.h"
#include "playbooks/isolation/probe_evidence.h"

namespace starctl {
namespace {

constexpr std::size_t kMostHostsProbedWhole = 48;
constexpr std::size_t kHostsOfALeaf = 2;
constexpr Millis kTimeForRoutes{1000};

std::vector<PortId> ports_around(const Inventory& inventory, const Part& part) {
  if (const auto* cable = std::get_if<CableId>(&part)) return {ends_of(*cable)[0], ends_of(*cable)[1]};
  const auto ports = inventory.ports_of(std::get<DeviceId>(part));
  return {ports.begin(), ports.end()};
}

// Two hosts under every leaf of the plane. The guards count only cables that their flows have crossed.
void add_witnesses(const Inventory& inventory, PlaneId plane, std::set<DeviceId>& hosts) {
  std::map<DeviceId, std::size_t> taken;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (inventory[cable_of(port)].plane == plane && inventory.owner(port).is_host() &&
        inventory.owner(port).has_login() && ++taken[inventory.device_at(peer_of(port))] <= kHostsOfALeaf)
      hosts.insert(inventory.device_at(port));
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
    planes.insert(inventory[cable_of(port)].plane);
  }
  for (const PlaneId plane : planes) add_witnesses(inventory, plane, hosts);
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
      if (inventory.owner(peer_of(port)).role >= inventory[id].role)
        switches.insert(inventory.device_at(peer_of(port)));
    }
  }
  return {switches.begin(), switches.end()};
}

bool is_finding_of(const Inventory& inventory, const Finding& finding, const Part& part) {
  return involves(inventory, {CulpritKind::link, finding.device, finding.component, finding.peer_device}, part);
}

std::string gap_in(const Inventory& inventory, const RunResult& result, const Part& part) {
  const bool is_a_host = kind_of(inventory, part) == PartKind::host;
  bool is_cleared = false;
  std::string gap;
  for (const Finding& finding : result.findings) {
    if (!is_finding_of(inventory, finding, part) || finding.spec == &kSiteCheckSpec ||
        finding.spec->weight == Weight::tuning)
      continue;
    const bool is_its_test = is_a_host ? finding.spec->needs != Needs::sweep
                                       : finding.check == "fabric.loss" || finding.check == "fabric.coverage";
    is_cleared = is_cleared || (finding.status == Status::pass && (is_a_host || finding.check == "fabric.loss"));
    if (gap.empty() && is_its_test && finding.status >= Status::error && finding.cause != ErrorKind::not_installed)
      gap = fmt::format("{}: {}", finding.check, finding.observed);
  }
  return is_cleared || !gap.empty() ? gap : "no probe crossed it";
}

}  // namespace

Result<RunPlan> sweep_plan(Manifest manifest, Inventory inventory, Profiles profiles) {
  auto playbook = load_playbook("sweep");
  if (!playbook) return playbook.error();
  manifest.purpose = kDiagnosis;
  return make_run_plan(std::move(manifest), std::move(inventory), std::move(*playbook), std::move(profiles));
}

Symptoms sweep_for_symptoms(Lookout& lookout, const TelemetrySample& sample) {
  lookout.sweep_anew(sample);
  const RunResult result = lookout.diagnose();
  Symptoms symptoms{result.verdict ? result.verdict->culprits : std::vector<Culprit>()};
  std::erase_if(symptoms.culprits, [](const Culprit& each) {
    return each.kind != CulpritKind::link && each.kind != CulpritKind::network_switch;
  });
  const bool has_cleared_any = std::ranges::any_of(
      result.findings, [](const Finding& each) { return each.check == "fabric.loss" && each.status == Status::pass; });
  symptoms.is_blind = !has_cleared_any;
  for (const Finding& finding : result.findings) {
    if (finding.check == "fabric.loss" && finding.status == Status::error)
      symptoms.gap = fmt::format("{} {}: {}", finding.device, finding.component, finding.observed);
  }
  if (!has_cleared_any)
    symptoms.gap = result.verdict && !result.verdict->unmeasured.empty() ? result.verdict->unmeasured.front()
                                                                         : "no cable could be probed";
  const ClusterFacts& facts = lookout.session.facts;
  add_probe_evidence(lookout.ground(), facts, read_routes(lookout.ground(), facts), symptoms);
  return symptoms;
}

OutageWatch prepare_outage_watch(Lookout& lookout, const Part& part) {
  const ClusterFacts& facts = lookout.session.facts;
  trace_detours(lookout.ground(), facts, lookout.prober(), part);
  return {lookout.ground(), facts, read_routes(lookout.ground(), facts), lookout.prober(), part};
}

std::optional<std::string> watch_for(Millis time, OutageWatch* watch, Fleet& fleet) {
  const auto end = Clock::now() + time;
  auto outage = watch != nullptr ? watch->run(time) : std::nullopt;
  if (!outage) fleet.pause(std::chrono::duration_cast<Millis>(end - Clock::now()), "waiting for routes");
  return outage;
}

Result<LiveState> look_around(Session& session, const Part& part) {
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
  // A subnet is scanned from its hosts, and its nameless switches are placed by them.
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
  const bool has_logged_in = session.start_afresh({read_hosts.begin(), read_hosts.end()}, devices);
  devices.insert(devices.end(), read_hosts.begin(), read_hosts.end());
  std::vector<DeviceId> near(ends.begin(), ends.end());
  std::erase_if(near, [&](DeviceId id) { return !session.facts[id].login; });
  auto routers = switches_at_and_above(inventory, ends);
  std::erase_if(routers, [&](DeviceId id) { return !session.facts[id].login; });
  const bool is_read = has_logged_in && reader.look_at(devices, Look::cabling) && reader.scan_subnets(Look::cabling) &&
                       reader.look_at(routers, Look::health);
  const auto occupancy = is_read ? read_occupancy(session.fleet, inventory, near) : std::nullopt;
  if (!occupancy) return Error{"it was interrupted"};
  live =
      live_state_of(inventory, session.facts, view_fabric(inventory, session.plan.scope, session.facts, Look::cabling),
                    *occupancy, session.fleet.pool().options(), cables);
  session.add_scheduler(hosts, !hosts.empty(), live);
  return live;
}

Result<LiveState> ClusterExaminer::look(const Part& part) { return look_around(session_, part); }

Result<RunPlan> ClusterExaminer::trial_plan(const Part& part, const std::vector<std::string>& skipped) const {
  auto playbook = load_playbook("trial");
  const auto narrowed = playbook ? skip_stages(skipped, *playbook) : playbook.error();
  if (!narrowed) return narrowed.error();
  Manifest manifest = session_.plan.manifest;
  manifest.selection = selection_around(inventory_, session_.plan.scope, part);
  return make_run_plan(manifest, inventory_, std::move(*playbook), session_.plan.profiles);
}

Symptoms ClusterExaminer::probe_before(const Part& part) {
  probing_.reset();
  auto plan = trial_plan(part, {"hosts", "links"});
  if (!plan) return {.gap = plan.error().message, .is_blind = true};
  probing_ = std::make_unique<Probing>(std::move(*plan));
  PoolOptions access = session_.fleet.pool().options();
  access.silence = kSilenceOfADeadHost;
  probing_->lookout.emplace(probing_->plan, access, options_, false,
                            [this](const Activity& activity) { progress_.tick(activity); });
  Symptoms symptoms = sweep_with_progress();
  probing_->watch.emplace(prepare_outage_watch(*probing_->lookout, part));
  return symptoms;
}

std::optional<std::string> ClusterExaminer::watch_for_outage(Millis time) {
  return watch_for(time, probing_ && probing_->watch ? &*probing_->watch : nullptr, session_.fleet);
}

Symptoms ClusterExaminer::probe_after(const Part& /*part*/) {
  return probing_ ? sweep_with_progress() : Symptoms{.gap = "nothing could be probed", .is_blind = true};
}

Symptoms ClusterExaminer::sweep_with_progress() {
  const Stage& stage = probing_->plan.playbook.stages.back();
  probing_->watch.reset();
  progress_.stage_started(stage);
  Symptoms symptoms = sweep_for_symptoms(*probing_->lookout, {});
  progress_.stage_ended(stage, {});
  return symptoms;
}

// Optics take many seconds to link, and BGP more to converge. A switch may have a port that never does.
void ClusterExaminer::await_links(const Part& part) {
  const auto cables = cables_lost_with(inventory_, part);
  std::ptrdiff_t before = 0;
  for (const auto deadline = Clock::now() + session_.fleet.pool().options().timeout;
       !cables.empty() && Clock::now() < deadline;) {
    const auto live = session_.fleet.pause(kTimeForRoutes, "waiting for the link") ? look(part) : Error{};
    if (!live) return;
    const auto up = std::ranges::count_if(cables, [&](CableId cable) { return live->up[index_of(cable)]; });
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
  const auto plan = trial_plan(part, skipped);
  if (!plan) return {{}, plan.error().message, true};
  Pool pool(session_.fleet.pool().options());
  RunWriter writer = RunWriter::discarding();
  const auto [result, facts] = run_playbook(*plan, pool, options_, writer, progress_);
  Symptoms symptoms{result.verdict->culprits, gap_in(inventory_, result, part)};
  const SweepGround ground(plan->inventory, plan->scope, facts, result.stages.back().hosts);
  add_probe_evidence(ground, facts, read_routes(ground, facts), symptoms);
  std::erase_if(symptoms.culprits, [&](const Culprit& each) { return !involves(inventory_, each, part); });
  symptoms.is_unreachable = std::ranges::none_of(result.findings, [&](const Finding& each) {
    return each.check == "host.reachable" && each.status == Status::pass && is_finding_of(inventory_, each, part);
  });
  return symptoms;
}

}  // namespace starctl
