// Decides whether a job succeeded. Scripts print "finished" whatever happened, and so do set-up steps, so a success
// message is only a claim. A crash anywhere overrules it, unless the job made more training steps afterwards. Otherwise
// a log's last claim counts if no error is near it and only teardown follows it. Unrecognised lines may follow the
// claim only if training steps or an exit status support it.
#include <re2/re2.h>

#include <array>
#include <map>
#include <span>

#include "diagnose/job/job_timeline.h"

namespace starctl {

namespace {

constexpr std::uint64_t kLinesNearAClaim = 50;
constexpr std::uint64_t kLinesNearTheEnd = 16;
constexpr std::uint64_t kLongestUnknownEnding = 200;  // unrecognised lines may follow a claim for this many lines
constexpr std::chrono::seconds kClockSkew{30};

// What a line near the end of a log says about whether the job is over.
enum class ClosingLine : std::uint8_t {
  unknown,
  teardown,           // what a job prints as it ends, such as saving its model or closing NCCL
  new_work,           // something starts
  last_pass,          // an evaluation or a progress bar that is under way
  pass_done,          // its end
  error,              // an error message from the program
  exception,          // the last line of a traceback, behind any prefix
  exception_ignored,  // Python's "Exception ignored" message during exit
  shell_error,        // the shell could not run a command, or saw it die
};

struct ClosingRule {
  ClosingRule(ClosingLine meaning, const char* expression) : kind(meaning), pattern(expression, RE2::Latin1) {}

  ClosingLine kind;
  RE2 pattern;
};

// `body` is the line without its launcher's prefix.
ClosingLine classify_closing_line(std::string_view body) {
  using enum ClosingLine;
  // The first rule that matches is used.
  static const std::array<ClosingRule, 19> rules = {{
      {unknown, R"(^(?:<\d>)?\[ *\d+\.\d+\]|^\[\w{3} \w{3} [ \d]\d [\d:]{8} \d{4}\]| kernel: )"},
      {new_work, R"(^\++ (?:\S*/)?(?:srun|torchrun|python|mpirun|mpiexec|deepspeed|accelerate))"},
      {teardown, R"(^\++ (?:echo|printf|trap|exit|date|set|rm|kill|\[|\w+=))"},
      {shell_error,
       R"(^(?:Killed|Aborted|Terminated)\s*$|^(?:Syntax|Indentation)Error: |python[\d.]*: No module named)"},
      {shell_error, R"((?:line \d+|sh(?:: \d+)?): .*(?:not found|No such file or directory|Permission denied|)"
                    R"([Ss]yntax error|unbound variable|cannot execute))"},
      {new_work, R"(NCCL INFO .*(?:Bootstrap ?:|Init START|Init COMPLETE|Using network|Channel \d)|^NCCL version |)"
                 R"(^# nThread |^wandb: (?:Syncing run|Tracking run|Currently logged))"},
      {teardown,
       R"(^NCCL INFO |NCCL WARN \[(?:Proxy|Service)|^wandb:|destroy_process_group|other agents|resource_tracker)"},
      {shell_error, R"(: command not found)"},
      {exception_ignored, R"(\bException ignored )"},
      {exception, R"(\b[A-Z]\w+(?:Error|Exception): )"},
      {error, R"(\b(?:ERROR|FATAL|CRITICAL)\b|^(?:[Ee]rror|[Ff]atal):|\S: error: )"},
      {error, R"((?i)\b(?:job|training|run)\b[^.,;]{0,30}(?:(?:\bnot|\bnever|n't) (?:been )?(?:complete|finish|succe)|)"
              R"(\b(?:failed|crashed|aborted|interrupted|diverged)\b|with errors?\b|unsuccessful)|\bloss\W{1,4}nan\b)"},
      {pass_done,
       R"(\b100%\s*\||eval_runtime|\*\* (?:eval|predict) metrics|(?i:(?:evaluation|validation|testing) (?:complete|finished|done)))"},
      {last_pass,
       R"(\b\d\d?%\s*\||\d(?:it/s|s/it)\]|(?i:\b(?:evaluating|validating|(?:running|starting) (?:final )?(?:eval|valid|predict))))"},
      {teardown,
       R"((?i)\b(?:clean(?:ing|ed)?[ -]?up|epilog\w*|tear(?:ing)?[ -]?down|shut(?:ting)?[ -]?down|exiting)\b)"},
      {new_work,
       R"((?i)\b(?:starting|launching|initiali[sz]ing|loading|building|compiling|resuming|restarting|retrying|)"
       R"(connecting|downloading|preparing|running|waiting|beginning|spawning)\b|:::MLLOG|)"
       R"(\btraining (?:start|begin)|\b(?:start(?:ed)?|begin) (?:of |the )?(?:train|epoch))"},
      {new_work, R"((?i)\b(?:epoch|step|iter(?:ation)?|batch)[ :\[]+\d+(?: ?/ ?\d|\W*$))"},
      {teardown,
       R"((?i)\b(?:sav(?:ed|ing)|written|wrote|done|finished|ended|end time|elapsed|took|total time|concluded)\b)"},
      {teardown,
       R"(^[\s#=*+-]*$|^\w{3} \w{3} [ \d]\d [\d:]{8} |^(?:real|user|sys)\s+\d|train_\w+ +=|^\s*warnings\.warn)"},
  }};
  for (const ClosingRule& rule : rules) {
    if (RE2::PartialMatch({body.data(), body.size()}, rule.pattern)) return rule.kind;
  }
  return unknown;
}

// Returns whether the line mentions a failure that is not negated and is not a warning. Programs fail in too many ways
// to list, but such a line is enough to doubt an earlier success message.
bool mentions_failure(std::string_view body) {
  static const RE2 words(
      R"((?i)\b(?:fail(?:ed|ure)|abort(?:ed|ing)|kill(?:ed|ing)|terminat(?:ed|ion)|crash(?:ed)?|panic(?:ked)?|exception|)"
      R"(fault|hang|illegal|corrupt\w*|double free|invalid pointer|core dumped|cannot|could not|unable to|denied|exceeded|)"
      R"(no space left|timed out)\b|\bexit(?:ed with)? (?:code|status)\W+[1-9])",
      RE2::Latin1);
  static const RE2 excuses(
      R"((?i)\b(?:0|no|without) (?:\w+ )?(?:fail|exception|fault|crash)|failed\W+0\b|warn|^\[?W\d|)"
      R"(^\++ |NCCL INFO|^wandb:|resource_tracker|terminated (?:normally|successfully))",
      RE2::Latin1);
  const re2::StringPiece text(body.data(), body.size());
  return RE2::PartialMatch(text, words) && !RE2::PartialMatch(text, excuses);
}

// Whether the line announces a test that runs before the job's real work.
bool mentions_a_preflight(std::string_view body) {
  static const RE2 words(R"((?i)pre-?flight|pre-?check|sanity|before (?:the )?(?:train|job))", RE2::Latin1);
  return RE2::PartialMatch({body.data(), body.size()}, words);
}

using EventsOfLog = std::vector<const LogEvent*>;

bool is_a_claim(const LogEvent& event) { return event.is(LineRole::success) || event.is(LineRole::benchmark); }
bool gives_a_status(const LogEvent& event) { return !event[Slot::status].empty(); }

ClosingLine kind_of_line(const LogEvent& event) {
  const ClosingLine kind = classify_closing_line(event.source.body);
  if (event.is(LineRole::progress)) return kind == ClosingLine::pass_done ? kind : ClosingLine::new_work;
  const bool is_excused = event.is(LineRole::harmless) || event.is(LineRole::peer_left);
  if (!is_excused || kind == ClosingLine::new_work || kind == ClosingLine::exception_ignored) return kind;
  return ClosingLine::teardown;
}

bool is_error_line(const LogEvent& event) {
  if (event.is_kernel_line() || (event.signature != nullptr && event.signature->effect == LineEffect::lasting))
    return false;
  if (event.is(LineRole::cause) || event.is(LineRole::symptom) || event.is(LineRole::victim)) return true;
  const ClosingLine kind = kind_of_line(event);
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
    for (const LogEvent& event : clues) {
      if (logs_.empty() || logs_.back().front()->log != event.log) logs_.emplace_back();
      logs_.back().push_back(&event);
      last_line_of_[event.log] = event.line->number;
      if (event.is(LineRole::progress)) last_step_of_[event.log] = &event;
      if (event.is(LineRole::progress) && event.time && (latest_step_ == nullptr || event.time > latest_step_->time))
        latest_step_ = &event;
    }
  }

  // Returns the outcome, and the success message or why it does not count.
  std::pair<JobOutcome, std::string> find() {
    for (const EventsOfLog& log : logs_) read_last_lines(log);
    for (const EventsOfLog& log : logs_) weigh_last_claim(log);
    const JobOutcome outcome = decide();
    if (outcome == JobOutcome::succeeded) return {outcome, accepted_ != nullptr ? accepted_->quote() : ""};
    return {outcome, rejected_};
  }

 private:
  bool is_near_the_end(const LogEvent& event) const {
    return event.line->number + kLinesNearTheEnd > last_line_of_.at(event.log);
  }

  bool has_a_later_step(const LogEvent& event) const {
    const auto step = last_step_of_.find(event.log);
    return step != last_step_of_.end() && event.line < step->second->line;
  }

  // A job's stdout and stderr may be in different files, so what this finds applies to all of its logs.
  void read_last_lines(const EventsOfLog& log) {
    const bool has_a_claim = std::ranges::any_of(log, [](const LogEvent* each) { return is_a_claim(*each); });
    for (const LogEvent* event : log) {
      if (!is_near_the_end(*event) || has_a_later_step(*event)) continue;
      const ClosingLine kind = kind_of_line(*event);
      if (kind == ClosingLine::shell_error) shell_error_ = event;
      if (!has_a_claim && (kind == ClosingLine::new_work || kind == ClosingLine::last_pass)) other_work_ = event;
    }
  }

  void weigh_last_claim(const EventsOfLog& log) {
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
    for (const LogEvent* event : after) {
      const ClosingLine kind = kind_of_line(*event);
      is_ignoring = is_ignoring || kind == ClosingLine::exception_ignored;
      if (is_ignoring && kind == ClosingLine::exception) continue;
      const bool is_unexplained = event->signature == nullptr && !event->is_kernel_line() && !is_ignoring;
      if (is_error_line(*event) || (is_unexplained && mentions_failure(event->source.body)))
        return Doubt{"an error follows it", event};
      const bool is_far = event->line->number > claim.line->number + kLongestUnknownEnding;
      const bool is_a_pass = kind == ClosingLine::last_pass || kind == ClosingLine::pass_done;
      if (kind == ClosingLine::new_work || (kind == ClosingLine::unknown && (is_far || !is_backed_up(claim))) ||
          (is_a_pass && claim.is(LineRole::benchmark)))
        return Doubt{"the job continued after it", event};
      if (is_a_pass) unfinished = kind == ClosingLine::last_pass ? event : nullptr;
    }
    return unfinished != nullptr ? std::optional(Doubt{"the job continued after it", unfinished}) : std::nullopt;
  }

  std::optional<Doubt> doubt_from_earlier_lines(const LogEvent& claim, std::span<const LogEvent* const> before) const {
    if (!claim[Slot::detail].empty() && timeline_.steps.empty())
      return Doubt{"it may refer to a step before the job's real work", &claim};
    for (const LogEvent* event : before) {
      if (claim.is(LineRole::benchmark) && mentions_a_preflight(event->source.body))
        return Doubt{"it ends a test before the job's real work", event};
      const bool is_near = event->line->number + kLinesNearAClaim >= claim.line->number;
      if (is_near && !has_a_later_step(*event) && is_error_line(*event))
        return Doubt{"an error comes just before it", event};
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
    const bool has_raised_a_cause = std::ranges::any_of(timeline_.with({LineRole::cause}), &Event::has_traceback);
    if (was_stopped) return has_raised_a_cause && !exited_well ? JobOutcome::failed : JobOutcome::stopped;
    if (exited_badly || has_crashed(exited_well)) return JobOutcome::failed;
    if (has_completed || accepted_ != nullptr) return JobOutcome::succeeded;
    return timeline_.secondary_errors().empty() ? JobOutcome::unknown : JobOutcome::failed;
  }

  const JobTimeline& timeline_;
  std::vector<EventsOfLog> logs_;
  std::map<const JobLog*, std::uint64_t> last_line_of_;
  std::map<const JobLog*, const LogEvent*> last_step_of_;
  const LogEvent* latest_step_ = nullptr;
  const LogEvent* shell_error_ = nullptr;
  const LogEvent* other_work_ = nullptr;  // at the end of a log that claims no success
  const LogEvent* accepted_ = nullptr;
  std::string rejected_;
};

}  // namespace

void JobTimeline::find_outcome(const std::deque<LogEvent>& clues) {
  std::tie(outcome, outcome_evidence) = EndingFinder(*this, clues).find();
}

}  // namespace starctl
