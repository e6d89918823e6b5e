#pragma once

#include <memory>

#include "devices/isolation.h"
#include "devices/transport/pool.h"

namespace starctl {

// Slurm or Kubernetes. A call waits for the answer, even if the run is interrupted.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // Returns every node, and at least the jobs that run on these hosts.
  virtual Result<SchedulerState> read(const std::vector<std::string>& hosts) = 0;
  // Drains or resumes the node. Running jobs continue.
  virtual Outcome move(const std::string& node, Position to, const std::string& reason) = 0;
  virtual ShownCommand command_for(const std::string& node, Position to, const std::string& reason) const = 0;
};

std::unique_ptr<Scheduler> make_slurm(Pool& pool, const Inventory& inventory);
std::unique_ptr<Scheduler> make_kubernetes(Pool& pool, const Inventory& inventory);

}  // namespace starctl
