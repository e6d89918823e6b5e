#include <csignal>
#include <set>

#include "core/text.h"
#include "tests/support/lab_fixture.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

const Words kShortTest = {"--apply", "--ber", "1e-9", "--max-ber", "1e-6"};

// Two hosts on two leaves under two spines. The leaves have mlxlink, and the spines a template.
class Prbs : public LabTest {
  Words lab_arguments() override {
    Words arguments = generated({"clos", "--servers", "2", "--rails", "1", "--servers-per-leaf", "1", "--spines", "2",
                                 "--oversubscription", "1:2", "--os", "linux"});
    const std::string commands = R"(
    prbs:
      start: mlxlink -d {port} --test_mode EN
      clear: mlxlink -d {port} --pc
      read: mlxlink -d {port} -c | sed 's/.*Status":"\([A-Za-z]*\).*Errors":"\([0-9]*\).*/1 \1 \2/'
      stop: mlxlink -d {port} --test_mode DS)";
    const std::string plan = contents_of(scratch_ / "design/cluster.yaml");
    scratch_.write("design/cluster.yaml", replace_all(replace_all(plan, "role: leaf", "role: leaf\n    prbs: mlxlink"),
                                                      "role: spine", "role: spine" + commands));
    return arguments;
  }

 protected:
  int in_test_mode() const { return std::stoi(on_controller("ls /run/starlab/wires | grep -c '[.]test$' || true")); }
  std::string carrier_of(const std::string& node, const std::string& port) const {
    return on(node, fmt::format("cat /sys/class/net/{}/carrier 2>/dev/null || echo 0", port));
  }
};

TEST_F(Prbs, ChangesNothingWithoutApplyOrBesideAJob) {
  const std::string changes = on("leaf1", "cat /sys/class/net/swp*/carrier_changes");
  const Report planned = perform("probe prbs", {"--confidence", "99%"});
  EXPECT_EQ(planned.status(), 0) << planned;
  EXPECT_EQ(planned.at("/prbs/0/method") + " " + planned.at("/prbs/0/wave") + " " + planned.at("/prbs/0/seconds"),
            "prbs 1 446.562");

  inject({"job", "gpu02"});
  const Report refused = perform("probe prbs", kShortTest);
  EXPECT_EQ(refused.status(), 4) << refused;
  EXPECT_EQ(refused.at("/result"), "refused");
  EXPECT_EQ(refused.devices("link.prbs", Status::error), "gpu02");
  EXPECT_EQ(perform("probe prbs").status(), 4);
  EXPECT_EQ(on("leaf1", "cat /sys/class/net/swp*/carrier_changes"), changes);
}

TEST_F(Prbs, GradesEachLaneInWavesAndSparesItsOwnLogin) {
  inject({"marginal", "spine2:swp1"});
  inject({"bit-errors", "gpu01:rail0"});
  // The way back from gpu02 to the controller now leads over its rail.

  on("gpu02", "ip route add 198.18.0.1 via 198.19.0.3 dev rail0");
  const Report report = perform("probe prbs", kShortTest);
  EXPECT_THAT(report.findings("link.prbs", Status::fail),
              ElementsAre(testing::Field(&Finding::observed, HasSubstr("Fail by PRBS31: lane 1 into gpu01"))))
      << report;
  EXPECT_THAT(report.findings("link.prbs", Status::warn),
              ElementsAre(testing::Field(&Finding::observed, HasSubstr("Marginal by PRBS31: lane 1 into spine2"))));
  EXPECT_EQ(report.at("/prbs/1/why"), "it carries starctl's own login, or a mounted file system");
  EXPECT_EQ(report.at("/prbs/2/ends/1/lanes/0/grade"), "Excellent");
  std::set<std::string> waves;
  for (int cable = 2; cable < 6; ++cable) waves.insert(report.at(fmt::format("/prbs/{}/wave", cable)));
  EXPECT_EQ(waves.size(), 4U);
  EXPECT_EQ(in_test_mode(), 0);
  EXPECT_EQ(Report(run({kStarctl, "probe", "prbs", "--json", "--from", report.at("/run")})).at("/prbs"),
            report.at("/prbs"));
}

TEST_F(Prbs, BothEndsLeaveTestModeAfterCtrlCAndAfterKill) {
  const auto interrupt_with = [&](int signal) {
    Running test(command("probe prbs", {"--apply", "--hosts", "gpu01"}));
    EXPECT_TRUE(
        becomes_true(Millis(30'000), [&] { return in_test_mode() == 2 && carrier_of("gpu01", "rail0") == "0"; }));
    EXPECT_EQ(perform("probe prbs", kShortTest + Words{"--hosts", "gpu02"}).status(), 4);
    const Report beside = perform("diagnose", {"--hosts", "gpu01,gpu02"});
    EXPECT_EQ(beside.at("/verdict/class"), "undetermined") << beside;
    test.signal(signal);
    return test.finish();
  };
  EXPECT_EQ(interrupt_with(SIGINT).status, 3);
  EXPECT_EQ(in_test_mode(), 0);
  EXPECT_EQ(carrier_of("gpu01", "rail0"), "1");

  ASSERT_TRUE(becomes_true(Millis(30'000), [&] { return perform("inventory diff").status() == 0; }));
  interrupt_with(SIGKILL);
  EXPECT_EQ(in_test_mode(), 2);
  inject({"stuck", "leaf1:swp1"});
  const Report held = perform("inventory diff");
  EXPECT_THAT(held.ran().err,
              AllOf(HasSubstr("left 2 changes behind; 1 now undone"), HasSubstr("leaf1:swp1 could not be restored")));
  EXPECT_EQ(held.status(), 3) << held;
  EXPECT_THAT(held.at("/unverified/0/reason"), HasSubstr("in test mode"));
  on_controller("rm /run/starlab/wires/*.stuck");
  EXPECT_THAT(perform("probe links").ran().err, HasSubstr("left 1 change behind; 1 now undone"));
  EXPECT_EQ(in_test_mode(), 0);
  EXPECT_EQ(carrier_of("gpu01", "rail0"), "1");
}

}  // namespace

}  // namespace starctl
