#pragma once

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <vector>

#include "devices/slurm/slurm_job.h"
#include "diagnose/job/roster.h"

namespace starctl {

enum class JobOutcome : std::uint8_t { unknown, running, succeeded, stopped, failed };

using Events = std::vector<Event>;

template <class Predicate>
Events those(const Events& events, const Predicate& is_wanted) {
  Events found;
  std::ranges::copy_if(events, std::back_inserter(found), is_wanted);
  return found;
}

// A job's logs, in the order and the time that matter.
struct Story {
  Story(const std::deque<Clue>& clues, const HostAliases& aliases, const std::optional<SlurmJob>& job);

  Roster roster;
  std::optional<SlurmJob> slurm;
  Events events;    // the job's own, since it last made steps
  Events survived;  // the job went on after these
  Events kernel;    // since each host's last boot before the failure
  Events steps;
  JobOutcome outcome = JobOutcome::unknown;
  std::string about_its_end;  // its line of success, or why that line does not count

  // When a fault must have happened to be the cause.
  std::optional<LogTime> earliest;
  std::optional<LogTime> latest;
  std::optional<LogTime> onset;  // the best guess

  Events with(std::initializer_list<LineRole> roles) const;
  bool has(std::initializer_list<LineRole> roles) const { return !with(roles).empty(); }
  Events victims() const;
  std::size_t host_count() const { return slurm ? slurm->hosts.size() : roster.hosts().size(); }
  bool slurm_says(SlurmState state) const { return slurm && slurm->state == state; }
  bool is_about_a_job() const { return slurm || !events.empty() || !steps.empty(); }

 private:
  void split_at_last_steps(const Events& all);
  void drop_what_stopping_caused();
  void name_who_raised();
  void drop_successes_before_steps();
  void find_window(const std::deque<Clue>& clues);
  void drop_earlier_boots();
};

// False where it cannot be told.
bool precedes(const Event& a, const Event& b);

}  // namespace starctl
