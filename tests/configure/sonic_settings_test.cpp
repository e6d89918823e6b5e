#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>
#include <regex>

#include "devices/sonic/sonic_configuration.h"
#include "tests/configure/invented_devices.h"

namespace starctl::configure {
namespace {

constexpr int kFactoryPorts = 64;

// A leaf with SONiC's preset t1. It has a host on Ethernet0 and a spine on Ethernet8. Applying a setting does to its
// CONFIG_DB what the setting's sonic-db-cli commands say.
class FactorySonic {
 public:
  FactorySonic(std::uint32_t release, const std::string& plane, const std::string& cables, const std::string& leaf = "")
      : devices("", ", os: sonic, asn: 4200000001, loopback: 10.15.0.1" + leaf, plane, cables,
                ", {names: spine, role: spine, os: sonic, asn: 65000}") {
    answers["version"] = fmt::format("release: '{}'\n", release);
    tables[ConfigDb::kMetadata] = {{"hostname", "sonic"}, {"type", "LeafRouter"}, {"bgp_asn", "65100"}};
    tables["LOOPBACK_INTERFACE|Loopback0"] = tables[kFactoryLoopback] = {{"NULL", "NULL"}};
    for (int i = 0; i < kFactoryPorts; ++i) {
      const std::string port = fmt::format("Ethernet{}", 8 * i);
      tables["PORT|" + port] = {
          {"lanes", fmt::to_string(i)}, {"speed", "100000"}, {"mtu", "9100"}, {"admin_status", "up"}};
      tables["INTERFACE|" + port] = tables[fmt::format("INTERFACE|{}|10.0.0.{}/31", port, 2 * i)] = {{"NULL", "NULL"}};
      tables[fmt::format("BGP_NEIGHBOR|10.0.0.{}", 2 * i + 1)] = {{"name", fmt::format("ARISTA{:02}T2", i + 1)},
                                                                  {"asn", "65200"}};
    }
    for (const char* name : {"Ethernet0", "Ethernet8"})
      ports.push_back({.name = name,
                       .state = LinkState::up,
                       .speed = Speed{100'000},
                       .fec = Fec::none,
                       .mtu = 9100,
                       .qos = {.pfc = Priorities(), .dscp = DscpMap(), .watchdog = false, .headroom = Priorities()}});
  }

  DevicePlan plan() { return devices.of_leaf(ports, dumps()); }
  RollbackPlan rollback(const std::vector<Setting>& applied) { return devices.rollback(applied, dumps()); }

  std::vector<Setting> apply() {
    std::vector<Setting> applied;
    for (const SettingStep last : {SettingStep::preparation, SettingStep::tuning}) {
      for (const Setting& setting : plan().due(last)) run(applied.emplace_back(setting).command);
    }
    return applied;
  }

  void run(const std::string& command) {
    if (command.starts_with("config qos reload")) {
      tables["BUFFER_POOL|ingress_lossless_pool"] = {{"type", "ingress"}, {"mode", "dynamic"}, {"size", "1000000"}};
      tables["CABLE_LENGTH|AZURE"] = {{"Ethernet16", "5m"}};
      answers[kBuffersSetting] = dump_of("*");
    }
    const auto words = shell_words_of(command);
    for (std::size_t i = 0; i + 2 < words.size(); ++i) {
      if (words[i] == "CONFIG_DB" && words[i + 1] == "DEL") tables.erase(words[i + 2]);
      if (words[i] != "CONFIG_DB" || words[i + 1] != "HDEL") continue;
      for (std::size_t field = i + 3; field < words.size() && words[field] != ">/dev/null"; ++field)
        tables[words[i + 2]].erase(words[field]);
    }
    for (const auto& [key, fields] : entries_set_by(command)) {
      for (const auto& [name, value] : fields) tables[key][name] = value;
    }
    std::erase_if(tables, [](const auto& entry) { return entry.second.empty(); });
  }

  std::string dump_of(const std::string& table) const {
    auto dump = nlohmann::json::object();
    for (const auto& [key, fields] : tables) {
      if (matches_wildcard(key, table + "|*")) dump[key]["value"] = fields;
    }
    return dump.dump();
  }

  InventedDevices devices;
  ConfigEntries tables;
  std::vector<LinkPort> ports;
  std::map<std::string, std::string> answers;

 private:
  std::map<std::string, std::string> dumps() const {
    auto all = answers;
    all["PORT"] = dump_of("*");  // all steps end up in one table
    return all;
  }
};

const std::string kNumbered =
    "leaf,Ethernet0,h,a,10.0.0.8/31,10.0.0.9/31\nleaf,Ethernet8,spine,e1,10.0.0.0/31,10.0.0.1/31\n";
const std::string kIpv6 =
    "leaf,Ethernet0,h,a,2001:db8::1/64\nleaf,Ethernet8,spine,e1,2001:db8:1::/127,2001:db8:1::1/127\n";
const std::string kUnnumbered = "leaf,Ethernet0,h,a,10.0.0.8/31\nleaf,Ethernet8,spine,e1\n";

TEST(SonicFactory, ItsPresetMakesWayForAPlanWithTheSameAddressesAndComesBack) {
  FactorySonic leaf(202411, "", kNumbered);
  leaf.answers["switch state"] =
      R"({"SWITCH_TABLE:switch": {"value": {"ecmp_hash_seed": "10", "ecmp_hash_offset": "10"}}})";
  const ConfigEntries factory = leaf.tables;
  const DevicePlan first = leaf.plan();
  EXPECT_THAT(setting_named(first, "type").command, HasSubstr(R"("ecmp_hash_seed": "0", "ecmp_hash_offset": "0")"));
  EXPECT_THAT(setting_named(first, "bgp.asn").undo, HasSubstr("systemctl reset-failed bgp && systemctl restart bgp"));
  const auto applied = leaf.apply();
  EXPECT_EQ(
      leaf.dump_of("INTERFACE|*"),
      R"({"INTERFACE|Ethernet0|10.0.0.8/31":{"value":{"NULL":"NULL"}},"INTERFACE|Ethernet8|10.0.0.0/31":{"value":{"NULL":"NULL"}}})");
  EXPECT_EQ(leaf.tables["BGP_NEIGHBOR|10.0.0.1"]["asn"], "65000");
  EXPECT_EQ(leaf.tables[ConfigDb::kMetadata],
            (ConfigFields{{"hostname", "leaf"}, {"type", "ToRRouter"}, {"bgp_asn", "4200000001"}}));
  EXPECT_THAT(leaf.rollback(applied).left_alone(), IsEmpty());
  leaf.tables["VLAN_MEMBER|Vlan7|Ethernet16"] = {{"tagging_mode", "untagged"}};
  EXPECT_THAT(leaf.rollback(applied).left_alone(), ElementsAre(kPresetSetting));
  leaf.tables.erase("VLAN_MEMBER|Vlan7|Ethernet16");
  for (auto made = applied.rbegin(); made != applied.rend(); ++made) leaf.run(made->undo);
  EXPECT_EQ(leaf.tables, factory);
}

TEST(SonicFactory, ASamplePeerThatIsInUseStays) {
  FactorySonic leaf(202411, "", kUnnumbered);
  leaf.devices.sessions = {{"10.0.0.5", "Established"}};
  leaf.devices.login_ports = {"Ethernet24"};
  leaf.tables["BGP_NEIGHBOR|10.0.0.11"]["name"] = "border1";
  const Setting removal = setting_named(leaf.plan(), kPresetSetting);
  EXPECT_EQ(removal.from, "61 sample peers and addresses");
  for (const char* port : {"Ethernet16", "Ethernet24", "Ethernet40"})
    EXPECT_THAT(removal.command, AllOf(Not(HasSubstr(fmt::format("|{}|", port))), HasSubstr("|Ethernet32|")));
}

TEST(SonicFactory, TheVendorsBuffersAreClearedOnlyIfNobodyHasChangedThem) {
  FactorySonic leaf(202411, ", qos: lossless", kNumbered);
  const auto applied = leaf.apply();
  leaf.tables["BUFFER_PG|Ethernet0|3-4"] = {{"profile", "pg_lossless_100000_5m_profile"}};
  EXPECT_THAT(leaf.rollback(applied).left_alone(), IsEmpty());
  leaf.tables["CABLE_LENGTH|AZURE"]["Ethernet16"] = "40m";
  EXPECT_THAT(setting_named(leaf.rollback(applied).plan, kBuffersSetting).obstacle,
              HasSubstr("Ethernet16 of CABLE_LENGTH|AZURE"));
}

TEST(SonicFactory, AModelWithoutTemplatesKeepsItsTypeAndIsNotGivenPfc) {
  FactorySonic leaf(202411, ", qos: lossless", kNumbered);
  leaf.answers["switch state"] = R"({"SWITCH_TABLE:switch": {"value": {"ecmp_hash_seed": "10"}}})";
  leaf.answers["hwsku files"] = "buffers.json.j2\nbuffers_defaults_t1.j2\nqos.json.j2\n";
  EXPECT_THAT(due_names(leaf.plan()),
              AllOf(Contains("ecmp.tier_seed"), Contains(kBuffersSetting), Not(Contains("type"))));
  leaf.answers["hwsku files"] = "port_config.ini\n";
  const DevicePlan plan = leaf.plan();
  EXPECT_THAT(due_names(plan), AllOf(Contains("type"), Not(Contains(kBuffersSetting)), Not(Contains("Ethernet0.pfc"))));
  EXPECT_THAT(setting_named(plan, "Ethernet0.headroom").obstacle, HasSubstr("no buffer pools"));
}

TEST(SonicRouting, ANewLoopbackRestartsBgpAndSoIsRefusedWhileSessionsAreUp) {
  FactorySonic leaf(202411, "", kNumbered);
  leaf.tables[ConfigDb::kMetadata]["bgp_asn"] = "4200000001";
  EXPECT_THAT(setting_named(leaf.plan(), "loopback.address").command, HasSubstr("systemctl restart bgp"));
  leaf.devices.sessions = {{"10.9.0.1", "Established"}};
  leaf.answers["frr config"] = "router bgp 4200000001\n neighbor 10.9.0.1 remote-as 7\n";
  EXPECT_THAT(setting_named(leaf.plan(), "loopback.address").obstacle, HasSubstr("would drop them"));
}

TEST(SonicPorts, ABreakoutTakesThePlatformsNameForItsMode) {
  const auto breakout = [](const std::string& mode) {
    FactorySonic leaf(202411, "", kNumbered, ", breakout: {Ethernet8: " + mode + "}");
    leaf.tables["BREAKOUT_CFG|Ethernet8"] = {{"brkout_mode", "1x800G[400G]"}};
    leaf.answers["platform"] =
        R"({"interfaces": {"Ethernet8": {"breakout_modes": {"1x800G[400G]": [], "2x400G[200G,100G]": []}}}})";
    return setting_named(leaf.plan(), "Ethernet8.breakout");
  };
  EXPECT_EQ(breakout("2x400G").command, "echo y | config interface breakout -y Ethernet8 '2x400G[200G,100G]'");
  EXPECT_EQ(breakout("2x100G").to, "2x400G[200G,100G]");
  EXPECT_TRUE(breakout("1x800G").matches);
  EXPECT_THAT(breakout("4x100G").obstacle, HasSubstr("only the modes 1x800G[400G] and 2x400G[200G,100G]"));
}

TEST(SonicPorts, ABreakoutIsProposedForLegsThatTheSwitchLacks) {
  const auto proposal = [](const std::string& speed, const std::string& port) {
    FactorySonic leaf(202411, ", speed: " + speed, fmt::format("h,a,leaf,Ethernet0,,\nh,b,leaf,{},,\n", port));
    leaf.tables["BREAKOUT_CFG|Ethernet0"] = {{"brkout_mode", "1x800G"}};
    leaf.answers["platform"] = R"({"interfaces": {"Ethernet0": {"lanes": "0,1,2,3,4,5,6,7",
        "breakout_modes": {"1x800G": [], "2x400G[200G]": [], "4x200G[100G]": []}}}})";
    const DevicePlan plan = leaf.plan();
    return plan.find("breakout") != nullptr ? plan.find("breakout")->obstacle : "(none)";
  };
  EXPECT_THAT(proposal("400G", "Ethernet4"), HasSubstr("`breakout: {Ethernet0: 2x400G}`"));
  EXPECT_THAT(proposal("100G", "Ethernet4"), HasSubstr("{Ethernet0: 4x100G}"));
  EXPECT_THAT(proposal("200G", "Ethernet2"), HasSubstr("{Ethernet0: 4x200G}"));
  EXPECT_EQ(proposal("400G", "Ethernet3"), "(none)");
  EXPECT_EQ(proposal("400G", "Ethernet8"), "(none)");
}

TEST(SonicPorts, AnUndoWritesTheOldFecAndUnsupportedValuesAreNotWritten) {
  FactorySonic leaf(202411, ", fec: rs, speed: 400G, mtu: 9500", kNumbered);
  leaf.answers["port state"] =
      R"({"PORT_TABLE|Ethernet8": {"value": {"supported_speeds": "40000,100000", "supported_fecs": "none,fc"}}})";
  const DevicePlan plan = leaf.plan();
  EXPECT_THAT(setting_named(plan, "Ethernet0.fec").undo, HasSubstr("HSET 'PORT|Ethernet0' fec none"));
  EXPECT_THAT(due_names(plan), AllOf(Contains("Ethernet0.speed"), Not(Contains("Ethernet8.speed")),
                                     Not(Contains("Ethernet8.fec")), Not(Contains("Ethernet0.mtu"))));
}

TEST(SonicRelease, IsAlsoFoundInTheVersion) {
  FactorySonic leaf(0, "", kNumbered);
  leaf.answers["version"] = "build_version: '20241110.12'\nbranch: 'HEAD'\nrelease: 'none'\n";
  EXPECT_EQ(leaf.plan().unknown_system, "");
  leaf.answers["version"] = "build_version: 'master.202411-abc'\nrelease: 'none'\n";
  EXPECT_NE(leaf.plan().unknown_system, "");
}

// What yanglint demands of the fields that starctl writes, with the YANG models of each release. `./run yang` checks
// the files that this test leaves against the models themselves.
void expect_within_yang_models(std::uint32_t release, const ConfigEntries& tables) {
  const std::map<std::string, std::regex> patterns = {
      {"pfc_enable", std::regex(release == 202111 ? "[0-7](,[0-7])?" : "[0-7](,[0-7])*")},
      {"pfcwd_sw_enable", std::regex(release == 202106 || release == 202111 ? "no such field" : "[0-7](,[0-7])*")},
      {"ipv6_use_link_local_only", std::regex(release < 202205 ? "no such field" : "enable")},
      {"speed", std::regex(release == 202012 ? "100000" : "[14]00000")},
      {"fec", std::regex("rs|fc|none")},
      {"type", std::regex("ToRRouter|LeafRouter|SpineRouter|ingress")},
      {"POLL_INTERVAL", std::regex("[1-9][0-9]{2}|1000")},
      {"wred_profile", std::regex(release <= 202106 ? R"(\[WRED_PROFILE\|\w+\])" : R"(\w{1,32})")},
      {"dscp_to_tc_map", std::regex(release <= 202106 ? R"(\[DSCP_TO_TC_MAP\|\w+\])" : R"(\w{1,32})")}};
  const int interval =
      parse_number<int>(field_in(tables, "PFC_WD|GLOBAL", "POLL_INTERVAL").value_or("")).value_or(INT_MAX);
  for (const auto& [key, fields] : tables) {
    for (const auto& [name, value] : fields) {
      EXPECT_TRUE(!patterns.contains(name) || std::regex_match(value, patterns.at(name)))
          << key << ' ' << name << ' ' << value;
      EXPECT_TRUE(!name.ends_with("_time") || parse_number<int>(value) >= interval) << key << ' ' << name;
    }
    const auto parts = split(key, '|');
    EXPECT_TRUE(!parts[0].ends_with("INTERFACE") || tables.contains(fmt::format("{}|{}", parts[0], parts[1]))) << key;
  }
}

struct YangCase {
  const char* name;
  std::string plane;
  std::string cables;
  ConfigEntries more{};
};

TEST(SonicRelease, WhatIsWrittenKeepsToItsYangModels) {
  const ConfigEntries site = {{"BUFFER_POOL|pool", {{"type", "ingress"}, {"mode", "dynamic"}, {"size", "1000000"}}},
                              {"PORT_QOS_MAP|Ethernet0", {{"pfc_enable", "3,4"}}},
                              {"PFC_WD|GLOBAL", {{"POLL_INTERVAL", "800"}}},
                              {"CABLE_LENGTH|AZURE", {{"Ethernet16", "5m"}}},
                              {"DSCP_TO_TC_MAP|A_SITE_WITH_A_LONG_NAME_FOR_IT", {{"0", "1"}}},
                              {ConfigDb::kMetadata, {{"buffer_model", "dynamic"}}}};
  const std::vector<YangCase> cases = {{"lossless", ", qos: lossless, fec: rs, speed: 400G, mtu: 9216", kNumbered},
                                       {"site-lossless", ", qos: lossless, dscp: 24", kIpv6, site},
                                       {"site-lossy", ", qos: lossy, fec: fc", kNumbered, site},
                                       {"unnumbered", ", bgp: unnumbered", kUnnumbered}};
  for (const std::uint32_t release : ConfigDb::kReleases) {
    const auto directory = fmt::format("{}/tests/sonic/{}", BUILD_DIR, release);
    std::filesystem::create_directories(directory);
    for (const YangCase& each : cases) {
      SCOPED_TRACE(fmt::format("{} on {}", each.name, release));
      FactorySonic leaf(release, each.plane, each.cables);
      for (const auto& [key, fields] : each.more) leaf.tables[key].insert(fields.begin(), fields.end());
      if (release == 202012) leaf.tables[ConfigDb::kMetadata].erase("buffer_model");  // its model has none
      if (!each.more.empty()) {
        leaf.ports[0].qos.pfc = Priorities{3, 4};
        leaf.tables["PORT_QOS_MAP|Ethernet0"]["dscp_to_tc_map"] = "A_SITE_WITH_A_LONG_NAME_FOR_IT";
      }
      const auto applied = leaf.apply();
      EXPECT_GT(applied.size(), 5U);
      expect_within_yang_models(release, leaf.tables);
      std::ofstream(fmt::format("{}/{}.json", directory, each.name)) << nlohmann::json(leaf.tables).dump(1);
    }
  }
}

TEST(SonicQueues, APortGetsHeadroomAndTheWatchdogItsQueues) {
  FactorySonic leaf(202012, ", qos: lossless", kNumbered);
  leaf.tables[ConfigDb::kMetadata]["buffer_model"] = "dynamic";
  leaf.apply();
  EXPECT_EQ(leaf.tables["CABLE_LENGTH|AZURE"]["Ethernet0"], "5m");
  EXPECT_EQ(leaf.tables["BUFFER_PG|Ethernet0|3"]["profile"], "NULL");
  EXPECT_EQ(leaf.tables["PORT_QOS_MAP|Ethernet0"]["pfcwd_sw_enable"], "3");
  EXPECT_EQ(leaf.tables["PFC_WD|GLOBAL"]["POLL_INTERVAL"] + " " + leaf.tables["PFC_WD|Ethernet8"]["detection_time"],
            "400 400");
}

}  // namespace
}  // namespace starctl::configure
