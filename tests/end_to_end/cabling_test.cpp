#include <set>

#include "core/text.h"
#include "tests/support/lab_fixture.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

const Words kSmallClos = {"clos", "--servers", "4", "--rails", "2", "--servers-per-leaf", "2", "--spines", "2"};

class Cabling : public LabTest {
  Words lab_arguments() override { return generated(kSmallClos + Words{"--os", "linux"}); }

 protected:
  // As on a fresh host: it says nothing, and has nothing to ask.
  void remove_lldpd(const std::string& host) const {
    on(host,
       "pkill lldpd; while pgrep lldpd; do sleep 0.05; done; printf '#!/bin/sh\\nexit 127\\n' >/tmp/none; install "
       "/tmp/none /usr/local/bin/lldpctl");
  }
};

TEST_F(Cabling, HostsWithoutLldpdAreHeardByTheAgentAndASilentPortIsOnlyUnverified) {
  for (const char* leaf : {"leaf1", "leaf2"}) on(leaf, "lldpcli configure lldp tx-interval 1");
  remove_lldpd("gpu01");
  edit_plan("", "s/gpu01,rail0/gpu01,X/; s/gpu01,rail1/gpu01,rail0/; s/gpu01,X/gpu01,rail1/");
  configure_ssh("Host gpu01\n  User sudoer");
  const Report crossed = perform("inventory diff");
  EXPECT_EQ(crossed.status(), 1);
  EXPECT_EQ(crossed.size("/differences"), 2U) << crossed;
  EXPECT_EQ(crossed.at("/work_order/0/action"), "These two are swapped at gpu01: exchange ports rail0 and rail1.");
  EXPECT_EQ(Report(run({kStarctl, "inventory", "diff", "--json", "--from", crossed.at("/run")})).at("/differences"),
            crossed.at("/differences"));

  configure_ssh("Host gpu01\n  User operator");
  const Report deaf = perform("inventory diff");
  EXPECT_EQ(deaf.status(), 3);
  EXPECT_EQ(deaf.size("/differences"), 0U);
  EXPECT_THAT(deaf.at("/unverified/0/reason"), HasSubstr("needs root")) << deaf;
}

TEST_F(Cabling, ASheetsOwnPortNamesGetAMapThatStillShowsASwap) {
  edit_plan("", "s/gpu01,rail0/gpu01,CX7-2/; s/gpu01,rail1/gpu01,CX7-1/; s/,rail0/,CX7-1/; s/,rail1/,CX7-2/");
  on("gpu02", "ip link set dev rail0 down");  // as on a new host
  const Report unmapped = perform("inventory diff");
  on("gpu02", "ip link set dev rail0 up");
  EXPECT_EQ(unmapped.status(), 3) << unmapped;
  EXPECT_THAT(unmapped.at("/unverified/0/reason"), HasSubstr("no port named CX7-1 or CX7-2; it has "));
  const std::string remedy = unmapped.at("/unverified/0/remedy");
  ASSERT_THAT(remedy, HasSubstr("`ports: {'CX7-1': '0000:"));
  edit_plan(fmt::format("/names: .*gpu/a\\    {}", split(remedy, '`').at(1)),
            "s/gpu01,rail0/gpu01,CX7-2/; s/gpu01,rail1/gpu01,CX7-1/; s/,rail0/,CX7-1/; s/,rail1/,CX7-2/");
  const Report mapped = perform("inventory diff");
  EXPECT_EQ(mapped.size("/differences") + mapped.size("/unverified"), 2U) << mapped;
  EXPECT_EQ(mapped.at("/work_order/0/action"), "These two are swapped at gpu01: exchange ports CX7-1 and CX7-2.");
}

TEST_F(Cabling, ADeadCableIsMissingAndAnUnreachableSwitchIsAnError) {
  inject({"off", "spine2"});
  const Report dark = perform("inventory diff", {"--timeout", "2s"});
  EXPECT_EQ(dark.status(), 3) << dark;
  EXPECT_EQ(dark.size("/differences"), 0U);
  EXPECT_EQ(dark.devices("cabling.plan", Status::error), "spine2");

  inject({"down", "leaf3:swp1"});
  const Report report = perform("inventory diff", {"--timeout", "2s"});
  ASSERT_EQ(report.size("/differences"), 1U) << report;
  EXPECT_EQ(report.at("/differences/0/kind") + " " + report.at("/differences/0/device") + " " +
                report.at("/differences/0/observed"),
            "missing gpu03 ");
}

TEST_F(Cabling, ASiteWithoutASheetGetsOneFromAHostList) {
  for (const char* leaf : {"leaf3", "leaf4"}) on(leaf, "lldpcli configure lldp tx-interval 1");
  remove_lldpd("gpu04");
  const Words discover = inside({kStarctl, "inventory", "discover", "--hosts", "gpu[01-04]", "-F", ssh_config_,
                                 "--json", "--force", "-o", scratch_ / "found"});
  const Report found(run(discover));
  EXPECT_EQ(found.status(), 0) << found;
  EXPECT_THAT(contents_of(scratch_ / "found/cluster.yaml"),
              AllOf(HasSubstr("spine[1-2]\"\n    role: spine\n    os: linux"), HasSubstr("transport: roce")));
  const Report compared = perform("inventory diff", {"--observed", scratch_ / "found"});
  EXPECT_EQ(compared.at("/result") + " " + compared.at("/cables/as_planned"), "pass 16") << compared;

  const Report partial(run(discover + Words{"--switches", "leaf*"}));
  EXPECT_EQ(partial.status(), 3);
  EXPECT_THAT(partial.at("/notes"), HasSubstr("spine1: it was not logged in to"));

  for (const char* node : {"gpu01", "leaf1"}) remove_lldpd(node);
  const Report silent(run(discover + Words{"--listen", "1s"}));
  EXPECT_THAT(silent.at("/notes"), HasSubstr("gpu01: rail0 is up and is left out"));
}

class Sonic : public LabTest {
  Words lab_arguments() override { return generated(kSmallClos); }
};

TEST_F(Sonic, IsAcceptedWholeAndItsWorkOrderUsesTheFaceplate) {
  const Report accepted = validate();
  EXPECT_EQ(accepted.status(), 0) << accepted;
  EXPECT_EQ(accepted.devices("qos.watchdog", Status::pass), "leaf[1-4],spine[1-2]");
  EXPECT_THAT(accepted.findings("link.prbs", Status::skip).at(0).observed, HasSubstr("needs --apply"));

  // One switch's rows name aliases, and another's two uplinks are exchanged.
  edit_plan("",
            "s/spine2,Ethernet0/spine2,ETP1/; s/leaf3,Ethernet8/leaf3,X/; s/leaf3,Ethernet12/leaf3,Ethernet8/; "
            "s/leaf3,X/leaf3,Ethernet12/");
  const Report report = perform("inventory diff");
  EXPECT_EQ(report.size("/differences"), 2U) << report;
  EXPECT_EQ(report.at("/work_order/0/action"), "These two are swapped at leaf3: exchange ports etp3 and etp4.");
}

TEST_F(Sonic, TheScanFindsEachFaultAndPrbsFallsBackOnFecCounters) {
  inject({"dim", "leaf1:Ethernet0"});
  inject({"bit-errors", "spine1:Ethernet4"});
  inject({"pfc-off", "leaf3:Ethernet4"});
  inject({"pfc-storm", "leaf4:Ethernet0"});
  on("spine2", "redis-cli -s /run/redis/redis.sock HSET SWITCH_TABLE:switch ecmp_hash_seed 10");
  on("leaf2",
     "vtysh -c configure -c 'router bgp' -c 'neighbor 198.19.0.99 remote-as 7'; redis-cli -s /run/redis/redis.sock -n "
     "4 HSET 'BGP_NEIGHBOR|198.19.0.99' asn 7");
  const Report report = perform("probe links");
  std::set<std::string> objections;
  for (const Finding& each : report.findings("*")) {
    if (each.status >= Status::warn)
      objections.insert(fmt::format("{} {} {}", each.check, each.device, each.component));
  }
  EXPECT_THAT(objections,
              ElementsAre("bgp.sessions leaf2 198.19.0.99", "ecmp.seeds spine2 ", "link.ber spine1 Ethernet4",
                          "link.loss gpu01 rail0", "pfc.storm leaf4 Ethernet0", "qos.pfc leaf3 Ethernet4"))
      << report;
  EXPECT_EQ(report.at("/links/0/ends/1/loss_db"), "4.0");

  const std::string changes = on("gpu01", "cat /sys/class/net/rail0/carrier_changes");
  const Report graded = perform("probe prbs", {"--apply", "--ber", "1e-9"});
  const auto failed = graded.findings("link.prbs", Status::fail);
  ASSERT_EQ(failed.size(), 1U) << graded;
  EXPECT_THAT(failed[0].observed, HasSubstr("Fail by FEC counters: into spine1"));
  EXPECT_EQ(graded.at("/prbs/0/method") + ", " + graded.at("/prbs/0/why"), "fec counters, leaf1 has no PRBS");
  EXPECT_EQ(on("gpu01", "cat /sys/class/net/rail0/carrier_changes"), changes);
}

}  // namespace

}  // namespace starctl
