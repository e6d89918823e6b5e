#include "checks/nvlink/nvswitches.h"

namespace starctl::checks {
namespace {

void judge_nvswitch_manager_version(const Host& host) {
  if (!manages_nvswitches(host) || !host.has(host.facts.fabric_manager_version) || !host.has(host.facts.gpus)) return;
  const std::string& version = *host.facts.fabric_manager_version;
  host.on().require(version == host.facts.gpus->driver, host.facts.gpus->driver + ", the driver version", version);
}

}  // namespace

Check nvswitch_manager_version() {
  return {{.id = "nvswitch.manager_version",
           .summary = "the fabric manager has the same version as the GPU driver",
           .reads = "`nv-fabricmanager --version`.",
           .why = "It does not start if the versions differ, so a partial upgrade breaks the host at its next boot.",
           .remedy = "Install the fabric manager that matches the driver exactly, and pin both packages."},
          each_host(judge_nvswitch_manager_version)};
}

}  // namespace starctl::checks
