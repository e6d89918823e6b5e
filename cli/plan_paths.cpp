#include "cli/plan_flags.h"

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

Result<Exit> calculate_designs(const PathsFlags& flags, Collective collective, std::size_t tries) {
  auto own = place_job(flags, planner::LostRails::leave_out);
  if (!own) return own.error();
  std::vector<PlacedJob> jobs;
  jobs.push_back(std::move(*own));
  for (const std::string& design : flags.designs) {
    PlanFlags other{flags.run, flags.count, ""};
    other.run.inventory = design;
    other.run.selection = {};
    auto placed = place_job(other, planner::LostRails::leave_out);
    if (!placed) return Error{fmt::format("{}: {}", design, placed.error().message), placed.error().remedy};
    jobs.push_back(std::move(*placed));
  }
  const auto designs = compare_designs(std::move(jobs), collective, tries);
  return designs ? print(designs_output(*designs, collective), flags.run.output) : designs.error();
}

Outcome choose_carrier(const PathsFlags& flags, const Plane& plane, PathRequest& request) {
  if (plane.transport == Transport::infiniband || plane.is_adaptive())
    return Error{fmt::format("on the plane '{}' a source port does not choose the path", plane.name),
                 "Use `plan ranks`, or `plan paths --calculate`."};
  auto carrier = parse_enum<DataTransport>(flags.carrier);
  if (carrier == DataTransport::automatic && request.earlier) carrier = request.earlier->carrier;
  if (carrier == DataTransport::automatic)
    carrier = plane.transport == Transport::ethernet ? DataTransport::tcp : DataTransport::verbs;
  if (carrier != DataTransport::tcp && (carrier != DataTransport::verbs || plane.transport == Transport::ethernet))
    return Error{fmt::format("--carrier: '{}' is not tcp, or verbs on a RoCE plane", flags.carrier)};
  const bool has_port = request.earlier && request.earlier->carrier == DataTransport::tcp;
  const auto port =
      count_in_flag("--port", flags.tcp_port, 65535, has_port ? request.earlier->destination_port : kUsualTcpPort);
  if (!port) return port.error();
  request.carrier = *carrier;
  request.tcp_port = carrier == DataTransport::tcp ? static_cast<UdpPort>(*port) : 0;
  return Done{};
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
  if (step) step = check_host_count(request.collective, hosts.size());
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
  command.option("--collective", "NAME", flags->collective, "all-to-all, or a ring collective (default all-reduce)");
  command.option("--carrier", "KIND", flags->carrier, "verbs or tcp (default: verbs on a RoCE plane)");
  command.option("--port", "N", flags->tcp_port, "The destination port of TCP flows (default 18516)");
  command.option("--flows", "N", flags->tries, "Source ports to try for each flow (default 32)");
  command.option("--plan", "FILE", flags->run.traffic_plan,
                 "An earlier plan: keep its host order, and move as few flows as possible");
  command.option("--sample", "TIME", flags->sample, "Measure the ports' load for this long, and plan around it");
  command.flag("--calculate", flags->calculate, "Calculate the load from the inventory, without contacting any device");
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
    return calculate_designs(*flags, *collective, *tries);
  });
}

}  // namespace starctl
