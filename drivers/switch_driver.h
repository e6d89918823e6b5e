#pragma once

#include <functional>
#include <vector>

#include "evidence/link_facts.h"
#include "remote/pool.h"

namespace starctl {

// Fetches what one kind of switch says of its ports, raw. formats/fabric/port_capture.h reads it.
class SwitchDriver {
 public:
  using Finished = std::function<void(Result<std::vector<Captured>>)>;

  virtual ~SwitchDriver() = default;

  // Queues the work on the pool.
  virtual void read(Pool& pool, const Device& device, Look look, Finished done) const = 0;
};

// NVUE takes only a password, so without one Cumulus is read as the Linux that it is.
const SwitchDriver& driver_for(const Device& device, const PoolOptions& options);

}  // namespace starctl
