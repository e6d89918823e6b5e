#include "core/text.h"
#include "tests/support/lab_fixture.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

class FabricSteered : public LabTest {
 protected:
  std::uint64_t bytes_sent(const std::string& node, const std::string& port) const {
    return std::stoull(on(node, fmt::format("cat /sys/class/net/{}/statistics/tx_bytes", port)));
  }

  // Once data flows from gpu01 to gpu09, the uplink of leaf1 that carries it.
  std::string busy_uplink() const {
    std::string busy;
    EXPECT_TRUE(becomes_true(Millis(30'000), [&] {
      for (const char* port : {"Ethernet64", "Ethernet72", "Ethernet80", "Ethernet88"}) {
        if (bytes_sent("leaf1", port) > 2'000'000) busy = port;
      }
      return !busy.empty();
    }));
    return busy;
  }

  const Words steered_ = {"--carrier", "steered", "--hosts", "gpu01,gpu09"};
};

TEST_F(FabricSteered, TheTableHoldsASourcePortForEachUplink) {
  const Report report = perform("probe paths", {"--hosts", "gpu01,gpu02,gpu09", "--flows", "64"});
  EXPECT_EQ(report.status(), 0) << report;
  std::map<std::string, std::multiset<std::string>> spines;
  for (std::size_t i = 0; i < report.size("/flows"); ++i) {
    const auto at = [&](const char* member) { return report.at(fmt::format("/flows/{}/{}", i, member)); };
    spines[fmt::format("{}{}{}", at("src"), at("src_port"), at("dst"))].insert(at("path/1"));
  }
  EXPECT_EQ(spines.size(), 12U);
  EXPECT_THAT(spines["gpu09rail1gpu02"],
              ElementsAre("spine1:Ethernet48", "spine1:Ethernet56", "spine2:Ethernet48", "spine2:Ethernet56"));
  EXPECT_EQ(spines["gpu01rail0gpu02"].size(), 1U);
}

// Only where every trace is answered, from the port where it came in, is the next path known to be another.
class FabricSteeredByTraces : public FabricSteered {
  Words lab_arguments() override { return {"--fabric", "helpful-icmp"}; }
};

TEST_F(FabricSteeredByTraces, AStreamLeavesADeadUplinkInOneMove) {
  Running stream(command("probe soak", steered_ + Words{"--model", "stream", "--time", "8s"}));
  inject({"loss", "leaf1:" + busy_uplink(), "--rate", "100%"});
  const Report report(stream.finish());
  EXPECT_EQ(report.status(), 1);
  EXPECT_EQ(report.at("/detours/0/from") + " " + report.at("/detours/0/taken").substr(0, 5), "gpu01 mlx5_0 rail0")
      << report;
  EXPECT_LE(report.size("/detours"), 2U);
  EXPECT_THAT(report.findings("soak.traffic", Status::fail).at(0).observed, HasSubstr("verified, after 1 detour"));
}

TEST_F(FabricSteered, CollectivesStayRightOnTheSecondLeg) {
  const Words builtin = {"--engine", "builtin", "--size", "1M"};
  Running collectives(command("probe collective", steered_ + builtin + Words{"--duration", "2s"}));
  busy_uplink();
  inject({"down", "leaf1:Ethernet0"});
  const Report report(collectives.finish());
  EXPECT_EQ(report.devices("collective.results", Status::fail), "gpu[01,09]") << report;
  EXPECT_EQ(report.at("/detours/0/left").substr(0, 5) + report.at("/detours/0/taken").substr(0, 5), "rail0rail1");
  ASSERT_EQ(report.size("/collectives"), 4U);
  for (int i = 0; i < 4; ++i) EXPECT_EQ(report.at(fmt::format("/collectives/{}/wrong", i)), "0");

  const Report healthy = perform(
      "probe collective", builtin + Words{"--carrier", "steered", "--hosts", "gpu[07-11]", "--duration", "200ms"});
  EXPECT_EQ(healthy.devices("collective.results", Status::pass), "gpu[07-11]") << healthy;
}

}  // namespace
}  // namespace starctl
