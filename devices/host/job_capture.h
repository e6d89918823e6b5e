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

// The item prints PyTorch's flight recorder dump, gzipped, if the process's user wrote it within the last minute.
CaptureItem dump_item(const std::string& path, std::uint32_t pid);

struct RankProcess {
  std::uint32_t pid = 0;
  std::string name{};
  char state = '?';                  // from /proc/PID/status, such as R, S or D
  std::optional<JobRank> rank{};     // RANK or OMPI_COMM_WORLD_RANK
  std::optional<JobRank> task{};     // SLURM_PROCID
  std::vector<std::string> stack{};  // kernel functions
  std::vector<std::string> files{};  // its working directory and open files
  std::vector<std::string> dumps{};  // where its dump may appear
};

struct JobOnHost {
  Fact<std::vector<RankProcess>> processes{};
  Fact<std::vector<std::string>> stalled_mounts{};
  std::map<std::string, int> gpu_use{};     // per cent, by PCI address, for GPUs that run a process
  std::vector<std::string> moving_ports{};  // the ports that are sending traffic
  std::size_t ports = 0;
  std::optional<std::chrono::seconds> booted{};
};

JobOnHost read_job_capture(const std::vector<Captured>& items);

}  // namespace starctl
