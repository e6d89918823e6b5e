#pragma once

#include "checks/fabric/sweep_view.h"
#include "playbooks/stages/stage_base.h"

namespace starctl {

struct PingStage : NetworkStage {
  static constexpr StageTraits kTraits{.name = "ping",
                                       .summary = "Traces and counts probes between chosen ports.",
                                       .needs_cables = true,
                                       .probing = Probing::alone};

  std::uint32_t packets_per_second = SweepSettings().packets_per_second;
  Ratio max_loss = SweepSettings().max_loss;
  std::string from{};  // DEVICE or DEVICE:PORT
  std::string to{};
  std::uint32_t flows = 8;
  std::uint32_t count = 100;  // of each size, on each flow
  bool table = false;         // shows only flows on disjoint paths; without `from` and `to`, for all pairs on a rail

  bool is_of_all_pairs() const { return table && from.empty() && to.empty(); }

  std::vector<StageSetting> settings() {
    return {setting("rate", packets_per_second, 10, 100'000),
            setting("max_loss", max_loss),
            setting("from", from),
            setting("to", to),
            setting("flows", flows, 1, 1000),
            setting("count", count, 0, 500'000),
            setting("table", table)};
  }
  Outcome narrow_scope(RunPlan& plan) const;
  Strength strength(std::string_view /*check*/, const Inventory& /*inventory*/) const {
    return Strength()
        .includes(is_of_all_pairs() ? "probes between all pairs"
                                    : fmt::format("probes between {} and {}", std::min(from, to), std::max(from, to)))
        .at_least("number of flows", flows, with_separators(flows))
        .at_least("number of packets", count, with_separators(count))
        .at_most("limit on loss", max_loss.value, to_string(max_loss));
  }
  bool collect(Collection& run) const;
  PingView assess(Assessment& run) const;
};

}  // namespace starctl
