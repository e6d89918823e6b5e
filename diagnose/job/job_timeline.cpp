#include "diagnose/job/job_timeline.h"

namespace starctl {

namespace {

using std::chrono::seconds;

constexpr seconds kClockDrift{30};
constexpr seconds kLongestRetries{300};  // how long RDMA may retry before a fault shows as an error
constexpr seconds kTeardownDelay{10};

bool is_secondary_error(const Event& event) {
  return event->is(LineRole::unanswered) || event->is(LineRole::peer_left) || event->is(LineRole::timeout) ||
         event->is(LineRole::position) || event->is(LineRole::victim);
}

bool is_an_error_exit(const Event& event) { return event->is(LineRole::exit) && event->number<int>(Slot::status) == 1; }

void keep_earlier(std::optional<LogTime>& kept, std::optional<LogTime> other) {
  if (other && (!kept || other < kept)) kept = other;
}

}  // namespace

bool precedes(const Event& a, const Event& b) {
  if (a->log == b->log) return a->line < b->line;
  return a->no_later_than && b->no_later_than && a->no_later_than < b->no_later_than;
}

JobTimeline::JobTimeline(const std::deque<LogEvent>& clues, const HostAliases& aliases,
                         const std::optional<SlurmJob>& job)
    : rank_map(clues, aliases), slurm(job) {
  Events all;
  for (const LogEvent& log_event : clues) {
    if (log_event.signature == nullptr || log_event.is(LineRole::identity) || log_event.is(LineRole::harmless))
      continue;
    (log_event.is_kernel_line() ? kernel : all).push_back(rank_map.identify(log_event));
  }
  split_at_last_steps(all);
  drop_what_stopping_caused();
  attribute_tracebacks();
  drop_successes_before_steps();
  find_outcome(clues);
  find_window(clues);
  drop_earlier_boots();
}

Events JobTimeline::with(std::initializer_list<LineRole> roles) const {
  return filtered(events, [&](const Event& event) { return std::ranges::count(roles, event->signature->role) > 0; });
}

Events JobTimeline::secondary_errors() const { return filtered(events, is_secondary_error); }

// If the job completed two more training steps after an error, that error did not stop it. But a dying process may
// flush its steps after its traceback, so the last traceback of a rank that exited with an error is kept.
void JobTimeline::split_at_last_steps(const Events& all) {
  std::map<const JobLog*, Events> steps_of;
  for (const Event& event : all) {
    if (event->is(LineRole::progress)) steps_of[event->log].push_back(steps.emplace_back(event));
  }
  for (const Event& event : all) {
    const Events& own = steps_of[event->log];
    const bool is_old = own.size() > 1 && precedes(event, own[own.size() - 2]) && !event->is(LineRole::transport) &&
                        !event->is(LineRole::context) && event->signature->effect != LineEffect::lasting;
    if (!event->is(LineRole::progress)) (is_old ? survived : events).push_back(event);
  }
  std::set<JobRank> died;
  for (const Event& event : events) {
    if (is_an_error_exit(event) && event.rank) died.insert(*event.rank);
  }
  for (const Event& event : events) {
    if (event.rank && event.has_traceback()) died.erase(*event.rank);
  }
  for (auto each = survived.rbegin(); each != survived.rend(); ++each) {
    if (each->rank && each->has_traceback() && died.erase(*each->rank) > 0) events.insert(events.begin(), *each);
  }
}

// Errors that are logged after Slurm began to kill the job are caused by the kill.
void JobTimeline::drop_what_stopping_caused() {
  const Events stops = with({LineRole::stopped});
  if (stops.empty()) return;
  const Event& stop = stops.back();
  std::erase_if(events, [&](const Event& event) {
    const bool is_later =
        event->time && stop->time ? event->time > stop->time : event->log == stop->log && precedes(stop, event);
    return is_later && (is_secondary_error(event) || event->is(LineRole::cause) || event->is(LineRole::symptom));
  });
}

// A traceback without a rank prefix is attributed to a process that later exits with an error. A process on a host that
// other ranks' errors name is preferred; otherwise it is the first to exit.
void JobTimeline::attribute_tracebacks() {
  std::set<std::string_view> named;
  for (const Event& event : events) named.insert(event.peer);
  named.erase("");
  const Event* next_exit = nullptr;
  std::map<std::string_view, const Event*> next_exit_on;
  for (auto each = events.rbegin(); each != events.rend(); ++each) {
    if (is_an_error_exit(*each)) next_exit_on[each->host] = &*each;
    if (is_an_error_exit(*each) &&
        (next_exit == nullptr || named.contains(each->host) || !named.contains(next_exit->host)))
      next_exit = &*each;
    const Event* exit = each->host.empty() ? next_exit : next_exit_on[each->host];
    if (each->rank || !each->has_traceback() || is_secondary_error(*each) || exit == nullptr ||
        (*exit)->log != (*each)->log)
      continue;
    each->host = exit->host;
    each->rank = exit->rank;
  }
}

void JobTimeline::drop_successes_before_steps() {
  std::erase_if(events, [&](const Event& event) {
    const auto follows = [&](const Event& step) { return step->log == event->log && precedes(event, step); };
    return event->is(LineRole::success) && std::ranges::any_of(steps, follows);
  });
}

void JobTimeline::find_window(const std::deque<LogEvent>& clues) {
  std::optional<LogTime> stalled;
  std::set<const JobLog*> of_the_job;
  for (const Event& event : events) {
    if (!event->is(LineRole::context)) of_the_job.insert(event->log);
    if (!is_secondary_error(event) && !event->is(LineRole::exit) && !event->is(LineRole::stopped)) continue;
    keep_earlier(latest, event->no_later_than);
    const auto waited = event->number<std::uint32_t>(Slot::timeout);
    if (event->no_later_than && (waited || event->is(LineRole::unanswered)))
      keep_earlier(stalled, *event->no_later_than - seconds(waited.value_or(0) / 1000));
  }
  if (slurm) keep_earlier(latest, slurm->ended);
  onset = latest;
  keep_earlier(onset, stalled);

  for (const LogEvent& log_event : clues) {
    if (of_the_job.contains(log_event.log) && !log_event.is_kernel_line() && (!onset || log_event.time < onset))
      keep_earlier(earliest, log_event.time);
  }
  if (slurm && slurm->started) earliest = slurm->started;
  for (const Event& step : steps) {
    if (step->time && (!onset || step->time <= onset))
      earliest = std::max(earliest, std::optional(*step->time - kClockDrift));
  }
  if (onset && (stalled || !earliest)) earliest = std::max(earliest, std::optional(*onset - kLongestRetries));
  if (latest) *latest += kTeardownDelay;
}

// Drops the kernel messages from before a reboot. A reboot after the failure drops nothing, as it may be the result.
void JobTimeline::drop_earlier_boots() {
  std::map<std::pair<const JobLog*, std::string_view>, const Event*> boots;
  for (const Event& event : kernel) {
    if (event->is(LineRole::boot) && !(event->time && earliest && event->time > earliest))
      boots[{event->log, event.host}] = &event;
  }
  Events since;
  for (const Event& event : kernel) {
    const Event* boot = boots[{event->log, event.host}];
    const bool is_cleared =
        boot != nullptr && (event->time && (*boot)->time ? event->time < (*boot)->time : precedes(event, *boot));
    if (!is_cleared && !event->is(LineRole::boot) && !event->is(LineRole::clock)) since.push_back(event);
  }
  kernel = std::move(since);
}

}  // namespace starctl
