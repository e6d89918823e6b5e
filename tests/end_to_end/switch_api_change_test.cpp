#include <atomic>
#include <filesystem>

#include "core/files.h"
#include "core/text.h"
#include "tests/support/api_server.h"
#include "tests/support/report.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

// Stand-ins for a switch of two ports, of which the first can be shut. Each sees the path of a GET, or else the body.
class SwitchApiChange : public testing::Test {
 protected:
  lab::HttpsAnswer nvue(const std::string& request) {
    if (request == "{}") return {200, R"({"changeset/1":{"state":"pending"}})"};
    if (contains(request, R"("swp1":{"link":{"state")")) pending_ = contains(request, "down");
    if (contains(request, R"("state":"apply")") && !refuses_) is_shut_ = pending_.load();
    if (request.starts_with('{')) return {200, R"({"state":"apply"})"};
    if (request.starts_with("revision/"))
      return {200, refuses_ ? R"({"state":"apply_fail"})" : R"({"state":"applied"})"};
    if (request != "interface") return {};
    return {200, concat(R"({"swp2":{"type":"swp","link":{"oper-status":"up"}},"swp1":{"type":"swp","link":)",
                        is_shut_ ? R"({"admin-status":"down","oper-status":"down"})"
                                 : R"({"admin-status":"up","oper-status":"up"})",
                        "}}")};
  }

  lab::HttpsAnswer eapi(const std::string& request) {
    const bool is_a_change = contains(request, R"(["enable","configure","interface Ethernet1",")");
    if (is_a_change && !refuses_) is_shut_ = !contains(request, "no shutdown");
    if (is_a_change && !refuses_) return {200, R"({"result":[{},{},{},{}]})"};
    if (!contains(request, R"(["show interfaces"])"))
      return {200, R"({"error":{"code":1002,"message":"invalid command"}})"};
    return {
        200,
        concat(
            R"({"result":[{"interfaces":{"Ethernet2":{"interfaceStatus":"connected"},"Ethernet1":{"interfaceStatus":")",
            is_shut_ ? "disabled" : "connected", R"("}}}]})")};
  }

  void expect_shut_and_raised(const std::string& os, const std::string& port, const ApiServer& server) {
    scratch_.write("cables.csv", concat("a_device,a_port,b_device,b_port\nleaf1,", port, "1,spine1,p1\nleaf1,", port,
                                        "2,spine1,p2\n"));
    const std::string plan =
        scratch_.write("cluster.yaml", concat("version: 1\nswitches:\n  - {names: leaf1, role: leaf, os: ", os,
                                              ", address: 127.0.0.1, user: admin, api_port: ", server.port(),
                                              ", api_ca: ", server.certificate(),
                                              "}\n  - {names: spine1, role: spine, os: none}\nplanes:\n  p: "
                                              "{transport: ethernet, cables: cables.csv}\n"));
    // Cumulus is asked over SSH which port carries the login.
    std::filesystem::permissions(
        scratch_.write("bin/ssh", "#!/bin/sh\nSSH_CONNECTION='127.0.0.1 1 127.0.0.1 22' exec sh\n"),
        std::filesystem::perms::owner_all);
    const auto summary_of = [&](const std::string& name) {
      return Report(run({"env", concat("STARCTL_SWITCH_PASSWORD=", ApiServer::kPassword),
                         "PATH=" + scratch_ / "bin:" + environment_value("PATH"), kStarctl, name, "--via", "ssh",
                         "spine1:p1", "--apply", "--override", "symptom", "--json", "-i", plan, "-F", "none",
                         "--state-dir", scratch_ / "state"}))
          .at("/changes/0/summary");
    };
    refuses_ = true;
    EXPECT_THAT(summary_of("isolate"), HasSubstr("could not be isolated"));
    refuses_ = false;
    EXPECT_THAT(summary_of("isolate"), HasSubstr("is out of service"));
    EXPECT_TRUE(is_shut_);
    EXPECT_THAT(summary_of("restore"), HasSubstr("is back in service"));
    EXPECT_FALSE(is_shut_);
  }

  Scratch scratch_;
  std::atomic<bool> is_shut_{false};
  std::atomic<bool> pending_{false};
  std::atomic<bool> refuses_{false};
};

TEST_F(SwitchApiChange, NvueAppliesARevision) {
  expect_shut_and_raised("cumulus", "swp",
                         ApiServer("/nvue_v1/", [this](const auto& request) { return nvue(request); }));
}

TEST_F(SwitchApiChange, EapiConfiguresTheInterface) {
  const ApiServer server("/command-api", [this](const auto& request) { return eapi(request); });
  expect_shut_and_raised("eos", "Ethernet", server);
  const Report whole(run({"env", concat("STARCTL_SWITCH_PASSWORD=", ApiServer::kPassword), kStarctl, "isolate", "leaf1",
                          "--json", "-i", scratch_ / "cluster.yaml", "-F", "none", "--state-dir", scratch_ / "state"}));
  EXPECT_THAT(whole.at("/changes/0/refusals"), HasSubstr("its Management port"));
}

}  // namespace
}  // namespace starctl
