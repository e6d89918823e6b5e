#pragma once

#include "diagnose/job/job_reading.h"
#include "evidence/cluster_facts.h"
#include "inventory/inventory.h"

// Finds a job's hosts in the plan.
namespace starctl {

// With `facts`, the aliases include the addresses that were read from the hosts.
HostAliases aliases_in(const Inventory& inventory, const ClusterFacts* facts);

// Empty unless all of the job's hosts are known and are in the plan.
std::vector<std::string> planned_hosts_of(const Inventory& inventory, const JobReading& job);

// The job's hosts and up to `extra_hosts` nearby ones, which help to separate a host's fault from its leaf's. An empty
// result means all hosts.
std::string hosts_to_examine(const Inventory& inventory, const JobReading& job, std::size_t extra_hosts);

}  // namespace starctl
