#pragma once

#include <string>
#include <vector>

#include "cli/run_flags.h"
#include "evidence/job_records.h"

namespace starctl {

// What `diagnose` is told of a job, or of probes that were recorded.
struct JobFlags {
  std::vector<std::string> logs;
  std::vector<std::string> signatures;
  std::string job;
  std::string slurm_host;
  std::string probes;
  bool slow = false;

  void add_to(CommandLine& command);
  bool names_a_job() const { return !logs.empty() || !job.empty(); }
  std::string to_repeat() const;

  // Asks Slurm, and reads the logs.
  Result<JobEvidence> gather(const RunFlags& run) const;
};

}  // namespace starctl
