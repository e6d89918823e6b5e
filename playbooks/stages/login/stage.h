#pragma once

#include "playbooks/stages/stage_base.h"

namespace starctl {

struct LoginStage : NetworkStage {
  static constexpr StageTraits kTraits{
      .name = "login",
      .summary = "Logs in to every host and switch.",
      .acceptance = {.title = "Login to every device", .required_on = RequiredOn::every_host}};

  bool collect(Collection& run) const;
  LoginView assess(Assessment& run) const { return {run.cluster}; }
};

}  // namespace starctl
