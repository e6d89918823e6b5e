#include "playbooks/bringup/cluster_surveyor.h"

#include "checks/catalogue.h"
#include "configure/device_plan.h"
#include "configure/later_changes.h"
#include "configure/tuning_settings.h"
#include "core/host_set.h"
#include "core/text.h"
#include "devices/fleet/device_commands.h"
#include "devices/fleet/port_reader.h"
#include "isolate/guards.h"

namespace starctl {
namespace {

constexpr std::size_t kTimeoutsToReadSettings = 2;

void add_scheduled_jobs(const LiveState& live, std::vector<Objection>& objections) {
  if (!live.scheduler)
    return objections.push_back({Guard::jobs, "the scheduler cannot be read: " + live.scheduler.error().message});
  for (const RunningJob& job : live.scheduler->jobs)
    objections.push_back({Guard::jobs, fmt::format("{} is running on {}", job.name, fold_host_set(job.hosts)),
                          "Let it end, or name other devices with --hosts."});
}

DevicePlan unread_plan(const configure::Subject& subject, const Error& why) {
  return {.device = subject.id, .name = subject.device().name, .unread = why};
}

}  // namespace

Result<RunPlan> settings_plan(Manifest manifest, Inventory inventory, Profiles profiles) {
  Playbook playbook{"settings", {{"reachability", StageKind::login}}};
  if (std::any_of(profiles.begin(), profiles.end(), [](const auto& each) { return each.second.is_named(); })) {
    playbook.stages.push_back({.name = "tuning", .sample = {}});
    for (const auto& id : configure::tuning_check_ids()) playbook.stages.back().checks.push_back(find_check(id));
  }
  manifest.selection = {};
  return make_run_plan(std::move(manifest), std::move(inventory), std::move(playbook), std::move(profiles));
}

bool ClusterSurveyor::read(const std::vector<DeviceId>& devices) {
  const Inventory& inventory = intent_.inventory;
  std::vector<DeviceId> hosts;
  std::vector<DeviceId> switches;
  for (const DeviceId id : devices) (inventory[id].is_host() ? hosts : switches).push_back(id);
  if (!session_.start_afresh(hosts, switches) ||
      !PortReader(session_.fleet, inventory, session_.plan.scope, session_.facts).look_at(switches, Look::health))
    return false;
  std::vector<DeviceId> unasked;
  for (const DeviceId id : devices) {
    session_.facts[id].login ? static_cast<void>(silent_.erase(id)) : static_cast<void>(silent_.insert(id));
    if (!silent_.contains(id) && !access_.contains(id)) unasked.push_back(id);
  }
  const auto occupancy = read_occupancy(session_.fleet, inventory, unasked);
  if (occupancy) access_.insert(occupancy->access.begin(), occupancy->access.end());
  return occupancy.has_value();
}

std::map<DeviceId, std::vector<Finding>> ClusterSurveyor::tuning_findings(const std::vector<DeviceId>& devices) const {
  const Inventory& inventory = intent_.inventory;
  Cluster cluster{inventory, session_.plan.scope, session_.facts};
  cluster.context.profiles = &intent_.profiles;
  for (const DeviceId id : devices) {
    if (inventory[id].is_host() && cluster.profile_of(id).is_named() && !silent_.contains(id) && !intent_.only_plane)
      cluster.hosts.push_back(id);
  }
  std::vector<Finding> findings;
  for (const Check* check : session_.plan.playbook.stages.back().checks) run_check(*check, cluster, findings);
  std::map<DeviceId, std::vector<Finding>> by_host;
  for (Finding& finding : findings) {
    if (const auto host = inventory.find_device(finding.device); host && finding.status != Status::skip)
      by_host[*host].push_back(std::move(finding));
  }
  return by_host;
}

std::optional<std::vector<ClusterSurveyor::Answered>> ClusterSurveyor::ask(const std::vector<DeviceId>& devices,
                                                                           const configure::AppliedSettings& applied) {
  if (!read(devices)) return std::nullopt;
  auto findings = tuning_findings(devices);
  std::vector<configure::Subject> subjects;
  std::vector<DeviceCommand> questions;
  for (const DeviceId id : devices) {
    subjects.push_back({intent_, session_.facts, id,
                        access_.contains(id) ? std::optional(access_.at(id)) : std::nullopt, std::move(findings[id])});
    if (applied.contains(id)) subjects.back().applied = applied.at(id);
    if (auto steps = configure::state_steps(subjects.back()); !steps.empty())
      questions.push_back({id, std::move(steps)});
  }
  auto answers = run_steps(session_.fleet, intent_.inventory, questions, kTimeoutsToReadSettings, "reading settings");
  std::vector<Answered> answered;
  answered.reserve(subjects.size());
  std::size_t next = 0;
  for (configure::Subject& subject : subjects) {
    const bool was_asked = next < questions.size() && questions[next].device == subject.id;
    auto answer = was_asked ? std::move(answers[next++]) : std::vector<Captured>();
    answered.push_back({std::move(subject), std::move(answer)});
  }
  return answered;
}

std::optional<std::vector<DevicePlan>> ClusterSurveyor::survey(const std::vector<DeviceId>& devices) {
  auto answered = ask(devices, {});
  if (!answered) return std::nullopt;
  std::vector<DevicePlan> plans;
  plans.reserve(answered->size());
  for (auto& [subject, answers] : *answered)
    plans.push_back(answers ? configure::plan_device(std::move(subject), std::move(*answers))
                            : unread_plan(subject, answers.error()));
  return plans;
}

std::optional<std::vector<configure::Reversal>> ClusterSurveyor::survey_reversals(
    const configure::AppliedSettings& applied) {
  std::vector<DeviceId> devices;
  devices.reserve(applied.size());
  for (const auto& [id, settings] : applied) devices.push_back(id);
  auto answered = devices.empty() ? std::vector<Answered>() : ask(devices, applied);
  if (!answered) return std::nullopt;
  std::vector<configure::Reversal> reversals;
  reversals.reserve(answered->size());
  for (auto& [subject, answers] : *answered)
    reversals.push_back(answers ? configure::plan_reversal(std::move(subject), std::move(*answers))
                                : configure::reversal_of(subject, unread_plan(subject, answers.error())));
  return reversals;
}

std::vector<Objection> ClusterSurveyor::jobs_on(const std::vector<DeviceId>& hosts) {
  if (hosts.empty()) return {};
  const Inventory& inventory = intent_.inventory;
  auto reachable = hosts;
  std::erase_if(reachable, [&](DeviceId id) {
    return silent_.contains(id) && session_.facts[id].login.error().kind == ErrorKind::unreachable;
  });
  const auto occupancy = read_occupancy(session_.fleet, inventory, reachable);
  if (!occupancy) return {{Guard::state, "it was interrupted"}};
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> busy;
  for (const auto& [host, why] : occupancy->busy) {
    const bool is_seen = why.kind == ErrorKind::job_running;
    if (is_seen || !assumed_idle_.contains(inventory[host].name))
      busy[{why.message, is_seen ? why.remedy : "If it is idle, say so with --assume-idle."}].push_back(
          inventory[host].name);
  }
  std::vector<Objection> objections;
  objections.reserve(busy.size());
  for (const auto& [why, names] : busy)
    objections.push_back({Guard::jobs, fmt::format("{}: {}", fold_host_set(names), why.first), why.second});
  LiveState live;
  session_.add_scheduler(hosts, false, live);
  add_scheduled_jobs(live, objections);
  return objections;
}

}  // namespace starctl
