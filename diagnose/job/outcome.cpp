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

using LogClues = std::vector<const Clue*>;

bool is_a_claim(const Clue& clue) { return clue.is(LineRole::success) || clue.is(LineRole::benchmark); }
bool gives_a_status(const Clue& clue) { return !clue[Slot::status].empty(); }

ClosingLine kind_of_line(const Clue& clue) {
  const ClosingLine kind = classify_closing_line(clue.speaker.body);
  if (clue.is(LineRole::progress)) return kind == ClosingLine::pass_done ? kind : ClosingLine::new_work;
  const bool is_excused = clue.is(LineRole::harmless) || clue.is(LineRole::peer_left);
  if (!is_excused || kind == ClosingLine::new_work || kind == ClosingLine::exception_ignored) return kind;
  return ClosingLine::teardown;
}

bool is_error_line(const Clue& clue) {
  if (clue.is_of_kernel() || (clue.signature != nullptr && clue.signature->effect == LineEffect::lasting)) return false;
  if (clue.is(LineRole::cause) || clue.is(LineRole::symptom) || clue.is(LineRole::victim)) return true;
  const ClosingLine kind = kind_of_line(clue);
  return kind == ClosingLine::error || kind == ClosingLine::exception || kind == ClosingLine::shell_error;
}

// Why a claim does not count, and the line that shows it.
struct Doubt {
  std::string_view reason;
  const Clue* line;
};

class EndingFinder {
 public:
  EndingFinder(const JobTimeline& timeline, const std::deque<Clue>& clues) : timeline_(timeline) {
    for (const Clue& clue : clues) {
      if (logs_.empty() || logs_.back().front()->log != clue.log) logs_.emplace_back();
      logs_.back().push_back(&clue);
      last_line_of_[clue.log] = clue.line->number;
      if (clue.is(LineRole::progress)) last_step_of_[clue.log] = &clue;
      if (clue.is(LineRole::progress) && clue.time && (latest_step_ == nullptr || clue.time > latest_step_->time))
        latest_step_ = &clue;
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
  bool is_near_the_end(const Clue& clue) const {
    return clue.line->number + kLinesNearTheEnd > last_line_of_.at(clue.log);
  }

  bool has_a_later_step(const Clue& clue) const {
    const auto step = last_step_of_.find(clue.log);
    return step != last_step_of_.end() && clue.line < step->second->line;
  }

  // A job's stdout and stderr may be in different files, so what this finds applies to all of its logs.
  void read_last_lines(const LogClues& log) {
    const bool has_a_claim = std::ranges::any_of(log, [](const Clue* each) { return is_a_claim(*each); });
    for (const Clue* clue : log) {
      if (!is_near_the_end(*clue) || has_a_later_step(*clue)) continue;
      const ClosingLine kind = kind_of_line(*clue);
      if (kind == ClosingLine::shell_error) shell_error_ = clue;
      if (!has_a_claim && (kind == ClosingLine::new_work || kind == ClosingLine::last_pass)) other_work_ = clue;
    }
  }

  void weigh_last_claim(const LogClues& log) {
    const auto last = std::find_if(log.rbegin(), log.rend(), [](const Clue* each) { return is_a_claim(*each); });
    if (last == log.rend()) return;
    const Clue& claim = **last;
    const std::span before(log.begin(), last.base() - 1);
    auto doubt = doubt_from_later_lines(claim, {last.base(), log.end()});
    if (!doubt) doubt = doubt_from_earlier_lines(claim, before);
    if (!doubt) doubt = doubt_from_other_logs(claim);
    if (!doubt && (accepted_ == nullptr || !gives_a_status(*accepted_))) accepted_ = &claim;
    if (!doubt) return;
    rejected_ = fmt::format("Not accepted as proof of success, as {}: {}{}", doubt->reason, claim.quote(),
                            doubt->line == &claim ? "" : "; see " + doubt->line->quote());
  }

  bool is_backed_up(const Clue& claim) const {
    return !claim.is(LineRole::benchmark) && (gives_a_status(claim) || last_step_of_.contains(claim.log));
  }

  std::optional<Doubt> doubt_from_later_lines(const Clue& claim, std::span<const Clue* const> after) const {
    const Clue* unfinished = nullptr;
    bool is_ignoring = false;
    for (const Clue* clue : after) {
      const ClosingLine kind = kind_of_line(*clue);
      is_ignoring = is_ignoring || kind == ClosingLine::exception_ignored;
      if (is_ignoring && kind == ClosingLine::exception) continue;
      const bool is_unexplained = clue->signature == nullptr && !clue->is_of_kernel() && !is_ignoring;
      if (is_error_line(*clue) || (is_unexplained && speaks_of_a_failure(clue->speaker.body)))
        return Doubt{"an error follows it", clue};
      const bool is_far = clue->line->number > claim.line->number + kLongestUnknownEnding;
      const bool is_a_pass = kind == ClosingLine::last_pass || kind == ClosingLine::pass_done;
      if (kind == ClosingLine::new_work || (kind == ClosingLine::unknown && (is_far || !is_backed_up(claim))) ||
          (is_a_pass && claim.is(LineRole::benchmark)))
        return Doubt{"the job continued after it", clue};
      if (is_a_pass) unfinished = kind == ClosingLine::last_pass ? clue : nullptr;
    }
    return unfinished != nullptr ? std::optional(Doubt{"the job continued after it", unfinished}) : std::nullopt;
  }

  std::optional<Doubt> doubt_from_earlier_lines(const Clue& claim, std::span<const Clue* const> before) const {
    if (!claim[Slot::detail].empty() && timeline_.steps.empty())
      return Doubt{"it may refer to a step before the job's real work", &claim};
    for (const Clue* clue : before) {
      if (claim.is(LineRole::benchmark) && mentions_a_preflight(clue->speaker.body))
        return Doubt{"it ends a test before the job's real work", clue};
      const bool is_near = clue->line->number + kLinesNearAClaim >= claim.line->number;
      if (is_near && !has_a_later_step(*clue) && is_error_line(*clue))
        return Doubt{"an error comes just before it", clue};
    }
    return std::nullopt;
  }

  std::optional<Doubt> doubt_from_other_logs(const Clue& claim) const {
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
  std::map<const JobLog*, const Clue*> last_step_of_;
  const Clue* latest_step_ = nullptr;
  const Clue* shell_error_ = nullptr;
  const Clue* other_work_ = nullptr;  // at the end of a log that claims no success
  const Clue* accepted_ = nullptr;
  std::string rejected_;
};

}  // namespace

Ending find_ending(const JobTimeline& timeline, const std::deque<Clue>& clues) {
  return EndingFinder(timeline, clues).find();
}

}  // namespace starctl
