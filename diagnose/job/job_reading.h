#pragma once

#include "diagnose/job/lead.h"

namespace starctl {

// All that the evidence about a job says by itself, without the cluster's checks and probes.
struct JobReading {
  JobOutcome outcome = JobOutcome::unknown;
  Lead lead{};
  std::set<std::string> hosts{};
  bool knows_all_hosts = false;
  bool is_dated = false;  // so that kernels' logs have been held to its time
  bool has_network_victims = false;
  bool is_safe_to_cancel = false;
  std::vector<JobRank> without_dump{};  // asked for one, and gave none that was kept
  std::string id{};
  std::vector<std::string> about{};
  std::vector<std::string> set_aside{};
  std::vector<std::string> unread{};
};

JobReading read_job(const JobEvidence& evidence, const HostAliases& aliases, LogTime today);

}  // namespace starctl
