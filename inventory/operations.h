#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/enum_names.h"
#include "core/units.h"

namespace YAML {
class Emitter;
}

// The inventory's settings for taking links and hosts out of service.
namespace starctl {

enum class SchedulerKind : std::uint8_t { slurm, kubernetes };
constexpr auto enum_names(SchedulerKind /*tag*/) { return names("slurm", "kubernetes"); }

struct SchedulerSetup {
  SchedulerKind kind = SchedulerKind::slurm;
  std::string host{};        // where scontrol works; blank for this machine
  std::string kubeconfig{};  // blank for kubectl's own
  std::string context{};
};

struct GuardLimits {
  Ratio max_uplinks{0.25};  // of one switch
  Ratio max_hosts{0.05};
  std::uint32_t actions_per_hour = 20;
  Ratio min_confidence{0.9};
  Millis max_run_age = std::chrono::minutes(30);
  std::uint32_t max_faults = 3;  // in one verdict
  bool operator==(const GuardLimits&) const = default;
};

struct Operations {
  std::optional<SchedulerSetup> scheduler{};
  GuardLimits guards{};
};

class YamlSection;

// From an inventory's `scheduler` and `guards`, and back.
Operations read_operations(const YamlSection& top);
void emit_operations(YAML::Emitter& out, const Operations& operations);

}  // namespace starctl
