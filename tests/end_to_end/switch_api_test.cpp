#include <atomic>
#include <map>

#include "core/text.h"
#include "tests/support/api_server.h"
#include "tests/support/lab_fixture.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

const std::string kNvueInterfaces =
    R"({"swp1":{"type":"swp","link":{"oper-status":"up","speed":"400G","mtu":9216,"fec":"rs","lanes":4,
  "stats":{"in-errors":0,"in-drops":0,"out-drops":0,"carrier-transitions":2}},"lldp":{"neighbor":{"SPINE1.example.net":{"port":{"name":"Ethernet1/1"}}}}}})";

lab::HttpsAnswer nvue_answer(const std::string& path) {
  const std::map<std::string, std::string> resources = {
      {"interface", kNvueInterfaces},
      {"interface/swp1/link/phy-detail", R"({"raw-ber":"2E-9","effective-ber":"15E-255","effective-errors":0})"},
      {"platform/transceiver/swp1",
       R"({"channel":{"channel-1":{"rx-power":{"power":"1.0 mW / 0.00 dBm"},"tx-power":{"power":"1.6 mW / 2.00 dBm"}}}})"},
      {"platform/environment/fan", R"({"FAN1/1":{"state":"ok"}})"},
      {"platform/environment/psu", R"({"PSU1":{"state":"ok"},"PSU2":{"state":"bad"}})"},
      {"vrf/default/router/bgp/neighbor", R"({"swp1":{"state":"established"}})"}};
  return resources.contains(path) ? lab::HttpsAnswer{200, resources.at(path)} : lab::HttpsAnswer{};
}

// Its input errors rise with each reading, and it lacks the command for pauses.
lab::HttpsAnswer eapi_answer(const std::string& request, std::atomic<int>& readings) {
  const std::map<std::string, std::string> replies = {
      {"show interfaces",
       fmt::format(
           "{{\"interfaces\":{{\"Ethernet1/"
           "1\":{{\"interfaceStatus\":\"connected\",\"bandwidth\":400000000000,\"mtu\":9216,\"interfaceCounters\":{{"
           "\"totalInErrors\":{},\"inDiscards\":0,\"outDiscards\":0,\"linkStatusChanges\":1}}}}}}}}",
           ++readings)},
      {"show lldp neighbors detail",
       R"({"lldpNeighbors":{"Ethernet1/1":{"lldpNeighborInfo":[{"systemName":"leaf1","neighborInterfaceInfo":{"interfaceId":"\"swp1\""}}]}}})"},
      {"show interfaces phy detail",
       R"({"interfacePhyStatuses":{"Ethernet1/1":{"phyStatuses":[{"preFecBer":{"value":1e-9},"fec":{"encoding":"reedSolomon","uncorrectedCodewords":{"value":0}}}]}}})"},
      {"show interfaces transceiver dom thresholds",
       R"({"interfaces":{"Ethernet1/1":{"parameters":{"rxPower":{"channels":{"1":-1.5},"threshold":{"lowAlarm":-9}},"txPower":{"channels":{"1":1}}}}}})"},
      {"show version", R"({"modelName":"cEOSLab","version":"4.32.2F"})"},
      {"show ip bgp summary vrf all", R"({"vrfs":{"default":{"peers":{"198.18.0.1":{"peerState":"Established"}}}}})"}};
  for (const auto& [command, reply] : replies) {
    if (contains(request, fmt::format("\"{}\"", command)))
      return {200, fmt::format(R"({{"jsonrpc":"2.0","result":[{}]}})", reply)};
  }
  return {200, R"({"jsonrpc":"2.0","error":{"code":1002,"message":"invalid command"}})"};
}

class SwitchApi : public testing::Test {
 protected:
  Report perform(const Words& command, const std::string& password = ApiServer::kPassword, bool trusts = true) {
    const auto entry = [&](const char* name, const char* role, const char* os, const ApiServer& server) {
      return fmt::format("  - {{names: {}, role: {}, os: {}, address: 127.0.0.1, user: admin, api_port: {}{}}}\n", name,
                         role, os, server.port(), trusts ? ", api_ca: " + server.certificate() : "");
    };
    scratch_.write("cables.csv", "a_device,a_port,b_device,b_port\nleaf1,swp1,spine1,Eth1/1\n");
    const std::string plan = scratch_.write(
        "cluster.yaml",
        fmt::format(
            "version: 1\nswitches:\n{}{}planes:\n  p: {{transport: ethernet, cables: cables.csv, speed: 400G}}\n",
            entry("leaf1", "leaf", "cumulus", cumulus_), entry("spine1", "spine", "eos", arista_)));
    return Report(run(Words{"env", "STARCTL_SWITCH_PASSWORD=" + password, kStarctl} + command +
                      Words{"--json", "-i", plan, "-F", "none", "--state-dir", scratch_ / "state"}));
  }

  Scratch scratch_;
  std::atomic<int> readings_{0};
  ApiServer cumulus_{"/nvue_v1/", nvue_answer};
  ApiServer arista_{"/command-api", [this](const auto& request) { return eapi_answer(request, readings_); }};
};

TEST_F(SwitchApi, NvueAndEapiGiveTheCablingAndBothEndsOfALink) {
  EXPECT_EQ(perform({"inventory", "diff"}).status(), 0);
  const Report report = perform({"probe", "links", "--sample", "100ms"});
  EXPECT_EQ(report.devices("link.errors", Status::fail), "spine1") << report;
  EXPECT_EQ(report.findings("link.loss", Status::fail).at(0).observed, "3.5 dB from leaf1 to spine1");
  EXPECT_EQ(report.findings("switch.power", Status::fail).at(0).component, "PSU2");
  EXPECT_EQ(report.devices("switch.fans", Status::pass), "leaf1");
  EXPECT_EQ(report.devices("switch.fans", Status::skip), "spine1");
  EXPECT_EQ(report.findings("*", Status::fail).size(), 3U);
  EXPECT_THAT(report.findings("*", Status::error), IsEmpty());
  EXPECT_EQ(report.devices("bgp.sessions", Status::pass), "leaf1,spine1");
  EXPECT_EQ(report.at("/links/0/ends/0/raw_ber"), "2e-09");
  EXPECT_EQ(report.at("/links/0/ends/1/fec"), "RS");
}

TEST_F(SwitchApi, AWrongPasswordIsTriedOnceAndAnUnknownCertificateGetsNone) {
  const Report refused = perform({"inventory", "diff"}, "wrong");
  EXPECT_EQ(refused.status(), 3);
  EXPECT_EQ(refused.devices("switch.reachable", Status::error), "leaf1,spine1");
  EXPECT_EQ(refused.size("/differences"), 0U);
  const Report untrusted = perform({"inventory", "diff"}, "wrong", false);
  EXPECT_THAT(untrusted.findings("switch.reachable").at(0).remedy, HasSubstr("`api_ca`"));
  EXPECT_EQ(cumulus_.refused_logins() + arista_.refused_logins(), 2);
}

class SwitchApiLab : public LabTest {
  Words lab_arguments() override { return plain_hosts("jump,leaf1"); }
};

// openssl's server closes the connection after each reply, so each request needs a tunnel of its own.
TEST_F(SwitchApiLab, IsReachedThroughTheBastion) {
  on("leaf1", fmt::format("cd /tmp; mkdir nvue_v1; echo '{}' >nvue_v1/interface; {} 2>/dev/null; nft 'add table ip t; "
                          "add chain ip t in {{ type filter hook input priority 0; }}; add rule ip t in ip saddr "
                          "198.18.0.1 drop'; setsid openssl s_server -quiet -WWW -accept 8765 -cert bmc.pem -key "
                          "bmc-key.pem </dev/null >/dev/null 2>&1 & until ss -ltn | grep -q 8765; do sleep 0.05; done",
                          kNvueInterfaces, lab::certificate_script("/tmp", {"127.0.0.1"})));
  configure_ssh("Host leaf1\n  ProxyJump jump");
  scratch_.write("cables.csv", "a_device,a_port,b_device,b_port\nleaf1,swp1,spine1,Ethernet1/1\n");
  inventory_ = scratch_.write("cluster.yaml",
                              "version: 1\nswitches:\n  - {names: leaf1, role: leaf, os: cumulus, api_tls: insecure}\n "
                              " - {names: spine1, role: spine, os: none}\n"
                              "planes:\n  p: {transport: ethernet, cables: cables.csv}\n");
  const Report report(run(command("probe links", {}, {"STARCTL_SWITCH_PASSWORD=any"})));
  EXPECT_EQ(report.devices("link.errors", Status::pass), "leaf1") << report;
}

}  // namespace

}  // namespace starctl
