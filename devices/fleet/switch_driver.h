#pragma once

#include <functional>
#include <vector>

#include "devices/transport/https_client.h"
#include "devices/transport/pool.h"
#include "evidence/link_facts.h"

namespace starctl {

// Fetches what one kind of switch says of its ports, raw. devices/switches/port_capture.h reads it.
class SwitchDriver {
 public:
  using Finished = std::function<void(Result<std::vector<Captured>>)>;

  virtual ~SwitchDriver() = default;

  // Queues the work on the pool.
  virtual void read(Pool& pool, const Device& device, Look look, Finished done) const = 0;
};

// NVUE takes only a password, so without one Cumulus is read as the Linux that it is.
inline bool speaks_nvue(const Device& device, const PoolOptions& options) {
  return device.os == Os::cumulus && options.passwords.switch_login;
}
const SwitchDriver& driver_for(const Device& device, const PoolOptions& options);

// Of NVUE or eAPI, by the way that SSH takes to the switch.
Result<HttpsOptions> api_options_for(Pool& pool, const Device& device);

}  // namespace starctl
