#include <filesystem>

#include "core/text.h"
#include "tests/support/lab_fixture.h"

namespace starctl {
namespace {

// The default lab's cables, with each way of routing them.
class VerdictOnFabric : public LabTest, public testing::WithParamInterface<const char*> {
  Words lab_arguments() override {
    return GetParam() == std::string_view("stock") ? Words{} : Words{"--fabric", GetParam()};
  }
};

TEST_P(VerdictOnFabric, ClearsEveryCableAndTellsABadOneFromAMissingRouteAndAFullQueue) {
  const Report healthy = diagnose();
  EXPECT_EQ(healthy.at("/verdict/class"), "healthy") << healthy;
  EXPECT_EQ(healthy.findings("fabric.loss", Status::pass).size(), 48U);

  inject({"no-route", "leaf2", "--to", "gpu11:rail0"});
  const Report unrouted = diagnose();
  EXPECT_EQ(unrouted.at("/verdict/summary"), "The switch leaf2 has no route to gpu11:rail0.") << unrouted;
  run(lab("mend"));

  inject({"congest", "leaf1:Ethernet64", "--speed", "300M"});
  inject({"loss", "leaf3:Ethernet88", "--rate", "2%"});
  const Report lossy = diagnose();
  EXPECT_THAT(lossy.culprits(), ElementsAre("link leaf3:Ethernet88 spine2:Ethernet40")) << lossy;
  EXPECT_GT(std::stod(lossy.at("/verdict/culprits/0/confidence")), 0.9) << lossy.at("/verdict/culprits/0");
  ASSERT_EQ(lossy.devices("fabric.congestion", Status::warn), "leaf1");
  EXPECT_THAT(lossy.findings("fabric.congestion", Status::warn).front().observed,
              HasSubstr("the main senders were gpu01:rail0"));
  EXPECT_EQ(run({kStarctl, "diagnose", "--json", "--from", lossy.at("/run")}).out, lossy.ran().out);
}

INSTANTIATE_TEST_SUITE_P(Fabric, VerdictOnFabric,
                         testing::Values("stock", "unnumbered", "evpn", "ipv6", "vlan", "queue-pair-hash"),
                         [](const auto& each) { return replace_all(each.param, "-", "_"); });

class FabricVerdict : public LabTest {
 protected:
  // Mends the lab afterwards.
  std::string summary_with(const Words& fault, const Words& more = {}) const {
    inject(fault);
    const Report report = diagnose(more);
    run(lab("mend"));
    return report.at("/verdict/summary");
  }
};

TEST_F(FabricVerdict, AMissingRouteNamesTheSpineOrHostThatLacksIt) {
  EXPECT_EQ(summary_with({"no-route", "spine2", "--to", "gpu11:rail0"}),
            "The switch spine2 has no route to gpu11:rail0.");
  EXPECT_THAT(summary_with({"no-route", "gpu01", "--to", "gpu07:rail1"}),
              testing::ContainsRegex("^The host gpu01 has no route from rail. to gpu07:rail1"));
}

TEST_F(FabricVerdict, ReorderingDuplicationAndAFewSwallowedFlowsAreNamedAsSuch) {
  const std::string cable = "The cable leaf1:Ethernet72 <-> spine1:Ethernet8 ";
  EXPECT_THAT(summary_with({"reorder", "leaf1:Ethernet72"}), testing::StartsWith(cable + "reorders"));
  EXPECT_THAT(summary_with({"duplicate", "leaf1:Ethernet72"}), testing::StartsWith(cable + "duplicates"));
  EXPECT_THAT(summary_with({"swallow", "leaf1:Ethernet72", "--rate", "5%"}),
              testing::StartsWith(cable + "black-holes"));
  // Deep enough for a whole round, or the verdict would rightly be a full queue.
  on("leaf1", "tc qdisc replace dev Ethernet72 root tbf rate 30mbit burst 32k limit 64m");
  EXPECT_THAT(diagnose().at("/verdict/summary"), HasSubstr("late"));
}

TEST_F(FabricVerdict, SwallowedFlowsAreFixedOnlyOnceTheyWereProbedAgain) {
  inject({"swallow", "leaf1:Ethernet64", "--rate", "10%"});
  ASSERT_EQ(diagnose({"--out", scratch_ / "broken"}).status(), 1);
  run(lab("mend"));
  ASSERT_EQ(diagnose({"--out", scratch_ / "same-flows"}).status(), 0);
  std::filesystem::remove_all(scratch_ / "state/failed-flows");
  ASSERT_EQ(diagnose({"--out", scratch_ / "other-flows"}).status(), 0);
  const auto compared = [&](const char* newer) {
    return run({kStarctl, "report", scratch_ / newer, "--compare", scratch_ / "broken"}).out;
  };
  EXPECT_THAT(compared("same-flows"), testing::ContainsRegex("fabric.loss .*fixed; was fail"));
  EXPECT_THAT(compared("other-flows"), testing::ContainsRegex("fabric.loss .*not tested again; was fail"));
  EXPECT_EQ(run({kStarctl, "report", scratch_ / "broken", scratch_ / "other-flows"}).status, 1);
  // No fault is left, but two diagnoses are no acceptance.
  EXPECT_EQ(run({kStarctl, "report", scratch_ / "broken", scratch_ / "same-flows"}).status, 3);
}

TEST_F(FabricVerdict, AMissingRouteIsNotFixedByARunThatLeavesItsDestinationOut) {
  inject({"no-route", "spine1", "--to", "gpu10:rail0"});
  ASSERT_EQ(diagnose({"--out", scratch_ / "broken"}).status(), 1);
  diagnose({"--hosts", "gpu[01-09]", "--out", scratch_ / "narrower"});
  EXPECT_EQ(run({kStarctl, "report", scratch_ / "broken", scratch_ / "narrower"}).status, 1);
  run(lab("mend"));
  ASSERT_EQ(diagnose({"--out", scratch_ / "mended"}).status(), 0);
  EXPECT_THAT(run({kStarctl, "report", scratch_ / "mended", "--compare", scratch_ / "broken"}).out,
              testing::ContainsRegex("fabric.routes .*fixed; was fail"));
}

TEST_F(FabricVerdict, AQueueOfAnyDepthIsNoBadCable) {
  for (const char* depth : {"100", "3000"}) {
    inject({"congest", "leaf1:Ethernet64", "--queue", depth});
    const Report report = diagnose();
    EXPECT_THAT(report.culprits(), IsEmpty()) << report;
    EXPECT_EQ(report.devices("fabric.congestion", Status::warn), "leaf1");
    run(lab("mend"));
  }
}

TEST_F(FabricVerdict, ProbesTravelInTheJobsTrafficClassAndCarryAQueuePair) {
  on("spine1",
     "nft 'add table netdev t; add chain netdev t in { type filter hook ingress device Ethernet0 priority 0; }; add "
     "rule "
     "netdev t in ip dscp 26 udp dport 4791 @th,64,8 4 drop'");
  const Report report = diagnose();
  EXPECT_THAT(report.culprits(), ElementsAre("link leaf1:Ethernet64 spine1:Ethernet0")) << report;
}

TEST_F(FabricVerdict, AFaultThatStartsLateIsFoundWithMoreTime) {
  Running running(command("diagnose", {"--time", "2m", "--out", scratch_ / "run"}));
  // An ordinary sweep is over long before a port has sent this many.
  ASSERT_TRUE(becomes_true(
      Millis(60'000), [&] { return std::stoi(on("gpu01", "cat /sys/class/net/rail0/statistics/tx_packets")) > 6000; }));
  inject({"loss", "leaf2:Ethernet80", "--rate", "50%"});
  const Report report(running.finish());
  EXPECT_THAT(report.culprits(), ElementsAre("link leaf2:Ethernet80 spine2:Ethernet16")) << report;
}

}  // namespace

}  // namespace starctl
