// Decides whether a job succeeded. Scripts print "finished" whatever happened, and so do set-up steps, so a success
// message is only a claim. A crash anywhere overrules it, unless the job made more training steps afterwards. Otherwise
// a log's last claim counts if no error is near it and only teardown follows it. Unrecognised lines may follow the
// claim only if training steps or an exit status support it.
#include "diagnose/job/outcome.h"

#include <map>
#include <span>

#include "diagnose/logs/closing_lines.h"

namespace starctl {

namespace {

constexpr std::uint64_t kLinesNearAClaim = 50;
constexpr std::uint64_t kLinesNearTheEnd = 16;
constexpr std::uint64_t kLongestUnknownEnding = 200;
constexpr std::chrono::seconds kClockSkew{30};

using LogClues = std::vector<const LogEvent*>;

bool is_a_claim(const LogEvent& log_event) {
  return log_event.is(LineRole::success) || log_event.is(LineRole::benchmark);
}
bool gives_a_status(const LogEvent& log_event) { return !log_event[Slot::status].empty(); }

ClosingLine kind_of_line(const LogEvent& log_event) {
  const ClosingLine kind = classify_closing_line(log_event.log_source.body);
  if (log_event.is(LineRole::progress)) return kind == ClosingLine::pass_done ? kind : ClosingLine::new_work;
  const bool is_excused = log_event.is(LineRole::harmless) || log_event.is(LineRole::peer_left);
  if (!is_excused || kind == ClosingLine::new_work || kind == ClosingLine::exception_ignored) return kind;
  return ClosingLine::teardown;
}

bool is_error_line(const LogEvent& log_event) {
  if (log_event.is_kernel_line() ||
      (log_event.signature != nullptr && log_event.signature->effect == LineEffect::lasting))
    return false;
  if (log_event.is(LineRole::cause) || log_event.is(LineRole::symptom) || log_event.is(LineRole::victim)) return true;
  const ClosingLine kind = kind_of_line(log_event);
  return kind == ClosingLine::error || kind == ClosingLine::exception || kind == ClosingLine::shell_error;
}

// Why a claim does not count, and the line that shows it.
struct Doubt {
  std::string_view reason;
  const LogEvent* line;
};

class EndingFinder {
 public:
  EndingFinder(const JobTimeline& timeline, const std::deque<LogEvent>& clues) : timeline_(timeline) {
    for (const LogEvent& log_event : clues) {
      if (logs_.empty() || logs_.back().front()->log != log_event.log) logs_.emplace_back();
      logs_.back().push_back(&log_event);
      last_line_of_[log_event.log] = log_event.line->number;
      if (log_event.is(LineRole::progress)) last_step_of_[log_event.log] = &log_event;
      if (log_event.is(LineRole::progress) && log_event.time &&
          (latest_step_ == nullptr || log_event.time > latest_step_->time))
        latest_step_ = &log_event;
    }
  }

  Ending find() {
    for (const LogClues& log : logs_) read_last_lines(log);
    for (const LogClues& log : logs_) weigh_last_claim(log);
    const JobOutcome outcome = decide();
    if (outcome == JobOutcome::succeeded) return {outcome, accepted_ != nullptr ? accepted_->quote() : ""};
    return {outcome, rejected_};
  }

 private:
  bool is_near_the_end(const LogEvent& log_event) const {
    return log_event.line->number + kLinesNearTheEnd > last_line_of_.at(log_event.log);
  }

  bool has_a_later_step(const LogEvent& log_event) const {
    const auto step = last_step_of_.find(log_event.log);
    return step != last_step_of_.end() && log_event.line < step->second->line;
  }

  // A job's stdout and stderr may be in different files, so what this finds applies to all of its logs.
  void read_last_lines(const LogClues& log) {
    const bool has_a_claim = std::ranges::any_of(log, [](const LogEvent* each) { return is_a_claim(*each); });
    for (const LogEvent* log_event : log) {
      if (!is_near_the_end(*log_event) || has_a_later_step(*log_event)) continue;
      const ClosingLine kind = kind_of_line(*log_event);
      if (kind == ClosingLine::shell_error) shell_error_ = log_event;
      if (!has_a_claim && (kind == ClosingLine::new_work || kind == ClosingLine::last_pass)) other_work_ = log_event;
    }
  }

  void weigh_last_claim(const LogClues& log) {
    const auto last = std::find_if(log.rbegin(), log.rend(), [](const LogEvent* each) { return is_a_claim(*each); });
    if (last == log.rend()) return;
    const LogEvent& claim = **last;
    const std::span before(log.begin(), last.base() - 1);
    auto doubt = doubt_from_later_lines(claim, {last.base(), log.end()});
    if (!doubt) doubt = doubt_from_earlier_lines(claim, before);
    if (!doubt) doubt = doubt_from_other_logs(claim);
    if (!doubt && (accepted_ == nullptr || !gives_a_status(*accepted_))) accepted_ = &claim;
    if (!doubt) return;
    rejected_ = fmt::format("Not accepted as proof of success, as {}: {}{}", doubt->reason, claim.quote(),
                            doubt->line == &claim ? "" : "; see " + doubt->line->quote());
  }

  bool is_backed_up(const LogEvent& claim) const {
    return !claim.is(LineRole::benchmark) && (gives_a_status(claim) || last_step_of_.contains(claim.log));
  }

  std::optional<Doubt> doubt_from_later_lines(const LogEvent& claim, std::span<const LogEvent* const> after) const {
    const LogEvent* unfinished = nullptr;
    bool is_ignoring = false;
    for (const LogEvent* log_event : after) {
      const ClosingLine kind = kind_of_line(*log_event);
      is_ignoring = is_ignoring || kind == ClosingLine::exception_ignored;
      if (is_ignoring && kind == ClosingLine::exception) continue;
      const bool is_unexplained = log_event->signature == nullptr && !log_event->is_kernel_line() && !is_ignoring;
      if (is_error_line(*log_event) || (is_unexplained && mentions_failure(log_event->log_source.body)))
        return Doubt{"an error follows it", log_event};
      const bool is_far = log_event->line->number > claim.line->number + kLongestUnknownEnding;
      const bool is_a_pass = kind == ClosingLine::last_pass || kind == ClosingLine::pass_done;
      if (kind == ClosingLine::new_work || (kind == ClosingLine::unknown && (is_far || !is_backed_up(claim))) ||
          (is_a_pass && claim.is(LineRole::benchmark)))
        return Doubt{"the job continued after it", log_event};
      if (is_a_pass) unfinished = kind == ClosingLine::last_pass ? log_event : nullptr;
    }
    return unfinished != nullptr ? std::optional(Doubt{"the job continued after it", unfinished}) : std::nullopt;
  }

  std::optional<Doubt> doubt_from_earlier_lines(const LogEvent& claim, std::span<const LogEvent* const> before) const {
    if (!claim[Slot::detail].empty() && timeline_.steps.empty())
      return Doubt{"it may refer to a step before the job's real work", &claim};
    for (const LogEvent* log_event : before) {
      if (claim.is(LineRole::benchmark) && mentions_a_preflight(log_event->log_source.body))
        return Doubt{"it ends a test before the job's real work", log_event};
      const bool is_near = log_event->line->number + kLinesNearAClaim >= claim.line->number;
      if (is_near && !has_a_later_step(*log_event) && is_error_line(*log_event))
        return Doubt{"an error comes just before it", log_event};
    }
    return std::nullopt;
  }

  std::optional<Doubt> doubt_from_other_logs(const LogEvent& claim) const {
    if (shell_error_ != nullptr) return Doubt{"a command failed at the end", shell_error_};
    if (latest_step_ != nullptr && claim.time && latest_step_->time > *claim.time + kClockSkew)
      return Doubt{"the job continued after it", latest_step_};
    if (claim.is(LineRole::benchmark) && other_work_ != nullptr)
      return Doubt{"the job did more than this benchmark", other_work_};
    return std::nullopt;
  }

  // A program may log an exception that it handled, and exit with 0. But a script also exits with 0 if it runs one more
  // command after its program crashed.
  bool has_crashed(bool exited_well) const {
    std::map<const JobLog*, bool> has_succeeded;
    for (const Event& event : timeline_.events) {
      if (event->is(LineRole::success) && !gives_a_status(*event)) has_succeeded[event->log] = true;
      if (event->signature->effect == LineEffect::fatal) return true;
      if (!event.has_traceback()) continue;
      if (!exited_well || (is_near_the_end(*event) && !has_a_later_step(*event) && !has_succeeded[event->log]))
        return true;
    }
    return false;
  }

  JobOutcome decide() const {
    if (timeline_.slurm_says(SlurmState::running)) return JobOutcome::running;
    const bool has_completed = timeline_.slurm_says(SlurmState::completed) && shell_error_ == nullptr;
    const bool exited_well = has_completed || (accepted_ != nullptr && gives_a_status(*accepted_));
    const bool was_stopped = timeline_.has({LineRole::stopped}) || timeline_.slurm_says(SlurmState::stopped);
    const bool exited_badly = timeline_.has({LineRole::exit}) || timeline_.slurm_says(SlurmState::failed) ||
                              timeline_.slurm_says(SlurmState::out_of_memory) ||
                              timeline_.slurm_says(SlurmState::node_failed);
    if (timeline_.has({LineRole::timeout, LineRole::unanswered})) return JobOutcome::failed;
    if (was_stopped) return has_raised_a_cause() && !exited_well ? JobOutcome::failed : JobOutcome::stopped;
    if (exited_badly || has_crashed(exited_well)) return JobOutcome::failed;
    if (has_completed || accepted_ != nullptr) return JobOutcome::succeeded;
    return timeline_.secondary_errors().empty() ? JobOutcome::unknown : JobOutcome::failed;
  }

  bool has_raised_a_cause() const {
    return std::ranges::any_of(timeline_.with({LineRole::cause}), &Event::has_traceback);
  }

  const JobTimeline& timeline_;
  std::vector<LogClues> logs_;
  std::map<const JobLog*, std::uint64_t> last_line_of_;
  std::map<const JobLog*, const LogEvent*> last_step_of_;
  const LogEvent* latest_step_ = nullptr;
  const LogEvent* shell_error_ = nullptr;
  const LogEvent* other_work_ = nullptr;  // at the end of a log that claims no success
  const LogEvent* accepted_ = nullptr;
  std::string rejected_;
};

}  // namespace

Ending find_ending(const JobTimeline& timeline, const std::deque<LogEvent>& clues) {
  return EndingFinder(timeline, clues).find();
}

}  // namespace starctl
