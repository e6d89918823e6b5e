#include <csignal>

#include "core/text.h"
#include "tests/support/lab_fixture.h"

namespace starctl {
namespace {

// Three leaves with two hosts each. A leaf's ports swp3 to swp6 go to spine1 to spine4.
class FabricSafeguards : public LabTest {
  Words lab_arguments() override {
    return generated({"clos", "--servers", "6", "--rails", "1", "--servers-per-leaf", "2", "--spines", "4",
                      "--oversubscription", "1:2", "--os", "linux"});
  }

 protected:
  std::string address_of(const std::string& node, const std::string& port) const {
    return on(node, fmt::format("ip -j -4 address show dev {} | jq -r '.[0].addr_info[0].local'", port));
  }
  void await_uplinks_of_leaf1(int count) const {
    const std::string uplinks =
        fmt::format("ip route show match {} | grep -o 'dev swp.' | sort -u | wc -l", address_of("gpu03", "rail0"));
    ASSERT_TRUE(becomes_true(Millis(30'000), [&] { return on("leaf1", uplinks) == fmt::to_string(count); }));
  }
  std::string times_shut(const std::string& port) const {
    return on("leaf1", fmt::format("ip -s -s -j link show dev {} | jq '.[0].stats64.tx.carrier_changes'", port));
  }
};

TEST_F(FabricSafeguards, UplinksThatAreUpButCarryNothingDoNotCount) {
  const std::string untouched = times_shut("swp3");
  Running watch(command("watch", {"--heal", "--apply", "--metrics", "off"}));
  watch.await_output("18 of 18 cables");
  on("spine2", "vtysh -c 'configure terminal' -c 'bgp graceful-shutdown'");
  await_uplinks_of_leaf1(3);
  inject({"loss", "leaf1:swp3", "--rate", "10%"});
  watch.await_output("The guard 'uplinks' refuses leaf1:swp3");
  watch.signal(SIGINT);
  watch.finish();
  run(lab("mend"));

  // Their sessions stay up, and traffic still comes in through them.
  for (const char* spine : {"spine2", "spine3", "spine4"})
    on("leaf1", fmt::format("vtysh -c 'configure terminal' -c 'route-map NONE deny 10' -c 'router bgp' -c "
                            "'address-family ipv4 unicast' -c 'neighbor {} route-map NONE in'",
                            address_of(spine, "swp1")));
  await_uplinks_of_leaf1(1);
  EXPECT_EQ(change("isolate", {"leaf1:swp3", "--override", "uplinks,symptom"}), "refused connectivity");
  EXPECT_EQ(perform("isolate", {"spine1"}).at("/changes/0/refusals/0/guard"), "connectivity");
  EXPECT_EQ(times_shut("swp3"), untouched);

  // Sessions that are shut down are found without a probe.
  for (const char* spine : {"spine2", "spine3", "spine4"})
    on("leaf2", fmt::format("vtysh -c 'configure terminal' -c 'router bgp' -c 'neighbor {} shutdown'",
                            address_of(spine, "swp2")));
  const Report refused = perform("isolate", {"leaf2:swp3"});
  EXPECT_EQ(refused.at("/changes/0/refusals/0/guard"), "connectivity") << refused;
  EXPECT_THAT(refused.ran().err, Not(HasSubstr("started")));
}

TEST_F(FabricSafeguards, AnOutageThatNoGuardForesawIsUndoneBeforeAnySweep) {
  // Every uplink forwards, but only the first leads to the hosts of leaf3.
  for (const char* host : {"gpu05", "gpu06"}) {
    const std::string address = address_of(host, "rail0");
    on("leaf1", fmt::format("ip route add {} via {} metric 1; ip route add blackhole {} metric 2", address,
                            address_of("spine1", "swp1"), address));
  }
  const Report report = perform("isolate", {"leaf1:swp3", "--apply", "--override", "symptom"});
  EXPECT_EQ(report.at("/changes/0/outcome"), "reversed") << report;
  EXPECT_THAT(report.at("/changes/0/summary"), HasSubstr("no probe from leaf1 reached leaf3"));
  EXPECT_THAT(on("leaf1", "ip route get " + address_of("gpu05", "rail0")), HasSubstr("swp3"));
  EXPECT_EQ(isolated(), "");
}

TEST_F(FabricSafeguards, AVerdictIsActedOnOnlyWhileItsLossLasts) {
  inject({"loss", "leaf2:swp4", "--rate", "5%"});
  const Report found = diagnose();
  ASSERT_EQ(found.at("/verdict/actions/0/automatic"), "true") << found;
  run(lab("mend"));
  EXPECT_EQ(change("isolate", {"--from", found.at("/run")}), "refused symptom");
  EXPECT_EQ(isolated(), "");
}

TEST_F(FabricSafeguards, APortThatComesBackIsReportedAndShutAgainAndALostJournalBlamesNoCable) {
  EXPECT_EQ(change("isolate", {"leaf1:swp3"}), "done");
  EXPECT_EQ(perform("isolate list").at("/isolations/0/came_back"), "false");
  on("leaf1", "ip link set swp3 up");
  EXPECT_EQ(perform("isolate list").at("/isolations/0/came_back"), "true");
  EXPECT_THAT(perform("probe links").ran().err, HasSubstr("leaf1:swp3 has come back in service"));
  EXPECT_FALSE(is_shut("leaf1", "swp3"));
  EXPECT_EQ(change("isolate", {"gpu06"}), "recorded");
  EXPECT_TRUE(is_shut("leaf1", "swp3"));

  on("leaf1", "ip link set swp3 up");
  Running watch(command("watch", {"--heal", "--apply", "--metrics", "off"}));
  watch.await_output("leaf1:swp3 has come back in service");
  watch.await_output("is out of service");
  watch.signal(SIGINT);
  watch.finish();
  EXPECT_TRUE(is_shut("leaf1", "swp3"));

  scratch_.write("state/journal/clos.db", "");
  EXPECT_EQ(perform("isolate list").status(), 2);
  const Report found = diagnose();
  EXPECT_EQ(found.at("/verdict/class"), "undetermined") << found;
  EXPECT_THAT(found.culprits(), IsEmpty());
  const Report watched = perform("watch", {"--time", "1s", "--metrics", "off"});
  EXPECT_EQ(watched.size("/alerts"), 1U) << watched;
  EXPECT_EQ(watched.at("/alerts/0/kind"), "journal");
}

TEST_F(FabricSafeguards, ACableThatIsIsolatedDuringARunIsNotBlamedByIt) {
  Running links(command("probe links", {"--sample", "3s"}));
  links.await_output("\nlinks ");
  const auto signal_it = [&](const char* name) {
    on_controller(fmt::format("kill -{} $(pgrep -xf '{} probe links .*')", name, kStarctl));
  };
  signal_it("STOP");
  EXPECT_EQ(change("isolate", {"leaf1:swp3", "--override", "symptom"}), "done");
  signal_it("CONT");
  const Report report(links.finish());
  EXPECT_THAT(report.ran().err, HasSubstr("another starctl changed the fabric"));
  EXPECT_NE(report.status(), 1) << report;
}

}  // namespace
}  // namespace starctl
