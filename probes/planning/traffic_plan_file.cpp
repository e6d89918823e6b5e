#include "probes/planning/traffic_plan_file.h"

#include <set>

#include "core/formats/decode_text.h"
#include "core/formats/json_tree.h"
#include "core/text.h"

namespace starctl {
namespace {

Outcome add_plan_host(const Inventory& inventory, const std::string& name, std::set<std::string>& seen,
                      TrafficPlan& plan) {
  const auto host = inventory.find_device(name);
  if (!host || !inventory[*host].is_host())
    return Error{fmt::format("the inventory has no host '{}'{}", name, did_you_mean(name, inventory.device_names()))};
  if (seen.insert(name).second) plan.hosts.push_back(name);
  return Done{};
}

Result<PlannedFlow> planned_flow_in(const FactTree& entry, const Inventory& inventory) {
  const PlannedFlow flow{{entry["src"].text, entry["src_port"].text},
                         {entry["dst"].text, entry["dst_port"].text},
                         parse_number<std::uint16_t>(entry["flow"].text).value_or(0)};
  for (const PortName& end : {flow.from, flow.to}) {
    if (!find_named_port(inventory, end))
      return Error{fmt::format("the inventory has no port '{}:{}'", end.device, end.port)};
  }
  if (flow.source_port <= kFirstRoceSourcePort)
    return Error{fmt::format("'flow' must be a port above {}", kFirstRoceSourcePort)};
  return flow;
}

Result<TrafficPlan> plan_in_json(std::string_view text, const Inventory& inventory) {
  const auto json = parse_json_tree(text);
  if (!json) return json.error();
  if ((*json)["version"].exists() && (*json)["version"].text != "1") return Error{"it needs a newer starctl"};
  TrafficPlan plan{.collective = parse_enum<Collective>((*json)["collective"].text).value_or(Collective::all_reduce),
                   .carrier = parse_enum<DataTransport>((*json)["carrier"].text).value_or(DataTransport::automatic),
                   .destination_port = parse_number<std::uint16_t>((*json)["destination_port"].text).value_or(0)};
  std::set<std::string> seen;
  for (const FactTree& host : (*json)["hosts"].children) {
    if (const auto added = add_plan_host(inventory, host.text, seen, plan); !added) return added.error();
  }
  std::set<std::array<std::string, 2>> pairs;
  for (const FactTree& entry : (*json)["flows"].children) {
    auto flow = planned_flow_in(entry, inventory);
    if (flow && !pairs.insert({fmt::format("{}:{}", flow->from.device, flow->from.port), flow->to.device}).second)
      flow = Error{"an earlier flow has the same source and destination"};
    if (!flow) return Error{fmt::format("flow {}: {}", plan.flows.size() + 1, flow.error().message)};
    plan.flows.push_back(*flow);
  }
  if (!plan.flows.empty() &&
      (plan.destination_port == 0 || (plan.carrier != DataTransport::tcp && plan.carrier != DataTransport::verbs)))
    return Error{"its flows need a 'carrier' and a 'destination_port'"};
  return plan;
}

// An error starts with its line number.
Result<TrafficPlan> plan_in_hostfile(std::string_view text, const Inventory& inventory) {
  TrafficPlan plan;
  std::set<std::string> seen;
  int number = 0;
  for (const auto line : split_lines(text)) {
    ++number;
    const auto words = split_words(line);
    if (words.empty() || words.front().starts_with('#')) continue;
    if (const auto added = add_plan_host(inventory, std::string(words.front()), seen, plan); !added)
      return Error{fmt::format("{}: {}", number, added.error().message)};
  }
  return plan;
}

}  // namespace

Result<TrafficPlan> read_traffic_plan(const std::string& file, std::string_view bytes, const Inventory& inventory) {
  const auto text = decode_text(bytes);
  if (!text) return Error{fmt::format("{}: {}", file, text.error().message)};
  const bool is_json = trim(*text).starts_with('{');
  auto plan = is_json ? plan_in_json(*text, inventory) : plan_in_hostfile(*text, inventory);
  if (!plan) return Error{fmt::format("{}:{}{}", file, is_json ? " " : "", plan.error().message)};
  return plan->hosts.empty() ? Error{file + " names no host"} : plan;
}

}  // namespace starctl
