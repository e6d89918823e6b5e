#include <filesystem>

#include "core/text.h"
#include "devices/ssh/algorithms.h"
#include "devices/ssh/config.h"
#include "devices/ssh/known_hosts.h"
#include "tests/support/program.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"

namespace starctl::ssh {
namespace {

TEST(SshConfig, IsReadAsBytesLikeOpenSsh) {
  const Scratch scratch;
  for (const std::string& text : {std::string("\xEF\xBB\xBFHost a\nUser b\n"), std::string("\xFF\xFEP\0o\0r\0t\0 \0"
                                                                                           "7\0\n\0",
                                                                                           16)}) {
    const std::string file = scratch.write("config", text);
    EXPECT_NE(run({"ssh", "-G", "-F", file, "a"}).status, 0);
    EXPECT_THAT(error_of(Config::load(file)), HasSubstr("config:1: the keyword is not ASCII"));
  }
  const std::string file = scratch.write("config", "# caf\xE9\r\nIdentityFile /keys/caf\xE9\r\n");
  EXPECT_THAT(run({"ssh", "-G", "-F", file, "a"}).out, HasSubstr("identityfile /keys/caf\xE9\n"));
  EXPECT_THAT(must(must(Config::load(file)).resolve("a")).identity_files, ElementsAre("/keys/caf\xE9"));
}

// The real client is the reference. `ssh -G` contacts nothing.
TEST(SshConfig, AgreesWithOpenSsh) {
  const Scratch scratch;
  scratch.write("conf.d/a.conf", "Port 2201\nHost gpu02\n  User included\n");
  const std::string file = scratch.write("config", fmt::format("{}{}{}", R"(# comment
Host gpu0? !gpu03
    Include )",
                                                               scratch / "conf.d/*.conf", R"(
    HostName %h.Compute.example
	IdentityFile "/keys/with space"
Host leaf* "spine1"
  user=admin
  ProxyJump = ops@jump:2222
  ProxyCommand ignored %h
  HostKeyAlias fabric # trailing words
Match host *.compute.example user included
  StrictHostKeyChecking accept-new
Match originalhost gpu03,spine1 !user admin
  ProxyCommand nc -X 5 relay 22
Match exec "test %n = odd"
  Port 23
Match final host *.example
  ConnectTimeout 7
Host *
  IdentityFile /keys/last
  User fallback
  UserKnownHostsFile /kh/one /kh/two
)"));
  const Config config = must(Config::load(file));
  for (const char* alias : {"gpu01", "gpu02", "gpu03", "leaf7", "spine1", "odd", "other"}) {
    const Ran reference = run({"ssh", "-G", "-F", file, alias});
    ASSERT_EQ(reference.status, 0) << reference.err;
    std::map<std::string_view, std::vector<std::string>> theirs;
    for (const auto line : split_lines(reference.out))
      theirs[line.substr(0, line.find(' '))].emplace_back(line.substr(line.find(' ') + 1));
    const auto their = [&](const char* key) { return join(theirs[key], "|"); };

    const Settings ours = must(config.resolve(alias));
    SCOPED_TRACE(alias);
    EXPECT_EQ(ours.host_name, their("hostname"));
    EXPECT_EQ(ours.user, their("user"));
    EXPECT_EQ(fmt::to_string(ours.port), their("port"));
    EXPECT_EQ(ours.identity_files, theirs["identityfile"]);
    EXPECT_EQ(join(ours.user_known_hosts, " "), their("userknownhostsfile"));
    EXPECT_EQ(ours.host_key_alias, their("hostkeyalias"));
    EXPECT_EQ(ours.proxy_jump, their("proxyjump"));
    EXPECT_EQ(ours.proxy_command, their("proxycommand"));
    EXPECT_EQ(ours.accepts_new_host_keys, their("stricthostkeychecking") == "accept-new");
    EXPECT_EQ(ours.connect_timeout_seconds, parse_number<int>(their("connecttimeout")).value_or(0));
  }
}

TEST(SshConfig, NoNameReachesAShellThroughAToken) {
  const Scratch scratch;
  const std::string name = fmt::format("x$(touch {})", scratch / "owned");
  for (const char* line : {"ProxyCommand nc \"%h\" %p", "Match exec \"test %n = y\""}) {
    EXPECT_THAT(error_of(must(Config::load(scratch.write("config", line))).resolve(name)),
                HasSubstr("is not safe to put into this shell command"));
  }
  EXPECT_FALSE(std::filesystem::exists(scratch / "owned"));
}

TEST(SshConfig, NamesTheLineOfAMistake) {
  const Scratch scratch;
  EXPECT_THAT(error_of(Config::load(scratch.write("config", "\nUser \"ops\n"))),
              HasSubstr("config:2: a quote is never closed"));
  EXPECT_THAT(error_of(Config::load(scratch.write("config", "Include " + scratch / "config"))),
              HasSubstr("Include nests deeper"));
  EXPECT_THAT(error_of(must(Config::load(scratch.write("config", "Port ssh\n"))).resolve("a")),
              HasSubstr("config:1: 'ssh' is not a port"));
}

TEST(Algorithms, FollowTheConfigurationsModifiersAndPreferKnownKeys) {
  const Algorithms chosen = choose_algorithms(
      {.key_exchanges = "+diffie-hellman-group14-sha1", .ciphers = "-*gcm*,chacha*", .macs = "^hmac-sha1"},
      {"ssh-rsa"});
  EXPECT_THAT(chosen.key_exchanges, AllOf(testing::StartsWith("curve25519"), testing::EndsWith("group14-sha1")));
  EXPECT_EQ(chosen.ciphers, "aes128-ctr,aes192-ctr,aes256-ctr");
  EXPECT_THAT(chosen.macs, testing::StartsWith("hmac-sha1,"));
  EXPECT_THAT(chosen.host_keys, testing::StartsWith("rsa-sha2-512,rsa-sha2-256,ssh-ed25519"));
}

TEST(KnownHosts, ReadsAndWritesWhatSshKeygenDoes) {
  const Scratch scratch;
  run({"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", scratch / "key"});
  const std::string public_key = contents_of(scratch / "key.pub");
  const HostKey key{"ssh-ed25519", std::string(split_words(public_key)[1])};
  const std::string file = scratch.write(
      "known",
      fmt::format("one,[two]:2222 {}*.rack,!bad.rack {}@cert-authority *.ca {}", public_key, public_key, public_key));
  run({"ssh-keygen", "-q", "-H", "-f", file});
  ASSERT_THAT(contents_of(file), HasSubstr("|1|"));

  KnownHosts known({file, scratch / "absent"});
  for (const char* name : {"one", "[two]:2222", "a.rack"}) EXPECT_TRUE(known.vouches_for(name, key)) << name;
  for (const char* name : {"two", "bad.rack", "a.ca"}) EXPECT_FALSE(known.vouches_for(name, key)) << name;
  EXPECT_FALSE(known.vouches_for("one", {"ssh-ed25519", "AAAA"}));
  EXPECT_EQ(known.entries_for("one", true).size(), 1U);
  EXPECT_TRUE(known.has_authority_for("a.ca"));

  must(known.remember(file, "three", key, true));
  EXPECT_THAT(contents_of(file), Not(HasSubstr("three")));
  EXPECT_EQ(run({"ssh-keygen", "-F", "three", "-f", file}).status, 0);
}

}  // namespace
}  // namespace starctl::ssh
