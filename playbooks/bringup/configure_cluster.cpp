#include "playbooks/bringup/configure_cluster.h"

#include <filesystem>

#include "checks/catalogue.h"
#include "configure/affected_hosts.h"
#include "core/escape.h"
#include "core/host_set.h"
#include "core/os/files.h"
#include "core/text.h"
#include "devices/fleet/device_commands.h"
#include "devices/fleet/port_reader.h"
#include "evidence/device_facts.h"
#include "isolate/executor.h"
#include "isolate/guards.h"
#include "playbooks/run_request.h"

namespace starctl {
namespace {

constexpr std::size_t kTimeoutsToReadSettings = 2;
constexpr Millis kBetweenSessionReadings{1000};

void add_scheduled_jobs(const LiveState& live, std::vector<Objection>& objections) {
  if (!live.scheduler)
    return objections.push_back({Guard::jobs, "the scheduler cannot be read: " + live.scheduler.error().message});
  for (const RunningJob& job : live.scheduler->jobs)
    objections.push_back({Guard::jobs, fmt::format("{} is running on {}", job.name, fold_host_set(job.hosts)),
                          "Wait for the job to end, or select other devices with --hosts."});
}

class ClusterReader : public configure::SettingsReader {
 public:
  ClusterReader(Session& session, const configure::Intent& intent, std::set<std::string> assumed_idle,
                Progress& progress)
      : session_(session), intent_(intent), assumed_idle_(std::move(assumed_idle)), progress_(progress) {}

  std::optional<std::vector<DevicePlan>> read_plans(const std::vector<DeviceId>& devices) override {
    auto readings = read_settings(devices, {});
    if (!readings) return std::nullopt;
    std::vector<DevicePlan> plans;
    plans.reserve(readings->size());
    for (Reading& each : *readings) plans.push_back(std::move(each.plan));
    return plans;
  }

  std::optional<std::vector<configure::RollbackPlan>> read_rollbacks(
      const configure::AppliedSettings& applied) override {
    std::vector<DeviceId> devices;
    devices.reserve(applied.size());
    for (const auto& [id, settings] : applied) devices.push_back(id);
    const auto readings = devices.empty() ? std::vector<Reading>() : read_settings(devices, applied);
    if (!readings) return std::nullopt;
    std::vector<configure::RollbackPlan> rollbacks;
    rollbacks.reserve(readings->size());
    for (const auto& [snapshot, tuning, plan] : *readings) rollbacks.push_back(plan_rollback(snapshot, plan, tuning));
    return rollbacks;
  }

  std::vector<Objection> jobs_affected_by(const std::vector<DeviceId>& devices) override {
    const Inventory& inventory = intent_.inventory;
    const auto hosts = configure::affected_hosts(inventory, devices);
    if (hosts.empty()) return {};
    auto reachable = hosts;
    std::erase_if(reachable, [&](DeviceId id) {
      return unanswered_.contains(id) && session_.facts[id].login.error().kind == ErrorKind::unreachable;
    });
    const auto occupancy = read_occupancy(session_.fleet, inventory, reachable);
    if (!occupancy) return {{Guard::state, "it was interrupted"}};
    const auto connected = configure::devices_connected_to(inventory, session_.facts, devices);
    std::map<std::string, configure::DevicesByProblem> by_remedy;
    for (const auto& [host, why] : occupancy->busy) {
      const std::string& name = inventory[host].name;
      if (why.kind == ErrorKind::job_running) {
        by_remedy[why.remedy][why.message].push_back(name);
      } else if (!assumed_idle_.contains(name) && (why.kind != ErrorKind::unreachable || connected.contains(host))) {
        by_remedy["If the host is idle, name it with --assume-idle."][why.message].push_back(name);
      }
    }
    std::vector<Objection> objections;
    for (const auto& [remedy, busy] : by_remedy)
      std::ranges::move(configure::objections_for(Guard::jobs, busy, remedy), std::back_inserter(objections));
    LiveState live;
    session_.add_scheduler(hosts, false, live);
    add_scheduled_jobs(live, objections);
    return objections;
  }

  void announce(const std::string& news) override { progress_.announce(news); }

 private:
  struct Reading {
    configure::Snapshot snapshot;
    configure::TuningFindings tuning;
    DevicePlan plan{};
  };

  bool read(const std::vector<DeviceId>& devices) {
    const Inventory& inventory = intent_.inventory;
    std::vector<DeviceId> hosts;
    std::vector<DeviceId> switches;
    for (const DeviceId id : devices) (inventory[id].is_host() ? hosts : switches).push_back(id);
    if (!session_.reread_devices(hosts, switches) ||
        !PortReader(session_.fleet, inventory, session_.plan.scope, session_.facts)
             .read_devices(switches, ReadKind::health))
      return false;
    std::vector<DeviceId> without_known_access;
    for (const DeviceId id : devices) {
      if (const PortTable* table = port_table_of(session_.facts[id])) hash_seeds_[id] = table->hash_seed.or_empty();
      unanswered_.erase(id);
      if (!session_.facts[id].login) unanswered_.insert(id);
      if (!unanswered_.contains(id) && !access_.contains(id)) without_known_access.push_back(id);
    }
    const auto occupancy = read_occupancy(session_.fleet, inventory, without_known_access);
    if (occupancy) access_.insert(occupancy->access.begin(), occupancy->access.end());
    return occupancy.has_value();
  }

  std::map<DeviceId, std::vector<Finding>> tuning_findings(const std::vector<DeviceId>& devices) const {
    const Inventory& inventory = intent_.inventory;
    Cluster cluster{inventory, session_.plan.scope, session_.facts};
    cluster.context.profiles = &intent_.profiles;
    for (const DeviceId id : devices) {
      if (inventory[id].is_host() && cluster.profile_of(id).is_named() && !unanswered_.contains(id) &&
          !intent_.only_plane)
        cluster.hosts.push_back(id);
    }
    std::vector<Finding> findings;
    for (const Check* check : session_.plan.playbook.stages.back().checks) check->run(cluster, findings);
    std::map<DeviceId, std::vector<Finding>> by_host;
    for (Finding& finding : findings) {
      if (const auto host = inventory.find_device(finding.device); host && finding.status != Status::skip)
        by_host[*host].push_back(std::move(finding));
    }
    return by_host;
  }

  std::optional<std::vector<Reading>> read_settings(const std::vector<DeviceId>& devices,
                                                    const configure::AppliedSettings& applied) {
    if (!read(devices)) return std::nullopt;
    auto findings = tuning_findings(devices);
    std::vector<Reading> readings;
    std::vector<DeviceCommand> commands;
    for (const DeviceId id : devices) {
      configure::Snapshot snapshot{intent_, session_.facts, id};
      snapshot.hash_seeds = &hash_seeds_;
      if (access_.contains(id)) snapshot.access = access_.at(id);
      if (applied.contains(id)) snapshot.applied = applied.at(id);
      if (auto steps = state_steps(snapshot, findings[id]); !steps.empty()) commands.push_back({id, std::move(steps)});
      readings.push_back({std::move(snapshot), std::move(findings[id])});
    }
    auto answers = run_steps(session_.fleet, intent_.inventory, commands, kTimeoutsToReadSettings, "reading settings");
    const configure::ApiConfigurations by_api(session_.fleet, intent_.inventory, session_.facts, devices);
    std::size_t next = 0;
    for (auto& [snapshot, tuning, plan] : readings) {
      const bool was_asked = next < commands.size() && commands[next].device == snapshot.id;
      auto of_shell = was_asked ? std::move(answers[next++]) : std::vector<Captured>();
      plan = plan_device(snapshot, by_api.added_to(std::move(of_shell), snapshot.id), tuning);
    }
    return readings;
  }

  Session& session_;
  const configure::Intent& intent_;
  std::set<std::string> assumed_idle_;
  Progress& progress_;
  std::map<DeviceId, std::set<std::string>> access_;
  std::map<DeviceId, std::string> hash_seeds_;
  std::set<DeviceId> unanswered_;  // the last login to these failed
};

// A wave is confirmed once some of its new sessions are up. The others may need a few more tries, and a test that
// starts before then would fail them. A session counts only if its link is up and its other end is configured too.
void await_new_sessions(ClusterReader& reader, Fleet& fleet, const Inventory& inventory, const ConfigureReport& report,
                        Millis limit) {
  std::vector<DeviceId> waiting;
  for (const DevicePlan& plan : report.devices) {
    if (std::ranges::any_of(plan.settings,
                            [](const Setting& each) { return each.is_due() && configure::port_in(each, "bgp_peer"); }))
      waiting.push_back(plan.device);
  }
  std::set<DeviceId> routers;
  for (const DevicePlan& plan : report.devices) {
    if (!plan.unread && inventory[plan.device].asn) routers.insert(plan.device);
  }
  for (const auto deadline = Clock::now() + limit; !waiting.empty() && Clock::now() < deadline;) {
    const auto plans = reader.read_plans(std::exchange(waiting, {}));
    for (const DevicePlan& plan : plans.value_or(std::vector<DevicePlan>())) {
      const auto is_awaited = [&](const auto& session) {
        return !session.second && plan.linked.contains(session.first) &&
               routers.contains(inventory.device_at(peer_of(session.first)));
      };
      if (std::ranges::any_of(plan.sessions, is_awaited)) waiting.push_back(plan.device);
    }
    if (!waiting.empty() && !fleet.pause(kBetweenSessionReadings, "waiting for BGP sessions")) return;
  }
}

Outcome write_site_files(const std::string& directory, const Inventory& inventory, ConfigureReport& report) {
  std::size_t written = 0;
  for (const DevicePlan& plan : report.devices) {
    const std::string own = fmt::format("{}/{}", directory, file_name_for(plan.name));
    for (const auto& [file, text] : configure::site_files(inventory[plan.device], plan.settings)) {
      std::error_code ignored;
      std::filesystem::create_directories(own, ignored);
      if (const auto done = write_file(fmt::format("{}/{}", own, file), text, IfExists::refuse); !done) return done;
      ++written;
    }
  }
  report.notes.push_back(fmt::format("Wrote {} under {}.", counted(written, "file"), directory));
  return Done{};
}

}  // namespace

Result<std::vector<DeviceId>> devices_to_configure(const Inventory& inventory, const Selection& selection,
                                                   bool with_their_switches) {
  const bool is_named = !with_their_switches && !(selection.hosts.empty() && selection.racks.empty());
  const auto scope = Scope::of(inventory, is_named ? Selection{.plane = selection.plane} : selection);
  if (!scope) return scope.error();
  auto devices = is_named ? select_devices(inventory, selection) : scope->devices();
  if (devices) std::erase_if(*devices, [&](DeviceId id) { return !inventory[id].has_login(); });
  if (devices && devices->empty()) return Error{"none of those devices has a login"};
  return devices;
}

void state_default_qos(Inventory& inventory) {
  for (std::size_t i = 0; i < inventory.planes().size(); ++i) {
    Plane plane = inventory.planes()[i];
    if (plane.transport != Transport::roce || plane.qos) continue;
    plane.qos = Qos::lossless;
    inventory.replace_plane(id_at<PlaneId>(i), std::move(plane));
  }
}

Result<RunPlan> settings_plan(Manifest manifest, Inventory inventory, Profiles profiles) {
  Playbook playbook{"settings", {login_stage()}};
  if (std::ranges::any_of(profiles, [](const auto& each) { return each.second.is_named(); })) {
    playbook.stages.push_back(host_checks_stage("tuning"));
    for (const auto& id : configure::tuning_check_ids()) playbook.stages.back().checks.push_back(find_check(id));
  }
  manifest.selection = {};
  return make_run_plan(std::move(manifest), std::move(inventory), std::move(playbook), std::move(profiles));
}

Result<ConfigureReport> configure_cluster(const ConfigureRequest& request, Session& session, Progress& progress) {
  const Inventory& inventory = session.plan.inventory;
  std::optional<Executor> executor;
  if (request.apply) {
    auto opened = Journal::open(request.journal_directory, inventory.name, kJournalLockTimeout);
    if (!opened) return opened.error();
    executor.emplace(session.fleet, inventory, std::move(*opened));
    for (const auto& [target, why] : executor->undo_all()) progress.announce(why.message);
  }
  Journal* journal = executor ? &executor->journal() : nullptr;
  const auto isolations = executor ? journal->isolations() : Journal::peek(request.journal_directory, inventory.name);
  if (!isolations) return isolations.error();
  configure::Intent intent(inventory, session.plan.profiles);
  // A rollback brings no port up, and it must read the isolated ports too.
  if (request.verb != ConfigureVerb::rollback) intent.isolated = isolated_cables(inventory, *isolations);
  intent.only_plane = request.only_plane;
  intent.enables_ports = request.enables_ports;
  ClusterReader reader(session, intent, request.assumed_idle, progress);
  if (request.verb == ConfigureVerb::plan) {
    ConfigureReport report = plan_settings(reader, request.devices, request.rollout.last_step);
    if (request.output_directory.empty()) return report;
    if (const auto written = write_site_files(request.output_directory, inventory, report); !written)
      return written.error();
    return report;
  }

  auto rollouts = executor ? journal->rollouts() : Journal::peek_rollouts(request.journal_directory, inventory.name);
  if (!rollouts) return rollouts.error();
  configure::Configurer configurer(session.fleet, inventory, reader, journal, request.rollout);
  auto report = request.verb == ConfigureVerb::apply ? configurer.apply(request.devices, std::move(*rollouts))
                                                     : configurer.roll_back(std::move(*rollouts));
  if (report && request.verb == ConfigureVerb::apply && report->end == ChangeEnd::done)
    await_new_sessions(reader, session.fleet, inventory, *report, request.rollout.revert_after / 3);
  if (report && !request.apply && report->end == ChangeEnd::planned) report->summary += " Add --apply to do it.";
  return report;
}

}  // namespace starctl
