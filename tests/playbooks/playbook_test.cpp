#include "playbooks/playbook.h"

#include "tests/support/results.h"

namespace starctl {
namespace {

const std::string kStart = "version: 1\nstages:\n  - run: login\n";

TEST(Playbook, ChoosesChecksByPatternAndSpellsThemOut) {
  const Playbook playbook = must(parse_playbook("p", kStart + "  - {run: checks, checks: port.*, skip: [port.speed]}\n "
                                                              " - {run: sweep, packets: 400, max_loss: 0.0125%}\n"));
  const std::string written = write_playbook(playbook);
  EXPECT_THAT(written, AllOf(HasSubstr("checks: [port.state, port.mtu]"),
                             HasSubstr("max_loss: 0.0125%\n    packets: 400\n    rate: 2000")));
  EXPECT_EQ(write_playbook(must(parse_playbook("p", written))), written);
}

TEST(Playbook, NamesEachMistake) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"version: 1\n", "p:1: the playbook has no stages"},
      {"version: 1\nstages:\n  - run: sweep\n", "p:3: the first stage, and only that, must be 'run: login'"},
      {kStart + "  - run: swep\n",
       "p:4: run: 'swep' is not one of login, checks, cabling, links, sweep; did you mean 'sweep'?"},
      {kStart + "  - {run: checks, checks: [port.mut]}\n",
       "p:4: 'port.mut' matches no check of a 'checks' stage; did you mean 'port.mtu'?"},
      {kStart + "  - {run: checks, rate: 100}\n", "p:4: only a 'sweep' stage has 'rate'"},
      {kStart + "  - {run: sweep, skip: fabric.coverage}\n", "p:4: a 'sweep' stage cannot leave out fabric.coverage"},
      {kStart + "  - run: checks\n  - run: checks\n", "p:5: there is already a stage 'checks'"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(error_of(parse_playbook("p", text)), HasSubstr(message));
  EXPECT_THAT(error_of(load_playbook("quik")), HasSubstr("did you mean 'quick'?"));
}

}  // namespace
}  // namespace starctl
