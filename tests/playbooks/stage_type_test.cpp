#include "playbooks/stages/stage_type.h"

#include <gmock/gmock.h>

#include "evidence/record_json.h"
#include "playbooks/run_directory.h"
#include "playbooks/runner.h"
#include "reports/json.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {

namespace {

// All that a new kind of stage needs: its record, view, check, settings, I/O and figures.

struct ProcessorCount {
  static constexpr const char* kType = "processor_count";
  std::string device;
  std::uint32_t count = 0;

  static void fields(auto& self, auto&& field) {
    field("device", self.device);
    field("count", self.count);
  }
};

struct CountView : Cluster {
  std::vector<ProcessorCount> counts{};
  std::uint32_t least = 0;
};

void judge_count(const CountView& cluster, Findings& findings) {
  for (const ProcessorCount& each : cluster.counts)
    findings.on(*cluster.inventory.find_device(each.device))
        .require(each.count >= cluster.least, "enough", fmt::to_string(each.count));
}

struct CountStage : StageBase {
  static constexpr StageTraits kTraits{.name = "count"};
  using OwnRecord = ProcessorCount;

  std::uint32_t least = 1;

  static std::vector<Check> own_checks() { return {{{.id = "count.processors", .is_essential = true}, judge_count}}; }
  std::vector<StageSetting> settings() { return {setting("least", least, 1, 100'000)}; }

  bool collect(Collection& run) const {
    for (const DeviceId host : run.cluster.hosts) {
      run.fleet.read_host(host, {{"nproc", Source::command, {"nproc"}}}, [&](const Capture& capture) {
        const auto count = parse_number<std::uint32_t>(trim(capture.items.at(0).out));
        run.fleet.record(stage_record(ProcessorCount{capture.device, count.value_or(0)}));
      });
    }
    return run.fleet.wait("counting");
  }

  CountView assess(Assessment& run) const {
    CountView view{run.cluster, stage_records<ProcessorCount>(run.cluster.facts), least};
    auto& table = run.result.measurements.tables.emplace_back(ResultTable{"processors", "Processors", {{"HOST"}}});
    for (const ProcessorCount& each : view.counts) table.json.push_back({{"host", each.device}});
    return view;
  }
};

class NoProgress : public Progress {
  void stage_started(const Stage& /*stage*/) override {}
  void tick(const Activity& /*activity*/) override {}
  void announce(const std::string& /*news*/) override {}
  void stage_ended(const Stage& /*stage*/, const std::vector<Finding>& /*findings*/) override {}
};

Result<Playbook> playbook_with(const std::string& stage) {
  StageTypes types = all_stage_types();
  types.push_back(stage_type<CountStage>());
  return parse_playbook("p", "version: 1\nstages:\n  - run: login\n  - " + stage, PlaybookOrigin::user, types);
}

RunResult run_here(const std::string& stage) {
  const RunPlan plan = must(make_run_plan({.local = true}, inventory_of_this_machine(), must(playbook_with(stage)),
                                          {{"", default_limits()}}));
  Pool pool({});
  RunWriter writer = RunWriter::discarding();
  NoProgress progress;
  return run_playbook(plan, pool, {}, writer, progress).result;
}

TEST(StageType, AStageDefinedInOnePlaceIsParsedRunJudgedAndReported) {
  const RunResult passed = run_here("run: count");
  EXPECT_EQ(passed.overall, Overall::pass);
  EXPECT_THAT(run_as_json(passed),
              testing::AllOf(testing::HasSubstr("\"processors\": ["), testing::HasSubstr("count.processors")));
  EXPECT_EQ(run_here("{run: count, least: 100000}").overall, Overall::fail);
  EXPECT_THAT(write_playbook(must(playbook_with("{run: count, least: 7}"))), testing::HasSubstr("least: 7"));
  EXPECT_THAT(error_of(playbook_with("{run: count, skip: count.*}")), testing::HasSubstr("cannot leave out"));
  EXPECT_THAT(error_of(playbook_with("{run: count, time: 1m}")), testing::HasSubstr("only a 'soak' stage"));
}

TEST(StageType, AnUnknownKindIsRefusedAndNeverRunsAsAnother) {
  EXPECT_THAT(error_of(parse_playbook("p", "version: 1\nstages: [run: login, run: count]")),
              testing::HasSubstr("'count' is not one of login, checks"));
}

TEST(StageType, ItsRecordsAreReadBackOnlyWhereAStageKnowsThemAndTheyAreWhole) {
  const std::string line = record_to_json(stage_record(ProcessorCount{"h1", 8}), {});
  const StageRecordTypes known = record_types_of(must(playbook_with("run: count")));
  const Record again = must(record_from_json(line, known));
  EXPECT_EQ(parse_stage_record<ProcessorCount>(std::get<StageRecord>(again).json).count, 8U);
  EXPECT_THAT(error_of(record_from_json(line)), testing::HasSubstr("needs a newer starctl"));
  EXPECT_THAT(error_of(record_from_json(replace_all(line, ":8", ":-8"), known)), testing::HasSubstr("damaged"));
}

}  // namespace

}  // namespace starctl
