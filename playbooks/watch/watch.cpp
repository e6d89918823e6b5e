// The main loop of `watch`. Each round sends a few probes over every cable, on flows whose paths were traced earlier.
// If a round loses packets and cannot locate the fault, a full sweep follows. A located fault raises an alert and is
// saved as a run; with --heal it also goes to the AutoIsolator. Another thread (Telemetry) reads the counters.
#include "playbooks/watch/watch.h"

#include <algorithm>

#include "core/escape.h"
#include "diagnose/isolation_advice.h"
#include "diagnose/watch/alert_board.h"
#include "playbooks/watch/auto_isolator.h"

namespace starctl {
namespace {

using std::chrono::seconds;

constexpr seconds kRetraceInterval{60};  // between traces of the flows' paths
constexpr seconds kSweepInterval{15};    // the least time between sweeps for loss that is not located
constexpr seconds kSurveyInterval{300};  // between tests of the routes that the rounds do not use
constexpr seconds kLatencyInterval{5};   // between measurements of round-trip times
constexpr seconds kReviewInterval{1};    // between updates of the alerts and the published state
constexpr seconds kRenewalInterval{30};  // between attempts to isolate a part again
constexpr seconds kFaultQuietTime{20};   // a fault has ended after this long without loss

// A located fault that has lost packets recently.
struct KnownFault {
  Part part;
  Culprit culprit;
  std::string text;
  std::string run{};           // the directory of its evidence
  std::string last_healing{};  // the last message about isolating it
  bool is_handled = false;     // its host is drained, so the loss continues but needs no more action
  Clock::time_point last_loss = Clock::now();
};

// The attempts to isolate a part again after it came back in service.
struct Renewal {
  std::string last_message{};
  Clock::time_point not_before{};  // samples from before this do not count
};

bool has_isolated(const ChangeReport& report) {
  return report.end == ChangeEnd::done || report.end == ChangeEnd::untested;
}

class Watch {
 public:
  Watch(const RunPlan& plan, const PoolOptions& access, const WatchOptions& options, WatchListener& listener)
      : inventory_(plan.inventory),
        options_(options),
        listener_(listener),
        probes_(plan, access, options.run, options.heals && options.applies),
        isolator_(probes_, options, 2 * options.sample + access.timeout),
        telemetry_(plan, access, options) {
    state_.cluster = inventory_.name;
    for (const DeviceId host : plan.scope.hosts()) state_.hosts += inventory_[host].has_login() ? 1 : 0;
  }

  WatchState run() {
    while (!sample_ && fleet_.pause(Millis(20), "reading the counters")) take_samples();
    const auto started = Clock::now();
    while (!fleet_.is_interrupted() && (!options_.time || Clock::now() < started + *options_.time)) {
      const auto next = Clock::now() + options_.interval;
      take_samples();
      if (probes_.monitor() == nullptr || Clock::now() >= retrace_at_) retrace();
      if (!fleet_.is_interrupted()) probe_round();
      if (options_.heals && !fleet_.is_interrupted()) renew_isolations();
      if (Clock::now() >= review_at_) review();
      fleet_.pause(std::chrono::duration_cast<Millis>(next - Clock::now()), "watching");
    }
    publish();
    return state_;
  }

 private:
  void emit(WatchEvent event) {
    event.time = wall_time();
    state_.alerts_raised += event.kind == WatchEventKind::raised ? 1 : 0;
    listener_.on_event(event);
  }

  void observe(const Signal& signal) {
    if (const auto event = board_.observe(signal, wall_time())) emit(*event);
  }

  void publish() {
    state_.packets = probes_.packets;
    state_.alerts = board_.active();
    const auto unhandled = std::ranges::count_if(faults_, [](const auto& each) { return !each.second.is_handled; });
    state_.is_halted = options_.heals && unhandled > inventory_.operations.guards.max_faults;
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
    survey_at_ = Clock::now() + kSurveyInterval;
    if (probes_.monitor()->do_all_routes_work()) return observe_routes({});
    probes_.run_sweep(*sample_);
    if (judge_sweep()) probes_.start_monitor(*sample_);
  }

  bool judge_sweep() {
    if (fleet_.is_interrupted()) return false;
    const RunResult result = probes_.diagnose();
    observe_routes(result.findings);
    handle_faults(result);
    return true;
  }

  // `findings` come from a full sweep. They are empty after a survey in which every flow arrived.
  void observe_routes(const std::vector<Finding>& findings) {
    std::set<std::string> broken;
    for (const Finding& finding : findings) {
      if (finding.check != "fabric.routes" || finding.status != Status::fail) continue;
      const std::string target = percent_encode(finding.device);
      broken.insert(target);
      observe({AlertKind::route, target, 2, finding.observed});
      survey_at_ = Clock::now() + kRetraceInterval / 2;  // so that the alert clears soon
    }
    for (const Alert& alert : board_.active()) {
      if (alert.kind == AlertKind::route && !broken.contains(alert.target)) observe({alert.kind, alert.target});
    }
  }

  // If no flow crosses some cables (their routes may not be up yet), the trace is retried with a growing delay.
  void retrace() {
    probes_.start_monitor(*sample_);
    if (Clock::now() >= survey_at_ && !fleet_.is_interrupted()) survey_routes();
    if (fleet_.is_interrupted()) return;
    const auto before = std::pair(state_.cables_probed, state_.cables_to_probe);
    state_.cables_probed = probes_.monitor()->cables_crossed();
    state_.cables_to_probe = probes_.monitor()->cables_to_probe();
    state_.hosts_connected = probes_.hosts_connected();
    const bool misses_cables = state_.cables_probed < state_.cables_to_probe;
    retry_delay_ = misses_cables ? std::min(2 * retry_delay_, kRetraceInterval) : seconds(1);
    traced_at_ = Clock::now();
    retrace_at_ = traced_at_ + (misses_cables ? retry_delay_ : kRetraceInterval);
    // Ignore the loss at known faults for half an interval only. Then retry: a guard may now allow their isolation.
    for (const auto& [target, fault] : faults_) {
      if (traced_at_ < judged_at_ + kRetraceInterval / 2) probes_.monitor()->expect_loss_at(fault.part);
    }
    publish();
    if (before != std::pair(state_.cables_probed, state_.cables_to_probe) || state_.rounds == 0)
      emit({.text = fmt::format("{} of {} from {}", state_.cables_probed, counted(state_.cables_to_probe, "cable"),
                                counted(state_.hosts_connected, "host"))});
  }

  void probe_round() {
    const auto sent = probes_.packets.sent;
    const RoundResult result = probes_.round();
    ++state_.rounds;
    if (probes_.packets.sent > sent) state_.last_round = wall_time();
    for (auto& [target, fault] : faults_) {
      if (probes_.monitor()->has_lost_at(fault.part)) fault.last_loss = Clock::now();
    }
    if (result == RoundResult::moved) probes_.drop_monitor();
    if (result == RoundResult::located && !fleet_.is_interrupted()) handle_faults(probes_.diagnose());
    if (result != RoundResult::unclear || Clock::now() < sweep_at_) return;
    probes_.run_sweep(*sample_);
    sweep_at_ = Clock::now() + kSweepInterval;
    judge_sweep();
  }

  // Raises alerts (a Signal of 2 is over its limit) and isolates the faults. Saving the evidence is less urgent.
  void handle_faults(const RunResult& result) {
    const auto evidence = probes_.evidence();
    const auto [manifest, dir] = options_.new_incident();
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
      const auto [fault, is_first] = faults_.try_emplace(target, KnownFault{*part, culprit, text, dir});
      fault->second.culprit = culprit;
      fault->second.last_loss = Clock::now();
      is_new = is_new || is_first;
      found.push_back(target);
      observe({AlertKind::loss, target, 2, text});
      if (probes_.monitor() != nullptr) probes_.monitor()->expect_loss_at(*part);
    }
    if (options_.heals) std::ranges::for_each(found, [&](const std::string& target) { heal(target); });
    if (!is_new) return;
    const auto stored = probes_.store(evidence, manifest, dir);
    emit({.kind = WatchEventKind::incident,
          .target = found.front(),
          .text = stored ? "Its evidence is saved." : "Its evidence could not be saved: " + stored.error().message,
          .run = stored ? dir : ""});
  }

  // A host's cable is never shut, because jobs may be using it. The host is drained instead.
  void heal(const std::string& target) {
    KnownFault& fault = faults_.at(target);
    Verdict all{VerdictClass::network, fault.text};
    std::vector<Culprit> culprits;
    for (const auto& [other, known] : faults_) {
      if (!known.is_handled) all.culprits.push_back(known.culprit);
      culprits.push_back(known.culprit);
    }
    IsolationRequest request{
        .target = target, .reason = fault.text, .run = fault.run, .verdict_time = wall_time(), .is_for_loss = true};
    request.doubts = isolation_objections(all, fault.culprit, inventory_.operations.guards);
    if (kind_of(inventory_, fault.part) == PartKind::nic) {
      const auto [a, b] = ends_of(std::get<CableId>(fault.part));
      request.target = percent_encode(inventory_.owner(inventory_.owner(a).is_host() ? a : b).name);
    }
    const ChangeReport report = isolator_.heal(request, culprits, *sample_);
    report_healing(report, fault.run, fault.last_healing);
    fault.is_handled =
        report.kind == PartKind::host && (report.end == ChangeEnd::done || report.end == ChangeEnd::unchanged);
    if (!has_isolated(report) || report.kind == PartKind::host) return;
    faults_.erase(target);
    ended_faults_.insert(target);
  }

  // A message that repeats the last one for the same part is not reported.
  void report_healing(const ChangeReport& report, const std::string& run, std::string& last_message) {
    if (report.end == ChangeEnd::unchanged || std::exchange(last_message, report.summary) == report.summary) return;
    ++state_.healings[report.end];
    emit({.kind = WatchEventKind::healing,
          .target = report.target,
          .text = report.summary,
          .outcome = report.end,
          .run = run});
  }

  // Shuts ports again that came back up, for example after a reboot. If a guard refuses, it retries later.
  void renew_isolations() {
    std::erase_if(renewals_, [&](const auto& entry) {
      return std::ranges::count(sample_->lapsed, entry.first, &LapsedIsolation::target) == 0;
    });
    for (const LapsedIsolation& lapsed : sample_->lapsed) {
      Renewal& renewal = renewals_[lapsed.target];
      if (!lapsed.is_in_the_fabric || sample_->taken < renewal.not_before) continue;
      const ChangeReport report = isolator_.isolate_again(lapsed.target, *sample_);
      report_healing(report, "", renewal.last_message);
      if (has_isolated(report)) renewal.last_message.clear();
      renewal.not_before = Clock::now() + (has_isolated(report) ? seconds(0) : kRenewalInterval);
    }
  }

  void review_faults() {
    std::erase_if(faults_, [&](const auto& entry) {
      if (Clock::now() <= entry.second.last_loss + kFaultQuietTime) return false;
      ended_faults_.insert(entry.first);
      retrace_at_ = {};
      return true;
    });
    const auto alerts = board_.active();
    std::erase_if(ended_faults_, [&](const std::string& target) {
      const auto is_its_alert = [&](const Alert& each) {
        return each.kind == AlertKind::loss && each.target == target;
      };
      return faults_.contains(target) || std::ranges::none_of(alerts, is_its_alert);
    });
    for (const auto& target : ended_faults_) observe({AlertKind::loss, target});
  }

  void update_round_trips() {
    timing_at_ = Clock::now() + kLatencyInterval;
    std::vector<Gauge> gauges;
    for (const auto& [host, time] : probes_.monitor()->measure_round_trips()) {
      gauges.push_back({GaugeKind::round_trip, inventory_[host].name, "", std::chrono::duration<double>(time).count()});
      if (const auto signal = baselines_[host].judge(percent_encode(inventory_[host].name), time)) observe(*signal);
    }
    state_.round_trips = std::make_shared<std::vector<Gauge>>(std::move(gauges));
  }

  void review() {
    review_at_ = Clock::now() + kReviewInterval;
    review_faults();
    const auto open = Journal::peek(options_.run.state_dir, inventory_.name, WallTime::max());
    if (open && std::exchange(state_.isolated, open->size()) != open->size()) retrace_at_ = {};
    if (probes_.monitor() != nullptr) {
      state_.hosts_connected = probes_.hosts_connected();
      for (const DeviceId host : probes_.session.plan.scope.hosts()) {
        if (probes_.may_answer(host, *sample_) && probes_.has_lost(host))
          retrace_at_ = std::min(retrace_at_, traced_at_ + kLatencyInterval);
      }
      if (Clock::now() >= timing_at_) update_round_trips();
    }
    publish();
  }

  const Inventory& inventory_;
  const WatchOptions& options_;
  WatchListener& listener_;
  ProbeSession probes_;
  Fleet& fleet_ = probes_.session.fleet;
  AutoIsolator isolator_;
  Telemetry telemetry_;
  std::shared_ptr<const TelemetrySample> sample_;
  WatchState state_;
  AlertBoard board_;
  std::map<DeviceId, LatencyBaseline> baselines_;
  std::map<std::string, KnownFault> faults_;
  std::map<std::string, Renewal> renewals_;
  std::set<std::string> ended_faults_;  // faults that have ended, but whose alerts have not cleared yet
  seconds retry_delay_{1};
  Clock::time_point traced_at_;
  Clock::time_point judged_at_;  // this and the time above are past events; those below say when a task is due
  Clock::time_point retrace_at_;
  Clock::time_point sweep_at_;
  Clock::time_point survey_at_;
  Clock::time_point timing_at_;
  Clock::time_point review_at_;
};

}  // namespace

WatchState watch_cluster(const RunPlan& plan, const PoolOptions& access, const WatchOptions& options,
                         WatchListener& listener) {
  return Watch(plan, with_short_silence_limit(access), options, listener).run();
}

}  // namespace starctl
