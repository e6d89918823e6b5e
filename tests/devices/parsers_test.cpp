#include "core/formats/json_tree.h"
#include "devices/fleet/redact.h"
#include "devices/host/pci/hwloc_xml.h"
#include "devices/parsing/shell_steps.h"
#include "devices/switches/port_capture.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

const std::string kSwitchOutput = R"(Welcome to leaf1
@starctl-step ip -json address
[{"ifname":"swp1","flags":["UP","LOWER_UP"],"mtu":9216,"addr_info":[{"local":"fe80::1","prefixlen":64},{"local":"198.18.0.1","prefixlen":31}]},
 {"ifname":"swp2","flags":["NO-CARRIER","UP"],"mtu":9216},{"ifname":"swp3","flags":[],"mtu":1500}]
@starctl-status 0
@starctl-step port files
/sys/class/net/swp1/speed:400000
/proc/sys/net/ipv4/icmp_errors_use_inbound_ifaddr:0
@starctl-status 0
)";

DeviceFacts switch_facts(const std::string& output, Os os) {
  DeviceFacts facts;
  Inventory inventory;
  const auto id = inventory.add_device({.name = "leaf1", .role = Role::leaf, .os = os});
  read_port_capture(inventory, id.value_or(DeviceId{}), {"leaf1", ReadKind::login, steps_in(output)}, facts);
  return facts;
}

TEST(Nesting, BeyondItsLimitIsRefused) {
  const auto times = [](const std::string& text) { return join(std::vector<std::string>(100'000, text), ""); };
  const auto topology =
      read_hwloc_xml("<topology>" + times("<object pci_busid='0000:00:01.0'>") + times("</object>") + "</topology>");
  EXPECT_THAT(topology ? topology->cut_short : "", HasSubstr("beyond the limit of 64"));
  EXPECT_THAT(error_of(parse_json_tree(times("[") + times("]"))), HasSubstr("nested too deeply"));
}

TEST(LinuxSwitch, ReadsPortsPastABanner) {
  const DeviceFacts facts = switch_facts(kSwitchOutput, Os::cumulus);
  const auto& ports = *facts.interfaces;
  ASSERT_EQ(ports.size(), 3U);
  EXPECT_EQ(ports[0].speed, Speed{400'000});
  EXPECT_THAT(ports[0].addresses, ElementsAre(parse_interface_address("198.18.0.1/31")));
  EXPECT_EQ(ports[1].state, LinkState::no_link);
  EXPECT_EQ(ports[2].state, LinkState::disabled);
  EXPECT_EQ(facts.answers_from_ingress, false);
  EXPECT_EQ(switch_facts(kSwitchOutput, Os::sonic).interfaces->at(0).speed, std::nullopt);
}

TEST(LinuxSwitch, CutOrForeignOutputIsNoListOfPorts) {
  EXPECT_FALSE(switch_facts(kSwitchOutput.substr(0, 200), Os::linux).interfaces);
  EXPECT_FALSE(switch_facts("% Invalid input\n", Os::linux).interfaces);
}

TEST(Redact, StripsKnownPasswordsAndAssignments) {
  Captured item{.command = "dmesg",
                .out = "Command line: ro rd.iscsi.PASSWORD=abc token=\"x y\" quiet hunter2!\n",
                .err = "sudo: pw?"};
  redact(item, {.login = "hunter2!", .sudo = "pw"});
  EXPECT_EQ(item.out, "Command line: ro rd.iscsi.PASSWORD=[redacted] token=\"[redacted]\" quiet [redacted]\n");
  EXPECT_EQ(item.err, "sudo: [redacted]?");
}

}  // namespace
}  // namespace starctl
