#include "core/text.h"
#include "tests/support/lab_fixture.h"

namespace starctl {
namespace {

// Every test runs with both clients.
class Ssh : public LabTest, public testing::WithParamInterface<const char*> {
 protected:
  Words lab_arguments() override { return plain_hosts("h[1-4],jump"); }
  Report exec(const std::string& hosts, const std::string& line, const Words& more = {},
              const Words& environment = {}) const {
    return LabTest::exec(hosts, line, more + Words{"--via", GetParam()}, environment);
  }
  static std::string failure_of(const Report& report, const std::string& host, const std::string& member) {
    return report.at(fmt::format("{}/error/{}", report.group_of(host), member));
  }
  // A configuration that knows the lab's hosts but not its key.
  void configure_without_key(const std::string& lines) {
    ssh_config_ =
        scratch_.write("ssh_config", fmt::format("{}\n{}\n", lines, on_controller("grep -v Identit " + kLabSshConfig)));
  }
  void reconfigure_sshd(const std::string& host, const std::string& script) const {
    on(host, script +
                 "; old=$(grep -c listening /var/log/sshd.log); kill -HUP $(cat /run/sshd.pid); until [ $(grep -c "
                 "listening /var/log/sshd.log) -gt $old ]; do sleep 0.05; done");
  }
};

INSTANTIATE_TEST_SUITE_P(Via, Ssh, testing::Values("builtin", "ssh"), [](const auto& client) { return client.param; });

TEST_P(Ssh, ACanonicalNameSelectsItsOwnSettings) {
  // The command gets a hosts file and no name server. ssh looks a full name up with a final dot.
  const Words resolver = {"unshare",
                          "-m",
                          "sh",
                          "-ec",
                          R"(mount --bind "$0" /etc/hosts; mount --bind "$1" /etc/nsswitch.conf; shift; exec "$@")",
                          scratch_.write("hosts", "198.18.0.2 n1.rack.example. n1.rack.example\n"),
                          scratch_.write("nsswitch", "passwd: files\ngroup: files\nhosts: files\n")};
  configure_ssh(
      "CanonicalizeHostname yes\nCanonicalDomains other.example rack.example\nCanonicalizeFallbackLocal no\n"
      "Host h1\n  HostName n1\nHost h2\n  HostName n2\nHost *.rack.example\n  HostKeyAlias 198.18.0.2");
  const Report report = exec("h[1-2]", "hostname", {}, resolver);
  EXPECT_EQ(report.at(report.group_of("h1") + "/stdout"), "h1\n") << report;
  EXPECT_THAT(failure_of(report, "h2", "message"), AnyOf(HasSubstr("CanonicalDomains"), HasSubstr("resolve")));
}

TEST_P(Ssh, ExecFoldsEqualOutputsAndKeepsStatusAndStderr) {
  const Report report = exec("h[1-4]", "echo same; [ $(hostname) != h3 ] || { echo odd >&2; exit 255; }");
  EXPECT_EQ(report.status(), 1) << report;
  EXPECT_EQ(report.at("/groups/0/set"), "h[1-2,4]");
  EXPECT_EQ(report.at("/groups/0/stdout"), "same\n");
  EXPECT_EQ(report.at("/groups/1/stderr"), "odd\n");
  EXPECT_EQ(report.at("/groups/1/exit_status"), "255");
  EXPECT_EQ(agents_running() + std::stoi(on("h1", "ls /var/tmp | wc -l")), 0);
}

TEST_P(Ssh, LargeOutputOnBothStreamsArrivesWhole) {
  const Report report = exec("h1", "seq 300000 >&2; seq 300000; cat", {"--max-output", "8M"});
  EXPECT_EQ(report.at("/groups/0/stdout").size(), 1'988'895U);
  EXPECT_EQ(report.at("/groups/0/stderr").size(), 1'988'895U);
}

TEST_P(Ssh, FanoutBoundsHowManyRunAtOnce) {
  const Report report = exec("h[1-4]", "date +%s%N; sleep 0.3; date +%s%N", {"--fanout", "1"});
  std::vector<std::string> spans;
  for (std::size_t i = 0; i < report.size("/groups"); ++i)
    spans.push_back(report.at(fmt::format("/groups/{}/stdout", i)));
  std::sort(spans.begin(), spans.end());
  ASSERT_EQ(spans.size(), 4U);
  const std::string joined = join(spans, "");
  const auto times = split_lines(joined);
  EXPECT_TRUE(std::is_sorted(times.begin(), times.end())) << joined;
}

TEST_P(Ssh, EachBadHostCostsOnlyItself) {
  inject({"off", "h1"});
  inject({"refuse-key", "h2"});
  inject({"freeze", "h3"});
  const Report report = exec("h[1-4]", "echo fine", {"--timeout", "5s"});
  EXPECT_EQ(report.status(), 3) << report;
  EXPECT_EQ(failure_of(report, "h1", "kind"), "unreachable");
  EXPECT_EQ(failure_of(report, "h2", "kind"), "login_refused");
  EXPECT_EQ(failure_of(report, "h3", "kind"), "timed_out");
  EXPECT_EQ(report.at(report.group_of("h4") + "/stdout"), "fine\n");
}

TEST_P(Ssh, ACommandThatHangsDiesOrFloodsKeepsWhatItPrinted) {
  const Report report = exec(
      "h[1-4]", "echo begun; case $(hostname) in h1) sleep 60;; h2) sleep 0.3; kill -9 $PPID; sleep 1;; h3) yes;; esac",
      {"--timeout", "4s"});
  EXPECT_EQ(report.status(), 3);
  EXPECT_EQ(failure_of(report, "h1", "kind"), "timed_out");
  EXPECT_EQ(failure_of(report, "h2", "kind"), "connection_lost");
  EXPECT_EQ(failure_of(report, "h3", "message"), "the command was stopped after 1 MiB of output");
  for (const char* host : {"h1", "h2", "h3", "h4"})
    EXPECT_THAT(report.at(report.group_of(host) + "/stdout"), testing::StartsWith("begun\n")) << host;
}

TEST_P(Ssh, AnUnknownKeyIsRefusedUntilAcceptedAndAChangedOneAlways) {
  configure_ssh("UserKnownHostsFile " + scratch_ / "known" + "\nHashKnownHosts yes");
  const Report unknown = exec("h[1-2]", "touch /tmp/ran");
  EXPECT_EQ(unknown.status(), 3);
  EXPECT_THAT(failure_of(unknown, "h1", "remedy"), HasSubstr("--accept-new-host-keys"));
  EXPECT_EQ(on("h1", "ls /tmp"), "");

  EXPECT_EQ(exec("h[1-2]", "true", {"--accept-new-host-keys"}).status(), 0);
  EXPECT_EQ(exec("h[1-2]", "true").status(), 0);
  on_controller("ssh -o BatchMode=yes -F " + ssh_config_ + " h2 true");

  reconfigure_sshd("h1", "rm /etc/ssh/ssh_host_*; ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key");
  const Report changed = exec("h[1-2]", "true", {"--accept-new-host-keys"});
  EXPECT_THAT(failure_of(changed, "h1", "message"), HasSubstr("has changed"));
  EXPECT_THAT(failure_of(changed, "h1", "remedy"), HasSubstr("ssh-keygen -R"));
  EXPECT_EQ(changed.at(changed.group_of("h2") + "/exit_status"), "0");
}

TEST_P(Ssh, AHashedKeyOfAnotherTypeIsFoundAndARevokedOneRefused) {
  reconfigure_sshd(
      "h1", "ssh-keygen -q -t ecdsa -N '' -f /etc/ssh/second; echo HostKey /etc/ssh/second >>/etc/ssh/sshd_config");
  const std::string key = on("h1", "cat /etc/ssh/second.pub") + "\n";
  run({"ssh-keygen", "-q", "-H", "-f", scratch_.write("known", "198.18.0.2 " + key)});
  configure_ssh("UpdateHostKeys no\nUserKnownHostsFile " + scratch_ / "known");
  EXPECT_EQ(exec("h1", "true").status(), 0);
  configure_ssh(fmt::format("UpdateHostKeys no\nUserKnownHostsFile {}\nRevokedHostKeys {}", scratch_ / "known",
                            scratch_ / "krl"));
  EXPECT_THAT(failure_of(exec("h1", "true"), "h1", "message"), HasSubstr("RevokedHostKeys cannot be read"));
  run({"ssh-keygen", "-q", "-k", "-f", scratch_ / "krl", scratch_.write("stolen.pub", key)});
  EXPECT_THAT(failure_of(exec("h1", "true"), "h1", "message"), HasSubstr("revoked by RevokedHostKeys"));
  scratch_.write("krl", "");
  EXPECT_EQ(exec("h1", "true").status(), 0);
  scratch_.write("known", fmt::format("198.18.0.2 {}@revoked * {}", key, key));
  EXPECT_EQ(failure_of(exec("h1", "true"), "h1", "kind"), "host_key");
}

TEST_P(Ssh, UsesTheAgent) {
  configure_without_key("");
  EXPECT_EQ(exec("h1", "true").status(), 3);
  const Words with_agent{"ssh-agent", "sh", "-c", "ssh-add -q /run/starlab/id_ed25519 && exec \"$@\"", "sh"};
  const Report report = exec("h[1-4]", "true", {}, with_agent);
  EXPECT_EQ(report.status(), 0) << report;
}

TEST_P(Ssh, TakesAPasswordFromAFileOrTheEnvironmentAndNeverShowsIt) {
  configure_without_key("User admin");
  const std::string secret = password();
  const Report from_file =
      exec("h[1-2]", "whoami", {"-vv", "--password-file", scratch_.write("secret", secret + "\r\n")});
  EXPECT_EQ(from_file.at("/groups/0/stdout"), "admin\n") << from_file;
  EXPECT_THAT(from_file.ran().out + from_file.ran().err, Not(HasSubstr(secret)));
  EXPECT_THAT(from_file.ran().err, AllOf(HasSubstr("h1: connecting"), HasSubstr("exited with status 0")));
  EXPECT_THAT(exec("h1", "true " + secret, {"-vv"}, {"STARCTL_PASSWORD=" + secret}).ran().err,
              AllOf(HasSubstr("true [redacted]"), Not(HasSubstr(secret))));
  EXPECT_EQ(exec("h1", "true", {}, {"STARCTL_PASSWORD=" + secret}).status(), 0);
  EXPECT_EQ(failure_of(exec("h1", "true", {}, {"STARCTL_PASSWORD=wrong"}), "h1", "kind"), "login_refused");
}

TEST_P(Ssh, GoesThroughABastionOrAProxyCommand) {
  on("h1",
     "nft 'add table ip t; add chain ip t in { type filter hook input priority 0; }; add rule ip t in ip saddr "
     "198.18.0.1 drop'");
  configure_ssh(
      "Host h1\n  ProxyJump jump\nHost h2\n  ProxyJump root@jump:22,h1\nHost h3\n  ProxyCommand nc %h %p\nHost h4\n  "
      "ProxyCommand sh -c 'echo no relay >&2'");
  const Report report = exec("h[1-4]", "echo ${SSH_CLIENT%% *}");
  EXPECT_EQ(report.at(report.group_of("h1") + "/stdout"), "198.18.0.6\n") << report;
  EXPECT_EQ(report.at(report.group_of("h2") + "/stdout"), "198.18.0.2\n");
  EXPECT_EQ(report.at(report.group_of("h3") + "/stdout"), "198.18.0.1\n");
  EXPECT_THAT(report.at(report.group_of("h4")), HasSubstr("no relay"));
  EXPECT_EQ(validate({"--via", GetParam(), "--hosts", "h[1-3]"}).status(), 0);
}

TEST_P(Ssh, ManyHostsDoNotTripABastionsDefaultMaxStartups) {
  reconfigure_sshd("h1", "echo MaxStartups 1000 >>/etc/ssh/sshd_config");
  configure_ssh("Host n*\n  HostName 198.18.0.2\n  ProxyJump jump\nHost *\n  KexAlgorithms curve25519-sha256");
  inventory_ = scratch_.write("many.yaml", "version: 1\nhosts:\n  - names: n[1-64]\n");
  const Report report = exec("n[1-64]", "echo fine");
  EXPECT_EQ(report.at("/groups/0/set"), "n[1-64]") << report;
  EXPECT_EQ(report.status(), 0);
  EXPECT_THAT(on("jump", "cat /var/log/sshd.log"), Not(HasSubstr("MaxStartups")));
  EXPECT_LE(std::stoi(on("jump", "grep -c Accepted /var/log/sshd.log")),
            std::string_view(GetParam()) == "ssh" ? 64 : 4);
}

TEST_P(Ssh, AHostileNameRunsNothing) {
  const std::string trap = fmt::format("$(touch {} /tmp/owned)", scratch_ / "owned");
  configure_ssh("Host x*\n  ProxyCommand nc %h %p");
  inventory_ =
      scratch_.write("plan.yaml", fmt::format("version: 1\nhosts:\n  - name: 'x{}'\n  - name: '-oProxyCommand=touch "
                                              "{}'\n  - {{name: 'y {}', address: 198.18.0.2}}\n",
                                              trap, scratch_ / "owned", trap));
  const Report report = validate({"--via", GetParam(), "--timeout", "5s"});
  EXPECT_EQ(report.devices("host.reachable", Status::pass), "y " + trap) << report;
  EXPECT_EQ(on("h1", "ls /tmp") + on_controller("ls " + scratch_ / "owned" + " 2>/dev/null || true"), "");
}

class SshClients : public LabTest {
 protected:
  Words lab_arguments() override { return plain_hosts("h[1-2],jump"); }
};

TEST_F(SshClients, TheSystemsClientTakesCertificatesAndTheBuiltInOneSaysSo) {
  on_controller(
      fmt::format("cd {}; ssh-keygen -q -t ed25519 -N '' -f ca; ssh-keygen -q -t ed25519 -N '' -f key; ssh-keygen -q "
                  "-s ca -I test -n root key.pub",
                  scratch_ / ""));
  on("h1", fmt::format("echo 'cert-authority {}' >/etc/ssh/authorized_keys", trim(contents_of(scratch_ / "ca.pub"))));
  configure_ssh("IdentityFile " + scratch_ / "key");
  EXPECT_THAT(exec("h1", "true").at("/groups/0/error/remedy"), HasSubstr("--via ssh"));
  EXPECT_EQ(exec("h1", "true", {"--via", "ssh"}).status(), 0);
}

TEST_F(SshClients, PromptsOnceForAPassphraseOrAPasswordWithoutEcho) {
  on_controller(fmt::format("cp /run/starlab/id_ed25519 {}; ssh-keygen -q -p -N 'open sesame' -f {}", scratch_ / "key",
                            scratch_ / "key"));
  const std::string hosts = on_controller("grep -v Identit " + kLabSshConfig);
  const std::vector<std::array<std::string, 4>> cases = {
      {"IdentityFile " + scratch_ / "key", "", "passphrase for", "open sesame"},
      {"User admin", " --ask-password", "password: ", password()}};
  for (const auto& [setting, flag, prompt, secret] : cases) {
    const std::string line = fmt::format("{} exec -q -F {}{} --hosts h1,h2 -- echo in", kStarctl,
                                         scratch_.write("ssh_config", fmt::format("{}\n{}", setting, hosts)), flag);
    Running session(inside({"env", "-u", "SSH_AUTH_SOCK", "script", "-qec", line, "/dev/null"}));
    session.await_output(prompt);
    session.type(secret + "\n");
    session.await_output("h[1-2] (2)");
    const Ran ran = session.finish();
    EXPECT_EQ(ran.status, 0) << ran.out;
    EXPECT_THAT(ran.out, Not(HasSubstr(secret)));
  }
}

TEST_F(SshClients, AHungAgentIsPassedOver) {
  const Words with_hung_agent{"ssh-agent", "sh", "-c", "kill -STOP $SSH_AGENT_PID; \"$@\"; kill -9 $SSH_AGENT_PID",
                              "sh"};
  EXPECT_EQ(exec("h[1-2]", "true", {}, with_hung_agent).at("/result"), "pass");
}

TEST_F(SshClients, HostsBehindADeadBastionAreUnknownAndOneThatItCannotReachHasFailed) {
  configure_ssh("Host h*\n  ProxyJump jump");
  on("h2", "kill $(cat /run/sshd.pid)");
  EXPECT_EQ(validate({"--hosts", "h[1-2]"}).devices("host.reachable", Status::fail), "h2");
  inject({"freeze", "jump"});
  const Report report = validate({"--hosts", "h[1-2]", "--timeout", "1s"});
  EXPECT_EQ(report.devices("host.reachable", Status::error), "h[1-2]");
  EXPECT_THAT(report.findings("host.reachable").at(0).observed, HasSubstr("bastion jump"));
}

}  // namespace
}  // namespace starctl
