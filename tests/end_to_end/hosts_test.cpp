#include <csignal>

#include "core/text.h"
#include "tests/support/lab_fixture.h"

namespace starctl {
namespace {

class Hosts : public LabTest {
 protected:
  Words lab_arguments() override { return plain_hosts("h[1-4]"); }
  std::string observed(const Report& report, const std::string& check, const std::string& host) const {
    for (const Finding& finding : report.findings(check)) {
      if (finding.device == host)
        return fmt::format("{}: {} | {}", name_of(finding.status), finding.observed, finding.remedy);
    }
    return "(no finding)";
  }
  // Holds the hosts stage open on that host.
  void hang_dmesg(const std::string& host) const {
    on(host, "printf '#!/bin/sh\\nexec sleep 61\\n' >/usr/local/bin/dmesg");
  }
  void await_hung_dmesg() const {
    ASSERT_TRUE(becomes_true(Millis(20'000), [&] { return on_controller("pgrep -cfx 'sleep 61' || true") != "0"; }));
  }
};

TEST_F(Hosts, TheAgentIsCopiedOnceAndLeavesNothingRunning) {
  inject({"banner", "h2"});
  const Report first = validate();
  EXPECT_EQ(first.status(), 0) << first;
  EXPECT_EQ(first.devices("numa.nodes", Status::pass), "h[1-4]");
  const std::string cached = on("h1", "stat -c '%a %i %Y' /var/tmp/starctl-0 /var/tmp/starctl-0/*");
  EXPECT_THAT(split_lines(cached), ElementsAre(testing::StartsWith("700 "), testing::StartsWith("700 ")));
  EXPECT_EQ(
      on("h1", "cd /var/tmp/starctl-0; [ agent-$(cat * | sha256sum | cut -c 1-64) = * ] && echo named by its hash"),
      "named by its hash");

  on("h3", "truncate -s 100 /var/tmp/starctl-0/*");
  EXPECT_EQ(validate().status(), 0);
  EXPECT_EQ(on("h1", "stat -c '%a %i %Y' /var/tmp/starctl-0 /var/tmp/starctl-0/*"), cached);
  EXPECT_TRUE(becomes_true(Millis(5000), [&] { return agents_running() == 0; }));
}

TEST_F(Hosts, WhereTheAgentCannotRunTheCauseAndTheWayOutAreNamed) {
  inject({"noexec", "h1"});
  inject({"full-disk", "h2"});
  on("h3", "printf '#!/bin/sh\\necho riscv64\\n' >/usr/local/bin/uname; chmod +x /usr/local/bin/uname");
  on("h4", "mount -t tmpfs -o size=64k tmpfs /var/tmp");
  const Report report = validate();
  EXPECT_EQ(report.status(), 3);
  EXPECT_THAT(observed(report, "host.reachable", "h1"),
              AllOf(HasSubstr("error"), HasSubstr("/var/tmp: it is mounted noexec"), HasSubstr("--agent-dir")));
  EXPECT_THAT(observed(report, "host.reachable", "h2"), HasSubstr("No space left on device"));
  EXPECT_THAT(observed(report, "host.reachable", "h3"),
              AllOf(HasSubstr("its architecture is riscv64"), HasSubstr("--agent FILE")));
  EXPECT_THAT(observed(report, "host.reachable", "h4"), HasSubstr("pass"));
  EXPECT_EQ(on("h2", "find /var/tmp /tmp /dev/shm -type f"), "");

  // Stand-in for a build for h3: a script, which suits any architecture, that starts the real agent.
  EXPECT_EQ(validate({"--hosts", "h[1-2]", "--agent-dir", "/root/a dir"}).devices("host.reachable", Status::pass),
            "h[1-2]");
  on_controller("ssh -F " + kLabSshConfig + " h3 'cat >/root/real; chmod +x /root/real' <" BUILD_DIR "/starctl-agent");
  EXPECT_EQ(
      validate({"--hosts", "h3", "--agent", scratch_.write("agent", "#!/bin/sh\nexec /root/real \"$@\"\n")}).status(),
      0);
}

TEST_F(Hosts, BadHostsAreLeftOutAndTheRestAreChecked) {
  inject({"off", "h1"});
  inject({"hang", "h2"});
  inject({"flood", "h3"});
  const Report report = validate({"--timeout", "4s"});
  EXPECT_EQ(report.status(), 1);
  EXPECT_EQ(report.devices("host.reachable", Status::fail), "h[1-2]");
  EXPECT_THAT(observed(report, "host.reachable", "h3"), HasSubstr("printed more than 1 MiB"));
  EXPECT_EQ(report.size("/left_out"), 3U);
  EXPECT_EQ(report.devices("kernel.log", Status::pass), "h4");
}

TEST_F(Hosts, AnAgentThatTurnsToGarbageOrACommandWithoutEndHarmsNoOtherHost) {
  const auto findings_of_h4 = [](const Report& report) {
    std::vector<std::string> lines;
    for (const Finding& finding : report.findings("*")) {
      if (finding.device == "h4") lines.push_back(fmt::format("{} {}", finding.check, name_of(finding.status)));
    }
    return lines;
  };
  const Report before = validate();
  // Both greet properly, and go wrong within their first answer: h1 with text, and h2 with zeros.
  const std::string agent = scratch_.write("agent", R"(#!/bin/sh
[ -e /root/noise ] && [ "$1" != --check ] || exec /root/real "$@"
/root/real "$@" | { dd bs=1 count=300 status=none; . /root/noise; }
)");
  for (const char* host : {"h1", "h2", "h3", "h4"}) on(host, "cp /var/tmp/starctl-0/agent-* /root/real");
  on("h1", "echo yes garbage >/root/noise");
  on("h2", "echo cat /dev/zero >/root/noise");
  on("h3", "printf '#!/bin/sh\\nexec yes\\n' >/usr/local/bin/dmesg");
  const Report report = validate({"--agent", agent});
  EXPECT_EQ(report.devices("host.reachable", Status::pass), "h[1-4]") << report;
  EXPECT_EQ(report.devices("run.complete", Status::error), "h[1-2]");
  EXPECT_EQ(report.devices("kernel.log", Status::error), "h[1-3]");
  EXPECT_EQ(report.devices("numa.nodes", Status::pass), "h[3-4]");
  EXPECT_EQ(findings_of_h4(report), findings_of_h4(before));
}

TEST_F(Hosts, ARefusedLoginIsNeverACulprit) {
  inject({"refuse-key", "h2"});
  const Report report = diagnose();
  EXPECT_EQ(report.status(), 3);
  EXPECT_EQ(report.at("/verdict/class"), "undetermined");
  EXPECT_THAT(report.culprits(), IsEmpty());
  EXPECT_EQ(validate().devices("host.reachable", Status::error), "h2");
}

TEST_F(Hosts, AHostThatDiesMidCommandIsUnknownAndTheRestAreChecked) {
  hang_dmesg("h2");
  Running running(command("validate"));
  await_hung_dmesg();
  on("h2", "pkill -9 sshd");
  const Report report(running.finish());
  EXPECT_EQ(report.status(), 3) << report;
  EXPECT_THAT(observed(report, "kernel.log", "h2"), HasSubstr("error: the connection was lost"));
  EXPECT_EQ(report.devices("kernel.log", Status::pass), "h[1,3-4]");
  EXPECT_EQ(report.devices("run.complete", Status::error), "h2");
}

TEST_F(Hosts, AHostFaultIsAHostVerdictAndAMissingToolIsNone) {
  on("h1",
     "rm /usr/local/bin/dmesg; mkdir /run/up /run/work; mknod /run/up/dmesg c 0 0; mount -t overlay -o "
     "lowerdir=/usr/bin,upperdir=/run/up,workdir=/run/work overlay /usr/bin");
  const Report healthy = diagnose();
  EXPECT_EQ(healthy.at("/verdict/class"), "healthy") << healthy;
  EXPECT_THAT(observed(healthy, "kernel.log", "h1"), HasSubstr("not installed"));

  inject({"kernel-error", "h3"});
  const Report report = diagnose();
  EXPECT_EQ(report.status(), 1);
  EXPECT_EQ(report.at("/verdict/class"), "host");
  EXPECT_THAT(report.culprits(), ElementsAre("host h3"));
}

TEST_F(Hosts, RootIsReachedThroughSudoAndItsLackCostsOnlyWhatNeedsIt) {
  configure_ssh("Host h1\n  User sudoer\nHost h2\n  User admin\nHost h3\n  User operator");
  const Report without = validate();
  EXPECT_EQ(without.status(), 3);
  EXPECT_EQ(without.devices("kernel.log", Status::pass), "h[1,4]") << without;
  EXPECT_THAT(observed(without, "kernel.log", "h2"), AllOf(HasSubstr("needs root"), HasSubstr("--ask-sudo-password")));
  EXPECT_EQ(without.devices("*", Status::error), "h[2-3]");
  EXPECT_EQ(without.devices("numa.nodes", Status::pass), "h[1-4]");

  const std::string secret = password();
  const Words with_password{"STARCTL_SUDO_PASSWORD=" + secret};
  on("h2", "echo '[1.0] Command line: " + secret + "' >>/var/log/kernel");
  const Report with = validate({"-v", "--out", scratch_ / "run"}, with_password);
  EXPECT_EQ(with.devices("kernel.log", Status::error), "h3") << with;
  const std::string stored = on_controller("cd " + scratch_ / "run" + "; zstdcat -f *.* inventory/*");
  EXPECT_THAT(stored, HasSubstr("Command line: [redacted]"));
  EXPECT_THAT(stored + with.ran().err, Not(HasSubstr(secret)));
  EXPECT_EQ(validate({"--hosts", "h2"}, {"STARCTL_SUDO_PASSWORD=wrong"}).devices("kernel.log", Status::error), "h2");

  const Report as_root = exec("h[1-4]", "whoami; cat", {"--sudo"}, with_password);
  EXPECT_EQ(as_root.at("/groups/0/set"), "h[1-2,4]") << as_root;
  EXPECT_EQ(as_root.at("/groups/0/stdout"), "root\n");
}

TEST_F(Hosts, OnlyAHostWhoseSudoAsksIsSentThePassword) {
  configure_ssh("Host h1\n  User sudoer\nHost h2\n  User admin");
  // The client, with a copy of all that each host is sent.
  scratch_.write("bin/ssh", "#!/bin/bash\nexec /usr/bin/ssh \"$@\" < <(tee -a \"$0.${*: -2:1}\" 2>/dev/null)\n");
  run({"chmod", "+x", scratch_ / "bin/ssh"});
  const Words environment{"STARCTL_SUDO_PASSWORD=" + password(), "PATH=" + scratch_ / "bin" + ":/usr/bin:/bin"};
  const auto receivers = [&] {
    return on_controller(fmt::format("cd {}; grep -lF -e {} ssh.h[124]; rm ssh.h[124]", scratch_ / "bin", password()));
  };
  const Report checked = validate({"--via", "ssh", "--hosts", "h[1-2,4]"}, environment);
  EXPECT_EQ(checked.devices("kernel.log", Status::pass), "h[1-2,4]") << checked;
  EXPECT_EQ(receivers(), "ssh.h2");
  EXPECT_EQ(exec("h[1-2,4]", "whoami", {"--via", "ssh", "--sudo"}, environment).at("/groups/0/set"), "h[1-2,4]");
  EXPECT_EQ(receivers(), "ssh.h2");
}

TEST_F(Hosts, CtrlCEndsTheAgentsAndKeepsThePartialRun) {
  hang_dmesg("h2");
  for (const char* client : {"builtin", "ssh"}) {
    Running running(command("validate", {"--via", client, "--out", scratch_ / client}));
    await_hung_dmesg();
    // An agent's child has its name until it has started its command.
    EXPECT_TRUE(becomes_true(Millis(5000), [&] { return agents_running() == 4; })) << client;
    running.signal(SIGINT);
    EXPECT_TRUE(becomes_true(Millis(5000), [&] {
      return agents_running() == 0 && on_controller("pgrep -cfx 'sleep 61' || true") == "0";
    })) << client;
    const Report report(running.finish());
    EXPECT_EQ(report.status(), 3);
    EXPECT_EQ(report.at("/stages/1/end"), "interrupted");
    EXPECT_EQ(report.at("/stages/2/end"), "not_started");
    EXPECT_EQ(report.devices("host.reachable", Status::pass), "h[1-4]");
    EXPECT_EQ(Report(run({kStarctl, "validate", "--json", "--from", scratch_ / client})).at("/findings"),
              report.at("/findings"));
  }
}

TEST_F(Hosts, AKilledControllerLeavesNoAgentAndARunThatDoesNotPass) {
  hang_dmesg("h2");
  Running running(command("validate", {"--out", scratch_ / "run"}));
  await_hung_dmesg();
  running.signal(SIGKILL);
  EXPECT_TRUE(becomes_true(Millis(5000), [&] { return agents_running() == 0; }));
  const Report replayed(run({kStarctl, "validate", "--json", "--from", scratch_ / "run"}));
  EXPECT_EQ(replayed.status(), 3);
  EXPECT_EQ(replayed.devices("host.reachable", Status::pass), "h[1-4]");
}

TEST_F(Hosts, AFullDiskUnderTheRunDirLosesNoResultAndIsNoPass) {
  on("h1", "head -c 200000 /dev/urandom | base64 >>/var/log/kernel");
  on_controller("mkdir /run/small; mount -t tmpfs -o size=32k tmpfs /run/small");
  const Report midway = validate({"--out", "/run/small/a"});
  EXPECT_EQ(midway.status(), 3);
  EXPECT_EQ(midway.devices("kernel.log", Status::pass), "h[1-4]");
  EXPECT_THAT(midway.findings("run.complete", Status::error).at(0).observed,
              AllOf(HasSubstr("/run/small/a"), HasSubstr("No space left")));
  EXPECT_EQ(run(inside({kStarctl, "validate", "--from", "/run/small/a"})).status, 3);

  const Report at_once = validate({"--out", "/run/small/b"});
  EXPECT_EQ(at_once.status(), 2);
  EXPECT_THAT(at_once.ran().err, AllOf(HasSubstr("No space left"), HasSubstr("--out")));
}

TEST_F(Hosts, ProgressRedrawsOnATerminalAndIsPlainElsewhere) {
  hang_dmesg("h2");
  const Words plain = command("validate", {"--timeout", "2s"});
  EXPECT_THAT(run(plain).err,
              AllOf(HasSubstr("hosts         started\n"), Not(HasSubstr("\r")), Not(HasSubstr("\x1B"))));
  const Ran live = run({"env", "TERM=xterm", "script", "-qec", join(plain, " ") + " >/dev/null", "/dev/null"});
  EXPECT_THAT(live.out, AllOf(HasSubstr("\r\x1B[Khosts"), HasSubstr("3/4"), Not(HasSubstr("started"))));
}

}  // namespace
}  // namespace starctl
