#include "checks/check.h"
#include "evidence/device_facts.h"

namespace starctl::checks {
namespace {

void judge_nccl_tests_result(const PasteView& cluster, Findings& findings) {
  for (const DeviceId host : cluster.hosts) {
    const auto& results = cluster.facts[host].pasted_nccl_tests;
    if (!results) continue;
    const auto& limits = cluster.profile_of(host).load;
    const auto required = results->hosts.size() > 1 ? limits.min_network_bus : limits.min_host_bus;
    const double least = required.value_or(Speed{}).bytes_a_second();
    if (!results->failure.empty() || results->wrong > 0) {
      findings.on(host).fail("it completes, with correct values",
                             results->wrong > 0 ? "it produced wrong values" : results->failure);
    } else if (results->rows == 0) {
      findings.on(host).error({"it has no result rows", "Capture the whole output."});
    } else {
      findings.on(host).require(
          results->best_bus_bytes_per_second >= least, "at least " + as_byte_rate(least),
          fmt::format("it completed on {}, at up to {} of bus bandwidth{}{}", counted(results->ranks, "rank"),
                      as_byte_rate(results->best_bus_bytes_per_second),
                      results->was_verified ? "" : "; it did not verify its values",
                      required ? "" : "; no profile sets a limit"));
    }
  }
}

}  // namespace

Check nccl_tests_result() {
  return {{.id = "nccl_tests.result",
           .summary = "nccl-tests completed with correct values, at the bus bandwidth that the profile requires",
           .reads = "The output of all_reduce_perf or another nccl-tests program, passed to `inspect`.",
           .why = "A wrong value is easy to miss in a long table, and a failed run may still print an average.",
           .remedy = "Run `starctl probe collective` to find the slow host."},
          judge_nccl_tests_result};
}

}  // namespace starctl::checks
