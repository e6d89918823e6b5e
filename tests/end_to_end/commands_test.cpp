#include <filesystem>

#include "core/text.h"
#include "tests/support/report.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"

// The commands that need no lab.
namespace starctl {
namespace {

const std::string kExample = SOURCE_DIR "/tests/lab/default/cluster.yaml";
const std::string kStoredRun = SOURCE_DIR "/tests/fixtures/run-format-5";

Report starctl_json(const Words& arguments) { return Report(run(Words{kStarctl} + arguments + Words{"--json"})); }

TEST(Commands, LocalChecksThisMachineAndStoresAPrivateRun) {
  const Scratch scratch;
  const Report report = starctl_json({"validate", "--local", "--out", scratch / "run"});
  EXPECT_NE(report.status(), 2);
  EXPECT_THAT(report.findings("kernel.version").at(0).observed, HasSubstr(trim(run({"uname", "-r"}).out)));
  EXPECT_THAT(report.findings("numa.nodes").at(0).observed,
              HasSubstr(fmt::format(" with {} CPU", trim(run({"getconf", "_NPROCESSORS_ONLN"}).out))));
  EXPECT_EQ(std::filesystem::status(scratch / "run").permissions(), std::filesystem::perms::owner_all);
  EXPECT_EQ(starctl_json({"validate", "--from", scratch / "run"}).at("/findings"), report.at("/findings"));
  EXPECT_THAT(starctl_json({"validate", "--local", "--out", scratch / "run"}).at("/error/message"),
              HasSubstr("never overwrites"));
}

TEST(Commands, VerboseFlagsChooseTheLogLevelAndTheRunKeepsTheWholeLog) {
  const Scratch scratch;
  const auto validate = [&](const std::string& name, const Words& more) {
    return run(Words{kStarctl, "validate", "--local", "--json", "--out", scratch / name} + more).err;
  };
  const auto has_info = HasSubstr("the agent is running");
  const auto has_debug = HasSubstr("capture request finished after");
  EXPECT_THAT(validate("run", {}), AllOf(Not(has_info), Not(has_debug)));
  EXPECT_THAT(validate("info", {"-v"}), AllOf(has_info, Not(has_debug)));
  EXPECT_THAT(validate("debug", {"-vv"}), AllOf(has_info, has_debug));
  const std::string log = contents_of(scratch / "run/starctl.log");
  EXPECT_THAT(log, AllOf(has_info, has_debug));

  run({kStarctl, "validate", "-vv", "--from", scratch / "run"});
  EXPECT_THAT(run({kStarctl, "report", "--redact", "--json", scratch / "run"}).out,
              AllOf(HasSubstr("findings"), Not(has_debug)));
  EXPECT_EQ(contents_of(scratch / "run/starctl.log"), log);
  EXPECT_EQ(run({kStarctl, "report", "--verify", scratch / "run"}).status, 0);
  std::filesystem::remove(scratch / "run/starctl.log");
  EXPECT_EQ(run({kStarctl, "report", "--verify", scratch / "run"}).status, 0);
}

TEST(Commands, InspectReadsFilesAndStandardInputAndExitsByTheWorst) {
  const Scratch scratch;
  const std::string fine = scratch.write("fine", "Settings for eth0:\n\tSpeed: 400000Mb/s\n\tLink detected: yes\n");
  const std::string fault = scratch.write("fault", "[1.0] NVRM: Xid (PCI:0000:5b:00): 79, \x1B]0;title\a\x07gone\n");
  const std::string cut = scratch.write("cut", "Settings for eth0:\n");
  EXPECT_EQ(starctl_json({"inspect", fine}).at("/files/0/facts/Speed"), "400000Mb/s");
  EXPECT_EQ(starctl_json({"inspect", fine}).status(), 0);
  EXPECT_EQ(starctl_json({"inspect", fine, cut}).status(), 3);
  EXPECT_EQ(starctl_json({"inspect", fault, cut}).status(), 1);
  EXPECT_EQ(starctl_json({"inspect", fault, "--fail-only"}).status(), 2);
  const Report mixed = starctl_json({"inspect", scratch.write("note", "hello\n"), fault});
  EXPECT_EQ(mixed.status(), 2);
  EXPECT_EQ(mixed.at("/files/0/kind"), "dmesg");
  EXPECT_THAT(mixed.ran().err, AllOf(HasSubstr("note: it contains no output"), HasSubstr("ibstat")));
  EXPECT_THAT(run({"sh", "-c", kStarctl + " inspect - <" + fault}).out,
              AllOf(HasSubstr("Xid 79"), Not(HasSubstr("\a"))));
}

TEST(Commands, ARunOfFormatFiveOpensWhole) {
  const Report report = starctl_json({"diagnose", "--from", SOURCE_DIR "/tests/fixtures/run-format-5"});
  EXPECT_EQ(report.at("/verdict/class") + " " + report.at("/verdict/culprits/0/rank"), "application 1");
  EXPECT_THAT(report.at("/verdict/ruled_out/0"), HasSubstr("2 of 2 cables"));
}

TEST(Commands, ARunOfFormatSixOpensWhole) {
  const Report report = starctl_json({"diagnose", "--from", SOURCE_DIR "/tests/fixtures/run-format-6"});
  EXPECT_THAT(report.culprits(), ElementsAre("link leaf1:Ethernet72 spine1:Ethernet8")) << report;
  EXPECT_GT(std::stod(report.at("/verdict/culprits/0/confidence")), 0.9);
}

TEST(Commands, ADamagedRunIsRefusedOrIncompleteButNeverPasses) {
  const Scratch scratch;
  const std::string passing = SOURCE_DIR "/tests/fixtures/run-format-6-load";
  std::filesystem::copy(passing, scratch / "run", std::filesystem::copy_options::recursive);
  const std::string evidence = contents_of(passing + "/evidence.jsonl.zst");
  scratch.write("run/evidence.jsonl.zst", evidence.substr(0, evidence.size() / 3));
  EXPECT_EQ(starctl_json({"diagnose", "--from", scratch / "run"}).status(), 3);
  scratch.write("run/evidence.jsonl.zst", "not zstd at all");
  EXPECT_THAT(starctl_json({"diagnose", "--from", scratch / "run"}).at("/error/message"),
              HasSubstr("evidence.jsonl.zst: it is damaged"));
  EXPECT_THAT(starctl_json({"validate", "--from", scratch / "none"}).at("/error/message"),
              HasSubstr("is not a run directory"));
}

TEST(Commands, InventoryShowAndCheck) {
  const Report shown = starctl_json({"inventory", "show", "-i", kExample});
  EXPECT_EQ(shown.at("/counts"), R"({"cables":48,"hosts":16,"planned":0,"switches":6})");
  EXPECT_EQ(shown.at("/planes/compute/switches") + " " + shown.at("/planes/compute/cables"), "6 48");
  EXPECT_THAT(run({kStarctl, "inventory", "show", "-i", kExample}).out, HasSubstr("gpu[01-16]"));
  EXPECT_EQ(starctl_json({"inventory", "check", "-i", kExample}).status(), 0);

  const Scratch scratch;
  scratch.write("cables.csv",
                contents_of(SOURCE_DIR "/tests/lab/default/cables.csv") + "gpu01,rail0,leaf2,Ethernet96\n");
  const std::string twice = scratch.write("cluster.yaml", contents_of(kExample));
  const Report checked = starctl_json({"inventory", "check", "-i", twice});
  EXPECT_EQ(checked.status(), 1);
  EXPECT_THAT(checked.findings("plan.ports", Status::fail).at(0).observed,
              HasSubstr("cables.csv:50: gpu01:rail0 is already used"));
}

TEST(Commands, ABadInventoryIsRefusedWithItsPlace) {
  const Scratch scratch;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "c.yaml: the file is empty"},
      {"version: 1\nhosts: [\n", "c.yaml:2: "},
      {"version: 1\nhosts:\n  - names: gpu[1-1000000000]\n",
       "c.yaml:3: bad set 'gpu[1-1000000000]': it expands to 1,000,000,000 names; the limit is 100,000"}};
  for (const auto& [text, message] : cases) {
    const Report report = starctl_json({"inventory", "check", "-i", scratch.write("c.yaml", text)});
    EXPECT_EQ(report.status(), 2);
    EXPECT_THAT(report.ran().err, HasSubstr(message));
  }
}

TEST(Commands, ARunWithNothingToExamineDoesNotPass) {
  const Scratch scratch;
  const std::string plan = scratch.write("c.yaml", "version: 1\nhosts:\n  - {names: later, state: planned}\n");
  for (const char* command : {"validate", "diagnose"}) {
    const Report report = starctl_json({command, "-i", plan, "-F", "none", "--state-dir", scratch / "state"});
    EXPECT_EQ(report.status(), 3);
    EXPECT_THAT(report.findings("*", Status::fail), IsEmpty());
  }
}

TEST(Commands, BadUsageExitsTwoAndNamesTheCause) {
  const std::vector<std::pair<Words, std::string>> cases = {
      {{"valdiate"}, "did you mean 'validate'?"},
      {{"validate"}, "an inventory is needed"},
      {{"validate", "--local", "--fanuot", "3"}, "did you mean '--fanout'?"},
      {{"validate", "--local", "--timeout", "soon"}, "--timeout: 'soon' is not a duration"},
      {{"validate", "--local", "--fanout", "0"}, "--fanout"},
      {{"validate", "--local", "--hosts", ""}, "the value is empty"},
      {{"validate", "--local", "--agent", kExample}, "is not a Linux program"},
      {{"validate", "--local", "--password=hunter2"}, "there is no option '--password' here"},
      {{"validate", "--local", "--ask-password"}, "needs a terminal"},
      {{"validate", "--from", kStoredRun, "--hosts", "gpu01"}, "as it was stored"},
      {{"inventory"}, "a command is needed"},
      {{"exec", "--hosts", "a"}, "needs a command"},
      {{"explain", "port.mut"}, "did you mean 'port.mtu'?"},
  };
  for (const auto& [arguments, message] : cases) {
    const Ran ran = run(Words{kStarctl} + arguments);
    EXPECT_EQ(ran.status, 2) << join(arguments, " ");
    EXPECT_THAT(ran.err, AllOf(HasSubstr(message), Not(HasSubstr("hunter2"))));
    EXPECT_EQ(ran.out, "");
    EXPECT_NE(starctl_json(arguments).at("/error/message"), "(absent)");
  }
}

TEST(Commands, EachHelpHasAnExample) {
  std::size_t commands = 0;
  const std::string reference = run({kStarctl, "manual", "markdown"}).out;
  for (const auto line : split_lines(reference)) {
    if (!line.starts_with("## ") || line == "## Common flags") continue;
    const auto words = split_words(line.substr(3));
    const std::string help = run(Words{kStarctl} + Words(words.begin(), words.end()) + Words{"--help"}).out;
    EXPECT_THAT(help, testing::ContainsRegex(fmt::format("Example:.*starctl {}", line.substr(3))));
    ++commands;
  }
  EXPECT_GT(commands, 30U);
  EXPECT_THAT(run({kStarctl, "explain", "port.mtu"}).out, HasSubstr("Remedy"));
}

}  // namespace
}  // namespace starctl
