#pragma once

#include "playbooks/stages/stage_base.h"

namespace starctl {

struct HostChecksStage : StageBase {
  static constexpr StageTraits kTraits{
      .name = "checks", .summary = "Reads each host's hardware and settings.", .may_repeat = true};

  Millis sample{1000};  // between the two readings of the error counters

  std::vector<StageSetting> settings() { return {setting("sample", sample)}; }
  void plan_capture(CapturePlan& plan) const {
    plan.network_only = false;
    plan.counter_interval = std::max(plan.counter_interval, sample);
  }
  bool collect(Collection& run) const;
  Cluster assess(Assessment& run) const { return run.cluster; }
};

}  // namespace starctl
