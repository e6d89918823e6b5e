#include "core/text.h"
#include "tests/support/lab_fixture.h"

namespace starctl {
namespace {

class SonicCounters : public LabTest {
  Words lab_arguments() override {
    scratch_.write("plan/cables.csv",
                   "a_device,a_port,b_device,b_port\nh1,rail0,leaf,Ethernet0\nh2,rail0,leaf,Ethernet8\n");
    return {"-i",
            scratch_.write(
                "plan/cluster.yaml",
                "version: 1\nname: two\nhosts: [{names: 'h[1-2]'}]\nswitches: [{names: leaf, role: leaf, os: sonic}]\n"
                "planes: {compute: {transport: roce, cables: cables.csv}}\n")};
  }
};

// The switch's daemon no longer counts the first port, and refreshes the other's counters only every few seconds.
TEST_F(SonicCounters, APortThatCountedNoProbeDoesNotPassAndASlowOneDoes) {
  on("leaf", R"sh(sed "s/^    set(COUNTERS, 'COUNTERS:' .. oid, {/redis.call('SELECT', COUNTERS)\n\
local due = link.ifname == 'Ethernet8' and redis.call('SET', 'refreshed', 1, 'NX', 'EX', 6)\n\
set(COUNTERS, (due or redis.call('EXISTS', 'COUNTERS:' .. oid) == 0) and 'COUNTERS:' .. oid or 'unused', {/" \
  /usr/local/bin/sonic-sync.lua >/tmp/slow.lua
redis-cli -s /run/redis/redis.sock -n 2 del refreshed
mount --bind /tmp/slow.lua /usr/local/bin/sonic-sync.lua)sh");
  const std::string playbook =
      scratch_.write("site.yaml",
                     "version: 1\nstages: [{run: login}, {run: links, sample: 100ms, checks: "
                     "[link.state, link.ber, link.errors, link.discards, pfc.storm]}, {run: sweep}]\n");
  const Report report = validate({"--playbook", playbook, "--out", scratch_ / "run"});
  EXPECT_EQ(report.status(), 3) << report;
  std::vector<std::string> errors;
  for (const Finding& finding : report.findings("*", Status::error)) {
    errors.push_back(finding.check);
    EXPECT_EQ(fmt::format("{}: {}", finding.component, finding.observed),
              "Ethernet0: its counters stood still while probes crossed it");
  }
  EXPECT_THAT(errors, testing::UnorderedElementsAre("link.ber", "link.errors", "link.discards", "pfc.storm"));
  EXPECT_EQ(Report(run({kStarctl, "validate", "--json", "--from", scratch_ / "run"})).at("/findings"),
            report.at("/findings"));
}

}  // namespace
}  // namespace starctl
