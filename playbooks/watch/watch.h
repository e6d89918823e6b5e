#pragma once

#include "diagnose/watch/watch_state.h"
#include "playbooks/runner.h"

namespace starctl {

struct WatchOptions {
  Millis interval{};             // from one round of probes to the next
  Millis sample{};               // between readings of the counters
  std::optional<Millis> time{};  // how long to watch; empty for no limit
  bool heals = false;
  bool applies = false;
  RunOptions run{};
  std::function<std::pair<Manifest, std::string>()> new_incident{};  // returns its manifest and its directory
};

class WatchListener : public Progress {
 public:
  virtual void on_event(const WatchEvent& event) = 0;
  virtual void on_state(const WatchState& state) = 0;
};

// Runs until `options.time` is over, or until it is interrupted. `plan` must come from `sweep_plan`.
WatchState watch_cluster(const RunPlan& plan, const PoolOptions& access, const WatchOptions& options,
                         WatchListener& listener);

}  // namespace starctl
