#include "playbooks/stages/catalogue.h"

#include "playbooks/stages/cabling/stage.h"
#include "playbooks/stages/collectives/stage.h"
#include "playbooks/stages/gpus/stage.h"
#include "playbooks/stages/hosts/stage.h"
#include "playbooks/stages/links/stage.h"
#include "playbooks/stages/login/stage.h"
#include "playbooks/stages/ping/stage.h"
#include "playbooks/stages/rdma/stage.h"
#include "playbooks/stages/soak/stage.h"
#include "playbooks/stages/stage_type.h"
#include "playbooks/stages/storage/stage.h"
#include "playbooks/stages/sweep/stage.h"
#include "reports/merge/report_checks.h"

namespace starctl {

const StageTypes& all_stage_types() {
  static const StageTypes all = {
      stage_type<LoginStage>(),   stage_type<HostChecksStage>(), stage_type<CablingStage>(),
      stage_type<LinksStage>(),   stage_type<SweepStage>(),      stage_type<PingStage>(),
      stage_type<GpusStage>(),    stage_type<RdmaStage>(),       stage_type<CollectivesStage>(),
      stage_type<StorageStage>(), stage_type<SoakStage>(),
  };
  return all;
}

std::vector<const CheckSpec*> all_check_specs() {
  std::vector<const CheckSpec*> specs;
  for (const Check& check : all_checks()) specs.push_back(&check.spec);
  for (const StageType* type : all_stage_types()) {
    for (const Check* check : type->checks) {
      if (find_check(check->spec.id) == nullptr) specs.push_back(&check->spec);
    }
  }
  for (const CheckSpec& spec : report_check_specs()) specs.push_back(&spec);
  return specs;
}

std::vector<std::string> check_ids() {
  std::vector<std::string> ids;
  for (const CheckSpec* spec : all_check_specs()) ids.emplace_back(spec->id);
  return ids;
}

Stage login_stage() { return {"reachability", stage_type<LoginStage>()}; }

Stage host_checks_stage(std::string name) {
  return {std::move(name), stage_type<HostChecksStage>(), {}, HostChecksStage{.sample = {}}};
}

std::string stage_support_matrix() {
  std::string text = "| `run:` | What it does | Safe beside a job | Checks | Settings |\n|---|---|---|---|---|\n";
  for (const StageType* type : all_stage_types()) {
    std::any defaults = type->defaults();
    std::vector<std::string> keys;
    for (const StageSetting& each : type->settings(defaults)) keys.push_back(fmt::format("`{}`", each.key));
    const char* safety = type->needs_apply(defaults) ? "without `--apply`" : "yes";
    text += fmt::format("| `{}` | {} | {} | {} | {} |\n", type->traits.name, type->traits.summary,
                        type->traits.applies_load ? "no" : safety, type->checks.size(), join(keys, ", "));
  }
  return text;
}

}  // namespace starctl
