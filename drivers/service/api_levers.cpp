#include "drivers/service/api_levers.h"

#include <thread>

#include "core/text.h"
#include "formats/fabric/eapi.h"
#include "formats/fabric/nvue.h"
#include "formats/json_tree.h"

namespace starctl {
namespace {

constexpr const char* kApplyRevision = R"({"state":"apply","auto-prompt":{"ays":"ays_yes"}})";

std::string nvue_patch(const std::vector<Lever>& levers, Position to) {
  std::vector<std::string> ports;
  ports.reserve(levers.size());
  for (const Lever& lever : levers)
    ports.push_back(
        concat('"', lever.subject, R"(":{"link":{"state":{")", to == Position::out ? "down" : "up", R"(":{}}}})"));
  return concat(R"({"interface":{)", join(ports, ","), "}}");
}

std::vector<std::string> eos_commands(const std::vector<Lever>& levers, Position to) {
  const std::string no = to == Position::out ? "" : "no ";
  std::vector<std::string> commands = {"enable", "configure"};
  for (const Lever& lever : levers) {
    if (lever.shuts_a_port()) commands.insert(commands.end(), {"interface " + lever.subject, no + "shutdown"});
    if (!lever.shuts_a_port()) commands.insert(commands.end(), {"maintenance", "unit System", no + "quiesce"});
  }
  return commands;
}

// eAPI reports a failure with HTTP 200.
Result<FactTree> answer_in(const Result<HttpsReply>& reply) {
  if (!reply) return reply.error();
  if (reply->status / 100 != 2)
    return Error{concat("its API answered HTTP ", reply->status, ": ", reply->body.substr(0, 200))};
  auto answer = parse_json_tree(reply->body);
  if (answer && (*answer)["error"].exists()) return Error{"its API refused: " + (*answer)["error"]["message"].text};
  return answer;
}

Outcome apply_revision(HttpsClient& api, const std::string& patch, Millis patience) {
  const auto made = answer_in(api.post("/nvue_v1/revision", "{}"));
  if (!made || made->children.empty()) return made ? Error{"NVUE made no revision"} : made.error();
  const std::string id = replace_all(made->children.front().key, "/", "%2F");
  auto answer = answer_in(api.patch("/nvue_v1/?rev=" + id, patch));
  if (answer) answer = answer_in(api.patch("/nvue_v1/revision/" + id, kApplyRevision));
  for (const auto deadline = Clock::now() + patience; answer; answer = answer_in(api.get("/nvue_v1/revision/" + id))) {
    const std::string& state = (*answer)["state"].text;
    if (state.starts_with("applied")) return Done{};
    if (contains(state, "fail") || contains(state, "invalid") || contains(state, "error") || Clock::now() > deadline)
      return Error{concat("NVUE left revision ", id, " as '", state, "'")};
    std::this_thread::sleep_for(Millis(100));
  }
  return answer.error();
}

Result<PortTable> ports_through(HttpsClient& api, LeverKind kind) {
  const bool is_nvue = kind == LeverKind::nvue_port;
  const std::string request = (is_nvue ? nvue_resources(Look::login) : eapi_commands(Look::login)).front();
  const auto reply = is_nvue ? api.get("/nvue_v1/" + request) : api.post("/command-api", eapi_request({request}));
  if (const auto answer = answer_in(reply); !answer) return answer.error();
  const std::vector<Captured> items = {{.name = request, .out = reply->body}};
  return is_nvue ? nvue_ports(items) : eapi_ports(items);
}

Result<LeverReading> maintenance_through(HttpsClient& api) {
  const auto answer = answer_in(api.post("/command-api", eapi_request({"show maintenance"})));
  if (!answer) return answer.error();
  const auto& results = (*answer)["result"].children;
  if (results.empty() || !results.front()["units"].exists()) return Error{"`show maintenance` lists no units"};
  const std::string& state = results.front()["units"]["System"]["state"].text;
  return LeverReading{state == "underMaintenance" || state == "maintenanceModeEnter" ? Position::out
                                                                                     : Position::in_service};
}

}  // namespace

std::vector<std::string> requests_to_move(const std::vector<Lever>& levers, Position to) {
  if (levers.front().kind != LeverKind::nvue_port)
    return {"POST /command-api " + eapi_request(eos_commands(levers, to))};
  return {"POST /nvue_v1/revision", "PATCH /nvue_v1/?rev=ID " + nvue_patch(levers, to),
          concat("PATCH /nvue_v1/revision/ID ", kApplyRevision)};
}

Outcome move_through(HttpsClient& api, const std::vector<Lever>& levers, Position to, Millis patience) {
  if (levers.front().kind == LeverKind::nvue_port) return apply_revision(api, nvue_patch(levers, to), patience);
  const auto answer = answer_in(api.post("/command-api", eapi_request(eos_commands(levers, to))));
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
