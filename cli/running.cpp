#include "cli/running.h"

#include "cli/progress_display.h"
#include "cli/run_planning.h"
#include "playbooks/judge/judge.h"
#include "playbooks/report/assets.h"
#include "playbooks/report/reporting.h"
#include "playbooks/rerun/failed_flows.h"
#include "reports/json.h"

namespace starctl {
namespace {

std::vector<FlowName> earlier_failures(const std::string& file, const RunFlags& flags) {
  const auto repeated = flags.rerun.empty() ? Error{} : read_run(flags.rerun);
  return repeated ? failed_flows_of(judge_run(repeated->plan, repeated->facts)) : read_failed_flows(file);
}

Result<FinishedRun> run(const RunPlan& plan, const RunFlags& flags) {
  auto run_options = run_options_for(flags);
  auto options = run_options ? flags.access.pool_options(flags.output) : run_options.error();
  if (!options) return options.error();
  if (!flags.traffic_plan.empty()) {
    auto traffic = load_traffic_plan(flags.traffic_plan, plan.inventory);
    if (!traffic) return traffic.error();
    run_options->traffic = std::move(*traffic);
  }
  Pool pool(std::move(*options));
  if (const auto checked = check_pool(pool, flags.local); !checked) return checked.error();
  auto writer =
      RunWriter::create(flags.out.empty() ? default_run_folder(flags.state_folder, plan.manifest) : flags.out, plan);
  // A health check must still check when the disk is full.
  const bool folder_is_optional = plan.playbook.keep == Keep::failed && flags.out.empty();
  if (!writer && folder_is_optional) writer = RunWriter::discarding();
  if (!writer) return writer.error();
  ProgressDisplay progress(flags.output);
  if (!flags.local) run_options->state_folder = flags.journal_folder();
  run_options->job = &flags.job;
  const std::string failed_flows = failed_flows_file(flags.state_folder, plan.inventory.name);
  run_options->earlier_failures = earlier_failures(failed_flows, flags);
  auto [result, facts] = run_playbook(plan, pool, *run_options, *writer, progress);
  add_failed_flows(failed_flows, result);
  if (folder_is_optional && result.overall != Overall::fail) writer->discard();
  result.folder = writer->folder();
  return FinishedRun{std::move(result), assets_in(plan, facts)};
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

Result<FinishedRun> result_of(const std::string& command, const std::string& default_playbook, const RunFlags& flags) {
  if (!flags.from.empty() && flags.rerun.empty()) return finished(replay(flags));
  const auto plan = flags.rerun.empty() ? plan_for(command, default_playbook, flags) : rerun_plan(flags);
  if (!plan) return plan.error();
  const bool is_one_measurement = !flags.purpose.is_validation && !flags.purpose.gives_verdict;
  if (is_one_measurement && plan->playbook.stages.back().traits().needs_cables && plan->inventory.cables().empty())
    return Error{"the inventory has no cables"};
  auto done = run(*plan, flags);
  if (done && !done->result.folder.empty()) store_result(*plan, *done);
  return done;
}

Result<Exit> run_or_replay(const std::string& command, const std::string& default_playbook, const RunFlags& flags) {
  auto done = result_of(command, default_playbook, flags);
  if (!done) return done.error();
  return print(*done, flags.output);
}

Result<Exit> print(FinishedRun& run, const OutputFlags& output) {
  return output.json ? print(run.json(), exit_for(run.result.overall)) : print(run.result, output);
}

void store_result(const RunPlan& plan, FinishedRun& run) {
  if (const auto stored = finish_run_folder(plan, run.result, std::move(run.assets), run.json()); !stored)
    print_error("starctl", stored.error());
}

}  // namespace starctl
