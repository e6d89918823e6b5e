#include "devices/cumulus/nvue.h"
#include "devices/cumulus/nvue_tree.h"
#include "devices/eos/eapi.h"
#include "devices/eos/eos_commit.h"
#include "devices/eos/eos_qos.h"
#include "tests/support/results.h"

// What the vendors' schemas, templates and real switches show, in cases that the stand-in switches do not have.
namespace starctl {
namespace {

using configure::EosCopy;
using configure::NvueTree;

TEST(NvueRanges, AMergedKeyIsExpanded) {
  EXPECT_THAT(nvue_interfaces_in("bond1,swp1-2,5"), ElementsAre("bond1", "swp1", "swp2", "swp5"));
  EXPECT_THAT(nvue_interfaces_in("swp1-2s0-1"), ElementsAre("swp1s0", "swp1s1", "swp2s0", "swp2s1"));
  EXPECT_THAT(nvue_interfaces_in("to-leaf-1"), ElementsAre("to-leaf-1"));
}

TEST(NvuePatches, UnsetsAreSentApartAndOnlyWhatDiffersIsSent) {
  const NvueTree tree =
      must(NvueTree::parse(R"({"interface":{"swp1-2":{"type":"swp","link":{"state":{"down":{}}}}}})"));
  const Setting up = tree.write(
      {}, nlohmann::json::parse(R"({"interface":{"swp2":{"type":"swp","link":{"state":{"up":{},"down":null}}}}})"));
  EXPECT_THAT(must(tree.patches_for({up.command})),
              ElementsAre(R"({"interface":{"swp2":{"link":{"state":{"down":null}}}}})",
                          R"({"interface":{"swp2":{"link":{"state":{"up":{}}}}}})"));
  EXPECT_THAT(must(tree.patches_for({up.command, up.undo})), IsEmpty());
  EXPECT_EQ(error_of(tree.patches_for({"interface Ethernet1"})), "the change was not written for NVUE");
}

TEST(NvuePatches, SomebodysIpv6NeighbourKeepsTheFamily) {
  const NvueTree tree = must(NvueTree::parse(
      R"({"vrf":{"default":{"router":{"bgp":{"neighbor":{"swp9":{"address-family":{"ipv6-unicast":{"enable":"on"}}}}}}}}})"));
  EXPECT_THAT(tree.dependents_of({.name = "bgp.ipv6", .command = "{}", .undo = "{}"}),
              ElementsAre("the BGP neighbour swp9"));
  EXPECT_THAT(tree.dependents_of({.name = "bgp.ipv4", .command = "{}", .undo = "{}"}), IsEmpty());
}

const std::string kNewerInterfaces = R"({
  "swp1s0":{"ipv4":{"address":{}},"link":{"oper-status":"up"},"counters":{"link":{"carrier-transitions":3}}},
  "swp1s1":{"ipv6":{"address":{"2001:db8::/127":{}}},"link":{"oper-status":"up"}},
  "swp2":{"link":{"admin-status":"down","oper-status":"down"}}})";

TEST(NvueReleases, CountersAndThePhyMovedIn515) {
  EXPECT_THAT(nvue_port_resources(ReadKind::fec, kNewerInterfaces),
              ElementsAre("interface/swp1s0/counters", "interface/swp1s0/link/phy/health", "platform/transceiver/swp1",
                          "interface/swp1s1/counters", "interface/swp1s1/link/phy/health"));
  EXPECT_THAT(nvue_port_resources(ReadKind::fec, R"({"swp1":{"link":{"oper-status":"up","stats":{}}}})"),
              ElementsAre("interface/swp1/link/phy-detail", "platform/transceiver/swp1"));
}

TEST(NvueReleases, ANewerSwitchShowsItsCountersSessionsAndEachLegsOptics) {
  const auto channel = [](int number) {
    return fmt::format(
        R"("channel-{0}":{{"rx-power":{{"power":"1 mW / -{0} dBm"}},"tx-power":{{"power":"1 mW / 0 dBm"}}}})", number);
  };
  const PortTable table = must(nvue_ports(
      {{.name = "interface", .out = kNewerInterfaces},
       {.name = "interface/swp1s0/counters", .out = R"({"in-errors":7})"},
       {.name = "platform/transceiver/swp1",
        .out = fmt::format(R"({{"channel":{{{},{},{},{}}}}})", channel(1), channel(2), channel(3), channel(4))},
       {.name = "vrf/default/router/bgp/neighbor",
        .out = R"({"swp1s0":{"state":"enabled","session-state":"established"},"swp2":{"state":"enabled"}})"}}));
  EXPECT_EQ(table.find("swp1s0")->counter(LinkCounter::errors)->total, 7U);
  EXPECT_EQ(table.find("swp1s0")->counter(LinkCounter::flaps)->total, 3U);
  EXPECT_EQ(table.find("swp1s1")->ipv6_addresses.size(), 1U);
  EXPECT_THAT(table.find("swp1s1")->optics.value_or(OpticalModule{}).received_dbm, ElementsAre(-3, -4));
  ASSERT_EQ(table.bgp.or_empty().size(), 2U);
  EXPECT_TRUE(table.bgp->front().is_up());
  EXPECT_EQ(table.bgp->back().state, "");
}

TEST(Eapi, TwoCommandsAreAskedInALaterRevision) {
  EXPECT_THAT(eapi_request({"show interfaces phy detail"}),
              HasSubstr(R"({"cmd":"show interfaces phy detail","revision":2})"));
  EXPECT_THAT(eapi_request({"show priority-flow-control counters"}), HasSubstr(R"("revision":3)"));
  EXPECT_THAT(eapi_request({R"(description "a\b")"}), HasSubstr(R"(["description \"a\\b\""])"));
}

const std::string kEosConfiguration = R"(! device: leaf1
username admin secret sha512 hidden
banner motd
ip routing
EOF
qos map dscp 40 41 to traffic-class 3
qos profile ROCE
   priority-flow-control on
   priority-flow-control priority 3 no-drop
   !
   uc-tx-queue 3
      random-detect ecn minimum-threshold 2 kbytes maximum-threshold 1 mbytes max-mark-probability 100 weight 0
interface Ethernet1/1
   speed forced 25gfull
   no switchport
   ip ospf authentication-key 7 hidden
   service-profile ROCE
interface Ethernet1/5
   tx-queue 3
      random-detect ecn minimum-threshold 320 segments maximum-threshold 320 segments
interface Ethernet2/1
ip routing vrf MGMT
router bgp 65001
   maximum-paths 64 ecmp 64
   neighbor 198.18.0.1 remote-as 65002
   neighbor 198.18.0.1 maximum-routes 12000
   neighbor 198.18.0.3 remote-as 65002
   neighbor 198.18.0.3 password 7 hidden
   neighbor interface Et1/1-2/1 peer-group P remote-as 7
   network 198.18.9.0/24
end
)";

TEST(EosConfiguration, AStatementIsFoundHoweverEosShowsIt) {
  const EosCopy copy(kEosConfiguration);
  for (const char* command : {"interface Ethernet1/1\n speed 25g", "interface Ethernet2/1\n switchport",
                              "qos map dscp 41 to traffic-class 3", "router bgp 65001\n maximum-paths 64",
                              "router bgp 65001\n neighbor interface Ethernet1/5 peer-group P remote-as 7",
                              "router bgp 65001\n address-family ipv4\n  network 198.18.9.0/24", "no ip routing"})
    EXPECT_TRUE(copy.holds(command)) << command;
  for (const char* command :
       {"interface Ethernet1/1\n speed 100g-4", "interface Ethernet1/1\n switchport", "ip routing",
        "router bgp 65001\n maximum-paths 6", "interface Ethernet1/1\n default speed"})
    EXPECT_FALSE(copy.holds(command)) << command;
}

TEST(EosConfiguration, OnlySomebodyElsesLineKeepsANeighbour) {
  const auto dependents = [](const char* peer) {
    return EosCopy(kEosConfiguration)
        .dependents_of({.command = fmt::format("router bgp 65001\n neighbor {} remote-as 65002", peer),
                        .undo = fmt::format("router bgp 65001\n no neighbor {}", peer)});
  };
  EXPECT_THAT(dependents("198.18.0.1"), IsEmpty());
  EXPECT_THAT(dependents("198.18.0.3"), ElementsAre("`neighbor 198.18.0.3 password`"));
}

TEST(EosConfiguration, QosIsReadThroughAProfileAndNoSecretIsKept) {
  const std::string kept = eos_qos_lines(kEosConfiguration);
  EXPECT_THAT(kept, Not(HasSubstr("hidden")));
  const EosSection config = parse_running_config(kept);
  const PortQos routed = eos_port_qos(config, "Ethernet1/1");
  EXPECT_EQ(routed.pfc, Priorities{3});
  EXPECT_EQ(routed.watchdog, false);
  EXPECT_EQ(routed.ecn, (std::map<std::uint64_t, EcnThresholds>{{3, {{2048}, {1048576}}}}));
  for (const auto& [dscp, priority] : {std::pair(0, 1), {8, 0}, {26, 3}, {41, 3}, {48, 6}})
    EXPECT_EQ(routed.dscp.value_or(DscpMap()).at(dscp), priority);
  const PortQos switched = eos_port_qos(config, "Ethernet1/5");
  EXPECT_EQ(switched.dscp, DscpMap());
  EXPECT_FALSE(switched.ecn);
}

}  // namespace
}  // namespace starctl
