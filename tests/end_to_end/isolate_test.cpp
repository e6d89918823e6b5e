#include <csignal>

#include "core/text.h"
#include "tests/support/lab_fixture.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

const Words kUnprobed = {"--override", "symptom"};

class FabricInService : public LabTest {};

class FabricOfFourSpines : public LabTest {
  Words lab_arguments() override { return kFourSpines; }
};

TEST_F(FabricInService, AVerdictsCableGoesOutAndComesBackOnlyWhenRepaired) {
  inject({"loss", "leaf3:Ethernet72", "--rate", "5%"});
  const Report found = diagnose();
  EXPECT_EQ(found.at("/verdict/actions/0/do") + found.at("/verdict/actions/0/automatic"), "isolatetrue") << found;
  const Words from = {"--from", found.at("/run")};
  const Report planned = perform("isolate", from);
  EXPECT_EQ(planned.status(), 0) << planned;
  EXPECT_EQ(planned.at("/changes/0/commands"), R"([{"command":"ip link set dev Ethernet72 down","device":"leaf3"}])");
  EXPECT_EQ(planned.at("/changes/0/capacity/0"), "leaf3: 3 of 4 uplinks");
  EXPECT_FALSE(is_shut("leaf3", "Ethernet72"));

  // A part that the user names stays isolated, even though the loss is elsewhere.
  EXPECT_EQ(change("isolate", {"leaf1:Ethernet64"}), "done");
  EXPECT_EQ(change("restore", {"leaf1:Ethernet64", "--override", "symptom"}), "done");
  EXPECT_EQ(change("isolate", from), "done");
  EXPECT_TRUE(is_shut("leaf3", "Ethernet72"));
  EXPECT_EQ(perform("isolate list").at("/isolations/0/run"), found.at("/run"));
  const Report after = diagnose();
  EXPECT_EQ(after.at("/verdict/class"), "healthy") << after;

  EXPECT_EQ(change("restore", {"spine1:Ethernet40"}), "reversed");
  EXPECT_TRUE(is_shut("leaf3", "Ethernet72"));
  on("leaf3", "nft flush ruleset");
  on("spine1", "nft flush ruleset");
  EXPECT_EQ(change("restore", {"spine1:Ethernet40"}), "done");
  EXPECT_EQ(isolated(), "");
  EXPECT_EQ(change("isolate", from), "refused stale");
}

TEST_F(FabricOfFourSpines, GuardsCountWhatIsDownAndTwoOperatorsShareThem) {
  Running first(command("isolate", kUnprobed + Words{"leaf1:Ethernet64", "--apply"}));
  Running second(command("isolate", kUnprobed + Words{"leaf1:Ethernet72", "--apply"}));
  EXPECT_THAT((std::set{first.finish().status, second.finish().status}), ElementsAre(0, 4));
  EXPECT_NE(is_shut("leaf1", "Ethernet64"), is_shut("leaf1", "Ethernet72"));

  inject({"down", "spine3:Ethernet8"});
  EXPECT_EQ(change("isolate", {"leaf2:Ethernet88"}), "refused uplinks");
  EXPECT_EQ(change("isolate", {"leaf2:Ethernet88", "--override", "uplinks,symptom"}), "done");
  EXPECT_EQ(perform("isolate list").at("/isolations/1/overrides"), R"(["uplinks","symptom"])");
  EXPECT_EQ(change("isolate", {"spine3:Ethernet16", "--override", "symptom"}), "done");
  EXPECT_EQ(change("restore", {"spine3:Ethernet8"}), "unchanged");
  EXPECT_TRUE(is_shut("spine3", "Ethernet8"));

  for (const char* port : {"leaf4:Ethernet64", "leaf4:Ethernet72", "leaf4:Ethernet80"}) inject({"down", port});
  EXPECT_EQ(change("isolate", {"leaf4:Ethernet88", "--override", "uplinks"}), "refused connectivity");
  EXPECT_EQ(perform("isolate", {"leaf4:Ethernet88", "--override", "connectivity"}).status(), 2);
  EXPECT_EQ(change("isolate", {"leaf1"}), "refused hosts");

  on("gpu02", "ip route add 198.18.0.1 via 198.19.0.7 dev rail1");

  EXPECT_EQ(change("isolate", {"gpu02:rail1"}), "refused own-path");
  EXPECT_EQ(change("isolate", {"gpu01"}), "recorded");
}

TEST_F(FabricOfFourSpines, ASwitchIsDrainedFirstAndANicNamesWhatAvoidsIt) {
  inject({"loss", "spine2", "--rate", "5%"});
  const Report report = perform("isolate", {"spine2", "--apply"});
  EXPECT_THAT(report.at("/changes/0/summary"), HasSubstr("the symptom is gone")) << report;
  EXPECT_THAT(report.at("/changes/0/commands/0/command"), HasSubstr("bgp graceful-shutdown"));
  EXPECT_TRUE(is_shut("spine2", "Ethernet24"));
  EXPECT_EQ(change("restore", {"leaf1:Ethernet72"}), "refused state");
  on("spine2", "nft flush ruleset");
  EXPECT_EQ(change("restore", {"spine2"}), "done");
  EXPECT_THAT(on("spine2", "vtysh -c 'show running-config'"), Not(HasSubstr("graceful-shutdown")));

  const Report nic = perform("isolate", {"gpu05:rail1", "--apply"});
  EXPECT_EQ(nic.at("/changes/0/outcome") + " " + nic.at("/changes/0/nccl_ib_hca"), "done ^=mlx5_1:1") << nic;
  EXPECT_EQ(change("isolate", {"gpu05:rail0"}), "refused connectivity");
  EXPECT_EQ(change("restore", {"gpu05:rail1"}), "done");
  EXPECT_EQ(diagnose().status(), 0);
}

class SonicInService : public LabTest {
  Words lab_arguments() override {
    return generated({"clos", "--servers", "2", "--rails", "1", "--servers-per-leaf", "1", "--spines", "2",
                      "--oversubscription", "1:2"});
  }

 protected:
  // Expects the journal and the switch to agree after the next run.
  void expect_settled(const std::string& port) const {
    perform("inventory diff", {"--no-save"});
    EXPECT_EQ(isolated(), is_shut("leaf1", port) ? fmt::format("leaf1:{} out", port) : "");
  }
  std::string uplink() const {
    return on_controller("awk -F, '$1 == \"leaf1\" && $3 == \"spine1\" {print $2}' /run/starlab/cables.csv");
  }
};

TEST_F(SonicInService, AKillAtEveryWriteToTheJournalIsSettledByTheNextRun) {
  const std::string port = uplink();
  const Words target = kUnprobed + Words{"leaf1:" + port, "--override", "rate"};
  for (const std::string name : {"isolate", "restore"}) {
    std::set<bool> seen;
    for (int sync = 1;; ++sync) {
      SCOPED_TRACE(fmt::format("{} killed at {}", name, sync));
      const Ran ran =
          run(command(name, target + Words{"--apply"},
                      {"LD_PRELOAD=" BUILD_DIR "/lab/libdie_at_sync.so", fmt::format("DIE_AT_SYNC={}", sync)}));
      if (ran.status == 0) break;
      ASSERT_EQ(ran.status, 128 + SIGKILL) << ran.out << ran.err;
      seen.insert(is_shut("leaf1", port));
      expect_settled(port);
      if (is_shut("leaf1", port) == (name == "isolate")) change(name == "isolate" ? "restore" : "isolate", target);
    }
    EXPECT_EQ(seen.size(), 2U) << name << " was killed only before, or only after, it acted";
    EXPECT_EQ(is_shut("leaf1", port), name == "isolate");
  }
}

TEST_F(SonicInService, APortThatCameBackIsShutAgainAndSoIsOneWhoseTestIsInterrupted) {
  const std::string port = uplink();
  const Words target = kUnprobed + Words{"leaf1:" + port};
  EXPECT_EQ(change("isolate", target), "done");
  EXPECT_EQ(change("isolate", target), "unchanged");
  on("leaf1", "config interface startup " + port);
  EXPECT_EQ(change("isolate", target), "done");

  Running restore(command("restore", {"leaf1:" + port, "--apply"}));
  ASSERT_TRUE(becomes_true(Millis(30'000), [&] { return !is_shut("leaf1", port); }));
  restore.signal(SIGINT);
  EXPECT_EQ(restore.finish().status, 3);
  EXPECT_TRUE(is_shut("leaf1", port));
  EXPECT_EQ(isolated(), fmt::format("leaf1:{} out", port));
}

TEST_F(SonicInService, APortThatWasSavedAsShutStaysUpAfterItsRestoreAndAReboot) {
  const std::string port = uplink();
  const Words target = kUnprobed + Words{"leaf1:" + port};
  const auto saved_with = [&](const char* status) {
    return fmt::format(
        "{{\"PORT\":{{\"Ethernet999\":{{\"admin_status\":\"down\"}},\"{}\":{{\"admin_status\":\"{}\",\"mtu\":\"9100\"}}"
        "}}}}",
        port, status);
  };
  EXPECT_EQ(change("isolate", target), "done");
  on("leaf1", fmt::format("mkdir -p /etc/sonic; echo '{}' >/etc/sonic/config_db.json", saved_with("down")));
  EXPECT_EQ(change("restore", target), "done");
  EXPECT_EQ(on("leaf1", "jq -c . /etc/sonic/config_db.json"), saved_with("up"));
}

TEST_F(SonicInService, ACommandThatOutlastsItsTimeoutIsFoundOut) {
  const std::string port = uplink();
  on("leaf1", "mkdir -p /run/vendor; echo 5 >/run/vendor/sonic.delay");
  const Report late = perform("isolate", kUnprobed + Words{"leaf1:" + port, "--apply", "--timeout", "2s"});
  EXPECT_EQ(late.at("/changes/0/commands/0/command"), "config interface shutdown " + port);
  on("leaf1", "rm /run/vendor/sonic.delay; flock /etc true");
  expect_settled(port);
  change("restore", {"leaf1:" + port});
  EXPECT_EQ(isolated(), "");

  EXPECT_EQ(change("isolate", {"spine1"}), "done");
  // The lab writes FRR's configuration itself, so TSA has no route map to change.
  const std::string drained = "TSC no-stats; vtysh -c 'show running-config' | grep graceful-shutdown || true";
  EXPECT_EQ(on("spine1", drained), "System Mode: No external neighbors\nbgp graceful-shutdown");
  EXPECT_EQ(change("restore", {"spine1"}), "done");
  EXPECT_EQ(on("spine1", drained), "System Mode: No external neighbors");
}

}  // namespace
}  // namespace starctl
