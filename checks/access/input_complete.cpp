#include "checks/check.h"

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
           .summary = "the output given to `inspect` is whole",
           .reads = "The counts that the output gives of itself, and how it ends.",
           .why = "The fault may be in the part that is missing, so nothing in such output passes.",
           .remedy = "Capture the whole output, as by redirecting it to a file."},
          judge_input_complete};
}

}  // namespace starctl::checks
