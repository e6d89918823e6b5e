#include "devices/eos/eapi.h"
#include "devices/switches/switch_os.h"

namespace starctl {

namespace {

constexpr std::uint16_t kEapiPort = 443;
constexpr const char* kEapiPath = "/command-api";

// The commands must not contain quotes.
std::string eapi_request(const std::vector<std::string>& commands) {
  return fmt::format(
      R"({{"jsonrpc":"2.0","method":"runCmds","params":{{"version":1,"cmds":["{}"],"format":"json"}},"id":"starctl"}})",
      join(commands, R"(",")"));
}

// Each request has one command. In a batch, a command that the release lacks would stop all that follow it.
Result<ApiReply> send_eapi_command(SwitchApi& api, const std::string& command) {
  return api.post(kEapiPath, eapi_request({command}));
}

void read_eos_ports(SwitchApi& api, const std::vector<DeviceAction>& actions,
                    std::vector<Result<ActionState>>& readings) {
  const std::string command = eapi_commands(ReadKind::login).front();
  const auto reply = send_eapi_command(api, command);
  const auto answer = api_answer_in(reply);
  readings = port_readings_in(answer ? eapi_ports({{.name = command, .out = reply->body}}) : answer.error(), actions);
}

Result<ActionState> maintenance_state(SwitchApi& api) {
  const auto answer = api_answer_in(send_eapi_command(api, "show maintenance"));
  if (!answer) return answer.error();
  const auto& results = (*answer)["result"].children;
  if (results.empty() || !results.front()["units"].exists()) return Error{"`show maintenance` lists no units"};
  const std::string& state = results.front()["units"]["System"]["state"].text;
  return out_of_service_if(state == "underMaintenance" || state == "maintenanceModeEnter");
}

void read_eos_drain(SwitchApi& api, const std::vector<DeviceAction>& actions,
                    std::vector<Result<ActionState>>& readings) {
  readings.assign(actions.size(), maintenance_state(api));
}

std::string eapi_request_to_move(const std::vector<DeviceAction>& actions, Position to) {
  const std::string no = to == Position::out ? "" : "no ";
  std::vector<std::string> commands = {"enable", "configure"};
  for (const DeviceAction& action : actions) {
    if (action.shuts_a_port()) commands.insert(commands.end(), {"interface " + action.subject, no + "shutdown"});
    if (!action.shuts_a_port()) commands.insert(commands.end(), {"maintenance", "unit System", no + "quiesce"});
  }
  return eapi_request(commands);
}

Result<std::vector<DeviceAction>> move_by_eapi(SwitchApi& api, const std::vector<DeviceAction>& actions, Position to,
                                               const ApiControl::IsMoved& /*is_moved*/) {
  const auto answer = api_answer_in(api.post(kEapiPath, eapi_request_to_move(actions, to)));
  return answer ? Result(std::vector<DeviceAction>()) : answer.error();
}

std::vector<DeviceAction> describe_eapi_move(SwitchApi& /*api*/, const std::vector<DeviceAction>& actions, Position to,
                                             std::vector<std::string>& requests) {
  requests.push_back(fmt::format("POST {} {}", kEapiPath, eapi_request_to_move(actions, to)));
  return {};
}

}  // namespace

SwitchOs eos_os() {
  const ApiControl port{kEapiPort, read_eos_ports, move_by_eapi, describe_eapi_move};
  const ApiControl traffic{kEapiPort, read_eos_drain, move_by_eapi, describe_eapi_move};
  return {.api = ApiReader{kEapiPort, eapi_commands, send_eapi_command, eapi_ports},
          .api_controls = {.port = ActionMethod{.name = "eapi_port", .api = port},
                           .traffic = ActionMethod{.name = "eapi_traffic", .api = traffic}},
          .paste = PasteFormat{"arista-eapi", read_eapi_reply},
          .always_answers_from_ingress = true,
          .management_port = "Management"};
}

}  // namespace starctl
