#pragma once

#include "diagnose/cluster_verdict.h"
#include "diagnose/job/job_reading.h"

namespace starctl {

// Combines the job's own evidence with the faults that were found in the cluster.
Verdict reach_job_verdict(const Inventory& inventory, const ClusterFacts& facts, ClusterAssessment cluster,
                          const std::vector<Finding>& findings, const JobReading& job, const std::string& rerun);

}  // namespace starctl
