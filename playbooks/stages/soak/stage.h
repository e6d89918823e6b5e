#pragma once

#include "checks/load/load_views.h"
#include "playbooks/stages/stage_base.h"

namespace starctl {

struct SoakStage : StageBase, SoakSettings {
  static constexpr StageTraits kTraits{
      .name = "soak",
      .summary = "Burn-in: runs training-shaped traffic and GPU load, and watches for faults.",
      .applies_load = true,
      .depends_on_all_hosts = true,
      .acceptance = {.title = "Soak under load",
                     .required_on = RequiredOn::cabled_or_gpu_hosts,
                     .tests_gpus = true,
                     .tests_nics = true,
                     .tests_modules = true}};

  static constexpr Bytes kBytesForEachRail{16 << 20};  // of an iteration, unless `sizes` is set

  std::vector<StageSetting> settings() {
    return {setting("sizes", sizes),
            setting("gid_index", gid_index, 0, 255),
            setting("traffic_class", traffic_class, 0, 255),
            carrier_setting(carrier),
            setting("time", time),
            setting("needs_apply", only_with_apply),
            setting("model", model),
            setting("line_rate", line_rate),
            setting("command", command),
            setting("step_pattern", step_pattern)};
  }
  void validate(const YamlSection& entry) const;
  bool needs_apply() const { return only_with_apply; }
  Strength strength(std::string_view check, const Inventory& inventory) const;
  bool collect(Collection& run) const;
  SoakView assess(Assessment& run) const;
};

}  // namespace starctl
