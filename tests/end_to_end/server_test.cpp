#include "core/text.h"
#include "tests/support/lab_fixture.h"

// The lab's stand-in GPU servers, through real SSH and the real agent.
namespace starctl {
namespace {

class Servers : public LabTest {
 protected:
  Words lab_arguments() override {
    scratch_.write("cables.csv",
                   "a_device,a_port,b_device,b_port\nh1,rail0,leaf,a\nh1,rail1,leaf,b\nh2,rail0,leaf,c\nh2,rail1,leaf,"
                   "d\nh3,rail0,leaf,e\nh3,rail1,leaf,f\n");
    return {"-i",
            scratch_.write("lab.yaml",
                           "version: 1\nhosts: [{names: 'h[1-3]'}]\nswitches: [{names: leaf, role: leaf, os: linux}]\n"
                           "planes: {compute: {transport: roce, cables: cables.csv, mtu: 9000}}\n")};
  }
  Report check_hosts(const Words& more = {}) const {
    return validate(
        Words{"--playbook",
              scratch_.write("hosts.yaml", "version: 1\nstages: [{run: login}, {run: checks, sample: 500ms}]\n")} +
        more);
  }
  // starctl on the host itself, as Slurm would run it. The node's /home and /root are its own, so the program goes in.
  Ran on_host(const std::string& host, const std::string& line) const {
    on_controller(
        fmt::format("ssh -F {} {} 'cat >/root/starctl; chmod +x /root/starctl' <{}", kLabSshConfig, host, kStarctl));
    return run(lab("exec") +
               Words{"--node", host, "--", "env", "HOME=/root", "XDG_STATE_HOME=", "sh", "-c", "cd /root; " + line});
  }
};

TEST_F(Servers, EachFamilyOfFaultIsFoundOnItsHostAndMended) {
  const std::vector<std::pair<std::string, std::string>> cases = {{"dimm", "numa.memory"},
                                                                  {"edac", "memory.errors"},
                                                                  {"governor", "cpu.governor"},
                                                                  {"interrupts", "numa.interrupts"},
                                                                  {"pcie-uplink", "pcie.link"},
                                                                  {"acs", "pcie.acs"},
                                                                  {"iommu", "pcie.iommu"},
                                                                  {"gpu-ecc", "gpu.ecc_errors"},
                                                                  {"xid", "gpu.xid"},
                                                                  {"dcgm", "gpu.dcgm"},
                                                                  {"nvlink", "nvlink.state"},
                                                                  {"fabric-manager", "nvswitch.manager"},
                                                                  {"firmware", "nic.firmware"},
                                                                  {"gid", "roce.gid"},
                                                                  {"pfc", "roce.pfc"},
                                                                  {"optics", "nic.optics"},
                                                                  {"symbol-errors", "nic.errors"},
                                                                  {"flaps", "nic.flaps"},
                                                                  {"rdma-namespaces", "container.rdma_namespaces"},
                                                                  {"oom", "kernel.oom_kills"}};
  for (const auto& [fault, check] : cases) inject({fault, "h2"});
  inject({"gpu-missing", "h3"});
  inject({"rail-rule", "h3:rail1"});
  const Report report = check_hosts();
  for (const auto& [fault, check] : cases)
    EXPECT_EQ(report.devices(check, Status::fail) + report.devices(check, Status::warn), "h2") << fault << report;
  for (const char* check : {"gpu.count", "net.rail_routes"})
    EXPECT_EQ(report.devices(check, Status::fail), "h3") << check;
  EXPECT_EQ(report.devices("*", Status::fail) + report.devices("*", Status::error), "h[2-3]");

  ASSERT_EQ(run(lab("mend")).status, 0);
  const Report mended = check_hosts();
  EXPECT_EQ(mended.status(), 0) << mended;
  EXPECT_EQ(mended.findings("*", Status::warn).size(), mended.findings("system.clock", Status::warn).size());
}

TEST_F(Servers, AVersionQueryIsNotTakenForTheFabricManager) {
  for (const auto& [host, flag] : {std::pair("h1", "--config"), {"h2", "--version"}}) {
    inject({"fabric-manager", host});
    on(host, fmt::format("cd /tmp; cp /bin/sh nv-fabricmanager; setsid ./nv-fabricmanager -c ': >began; sleep 600; :' "
                         "{} >/dev/null 2>&1 & until [ -e began ]; do sleep 0.05; done",
                         flag));
  }
  const Report report = check_hosts();
  EXPECT_EQ(report.devices("nvswitch.manager", Status::fail), "h2") << report;
  EXPECT_EQ(report.devices("nvswitch.manager", Status::pass), "h[1,3]");
}

TEST_F(Servers, AHangingNvidiaSmiIsAFindingAndTheRestOfItsHostIsChecked) {
  inject({"gpu-hang", "h1"});
  const Report report = diagnose({"--timeout", "6s"});
  EXPECT_EQ(report.at("/verdict/class"), "host") << report;
  EXPECT_THAT(report.culprits(), ElementsAre("host h1"));
  EXPECT_EQ(report.findings("gpu.responds", Status::fail).at(0).observed, "nvidia-smi hangs");
  EXPECT_EQ(report.devices("pcie.link", Status::pass), "h[1-3]");
  EXPECT_TRUE(becomes_true(Millis(5000), [&] { return on_controller("pgrep -cfx 'sleep 600' || true") == "0"; }));
}

TEST_F(Servers, AcceptanceNeedsAProfileAndACapturedOneIsStoredWithTheRun) {
  edit_plan("/profile:/d");
  const Report without = validate();
  EXPECT_EQ(without.status(), 3) << without;
  EXPECT_THAT(without.findings("*", Status::error),
              testing::Each(testing::Field(&Finding::observed, HasSubstr("hgx-h100"))));

  const std::string file = scratch_ / "site.yaml";
  const Words capture = inside({kStarctl, "profile", "capture", "-F", ssh_config_, "-o", file});
  inject({"gpu-remap", "h2"});
  EXPECT_EQ(run(capture + Words{"h2"}).status, 1);
  ASSERT_EQ(run(capture + Words{"h1"}).status, 0);
  inject({"firmware", "h3"});
  const Report with = check_hosts({"--profile", file, "--out", scratch_ / "run"});
  EXPECT_EQ(with.devices("*", Status::fail), "h[2-3]") << with;

  scratch_.write("site.yaml", "spoilt");
  const Words replay{kStarctl, "validate", "--json", "--from", scratch_ / "run"};
  EXPECT_EQ(Report(run(replay)).at("/findings"), with.at("/findings"));
  const std::string waivers =
      scratch_.write("waivers.yaml",
                     "version: 1\nwaivers:\n  - {check: 'gpu.*', hosts: h2, reason: ticket 7, expires: 2999-01-01}\n"
                     "  - {check: nic.firmware, hosts: h3, reason: ticket 8, expires: 2999-01-01}\n");
  const Report waived(run(replay + Words{"--waivers", waivers}));
  EXPECT_EQ(waived.status(), 0) << waived;
  EXPECT_THAT(waived.ran().out, HasSubstr(R"("waived":{"status":"fail","reason":"ticket 7")"));
}

TEST_F(Servers, TheNodePlaybookExitsNonZeroForAFaultAlone) {
  const std::string node = "./starctl validate --playbook node -q";
  EXPECT_EQ(on_host("h1", node + "; ls .local/state/starctl/runs | wc -l").out.substr(0, 4), "PASS");
  EXPECT_EQ(on("h1", "ls /root/.local/state/starctl/runs"), "");
  on("h1", "echo '<nvidia_smi_log>' >'/run/vendor/nvidia-smi topo -m'");
  EXPECT_EQ(on_host("h1", node).status, 3);
  EXPECT_EQ(on_host("h1", node + " --fail-only").status, 0);
  EXPECT_EQ(on_host("h1", node + " --fail-only --profile mistyped").status, 0);
  inject({"power-brake", "h1"});
  EXPECT_EQ(on_host("h1", node + " --fail-only --state-dir /proc/none").status, 1);
  EXPECT_THAT(on_host("h1", node + " --fail-only; ls .local/state/starctl/runs").out,
              AllOf(HasSubstr("gpu.power_brake"), HasSubstr("-validate-")));
}

TEST_F(Servers, ASitesOwnCheckRunsOnEveryHost) {
  on("h2", "touch '/tmp/a b'");
  const Report report = validate({"--playbook", scratch_.write("own.yaml", R"(version: 1
extends: node
checks:
  - id: site.clean_tmp
    command: |
      ls /tmp | grep -c "a b" || true
    expect: {at_most: 0}
  - {id: site.absent, command: no-such-tool | cat}
)")});
  EXPECT_EQ(report.devices("site.clean_tmp", Status::fail), "h2") << report;
  EXPECT_EQ(report.devices("site.absent", Status::error), "h[1-3]");
}

TEST_F(Servers, ARunThatSkipsASitesCheckDoesNotRunItAndCanBeReadAgain) {
  const std::string playbook =
      scratch_.write("own.yaml",
                     "version: 1\nstages: [{run: login}, {name: hosts, run: checks}, {run: links}]\n"
                     "checks: [{id: site.mark, command: touch /tmp/ran}]\nwaivers: [{check: site.mark, reason: r, "
                     "expires: 2999-01-01}]\n");
  const Report report = validate({"--playbook", playbook, "--skip", "hosts"});
  EXPECT_EQ(on("h1", "ls /tmp"), "");
  EXPECT_EQ(Report(run({kStarctl, "validate", "--json", "--from", report.at("/run")})).at("/findings"),
            report.at("/findings"));
}

// The container is real namespaces; only `docker`, which tells its process, is a stand-in.
TEST_F(Servers, AContainerIsSeenFromOutside) {
  on("h1", R"(mkdir /dev/infiniband; touch /dev/nvidia0 /dev/infiniband/uverbs0 /dev/infiniband/rdma_cm
              printf '#!/bin/sh\nfor last; do :; done; cat "/run/$last.pid"\n' >/usr/local/bin/docker; chmod +x /usr/local/bin/docker
              setsid unshare --mount --net sh -c 'echo $$ >/run/whole.pid; exec sleep 300' >/dev/null 2>&1 &
              setsid unshare --mount sh -c 'mount -t tmpfs none /dev/infiniband; mount -t tmpfs none /sys/class/infiniband; ulimit -l 64
                                            echo $$ >/run/bare.pid; exec sleep 300' >/dev/null 2>&1 &
              until [ -s /run/bare.pid ] && [ -s /run/whole.pid ]; do sleep 0.05; done)");
  const std::string read_kind = "./starctl validate --playbook node --json --container ";
  const Report whole(on_host("h1", read_kind + "whole"));
  EXPECT_EQ(whole.findings("container.devices", Status::pass).at(0).observed, "1 GPU and 1 RDMA device");
  EXPECT_EQ(whole.findings("container.gids", Status::pass).at(0).observed, "2 routable GIDs and 6 InfiniBand ports");
  const Report bare(on_host("h1", read_kind + "pid:$(cat /run/bare.pid)"));
  EXPECT_EQ(bare.findings("container.*", Status::fail).size(), 2U) << bare;
  EXPECT_EQ(bare.findings("container.memlock").at(0).observed, "64 KiB");
  const Report odd(on_host("h1", read_kind + "'x; touch /tmp/ran'"));
  EXPECT_THAT(odd.findings("container.devices", Status::error).at(0).observed, HasSubstr("no host runs"));
  EXPECT_EQ(on("h1", "ls /tmp"), "");
}

class Bmcs : public LabTest {
  Words lab_arguments() override { return plain_hosts("h[1-4]") + Words{"--bmcs"}; }
};

TEST_F(Bmcs, AreReadJudgedAndStoredWithoutTheirPassword) {
  inject({"bmc-supply", "h2"});
  inject({"bmc-event", "h3"});
  inject({"bmc-stall", "h4"});
  const Report report =
      validate({"--bmc-password-file", "/run/starlab/password", "--timeout", "8s", "--out", scratch_ / "run"});
  EXPECT_EQ(report.devices("bmc.power", Status::fail), "h2") << report;
  EXPECT_EQ(report.devices("bmc.events", Status::fail), "h3");
  EXPECT_EQ(report.devices("bmc.fans", Status::pass), "h[1-3]");
  EXPECT_EQ(report.devices("*", Status::error), "h4");
  EXPECT_EQ(Report(run({kStarctl, "validate", "--json", "--from", scratch_ / "run"})).at("/findings"),
            report.at("/findings"));
  EXPECT_THAT(on_controller("cd " + scratch_ / "run" + "; zstdcat -f *.* inventory/*"),
              AllOf(HasSubstr("PSU 0"), Not(HasSubstr(password()))));

  EXPECT_THAT(validate({"--hosts", "h1"}).findings("bmc.health", Status::error).at(0).remedy,
              HasSubstr("--bmc-password-file"));
  EXPECT_EQ(diagnose().at("/verdict/class"), "healthy");
}

}  // namespace

}  // namespace starctl
