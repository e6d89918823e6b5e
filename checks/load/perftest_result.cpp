

#include "checks/check.h"
#include "checks/load/transfer_grades.h"
#include "evidence/device_facts.h"

namespace starctl::checks {
namespace {

void judge_perftest_result(const PasteView& cluster, Findings& findings) {
  for (const DeviceId host : cluster.hosts) {
    const auto& results = cluster.facts[host].pasted_perftest;
    if (!results) continue;
    const Profile& profile = cluster.profile_of(host);
    const double least = required_bandwidth(profile, profile.nic.rate) * (results->both_ways ? 2 : 1);
    const auto most = profile.load.max_latency_us;
    const std::string unjudged = "; no profile sets a limit";
    if (!results->failure.empty()) {
      findings.on(host).fail("it completes", results->failure,
                             "Run `starctl probe rdma`, which explains such failures.");
    } else if (const auto best = results->best_bits_per_second) {
      findings.on(host).require(*best >= least && *best > 0, "at least " + as_bit_rate(least),
                                "it completed, at " + as_bit_rate(*best) + (least > 0 ? "" : unjudged));
    } else if (const auto latency = results->least_p99) {
      findings.on(host).require(!most || *latency <= std::chrono::duration<double, std::micro>(*most),
                                fmt::format("at most {} us", most.value_or(0)),
                                "it completed, at " + as_time(*latency) + (most ? "" : unjudged));
    }
  }
}

}  // namespace

Check perftest_result() {
  return {{.id = "perftest.result",
           .summary = "perftest completed with the bandwidth or latency that the profile requires",
           .reads = "The output of ib_write_bw, ib_read_lat or another perftest program, passed to `inspect`.",
           .why = "perftest prints figures but no pass or fail, and its default unit is easy to misread.",
           .remedy = "Run `starctl probe rdma` to find the slow part."},
          judge_perftest_result};
}

}  // namespace starctl::checks
