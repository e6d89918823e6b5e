#include "playbooks/runner.h"

#include <algorithm>
#include <random>

#include "formats/digest.h"
#include "playbooks/judge.h"
#include "probes/sweep.h"

namespace starctl {
namespace {

constexpr Millis kFlushInterval{500};

bool perform(const Stage& stage, const RunPlan& plan, const ClusterFacts& facts, const std::vector<DeviceId>& hosts,
             Fleet& fleet, const RunOptions& options) {
  if (stage.kind == StageKind::login) return fleet.log_in(hosts, plan.scope.switches());
  if (!fleet.capture(hosts, [&](DeviceId host) { return plan.capture_plan_of(host); })) return false;
  const auto reads_bmc = [](const Check* check) { return check->spec.costly == Costly::bmc; };
  if (std::any_of(stage.checks.begin(), stage.checks.end(), reads_bmc)) return fleet.read_bmcs(hosts, options.bmc);
  if (stage.kind == StageKind::checks) return true;
  const auto prober = make_udp_prober(fleet, plan.inventory, facts, options.probe_port);
  return sweep(SweepGround(plan.inventory, plan.scope, facts, hosts), facts, stage.sweep, *prober,
               std::random_device()());
}

}  // namespace

CompletedRun run_playbook(const RunPlan& plan, Pool& pool, const RunOptions& options, RunWriter& writer,
                          Progress& progress) {
  ClusterFacts facts = no_facts_yet(plan);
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

  Judge so_far(plan, facts);
  for (const Stage& stage : plan.playbook.stages) {
    progress.stage_started(stage);
    record(StageMark{stage.name, false});
    const bool finished = perform(stage, plan, facts, so_far.hosts(), fleet, options);
    if (finished) record(StageMark{stage.name, true});
    writer.flush();
    progress.stage_ended(stage, so_far.judge(stage));
    if (!finished) break;
  }
  writer.finish();
  facts.storage_failure = writer.failure();

  // From the start again, exactly as a replay will: a later stage may have lost a host that an earlier one saw.
  RunResult result = judge_run(plan, facts);
  result.folder = writer.folder();
  return {std::move(result), std::move(facts)};
}

}  // namespace starctl
