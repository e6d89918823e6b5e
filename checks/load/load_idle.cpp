#include "checks/load/load_views.h"

namespace starctl::checks {
namespace {

void judge_load_idle(const BusyHostsView& cluster, Findings& findings) {
  for (const auto& [host, why] : cluster.busy)
    findings.on(host).error(
        {"not loaded: " + why.message, "Drain the host and let its job end, or give --even-if-busy."});
}

}  // namespace

Check load_idle() {
  return {
      {.id = "load.idle",
       .summary = "the host runs no job that a test under load would disturb",
       .reads = "Slurm's steps, and the processes on its GPUs.",
       .why = "These stages fill links, GPUs and mounts. They would slow a job, and the job would spoil their figures.",
       .remedy = "Drain the host and let its job end, or give --even-if-busy."},
      judge_load_idle};
}

}  // namespace starctl::checks
