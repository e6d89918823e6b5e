#pragma once

#include "checks/load/load_views.h"
#include "playbooks/stages/stage_base.h"

namespace starctl {

struct StorageRecord {
  static constexpr const char* kType = "storage";
  std::string device;
  std::string mount{};
  bool together = false;
  std::optional<StorageReport> report{};

  static void fields(auto& self, auto&& field) {
    field("device", self.device);
    field("mount", self.mount);
    field("together", self.together);
    field("report", self.report);
  }
};

struct StorageView : LoadView {
  std::map<DeviceId, std::vector<StorageRecord>> records{};
};

namespace checks {
Check storage_throughput();
}

struct StorageStage : StageBase {
  static constexpr StageTraits kTraits{
      .name = "storage",
      .summary = "Writes and reads back files on each mount of the profile.",
      .applies_load = true,
      .acceptance = {.title = "Storage throughput", .required_on = RequiredOn::hosts_with_mounts}};
  using OwnRecord = StorageRecord;

  Millis duration{1000};  // of each host's writing

  static std::vector<Check> own_checks() { return {checks::storage_throughput()}; }
  std::vector<StageSetting> settings() { return {setting("duration", duration)}; }
  Strength strength(std::string_view /*check*/, const Inventory& /*inventory*/) const {
    return Strength().lasts("time of writing", duration);
  }
  bool collect(Collection& run) const;
  StorageView assess(Assessment& run) const;
};

}  // namespace starctl
