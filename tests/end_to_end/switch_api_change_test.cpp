#include <atomic>

#include "core/os/files.h"
#include "core/text.h"
#include "tests/support/cumulus_switch.h"
#include "tests/support/report.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

class SwitchApiChange : public testing::Test {
 protected:
  // A mock switch with two ports. The first can be shut.
  lab::HttpsAnswer eapi(const std::string& request) {
    const bool is_a_change = contains(request, R"(["enable","configure","interface Ethernet1",")");
    if (is_a_change && !refuses_) is_shut_ = !contains(request, "no shutdown");
    if (is_a_change && !refuses_) return {200, R"({"result":[{},{},{},{}]})"};
    if (!contains(request, R"(["show interfaces"])"))
      return {200, R"({"error":{"code":1002,"message":"invalid command"}})"};
    return {200, fmt::format("{{\"result\":[{{\"interfaces\":{{\"Ethernet2\":{{\"interfaceStatus\":\"connected\"}},"
                             "\"Ethernet1\":{{\"interfaceStatus\":\"{}\"}}}}}}]}}",
                             is_shut_ ? "disabled" : "connected")};
  }

  void write_plan(const std::string& os, const std::string& port, const ApiServer& server) {
    scratch_.write(
        "cables.csv",
        fmt::format("a_device,a_port,b_device,b_port\nleaf1,{}1,spine1,p1\nleaf1,{}2,spine1,p2\n", port, port));
    scratch_.write("cluster.yaml",
                   fmt::format("version: 1\nswitches:\n  - {{names: leaf1, role: leaf, os: {}, address: 127.0.0.1, "
                               "user: admin, api_port: {}, api_ca: {}}}\n  - {{names: spine1, role: spine, os: "
                               "none}}\nplanes:\n  p: {{transport: ethernet, cables: cables.csv}}\n",
                               os, server.port(), server.certificate()));
  }

  std::string summary_of(const std::string& name, const std::string& target = "spine1:p1") const {
    const Report report(run({"env",
                             fmt::format("STARCTL_SWITCH_PASSWORD={}", ApiServer::kPassword),
                             fmt::format("PATH={}:{}", cumulus_.program_dir(), environment_value("PATH")),
                             kStarctl,
                             name,
                             "--via",
                             "ssh",
                             target,
                             "--apply",
                             "--override",
                             "symptom",
                             "--override",
                             "uplinks",
                             "--json",
                             "-i",
                             scratch_ / "cluster.yaml",
                             "-F",
                             "none",
                             "--state-dir",
                             scratch_ / "state"}));
    return report.at("/changes/0/summary") + report.at("/changes/0/refusals");
  }

  void expect_swp1_shut_and_raised() {
    EXPECT_THAT(summary_of("isolate"), HasSubstr("is out of service"));
    EXPECT_TRUE(cumulus_.is_shut("swp1"));
    EXPECT_THAT(summary_of("restore"), HasSubstr("is back in service"));
    EXPECT_FALSE(cumulus_.is_shut("swp1"));
    EXPECT_FALSE(cumulus_.has_lost_its_files());
  }

  Scratch scratch_;
  CumulusSwitch cumulus_;
  std::atomic<bool> is_shut_{false};
  std::atomic<bool> refuses_{false};
};

TEST_F(SwitchApiChange, NvueAppliesARevision) {
  cumulus_.configure_through_nvue();
  write_plan("cumulus", "swp", cumulus_.api());
  cumulus_.fail_applies(true);
  EXPECT_THAT(summary_of("isolate"), HasSubstr("could not be isolated"));
  cumulus_.fail_applies(false);
  expect_swp1_shut_and_raised();
  EXPECT_EQ(cumulus_.revisions_applied(), 2);

  EXPECT_THAT(summary_of("isolate", "leaf1"), HasSubstr("is out of service"));
  EXPECT_TRUE(cumulus_.is_drained());
  EXPECT_THAT(summary_of("restore", "leaf1"), HasSubstr("is back in service"));
  EXPECT_FALSE(cumulus_.is_drained());
  EXPECT_EQ(cumulus_.shell_changes(), "");
}

TEST_F(SwitchApiChange, ACumulusSwitchThatNvueDoesNotManageIsChangedOverSsh) {
  write_plan("cumulus", "swp", cumulus_.api());
  expect_swp1_shut_and_raised();
  EXPECT_EQ(cumulus_.revisions_applied(), 0);
  EXPECT_EQ(
      cumulus_.shell_changes(),
      "ip link set dev swp1 down\nip link set dev swp1 up\nip route replace 198.18.9.0/24 via 198.18.0.1 dev swp1\n");
}

TEST_F(SwitchApiChange, NvueIsNeverToldToOverwriteAFileThatWasEditedByHand) {
  cumulus_.configure_through_nvue();
  cumulus_.edit_files_by_hand();
  write_plan("cumulus", "swp", cumulus_.api());
  expect_swp1_shut_and_raised();
  EXPECT_THAT(cumulus_.shell_changes(), HasSubstr("ip route replace 198.18.9.0/24"));

  cumulus_.configure_through_nvue();
  EXPECT_THAT(summary_of("isolate"), HasSubstr("is out of service"));
  cumulus_.edit_files_by_hand();
  EXPECT_THAT(summary_of("restore"), HasSubstr("edited by hand"));
  EXPECT_FALSE(cumulus_.has_lost_its_files());
}

TEST_F(SwitchApiChange, EapiConfiguresTheInterface) {
  const ApiServer server("/command-api", [this](const auto& request) { return eapi(request); });
  write_plan("eos", "Ethernet", server);
  refuses_ = true;
  EXPECT_THAT(summary_of("isolate"), HasSubstr("could not be isolated"));
  refuses_ = false;
  EXPECT_THAT(summary_of("isolate"), HasSubstr("is out of service"));
  EXPECT_TRUE(is_shut_);
  EXPECT_THAT(summary_of("restore"), HasSubstr("is back in service"));
  EXPECT_FALSE(is_shut_);
  const Report whole(
      run({"env", fmt::format("STARCTL_SWITCH_PASSWORD={}", ApiServer::kPassword), kStarctl, "isolate", "leaf1",
           "--json", "-i", scratch_ / "cluster.yaml", "-F", "none", "--state-dir", scratch_ / "state"}));
  EXPECT_THAT(whole.at("/changes/0/refusals"), HasSubstr("its Management port"));
}

}  // namespace
}  // namespace starctl
