#include "playbooks/stages/collection.h"
#include "playbooks/stages/links/stage.h"
#include "probes/bit_errors.h"

namespace starctl {

bool LinksStage::collect(Collection& run) const {
  const RunPlan& plan = run.plan;
  const ClusterFacts& facts = run.cluster.facts;
  if (!run.capture_hosts()) return false;
  if (plan.inventory.cables().empty()) return true;
  PortReader reader(run.fleet, plan.inventory, plan.scope, facts);
  const auto devices = plan.scope.devices();
  const bool only_tests = std::ranges::all_of(run.stage.checks, [](const Check* check) {
    return check->spec.is_essential || check->spec.collector == OptionalCollector::prbs;
  });
  const bool has_read = only_tests
                            ? reader.read_devices(devices, ReadKind::health) && reader.scan_subnets(ReadKind::health)
                            : reader.sample(devices, ReadKind::health, sample);
  if (!has_read) return false;
  // Without --apply, the PRBS test is skipped if the stage has other checks. By itself it is planned, as a dry run.
  if (!run.stage.wants(OptionalCollector::prbs) || (!plan.manifest.apply && !only_tests)) return true;
  return run.listen_where_silent(reader, ReadKind::health, listen) &&
         test_bit_errors(run.fleet, plan.inventory, plan.scope, facts,
                         {pass_marks, wave_size == 0 ? SIZE_MAX : wave_size, plan.manifest.apply, run.options.state_dir,
                          run.options.assumed_idle});
}

}  // namespace starctl
