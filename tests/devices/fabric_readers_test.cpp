#include <algorithm>

#include "core/text.h"
#include "devices/cumulus/nvue.h"
#include "devices/infiniband/subnet_scan.h"
#include "devices/switches/fabric_survey.h"
#include "evidence/device_facts.h"
#include "playbooks/judge/digest.h"
#include "tests/support/designs.h"
#include "tests/support/inspected.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

// One host on one NDR switch, with the lines given after each node's ports.
struct ScannedPair {
  ScannedPair(const std::string& of_host, const std::string& of_switch) {
    facts.devices.resize(plan.devices().size(), {Done{}});
    const std::string scan = fmt::format(
        "N 00000000000000a1 1 4129 gpu01 mlx5_0\nP 1 2 4 5 2 4 8 5 00000000000000b1 1\n{}N 00000000000000b1 2 54002 "
        "leaf1\nP 1 1 4 5 2 4 8 5 00000000000000a1 1\n{}end\n",
        of_host, of_switch);
    facts.subnets[ReadKind::health].push_back(
        {DeviceId{}, "-", PlaneId{}, read_subnet_scan({.name = "subnet", .out = scan})});
  }

  Finding worst_of(std::string_view id) const {
    auto findings = judge_fabric(plan, facts);
    std::erase_if(findings, [&](const Finding& finding) { return finding.check != id; });
    return *std::max_element(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
      return std::pair(a.status != Status::skip, a.status) < std::pair(b.status != Status::skip, b.status);
    });
  }

  Inventory plan = generated("clos", {{"servers", "1"}, {"rails", "1"}, {"tiers", "1"}, {"transport", "infiniband"}});
  ClusterFacts facts;
};

TEST(Nvue, SessionsOfEveryVrfAreRead) {
  const std::string interfaces =
      R"({"swp1":{"link":{},"ip":{"vrf":"RED"}},"BLUE":{"type":"vrf"},"mgmt":{"type":"vrf"}})";
  EXPECT_THAT(nvue_port_resources(ReadKind::health, interfaces),
              ElementsAre("vrf/BLUE/router/bgp/neighbor", "vrf/RED/router/bgp/neighbor"));
  const PortTable table =
      must(nvue_ports({{.name = "interface", .out = interfaces},
                       {.name = "vrf/default/router/bgp/neighbor", .out = "{}"},
                       {.name = "vrf/BLUE/router/bgp/neighbor", .end = CaptureEnd::failed, .err = "HTTP 404"},
                       {.name = "vrf/RED/router/bgp/neighbor", .out = R"({"swp1":{"state":"idle"}})"}}));
  ASSERT_EQ(table.bgp.or_empty().size(), 1U);
  EXPECT_EQ(table.bgp->front().peer, "RED/swp1");
  EXPECT_TRUE(table.bgp->front().is_down());
}

TEST(SubnetScan, ASubnetNeedsExactlyOneMaster) {
  EXPECT_EQ(ScannedPair("M 1 3\n", "M 0 2\n").worst_of("subnet.manager").status, Status::pass);
  EXPECT_EQ(ScannedPair("", "M 0 2\n").worst_of("subnet.manager").observed, "no master");
  EXPECT_EQ(ScannedPair("M 1 3\n", "M 0 3\n").worst_of("subnet.manager").status, Status::fail);
  EXPECT_EQ(ScannedPair("M 1 3\n", "M 0 -\n").worst_of("subnet.manager").status, Status::error);
}

TEST(SubnetScan, AFecCounterThatIsFullShowsNoRate) {
  const auto with_corrected = [](const std::string& count) {
    const std::string counters = fmt::format(" 0 0 0 0 0 0 0 {} 0\n", count);
    return ScannedPair("", fmt::format("1 1 0{}2 1 5000000{}", counters, counters)).worst_of("link.ber").status;
  };
  EXPECT_EQ(with_corrected("900"), Status::pass);
  EXPECT_EQ(with_corrected("4294967295"), Status::error);
}

TEST(SubnetScan, XdrIsReadAndASplitSwitchHasNoKnownFaceplate) {
  const Subnet subnet = must(
      read_subnet_scan({.name = "subnet", .out = "N 00000000000000b1 2 54002 leaf1\nP 129 1 4 5 2 4 16 5\nend\n"}));
  const SubnetNode& node = subnet.nodes.begin()->second;
  EXPECT_EQ(node.ports.at(129).link.speed, Speed{800'000});
  EXPECT_FALSE(node.has_known_faceplate());
}

TEST(SubnetScan, TwoPortsWithOneNeighbourAreNoWrongCable) {
  const ScannedPair pair("", "P 2 1 4 5 2 4 8 5 00000000000000a1 1\n");
  const FabricView view = view_fabric(pair.plan, must(Scope::of(pair.plan, {})), pair.facts, ReadKind::health);
  EXPECT_THAT(view.cabling.differences, IsEmpty());
  EXPECT_EQ(view.cabling.count(CableState::as_planned), 1U);
}

}  // namespace

}  // namespace starctl
