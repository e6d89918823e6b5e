#pragma once

#include "drivers/https_client.h"
#include "drivers/service/levers.h"

// The levers that are requests to NVUE or eAPI. Those of one call are of one kind, on one switch.
namespace starctl {

std::vector<std::string> requests_to_move(const std::vector<Lever>& levers, Position to);
Outcome move_through(HttpsClient& api, const std::vector<Lever>& levers, Position to, Millis patience);
std::vector<Result<LeverReading>> read_through(HttpsClient& api, const std::vector<Lever>& levers);

}  // namespace starctl
