#include "checks/load/load_views.h"

namespace starctl::checks {
namespace {

void judge_load_idle(const BusyHostsView& cluster, Findings& findings) {
  for (const auto& [host, why] : cluster.busy)
    findings.on(host).error(
        {"not loaded: " + why.message, "Drain the host and wait for its job to end, or use --even-if-busy."});
}

}  // namespace

Check load_idle() {
  return {{.id = "load.idle",
           .summary = "the host is not running a job that a load test would disturb",
           .reads = "The Slurm job steps on the host, and the processes on its GPUs.",
           .why = "Load tests saturate links, GPUs and storage. They slow a job, and a job skews their results.",
           .remedy = "Drain the host and wait for its job to end, or use --even-if-busy."},
          judge_load_idle};
}

}  // namespace starctl::checks
