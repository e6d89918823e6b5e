#include "devices/eos/eapi.h"

#include <nlohmann/json.hpp>

#include "core/formats/json_tree.h"
#include "devices/parsing/captured_items.h"

namespace starctl {
namespace {

// A command's revision rises when its JSON changes incompatibly. Without one, EOS answers in revision 1.
nlohmann::json with_revision(const std::string& command) {
  if (command == "show interfaces phy detail") return {{"cmd", command}, {"revision", 2}};
  if (command == "show priority-flow-control counters") return {{"cmd", command}, {"revision", 3}};
  return command;
}

// eAPI answers HTTP 200 even if a command failed. `data` then has an entry for each command that ran.
Result<FactTree> last_result_in(FactTree reply) {
  for (FactTree& member : reply.children) {
    if (member.key == "result" && !member.children.empty()) return std::move(member.children.back());
  }
  std::string why = reply["error"]["message"].text;
  for (const FactTree& ran : reply["error"]["data"].children) {
    for (const FactTree& error : ran["errors"].children) why += ": " + error.text;
  }
  return Error{why.empty() ? "the reply has no result" : why};
}

}  // namespace

std::string eapi_request(const std::vector<std::string>& commands, EapiFormat format) {
  nlohmann::ordered_json parameters = {{"version", 1}, {"cmds", nlohmann::json::array()}};
  for (const auto& command : commands) parameters["cmds"].push_back(nlohmann::ordered_json(with_revision(command)));
  parameters["format"] = format == EapiFormat::json ? "json" : "text";
  const nlohmann::ordered_json request = {
      {"jsonrpc", "2.0"}, {"method", "runCmds"}, {"params", parameters}, {"id", "starctl"}};
  return request.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Result<FactTree> eapi_result_of(const std::vector<Captured>& items, std::string_view command) {
  auto reply = json_of(items, command);
  if (!reply) return reply;
  auto result = last_result_in(std::move(*reply));
  if (!result) return Error{fmt::format("`{}` failed: {}", command, result.error().message)};
  return result;
}

Result<FactTree> run_eapi(SwitchApi& api, const std::vector<std::string>& commands, EapiFormat format) {
  const auto reply = api.post(kEapiPath, eapi_request(commands, format));
  if (!reply || reply->status != 200) return api_answer_in(reply);
  auto answer = parse_json_tree(reply->body);
  return answer ? last_result_in(std::move(*answer)) : answer;
}

}  // namespace starctl
