#pragma once

#include "playbooks/stages/stage_base.h"

namespace starctl {

struct HostChecksStage : StageBase {
  static constexpr StageTraits kTraits{.name = "checks",
                                       .summary = "Reads each host's hardware and settings.",
                                       .may_repeat = true,
                                       .acceptance = {.title = "Server hardware and settings",
                                                      .required_on = RequiredOn::every_host,
                                                      .tests_gpus = true,
                                                      .tests_nics = true}};

  Millis sample{1000};  // between the two readings of the error counters

  std::vector<StageSetting> settings() { return {setting("sample", sample)}; }
  void plan_capture(CapturePlan& plan) const {
    plan.network_only = false;
    plan.counter_interval = std::max(plan.counter_interval, sample);
  }
  Strength strength(std::string_view check, const Inventory& /*inventory*/) const {
    return check == "nic.errors" ? Strength().lasts("time of counting errors", sample) : Strength();
  }
  bool collect(Collection& run) const;
  Cluster assess(Assessment& run) const { return run.cluster; }
};

}  // namespace starctl
