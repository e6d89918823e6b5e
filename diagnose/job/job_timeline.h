#pragma once

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <vector>

#include "devices/slurm/slurm_job.h"
#include "diagnose/job/rank_map.h"

namespace starctl {

enum class JobOutcome : std::uint8_t { unknown, running, succeeded, stopped, failed };

using Events = std::vector<Event>;

template <class Predicate>
Events filtered(const Events& events, const Predicate& is_wanted) {
  Events found;
  std::ranges::copy_if(events, std::back_inserter(found), is_wanted);
  return found;
}

// A job's log events, split at its last training steps, and the time of its failure.
struct JobTimeline {
  JobTimeline(const std::deque<LogEvent>& clues, const HostAliases& aliases, const std::optional<SlurmJob>& job);

  RankMap rank_map;
  std::optional<SlurmJob> slurm;
  Events events;    // the job's own lines, after its last training steps
  Events survived;  // errors and other lines from before those steps: the job continued after them
  Events kernel;    // kernel messages, since each host's last boot before the failure
  Events steps;     // lines that report a training step
  JobOutcome outcome = JobOutcome::unknown;
  std::string outcome_evidence;  // the success message, or why it does not count

  // A fault must have happened in this interval to be the cause.
  std::optional<LogTime> earliest;
  std::optional<LogTime> latest;
  std::optional<LogTime> onset;  // the best estimate of when the failure began

  Events with(std::initializer_list<LineRole> roles) const;
  bool has(std::initializer_list<LineRole> roles) const { return !with(roles).empty(); }
  Events secondary_errors() const;
  std::size_t host_count() const { return slurm ? slurm->hosts.size() : rank_map.hosts().size(); }
  bool slurm_says(SlurmState state) const { return slurm && slurm->state == state; }
  bool is_about_a_job() const { return slurm || !events.empty() || !steps.empty(); }

 private:
  void split_at_last_steps(const Events& all);
  void drop_what_stopping_caused();
  void attribute_tracebacks();
  void drop_successes_before_steps();
  void find_outcome(const std::deque<LogEvent>& clues);  // in outcome.cpp; `events` must already be filtered
  void find_window(const std::deque<LogEvent>& clues);
  void drop_earlier_boots();
};

// Returns false if the order cannot be determined.
bool precedes(const Event& a, const Event& b);

}  // namespace starctl
