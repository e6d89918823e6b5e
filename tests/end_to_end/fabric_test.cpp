#include <csignal>

#include "core/text.h"
#include "tests/support/lab_fixture.h"

// The default lab: gpu01 to gpu08 are under leaf1 (rail0) and leaf2, the others under leaf3 and leaf4.
namespace starctl {
namespace {

class Fabric : public LabTest {
 protected:
  void expect_culprit(const std::string& culprit, const Words& more = {}) const {
    const Report report = diagnose(more);
    EXPECT_EQ(report.status(), 1);
    EXPECT_THAT(report.culprits(), ElementsAre(culprit)) << report;
  }
  void expect_undetermined(const std::string& reason, const Words& more = {}) const {
    const Report report = diagnose(more);
    EXPECT_EQ(report.status(), 3);
    EXPECT_EQ(report.at("/verdict/class"), "undetermined");
    EXPECT_THAT(report.at("/verdict/unmeasured"), HasSubstr(reason)) << report;
  }
  void on_every_switch(const std::string& fault, const std::string& tier) const {
    for (int i = 1; i <= (tier == "leaf" ? 4 : 2); ++i) inject({fault, fmt::format("{}{}", tier, i)});
  }
};

TEST_F(Fabric, AHealthyLabPassesAndReplaysTheSameWithoutTheLab) {
  const Report live = validate({"--out", scratch_ / "run"});
  ASSERT_EQ(live.status(), 0) << live;
  EXPECT_EQ(live.findings("fabric.loss", Status::pass).size(), 48U);
  EXPECT_EQ(live.findings("port.mtu", Status::pass).size(), 96U);
  EXPECT_EQ(diagnose().at("/verdict/class"), "healthy");
  run(lab("down"));
  EXPECT_EQ(run({kStarctl, "validate", "--json", "--from", scratch_ / "run"}).out, live.ran().out);
  EXPECT_EQ(contents_of(scratch_ / "run/result.json"), live.ran().out);
}

TEST_F(Fabric, NamesACableThatDropsOnePercentInTheFixedJsonShape) {
  inject({"loss", "spine1:Ethernet40"});
  const Report report = diagnose();
  EXPECT_EQ(report.status(), 1);
  EXPECT_EQ(report.at("/version") + report.at("/result") + report.at("/verdict/class"), "1failnetwork");
  EXPECT_THAT(report.culprits(), ElementsAre("link leaf3:Ethernet72 spine1:Ethernet40")) << report;
  EXPECT_GT(std::stod(report.at("/verdict/culprits/0/confidence")), 0.98);
  EXPECT_THAT(report.at("/verdict/culprits/0/evidence/0"), HasSubstr("Flows across it lost"));
  EXPECT_EQ(report.at("/verdict/culprits/0/alternatives"), "[]");
  EXPECT_EQ(report.at("/verdict/actions/0/target"), "leaf3:Ethernet72");
  EXPECT_EQ(report.findings("fabric.loss", Status::pass).size(), 47U);
  EXPECT_EQ(run({kStarctl, "diagnose", "--json", "--from", report.at("/run")}).out, report.ran().out);
  EXPECT_EQ(validate().devices("fabric.loss", Status::fail), "leaf3");
}

TEST_F(Fabric, NamesAHostsCableThatDropsLargePacketsOneWay) {
  inject({"loss", "gpu11:rail1", "--one-way", "--larger-than", "8900", "--rate", "3%"});
  const Report report = diagnose();
  EXPECT_THAT(report.culprits(), ElementsAre("link gpu11:rail1 leaf4:Ethernet16")) << report;
  EXPECT_THAT(report.at("/verdict/summary"), HasSubstr("full-size packets towards gpu11"));
  EXPECT_EQ(report.at("/verdict/culprits/0/alternatives/0/kind"), "nic");
}

TEST_F(Fabric, NamesACableThatDropsEverything) {
  inject({"loss", "leaf2:Ethernet88", "--rate", "100%"});
  expect_culprit("link leaf2:Ethernet88 spine2:Ethernet24");
}

TEST_F(Fabric, NamesASwitchThatPassesUdpAndDropsRoce) {
  inject({"drop-roce", "leaf3"});
  const Report report = diagnose();
  EXPECT_EQ(report.at("/verdict/summary"), "The switch leaf3 drops RoCE (UDP port 4791) and passes other UDP.")
      << report;
}

TEST_F(Fabric, PingAndTraceServeBetweenAnyTwoPorts) {
  const Report traced = perform("probe trace", {"gpu01:rail0", "gpu16:rail1", "--flows", "2"});
  EXPECT_EQ(traced.status(), 0) << traced;
  EXPECT_THAT(traced.at("/flows/1/path"),
              testing::MatchesRegex(R"(\["leaf1:Ethernet0","spine.:Ethernet[08]","leaf4:Ethernet..?"\])"));
  EXPECT_EQ(traced.devices("host.reachable", Status::pass), "gpu[01,16]");
  inject({"loss", "gpu02:rail0", "--rate", "20%", "--one-way"});
  EXPECT_EQ(perform("probe ping", {"gpu01", "gpu02"}).devices("ping.delivery", Status::fail), "gpu01");
  EXPECT_EQ(perform("probe ping").devices("fabric.loss", Status::fail), "gpu02");
  EXPECT_THAT(perform("probe ping", {"gpu01", "leaf1"}).at("/error/message"), HasSubstr("no agent"));
  EXPECT_EQ(perform("probe trace", {"gpu01"}).status(), 2);
  // A stored ping is about its two hosts too, and so the others are not missing from it.
  const Report live = perform("probe ping", {"gpu03", "gpu04"});
  EXPECT_EQ(Report(run({kStarctl, "probe", "ping", "--json", "--from", live.at("/run")}))
                .devices("host.reachable", Status::error),
            "");
}

TEST_F(Fabric, UnderAdaptiveRoutingTheUplinksAreCoveredByTheirCounters) {
  edit_plan("s/transport: roce/&\\n    routing: adaptive/");
  const Report healthy = diagnose();
  EXPECT_EQ(healthy.at("/verdict/class"), "healthy") << healthy;
  EXPECT_THAT(healthy.findings("fabric.coverage").back().observed, HasSubstr("its ports counted traffic"));
  inject({"loss", "leaf1:Ethernet64", "--rate", "5%"});
  EXPECT_NE(diagnose().at("/verdict/class"), "healthy");
}

TEST_F(Fabric, NamesASwitch) {
  inject({"loss", "spine2", "--rate", "2%"});
  expect_culprit("switch spine2");
}

TEST_F(Fabric, NamesANarrowMtuAShutPortAndADarkHost) {
  inject({"mtu", "spine1:Ethernet16"});
  inject({"down", "leaf3:Ethernet80"});
  inject({"off", "gpu05"});
  const Report report = diagnose({"--timeout", "4s"});
  EXPECT_THAT(report.culprits(), ElementsAre("link leaf2:Ethernet64 spine1:Ethernet16", "host gpu05",
                                             "link leaf3:Ethernet80 spine2:Ethernet32"))
      << report;
  // The three isolations come first. The repair is at the end whose setting is wrong.
  EXPECT_EQ(report.at("/verdict/actions/3/do") + " " + report.at("/verdict/actions/3/target"),
            "repair spine1:Ethernet16");
  run(lab("mend"));
  EXPECT_EQ(diagnose().at("/verdict/class"), "healthy");
}

TEST_F(Fabric, OnlyABlockingFailureLeavesAHostOut) {
  inject({"down", "gpu02:rail0"});
  inject({"mtu", "gpu03:rail1"});
  const Report report = validate();
  EXPECT_EQ(report.at("/left_out"), R"([{"device":"gpu02","reason":"did not pass port.state on rail0"}])");
  EXPECT_EQ(report.devices("port.mtu", Status::fail), "gpu03");
  EXPECT_EQ(report.devices("fabric.coverage", Status::skip), "gpu02");
  EXPECT_EQ(report.findings("fabric.coverage", Status::pass).size(), 46U);
}

TEST_F(Fabric, CopesWithSwitchesThatLimitTheirAnswersOrAnswerFromElsewhere) {
  inject({"icmp-loopback", "spine2"});
  inject({"icmp-loopback", "leaf3"});
  on("leaf1", "echo 1 >/proc/sys/net/ipv4/icmp_errors_use_inbound_ifaddr");
  inject({"loss", "leaf1:Ethernet72"});
  expect_culprit("link leaf1:Ethernet72 spine1:Ethernet8", {"--out", scratch_ / "run"});
  EXPECT_THAT(on_controller("zstdcat " + scratch_ / "run/evidence.jsonl.zst" + " | grep '\"trace\"'"),
              AllOf(HasSubstr("198.18.128.18"), HasSubstr("198.18.128.21")));
}

TEST_F(Fabric, SilentSwitchesAreToldByTheirCountersButWithoutThoseNoUplinkIsCleared) {
  on_every_switch("icmp-silent", "spine");
  on_every_switch("icmp-silent", "leaf");
  inject({"loss", "leaf4:Ethernet64"});
  expect_culprit("link leaf4:Ethernet64 spine1:Ethernet48");
  run(lab("mend"));
  on_every_switch("icmp-silent", "spine");
  on_every_switch("icmp-silent", "leaf");
  edit_plan("/switches/,$s/os: linux/os: none/");
  expect_undetermined("16 cables of leaf[1-4]: not covered");
}

TEST_F(Fabric, ACableOutsideTheEcmpGroupIsReportedNotAssumedGood) {
  on("spine1",
     "nft 'add table ip t; add chain ip t in { type filter hook input priority 0; }; add rule ip t in iifname "
     "Ethernet0 meta l4proto tcp reject with tcp reset'");
  on("leaf1", "ip link set Ethernet64 down; sleep 0.5; ip link set Ethernet64 up; sleep 1");
  expect_undetermined("1 cable of leaf1: not covered");
}

TEST_F(Fabric, AHostsFirewallOrMissingRouteIsNoBadCable) {
  inject({"firewall", "gpu07"});
  expect_undetermined("2 cables of gpu07: not covered in one direction: no probe gets into");
  expect_undetermined("ordinary UDP only", {"--probe-port", "7000"});
  edit_plan("s/transport: roce/transport: ethernet/");
  const Report allowed = diagnose({"--probe-port", "7000"});
  EXPECT_EQ(allowed.at("/verdict/class"), "healthy") << allowed;
  on("gpu09", "ip route flush table 1002");
  const Report unrouted = diagnose({"--probe-port", "7000"});
  EXPECT_THAT(unrouted.at("/verdict/summary"), HasSubstr("The host gpu09 has no route from rail1 to ")) << unrouted;
  EXPECT_EQ(unrouted.at("/verdict/class"), "network");
}

TEST_F(Fabric, AHostLostDuringTheSweepIsNoBadCable) {
  Running running(command("diagnose"));
  running.await_output("fabric        started");
  on("gpu04", "sleep 0.5; pkill -9 '^agent-'");
  const Report report(running.finish());
  EXPECT_EQ(report.at("/verdict/class"), "undetermined") << report;
  EXPECT_EQ(report.devices("*", Status::error), "gpu04");
}

TEST_F(Fabric, CtrlCDuringTheSweepStopsTheProbes) {
  const std::string slow =
      scratch_.write("slow.yaml", "version: 1\nstages:\n  - run: login\n  - {name: fabric, run: sweep, rate: 50}\n");
  const auto sent = [&] { return std::stoi(on("gpu01", "cat /sys/class/net/rail0/statistics/tx_packets")); };
  const int before = sent();
  Running running(command("diagnose", {"--playbook", slow}));
  ASSERT_TRUE(becomes_true(Millis(30'000), [&] { return sent() > before + 100; }));
  running.signal(SIGINT);
  EXPECT_TRUE(becomes_true(Millis(5000), [&] { return agents_running() == 0; }));
  const Report report(running.finish());
  EXPECT_EQ(report.at("/verdict/class"), "undetermined");
  EXPECT_THAT(report.findings("fabric.loss", Status::pass), IsEmpty());
}

TEST_F(Fabric, ASheetThatDisagreesWithTheCablingIsAFinding) {
  edit_plan("",
            "s/leaf1,Ethernet64,spine1,Ethernet0/leaf1,Ethernet64,spine1,Ethernet16/; "
            "s/leaf2,Ethernet64,spine1,Ethernet16/leaf2,Ethernet64,spine1,Ethernet0/");
  const Report report = validate();
  EXPECT_EQ(report.status(), 1);
  EXPECT_EQ(report.findings("fabric.path", Status::fail).size(), 2U) << report;
  EXPECT_EQ(report.devices("fabric.*", Status::fail), "spine1");
  EXPECT_EQ(report.devices("cabling.plan", Status::fail), "leaf[1-2]");
}

TEST_F(Fabric, TrafficOffThePlanIsNeverHealthy) {
  edit_plan("", "/^leaf1,Ethernet64/d");
  expect_undetermined("a path that is not in the plan");
  inventory_ = kLabInventory;
  on("spine1", "for host in $(seq 32 4 60); do ip route add 198.19.0.$host/32 via 198.19.0.64; done");
  on("spine2", "for host in $(seq 32 4 60); do ip route add 198.19.0.$host/32 via 198.19.0.68; done");
  expect_undetermined("a path that is not in the plan");
}

TEST_F(Fabric, AMissingRouteIsNoBadCable) {
  on("leaf1", "for host in $(seq 32 4 60); do ip route add blackhole 198.19.0.$host/32; done");
  const Report report = diagnose();
  EXPECT_NE(report.status(), 0);
  EXPECT_THAT(report.culprits(), testing::Each("switch leaf1")) << report;
}

TEST_F(Fabric, NamesASwitchThatBlackHolesSomeFlowsAndItsRecordsSayTheSame) {
  inject({"black-hole", "spine2"});
  expect_culprit("switch spine2", {"--out", scratch_ / "run"});
  expect_culprit("switch spine2", {"--probes", scratch_ / "run/probes.csv", "--out", scratch_ / "recorded"});
  EXPECT_THAT(run({kStarctl, "diagnose", "--from", scratch_ / "recorded"}).out,
              HasSubstr("spine2 black-holes some of the flows"));
  EXPECT_THAT(run({kStarctl, "isolate", "--from", scratch_ / "recorded"}).err, HasSubstr("-i FILE"));
}

TEST_F(Fabric, WhatWasNotProbedIsSaid) {
  validate({"--playbook", "quick", "--out", scratch_ / "quick"});
  EXPECT_EQ(run({kStarctl, "diagnose", "--from", scratch_ / "quick"}).status, 3);
  edit_plan("", "/^gpu03/d");
  EXPECT_EQ(validate().devices("fabric.coverage", Status::warn), "gpu03");
}

TEST_F(Fabric, SwitchesThatAreNeverContactedAreKnownFromTheirNeighbours) {
  edit_plan("/spine/,/os:/s/os: linux/os: none/");
  on_every_switch("refuse-key", "spine");
  inject({"loss", "leaf2:Ethernet80"});
  expect_culprit("link leaf2:Ethernet80 spine2:Ethernet16");
  EXPECT_EQ(on("spine1", "grep -c 198.18.0.1 /var/log/sshd.log || true"), "0");
}

TEST_F(Fabric, ASelectionProbesOnlyWhatLiesBetweenItsHosts) {
  inject({"loss", "leaf3:Ethernet64", "--rate", "20%"});
  const Report report = diagnose({"--hosts", "gpu[01-04]"});
  EXPECT_EQ(report.at("/verdict/class"), "healthy") << report;
  EXPECT_EQ(report.findings("fabric.loss").size(), 16U);
  EXPECT_EQ(on("gpu09", "ls /var/tmp"), "");
  expect_undetermined("no second host", {"--hosts", "gpu01"});
}

// Three tiers, parallel cables, two planes, awkward names, and devices that are planned or have no login.
class FabricOfAnyShape : public Fabric {
  Words lab_arguments() override {
    std::string cables = "plane,a_device,a_port,b_device,b_port\n";
    for (int i = 1; i <= 4; ++i) {
      const int pod = (i + 1) / 2;
      cables += fmt::format("compute,n{},NIC 1,\"leaf: {}\",Eth1/{}\nstorage,n{},st0,store,p{}\n", i, pod, i, i, i);
      cables += fmt::format("compute,\"leaf: {}\",up{},spine{},down{}\ncompute,spine{},up{},core{},down{}\n", pod, i,
                            pod, i, pod, i, i % 2 + 1, pod);
    }
    scratch_.write("cables.csv", cables + "compute,later,NIC 1,leaf: 1,Eth1/9\nstorage,nas,e0,store,p9\n");
    return {"-i", scratch_.write("cluster.yaml", R"(version: 1
hosts:
  - names: n[1-4]
  - {names: later, state: planned}
  - {names: nas, os: none}
switches:
  - {names: "leaf: [1-2]", role: leaf, os: linux}
  - {names: "spine[1-2]", role: spine, os: sonic}
  - {names: "core[1-2]", role: core, os: none}
  - {names: store, role: leaf, os: linux}
planes:
  compute: {transport: roce, cables: cables.csv, mtu: 4200}
  storage: {transport: ethernet, cables: cables.csv}
)")};
  }
};

TEST_F(FabricOfAnyShape, PassesWithItsPlannedPartsUntestedAndTellsParallelCablesApart) {
  const Report report = validate();
  EXPECT_EQ(report.status(), 0) << report;
  EXPECT_THAT(report.at("/untested"), HasSubstr(R"({"device":"later","reason":"planned"})"));
  EXPECT_EQ(report.devices("fabric.coverage", Status::skip), "later,nas");
  EXPECT_EQ(report.findings("fabric.loss", Status::pass).size(), 16U);
  EXPECT_EQ(validate({"--plane", "storage"}).findings("fabric.loss", Status::pass).size(), 4U);

  inject({"loss", "leaf%3A%202:up3", "--rate", "2%"});
  const Report broken = diagnose();
  EXPECT_THAT(broken.culprits(), ElementsAre("link leaf: 2:up3 spine2:down3")) << broken;
  EXPECT_EQ(broken.at("/verdict/actions/0/target"), "leaf%3A%202:up3");
}

}  // namespace
}  // namespace starctl
