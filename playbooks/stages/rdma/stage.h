#pragma once

#include "checks/load/load_views.h"
#include "playbooks/stages/stage_base.h"

namespace starctl {

constexpr std::uint32_t kDefaultTransferBytes = 65536;

struct RdmaStage : NetworkStage, RdmaSettings {
  static constexpr StageTraits kTraits{.name = "rdma",
                                       .summary = "Measures RDMA bandwidth and latency on every port.",
                                       .applies_load = true,
                                       .needs_cables = true,
                                       .probing = Probing::follows_sweep,
                                       .acceptance = {.title = "RDMA bandwidth and latency",
                                                      .required_on = RequiredOn::rdma_hosts,
                                                      .tests_nics = true,
                                                      .tests_modules = true}};

  std::vector<StageSetting> settings() {
    return {setting("patterns", patterns),
            setting("operations", operations),
            setting("measures", measures),
            setting("sizes", sizes),
            setting("duration", duration),
            setting("iterations", iterations, 1, 1'000'000'000),
            setting("queue_pairs", queue_pairs, 1, 128),
            setting("both_ways", both_ways),
            setting("memory", memory),
            setting("gid_index", gid_index, 0, 255),
            setting("traffic_class", traffic_class, 0, 255),
            setting("flow_label", flow_label, 0, 1'000'000)};
  }
  void validate(const YamlSection& entry) const {
    constexpr Bytes kLargestMessage{std::uint64_t{1} << 30U};
    if (std::ranges::any_of(sizes, [&](Bytes size) { return size > kLargestMessage; }))
      entry.complain("sizes", "sizes: one message holds at most " + to_string(kLargestMessage));
  }
  // The PCI bus shows whether a host has GPUs, and so whether GPUDirect should have been tried.
  void plan_capture(CapturePlan& plan) const { plan.ports_only = false; }
  Strength strength(std::string_view check, const Inventory& inventory) const;
  bool collect(Collection& run) const;
  RdmaView assess(Assessment& run) const {
    run.result.measurements.transfers = run.cluster.facts.load.transfers;
    return {{run.cluster}, *this, grade_transfers(run.cluster)};
  }
};

}  // namespace starctl
