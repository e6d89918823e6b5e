#include "devices/switches/switch_os.h"

#include "devices/linux/linux_ports.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

void expect_unsupported(const Error& error, const SwitchOs& os, SwitchCapability capability) {
  EXPECT_EQ(error.kind, ErrorKind::unsupported);
  EXPECT_THAT(error.message, HasSubstr(std::string(os.name)));
  EXPECT_THAT(error.message, HasSubstr(std::string(name_of(capability))));
}

std::vector<SwitchCapability> capabilities_of(const SwitchOs& os) {
  std::vector<SwitchCapability> present;
  for (std::size_t i = 0; i < all_names<SwitchCapability>().size(); ++i) {
    const auto capability = id_at<SwitchCapability>(i);
    const Outcome outcome = os.require(capability);
    if (outcome) present.push_back(capability);
    if (!outcome) expect_unsupported(outcome.error(), os, capability);
  }
  return present;
}

// What the shell is told to take the port or the traffic out of service, and then to put it back.
std::string shell_commands(Os os, ActionEffect effect, DeviceAction action, bool has_password = false) {
  action.kind = must(switch_os(os).action_kind(effect, has_password));
  const auto& shell = method_of(action.kind, os, has_password).shell;
  if (!shell) return "";
  return shell->move_command(action, Position::out) + " / " + shell->move_command(action, Position::in_service);
}

TEST(SwitchCatalogue, EveryOsHasEachCapabilityOrSaysThatItIsUnsupported) {
  for (const OsTraits& each : kOsTraits) {
    const SwitchOs& os = switch_os(each.os);
    EXPECT_EQ(os.name, name_of(each.os));
    EXPECT_EQ(capabilities_of(os).empty(), each.access == OsAccess::never) << os.name;
  }
}

TEST(SwitchCatalogue, EachOsHasTheReaderThatItsLineNames) {
  for (const OsTraits& each : kOsTraits) {
    const SwitchOs& os = switch_os(each.os);
    EXPECT_EQ(os.shell.has_value(), each.access == OsAccess::shell) << os.name;
    EXPECT_EQ(os.uses_api(false), each.access == OsAccess::api) << os.name;
    EXPECT_EQ(os.is_read_in_band, each.access == OsAccess::in_band) << os.name;
  }
}

TEST(SwitchCatalogue, AnOsWithOnlyAReaderGetsNoneOfLinuxsCommands) {
  const SwitchOs os{.name = "newos", .shell = ShellReader{linux_switch_steps, linux_switch_ports}};
  EXPECT_THAT(capabilities_of(os), ElementsAre(SwitchCapability::port_reading));
  for (const bool has_password : {false, true}) {
    const auto port = os.action_kind(ActionEffect::shuts_port, has_password);
    const auto drain = os.action_kind(ActionEffect::drains_traffic, has_password);
    ASSERT_FALSE(port || drain);
    expect_unsupported(port.error(), os, SwitchCapability::port_control);
    expect_unsupported(drain.error(), os, SwitchCapability::traffic_drain);
  }
}

TEST(SwitchCatalogue, TheJournalsNamesKeepTheirMeaning) {
  const auto effect = [](const char* name) {
    const auto kind = parse_enum<DeviceActionKind>(name);
    return kind && name_of(*kind) == name ? std::optional(effect_of(*kind)) : std::nullopt;
  };
  for (const char* name : {"slurm_node", "kubernetes_node"}) EXPECT_EQ(effect(name), ActionEffect::drains_host) << name;
  for (const char* name : {"frr_traffic", "sonic_traffic", "eapi_traffic"})
    EXPECT_EQ(effect(name), ActionEffect::drains_traffic) << name;
  for (const char* name : {"linux_port", "sonic_port", "nvue_port", "eapi_port", "infiniband_port"})
    EXPECT_EQ(effect(name), ActionEffect::shuts_port) << name;
  EXPECT_EQ(name_of(DeviceActionKind::slurm_node), "slurm_node");
  EXPECT_EQ(name_of(DeviceActionKind::kubernetes_node), "kubernetes_node");
  EXPECT_EQ(name_of(DeviceActionKind::linux_port), "linux_port");
}

TEST(SwitchCatalogue, EachOsSendsItsOwnCommands) {
  using enum ActionEffect;
  const DeviceAction port{.subject = "p1", .guid = "0x2", .adapter = "mlx5_0", .routes = {"10.0.0.0/8"}};
  const std::string ip_link = "ip link set dev p1 down / ip link set dev p1 up && ip route replace 10.0.0.0/8 dev p1";
  EXPECT_EQ(shell_commands(Os::linux, shuts_port, port), ip_link);
  EXPECT_EQ(shell_commands(Os::cumulus, shuts_port, port, true), ip_link);
  EXPECT_THAT(shell_commands(Os::sonic, shuts_port, port),
              HasSubstr("config interface shutdown p1 / config interface startup p1 && "));
  EXPECT_THAT(shell_commands(Os::sonic, drains_traffic, {}),
              AllOf(HasSubstr("else TSA; fi / "), HasSubstr("else TSB; fi")));
  EXPECT_EQ(shell_commands(Os::eos, shuts_port, port), "");
  EXPECT_EQ(shell_commands(Os::infiniband, shuts_port, port),
            "ibportstate -C mlx5_0 -P 1 -G 0x2 p1 disable / ibportstate -C mlx5_0 -P 1 -G 0x2 p1 enable");
}

TEST(SwitchCatalogue, CumulusUsesNvueOnlyWithAPassword) {
  const SwitchOs& os = switch_os(Os::cumulus);
  EXPECT_EQ(name_of(must(os.action_kind(ActionEffect::shuts_port, true))), "nvue_port");
  EXPECT_EQ(name_of(must(os.action_kind(ActionEffect::shuts_port, false))), "linux_port");
  const DeviceActionKind drain = must(os.action_kind(ActionEffect::drains_traffic, true));
  EXPECT_EQ(name_of(drain), "frr_traffic");
  EXPECT_TRUE(method_of(drain, Os::cumulus, true).api);
  EXPECT_FALSE(method_of(drain, Os::cumulus, false).api);
  EXPECT_FALSE(method_of(drain, Os::linux, true).api);
  // A port that was shut over SSH is restored over SSH.
  EXPECT_FALSE(method_of(DeviceActionKind::linux_port, Os::cumulus, true).api);
}

TEST(SwitchCatalogue, TheSupportMatrixHasARowForEachOs) {
  EXPECT_EQ(count_newlines(switch_support_matrix()), kOsTraits.size() + 2);
  EXPECT_THAT(switch_support_matrix(), HasSubstr("| `sonic` | yes | yes | yes | no | yes | no | yes |"));
}

TEST(SwitchCatalogue, PortsAreNamedAsTheOsNamesThem) {
  EXPECT_EQ(switch_port_name(Os::sonic, 2, 1, 2), "Ethernet10");
  EXPECT_EQ(switch_port_name(Os::eos, 2, 1, 2), "Ethernet3/3");
  EXPECT_EQ(switch_port_name(Os::cumulus, 2, 1, 2), "swp3s1");
  EXPECT_EQ(switch_port_name(Os::linux, 2), "swp3");
  EXPECT_EQ(switch_port_name(Os::infiniband, 2), "3");
}

}  // namespace
}  // namespace starctl
