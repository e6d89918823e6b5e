#pragma once

#include "devices/host/job_capture.h"
#include "diagnose/job/hypothesis.h"

// What the job's hosts show now.
namespace starctl {

using JobOnHosts = std::map<std::string, JobOnHost>;

// `located` are the hosts where the failure began, if known. They are used only if the job's processes are gone.
std::optional<Hypothesis> stalled_mount(const JobOnHosts& hosts, bool is_running, const std::set<std::string>& located);

// Ranks that are stopped or blocked in the kernel, or GPUs that are idle while the rest spin in a collective.
std::optional<Hypothesis> blocked_ranks(const JobOnHosts& hosts);

std::string describe_activity(const JobOnHosts& hosts);

}  // namespace starctl
