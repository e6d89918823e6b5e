#include "devices/fleet/api_levers.h"

#include "core/formats/json_tree.h"
#include "core/text.h"
#include "devices/cumulus/nvue.h"
#include "devices/eos/eapi.h"

namespace starctl {
namespace {

std::vector<std::string> eos_commands(const std::vector<Lever>& levers, Position to) {
  const std::string no = to == Position::out ? "" : "no ";
  std::vector<std::string> commands = {"enable", "configure"};
  for (const Lever& lever : levers) {
    if (lever.shuts_a_port()) commands.insert(commands.end(), {"interface " + lever.subject, no + "shutdown"});
    if (!lever.shuts_a_port()) commands.insert(commands.end(), {"maintenance", "unit System", no + "quiesce"});
  }
  return commands;
}

Result<PortTable> ports_through(HttpsClient& api, LeverKind kind) {
  const bool is_nvue = kind == LeverKind::nvue_port;
  const std::string request = (is_nvue ? nvue_resources(Look::login) : eapi_commands(Look::login)).front();
  const auto reply = is_nvue ? api.get("/nvue_v1/" + request) : api.post("/command-api", eapi_request({request}));
  if (const auto answer = api_answer_in(reply); !answer) return answer.error();
  const std::vector<Captured> items = {{.name = request, .out = reply->body}};
  return is_nvue ? nvue_ports(items) : eapi_ports(items);
}

Result<LeverReading> maintenance_through(HttpsClient& api) {
  const auto answer = api_answer_in(api.post("/command-api", eapi_request({"show maintenance"})));
  if (!answer) return answer.error();
  const auto& results = (*answer)["result"].children;
  if (results.empty() || !results.front()["units"].exists()) return Error{"`show maintenance` lists no units"};
  const std::string& state = results.front()["units"]["System"]["state"].text;
  return LeverReading{state == "underMaintenance" || state == "maintenanceModeEnter" ? Position::out
                                                                                     : Position::in_service};
}

}  // namespace

// eAPI reports a failure with HTTP 200.
Result<FactTree> api_answer_in(const Result<HttpsReply>& reply) {
  if (!reply) return reply.error();
  if (reply->status / 100 != 2)
    return Error{fmt::format("its API answered HTTP {}: {}", reply->status, reply->body.substr(0, 200))};
  auto answer = parse_json_tree(reply->body);
  if (answer && (*answer)["error"].exists()) return Error{"its API refused: " + (*answer)["error"]["message"].text};
  return answer;
}

std::string eapi_request_to_move(const std::vector<Lever>& levers, Position to) {
  return "POST /command-api " + eapi_request(eos_commands(levers, to));
}

Outcome move_through_eapi(HttpsClient& api, const std::vector<Lever>& levers, Position to) {
  const auto answer = api_answer_in(api.post("/command-api", eapi_request(eos_commands(levers, to))));
  return answer ? Outcome(Done{}) : answer.error();
}

std::vector<Result<LeverReading>> read_through(HttpsClient& api, const std::vector<Lever>& levers) {
  if (!levers.front().shuts_a_port()) return {levers.size(), maintenance_through(api)};
  const auto table = ports_through(api, levers.front().kind);
  std::vector<Result<LeverReading>> readings;
  for (const Lever& lever : levers) {
    const LinkPort* port = table ? table->find(lever.subject) : nullptr;
    if (port == nullptr || !port->state) {
      readings.emplace_back(table ? Error{"its API does not show " + lever.subject} : table.error());
    } else {
      readings.emplace_back(LeverReading{port->state == LinkState::disabled ? Position::out : Position::in_service});
    }
  }
  return readings;
}

}  // namespace starctl
