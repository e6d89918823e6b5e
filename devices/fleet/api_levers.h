#pragma once

#include "core/formats/fact_tree.h"
#include "devices/fleet/levers.h"
#include "devices/transport/https_client.h"

// The levers that are requests to eAPI, and the ports' state as eAPI or NVUE shows it. The levers of one call are of
// one kind, on one switch.
namespace starctl {

Result<FactTree> api_answer_in(const Result<HttpsReply>& reply);

std::string eapi_request_to_move(const std::vector<Lever>& levers, Position to);
Outcome move_through_eapi(HttpsClient& api, const std::vector<Lever>& levers, Position to);
std::vector<Result<LeverReading>> read_through(HttpsClient& api, const std::vector<Lever>& levers);

}  // namespace starctl
