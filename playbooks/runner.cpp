#include "playbooks/runner.h"

#include "diagnose/probe_rows.h"
#include "isolate/executor.h"
#include "isolate/journal/journal_review.h"
#include "playbooks/job/job_stage.h"
#include "playbooks/judge/digest.h"
#include "playbooks/judge/judge.h"
#include "playbooks/stages/hosts/stage.h"
#include "playbooks/stages/sweep/stage.h"

namespace starctl {
namespace {

constexpr Millis kFlushInterval{500};

// The host checks mostly wait for vendor tools, so a sweep that follows them can run at the same time. All hosts then
// answer at once, so this is done only if there are at most 4 times as many hosts as --fanout.
bool can_run_beside_sweep(std::span<const Stage> stages, const RunPlan& plan, const Fleet& fleet) {
  return stages.size() > 1 && stages[0].as<HostChecksStage>() != nullptr && !stages[0].wants(OptionalCollector::bmc) &&
         !stages[0].wants(OptionalCollector::dcgm) && stages[1].as<SweepStage>() != nullptr &&
         !plan.inventory.cables().empty() && plan.scope.hosts().size() <= 4 * fleet.pool().options().fanout;
}

bool has_read_hosts(const ClusterFacts& facts, const Judge& so_far) {
  return std::ranges::any_of(so_far.hosts(), [&](DeviceId host) { return facts[host].interfaces.was_collected(); });
}

// Reads what the sweep needs from the hosts, then starts the full capture without waiting for it.
bool start_host_checks(const RunPlan& plan, const Judge& so_far, Fleet& fleet) {
  const auto ports_only = [&](DeviceId host) {
    CapturePlan minimal = capture_plan_of(plan, host);
    minimal.network_only = minimal.ports_only = true;
    return minimal;
  };
  if (!fleet.capture(so_far.hosts(), ports_only)) return false;
  fleet.start_capture(so_far.hosts(), [&](DeviceId host) { return capture_plan_of(plan, host); });
  return true;
}

}  // namespace

CompletedRun run_playbook(const RunPlan& plan, Pool& pool, const RunOptions& options, RunWriter& writer,
                          Progress& progress) {
  ClusterFacts facts = empty_facts(plan);
  const auto record = [&](Record evidence) {
    writer.append(evidence);
    if (const auto digested = digest(plan.inventory, std::move(evidence), facts); !digested)
      throw std::logic_error(digested.error().message);
  };
  auto flushed = Clock::now();
  const auto tick = [&](const Activity& activity) {
    progress.tick(activity);
    if (Clock::now() - flushed < kFlushInterval) return;
    writer.flush();
    flushed = Clock::now();
  };
  Fleet fleet(pool, plan.inventory, plan.manifest.local, {record, tick});

  if (!options.node_names.empty()) record(NodeNameMap{write_node_names(options.node_names)});
  if (!options.state_dir.empty()) {
    for (const auto& news : recover(fleet, plan.inventory, options.state_dir)) progress.announce(news);
  }
  const JournalReview review(fleet, plan.inventory, options.state_dir, plan.manifest.apply);
  if (!options.earlier_failures.empty()) record(EarlierFailures{options.earlier_failures});
  if (options.job != nullptr) record_job(*options.job, record);
  Judge so_far(plan, facts);
  const auto start = [&](const Stage& stage) {
    progress.stage_started(stage);
    record(StageMark{stage.name, false});
  };
  const auto collect = [&](const Stage& stage) {
    Collection collection{fleet, plan, stage, options, so_far.cluster_for(stage)};
    return stage.type->collect(stage.settings, collection);
  };
  const auto end = [&](const Stage& stage, bool finished) {
    if (finished) record(StageMark{stage.name, true});
    writer.flush();
    progress.stage_ended(stage, so_far.judge(stage));
    return finished;
  };
  for (auto remaining = std::span(plan.playbook.stages); !remaining.empty(); remaining = remaining.subspan(1)) {
    const Stage& stage = remaining.front();
    start(stage);
    if (can_run_beside_sweep(remaining, plan, fleet) && !has_read_hosts(facts, so_far)) {
      remaining = remaining.subspan(1);
      fleet.keep_shells(so_far.cluster_for(stage).switches);
      const bool has_started = start_host_checks(plan, so_far, fleet);
      start(remaining.front());
      const bool has_swept = has_started && collect(remaining.front());
      end(stage, has_started && fleet.finish_capture());
      if (!end(remaining.front(), has_swept) || fleet.is_interrupted()) break;
      continue;
    }
    const bool captures_job = &stage == &plan.playbook.stages.front() && !facts.job.empty();
    const bool finished = collect(stage) && (!captures_job || capture_job(fleet, plan, facts, writer.dir()));
    if (!end(stage, finished)) break;
  }
  for (const auto& news : review.conclude(facts)) progress.announce(news);
  if (!facts.sweep.counts.empty()) writer.add_probes(write_probe_rows(plan.inventory, facts));
  writer.finish();
  facts.storage_failure = writer.failure();

  // Evaluate all stages again, exactly as a replay does: a later stage may have lost a host that an earlier one saw.
  RunResult result = judge_run(plan, facts);
  result.dir = writer.dir();
  return {std::move(result), std::move(facts)};
}

}  // namespace starctl
