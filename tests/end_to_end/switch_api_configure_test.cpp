#include <yaml-cpp/yaml.h>

#include <filesystem>

#include "core/os/files.h"
#include "core/text.h"
#include "tests/support/cumulus_switch.h"
#include "tests/support/mock_eos.h"
#include "tests/support/mock_nvue.h"
#include "tests/support/report.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

enum class Underlay : std::uint8_t { ipv4, ipv6, unnumbered };

// A leaf and a spine, both new. The leaf's first cage is split for two hosts, and two cables join the switches.
class ApiConfigure : public testing::Test {
 protected:
  void SetUp() override { write_program("ssh", "exit 255"); }

  void write_program(const std::string& name, const std::string& body) {
    std::filesystem::permissions(scratch_.write("bin/" + name, "#!/bin/sh\n" + body + "\n"),
                                 std::filesystem::perms::owner_all);
  }

  static bool is_eos(const MockSwitch& mock) { return dynamic_cast<const MockEos*>(&mock) != nullptr; }
  static std::string port_of(const MockSwitch& mock, int cage) {
    return is_eos(mock) ? fmt::format("Ethernet{}/1", cage) : fmt::format("swp{}", cage);
  }

  // A spine that has its name needs no edit before the leaf's.
  static void name_by_hand(MockSwitch& spine) {
    spine.change_by_hand(is_eos(spine) ? "hostname spine1" : R"({"system":{"hostname":"spine1"}})");
  }

  void plan(MockSwitch& leaf, MockSwitch& spine, Underlay underlay = Underlay::ipv4, int first_network = 0) {
    const auto address = [&](int network, int end) {
      return underlay == Underlay::ipv6 ? fmt::format("2001:db8:{}::{}/127", network + 1, end + 2)
                                        : fmt::format("198.18.{}.{}/31", network, end);
    };
    std::string sheet = "a_device,a_port,b_device,b_port,a_address,b_address,speed,label\n";
    for (int leg = 0; leg < 2; ++leg) {
      const std::string port = is_eos(leaf) ? fmt::format("Ethernet1/{}", 1 + 4 * leg) : fmt::format("swp1s{}", leg);
      leaf.face_host(port, fmt::format("gpu{}", leg + 1), "rail0");
      sheet += fmt::format("leaf1,{},gpu{},rail0,{},{},400G,\"H{} \"\"a\"\"\"\n", port, leg + 1, address(10 + leg, 0),
                           address(10 + leg, 1), leg);
      leaf.cable(port_of(leaf, 2 + leg), spine, port_of(spine, 1 + leg));
      const int network = first_network + leg;
      sheet +=
          fmt::format("leaf1,{},spine1,{},{},800G,U{}\n", port_of(leaf, 2 + leg), port_of(spine, 1 + leg),
                      underlay == Underlay::unnumbered ? "," : address(network, 0) + "," + address(network, 1), leg);
    }
    const auto entry = [](const MockSwitch& mock, const char* role, int number, const std::string& more) {
      return fmt::format(
          "  - {{names: {}, role: {}, os: {}, address: 127.0.0.1, user: admin, api_port: {}, api_ca: {}, asn: {}, "
          "loopback: 198.19.0.{}{}}}\n",
          mock.name(), role, is_eos(mock) ? "eos" : "cumulus", mock.api().port(), mock.api().certificate(),
          65000 + number, number, more);
    };
    scratch_.write("cables.csv", sheet);
    scratch_.write(
        "cluster.yaml",
        fmt::format(
            "version: 1\nhosts:\n  - {{names: 'gpu[1-2]', os: none}}\nswitches:\n{}{}planes:\n  p: {{transport: "
            "roce, cables: cables.csv, mtu: 9000, fec: rs, qos: lossless{}}}\n",
            entry(leaf, "leaf", 1, fmt::format(", breakout: {{{}: 2x400G}}", port_of(leaf, 1))),
            entry(spine, "spine", 2, ""), underlay == Underlay::unnumbered ? ", bgp: unnumbered" : ""));
  }

  Report starctl(const Words& command) const {
    return Report(
        run(Words{"env", fmt::format("STARCTL_SWITCH_PASSWORD={}", ApiServer::kPassword),
                  fmt::format("PATH={}:{}{}", scratch_ / "bin", more_programs_, environment_value("PATH")), kStarctl} +
            command +
            Words{"--via", "ssh", "--json", "-i", scratch_ / "cluster.yaml", "-F", "none", "--state-dir",
                  scratch_ / "state"}));
  }
  Report apply() const { return starctl({"configure", "apply", "--apply", "--revert-after", "3s"}); }
  Report roll_back() const { return starctl({"configure", "rollback", "--apply"}); }

  void expect_brought_up_and_restored(MockSwitch& leaf, MockSwitch& spine, Underlay underlay, const Words& leaf_has) {
    plan(leaf, spine, underlay);
    const std::string factory = leaf.running() + spine.running();
    const Report applied = apply();
    ASSERT_EQ(applied.status(), 0) << applied;
    EXPECT_EQ(leaf.established_sessions(), 2U);
    for (const auto& line : leaf_has) EXPECT_THAT(leaf.running(), HasSubstr(line));
    EXPECT_EQ(leaf.saved() + spine.saved(), leaf.running() + spine.running());
    EXPECT_EQ(starctl({"configure", "plan"}).at("/changes"), "[]");

    const Report links = starctl({"probe", "links", "--sample", "50ms"});
    EXPECT_THAT(links.findings("*", Status::fail), IsEmpty());
    EXPECT_THAT(links.findings("*", Status::error), IsEmpty());
    for (const char* check : {"bgp.sessions", "qos.pfc", "qos.watchdog", "switch.fans"})
      EXPECT_THAT(links.devices(check, Status::pass), HasSubstr("leaf1")) << check;

    const Report undone = roll_back();
    EXPECT_EQ(undone.status(), 0) << undone;
    EXPECT_EQ(leaf.running() + spine.running(), factory);
    EXPECT_EQ(leaf.saved() + spine.saved(), factory);
  }

  void expect_reverted_by_the_switch(MockSwitch& leaf, MockSwitch& spine) {
    plan(leaf, spine);
    name_by_hand(spine);
    const std::string factory = leaf.running();
    leaf.lose_contact_at_next_commit();
    const Report report = apply();
    EXPECT_EQ(report.status(), 1) << report;
    EXPECT_EQ(report.at("/devices/0/state"), "reverted");
    EXPECT_EQ(leaf.running(), factory);
    EXPECT_EQ(leaf.saved(), factory);
  }

  Scratch scratch_;
  std::string more_programs_;
};

TEST_F(ApiConfigure, CumulusWithIpv4) {
  MockNvue leaf("leaf1", 11);
  MockNvue spine("spine1", 16);
  leaf.leave_pending(R"({"system":{"hostname":"pending"}})");
  expect_brought_up_and_restored(leaf, spine, Underlay::ipv4,
                                 {"swp1 link breakout 2x", "swp1s1 ip address 198.18.11.0/31", "network 198.18.11.0/31",
                                  "network 198.19.0.1/32", R"(aspath-ignore "on")", R"(hostname "leaf1")"});
}

TEST_F(ApiConfigure, EosWithIpv4) {
  MockEos leaf("leaf1");
  MockEos spine("spine1");
  leaf.leave_pending("theirs");
  expect_brought_up_and_restored(
      leaf, spine, Underlay::ipv4,
      {"speed 400g-4", "description H0 _a_ gpu1:rail0", "mtu 9000", "maximum-paths 64", "network 198.18.11.0/31"});
  EXPECT_EQ(leaf.pending_sessions(), 1U);
}

TEST_F(ApiConfigure, CumulusUnderEosWithIpv6) {
  MockNvue leaf("leaf1", 16);
  MockEos spine("spine1");
  expect_brought_up_and_restored(leaf, spine, Underlay::ipv6, {"ipv6-unicast network 2001:db8:12::2/127"});
}

TEST_F(ApiConfigure, EosUnderCumulusUnnumbered) {
  MockEos leaf("leaf1");
  MockNvue spine("spine1", 14);
  expect_brought_up_and_restored(leaf, spine, Underlay::unnumbered, {"next-hop address-family ipv6 originate"});
}

TEST_F(ApiConfigure, NvueRevertsWhatIsNotConfirmed) {
  MockNvue leaf("leaf1", 16);
  MockNvue spine("spine1", 16);
  expect_reverted_by_the_switch(leaf, spine);
}

TEST_F(ApiConfigure, EosRevertsWhatIsNotConfirmed) {
  MockEos leaf("leaf1");
  MockEos spine("spine1");
  expect_reverted_by_the_switch(leaf, spine);
}

TEST_F(ApiConfigure, AWaveWhoseSessionsStayDownIsRevertedAndNeverSaved) {
  MockNvue leaf("leaf1", 16);
  MockEos spine("spine1");
  plan(leaf, spine);
  // Both cables are in other ports of the spine.
  leaf.cable("swp2", spine, "Ethernet3/1");
  leaf.cable("swp3", spine, "Ethernet4/1");
  const Report report = apply();
  EXPECT_EQ(report.status(), 1) << report;
  EXPECT_THAT(report.ran().out, HasSubstr("none of its 2 new BGP sessions came up"));
  EXPECT_THAT(leaf.running() + leaf.saved(), Not(HasSubstr("bgp")));
}

TEST_F(ApiConfigure, ACommandThatEosRefusesChangesNothing) {
  MockEos leaf("leaf1");
  MockEos spine("spine1");
  plan(leaf, spine);
  name_by_hand(spine);
  const std::string factory = spine.running();
  spine.refuse("priority-flow-control on");
  const Report report = apply();
  EXPECT_EQ(report.status(), 1);
  EXPECT_THAT(report.ran().out, HasSubstr("'priority-flow-control on' failed"));
  EXPECT_EQ(spine.running(), factory);
  EXPECT_EQ(spine.pending_sessions(), 0U);
}

TEST_F(ApiConfigure, SomebodysUnconfirmedCommitIsNeitherJoinedNorSaved) {
  MockEos leaf("leaf1");
  MockEos spine("spine1");
  plan(leaf, spine);
  name_by_hand(spine);
  leaf.leave_pending("theirs");
  leaf.commit_with_timer("theirs");
  const std::string before = leaf.running();
  EXPECT_THAT(apply().at("/devices/0/note"), HasSubstr("session theirs is waiting for its confirmation"));
  EXPECT_EQ(leaf.running(), before);
  EXPECT_THAT(leaf.saved(), Not(HasSubstr("hostname pending")));
}

TEST_F(ApiConfigure, NothingIsQueuedBehindSomebodysPrompt) {
  MockNvue leaf("leaf1", 16);
  MockEos spine("spine1");
  plan(leaf, spine);
  leaf.leave_pending(R"({"system":{"hostname":"theirs"}})");
  leaf.leave_at_prompt();
  const Report report = starctl({"configure", "apply", "--apply", "--hosts", "leaf1", "--timeout", "2s"});
  EXPECT_EQ(report.status(), 1) << report;
  EXPECT_THAT(report.ran().out, HasSubstr("NVUE is still applying revision 1"));
}

TEST_F(ApiConfigure, EosIsNotChangedDuringZeroTouchProvisioning) {
  MockEos leaf("leaf1");
  MockEos spine("spine1");
  plan(leaf, spine);
  leaf.start_zero_touch();
  const Report report = apply();
  EXPECT_EQ(report.status(), 1) << report;
  EXPECT_THAT(report.ran().out, HasSubstr("zerotouch cancel"));
  EXPECT_EQ(leaf.running(), leaf.saved());
}

TEST_F(ApiConfigure, EosKeepsTheLanesOfAPortThatIsNotInThePlan) {
  MockEos leaf("leaf1");
  MockEos spine("spine1");
  plan(leaf, spine);
  // The plan has two legs in the first cage, and one port of 800G in the second.
  leaf.change_by_hand(
      "interface Ethernet1/1\n   speed 200g-2\ninterface Ethernet1/3\n   switchport access vlan 7\n"
      "interface Ethernet2/1\n   speed 400g-4");
  const Report report = starctl({"configure", "plan", "--hosts", "leaf1"});
  EXPECT_THAT(report.ran().out, HasSubstr("it would remove Ethernet1/3"));
  EXPECT_THAT(report.ran().out, HasSubstr("give the switch a `breakout`, such as 1x800G"));
  starctl({"configure", "apply", "--apply", "--hosts", "leaf1"});
  EXPECT_THAT(leaf.running(), HasSubstr("interface Ethernet1/3\n   switchport access vlan 7"));
}

TEST_F(ApiConfigure, CumulusProposesTheBreakoutThatThePlanLacks) {
  MockNvue leaf("leaf1", 16);
  MockNvue spine("spine1", 16);
  plan(leaf, spine);
  const std::string breakout = "breakout: {swp1: 2x400G}";
  scratch_.write("cluster.yaml", replace_all(contents_of(scratch_ / "cluster.yaml"), ", " + breakout, ""));
  EXPECT_THAT(starctl({"configure", "plan", "--hosts", "leaf1"}).ran().out, HasSubstr(breakout));
}

TEST_F(ApiConfigure, ARollbackKeepsLaterChanges) {
  MockEos leaf("leaf1");
  MockNvue spine("spine1", 16);
  plan(leaf, spine);
  ASSERT_EQ(apply().status(), 0);
  leaf.change_by_hand(
      "interface Ethernet3/1\n   mtu 9100\nip route 192.0.2.0/24 198.18.10.1\nrouter bgp 65001\n   neighbor 192.0.2.9 "
      "remote-as 7");
  spine.change_by_hand(R"({"interface":{"swp2":{"description":"theirs"}},
      "vrf":{"default":{"router":{"bgp":{"neighbor":{"198.18.0.9":{"type":"numbered","remote-as":7}}},
      "static":{"192.0.2.0/24":{"via":{"198.18.0.0":{}}}}}}}})");
  const Report report = roll_back();
  EXPECT_EQ(report.status(), 3) << report;
  for (const char* line : {"mtu 9100", "ip address 198.18.10.0/31", "no switchport", "ip routing", "neighbor 192.0.2.9",
                           "speed 400g-4", "ip address 198.19.0.1/32"})
    EXPECT_THAT(leaf.running(), HasSubstr(line));
  for (const char* line : {"198.18.11.0", "neighbor 198.18.0.1", "priority-flow-control", "mtu 9000"})
    EXPECT_THAT(leaf.running(), Not(HasSubstr(line)));
  for (const char* line :
       {R"(swp2 description "theirs")", "swp1 ipv4 address", "neighbor 198.18.0.9", "autonomous-system"})
    EXPECT_THAT(spine.running(), HasSubstr(line));
  for (const char* line : {"swp2 ipv4 address", "neighbor 198.18.1.0", "qos"})
    EXPECT_THAT(spine.running(), Not(HasSubstr(line)));
}

TEST_F(ApiConfigure, NewAddressesReplaceTheOldPeers) {
  MockEos leaf("leaf1");
  MockNvue spine("spine1", 16);
  plan(leaf, spine);
  ASSERT_EQ(apply().status(), 0);
  const std::string before = leaf.running() + spine.running();
  plan(leaf, spine, Underlay::ipv4, 4);
  const Report report = apply();
  ASSERT_EQ(report.status(), 0) << report;
  EXPECT_EQ(leaf.established_sessions(), 2U);
  EXPECT_THAT(leaf.running() + spine.running(), Not(HasSubstr("198.18.0.")));
  EXPECT_EQ(roll_back().status(), 0);
  EXPECT_EQ(leaf.running() + spine.running(), before);
}

TEST_F(ApiConfigure, ACumulusSwitchThatIsManagedByFilesIsNotWiped) {
  MockNvue leaf("leaf1", 16);
  MockNvue spine("spine1", 16);
  plan(leaf, spine);
  spine.edit_files_by_hand("192.0.2.1/31");
  const Report visible = starctl({"configure", "apply", "--apply", "--hosts", "spine1"});
  EXPECT_EQ(visible.status(), 3) << visible;
  EXPECT_THAT(visible.ran().out, HasSubstr("192.0.2.1/31 of swp4 is configured outside NVUE"));
  EXPECT_TRUE(spine.has_edited_files());

  // Only NVUE's warning shows this edit.
  leaf.edit_files_by_hand();
  const Report warned = apply();
  EXPECT_EQ(warned.status(), 1);
  EXPECT_THAT(warned.ran().out, HasSubstr("/etc/network/interfaces"));
  EXPECT_TRUE(leaf.has_edited_files());
}

TEST_F(ApiConfigure, FactoryFilesMayBeReplacedUnlessTheyHoldTheManagementAddress) {
  MockNvue leaf("leaf1", 11);
  MockEos spine("spine1");
  plan(leaf, spine);
  const CumulusSwitch shell;
  std::filesystem::remove(scratch_ / "bin/ssh");
  more_programs_ = shell.program_dir() + ":";
  const auto write_files = [&](const std::string& eth0, const std::string& routing = "") {
    write_program("cat", fmt::format(R"(case $1 in
  /etc/frr/frr.conf) printf 'log syslog informational\nvrf mgmt\n{}exit-vrf\n' ;;
  /etc/network/interfaces) printf 'iface lo inet loopback\niface mgmt\n  address 127.0.0.1/8\niface eth0{}\n' ;;
  *) exec /bin/cat "$@" ;;
esac)",
                                     routing, eth0));
  };
  leaf.edit_files_by_hand();
  write_files(R"(\n  address 192.0.2.7/24)");
  EXPECT_EQ(apply().status(), 1);
  EXPECT_TRUE(leaf.has_edited_files());
  write_files(R"( inet dhcp\n  gateway 192.0.2.1)");
  EXPECT_EQ(apply().status(), 1);
  write_files(" inet dhcp", R"( ip route 0.0.0.0/0 192.0.2.1\n)");
  EXPECT_EQ(apply().status(), 1);
  EXPECT_TRUE(leaf.has_edited_files());
  write_files(" inet dhcp");
  leaf.edit_files_by_hand("", "/etc/snmp/snmpd.conf");
  EXPECT_THAT(apply().ran().out, HasSubstr("/etc/snmp/snmpd.conf"));
  EXPECT_TRUE(leaf.has_edited_files());
  leaf.edit_files_by_hand();
  const Report report = apply();
  EXPECT_EQ(report.status(), 0) << report;
}

TEST_F(ApiConfigure, PlanWritesEachVendorsOwnForm) {
  MockEos leaf("leaf1");
  MockNvue spine("spine1", 16);
  plan(leaf, spine);
  leaf.change_by_hand("interface Ethernet1/1\n   speed 400g-4");
  starctl({"configure", "plan", "-o", scratch_ / "out"});
  const YAML::Node patch = YAML::LoadFile(scratch_ / "out/spine1/nvue.yaml");
  EXPECT_EQ(patch[0]["set"]["vrf"]["default"]["router"]["bgp"]["neighbor"]["198.18.0.0"]["remote-as"].as<int>(), 65001);
  leaf.change_by_hand(contents_of(scratch_ / "out/leaf1/eos.cfg"));
  EXPECT_EQ(starctl({"configure", "plan", "--hosts", "leaf1"}).at("/changes"), "[]");
}

TEST_F(ApiConfigure, BringupChecksTheCablingAndThenRoutes) {
  MockNvue leaf("leaf1", 16);
  MockEos spine("spine1");
  plan(leaf, spine);
  leaf.face_host("swp1s0", "gpu2", "rail0");
  leaf.face_host("swp1s1", "gpu1", "rail0");
  const Report report = starctl({"bringup", "--apply", "--listen", "1ms"});
  EXPECT_EQ(report.status(), 1) << report;
  EXPECT_THAT(report.findings("cabling.plan", Status::fail), Not(IsEmpty()));
  EXPECT_THAT(leaf.running(), HasSubstr("swp1s1 link state up"));
  EXPECT_THAT(leaf.running() + spine.running(), Not(HasSubstr("198.18.")));

  plan(leaf, spine);
  const Report accepted = starctl({"bringup", "--apply", "--listen", "1ms", "--sample", "50ms"});
  EXPECT_EQ(accepted.devices("bgp.sessions", Status::pass), "leaf1,spine1") << accepted;
  EXPECT_THAT(accepted.findings("*", Status::fail), IsEmpty());
  EXPECT_THAT(accepted.findings("cabling.*", Status::error), IsEmpty());
}

TEST_F(ApiConfigure, TiersThatShareAHashSeedGetDifferentOnes) {
  MockEos leaf("leaf1");
  MockEos spine("spine1");
  plan(leaf, spine);
  ASSERT_EQ(apply().status(), 0);
  EXPECT_THAT(spine.running(), HasSubstr("ip load-sharing trident 1"));
  EXPECT_THAT(leaf.running(), Not(HasSubstr("load-sharing")));

  MockNvue other_leaf("leaf1", 16);
  MockNvue other_spine("spine1", 16);
  plan(other_leaf, other_spine);
  for (MockNvue* each : {&other_leaf, &other_spine})
    each->change_by_hand(R"({"system":{"forwarding":{"hash-seed":50}}})");
  ASSERT_EQ(apply().status(), 0);
  EXPECT_THAT(other_spine.running(), Not(HasSubstr("hash-seed")));
}

}  // namespace
}  // namespace starctl
