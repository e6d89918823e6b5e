#pragma once

#include "diagnose/job/job_reading.h"
#include "evidence/cluster_facts.h"
#include "inventory/inventory.h"

// Finds a job's hosts in the plan.
namespace starctl {

// With `facts`, also the addresses that the hosts have told.
HostAliases aliases_in(const Inventory& inventory, const ClusterFacts* facts);

// Empty unless all of them are known, and hosts of the plan.
std::vector<std::string> planned_hosts_of(const Inventory& inventory, const JobReading& job);

// The job's hosts and up to `witnesses` others, nearest first, which tell a host's fault from its leaf's. Blank for
// all.
std::string hosts_to_examine(const Inventory& inventory, const JobReading& job, std::size_t witnesses);

}  // namespace starctl
