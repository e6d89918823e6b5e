#pragma once

#include "diagnose/cluster_verdict.h"
#include "diagnose/job/job_reading.h"

namespace starctl {

// Joins what the job says with what the cluster shows.
Verdict reach_job_verdict(const Inventory& inventory, const ClusterFacts& facts, ClusterCase cluster,
                          const std::vector<Finding>& findings, const JobReading& job, const std::string& rerun);

}  // namespace starctl
