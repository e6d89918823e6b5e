#include "devices/switches/switch_api.h"

#include "core/formats/json_tree.h"
#include "core/text.h"

namespace starctl {

Result<FactTree> api_answer_in(const Result<ApiReply>& reply) {
  if (!reply) return reply.error();
  if (reply->status / 100 != 2)
    return Error{fmt::format("its API answered HTTP {}: {}", reply->status, reply->body.substr(0, 200))};
  auto answer = parse_json_tree(reply->body);
  if (answer && (*answer)["error"].exists()) return Error{"its API refused: " + (*answer)["error"]["message"].text};
  return answer;
}

std::vector<Result<ActionState>> port_readings_in(const Result<PortTable>& table,
                                                  const std::vector<DeviceAction>& actions) {
  if (!table) return {actions.size(), table.error()};
  std::vector<Result<ActionState>> readings;
  for (const DeviceAction& action : actions) {
    const LinkPort* port = table->find(action.subject);
    if (port == nullptr || !port->state) {
      readings.emplace_back(Error{"its API does not show " + action.subject});
    } else {
      readings.emplace_back(out_of_service_if(port->state == LinkState::disabled));
    }
  }
  return readings;
}

}  // namespace starctl
