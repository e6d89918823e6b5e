#include "checks/catalogue.h"
#include "checks/link/links_view.h"
#include "devices/infiniband/switch_model.h"
#include "devices/switches/port_capture.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

using SwitchReplies = std::map<std::string, std::string>;

// Reads leaf1, leaf2 and so on from their replies, and judges them.
struct JudgedSwitches {
  JudgedSwitches(const std::string& os, const std::vector<SwitchReplies>& switches)
      : plan(must(
            load_text(fmt::format("version: 1\nswitches:\n  - {{names: 'leaf[1-3]', role: leaf, os: {}}}\n", os)))) {
    facts.devices.resize(plan.devices().size());
    for (const SwitchReplies& replies : switches) {
      PortCapture capture{.read_kind = ReadKind::health};
      for (const auto& [name, text] : replies) capture.items.push_back({.name = name, .out = text});
      read_port_capture(plan, id_at<DeviceId>(ids.size()), capture, facts.devices[ids.size()]);
      ids.push_back(id_at<DeviceId>(ids.size()));
    }
  }

  std::string findings_of(const std::string& check) const {
    const auto scope = Scope::of(plan, {});
    const FabricView fabric;
    std::vector<Finding> findings;
    find_check(check)->run(LinksView{{plan, *scope, facts, {}, ids}, fabric}, findings);
    std::vector<std::string> lines;
    lines.reserve(findings.size());
    for (const Finding& each : findings)
      lines.push_back(
          fmt::format("{} {}", name_of(each.status), each.component.empty() ? each.device : each.component));
    return join(lines, ", ");
  }

  std::string identity() const {
    const SwitchHardware& hardware = facts.devices.front().switch_hardware.or_empty();
    return join({hardware.model, hardware.serial, hardware.software}, "|");
  }

  Inventory plan;
  ClusterFacts facts;
  std::vector<DeviceId> ids;
};

SwitchReplies cumulus_replies(const std::string& release = "5.16.1") {
  return {{"system", fmt::format(R"({{"version":{{"product-release":"{}"}}}})", release)},
          {"platform", R"({"system-type":"SN5610","serial-number":"MT0001"})"},
          {"platform/environment/fan", R"({"FAN1/1":{"state":"ok"},"PSU2/FAN":{"state":"ok"}})"},
          {"platform/environment/psu", R"({"PSU1":{"state":"ok"},"PSU2":{"state":"ok"}})"}};
}

SwitchReplies eos_replies(const std::string& model, const std::string& cooling, const std::string& power) {
  const auto result = [](const std::string& json) {
    return json.empty() ? R"({"error":{"code":1000,"message":"failed"}})" : fmt::format(R"({{"result":[{}]}})", json);
  };
  return {{"show version",
           result(fmt::format(R"({{"modelName":"{}","serialNumber":"JPE01","version":"4.32.2F"}})", model))},
          {"show system environment cooling", result(cooling)},
          {"show system environment power", result(power)}};
}

SwitchReplies sonic_replies(const std::string& chip, const std::string& rows) {
  return {{"sonic_version.yml", fmt::format("---\nbuild_version: '202411.1-abc'\nasic_type: {}\n", chip)},
          {"sonic-db-dump STATE_DB platform", "{" + rows + "}"}};
}

TEST(SwitchHardware, AHealthyCumulusSwitchPasses) {
  const JudgedSwitches judged("cumulus", {cumulus_replies()});
  EXPECT_EQ(judged.identity(), "SN5610|MT0001|Cumulus Linux 5.16.1");
  for (const char* check : {"switch.fans", "switch.power", "switch.software"})
    EXPECT_EQ(judged.findings_of(check), "pass leaf1");
}

// A supply without a cord is `bad`, and its own fan is then `absent`.
TEST(SwitchHardware, TheFanOfADeadSupplyIsNotASecondFault) {
  auto replies = cumulus_replies();
  replies["platform/environment/psu"] = R"({"PSU1":{"state":"ok"},"PSU2":{"state":"bad"}})";
  replies["platform/environment/fan"] =
      R"({"FAN2/1":{"state":"absent"},"FAN3/1":{"state":"low"},"PSU1/FAN":{"state":"bad"},"PSU2/FAN":{"state":"absent"}})";
  const JudgedSwitches judged("cumulus", {replies});
  EXPECT_EQ(judged.findings_of("switch.power"), "fail PSU2");
  EXPECT_EQ(judged.findings_of("switch.fans"), "fail FAN2/1, fail FAN3/1, fail PSU1/FAN");
}

TEST(SwitchHardware, WhatARealSwitchDidNotShowNeverPasses) {
  for (const char* fans : {"{}", "<html>", R"({"FAN1":{}})", R"({"FAN1":{"state":"N/A"},"FAN2":{"state":"ok"}})"}) {
    auto replies = cumulus_replies();
    replies["platform/environment/fan"] = fans;
    EXPECT_THAT(JudgedSwitches("cumulus", {replies}).findings_of("switch.fans"),
                testing::AnyOf("error leaf1", "error FAN1"));
  }
  EXPECT_EQ(JudgedSwitches("sonic", {sonic_replies("mellanox", "")}).findings_of("switch.fans"), "error leaf1");
  EXPECT_EQ(JudgedSwitches("eos", {eos_replies("DCS-7060X6-64PE", "{}", "")}).findings_of("switch.power"),
            "error leaf1");
}

TEST(SwitchHardware, AVirtualSwitchSkips) {
  auto vx = cumulus_replies();
  vx["platform"] = R"({"product-name":"VX"})";
  vx["platform/environment/fan"] = vx["platform/environment/psu"] = "{}";
  for (const auto& [os, replies] : {std::pair("cumulus", vx),
                                    {"sonic", sonic_replies("vs", "")},
                                    {"eos", eos_replies("cEOSLab", R"({"fanTraySlots":[]})", "")}}) {
    const JudgedSwitches judged(os, {replies});
    EXPECT_EQ(judged.findings_of("switch.fans"), "skip leaf1") << os;
    EXPECT_EQ(judged.findings_of("switch.power"), "skip leaf1") << os;
  }
}

TEST(SwitchHardware, ARunThatDidNotAskHasNoFinding) {
  for (const char* os : {"cumulus", "eos", "sonic", "linux"}) {
    for (const char* check : {"switch.fans", "switch.power", "switch.software"})
      EXPECT_EQ(JudgedSwitches(os, {SwitchReplies{{"clock", "1"}}}).findings_of(check), "") << os;
  }
}

TEST(SwitchHardware, EosShowsAMissingSupplyOnlyAmongItsCoolingSlots) {
  const JudgedSwitches judged("eos", {eos_replies("DCS-7060X6-64PE",
                                                  R"({"fanTraySlots":[{"label":"1","status":"notInserted","fans":[]},
  {"label":"2","status":"failed","fans":[{"label":"2/1","status":"ok"},{"label":"2/2","status":"failed"}]}],
  "powerSupplySlots":[{"label":"PowerSupply1","status":"powerLoss","fans":[{"label":"PowerSupply1/1","status":"powerLoss"}]},
  {"label":"PowerSupply2","status":"notInserted","fans":[]}]})",
                                                  R"({"powerSupplies":{"1":{"state":"powerLoss"}}})")});
  EXPECT_EQ(judged.identity(), "DCS-7060X6-64PE|JPE01|EOS 4.32.2F");
  EXPECT_EQ(judged.findings_of("switch.fans"), "fail fan tray 1, fail fan 2/2");
  EXPECT_EQ(judged.findings_of("switch.power"), "fail PowerSupply1, fail PowerSupply2");
}

TEST(SwitchHardware, EosMayObjectToItsCoolingAlthoughEveryFanWorks) {
  const auto fans_with = [](const char* status) {
    const std::string cooling = fmt::format(
        R"({{"systemStatus":"{}","fanTraySlots":[{{"label":"1","status":"ok","fans":[{{"label":"1/1","status":"ok"}}]}}]}})",
        status);
    return JudgedSwitches("eos", {eos_replies("DCS-7060X6-64PE", cooling, "")}).findings_of("switch.fans");
  };
  EXPECT_EQ(fans_with("coolingKo"), "fail cooling");
  EXPECT_EQ(fans_with("coolingOk"), "pass leaf1");
}

TEST(SwitchHardware, SonicIsReadFromItsStateDatabase) {
  const JudgedSwitches judged("sonic", {sonic_replies("mellanox", R"(
  "CHASSIS_INFO|chassis 1":{"value":{"psu_num":"2","model":"920-9N42F","serial":"MT0002"}},
  "EEPROM_INFO|0x21":{"value":{"Value":"SN5600"}},"EEPROM_INFO|0x23":{"value":{"Value":"N/A"}},
  "FAN_DRAWER_INFO|drawer1":{"value":{"presence":"True"}},
  "FAN_INFO|fan1":{"value":{"presence":"True","status":"True"}},
  "FAN_INFO|fan2":{"value":{"presence":"True","status":"False"}},
  "FAN_INFO|fan3":{"value":{"presence":"False","status":"N/A"}},
  "FAN_INFO|fan4":{"value":{"presence":"True","status":"Updating"}},
  "PSU_INFO|PSU 1":{"value":{"presence":"true","status":"true"}})")});
  EXPECT_EQ(judged.identity(), "SN5600|MT0002|SONiC 202411.1-abc");
  EXPECT_EQ(judged.findings_of("switch.fans"), "fail fan2, fail fan3, error fan4");
  EXPECT_EQ(judged.findings_of("switch.power"), "error 1 of 2 supplies");
}

TEST(SwitchHardware, LinuxHasAnIdentityAndNoParts) {
  const JudgedSwitches judged("linux", {{{"os-release", "NAME=Debian\nPRETTY_NAME=\"Debian GNU/Linux 12\"\n"},
                                         {"product_name", "MSN3700\n"},
                                         {"product_serial", "To Be Filled By O.E.M.\n"}}});
  EXPECT_EQ(judged.identity(), "MSN3700||Debian GNU/Linux 12");
  EXPECT_EQ(judged.findings_of("switch.fans"), "skip leaf1");
}

TEST(SwitchHardware, TheSwitchWithAnotherReleaseWarns) {
  const JudgedSwitches judged("cumulus", {cumulus_replies(), cumulus_replies("5.14.0"), cumulus_replies()});
  EXPECT_EQ(judged.findings_of("switch.software"), "pass leaf1, warn leaf2, pass leaf3");
}

TEST(SwitchHardware, AnInfinibandSwitchIsNamedByItsDescriptionOrChip) {
  EXPECT_EQ(infiniband_switch_model({.model = 0xD2F2, .description = "MF0;leaf1:MQM9700/U1"}), "MQM9700");
  EXPECT_EQ(infiniband_switch_model({.model = 0xD2F2, .description = "Mellanox Technologies"}), "Quantum-2");
}

}  // namespace
}  // namespace starctl
