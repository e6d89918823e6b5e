#pragma once

#include "diagnose/watch/watch_state.h"
#include "playbooks/runner.h"

namespace starctl {

struct WatchOptions {
  Millis interval{};  // from one round of probes to the next
  Millis sample{};    // between readings of the counters
  std::optional<Millis> time{};
  bool heals = false;
  bool applies = false;
  RunOptions run{};
  std::function<std::pair<Manifest, std::string>()> new_incident{};  // and its folder
};

class WatchListener : public Progress {
 public:
  virtual void on_event(const WatchEvent& event) = 0;
  virtual void on_state(const WatchState& state) = 0;
};

// Until its time is up, or it is interrupted. `plan` is a sweep's.
WatchState watch_cluster(const RunPlan& plan, const PoolOptions& access, const WatchOptions& options,
                         WatchListener& listener);

}  // namespace starctl
