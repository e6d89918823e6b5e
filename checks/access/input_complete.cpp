#include "checks/check.h"
#include "evidence/device_facts.h"

namespace starctl::checks {
namespace {

void judge_input_complete(const PasteView& cluster, Findings& findings) {
  for (const DeviceId host : cluster.hosts) {
    if (const auto& gap = cluster.facts[host].lost) findings.on(host).error(*gap);
  }
}

}  // namespace

Check input_complete() {
  return {{.id = "input.complete",
           .summary = "the output given to `inspect` is complete",
           .reads = "The item counts that the output states, and how the output ends.",
           .why = "The fault may be in the missing part, so no check passes on truncated output.",
           .remedy = "Capture the complete output, for example by redirecting it to a file."},
          judge_input_complete};
}

}  // namespace starctl::checks
