#include "cli/plan_flags.h"
#include "playbooks/planning/job_planner.h"
#include "probes/load/rank_groups.h"

namespace starctl {
namespace {

constexpr std::size_t kUsualTries = 32;
constexpr std::size_t kUsualTcpPort = 18516;

struct PathsFlags : PlanFlags {
  std::string collective;
  std::string carrier = "auto";
  std::string tcp_port;
  std::string tries;
  std::string sample;
  bool calculate = false;
  std::vector<std::string> designs;
};

Outcome check_size(Collective collective, std::size_t hosts) {
  if (hosts < 2) return Error{"paths need two hosts"};
  if (collective != Collective::all_to_all || hosts <= kMostHostsOfAnAllToAll) return Done{};
  return Error{fmt::format("an all-to-all is planned for at most {} hosts", kMostHostsOfAnAllToAll),
               "Name one group's with --hosts or --count."};
}

// The same traffic needs the same number of hosts, so the smallest design sets it.
Result<Exit> compare_designs(const PathsFlags& flags, Collective collective, std::size_t tries) {
  std::vector<PlacedJob> jobs;
  std::size_t count = SIZE_MAX;
  for (std::size_t i = 0; i <= flags.designs.size(); ++i) {
    PlanFlags own{flags.run, flags.count, ""};
    if (i > 0) own.run.inventory = flags.designs[i - 1];
    if (i > 0) own.run.selection = {};
    auto placed = place_job(own, planner::LostRails::leave_out);
    if (!placed)
      return Error{fmt::format("{}{}", i > 0 ? own.run.inventory + ": " : "", placed.error().message),
                   placed.error().remedy};
    count = std::min(count, placed->places.size());
    jobs.push_back(std::move(*placed));
  }
  if (const auto fits = check_size(collective, count); !fits) return fits.error();
  std::vector<planner::DesignFigures> designs;
  for (PlacedJob& placed : jobs) {
    const auto best = planner::best_hosts(placed.places, count);
    if (!best)
      return Error{fmt::format("{}: its fabric does not join {} hosts", placed.inventory.name, count),
                   "Give a smaller --count."};
    placed.places = *best;
    designs.push_back(planner::calculate(placed.inventory, placed.job, placed.hosts(), collective, tries));
  }
  return print(designs_output(designs, collective), flags.run.output);
}

Outcome choose_carrier(const PathsFlags& flags, const Plane& plane, PathRequest& request) {
  if (plane.transport == Transport::infiniband || plane.is_adaptive())
    return Error{fmt::format("on the plane '{}' a source port does not choose the path", plane.name),
                 "`plan ranks` still serves, and so does `plan paths --calculate`."};
  auto carrier = parse_enum<Carrier>(flags.carrier);
  if (carrier == Carrier::automatic && request.earlier) carrier = request.earlier->carrier;
  if (carrier == Carrier::automatic) carrier = plane.transport == Transport::ethernet ? Carrier::tcp : Carrier::verbs;
  if (carrier != Carrier::tcp && (carrier != Carrier::verbs || plane.transport == Transport::ethernet))
    return Error{fmt::format("--carrier: '{}' is not tcp, or verbs on a RoCE plane", flags.carrier)};
  const bool has_port = request.earlier && request.earlier->carrier == Carrier::tcp;
  const auto port =
      count_in_flag("--port", flags.tcp_port, 65535, has_port ? request.earlier->destination_port : kUsualTcpPort);
  if (!port) return port.error();
  request.carrier = *carrier;
  request.tcp_port = carrier == Carrier::tcp ? static_cast<UdpPort>(*port) : 0;
  return Done{};
}

// An earlier plan's order holds, as far as its hosts are still in service.
std::vector<DeviceId> ring_for(const PlacedJob& placed, const std::optional<TrafficPlan>& earlier) {
  if (!earlier) return placed.hosts();
  const std::set<DeviceId> usable(placed.job.hosts.begin(), placed.job.hosts.end());
  std::vector<DeviceId> hosts;
  for (const auto& name : earlier->hosts) {
    if (const auto host = placed.inventory.find_device(name); host && usable.contains(*host)) hosts.push_back(*host);
  }
  return hosts;
}

Result<Exit> trace_and_plan(const PathsFlags& flags, PathRequest request) {
  const auto placed = place_job(flags, planner::LostRails::leave_out);
  if (!placed) return placed.error();
  if (!flags.run.traffic_plan.empty()) {
    if (!flags.count.empty()) return Error{"--plan gives the hosts, so it takes no --count"};
    auto earlier = load_traffic_plan(flags.run.traffic_plan, placed->inventory);
    if (!earlier) return earlier.error();
    if (flags.collective.empty()) request.collective = earlier->collective;
    request.earlier = std::move(*earlier);
  }
  const auto sample = parse_duration(flags.sample.empty() ? "1s" : flags.sample);
  if (!sample) return Error{"--sample: " + sample.error().message};
  if (!flags.sample.empty()) request.sample = *sample;
  const auto hosts = ring_for(*placed, request.earlier);
  Outcome step = choose_carrier(flags, placed->inventory[placed->job.plane], request);
  if (step) step = check_size(request.collective, hosts.size());
  if (!step) return step.error();
  return with_session(flags, *placed, hosts, false, [&](Session& session) -> Result<PlanOutput> {
    const auto plan = plan_paths(session, placed->job, hosts, request);
    if (!plan) return plan.error();
    return paths_output(placed->inventory, placed->job, *plan, flags.run.output.verbose);
  });
}

}  // namespace

void add_plan_paths(CommandLine& parent) {
  CommandLine command =
      parent.command("paths", "Find source ports that spread a job's flows evenly, or compare designs",
                     "starctl plan paths -i cluster.yaml --collective all-to-all --json > paths.json");
  const auto flags = std::make_shared<PathsFlags>();
  command.option("--collective", "NAME", flags->collective, "all-to-all, or one that is a ring (default all-reduce)");
  command.option("--carrier", "KIND", flags->carrier, "verbs or tcp (default: verbs on a RoCE plane)");
  command.option("--port", "N", flags->tcp_port, "That TCP flows go to (default 18516)");
  command.option("--flows", "N", flags->tries, "Source ports to try for each flow (default 32)");
  command.option("--plan", "FILE", flags->run.traffic_plan,
                 "An earlier plan: keep its order, and move few of its flows");
  command.option("--sample", "TIME", flags->sample, "Measure the ports' load for this long, and plan around it");
  command.flag("--calculate", flags->calculate, "Contact nothing, and calculate what the design would give");
  command.option("--compare", "INVENTORY", flags->designs, "Calculate for this design too; may be repeated");
  flags->add_to(command, true, true);
  command.on_run([flags]() -> Result<Exit> {
    const auto collective = flags->collective.empty() ? Collective::all_reduce
                                                      : choice_in_flag<Collective>("--collective", flags->collective);
    if (!collective) return collective.error();
    const auto tries = count_in_flag("--flows", flags->tries, 1000, kUsualTries);
    if (!tries) return tries.error();
    if (!flags->calculate && flags->designs.empty())
      return trace_and_plan(*flags, {.collective = *collective, .tries = static_cast<std::uint32_t>(*tries)});
    if (!flags->sample.empty() || !flags->run.traffic_plan.empty())
      return Error{"a calculation takes no --sample or --plan"};
    return compare_designs(*flags, *collective, *tries);
  });
}

}  // namespace starctl
