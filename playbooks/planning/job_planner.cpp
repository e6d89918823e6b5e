#include "playbooks/planning/job_planner.h"

#include <filesystem>

#include "core/escape.h"
#include "core/host_set.h"
#include "core/os/files.h"
#include "core/text.h"
#include "devices/fleet/port_reader.h"
#include "devices/switches/fabric_survey.h"
#include "diagnose/address_book.h"
#include "isolate/guards.h"
#include "isolate/journal/journal.h"
#include "probes/load/rank_groups.h"
#include "probes/path_finder.h"

namespace starctl {
namespace {

using PortPair = std::pair<PortId, PortId>;
using SourcePorts = std::map<PortPair, UdpPort>;

SourcePorts source_ports_in(const Inventory& inventory, const PathRequest& request) {
  SourcePorts ports;
  if (!request.earlier) return ports;
  for (const PlannedFlow& flow : request.earlier->flows)
    ports[{find_named_port(inventory, flow.from).value_or(PortId{}),
           find_named_port(inventory, flow.to).value_or(PortId{})}] = flow.source_port;
  return ports;
}

planner::Job without_dead_uplinks(const Inventory& inventory, const ClusterFacts& facts, planner::Job job) {
  std::set<CableId> out(job.isolated_cables.begin(), job.isolated_cables.end());
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    const Interface* interface = inventory.is_uplink(cable_of(port))
                                     ? find_interface(inventory, port, facts[inventory.device_at(port)])
                                     : nullptr;
    if (interface != nullptr && interface->state.value_or(LinkState::up) != LinkState::up) out.insert(cable_of(port));
  }
  job.isolated_cables = {out.begin(), out.end()};
  return job;
}

std::optional<std::string> why_not_traceable(const ClusterFacts& facts, const Topology& topology,
                                             const planner::Flow& flow) {
  for (const PortId end : {flow.from, flow.to}) {
    const auto& login = facts[topology.inventory().device_at(end)].login;
    const auto port = facts.sweep.ports.find(end);
    if (!login) return fmt::format("{}: {}", topology.inventory().owner(end).name, login.error().message);
    if (port == facts.sweep.ports.end() || !port->second.empty())
      return fmt::format("{}: {}", topology.inventory().target_of(end),
                         port == facts.sweep.ports.end() ? "it did not answer" : port->second);
  }
  if (!topology.switches_between(flow.from, flow.to)) return "the fabric has no path between their ports";
  return std::nullopt;
}

// A trace is useless if no switch after the first answered, because it does not show which path was chosen.
std::optional<planner::Route> route_of(const Topology& topology, const AddressBook& book, const TracedFlow& traced,
                                       bool is_tcp) {
  const auto hops = book.hops_of(traced);
  const bool has_last_hop = !hops.empty() && hops.back().device;
  const bool has_arrived = is_tcp ? has_last_hop : traced.trace.round_trip.has_value();
  const bool shows_choice = std::ranges::count_if(hops, [](const Hop& hop) { return hop.device.has_value(); }) > 1;
  const auto path = has_arrived && shows_choice ? fit_path(topology, traced.from, traced.to, hops) : std::nullopt;
  if (!path || traced.trace.real_source_port <= kFirstRoceSourcePort) return std::nullopt;
  planner::Route route{traced.trace.real_source_port};
  for (auto crossing = path->crossings.rbegin(); crossing != path->crossings.rend(); ++crossing)
    route.passages.push_back({crossing->arrival, crossing->certain() ? 1 : crossing->share});
  return route;
}

bool trace_routes(Session& session, const Topology& topology, const PathRequest& request, const SourcePorts& earlier,
                  planner::PathPlan& plan) {
  const Inventory& inventory = session.plan.inventory;
  Cluster cluster{inventory, session.plan.scope, session.facts, plan.hosts};
  cluster.context.profiles = &session.plan.profiles;
  const auto prober = make_prober(session.fleet, cluster, 0);
  std::set<PortId> ports;
  for (const planner::Flow& flow : plan.flows) ports.insert({flow.from, flow.to});
  if (!prober->listen({ports.begin(), ports.end()})) return false;
  std::map<PortPair, planner::Flow*> waiting;
  std::vector<Prober::Flow> traces;
  for (planner::Flow& flow : plan.flows) {
    if (flow.is_local(inventory)) continue;
    if (const auto why = why_not_traceable(session.facts, topology, flow)) {
      ++plan.untraced[*why];
      continue;
    }
    waiting[{flow.from, flow.to}] = &flow;
    traces.insert(traces.end(), request.tries,
                  {flow.from, flow.to, topology.switches_between(flow.from, flow.to).value_or(0), request.tcp_port});
    if (earlier.contains({flow.from, flow.to}))
      traces.emplace_back(traces.back()).source_port = earlier.at({flow.from, flow.to});
  }
  const SweepScope sweep_scope(inventory, session.plan.scope, session.facts, plan.hosts);
  if (!PathFinder(sweep_scope, session.facts, *prober).find(traces)) return false;
  const AddressBook book(inventory, session.facts);
  for (const auto& [id, traced] : session.facts.sweep.flows) {
    if (auto route = route_of(topology, book, traced, request.tcp_port != 0))
      waiting.at({traced.from, traced.to})->routes.push_back(std::move(*route));
  }
  for (const auto& [ends, flow] : waiting) {
    if (flow->routes.empty()) ++plan.untraced["their traces do not match the plan, or the switches do not answer"];
  }
  return true;
}

void keep_earlier(const SourcePorts& earlier, std::vector<planner::Flow>& flows) {
  for (planner::Flow& flow : flows) {
    const auto before = earlier.find({flow.from, flow.to});
    for (std::size_t i = 0; before != earlier.end() && i < flow.routes.size(); ++i) {
      if (flow.routes[i].source_port != before->second) continue;
      flow.chosen = i;
      flow.is_kept = true;
    }
  }
}

// Measures each port's Tx rate as a share of its speed. The key is the port at the receiving end.
Result<planner::Background> measure_load(Session& session, Millis sample) {
  const Inventory& inventory = session.plan.inventory;
  PortReader reader(session.fleet, inventory, session.plan.scope, session.facts);
  const auto began = Clock::now();
  const bool has_started =
      reader.read_all_counters(ReadKind::sweep_start) && session.fleet.pause(sample, "measuring the load");
  const double seconds = std::chrono::duration<double>(Clock::now() - began).count();
  if (!has_started || !reader.read_all_counters(ReadKind::sweep_end)) return Error{"it was interrupted"};
  planner::Background load;
  for (const auto& [port, rises] :
       port_rises(inventory, session.plan.scope, session.facts, ReadKind::sweep_start, ReadKind::sweep_end)) {
    if (rises.contains(LinkCounter::sent_bytes))
      load[peer_of(port)] =
          8 * static_cast<double>(rises.at(LinkCounter::sent_bytes)) / seconds / planner::speed_at(inventory, port);
  }
  return load;
}

// If the job already runs on the earlier plan, the measured load includes it. Subtract it, or it would avoid itself.
void subtract_own_load(const Inventory& inventory, const std::vector<planner::Flow>& flows, planner::Background& load) {
  std::map<PortId, double> flows_from;
  for (const planner::Flow& flow : flows) ++flows_from[flow.from];
  const planner::Background measured = load;
  for (const planner::Flow& flow : flows) {
    if (!flow.is_kept || !measured.contains(peer_of(flow.from))) continue;
    const double rate =
        measured.at(peer_of(flow.from)) * planner::speed_at(inventory, flow.from) / flows_from.at(flow.from);
    for (const auto& [arrival, share] : flow.routes[flow.chosen].passages)
      load[arrival] = std::max(0.0, load[arrival] - share * rate / planner::speed_at(inventory, arrival));
  }
  std::erase_if(load, [&](const auto& each) { return !inventory.is_uplink(cable_of(each.first)); });
}

std::size_t moved_since(const SourcePorts& earlier, const std::vector<planner::Flow>& flows) {
  return std::ranges::count_if(flows, [&](const planner::Flow& flow) {
    const auto before = earlier.find({flow.from, flow.to});
    return before != earlier.end() && !flow.routes.empty() && flow.routes[flow.chosen].source_port != before->second;
  });
}

}  // namespace

std::vector<DeviceId> PlacedJob::hosts() const {
  std::vector<DeviceId> ring;
  ring.reserve(places.size());
  for (const planner::HostPlace& place : places) ring.push_back(place.host);
  return ring;
}

Result<PlacedJob> place_job(Inventory inventory, const Selection& selection, const std::string& journal_dir,
                            std::size_t count, planner::LostRails lost_rails) {
  const auto history = Journal::peek(journal_dir, inventory.name);
  auto job = history ? planner::choose_job(inventory, selection, *history, lost_rails) : history.error();
  if (!job) return job.error();
  auto all = planner::place_hosts(inventory, *job);
  auto places = count == 0 ? std::move(all) : planner::best_hosts(all, count);
  if (!places) return places.error();
  return PlacedJob{std::move(inventory), std::move(*job), std::move(*places)};
}

Outcome check_host_count(Collective collective, std::size_t hosts) {
  if (hosts < 2) return Error{"planning paths needs at least two hosts"};
  if (collective != Collective::all_to_all || hosts <= kMaxAllToAllHosts) return Done{};
  return Error{fmt::format("an all-to-all is planned for at most {} hosts", kMaxAllToAllHosts),
               "Choose fewer hosts with --hosts or --count."};
}

std::vector<DeviceId> ring_for(const PlacedJob& placed, const std::optional<TrafficPlan>& earlier) {
  if (!earlier) return placed.hosts();
  const std::set<DeviceId> usable(placed.job.hosts.begin(), placed.job.hosts.end());
  std::vector<DeviceId> hosts;
  for (const auto& name : earlier->hosts) {
    if (const auto host = placed.inventory.find_device(name); host && usable.contains(*host)) hosts.push_back(*host);
  }
  return hosts;
}

Result<std::vector<planner::DesignFigures>> compare_designs(std::vector<PlacedJob> jobs, Collective collective,
                                                            std::size_t tries) {
  std::size_t count = SIZE_MAX;
  for (const PlacedJob& placed : jobs) count = std::min(count, placed.places.size());
  if (const auto fits = check_host_count(collective, count); !fits) return fits.error();
  std::vector<planner::DesignFigures> designs;
  for (PlacedJob& placed : jobs) {
    const auto best = planner::best_hosts(placed.places, count);
    if (!best)
      return Error{fmt::format("{}: its fabric does not connect {} hosts", placed.inventory.name, count),
                   "Give a smaller --count."};
    placed.places = *best;
    designs.push_back(planner::calculate(placed.inventory, placed.job, placed.hosts(), collective, tries));
  }
  return designs;
}

Result<RunPlan> job_plan(Manifest manifest, const Inventory& inventory, Profiles profiles, const planner::Job& job,
                         const std::vector<DeviceId>& hosts, bool reads_pci) {
  manifest.selection = {fold_host_set(inventory.names_of(hosts)), "", inventory[job.plane].name};
  Playbook playbook{"plan", {login_stage()}};
  if (reads_pci) playbook.stages.push_back(host_checks_stage("hosts"));
  return make_run_plan(std::move(manifest), inventory, std::move(playbook), std::move(profiles));
}

Result<planner::PathPlan> plan_paths(Session& session, const planner::Job& planned, const std::vector<DeviceId>& hosts,
                                     const PathRequest& request) {
  const Inventory& inventory = session.plan.inventory;
  if (!session.reread_devices(hosts, session.plan.scope.switches())) return Error{"it was interrupted"};
  const planner::Job job = without_dead_uplinks(inventory, session.facts, planned);
  const Topology topology(inventory, job.plane, job.isolated_cables);
  planner::PathPlan plan{hosts, request.collective, request.carrier,
                         request.tcp_port != 0 ? request.tcp_port : kRocePort,
                         planner::flows_of(inventory, job, hosts, request.collective)};
  const SourcePorts earlier = source_ports_in(inventory, request);
  if (!trace_routes(session, topology, request, earlier, plan)) return Error{"it was interrupted"};
  keep_earlier(earlier, plan.flows);
  auto load = request.sample > Millis() ? measure_load(session, request.sample) : planner::Background();
  if (!load) return load.error();
  if (request.sample > Millis()) {
    auto idle = plan.flows;
    for (planner::Flow& flow : idle) flow.routes.assign(1, {});
    plan.measured_stddev = planner::load_of(inventory, job, idle, planner::Routes::by_chance, *load).uplink_stddev;
    subtract_own_load(inventory, plan.flows, *load);
  }
  planner::balance(inventory, plan.flows, *load);
  plan.by_chance = planner::load_of(inventory, job, plan.flows, planner::Routes::by_chance, *load);
  plan.planned = planner::load_of(inventory, job, plan.flows, planner::Routes::chosen, *load);
  plan.polarisation = planner::find_polarisation(topology, plan.flows);
  if (request.earlier) plan.moved = moved_since(earlier, plan.flows);
  return plan;
}

Result<std::vector<planner::NcclSettings>> plan_nccl(Session& session, const planner::Job& job) {
  const Inventory& inventory = session.plan.inventory;
  auto reached = job.hosts;
  const bool is_read = session.reread_devices(job.hosts, {});
  std::erase_if(reached, [&](DeviceId host) { return !session.facts[host].login; });
  auto occupancy = is_read ? read_occupancy(session.fleet, inventory, reached) : std::nullopt;
  if (!occupancy) return Error{"it was interrupted"};
  std::vector<planner::NcclSettings> all;
  all.reserve(job.hosts.size());
  for (const DeviceId host : job.hosts)
    all.push_back(planner::nccl_settings(inventory, job, host, session.facts,
                                         session.plan.profiles.at(inventory[host].profile),
                                         occupancy->login_interfaces[host]));
  return all;
}

Outcome write_nccl_files(const std::string& dir, std::vector<planner::NcclSettings>& hosts) {
  std::error_code ignored;
  std::filesystem::create_directories(dir, ignored);
  for (planner::NcclSettings& host : hosts) {
    const std::string stem = std::filesystem::absolute(dir, ignored) / file_name_for(host.host);
    if (!host.topology.empty()) host.environment["NCCL_TOPO_FILE"] = stem + ".xml";
    for (const auto& [path, text] :
         {std::pair(stem + ".xml", host.topology), {stem + ".env", environment_file(host)}}) {
      if (text.empty()) continue;
      if (auto written = write_file(path, text, IfExists::replace); !written) return written;
      // Jobs run as other users.
      std::filesystem::permissions(path, std::filesystem::perms{0644}, ignored);
    }
  }
  return Done{};
}

}  // namespace starctl
