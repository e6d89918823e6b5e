#pragma once

#include "checks/fabric/sweep_view.h"
#include "playbooks/stages/stage_base.h"

namespace starctl {

struct SweepStage : NetworkStage {
  static constexpr StageTraits kTraits{
      .name = "sweep",
      .summary = "Sends probes across every cable, and locates loss and delay.",
      .needs_cables = true,
      .tests_uplinks = true,
      .probing = Probing::sweeps,
      .acceptance = {
          .title = "Packet loss", .required_on = RequiredOn::cabled_hosts, .tests_nics = true, .tests_modules = true}};

  SweepSettings probes{};

  std::vector<StageSetting> settings() {
    return {setting("packets", probes.packets, 20, 500'000), setting("rate", probes.packets_per_second, 10, 100'000),
            setting("max_loss", probes.max_loss), setting("probe_for", probes.probe_for)};
  }
  std::vector<Limit> limits() const {
    return {{"Packet loss", fmt::format("at most {} of {} packets each way", to_string(probes.max_loss),
                                        with_separators(probes.packets))}};
  }
  Strength strength(std::string_view check, const Inventory& inventory) const;
  bool collect(Collection& run) const;
  SweepView assess(Assessment& run) const;
};

}  // namespace starctl
