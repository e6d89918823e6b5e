#pragma once

#include "diagnose/job/job_reading.h"
#include "diagnose/verdict.h"

namespace starctl {

// With `facts`, also the addresses that the hosts have told.
HostAliases aliases_in(const Inventory& inventory, const ClusterFacts* facts);

// Joins what the job says with what the cluster shows.
Verdict reach_job_verdict(const Inventory& inventory, const ClusterFacts& facts, ClusterCase cluster,
                          const std::vector<Finding>& findings, const JobReading& job, const std::string& rerun);

// The job's hosts and up to `witnesses` others, nearest first, which tell a host's fault from its leaf's. Blank for
// all.
std::string hosts_to_examine(const Inventory& inventory, const JobReading& job, std::size_t witnesses);

}  // namespace starctl
