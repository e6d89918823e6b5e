#include "isolate/journal/journal.h"

#include <filesystem>

#include "core/os/files.h"
#include "core/text.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"

namespace starctl {
namespace {

TEST(Journal, GivesTheNextRunWhatThisOneLeftAndOnlyToOneAtATime) {
  const Scratch scratch;
  const std::string state = scratch / "state";
  {
    Journal journal = must(Journal::open(state, "hall/1"));
    std::vector<Change> changes = {{"prbs", "a:1", "a", "on", "off \"1\""}, {"prbs", "b:1", "b", "on", "off"}};
    must(journal.begin(changes));
    must(journal.finish({changes[1].id}));
    EXPECT_THAT(error_of(Journal::open(state, "hall/1")), HasSubstr("another starctl is changing"));
    EXPECT_THAT(must(Journal::open(state, "hall2")).unfinished(), IsEmpty());
  }
  must(
      write_file(state + "/journal/hall%2F1.jsonl", R"({"version":1,"event":"begin","id":"cut sho)", IfExists::append));
  {
    Journal journal = must(Journal::open(state, "hall/1"));
    ASSERT_EQ(journal.unfinished().size(), 1U);
    EXPECT_EQ(journal.unfinished()[0].undo, "off \"1\"");
    must(journal.finish({journal.unfinished()[0].id}));
  }
  EXPECT_THAT(must(Journal::open(state, "hall/1")).unfinished(), IsEmpty());
}

TEST(Journal, ThatIsEmptyOrCorruptIsAnErrorAndIsLeftAsItIs) {
  const Scratch scratch;
  const std::string state = scratch / "state";
  Isolation isolation{.target = "leaf1:swp1", .levers = {{LeverKind::linux_port, "leaf1", "swp1"}}};
  must(must(Journal::open(state, "lab")).store(isolation));
  const std::string whole = contents_of(state + "/journal/lab.db");
  constexpr std::size_t kPage = 4096;
  const std::string zeroed = whole.substr(0, kPage) + std::string(whole.size() - kPage, '\0');
  for (const std::string& text :
       {std::string(), whole.substr(0, 1), whole.substr(0, 2 * kPage), zeroed, std::string(kPage, 'x')}) {
    const std::string path = scratch.write("state/journal/lab.db", text);
    EXPECT_THAT(error_of(Journal::peek(state, "lab")), HasSubstr("cannot read the journal")) << text.size();
    EXPECT_THAT(error_of(Journal::open(state, "lab")), HasSubstr("cannot read the journal")) << text.size();
    EXPECT_EQ(contents_of(path).size(), text.size());
  }
  scratch.write("state/journal/lab.db", whole);
  EXPECT_EQ(must(Journal::peek(state, "lab")).size(), 1U);
}

TEST(Journal, OfVersionTwoOpensWhole) {
  const Scratch scratch;
  Database database = must(Database::open(scratch.write("state/journal/lab.db", "")));
  must(database.transaction([&] { database.run_script(contents_of(SOURCE_FOLDER "/tests/fixtures/journal-2.sql")); }));
  const Journal journal = must(Journal::open(scratch / "state", "lab"));
  EXPECT_EQ(journal.unfinished().at(0).undo, "off");
  const Isolation& isolation = journal.isolations().at(0);
  EXPECT_EQ(isolation.target + " " + isolation.user + " " + isolation.levers.at(1).routes.at(1), "gpu02:rail1 ops b");
  EXPECT_THAT(isolation.overrides, ElementsAre(Guard::jobs, Guard::symptom));
  EXPECT_TRUE(isolation.levers.at(0).was_out);

  EXPECT_THAT(must(Journal::peek_rollouts(scratch / "state", "lab")), IsEmpty());

  must(database.transaction([&] { database.run_script("PRAGMA user_version = 4"); }));
  EXPECT_THAT(error_of(Journal::peek(scratch / "state", "lab")), HasSubstr("needs a newer starctl"));
}

TEST(Journal, OfVersionThreeKeepsItsRollouts) {
  const Scratch scratch;
  Database database = must(Database::open(scratch.write("state/journal/lab.db", "")));
  must(database.transaction([&] { database.run_script(contents_of(SOURCE_FOLDER "/tests/fixtures/journal-3.sql")); }));
  const auto rollouts = must(must(Journal::open(scratch / "state", "lab")).rollouts());
  ASSERT_EQ(rollouts.size(), 2U);
  EXPECT_EQ(rollouts[0].edits.at(0).state, EditState::changing);
  EXPECT_THAT(rollouts[1].overrides, ElementsAre(Guard::jobs));
  const Setting& setting = rollouts[1].edits.at(0).settings.at(0);
  EXPECT_EQ(fmt::format("{} {} {}", setting.name, setting.from.value_or("none"), setting.undo), "bgp.asn none off");
  EXPECT_EQ(setting.keeper, Keeper::frr);
}

TEST(Journal, OfVersionOneOpensAndANewerOrUntrustedOneIsRefused) {
  const Scratch scratch;
  const std::string line =
      R"({"version":1,"event":"begin","id":"1f","time":1798207389,"user":"ops","kind":"prbs","target":"gpu01:rail0","runner":"gpu01","command":"on","undo":"off"})";
  scratch.write("state/journal/old.jsonl", line);
  scratch.write("state/journal/new.jsonl", replace_all(line, ":1,", ":2,"));
  EXPECT_EQ(must(Journal::open(scratch / "state", "old")).unfinished().at(0).target, "gpu01:rail0");
  EXPECT_THAT(error_of(Journal::open(scratch / "state", "new")), HasSubstr("needs a newer starctl"));
  std::filesystem::permissions(scratch / "state", std::filesystem::perms::all);
  EXPECT_THAT(error_of(Journal::open(scratch / "state", "old")), HasSubstr("anyone may write"));
}

}  // namespace

}  // namespace starctl
