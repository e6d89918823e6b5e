#include <set>

#include "core/text.h"
#include "tests/support/lab_fixture.h"

namespace starctl {
namespace {

struct ChaosCase {
  std::string stage;
  std::string settings{};
};
std::ostream& operator<<(std::ostream& out, const ChaosCase& each) { return out << each.stage; }

class FabricInChaos : public LabTest, public testing::WithParamInterface<ChaosCase> {
 protected:
  // The controller is held still meanwhile, so that the three fall within the stage.
  void strike() const {
    on_controller("pkill -STOP -x starctl || true");
    on("gpu03", "kill $(cat /run/sshd.pid); pkill -9 '^agent-' || true");
    inject({"freeze", "gpu08"});
    on("gpu08", "pkill -STOP '^agent-' || true");
    on("gpu14", "ip link set labmgmt0 down");
    on_controller("pkill -CONT -x starctl || true");
  }
};

TEST_P(FabricInChaos, AKilledAFrozenAndACutOffHostAreReportedAndNoOtherIsBlamed) {
  const auto& [stage, settings] = GetParam();
  // The last stage meets a host that was lost just as the one before it ended.
  const std::string playbook =
      scratch_.write("chaos.yaml", fmt::format("version: 1\nstages: [{{run: login}}, {}{{name: last, run: {}}}]\n",
                                               stage == "login" ? "" : fmt::format("{{run: {}{}}}, ", stage, settings),
                                               stage == "links" ? "sweep" : "links"));
  if (stage == "login") strike();
  Running running(command("validate", {"--playbook", playbook, "--timeout", "8s", "--sample", "1s"}));
  if (stage != "login") {
    running.await_output(fmt::format("\n{} ", stage));
    strike();
  }
  const Report report(running.finish());
  EXPECT_THAT(report.status(), testing::AnyOf(1, 3));
  EXPECT_THAT(report.at("/stages"), Not(testing::ContainsRegex("interrupted|not_started")));
  const std::set<std::string> victims = {"gpu03", "gpu08", "gpu14"};
  std::set<std::string> lost;
  for (const Finding& finding : report.findings("*")) {
    if (finding.status >= Status::error && (finding.check == "run.complete" || finding.check == "host.reachable"))
      lost.insert(finding.device);
    EXPECT_TRUE(finding.status != Status::fail || victims.contains(finding.device) ||
                victims.contains(finding.peer_device))
        << finding;
  }
  EXPECT_EQ(lost, victims);

  on("gpu08", "pkill -CONT '^agent-' || true");
  EXPECT_TRUE(becomes_true(Millis(40'000), [&] { return agents_running() == 0; }));
}

INSTANTIATE_TEST_SUITE_P(Fabric, FabricInChaos,
                         testing::Values(ChaosCase{"login"}, ChaosCase{"checks"}, ChaosCase{"cabling"},
                                         ChaosCase{"links"}, ChaosCase{"sweep"},
                                         ChaosCase{"collectives",
                                                   ", engines: [builtin], carrier: tcp, sizes: [64K], matrix: off"},
                                         ChaosCase{"soak", ", time: 3s, carrier: tcp"}));

}  // namespace
}  // namespace starctl
