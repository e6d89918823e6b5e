#include <gmock/gmock.h>

#include <filesystem>

#include "core/text.h"
#include "devices/host/network/nic_settings.h"
#include "devices/linux/linux_ports.h"
#include "devices/switches/prbs_tools.h"
#include "tests/support/plans.h"
#include "tests/support/program.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"

namespace starctl {
namespace {

// Debian's mstlink parses its flags before it opens the device. So a wrapper named mlxlink gives it each command line
// with a device that does not exist. The wrapper then answers as the test says, so that every branch of a command runs.
class Mstlink : public testing::Test {
 protected:
  void SetUp() override {
    if (run({"sh", "-c", "command -v mstlink"}).status != 0) return lacks("mstlink, from the package mstflint");
    install("mlxlink", R"sh([ "$1" = -d ] || exit 9
      shift 2
      if mstlink -d /nonexistent/device "$@" 2>&1 | grep -q 'Failed to open device'; then verdict=parsed; else verdict=refused; fi
      echo "$verdict $*" >>"${0%/*}/calls"
      echo "$ANSWER"
      [ "$ANSWER" != unreadable ])sh");
  }

  void install(const std::string& name, const std::string& script) const {
    std::filesystem::permissions(bin_.write(name, "#!/bin/sh\n" + script), std::filesystem::perms::owner_all);
  }

  // The calls of mlxlink that the command makes, each as "parsed FLAGS" or "refused FLAGS".
  std::string calls_of(const Words& command, const std::string& answer = "{}") const {
    bin_.write("calls", "");
    run(Words{"env", "PATH=" + bin_ / "" + ":/usr/bin:/bin", "ANSWER=" + answer} + command);
    return contents_of(bin_ / "calls");
  }
  std::string calls_of_line(const std::string& line, const std::string& answer = "{}") const {
    return calls_of({"sh", "-c", line}, answer);
  }

  // For one end of a cable from the host h to the port `label` of a switch.
  static PrbsCommands commands_for(const std::string& transport, const std::string& label, bool at_switch) {
    const Inventory inventory =
        must(load_text(fmt::format("version: 1\nhosts: [{{names: h}}]\nswitches: [{{names: s, role: leaf, os: {}}}]\n"
                                   "planes: {{p: {{transport: {}, cables: cables.csv}}}}\n",
                                   transport == "roce" ? "cumulus" : "infiniband", transport),
                       fmt::format("a_device,a_port,b_device,b_port\nh,a,s,{}\n", label)));
    LinkPort port{.name = label, .pci_address = "0000:1a:00.0"};
    port.has_mlxlink = true;
    const ScannedSubnet scan{DeviceId{}, "mlx5_0", {}, Subnet{}};
    const SubnetNode node;
    const SubnetPort in_band{.number = 1, .lid = 7};
    FabricView view;
    view.survey.nodes.emplace_back();
    const SeenPortId seen = view.add({.name = label}, &port);
    view.placement.seen_of = {seen, seen};
    if (transport == "infiniband") view.in_band[seen] = {&scan, &node, &in_band};
    return must(prbs_commands(inventory, view, ends_of(CableId{})[at_switch ? 1 : 0], Speed{400'000}, 4));
  }

  Scratch bin_;
};

TEST_F(Mstlink, RefusesWrongFlags) {
  for (const char* flags : {"--no_such_flag", "--test_mode ON", "--rx_rate 400G_4X"})
    EXPECT_THAT(calls_of_line(fmt::format("mlxlink -d x {}", flags)), testing::StartsWith("refused")) << flags;
}

TEST_F(Mstlink, ParsesEveryCommandOfTheBitErrorTest) {
  for (const PrbsCommands& commands : {commands_for("roce", "swp1", false), commands_for("roce", "swp17s1", true),
                                       commands_for("infiniband", "1", false), commands_for("infiniband", "1", true)}) {
    for (const std::string& line :
         {commands.start, commands.tune, commands.clear, commands.read, commands.stop, commands.trial}) {
      if (line.empty()) continue;
      EXPECT_THAT(calls_of_line(line), AllOf(HasSubstr("parsed"), Not(HasSubstr("refused")))) << line;
    }
    EXPECT_THAT(calls_of_line(commands.stop, "Test Mode Info"), Not(HasSubstr("refused")));
  }
}

TEST_F(Mstlink, ParsesTheCommandsThatReadAHostsPorts) {
  const Interface interface { .name = "rail0", .pci_address = "0000:1a:00.0" };
  std::vector<CaptureItem> items = host_port_items(ReadKind::health, {&interface});
  add_nic_setting_items({{OptionalCollector::optics}}, items);
  // The port is on an NVIDIA Ethernet adapter, whose module ethtool cannot decode.
  install("cat", "case $1 in */vendor) echo 0x15b3 ;; *) echo 1 ;; esac");
  install("ethtool", "exit 1");
  std::string calls;
  for (const CaptureItem& item : items) {
    if (contains(item.name, "mlxlink")) calls += calls_of(item.arguments);
  }
  EXPECT_EQ(calls, "parsed -m -c --json\nparsed -m --json\n");
}

// mlxlink takes a port down and up for `--test_mode DS`, whether or not it is in test mode.
TEST_F(Mstlink, APortThatNeverEnteredTestModeIsNotFlapped) {
  const std::string stop = commands_for("roce", "swp1", false).stop;
  EXPECT_EQ(calls_of_line(stop, R"({"Operational Info": {}})"), "parsed --json\nparsed --port_state UP\n");
  for (const char* answer : {R"({"Test Mode Info": {}})", "unreadable"})
    EXPECT_EQ(calls_of_line(stop, answer), "parsed --json\nparsed --test_mode DS\n") << answer;
}

}  // namespace
}  // namespace starctl
