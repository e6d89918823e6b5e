#include "checks/container/containers.h"

namespace starctl::checks {
namespace {

void judge_container_devices(const Host& host, const ContainerView& container) {
  if (!host.has(host.facts.rdma) || !host.has(host.facts.gpus)) return;
  const bool wants_rdma = !host.facts.rdma->empty();
  const bool wants_gpus = !host.facts.gpus->gpus.empty();
  if (!wants_rdma && !wants_gpus) return host.on().skip("the host has no GPU or RDMA adapter");
  const std::string observed =
      fmt::format("{} and {}", counted(container.gpus, "GPU"), counted(container.verbs_devices, "RDMA device"));
  if ((wants_rdma && container.verbs_devices == 0) || (wants_gpus && container.gpus == 0))
    return host.on().fail("each kind of device that the host has", observed);
  host.on().advise(!wants_rdma || container.has_connection_manager, "/dev/infiniband/rdma_cm as well", observed);
}

}  // namespace

Check container_devices() {
  return {{.id = "container.devices",
           .summary = "the container named by --container sees GPUs and RDMA devices, if its host has them",
           .reads = "/dev inside the container, through /proc/PID/root, as root.",
           .why = "Without /dev/infiniband, NCCL falls back to TCP. The job runs much slower and reports no error.",
           .remedy = "Use `--gpus all --device /dev/infiniband`, or request GPU and RDMA resources in the pod spec."},
          each_container(judge_container_devices)};
}

}  // namespace starctl::checks
