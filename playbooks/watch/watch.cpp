#include "playbooks/watch/watch.h"

#include <algorithm>

#include "core/escape.h"
#include "diagnose/isolation_advice.h"
#include "diagnose/watch/alert_board.h"
#include "playbooks/watch/healer.h"

namespace starctl {
namespace {

using std::chrono::seconds;

constexpr seconds kLifeOfPaths{60};
constexpr seconds kBetweenSweeps{15};
constexpr seconds kBetweenSurveys{300};
constexpr seconds kBetweenTimings{5};
constexpr seconds kBetweenReviews{1};
constexpr seconds kBetweenRenewals{30};
constexpr seconds kQuietThatEndsAFault{20};

// Loss that has been located, and has not been quiet for long.
struct KnownFault {
  Part part;
  Culprit culprit;
  std::string text;
  std::string run{};
  std::string last_healing{};
  bool is_handled = false;  // its host is drained, and its loss goes on
  Clock::time_point last_loss = Clock::now();
};

// Of an isolation that has lapsed.
struct Renewal {
  std::string last_told{};
  Clock::time_point not_before{};  // samples from before this do not count
};

class Watch {
 public:
  Watch(const RunPlan& plan, const PoolOptions& access, const WatchOptions& options, WatchListener& listener)
      : plan_(plan),
        inventory_(plan.inventory),
        options_(options),
        listener_(listener),
        lookout_(plan, access, options.run, options.heals && options.applies),
        healer_(lookout_, options.run, options.applies, 2 * options.sample + access.timeout),
        telemetry_(plan, access, {options.sample, options.heals, options.run.state_folder, options.run.node_names}) {
    state_.cluster = inventory_.name;
    for (const DeviceId host : plan.scope.hosts()) state_.hosts += inventory_[host].has_login() ? 1 : 0;
  }

  WatchState run() {
    Fleet& fleet = lookout_.session.fleet;
    while (!sample_ && fleet.pause(Millis(20), "reading the counters")) take_samples();
    const auto started = Clock::now();
    while (!fleet.is_interrupted() && (!options_.time || Clock::now() < started + *options_.time)) {
      const auto next = Clock::now() + options_.interval;
      take_samples();
      if (lookout_.patrol() == nullptr || Clock::now() >= retrace_at_) trace_anew();
      if (!fleet.is_interrupted()) patrol();
      if (options_.heals && !fleet.is_interrupted()) renew_isolations();
      if (Clock::now() >= review_at_) review();
      fleet.pause(std::chrono::duration_cast<Millis>(next - Clock::now()), "watching");
    }
    publish();
    return state_;
  }

 private:
  void tell(WatchEvent event) {
    event.time = wall_time();
    state_.alerts_raised += event.kind == WatchEventKind::raised ? 1 : 0;
    listener_.on_event(event);
  }

  void observe(const Signal& signal) {
    if (const auto event = board_.observe(signal, wall_time())) tell(*event);
  }

  void publish() {
    state_.packets = lookout_.packets;
    state_.alerts = board_.active();
    state_.is_halted = options_.heals && std::ranges::count_if(faults_, [](const auto& each) {
                                           return !each.second.is_handled;
                                         }) > inventory_.operations.guards.max_faults;
    listener_.on_state(state_);
  }

  void take_samples() {
    for (const auto& sample : telemetry_.take()) {
      for (const Signal& signal : std::exchange(sample->readings.signals, {})) observe(signal);
      state_.counters = std::make_shared<std::vector<Gauge>>(std::move(sample->readings.gauges));
      if (sample_ && sample_->live.up != sample->live.up) retrace_at_ = {};
      sample_ = sample;
    }
  }

  void survey_routes() {
    survey_at_ = Clock::now() + kBetweenSurveys;
    if (lookout_.patrol()->do_all_routes_work()) return observe_routes({});
    lookout_.sweep_anew(*sample_);
    if (lookout_.session.fleet.is_interrupted()) return;
    const RunResult result = lookout_.diagnose();
    observe_routes(result.findings);
    take_up(result);
    lookout_.trace_anew(*sample_);
  }

  // Of a whole sweep, or none after a survey that all flows passed.
  void observe_routes(const std::vector<Finding>& findings) {
    std::set<std::string> broken;
    for (const Finding& finding : findings) {
      if (finding.check != "fabric.routes" || finding.status != Status::fail) continue;
      const std::string target = percent_encode(finding.device);
      broken.insert(target);
      observe({AlertKind::route, target, 2, finding.observed});
      survey_at_ = Clock::now() + kLifeOfPaths / 2;  // so that the alert clears soon
    }
    for (const Alert& alert : board_.active()) {
      if (alert.kind == AlertKind::route && !broken.contains(alert.target)) observe({alert.kind, alert.target});
    }
  }

  // While cables go uncrossed, as before their routes have come, it tries again ever more slowly.
  void trace_anew() {
    lookout_.trace_anew(*sample_);
    if (Clock::now() >= survey_at_ && !lookout_.session.fleet.is_interrupted()) survey_routes();
    if (lookout_.session.fleet.is_interrupted()) return;
    const auto before = std::pair(state_.cables_probed, state_.cables_owed);
    state_.cables_probed = lookout_.patrol()->cables_crossed();
    state_.cables_owed = lookout_.patrol()->cables_owed();
    state_.hosts_connected = lookout_.hosts_connected();
    patience_ = state_.cables_probed < state_.cables_owed ? std::min(2 * patience_, kLifeOfPaths) : seconds(1);
    traced_at_ = Clock::now();
    retrace_at_ = traced_at_ + (state_.cables_probed < state_.cables_owed ? patience_ : kLifeOfPaths);
    // A fault is looked at anew once in a while, since a guard may by then allow what it refused.
    for (const auto& [target, fault] : faults_) {
      if (traced_at_ < judged_at_ + kLifeOfPaths / 2) lookout_.patrol()->expect_loss_at(fault.part);
    }
    publish();
    if (before != std::pair(state_.cables_probed, state_.cables_owed) || state_.rounds == 0)
      tell({.text = fmt::format("{} of {} from {}", state_.cables_probed, counted(state_.cables_owed, "cable"),
                                counted(state_.hosts_connected, "host"))});
  }

  void patrol() {
    const auto sent = lookout_.packets.sent;
    const Patrol::Sight sight = lookout_.round();
    ++state_.rounds;
    if (lookout_.packets.sent > sent) state_.last_round = wall_time();
    for (auto& [target, fault] : faults_) {
      if (lookout_.patrol()->has_lost_at(fault.part)) fault.last_loss = Clock::now();
    }
    if (sight == Patrol::Sight::moved) lookout_.drop_patrol();
    const bool sweeps = sight == Patrol::Sight::unclear && Clock::now() >= sweep_at_;
    if (sweeps) {
      lookout_.sweep_anew(*sample_);
      sweep_at_ = Clock::now() + kBetweenSweeps;
    } else if (sight != Patrol::Sight::located) {
      return;
    }
    if (lookout_.session.fleet.is_interrupted()) return;
    const RunResult result = lookout_.diagnose();
    if (sweeps) observe_routes(result.findings);
    take_up(result);
  }

  // Healing comes before storing, which can wait.
  void take_up(const RunResult& result) {
    const auto evidence = lookout_.evidence();
    const auto [manifest, folder] = options_.new_incident();
    judged_at_ = Clock::now();
    std::vector<std::string> found;
    bool is_new = false;
    for (const Culprit& culprit : result.verdict->culprits) {
      const std::string target = isolation_target(*result.verdict, culprit);
      const auto part = find_part(inventory_, target);
      if (!part || !loses_packets(result, culprit)) continue;
      std::string text =
          found.empty() ? result.verdict->summary : fmt::format("{}: {}", describe(culprit), culprit.evidence.front());
      for (const Culprit& other : culprit.alternatives) text += fmt::format(" It may be the {}.", describe(other));
      const auto [fault, is_first] = faults_.try_emplace(target, KnownFault{*part, culprit, text, folder});
      fault->second.culprit = culprit;
      fault->second.last_loss = Clock::now();
      is_new = is_new || is_first;
      found.push_back(target);
      observe({AlertKind::loss, target, 2, text});
      if (lookout_.patrol() != nullptr) lookout_.patrol()->expect_loss_at(*part);
    }
    for (const auto& target : options_.heals ? found : std::vector<std::string>()) heal(target);
    if (!is_new) return;
    const auto stored = lookout_.store(evidence, manifest, folder);
    tell({WatchEventKind::incident,
          found.front(),
          stored ? "Its evidence is saved." : "Its evidence is lost: " + stored.error().message,
          {},
          {},
          stored ? folder : ""});
  }

  // A host's cable is not shut under its jobs; the host is drained, so that no more come.
  void heal(const std::string& target) {
    KnownFault& fault = faults_.at(target);
    Verdict all{VerdictClass::network, fault.text};
    std::vector<Culprit> culprits;
    for (const auto& [other, known] : faults_) {
      if (!known.is_handled) all.culprits.push_back(known.culprit);
      culprits.push_back(known.culprit);
    }
    IsolationRequest request{target, fault.text,  fault.run,
                             {},     wall_time(), doubts_about(all, fault.culprit, inventory_.operations.guards),
                             true};
    if (kind_of(inventory_, fault.part) == PartKind::nic) {
      const auto [a, b] = ends_of(std::get<CableId>(fault.part));
      request.target = percent_encode(inventory_.owner(inventory_.owner(a).is_host() ? a : b).name);
    }
    const ChangeReport report = healer_.heal(request, culprits, *sample_);
    tell_healing(report, fault.run, fault.last_healing);
    fault.is_handled =
        report.kind == PartKind::host && (report.end == ChangeEnd::done || report.end == ChangeEnd::unchanged);
    if ((report.end != ChangeEnd::done && report.end != ChangeEnd::untested) || report.kind == PartKind::host) return;
    faults_.erase(target);
    fading_.insert(target);
  }

  // The same outcome is told only once.
  void tell_healing(const ChangeReport& report, const std::string& run, std::string& last_told) {
    if (report.end == ChangeEnd::unchanged || std::exchange(last_told, report.summary) == report.summary) return;
    ++state_.healings[report.end];
    tell({WatchEventKind::healing, report.target, report.summary, {}, report.end, run});
  }

  // Shuts again what a reboot has brought back. What a guard refused is tried again after a while.
  void renew_isolations() {
    std::erase_if(renewals_, [&](const auto& entry) {
      return std::ranges::none_of(sample_->lapsed,
                                  [&](const LapsedIsolation& each) { return each.target == entry.first; });
    });
    for (const LapsedIsolation& lapsed : sample_->lapsed) {
      Renewal& renewal = renewals_[lapsed.target];
      if (!lapsed.is_in_the_fabric || sample_->taken < renewal.not_before) continue;
      const ChangeReport report = healer_.isolate_again(lapsed.target, *sample_);
      tell_healing(report, "", renewal.last_told);
      const bool is_out = report.end == ChangeEnd::done || report.end == ChangeEnd::untested;
      if (is_out) renewal.last_told.clear();
      renewal.not_before = Clock::now() + (is_out ? seconds(0) : kBetweenRenewals);
    }
  }

  void review_faults() {
    for (auto fault = faults_.begin(); fault != faults_.end();) {
      const bool has_ended = Clock::now() > fault->second.last_loss + kQuietThatEndsAFault;
      if (has_ended) {
        fading_.insert(fault->first);
        retrace_at_ = {};
      }
      fault = has_ended ? faults_.erase(fault) : std::next(fault);
    }
    const auto alerts = board_.active();
    std::erase_if(fading_, [&](const std::string& target) {
      return faults_.contains(target) || std::ranges::none_of(alerts, [&](const Alert& each) {
               return each.kind == AlertKind::loss && each.target == target;
             });
    });
    for (const auto& target : fading_) observe({AlertKind::loss, target});
  }

  void time_hosts() {
    timing_at_ = Clock::now() + kBetweenTimings;
    std::vector<Gauge> gauges;
    for (const auto& [host, time] : lookout_.patrol()->time_hosts()) {
      gauges.push_back({GaugeKind::round_trip, inventory_[host].name, "", std::chrono::duration<double>(time).count()});
      if (const auto signal = baselines_[host].judge(percent_encode(inventory_[host].name), time)) observe(*signal);
    }
    state_.round_trips = std::make_shared<std::vector<Gauge>>(std::move(gauges));
  }

  void review() {
    review_at_ = Clock::now() + kBetweenReviews;
    review_faults();
    if (const auto open = Journal::peek(options_.run.state_folder, inventory_.name, WallTime::max())) {
      if (std::exchange(state_.isolated, open->size()) != open->size()) retrace_at_ = {};
    }
    if (lookout_.patrol() != nullptr) {
      state_.hosts_connected = lookout_.hosts_connected();
      for (const DeviceId host : plan_.scope.hosts()) {
        if (lookout_.may_answer(host, *sample_) && lookout_.has_lost(host))
          retrace_at_ = std::min(retrace_at_, traced_at_ + kBetweenTimings);
      }
      if (Clock::now() >= timing_at_) time_hosts();
    }
    publish();
  }

  const RunPlan& plan_;
  const Inventory& inventory_;
  const WatchOptions& options_;
  WatchListener& listener_;
  Lookout lookout_;
  Healer healer_;
  Telemetry telemetry_;
  std::shared_ptr<const TelemetrySample> sample_;
  WatchState state_;
  AlertBoard board_;
  std::map<DeviceId, LatencyBaseline> baselines_;
  std::map<std::string, KnownFault> faults_;
  std::map<std::string, Renewal> renewals_;
  std::set<std::string> fading_;  // faults that have ended, and whose alerts have not
  seconds patience_{1};
  Clock::time_point traced_at_;
  Clock::time_point judged_at_;
  Clock::time_point retrace_at_;
  Clock::time_point sweep_at_;
  Clock::time_point survey_at_;
  Clock::time_point timing_at_;
  Clock::time_point review_at_;
};

}  // namespace

WatchState watch_cluster(const RunPlan& plan, const PoolOptions& access, const WatchOptions& options,
                         WatchListener& listener) {
  // Each round waits for every agent.
  PoolOptions impatient = access;
  impatient.silence = kSilenceOfADeadHost;
  return Watch(plan, impatient, options, listener).run();
}

}  // namespace starctl
