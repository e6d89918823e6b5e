#pragma once

#include "devices/host/job_capture.h"
#include "diagnose/job/lead.h"

// What the job's hosts show now.
namespace starctl {

using JobOnHosts = std::map<std::string, JobOnHost>;

// `located` are the hosts where the failure began, if known; they matter once the job's processes are gone.
std::optional<Lead> stalled_mount(const JobOnHosts& hosts, bool is_running, const std::set<std::string>& located);

// Ranks that are stopped or in the kernel, or GPUs that idle while the rest spin in a collective.
std::optional<Lead> odd_ranks(const JobOnHosts& hosts);

std::string describe_activity(const JobOnHosts& hosts);

}  // namespace starctl
