#pragma once

#include <deque>
#include <string>

#include "diagnose/job/job_timeline.h"

namespace starctl {

struct Ending {
  JobOutcome outcome = JobOutcome::unknown;
  std::string explanation{};  // the success message, or why it does not count
};

// The timeline's events must already be filtered. The second argument has all the log lines that were kept.
Ending find_ending(const JobTimeline& timeline, const std::deque<LogEvent>& clues);

}  // namespace starctl
