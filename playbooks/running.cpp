#include "playbooks/running.h"

#include "playbooks/judge/judge.h"
#include "playbooks/report/reporting.h"
#include "playbooks/rerun/rerun.h"
#include "reports/json.h"

namespace starctl {
namespace {

std::vector<FlowName> earlier_failures(const std::string& file, const RunRequest& request) {
  if (request.rerun.empty()) return read_failed_flows(file);
  const auto repeated = read_run(request.rerun);
  return repeated ? failed_flows_of(judge_run(repeated->plan, repeated->facts)) : read_failed_flows(file);
}

Result<RunResult> replay_run(const RunRequest& request) {
  if (request.local || !request.inventory.empty() || !request.playbook.empty() || !request.out.empty() ||
      !request.selection.is_everything() || !request.profile.empty() || !request.container.empty() ||
      !request.skip.empty() || !request.soak.empty())
    return Error{
        "--from evaluates a run as it was stored, so it takes no inventory, playbook, profile, selection, --skip, "
        "--soak or --out"};
  auto stored = read_run(request.from);
  if (!stored) return stored.error();
  for (Waiver& waiver : stored->plan.playbook.waivers) waiver.was_applied = true;
  if (const auto added = add_waivers(request.waivers, stored->plan.playbook); !added) return added.error();
  if (const auto set = override_settings(request.settings, stored->plan.playbook); !set) return set.error();
  stored->plan.manifest.purpose = request.purpose;
  if (stored->plan.manifest.offline && !request.purpose.gives_verdict)
    return Error{request.from + " contains only logs or recorded probes",
                 "Evaluate it with `starctl diagnose --from`."};
  auto result = judge_stored(stored->plan, stored->facts);
  if (result) result->dir = request.from;
  return result;
}

Result<FinishedRun> run_on_cluster(const RunPlan& plan, const RunRequest& request, Progress& progress) {
  auto run_options = run_options_for(request);
  auto options = run_options ? request.pool_options() : run_options.error();
  if (!options) return options.error();
  if (!request.traffic_plan.empty()) {
    auto traffic = load_traffic_plan(request.traffic_plan, plan.inventory);
    if (!traffic) return traffic.error();
    run_options->traffic = std::move(*traffic);
  }
  Pool pool(std::move(*options));
  if (const auto checked = check_pool(pool, request.local); !checked) return checked.error();
  auto writer = RunWriter::create(request.run_directory(plan.manifest), plan);
  // A health check must still run when the disk is full.
  const bool storing_is_optional = plan.playbook.keep == Keep::failed && request.out.empty();
  if (!writer && storing_is_optional) writer = RunWriter::discarding();
  if (!writer) return writer.error();
  if (!request.local) run_options->state_dir = request.journal_dir();
  run_options->job = &request.job;
  const std::string failed_flows = failed_flows_file(request.state_dir, plan.inventory.name);
  run_options->earlier_failures = earlier_failures(failed_flows, request);
  auto [result, facts] = run_playbook(plan, pool, *run_options, *writer, progress);
  add_failed_flows(failed_flows, result);
  if (storing_is_optional && result.overall != Overall::fail) writer->discard();
  result.dir = writer->dir();
  RunDigest digest = digest_for_report(plan, facts, result);
  return FinishedRun{std::move(result), std::move(digest)};
}

}  // namespace

const std::string& FinishedRun::json() {
  if (rendered.empty()) rendered = run_as_json(result);
  return rendered;
}

Result<FinishedRun> finished(Result<RunResult> result) {
  if (!result) return result.error();
  return FinishedRun{std::move(*result)};
}

Result<FinishedRun> run_requested(const std::string& command, const std::string& default_playbook,
                                  const RunRequest& request, Progress& progress) {
  if (!request.from.empty() && request.rerun.empty()) return finished(replay_run(request));
  const auto plan = request.rerun.empty() ? plan_for(command, default_playbook, request) : rerun_plan(request);
  if (!plan) return plan.error();
  const bool is_one_measurement = !request.purpose.is_validation && !request.purpose.gives_verdict;
  if (is_one_measurement && plan->playbook.stages.back().traits().needs_cables && plan->inventory.cables().empty())
    return Error{"the inventory has no cables"};
  auto done = run_on_cluster(*plan, request, progress);
  if (done) store_result(*plan, *done, progress);
  return done;
}

void store_result(const RunPlan& plan, FinishedRun& run, Progress& progress) {
  if (run.result.dir.empty()) return;
  if (const auto stored = finish_run_dir(plan, run.result, std::move(run.digest), run.json()); !stored)
    progress.warn(stored.error());
}

}  // namespace starctl
