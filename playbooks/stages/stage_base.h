#pragma once

#include "playbooks/judge/judge.h"
#include "playbooks/stages/settings.h"

namespace starctl {

// A kind of stage is a struct that derives from this one, in a directory of its own, with a line in catalogue.cpp. Its
// members are its settings. It must have:
//
//   static constexpr StageTraits kTraits;
//   bool collect(Collection&) const;  // does the I/O and records evidence; returns false if interrupted
//   View assess(Assessment&) const;   // pure: turns the evidence into the view that its checks take
//
// `collect` is in collect.cpp. The files stage.h, assess.cpp and *_check.cpp belong to the pure library of the judge.
// A stage hides any of the members below that it needs to. One with records of its own names their struct `OwnRecord`.
struct StageBase {
  // Checks that are kept in the stage's directory. Those in checks/ that take its view are found by themselves.
  static std::vector<Check> own_checks() { return {}; }

  std::vector<StageSetting> settings() { return {}; }
  // Complains about values that each setting accepts by itself, but this stage cannot use.
  void validate(const YamlSection& /*entry*/) const {}
  // Refuses a selection of devices that the stage cannot work with, or narrows it.
  Outcome narrow_scope(RunPlan& /*plan*/) const { return Done{}; }
  // Says what must be read from the hosts beyond their network interfaces; by default, everything that is quick.
  void plan_capture(CapturePlan& plan) const { plan.network_only = false; }
  // Whether some of its work is done only with --apply.
  bool needs_apply() const { return false; }
  // The pass marks that a report shows.
  std::vector<Limit> limits() const { return {}; }
  // How hard these settings make one of its checks. Only a test that is at least as strong replaces a result.
  Strength strength(std::string_view /*check*/, const Inventory& /*inventory*/) const { return {}; }
};

// Parts of the strength of a stage that sends traffic. `usual` stands for an empty list of sizes.
Strength traffic_strength(DataTransport carrier, const Inventory& inventory);
Strength size_strength(const std::vector<Bytes>& sizes, Bytes usual);

// For a stage that needs only the hosts' network interfaces.
struct NetworkStage : StageBase {
  void plan_capture(CapturePlan& /*plan*/) const {}
};

}  // namespace starctl
