#pragma once

#include <atomic>
#include <functional>

#include "core/protocol/messages.h"

namespace starctl::agent {

// One request in progress. Any thread may reply. Long work checks `cancelled` at least every kCancelLatency.
struct Call {
  std::function<void(Message)> reply;
  std::atomic<bool> cancelled{false};
};

constexpr Millis kCancelLatency{50};

}  // namespace starctl::agent
