#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "evidence/fact.h"
#include "evidence/job_records.h"

namespace starctl {

constexpr const char* kJobKernelItem = "job.kernel";
constexpr const char* kJobRasItem = "job.ras";

// Returns what to read from a job's host. If `running` has the id of a running job, this includes all the evidence that
// cancelling the job would destroy.
std::vector<CaptureItem> job_capture_items(const std::optional<std::string>& running, bool with_ras);

// The item prints a flight recorder dump that the rank has just written, or nothing if there is none.
CaptureItem dump_item(const std::string& path, std::uint32_t pid);

struct RankProcess {
  std::uint32_t pid = 0;
  std::string name{};
  char state = '?';
  std::optional<JobRank> rank{};
  std::optional<JobRank> task{};
  std::vector<std::string> stack{};
  std::vector<std::string> files{};
  std::vector<std::string> dumps{};  // where its dump may appear
};

struct JobOnHost {
  Fact<std::vector<RankProcess>> processes{};
  Fact<std::vector<std::string>> stalled_mounts{};
  std::map<std::string, int> gpu_use{};  // per cent, by PCI address, for GPUs that run a process
  std::vector<std::string> moving_ports{};
  std::size_t ports = 0;
  std::optional<std::chrono::seconds> booted{};
};

JobOnHost read_job_capture(const std::vector<Captured>& items);

}  // namespace starctl
