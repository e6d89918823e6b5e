#include <csignal>

#include "core/text.h"
#include "tests/support/lab_fixture.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

const Words kMixedPlan = {"-i", SOURCE_DIR "/tests/lab/mixed"};
const Words kApply = {"--apply"};

class ConfigureTest : public LabTest {
 protected:
  static std::vector<std::string> changes_in(const Report& report) {
    std::vector<std::string> changes;
    for (std::size_t i = 0; i < report.size("/changes"); ++i) {
      const auto member = [&](const char* name) { return report.at(fmt::format("/changes/{}/{}", i, name)); };
      changes.push_back(fmt::format("{} {} {}>{}", member("device"), member("setting"), member("from"), member("to")));
    }
    return changes;
  }
  std::vector<std::string> differences(const Words& more = {}) const {
    return changes_in(perform("configure plan", more));
  }
  std::string mtu_of(const std::string& node, const std::string& port) const {
    return on(node, fmt::format("cat /sys/class/net/{}/mtu", port));
  }
  void succeed(const std::string& name, const Words& more = kApply) const {
    const Report report = perform(name, more);
    ASSERT_EQ(report.status(), 0) << report;
  }
};

class SonicBlank : public ConfigureTest {
  Words lab_arguments() override { return kMixedPlan + Words{"--blank"}; }

 protected:
  // Hosts in namespaces have no verbs.
  Report bring_up(const Words& more = {}) const {
    return perform("bringup",
                   Words{"--apply", "--sample", "300ms", "--listen", "12s", "--skip", "gpus,rdma,collectives"} + more);
  }
};

TEST_F(SonicBlank, OneCommandBringsItUpAndTwoRollbacksLeaveItBlank) {
  const auto blank = differences();
  EXPECT_THAT(blank, AllOf(Contains("gpu1 rail1.mtu 1400>9000"), Contains("leaf1 Ethernet0.fec none>RS"),
                           Contains("spine2 bgp.daemon stopped>running"), Contains("leaf4 Ethernet8.pfc off>3"),
                           Contains("leaf4 factory_preset 4 sample peers and addresses>removed"),
                           Contains("leaf1 type LeafRouter>ToRRouter")));
  const Report done = bring_up();
  ASSERT_EQ(done.status(), 0) << done;
  EXPECT_EQ(done.devices("bgp.sessions", Status::pass), "leaf[1-4],spine[1-2]");
  EXPECT_THAT(differences(), IsEmpty());
  EXPECT_EQ(on("leaf2", "ip route show 198.19.0.12/31 | grep -c nexthop"), "2");
  EXPECT_THAT(on("leaf1", "cat /etc/sonic/config_db.json"), HasSubstr("BGP_NEIGHBOR|"));

  // What a reboot would lose comes back by the unit's own command.
  on("gpu1",
     R"sh(ip rule flush; ip rule add table main pref 32766; ip rule add table default pref 32767; for rail in rail0 rail1; do ip address flush dev $rail
     ip link set dev $rail down mtu 1400; echo 1 >/proc/sys/net/ipv4/conf/$rail/rp_filter; done)sh");
  EXPECT_EQ(differences().size(), 10U);
  on("gpu1",
     R"sh(eval "$(sed -n 's/\$\$/$/g; s/^ExecStart=//p' /etc/systemd/system/multi-user.target.wants/starctl-*)")sh");
  on("leaf2", "systemctl restart frr");
  on("leaf1", "systemctl restart bgp");
  EXPECT_THAT(differences(), IsEmpty());

  // An image upgrade keeps only /etc/sonic and the hooks.
  on("leaf1",
     "cp -a /etc/sonic /tmp/old_config; mv /tmp/old_config /etc/sonic; mv /etc/starctl /tmp; find /etc/systemd -name "
     "'starctl*' -delete; "
     "bash -c '. /etc/config-setup/*/starctl'; diff -r /etc/starctl /tmp/starctl");

  EXPECT_EQ(change("isolate", {"spine1", "--override", "uplinks"}), "done");
  EXPECT_EQ(on("spine1", "TSC no-stats"), "System Mode: Maintenance");
  EXPECT_EQ(change("restore", {"spine1"}), "done");
  EXPECT_EQ(on("spine1", "TSC no-stats"), "System Mode: Normal");

  succeed("configure rollback");
  succeed("configure rollback");
  EXPECT_EQ(differences(), blank);
  EXPECT_EQ(on("gpu1", "find /etc -name '*starctl*'; ip rule | wc -l"), "3");
  EXPECT_EQ(perform("configure rollback", kApply).at("/outcome"), "unchanged");
}

TEST_F(SonicBlank, AnAssignedPlanComesUpUnnumberedAndThenOverIpv6) {
  const auto bring_up_with = [&](const Words& choices) {
    edit_plan("/asn: /d; /loopback: /d", "s,198[.0-9]*/31,,g");
    ASSERT_EQ(run(inside(Words{kStarctl, "inventory", "assign", "-i", inventory_} + choices)).status, 0);
    const Report done = bring_up();
    ASSERT_EQ(done.status(), 0) << done;
    EXPECT_EQ(done.devices("bgp.sessions", Status::pass), "leaf[1-4],spine[1-2]");
    EXPECT_THAT(differences(), IsEmpty());
  };
  ASSERT_NO_FATAL_FAILURE(
      bring_up_with({"--unnumbered", "--addresses", "198.19.0.0/24", "--loopbacks", "198.19.1.0/24"}));
  on("leaf1", "systemctl restart bgp");
  EXPECT_THAT(differences(), IsEmpty());
  // A planned session that is gone fails, although the switch lists no session that is down.
  on("leaf2", "vtysh -c conf -c 'router bgp' -c 'no neighbor Ethernet64'");
  EXPECT_THAT(perform("probe links", {"--sample", "100ms"}).devices("bgp.sessions", Status::fail), HasSubstr("leaf2"));
  succeed("configure rollback");
  succeed("configure rollback");
  bring_up_with({"--addresses", "2001:2::/48", "--loopbacks", "198.19.1.0/24"});
  EXPECT_EQ(on("leaf2", "ip -6 route show 2001:2:0:5::/64 | grep -c nexthop"), "2");
}

TEST_F(SonicBlank, AnApplyCanBeRepeatedAfterARollbackWhichSparesLaterChanges) {
  const Words some = {"--apply", "--hosts", "gpu1,leaf[1-2],spine1"};
  const Report first = perform("configure apply", some);
  ASSERT_EQ(first.status(), 0) << first;
  succeed("configure rollback");
  const Report second = perform("configure apply", some);
  ASSERT_EQ(second.status(), 0) << second;
  EXPECT_EQ(changes_in(second), changes_in(first));

  on("leaf2",
     "ip link set Ethernet0 mtu 9100; vtysh -c conf -c 'router bgp' -c 'neighbor 198.19.200.1 remote-as 65099'");
  on("leaf1",
     "sonic-db-cli CONFIG_DB HSET 'PORT|Ethernet8' description spare; "
     "sonic-db-cli CONFIG_DB HSET 'BGP_NEIGHBOR|198.19.200.2' asn 65098");
  on("gpu1", "ip route add 198.19.201.0/24 via 198.19.0.1");
  const Report preview = perform("configure rollback");
  EXPECT_EQ(preview.status(), 0) << preview;
  EXPECT_THAT(changes_in(preview), Contains("leaf2 Ethernet0.mtu 9100>1400"));

  // The inventory need not state any longer what is undone.
  edit_plan("/mtu: /d; /qos: /d");
  const Report undone = perform("configure rollback", kApply);
  EXPECT_EQ(undone.status(), 3) << undone;
  std::vector<std::string> left_alone;
  for (std::size_t i = 0; i < undone.size("/changes"); ++i) {
    const auto member = [&](const char* name) { return undone.at(fmt::format("/changes/{}/{}", i, name)); };
    if (member("obstacle").starts_with("left alone")) left_alone.push_back(member("device") + ' ' + member("setting"));
  }
  EXPECT_THAT(left_alone, testing::UnorderedElementsAre(
                              "gpu1 rail0.address", "gpu1 rail0.state", "leaf1 Ethernet8.description", "leaf1 bgp.asn",
                              "leaf1 loopback.address", "leaf2 Ethernet0.mtu", "leaf2 bgp.asn", "leaf2 bgp.daemon",
                              "leaf2 loopback.address", "leaf2 ip.forwarding"));
  EXPECT_EQ(mtu_of("leaf2", "Ethernet0") + mtu_of("leaf2", "Ethernet8"), "91001400");
  const std::string neighbours = "vtysh -c 'show running-config' | grep -o 'neighbor .*'";
  EXPECT_EQ(on("leaf2", neighbours), "neighbor 198.19.200.1 remote-as 65099");
  EXPECT_EQ(on("leaf1", neighbours + " | grep '198.*remote-as'"), "neighbor 198.19.200.2 remote-as 65098");
  EXPECT_THAT(on("gpu1", "ip route show 198.19.201.0/24"), HasSubstr("via 198.19.0.1"));
  EXPECT_THAT(on("gpu1", "cat /etc/starctl/boot.d/*"), AllOf(HasSubstr("198.19.0.0/31"), Not(HasSubstr("rail1"))));
}

TEST_F(SonicBlank, BringupStopsAtWrongCablingAndAtAFaultAndGoesOnFromThere) {
  edit_plan("", "s/^gpu1,rail0/X/; s/^gpu2,rail0/gpu1,rail0/; s/^X/gpu2,rail0/");
  const Report miswired = bring_up({"--out", scratch_ / "runs/first"});
  EXPECT_EQ(miswired.status(), 1);
  EXPECT_EQ(run({kStarctl, "report", scratch_ / "runs/first"}).status, 1);
  EXPECT_EQ(run({kStarctl, "report", "--verify", scratch_ / "runs/first"}).status, 0);
  EXPECT_THAT(miswired.ran().out, HasSubstr("miswired"));
  EXPECT_EQ(on("gpu1", "ip -o -4 address show rail0"), "");

  edit_plan("");
  on("leaf4", "sonic-db-cli CONFIG_DB HSET 'DEVICE_METADATA|localhost' docker_routing_config_mode split");
  inject({"gpu-ecc", "gpu3"});
  EXPECT_EQ(bring_up().devices("gpu.*", Status::fail), "gpu3");
  EXPECT_EQ(on("leaf4", "redis-cli -s /run/redis/redis.sock -n 4 KEYS 'BGP_N*'; grep -c remote-as /etc/frr/frr.conf"),
            "2");
  run(lab("mend"));
  const Report resumed = bring_up();
  EXPECT_EQ(resumed.status(), 0) << resumed;
  EXPECT_EQ(resumed.size("/stages"), 2U) << resumed.at("/stages");
}

TEST_F(SonicBlank, AnUnknownReleaseIsRefusedAndASitesOwnToolsCanUseTheFiles) {
  succeed("configure plan", {"-o", scratch_ / "files"});
  EXPECT_THAT(contents_of(scratch_ / "files/leaf1/config_db.json"),
              AllOf(HasSubstr(R"("Ethernet0|198.19.0.1/31": {})"), HasSubstr(R"("pfc_enable": "3")"),
                    HasSubstr(R"("fec": "rs")")));
  const auto deploy = [&](const std::string& node, const std::string& file, const std::string& program) {
    on_controller(fmt::format("ssh -F {} {} {} <{}", kLabSshConfig, node, program,
                              scratch_ / fmt::format("files/{}/{}", node, file)));
  };
  deploy("gpu2", "boot.sh", "sh");
  deploy("leaf2", "boot.sh", "sh");
  deploy("leaf2", "once.sh", "sh");
  deploy("leaf2", "frr.conf", "'cat >/tmp/frr.conf; vtysh -f /tmp/frr.conf'");
  EXPECT_THAT(differences({"--hosts", "gpu2,leaf2"}), IsEmpty());

  on("leaf4", "sed -i s/202311/201911/ /etc/sonic/sonic_version.yml");
  const Report refused = perform("configure apply", kApply);
  EXPECT_EQ(refused.status(), 4);
  EXPECT_THAT(refused.at("/refusals/0/message"), HasSubstr("leaf4: SONiC 201911"));
  EXPECT_EQ(mtu_of("spine2", "Ethernet0"), "1400");
}

class FabricConfigured : public ConfigureTest {
  Words lab_arguments() override { return kMixedPlan; }
};

TEST_F(FabricConfigured, AnMtuAloneChangesOnlyMtusAndAFailedWaveStopsTheRest) {
  EXPECT_THAT(differences(), Not(Contains(HasSubstr(" rail"))));
  edit_plan("/profile:/d", "s/,[HT][0-9],$/,,/");
  on("gpu1", "echo powersave >/sys/devices/system/cpu/cpufreq/policy2/scaling_governor");
  for (const char* host : {"gpu1", "gpu2", "gpu3"}) on(host, "ip link set dev rail1 mtu 1500");
  on("leaf2", "ip link set dev Ethernet0 mtu 1500; ip link set dev Ethernet8 mtu 9216");
  const auto planned = differences();
  EXPECT_THAT(planned, ElementsAre("gpu1 rail1.mtu 1500>9000", "gpu2 rail1.mtu 1500>9000", "gpu3 rail1.mtu 1500>9000",
                                   "leaf2 Ethernet0.mtu 1500>9000"));
  EXPECT_THAT(on_controller(fmt::format("{} configure plan -i {} -F {}", kStarctl, inventory_, ssh_config_)),
              HasSubstr("gpu[1-3]\n  rail1.mtu  1500 -> 9000\n"));
  succeed("configure apply", {});
  EXPECT_EQ(differences(), planned);

  on("gpu3",
     "printf '#!/bin/sh\\n[ \"$2\" = set ] || exec /bin/ip \"$@\"\\n' >/usr/local/bin/ip; chmod +x /usr/local/bin/ip");
  const Report stopped = perform("configure apply", {"--apply", "--revert-after", "9s"});
  EXPECT_EQ(stopped.status(), 1) << stopped;
  EXPECT_EQ(stopped.at("/devices/3/note"), "rail1.mtu is 1500, not 9000");
  EXPECT_THAT(differences(), ElementsAre(planned[1], planned[2]));
  on("gpu3", "rm /usr/local/bin/ip");
  configure_ssh("User sudoer");
  succeed("configure apply");
  EXPECT_EQ(perform("configure apply", kApply).at("/outcome"), "unchanged");
  succeed("configure rollback");
  EXPECT_THAT(differences(), ElementsAre(planned[1], planned[2]));
  succeed("configure rollback");
  EXPECT_EQ(differences(), planned);
}

TEST_F(FabricConfigured, TheProfilesTuningIsAppliedAndWhatNeedsARebootIsListed) {
  edit_plan("s/mtu: 9000/qos: lossless\\n    dscp: 26/", "s/,[HT][0-9],$/,,/");
  for (const char* fault : {"governor", "interrupts", "acs", "read-request", "ecn", "iommu"}) inject({fault, "gpu2"});
  on("gpu2",
     "dcb app del dev rail1 dscp-prio 26:3; echo 1 >/proc/sys/kernel/numa_balancing; "
     "dcb pfc set dev rail0 prio-pfc all:off; systemctl stop nvidia-fabricmanager; modprobe -r nvidia-peermem; "
     "nvidia-smi -i 0000:5b:00.0 -pm 0");
  const auto before = differences();
  EXPECT_EQ(before.size(), 12U) << join(before, "\n");
  const Report applied = perform("configure apply", kApply);
  EXPECT_EQ(applied.status(), 3) << applied;
  EXPECT_THAT(differences(), ElementsAre(HasSubstr("gpu2 pcie.iommu")));
  const Report checked = validate({"--playbook", "quick"});
  EXPECT_EQ(checked.findings("*", Status::fail).size(), 1U) << checked;
  // Without the profile, its settings cannot be read, and so are not undone.
  edit_plan("/profile:/d");
  EXPECT_EQ(perform("configure rollback", kApply).at("/refusals/0/guard"), "stale");
  edit_plan("s/mtu: 9000/qos: lossless\\n    dscp: 26/", "s/,[HT][0-9],$/,,/");
  succeed("configure rollback");
  EXPECT_EQ(differences(), before);
}

TEST_F(FabricConfigured, ALimitIsWrittenOnceAndThenWaitsForANewLogin) {
  const std::string profile = scratch_.write(
      "limits.yaml",
      "version: 1\nname: limits\nextends: /run/starlab/profile.yaml\nsystem: {open_files: 2000000000}\n");
  edit_plan(fmt::format("s|profile: .*|profile: {}|", profile));
  const Words one_host = {"--apply", "--hosts", "gpu1"};
  const Report applied = perform("configure apply", one_host);
  EXPECT_EQ(applied.at("/outcome") + applied.at("/result"), "doneincomplete") << applied;
  EXPECT_THAT(on("gpu1", "cat /etc/security/limits.d/*"), HasSubstr("root - nofile 2000000000"));
  EXPECT_THAT(perform("configure apply", one_host).at("/changes/0/obstacle"), HasSubstr("is written"));
  succeed("configure rollback");
  EXPECT_EQ(on("gpu1", "ls /etc/security/limits.d"), "");
}

TEST_F(FabricConfigured, JobsRefuseItAndIsolatedAndManagementPortsAreLeftAlone) {
  EXPECT_EQ(change("isolate", {"leaf2:Ethernet64", "--override", "symptom"}), "done");
  edit_plan("s/mtu: 9000/mtu: 9100/", "s/,[HT][0-9],$/,,/; $a gpu1,labmgmt0,leaf3,Ethernet99,compute,,,,,");
  on("gpu4",
     "echo '4242, python' >'/run/vendor/nvidia-smi --query-compute-apps=pid,process_name --format=csv,noheader'");
  const Report refused = perform("configure apply", {"--apply", "--hosts", "spine2"});
  EXPECT_EQ(refused.status(), 4);
  EXPECT_THAT(refused.at("/refusals/0/message"), HasSubstr("gpu4: a process is using its GPUs"));
  EXPECT_EQ(perform("configure apply", {"--apply", "--hosts", "gpu1,leaf2"}).status(), 3);
  EXPECT_EQ(mtu_of("gpu1", "rail0") + mtu_of("gpu1", "labmgmt0") + mtu_of("leaf2", "Ethernet64"), "910015009000");
  succeed("configure apply", {"--apply", "--hosts", "spine2", "--override", "jobs"});
  EXPECT_EQ(mtu_of("spine2", "Ethernet0"), "9100");
}

TEST_F(FabricConfigured, AHostThatIsCutOffRevertsByItself) {
  // The controller's address lies in the new network, so the host answers it on the rail.
  edit_plan("", "s/,[HT][0-9],$/,,/; /^gpu1,rail0/s|compute,,|&198.18.0.0/31|");
  const std::string before = on("gpu1", "ip -o -4 address; ip route show table 1001");
  const Report cut = perform("configure apply", {"--apply", "--revert-after", "4s", "--timeout", "2s"});
  EXPECT_EQ(cut.status(), 1) << cut;
  EXPECT_EQ(cut.at("/devices/0/state"), "reverted");
  EXPECT_THAT(cut.at("/devices/0/note"), HasSubstr("not confirmed in time"));
  EXPECT_EQ(on("gpu1", "ip -o -4 address; ip route show table 1001"), before);
}

TEST_F(FabricConfigured, AfterAKillAtAnyStepARollbackRestoresTheEarlierValue) {
  edit_plan("/profile:/d; s/mtu: 9000/mtu: 4200/");
  const Words one_host = {"--apply", "--hosts", "gpu1"};
  const auto killed_at = [&](int sync, const std::string& name, const Words& more) {
    const Ran ran = run(
        command(name, more, {"LD_PRELOAD=" BUILD_DIR "/lab/libdie_at_sync.so", fmt::format("DIE_AT_SYNC={}", sync)}));
    EXPECT_TRUE(ran.status == 0 || ran.status == 128 + SIGKILL) << ran.out << ran.err;
    return ran.status != 0;
  };
  for (const std::string name : {"configure apply", "configure rollback"}) {
    std::set<std::string> seen;
    bool was_killed = true;
    for (int sync = 1; was_killed; ++sync) {
      SCOPED_TRACE(fmt::format("{} killed at {}", name, sync));
      if (name == "configure rollback") succeed("configure apply", one_host);
      was_killed = killed_at(sync, name, name == "configure apply" ? one_host : kApply);
      seen.insert(mtu_of("gpu1", "rail1"));
      succeed("configure rollback");
      EXPECT_EQ(mtu_of("gpu1", "rail1") + on("gpu1", "find /etc -name '*starctl*'"), "9000");
    }
    EXPECT_EQ(seen.size(), 2U);
  }
  // Killed between the change and its confirmation, which writes nothing to the journal.
  on("gpu1",
     "printf '#!/bin/sh\\n/bin/ip \"$@\" || exit\\n[ \"$2\" != set ] || sleep 1\\n' >/usr/local/bin/ip; chmod +x "
     "/usr/local/bin/ip");
  Running applying(command("configure apply", one_host, {"sh", "-c", R"(echo $$ >"$0"; exec "$@")", scratch_ / "pid"}));
  ASSERT_TRUE(becomes_true(Millis(20'000), [&] { return mtu_of("gpu1", "rail0") == "4200"; }));
  on_controller(fmt::format("kill -9 $(cat {})", scratch_ / "pid"));
  applying.finish();
  succeed("configure rollback");
  EXPECT_EQ(mtu_of("gpu1", "rail0") + mtu_of("gpu1", "rail1"), "90009000");
}

class FabricRepaired : public LabTest {};

TEST_F(FabricRepaired, ARerunRepeatsOnlyWhatFailedAndStillFailsUntilItIsMended) {
  inject({"gpu-ecc", "gpu11"});
  const std::string first = validate().at("/run");
  const Report again = perform("validate", {"--rerun-failed", first});
  EXPECT_EQ(again.devices("gpu.*", Status::fail), "gpu11");
  EXPECT_EQ(again.devices("host.reachable", Status::pass), "gpu[01-02,09-11]");
  EXPECT_EQ(again.size("/stages"), 2U);
  run(lab("mend"));
  inject({"loss", "leaf3:Ethernet72", "--rate", "5%"});
  EXPECT_EQ(perform("validate", {"--rerun-failed", again.at("/run")}).status(), 0);

  const Report uplink = perform("validate", {"--rerun-failed", validate().at("/run")});
  EXPECT_EQ(uplink.status(), 1);
  EXPECT_EQ(uplink.devices("host.reachable", Status::pass), "gpu[01-16]");
  EXPECT_THAT(uplink.findings("gpu.*"), IsEmpty());
  EXPECT_EQ(run({kStarctl, "validate", "--from", uplink.at("/run")}).status, 1);
}

}  // namespace
}  // namespace starctl
