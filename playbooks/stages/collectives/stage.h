#pragma once

#include "checks/load/load_views.h"
#include "playbooks/stages/stage_base.h"

namespace starctl {

struct CollectivesStage : StageBase, CollectiveSettings {
  static constexpr StageTraits kTraits{
      .name = "collectives",
      .summary = "Times and verifies collectives, with starctl's own engine and with NCCL.",
      .applies_load = true,
      .depends_on_all_hosts = true,
      .acceptance = {.title = "Collective communication",
                     .required_on = RequiredOn::cabled_or_gpu_hosts,
                     .tests_gpus = true,
                     .tests_nics = true,
                     .tests_modules = true}};

  // The largest messages, unless `sizes` is set.
  static constexpr Bytes kDefaultBytes{16 << 20};
  static constexpr Bytes kDefaultNcclBytes{1 << 30};

  std::vector<StageSetting> settings() {
    return {setting("sizes", sizes),
            setting("duration", duration),
            setting("gid_index", gid_index, 0, 255),
            setting("traffic_class", traffic_class, 0, 255),
            setting("engines", engines),
            setting("collectives", collectives),
            setting("algorithms", algorithms),
            carrier_setting(carrier),
            setting("matrix", matrix),
            setting("nccl_library", nccl_library),
            setting("nccl_environment", nccl_environment)};
  }
  void validate(const YamlSection& entry) const;
  void plan_capture(CapturePlan& plan) const { plan.network_only = plan.network_only && !has(Engine::nccl); }
  Strength strength(std::string_view check, const Inventory& inventory) const;
  bool collect(Collection& run) const;
  CollectivesView assess(Assessment& run) const;
};

}  // namespace starctl
