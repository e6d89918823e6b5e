#pragma once

#include "checks/link/links_view.h"
#include "playbooks/stages/stage_base.h"

namespace starctl {

struct CablingStage : NetworkStage {
  static constexpr StageTraits kTraits{.name = "cabling",
                                       .summary = "Compares LLDP or the InfiniBand subnet with the cabling plan.",
                                       .reads_links = true,
                                       .needs_cables = true,
                                       .tests_uplinks = true,
                                       .acceptance = {.title = "Cabling as planned",
                                                      .required_on = RequiredOn::cabled_hosts,
                                                      .tests_nics = true,
                                                      .tests_modules = true}};

  Millis listen{35'000};  // for LLDP, which most switches send every 30 s

  std::vector<StageSetting> settings() { return {setting("listen", listen)}; }
  bool collect(Collection& run) const;
  CablingView assess(Assessment& run) const;
};

// Compares one reading of all ports with the plan. A cable that starctl itself has shut does not count as missing.
FabricView& assess_cabling(Assessment& run, ReadKind read_kind);

}  // namespace starctl
