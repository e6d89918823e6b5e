#include "core/protocol/relay_lines.h"
#include "core/text.h"
#include "devices/parsing/shell_steps.h"
#include "devices/transport/pool.h"
#include "tests/support/program.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"

namespace starctl {
namespace {

TEST(SudoPassword, AScriptGetsItOnlyWhenSudoAsksAndASwitchGetsItsOwn) {
  const Scratch scratch;
  scratch.write("id", "#!/bin/sh\necho 1000\n");
  scratch.write("sudo", R"sh(#!/bin/sh
case $* in
  '-n -- echo '*) shift 2; exec "$@" ;;
  -n*) echo 'sudo: a password is required' >&2; exit 1 ;;
  *) cat ;;
esac
)sh");
  run({"chmod", "+x", scratch / "id", scratch / "sudo"});
  const std::string script = steps_script(fmt::format("PATH={}{}", scratch / "", R"sh(:$PATH
free() { root echo free; echo "[$password]"; }
step first free
step second root true
)sh"));
  for (const bool is_switch : {false, true}) {
    Pool pool({.passwords = {.switch_login = "of switches", .sudo = R"( it's \$x )"}});
    const Target target{.name = "here", .is_switch = is_switch, .is_this_machine = true};
    // The shell is ready for the later runs, as it is in `watch`.
    pool.keep_shell(target);
    for (int round = 0; round < 3; ++round) {
      std::string printed;
      pool.run(target, {"sh", script}, [&](const CommandResult& result) {
        for (const Captured& step : steps_in(result.out)) printed += step.out;
      });
      pool.wait();
      EXPECT_EQ(printed, is_switch ? "free\n[]\nof switches\n" : "free\n[]\n it's \\$x \n");
    }
  }
}

TEST(SudoPassword, ThroughSlurmNeitherItNorItsLengthShows) {
  const std::string pad(kPadBytes, '\x5A');
  for (const auto& secret : {std::string("plum"), std::string(kSecretBytesInABlock, 'p')}) {
    const std::string block = encrypt_block(secret, pad);
    EXPECT_EQ(block.size(), kPadBytes);
    EXPECT_THAT(block, Not(HasSubstr(secret)));
    EXPECT_EQ(decrypt_block(block, pad), secret);
  }
}

}  // namespace
}  // namespace starctl
