#include "cli/plan_flags.h"

#include "cli/progress_display.h"
#include "core/host_set.h"

namespace starctl {

void PlanFlags::add_to(CommandLine& command, bool is_live, bool chooses_hosts) {
  add_inventory_flag(command, run.inventory);
  command.option("--hosts", "SET", run.selection.hosts, "Only these hosts, such as gpu[001-064,070]");
  command.option("--racks", "SET", run.selection.racks, "Only the hosts in these racks");
  command.option("--plane", "NAME", run.selection.plane, "The job's plane (default: the largest with RDMA)");
  if (chooses_hosts) command.option("--count", "N", count, "Take the best N of those hosts");
  add_state_dir_flag(command, run.state_dir);
  // A script may give every command the same -F.
  if (!is_live) command.option("-F,--ssh-config", "FILE", ignored, "Ignored: nothing is contacted");
  if (is_live) run.access.add_to(command, true);
  run.output.add_to(command);
}

Result<std::size_t> count_in_flag(const char* flag, const std::string& text, std::size_t max, std::size_t otherwise) {
  const auto number = parse_number<std::size_t>(text).value_or(0);
  if (text.empty()) return otherwise;
  if (number >= 1 && number <= max) return number;
  return Error{fmt::format("{}: '{}' is not a number from 1 to {}", flag, text, max)};
}

Result<PlacedJob> place_job(const PlanFlags& flags, planner::LostRails lost_rails) {
  const auto count = count_in_flag("--count", flags.count, kMaxSetSize, 0);
  auto inventory = count ? required_inventory(flags.run.inventory) : count.error();
  if (!inventory) return inventory.error();
  return place_job(std::move(*inventory), flags.run.selection, flags.run.journal_dir(), *count, lost_rails);
}

Result<Exit> with_session(const PlanFlags& flags, const PlacedJob& placed, const std::vector<DeviceId>& hosts,
                          bool reads_pci, const std::function<Result<PlanOutput>(Session&)>& work) {
  auto profiles = load_profiles_of(placed.inventory, flags.run.inventory);
  const auto plan = profiles ? job_plan(manifest_for("plan", flags.run), placed.inventory, std::move(*profiles),
                                        placed.job, hosts, reads_pci)
                             : profiles.error();
  const auto options = plan ? flags.run.access.pool_options(flags.run.output) : plan.error();
  if (!options) return options.error();
  ProgressDisplay progress(flags.run.output);
  progress.start("plan");
  Session session(*plan, *options, {}, [&](const Activity& activity) { progress.tick(activity); });
  const auto checked = check_pool(session.fleet.pool(), false);
  const auto output = checked ? work(session) : checked.error();
  progress.clear();
  return output ? print(*output, flags.run.output) : output.error();
}

Result<Exit> print(const PlanOutput& plan, const OutputFlags& output) {
  auto status = print(output.json ? plan.json : plan.text, exit_for(plan.overall));
  if (output.quiet && plan.overall == Overall::pass) return status;
  for (const auto& note : plan.notes) print_error("starctl", {note});
  return status;
}

}  // namespace starctl
