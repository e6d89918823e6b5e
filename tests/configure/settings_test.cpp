#include "configure/affected_hosts.h"
#include "configure/waves.h"
#include "core/escape.h"
#include "inventory/writer.h"
#include "tests/configure/invented_devices.h"

namespace starctl::configure {
namespace {

TEST(Settings, LegsWithOneAddressAreBondedAndThoseWithTheirOwnAreRouted) {
  const std::vector<Interface> members = {{"a", LinkState::up, {}, 9000}, {"b", LinkState::up, {}, 9000}};
  InventedDevices bonded(", bonds: {bond0: [a, b]}", ", os: none", ", mtu: 9000",
                         "h,a,leaf,1,10.0.0.1/31\nh,b,leaf,2,\n");
  const DevicePlan plan = bonded.of_host(members);
  EXPECT_THAT(due_names(plan), ElementsAre("bond0.legs", "bond0.mtu", "bond0.address", "bond0.routes"));
  EXPECT_THAT(setting_named(plan, "bond0.legs").undo, HasSubstr("ip link del dev bond0"));
  InventedDevices routed(", bonds: {bond0: [a, b]}", ", os: none", "",
                         "h,a,leaf,1,10.0.0.1/31\nh,b,leaf,2,10.0.0.3/31\n");
  EXPECT_THAT(due_names(routed.of_host(members)), AllOf(Contains("b.address"), Not(Contains("bond0.legs"))));
}

TEST(Settings, ALinuxSwitchsCageIsSplitAndItsPortsSetWithAWayBack) {
  InventedDevices devices("", ", os: linux, breakout: {swp1: 2x200G}", ", speed: 200G, fec: rs",
                          "h,a,leaf,swp1s0,\nh,b,leaf,swp2,\n");
  const DevicePlan plan = devices.of_leaf({{"swp1"}, {.name = "swp2", .speed = Speed{100'000}, .fec = Fec::none}},
                                          {{"ethtool swp2", "\tAuto-negotiation: on\n"},
                                           {"ethtool --show-fec swp2", "Supported/Configured FEC encodings: Auto\n"}});
  EXPECT_THAT(due_names(plan), ElementsAre("swp1.breakout", "swp2.speed", "swp2.fec"));
  EXPECT_THAT(setting_named(plan, "swp1.breakout").command, HasSubstr("devlink port split swp1 count 2"));
  EXPECT_EQ(setting_named(plan, "swp2.speed").undo, "ethtool -s swp2 autoneg on");
  EXPECT_EQ(setting_named(plan, "swp2.fec").undo, "ethtool --set-fec swp2 encoding auto");
  EXPECT_THAT(write_cluster_file(devices.inventory()), AllOf(HasSubstr("swp1: "), HasSubstr("fec: rs")));
}

TEST(Settings, ACageIsNotSplitUnderALoginOrAnIsolatedPort) {
  InventedDevices bare("", ", os: linux, breakout: {swp1: 4x100G}", "", "h,a,leaf,swp1s1,\n");
  InventedDevices sonic("", ", os: sonic, breakout: {Ethernet8: 4x100G}", "", "h,a,leaf,Ethernet12,\n");
  const std::map<std::string, std::string> answers = {
      {"version", "release: '202405'\n"},
      {"platform", R"({"interfaces": {"Ethernet8": {"breakout_modes": {"2x200G": [], "4x100G": []}}}})"},
      {"BREAKOUT_CFG",
       R"({"BREAKOUT_CFG|Ethernet8": {"value": {"brkout_mode": "2x200G"}}, "BREAKOUT_CFG|Ethernet16": {"value": {"brkout_mode": "1x400G"}}})"}};
  for (const auto& [devices, cage, within, beyond] : {std::tuple(&bare, "swp1.breakout", "swp1s1", "swp10"),
                                                      {&sonic, "Ethernet8.breakout", "Ethernet12", "Ethernet16"}}) {
    const std::vector<LinkPort> ports = {{"swp1s0"}, {within}};
    devices->login_ports = {beyond, "eth0"};
    EXPECT_EQ(setting_named(devices->of_leaf(ports, answers), cage).obstacle, "");
    devices->login_ports = {within};
    EXPECT_THAT(setting_named(devices->of_leaf(ports, answers), cage).obstacle, HasSubstr("own login"));
    devices->login_ports = {};
    devices->isolated = {CableId{0}};
    EXPECT_THAT(due_names(devices->of_leaf(ports, answers)), Not(Contains(cage)));
  }
}

TEST(Settings, AnotherSystemsDifferencesAreListedAndNotApplied) {
  const DevicePlan plan = InventedDevices("", ", os: eos", ", mtu: 9000", "h,a,leaf,Ethernet1,\n")
                              .of_leaf({{.name = "Ethernet1", .mtu = 1500}});
  EXPECT_FALSE(setting_named(plan, "Ethernet1.mtu").matches);
  EXPECT_EQ(setting_named(plan, "Ethernet1.mtu").obstacle,
            "starctl configures eos through its API, which needs the switch password");
}

TEST(Settings, SonicsTablesFollowItsReleaseAndLeaveTheSitesMapsAlone) {
  InventedDevices devices("", ", os: sonic", ", qos: lossless, dscp: 24", "h,a,leaf,Ethernet0,\n");
  const auto planned_on = [&](const std::string& release, const std::string& metadata) {
    return devices.of_leaf(
        {{"Ethernet0"}},
        {{"version", fmt::format("release: '{}'\n", release)},
         {"DEVICE_METADATA", R"({"DEVICE_METADATA|localhost": {"value": {)" + metadata + "}}}"},
         {"PORT_QOS_MAP", R"({"PORT_QOS_MAP|global": {"value": {"dscp_to_tc_map": "[DSCP_TO_TC_MAP|AZURE]"}}})"},
         {"*_TO_*_MAP", R"({"DSCP_TO_TC_MAP|AZURE": {"value": {"46": "5"}}})"}});
  };
  const DevicePlan old = planned_on("202012", "");
  EXPECT_THAT(setting_named(old, "Ethernet0.dscp.24").command, HasSubstr("'[DSCP_TO_TC_MAP|STARCTL_24_3_AZURE]'"));
  EXPECT_THAT(setting_named(old, "qos.dscp_to_tc_map.STARCTL_24_3_AZURE").command,
              AllOf(HasSubstr(" 46 5 "), HasSubstr(" 24 3 ")));
  EXPECT_THAT(setting_named(old, "Ethernet0.pfc").obstacle, HasSubstr("no buffer pools"));
  EXPECT_THAT(due_names(old), Not(Contains("default_buffers")));
  EXPECT_THAT(setting_named(planned_on("202405", ""), "Ethernet0.dscp.24").command,
              HasSubstr("dscp_to_tc_map STARCTL_24_3_AZURE"));
  for (const DevicePlan& unknown :
       {planned_on("none", ""), planned_on("202405", R"("frr_mgmt_framework_config": "true")"),
        planned_on("202405", R"("docker_routing_config_mode": "new")")}) {
    EXPECT_THAT(unknown.due(), IsEmpty());
    EXPECT_NE(unknown.unknown_system, "");
  }
}

TEST(Settings, ASessionThatOnlySonicsCacheStillShowsDoesNotKeepItsAsn) {
  InventedDevices devices("", ", os: sonic, asn: 65001, loopback: 10.1.0.1", "", "h,a,leaf,Ethernet0,\n");
  devices.sessions = {{"10.0.0.1", "Established"}};
  const auto obstacle_with = [&](const std::string& frr) {
    const auto plan = devices.of_leaf({{"Ethernet0"}}, {{"version", "release: '202405'\n"}, {"frr config", frr}});
    return setting_named(plan, "bgp.asn").obstacle;
  };
  EXPECT_EQ(obstacle_with("!\n"), "");
  EXPECT_THAT(obstacle_with("router bgp 65100\n neighbor 10.0.0.1 remote-as 65200\n"), HasSubstr("it has sessions"));
}

const std::string kSpine = ", {names: spine, role: spine, os: linux, asn: 65000}";

TEST(Settings, APeerIsActivatedWhereFrrDoesNotDoSoByItself) {
  InventedDevices devices("", ", os: linux, asn: 65001", "", "leaf,swp1,spine,swp1,10.0.0.0/31,10.0.0.1/31\n", kSpine);
  const auto is_due_with = [&](const std::string& lines) {
    return setting_named(
               devices.of_leaf({{"swp1"}}, {{"frr daemons", "bgpd"}, {"frr config", "router bgp 65001\n" + lines}}),
               "swp1.bgp_ipv4")
        .is_due();
  };
  const std::string family = " address-family ipv4 unicast\n";
  EXPECT_FALSE(is_due_with(" neighbor 10.0.0.1 remote-as 65000\n"));
  EXPECT_TRUE(is_due_with(" no bgp default ipv4-unicast\n"));
  EXPECT_TRUE(is_due_with(" neighbor 10.0.0.1 remote-as 65000\n" + family + "  no neighbor 10.0.0.1 activate\n"));
  EXPECT_TRUE(
      is_due_with(" no bgp default ipv4-unicast\n address-family ipv6 unicast\n  neighbor 10.0.0.1 activate\n"));
  EXPECT_FALSE(is_due_with(" no bgp default ipv4-unicast\n neighbor 10.0.0.1 peer-group UP\n" + family +
                           "  neighbor UP activate\n"));
}

TEST(Rollout, AWaveFailsIfBgpDoesNotListThePeerThatItAdded) {
  const Inventory inventory = clos();
  const PortId port = inventory.ports_of(inventory.find_device("spine1").value_or(DeviceId{})).front();
  const DevicePlan before{inventory.device_at(port), "spine1"};
  const Edit edit{.device = "spine1", .token = "", .attempt = "", .settings = {{.name = "p.bgp_peer", .port = port}}};
  DevicePlans latest = {{before.device, before}};
  EXPECT_THAT(problem_after(inventory, before, edit, latest).value_or(""), HasSubstr("BGP lists no session"));
  latest[before.device].sessions[port] = false;
  EXPECT_EQ(problem_after(inventory, before, edit, latest), std::nullopt);
}

TEST(Rollback, ReadsBackTheWordsThatWereQuoted) {
  const std::vector<std::string> words = {"plain", "", "two words", "it's", "a|b", "back\\slash", "two\nlines"};
  std::string command;
  for (const auto& word : words) command += shell_quote(word) + ' ';
  EXPECT_EQ(shell_words_of(command), words);
}

TEST(Rollback, KeepsTheBgpInstanceForAnyLineThatItDidNotWrite) {
  InventedDevices devices("", ", os: linux, asn: 65001", "", "h,a,leaf,swp1,\n");
  const auto applied = devices.of_leaf({{"swp1"}}, {{"frr daemons file", "bgpd=no"}}).due();
  const auto rollback_with = [&](const std::string& more) {
    return devices.rollback(applied, {{"frr daemons", "zebra bgpd"},
                                      {"frr config",
                                       "router bgp 65001\n no bgp ebgp-requires-policy\n"
                                       " bgp bestpath as-path multipath-relax\n" +
                                           more + "exit\n!\n"}});
  };
  EXPECT_THAT(due_names(rollback_with("").plan), ElementsAre("bgp.multipath", "bgp.asn", "bgp.daemon"));
  EXPECT_THAT(rollback_with(" !\n address-family l2vpn evpn\n  advertise-all-vni\n exit-address-family\n").left_alone(),
              ElementsAre("bgp.asn", "bgp.daemon"));
  EXPECT_THAT(rollback_with("exit\nrouter bgp 65001 vrf red\n").left_alone(), Contains("bgp.daemon"));
  EXPECT_THAT(setting_named(rollback_with(" neighbor 10.9.9.9 password hunter2\n").plan, "bgp.asn").obstacle,
              AllOf(HasSubstr("neighbor 10.9.9.9"), Not(HasSubstr("hunter2"))));
}

TEST(Rollback, KeepsTheAddressThroughWhichALaterNeighbourIsReached) {
  InventedDevices devices("", ", os: linux, asn: 65001", "", "leaf,swp1,h,a,10.0.0.1/31\nleaf,swp2,h,b,10.0.0.3/31\n");
  const auto applied = devices.of_leaf({{"swp1"}, {"swp2"}}, {{"frr daemons file", "bgpd=no"}}).due();
  const auto port = [](const char* name, const char* address) {
    return LinkPort{
        .name = name, .mtu = 1500, .addresses = {parse_interface_address(address).value_or(InterfaceAddress{})}};
  };
  devices.of_leaf({port("swp1", "10.0.0.1/31"), port("swp2", "10.0.0.3/31")});
  const RollbackPlan rollback = devices.rollback(
      applied,
      {{"frr daemons", "zebra bgpd"}, {"frr config", "router bgp 65001\n neighbor 10.0.0.2 remote-as 65002\n"}});
  EXPECT_THAT(rollback.left_alone(), ElementsAre("bgp.asn", "bgp.daemon", "swp2.address"));
}

TEST(Rollback, KeepsABondThatAVlanWasPutOn) {
  InventedDevices devices(", bonds: {bond0: [a, b]}", ", os: none", "", "h,a,leaf,1,\nh,b,leaf,2,\n");
  std::vector<Interface> interfaces = {{"a", LinkState::up, {}, 9000}, {"b", LinkState::up, {}, 9000}};
  const auto applied = devices.of_host(interfaces).due();
  for (Interface& member : interfaces) member.master = "bond0";
  interfaces.push_back({"bond0", LinkState::up, {}, 9000});
  EXPECT_THAT(devices.of_host(interfaces).due(), IsEmpty());
  EXPECT_THAT(due_names(devices.rollback(applied, {}).plan), ElementsAre("bond0.legs"));
  const RollbackPlan kept = devices.rollback(applied, {{"links", R"([{"ifname": "bond0.7", "link": "bond0"}])"}});
  EXPECT_THAT(setting_named(kept.plan, "bond0.legs").obstacle, HasSubstr("the interface bond0.7"));
  EXPECT_THAT(kept.still_needed, ElementsAre("bond0.legs"));
}

TEST(Rollback, KeepsASonicMapThatAnotherPortHasComeToUse) {
  InventedDevices devices("", ", os: sonic", ", qos: lossy", "h,a,leaf,Ethernet0,\n");
  std::map<std::string, std::string> answers = {{"version", "release: '202405'\n"}};
  const auto applied = devices.of_leaf({{"Ethernet0"}}, answers).due();
  EXPECT_THAT(devices.rollback(applied, answers).left_alone(), IsEmpty());
  answers["QUEUE"] = R"({"QUEUE|Ethernet8|3": {"value": {"wred_profile": "STARCTL"}}})";
  EXPECT_THAT(devices.rollback(applied, answers).left_alone(), Contains("qos.wred_profile.STARCTL"));
  answers["QUEUE"] = R"({"QUEUE|Ethernet0|3": {"value": {"wred_profile": "SITE"}}})";
  const RollbackPlan changed = devices.rollback(applied, answers);
  EXPECT_THAT(changed.left_alone(), ElementsAre("Ethernet0.ecn"));
  EXPECT_EQ(setting_named(changed.plan, "Ethernet0.ecn").from, "wred_profile SITE");
}

TEST(Settings, RoutingKeysAreCheckedWhereTheyStand) {
  const auto error = [](const std::string& keys) {
    return error_of(load_text(
        "version: 1\nhosts: [{names: h}]\nswitches:\n  - {names: 's[1-2]', role: leaf, os: linux, " + keys + "}\n"));
  };
  EXPECT_EQ(error("asn: '6500[1-2]', loopback: '10.0.0.[1-2]'"), "(no error)");
  EXPECT_THAT(error("asn: 0"), AllOf(HasSubstr(":4"), HasSubstr("is not a number from 1")));
  EXPECT_THAT(error("loopback: [10.0.0.1, x]"), HasSubstr("'x' is not an IPv4 address"));
  EXPECT_THAT(error("breakout: {Ethernet0: two}"), HasSubstr("needs a mode such as 2x400G"));
}

TEST(Rollout, GoesDownTheTiersWithACanaryFirst) {
  const Inventory inventory = clos({.hosts = 12});
  std::vector<DeviceId> all;
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) all.push_back(id_at<DeviceId>(i));
  std::string waves;
  for (const Wave& wave : waves_of(inventory, all))
    waves += fmt::format("{} {}, ", wave.size(), name_of(inventory[wave.back()].role));
  EXPECT_EQ(waves, "1 spine, 3 spine, 1 leaf, 3 leaf, 1 host, 4 host, 16 host, 3 host, ");
  EXPECT_EQ(affected_hosts(inventory, {inventory.find_device("leaf1").value_or(DeviceId{})}).size(), 12U);
}

TEST(Rollout, SpinesOfDifferentSystemsAreNotCanariesTogether) {
  const Inventory inventory = must(
      load_text("version: 1\nswitches: [{names: a, role: spine, os: linux}, {names: b, role: spine, os: sonic}]\n"));
  EXPECT_EQ(waves_of(inventory, {DeviceId{0}, DeviceId{1}}).size(), 2U);
}

TEST(Rollout, OneEndOfAnEstablishedSessionIsNotRenumberedAlone) {
  const Inventory inventory = clos();
  const DeviceId spine = inventory.find_device("spine1").value_or(DeviceId{});
  const PortId port = inventory.ports_of(spine).front();
  DevicePlan plan{spine, "spine1", {{.name = "d1.address", .from = "10.0.0.0/31", .to = "10.9.0.0/31", .port = port}}};
  plan.sessions[port] = true;
  EXPECT_THAT(sessions_cut_by(inventory, plan, {{spine, plan}}), ElementsAre(port));
  EXPECT_THAT(sessions_cut_by(inventory, plan, {{spine, plan}, {inventory.device_at(peer_of(port)), {}}}), IsEmpty());
  plan.sessions[port] = false;
  EXPECT_THAT(sessions_cut_by(inventory, plan, {{spine, plan}}), IsEmpty());
}

TEST(Rollout, ALostLinkOrSessionFailsAWaveUnlessItsFarEndIsStillToChange) {
  const Inventory inventory = clos();
  const PortId port = must(find_target_port(inventory, "h1:rail0"));
  const DeviceId own = inventory.device_at(port);
  const DeviceId far = inventory.device_at(peer_of(port));
  const DevicePlan before{.device = own, .name = "h1", .linked = {port}, .sessions = {{port, true}}};
  const Edit edit{.device = "h1", .token = "", .attempt = "", .settings = {{"rail0.mtu"}}};
  DevicePlans latest = {{own, {own, "h1"}}, {far, {far, "leaf1"}}};
  EXPECT_EQ(problem_after(inventory, before, edit, latest), "rail0 lost its link");
  latest[own] = before;
  latest[own].sessions[port] = false;
  EXPECT_EQ(problem_after(inventory, before, edit, latest), "the BGP session on rail0 went down");
  latest[own].linked.clear();
  latest[far].settings = {{.name = "fec", .port = peer_of(port)}};
  EXPECT_EQ(problem_after(inventory, before, edit, latest), std::nullopt);
}

}  // namespace
}  // namespace starctl::configure
