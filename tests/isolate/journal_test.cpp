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
  Isolation isolation{.target = "leaf1:swp1", .actions = {{DeviceActionKind::linux_port, "leaf1", "swp1"}}};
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

// The released journal, as text with every field of every row.
class ReleasedJournal : public testing::Test {
 protected:
  void SetUp() override { run_sql(contents_of(SOURCE_DIR "/tests/fixtures/journal-3.sql")); }

  void run_sql(const std::string& script) {
    must(database_.transaction([&] { database_.run_script(script); }));
  }

  static std::string guards_of(const std::set<Guard>& guards) {
    std::string text;
    for (const Guard guard : guards) text += fmt::format("+{}", name_of(guard));
    return text;
  }

  static std::vector<std::string> rows_of(const std::vector<Isolation>& isolations) {
    std::vector<std::string> rows;
    for (const Isolation& each : isolations) {
      rows.push_back(fmt::format("{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}", each.id, name_of(each.kind), each.target,
                                 each.reason, each.run, each.automatic, guards_of(each.overrides), name_of(each.state),
                                 each.note, each.failed_tests, each.user, each.began.time_since_epoch().count(),
                                 each.changed.time_since_epoch().count()));
      for (const DeviceAction& action : each.actions)
        rows.push_back(fmt::format("  {}|{}|{}|{}|{}|{}|{}", name_of(action.kind), action.runner, action.subject,
                                   action.guid, action.adapter, action.was_out, join(action.routes, ",")));
    }
    return rows;
  }

  static std::vector<std::string> rows_of(const std::vector<Rollout>& rollouts) {
    std::vector<std::string> rows;
    for (const Rollout& each : rollouts) {
      rows.push_back(fmt::format("{}|{}|{}|{}|{}", each.id, each.user, each.began.time_since_epoch().count(),
                                 guards_of(each.overrides), each.is_rolled_back));
      for (const Edit& edit : each.edits) {
        rows.push_back(fmt::format("  {}|{}|{}|{}|{}|{}", edit.device, edit.token, edit.attempt, edit.wave,
                                   name_of(edit.state), edit.note));
        for (const Setting& setting : edit.settings)
          rows.push_back(fmt::format("    {}|{}|{}|{}|{}|{}", setting.name, setting.from.value_or("none"),
                                     setting.to.value_or("none"), setting.command, setting.undo,
                                     name_of(setting.keeper)));
      }
    }
    return rows;
  }

  Scratch scratch_;
  std::string state_ = scratch_ / "state";
  Database database_ = must(Database::open(scratch_.write("state/journal/lab.db", "")));
};

TEST_F(ReleasedJournal, OpensWithEveryFieldOfEveryRow) {
  Journal journal = must(Journal::open(state_, "lab"));
  ASSERT_EQ(journal.unfinished().size(), 1U);
  const Change& change = journal.unfinished().front();
  EXPECT_EQ(join({change.id, change.kind, change.target, change.runner, change.command, change.undo}, "|"),
            "1f|prbs|gpu01:rail0|gpu01|on|off");

  std::vector<std::string> isolations = {
      "1|nic|gpu02:rail1|loss||false|+jobs+symptom|out||0|ops|1798207389|1798207390", "  slurm_node||gpu02|||true|",
      "  linux_port|gpu02|rail1|||false|a,b",
      "2|link|ib1:7|errors|/runs/a|true||restoring|test failed|2|ann as root|1798207400|1798207500",
      "  infiniband_port|gpu01|7|0x1c34|mlx5_0|false|"};
  EXPECT_EQ(rows_of(journal.isolations()), isolations);
  isolations.insert(isolations.end(), {"3|switch|spine1|upgrade||false|+uplinks|restored|done|0|ops|1000|2000",
                                       "  frr_traffic|spine1||||false|"});
  EXPECT_EQ(rows_of(must(Journal::peek(state_, "lab", WallTime()))), isolations);

  const std::vector<std::string> rollouts = {
      "1|ops|1798540000||false",      "  gpu01|1-a|1-b|1|changing|",      "    rail0.mtu|1500|9000|on|off|boot_script",
      "2|ops|1798540100|+jobs|false", "  leaf1|2-a|2-b|1|kept|confirmed", "    bgp.asn|none|65001|on|off|frr"};
  EXPECT_EQ(rows_of(must(journal.rollouts())), rollouts);
  EXPECT_EQ(rows_of(must(Journal::peek_rollouts(state_, "lab"))), rollouts);

  const FabricChanges counts = must(Journal::peek_fabric_changes(state_, "lab"));
  EXPECT_THAT((std::array{counts.isolation_steps, counts.ports_tested, counts.devices_configured}),
              ElementsAre(1, 2, 4));
}

TEST_F(ReleasedJournal, AnyOtherVersionIsRefused) {
  for (const auto& [version, message] :
       {std::pair(2, "version 2, which was never released"), {4, "needs a newer starctl"}}) {
    run_sql(fmt::format("PRAGMA user_version = {}", version));
    EXPECT_THAT(error_of(Journal::peek(state_, "lab")), HasSubstr(message));
    EXPECT_THAT(error_of(Journal::open(state_, "lab")), HasSubstr(message));
  }
  scratch_.write("state/journal/old.jsonl", R"({"version":1,"event":"begin","id":"1f"})");
  EXPECT_TRUE(Journal::exists(state_, "old"));
  EXPECT_THAT(error_of(Journal::peek(state_, "old")), HasSubstr("version 1, which was never released"));
  EXPECT_THAT(error_of(Journal::open(state_, "old")), HasSubstr("version 1, which was never released"));
}

TEST_F(ReleasedJournal, IsNotTrustedWhereAnyoneMayWrite) {
  std::filesystem::permissions(state_, std::filesystem::perms::all);
  EXPECT_THAT(error_of(Journal::open(state_, "lab")), HasSubstr("anyone may write"));
}

}  // namespace

}  // namespace starctl
