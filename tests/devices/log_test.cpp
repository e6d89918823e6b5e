#include "devices/transport/log.h"

#include <spdlog/spdlog.h>

#include "core/text.h"
#include "devices/transport/pool.h"
#include "playbooks/watch/webhook.h"
#include "tests/support/program.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"

namespace starctl {

namespace {

// Runs the command on this machine, and returns the log file.
std::string log_of_running(const Command& command, const Passwords& passwords = {}) {
  const Scratch scratch;
  auto file = keep_log_in(scratch / "starctl.log");
  Pool pool({.passwords = passwords});
  pool.run({.name = "here", .is_this_machine = true}, command, [](const CommandResult& /*result*/) {});
  pool.wait();
  file.reset();
  return contents_of(scratch / "starctl.log");
}

TEST(Log, HasEachCommandWithItsExitStatusAndDuration) {
  EXPECT_THAT(log_of_running({"exit 7"}),
              testing::ContainsRegex("debug +here: command [0-9]+: exit 7\n[^\n]* exited with status 7 after [0-9]"));
}

TEST(Log, HasNoPasswordOrCredential) {
  const std::string log = log_of_running({R"(: plum-tree 'it'\''s mine' --token abc123def456 https://ann:pear77@bmc/)"},
                                         {.login = "plum", .switch_login = "plum-tree", .sudo = "it's mine"});
  EXPECT_THAT(log, HasSubstr("https://ann:[redacted]@bmc/"));
  for (const char* secret : {"plum", "tree", "mine", "abc123", "pear77"}) EXPECT_THAT(log, Not(HasSubstr(secret)));
  EXPECT_THAT(log_of_running({.line = ": quince", .is_secret = true}), Not(HasSubstr("quince")));
}

TEST(Log, HasNoPathOfAWebhook) {
  const Scratch scratch;
  const auto file = keep_log_in(scratch / "starctl.log");
  // Nothing can listen on port 0.
  must(Webhook::to("http://127.0.0.1:0/hooks/k7qz3m1x", [](const Error& /*why*/) {}))->post("{}");
  EXPECT_THAT(contents_of(scratch / "starctl.log"),
              AllOf(HasSubstr("POST http://127.0.0.1:0 failed"), Not(HasSubstr("k7qz3m1x"))));
}

TEST(Log, FileIsPrivateStartsWithRecentLinesAndEscapesControlCharacters) {
  const Scratch scratch;
  set_log_verbosity(0);
  for (int i = 0; i < 3000; ++i) spdlog::debug("early {}.", i);
  auto file = keep_log_in(scratch / "starctl.log");
  spdlog::warn("{}", "said \x1B[2J\nforged");
  spdlog::info("{}", std::string(100'000, 'x'));
  file.reset();
  spdlog::info("too late");
  const std::string log = contents_of(scratch / "starctl.log");
  EXPECT_THAT(log, AllOf(HasSubstr("early 2999."), Not(HasSubstr("early 0.")), Not(HasSubstr("too late"))));
  EXPECT_THAT(log, AllOf(HasSubstr("said \\x1b[2J\\x0aforged\n"), Not(HasSubstr(std::string(5000, 'x')))));
  EXPECT_EQ(run({"find", scratch / "starctl.log", "-perm", "/077"}).out, "");
  EXPECT_EQ(keep_log_in(scratch / "starctl.log/impossible"), nullptr);
}

}  // namespace

}  // namespace starctl
