#include "playbooks/isolation/service_change.h"

#include <filesystem>

#include "core/dates.h"
#include "isolate/executor.h"
#include "isolate/isolator.h"
#include "isolate/journal/lapsed_isolations.h"
#include "playbooks/isolation/cluster_tester.h"
#include "playbooks/judge/judge.h"

namespace starctl {
namespace {

Result<std::set<Guard>> parse_overrides(const ServiceRequest& asked) {
  std::set<Guard> guards;
  for (const auto& list : asked.overrides) {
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

// Returns the isolations that a run's verdict calls for. Gives its profiles, and its inventory if there is none yet.
Result<std::vector<IsolationRequest>> requests_of_run(const std::string& dir, std::optional<Inventory>& inventory,
                                                      Profiles& profiles) {
  auto stored = read_run(dir);
  if (!stored) return stored.error();
  RunPlan& plan = stored->plan;
  plan.manifest.purpose = kDiagnosis;
  const auto result = judge_stored(plan, stored->facts);
  if (!result) return result.error();
  const bool has_own = !plan.inventory.devices().empty();
  const auto same = inventory && has_own ? check_same_cluster(dir, plan.inventory, *inventory) : Done{};
  if (!same) return same.error();
  if (!inventory && !has_own) return Error{dir + " contains no inventory", "Give one with -i FILE."};
  if (!inventory && plan.manifest.offline)
    return Error{dir + " contains no profiles", "Give the inventory with -i FILE."};
  if (!inventory) inventory = plan.inventory;
  profiles = plan.profiles;
  std::error_code ignored;
  return requests_from(*inventory, *result, std::filesystem::absolute(dir, ignored),
                       parse_time(plan.manifest.started).value_or(WallTime()));
}

Result<std::vector<IsolationRequest>> isolation_requests(const ServiceRequest& asked, const RunRequest& run,
                                                         std::optional<Inventory>& inventory, Profiles& profiles) {
  if (asked.targets.empty() == run.from.empty()) return Error{"give a TARGET or --from RUN, and not both"};
  if (asked.all) return Error{"--all is for `isolate list`"};
  const auto overrides = parse_overrides(asked);
  if (!overrides) return overrides.error();
  if (!run.inventory.empty() || run.from.empty()) {
    auto loaded = required_inventory(run.inventory);
    if (!loaded) return loaded.error();
    inventory = std::move(*loaded);
  }
  auto requests = run.from.empty() ? std::vector<IsolationRequest>() : requests_of_run(run.from, inventory, profiles);
  if (!requests) return requests;
  for (const auto& target : asked.targets) requests->push_back({target, "no reason was given"});
  for (IsolationRequest& request : *requests) {
    request.overrides = *overrides;
    if (!asked.reason.empty()) request.reason = asked.reason;
  }
  return requests;
}

// Reports isolated parts that are back in service, for example after a reboot. With an `isolator`, it also isolates
// them again. The command's own targets are skipped, because they have their own reports.
std::vector<std::string> handle_lapsed(const RunRequest& run, const std::vector<IsolationRequest>& requests,
                                       const Inventory& inventory, ActionRunner& actions, Isolator* isolator) {
  std::vector<std::string> news;
  for (const LapsedIsolation& lapsed : read_isolation_states(actions, inventory, run.journal_dir()).lapsed) {
    const auto part = find_part(inventory, lapsed.target);
    if (part && std::ranges::any_of(requests, [&](const IsolationRequest& request) {
          const auto named = find_part(inventory, request.target);
          return named && *named == *part;
        }))
      continue;
    news.push_back(describe(lapsed));
    if (isolator == nullptr || !lapsed.is_in_the_fabric) continue;
    if (const auto again = isolator->isolate_again(lapsed.target))
      news.back() =
          fmt::format("{} had come back in service, though starctl had isolated it. {}", lapsed.target, again->summary);
  }
  return news;
}

Result<std::vector<ChangeReport>> change_parts(const ServiceRequest& asked, const RunRequest& run,
                                               const std::vector<IsolationRequest>& requests, Session& session,
                                               IsolationTester& tester, Progress& progress, bool restores) {
  const Inventory& inventory = session.plan.inventory;
  ActionRunner actions(session.fleet, inventory);
  std::optional<Executor> executor;
  auto history = Journal::peek(run.journal_dir(), inventory.name);
  if (run.apply) {
    auto journal = Journal::open(run.journal_dir(), inventory.name, kJournalLockTimeout);
    if (!journal) return journal.error();
    executor.emplace(session.fleet, inventory, std::move(*journal));
    for (const auto& [target, why] : executor->undo_all()) progress.announce(why.message);
  } else if (!history) {
    return history.error();
  }

  Isolator isolator(inventory, actions, tester, executor ? &executor->journal() : nullptr,
                    history ? *history : std::vector<Isolation>());
  for (const auto& news : isolator.settle(restores && requests.size() == 1 ? requests.front().target : ""))
    progress.announce(news);
  std::vector<ChangeReport> reports;
  for (const IsolationRequest& request : requests) {
    auto report = restores ? isolator.restore(request.target, request.overrides) : isolator.isolate(request);
    if (!report) return report.error();
    reports.push_back(std::move(*report));
  }
  if (actions.is_interrupted()) return reports;
  for (auto& news : handle_lapsed(run, requests, inventory, actions, executor && !restores ? &isolator : nullptr)) {
    if (reports.empty() || asked.announces_notes) progress.announce(news);
    if (!reports.empty()) reports.back().notes.push_back(std::move(news));
  }
  return reports;
}

}  // namespace

Result<std::vector<ChangeReport>> change_service(ServiceChange change, const ServiceRequest& asked,
                                                 const RunRequest& run, Progress& progress) {
  const bool restores = change == ServiceChange::restore;
  std::optional<Inventory> inventory;
  Profiles stored_profiles;
  const auto requests = isolation_requests(asked, run, inventory, stored_profiles);
  if (!requests) return requests.error();
  // Check all targets before changing any. A single target to restore is left to the isolator to check.
  for (const IsolationRequest& request : *requests) {
    if (restores && requests->size() == 1) break;
    if (const auto part = find_part(*inventory, request.target); !part) return part.error();
  }
  auto profiles = run.inventory.empty() ? std::move(stored_profiles) : load_profiles_of(*inventory, run.inventory);
  const auto plan =
      profiles ? sweep_plan(manifest_for("", run), std::move(*inventory), std::move(*profiles)) : profiles.error();
  const auto run_options = plan ? run_options_for(run) : plan.error();
  const auto options = run_options ? run.pool_options() : run_options.error();
  if (!options) return options.error();
  Session session(*plan, *options, run_options->node_names, [&](const Activity& activity) { progress.tick(activity); });
  if (const auto checked = check_pool(session.fleet.pool(), false); !checked) return checked.error();
  ClusterTester tester(session, *run_options, progress);
  return change_parts(asked, run, *requests, session, tester, progress, restores);
}

Result<std::vector<ListedIsolation>> list_isolations(const RunRequest& run, bool all, Progress& progress) {
  const std::string directory = run.journal_dir();
  const auto inventory = required_inventory(run.inventory);
  const auto isolations =
      inventory ? Journal::peek(directory, inventory->name, all ? WallTime() : WallTime::max()) : inventory.error();
  if (!isolations) return isolations.error();
  if (!Journal::exists(directory, inventory->name))
    progress.warn({fmt::format("{} contains no journal of {}", directory, inventory->name)});
  std::vector<ListedIsolation> listed;
  if (isolations->empty()) return listed;
  auto options = run.pool_options();
  if (!options) return options.error();
  Pool pool(std::move(*options));
  Fleet fleet(pool, *inventory, false, {[](const Record& /*record*/) {}, [](const Activity& /*activity*/) {}});
  ActionRunner actions(fleet, *inventory);
  const IsolationStates states = read_isolation_states(actions, *inventory, directory);
  for (const Isolation& isolation : *isolations) {
    ListedIsolation& entry = listed.emplace_back(ListedIsolation{isolation});
    if (isolation.state != IsolationState::out) continue;
    entry.has_come_back = std::ranges::count(states.lapsed, isolation.target, &LapsedIsolation::target) > 0;
    if (states.unread.contains(isolation.target)) entry.unread = states.unread.at(isolation.target).message;
  }
  return listed;
}

}  // namespace starctl
