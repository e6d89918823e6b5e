#include <filesystem>

#include "cli/commands.h"
#include "cli/progress_display.h"
#include "cli/run_flags.h"
#include "core/dates.h"
#include "isolate/executor.h"
#include "isolate/isolator.h"
#include "isolate/journal/lapsed_isolations.h"
#include "playbooks/isolation/cluster_examiner.h"
#include "playbooks/judge/judge.h"
#include "reports/change_report.h"

namespace starctl {
namespace {

struct ServiceFlags {
  RunFlags run;
  std::vector<std::string> targets;
  std::vector<std::string> overrides;
  std::string reason;
  bool all = false;

  void add_to(CommandLine& command, const std::string& verb) {
    command.words("TARGET", targets, "DEVICE, or DEVICE:PORT for the cable there");
    add_inventory_flag(command, run.inventory);
    command.option("--from", "RUN", run.from, verb + " what this run's verdict names");
    command.flag("--apply", run.apply, "Do it; without this it only shows the commands");
    command.option("--override", "GUARD", overrides, "Go ahead though this guard refuses; it is recorded");
    add_state_folder_flag(command, run.state_folder);
    run.add_probe_port_to(command);
  }
};

// Its stages' findings are the isolator's to weigh.
class QuietStages : public ProgressDisplay {
 public:
  using ProgressDisplay::ProgressDisplay;
  void stage_ended(const Stage& /*stage*/, const std::vector<Finding>& /*findings*/) override { clear(); }
};

Result<std::set<Guard>> overrides_in(const ServiceFlags& flags) {
  std::set<Guard> guards;
  for (const auto& list : flags.overrides) {
    for (const auto name : split(list, ',')) {
      const auto guard = parse_enum<Guard>(trim(name));
      if (!guard)
        return Error{fmt::format("--override: there is no guard '{}'{}", name, did_you_mean(name, all_names<Guard>()))};
      if (!can_be_overridden(*guard))
        return Error{fmt::format("--override: the guard '{}' cannot be overridden", name)};
      guards.insert(*guard);
    }
  }
  return guards;
}

// The guards go by the inventory as it is now, where one is given.
Result<std::vector<IsolationRequest>> requests_of_run(const std::string& folder, std::optional<Inventory>& inventory) {
  auto stored = read_run(folder);
  if (!stored) return stored.error();
  RunPlan& plan = stored->plan;
  plan.manifest.purpose = kDiagnosis;
  const auto result = judge_stored(plan, stored->facts);
  if (!result) return result.error();
  const bool has_own = !plan.inventory.devices().empty();
  if (inventory && has_own && inventory->name != plan.inventory.name)
    return Error{
        fmt::format("{} is a run on {}, and the inventory is of {}", folder, plan.inventory.name, inventory->name)};
  if (!inventory && !has_own) return Error{folder + " holds no inventory", "Give one with -i FILE."};
  if (!inventory && plan.manifest.offline)
    return Error{folder + " holds no profiles", "Give the inventory with -i FILE."};
  if (!inventory) inventory = plan.inventory;
  std::error_code ignored;
  return requests_from(*inventory, *result, std::filesystem::absolute(folder, ignored),
                       parse_time(plan.manifest.started).value_or(WallTime()));
}

Result<std::vector<IsolationRequest>> requests_of(const ServiceFlags& flags, std::optional<Inventory>& inventory) {
  if (flags.targets.empty() == flags.run.from.empty()) return Error{"give a TARGET or --from RUN, and not both"};
  if (flags.all) return Error{"--all is for `isolate list`"};
  const auto overrides = overrides_in(flags);
  if (!overrides) return overrides.error();
  if (!flags.run.inventory.empty() || flags.run.from.empty()) {
    auto loaded = required_inventory(flags.run.inventory);
    if (!loaded) return loaded.error();
    inventory = std::move(*loaded);
  }
  auto requests = flags.run.from.empty() ? std::vector<IsolationRequest>() : requests_of_run(flags.run.from, inventory);
  if (!requests) return requests;
  for (const auto& target : flags.targets) requests->push_back({target, "no reason was given"});
  for (IsolationRequest& request : *requests) {
    request.overrides = *overrides;
    if (!flags.reason.empty()) request.reason = flags.reason;
  }
  return requests;
}

// `isolate --apply` shuts again what a reboot has brought back. Otherwise it is only told. The parts that the command
// names have reports of their own.
std::vector<std::string> deal_with_lapsed(const ServiceFlags& flags, const std::vector<IsolationRequest>& requests,
                                          const Inventory& inventory, Levers& levers, Isolator* isolator) {
  std::vector<std::string> news;
  for (const LapsedIsolation& lapsed : read_isolation_states(levers, inventory, flags.run.journal_folder()).lapsed) {
    const auto part = find_part(inventory, lapsed.target);
    if (part && std::any_of(requests.begin(), requests.end(), [&](const IsolationRequest& request) {
          const auto named = find_part(inventory, request.target);
          return named && *named == *part;
        }))
      continue;
    const auto again =
        isolator != nullptr && lapsed.is_in_the_fabric ? isolator->isolate_again(lapsed.target) : Error{};
    news.push_back(again ? fmt::format("{} had come back in service, though starctl had isolated it. {}", lapsed.target,
                                       again->summary)
                         : describe(lapsed));
  }
  return news;
}

Result<std::vector<ChangeReport>> change(const ServiceFlags& flags, const std::vector<IsolationRequest>& requests,
                                         Session& session, Examiner& examiner, Progress& progress, bool restores) {
  const Inventory& inventory = session.plan.inventory;

  Levers levers(session.fleet, inventory);
  std::optional<Executor> executor;
  auto history = Journal::peek(flags.run.journal_folder(), inventory.name);
  if (flags.run.apply) {
    auto journal = Journal::open(flags.run.journal_folder(), inventory.name, kPatienceForAnotherOperator);
    if (!journal) return journal.error();
    executor.emplace(session.fleet, inventory, std::move(*journal));
    for (const auto& [target, why] : executor->undo_all()) progress.announce(why.message);
  } else if (!history) {
    return history.error();
  }

  Isolator isolator(inventory, levers, examiner, executor ? &executor->journal() : nullptr,
                    history ? *history : std::vector<Isolation>());
  for (const auto& news : isolator.settle(restores && requests.size() == 1 ? requests.front().target : ""))
    progress.announce(news);
  std::vector<ChangeReport> reports;
  for (const IsolationRequest& request : requests) {
    auto report = restores ? isolator.restore(request.target, request.overrides) : isolator.isolate(request);
    if (!report) return report.error();
    reports.push_back(std::move(*report));
  }
  if (levers.is_interrupted()) return reports;
  for (auto& news : deal_with_lapsed(flags, requests, inventory, levers, executor && !restores ? &isolator : nullptr)) {
    if (reports.empty() || flags.run.output.json || flags.run.output.quiet) progress.announce(news);
    if (!reports.empty()) reports.back().notes.push_back(std::move(news));
  }
  return reports;
}

Result<Exit> change_service(const ServiceFlags& flags, bool restores) {
  std::optional<Inventory> inventory;
  const auto requests = requests_of(flags, inventory);
  if (!requests) return requests.error();
  // A mistake in the last target must not come after the first has been changed.
  for (const IsolationRequest& request :
       restores && requests->size() == 1 ? std::vector<IsolationRequest>() : *requests) {
    if (const auto part = find_part(*inventory, request.target); !part) return part.error();
  }
  auto profiles = flags.run.inventory.empty() ? read_run(flags.run.from)->plan.profiles
                                              : load_profiles_of(*inventory, flags.run.inventory);
  const auto plan = profiles ? sweep_plan(manifest_for("", flags.run), std::move(*inventory), std::move(*profiles))
                             : profiles.error();
  const auto run_options = plan ? run_options_for(flags.run) : plan.error();
  const auto options = run_options ? flags.run.access.pool_options(flags.run.output) : run_options.error();
  if (!options) return options.error();
  QuietStages progress(flags.run.output);
  progress.start(restores ? "restore" : "isolate");
  Session session(*plan, *options, run_options->node_names, [&](const Activity& activity) { progress.tick(activity); });
  if (const auto checked = check_pool(session.fleet.pool(), false); !checked) return checked.error();
  ClusterExaminer examiner(session, *run_options, progress);
  const auto reports = change(flags, *requests, session, examiner, progress, restores);
  progress.clear();
  if (!reports) return reports.error();
  const OutputFlags& output = flags.run.output;
  return print(output.json ? changes_as_json(*reports) : changes_as_text(*reports, output.style(STDOUT_FILENO)),
               exit_for(overall_of(*reports)));
}

// The journal knows only what starctl did, so the devices are asked whether it still holds.
Result<IsolationStates> ask_devices(const ServiceFlags& flags, const Inventory& inventory) {
  auto options = flags.run.access.pool_options(flags.run.output);
  if (!options) return options.error();
  Pool pool(std::move(*options));
  Fleet fleet(pool, inventory, false, {[](const Record& /*record*/) {}, [](const Activity& /*activity*/) {}});
  Levers levers(fleet, inventory);
  return read_isolation_states(levers, inventory, flags.run.journal_folder());
}

Result<Exit> list_isolations(const ServiceFlags& flags) {
  if (flags.targets.size() > 1 || flags.run.apply) return Error{"`isolate list` takes no target, and no --apply"};
  const auto inventory = required_inventory(flags.run.inventory);
  const auto isolations =
      inventory ? Journal::peek(flags.run.journal_folder(), inventory->name, flags.all ? WallTime() : WallTime::max())
                : inventory.error();
  if (!isolations) return isolations.error();
  if (!Journal::exists(flags.run.journal_folder(), inventory->name))
    print_error("starctl", {fmt::format("{} holds no journal of {}", flags.run.journal_folder(), inventory->name)});
  const auto states = isolations->empty() ? IsolationStates{} : ask_devices(flags, *inventory);
  if (!states) return states.error();
  std::vector<ListedIsolation> listed;
  listed.reserve(isolations->size());
  for (const Isolation& isolation : *isolations) {
    ListedIsolation& entry = listed.emplace_back(ListedIsolation{isolation});
    if (isolation.state != IsolationState::out) continue;
    entry.has_come_back = std::any_of(states->lapsed.begin(), states->lapsed.end(),
                                      [&](const LapsedIsolation& each) { return each.target == isolation.target; });
    if (states->unread.contains(isolation.target)) entry.unread = states->unread.at(isolation.target).message;
  }
  const OutputFlags& output = flags.run.output;
  return print(output.json ? isolations_as_json(listed) : isolations_as_text(listed, output.style(STDOUT_FILENO)),
               Exit::passed);
}

}  // namespace

void add_isolate(CommandLine& program) {
  CommandLine command =
      program.command("isolate", "Take a cable, switch or host out of service; `isolate list` shows what is out",
                      "starctl isolate leaf1:Ethernet64 -i cluster.yaml --apply");
  const auto flags = std::make_shared<ServiceFlags>();
  flags->add_to(command, "Isolate");
  command.option("--reason", "TEXT", flags->reason, "For the journal and the scheduler");
  command.flag("--all", flags->all, "With `list`: also what is back in service");
  flags->run.access.add_to(command, true);
  flags->run.output.add_to(command);
  command.on_run([flags] {
    return !flags->targets.empty() && flags->targets.front() == "list" ? list_isolations(*flags)
                                                                       : change_service(*flags, false);
  });
}

void add_restore(CommandLine& program) {
  CommandLine command = program.command("restore", "Test what starctl has isolated, and put it back in service",
                                        "starctl restore leaf1:Ethernet64 -i cluster.yaml --apply");
  const auto flags = std::make_shared<ServiceFlags>();
  flags->add_to(command, "Restore");
  flags->run.access.add_to(command, true);
  flags->run.output.add_to(command);
  command.on_run([flags] { return change_service(*flags, true); });
}

}  // namespace starctl
