#include <nlohmann/json.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"
#include "devices/eos/eapi.h"
#include "devices/eos/eos_configuration.h"
#include "devices/eos/eos_hardware.h"
#include "devices/eos/eos_qos.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"
#include "devices/switches/port_values.h"
#include "devices/switches/switch_os.h"

namespace starctl {

namespace {

constexpr const char* kEosInterfaces = "show interfaces";
constexpr const char* kEosNeighbours = "show lldp neighbors detail";
constexpr const char* kEosPhy = "show interfaces phy detail";
constexpr const char* kEosModules = "show interfaces transceiver dom thresholds";
constexpr const char* kEosPauses = "show priority-flow-control counters";
constexpr const char* kEosBgp = "show ip bgp summary vrf all";
constexpr const char* kEosIpv6Bgp = "show ipv6 bgp summary vrf all";
// These two have only text, and need `enable`.
constexpr const char* kEosQos = "show running-config sanitized";
constexpr const char* kEosSeed = "show running-config all section load-sharing";

void add_eos_interface(const FactTree& interface, LinkPort& port) {
  using enum LinkCounter;
  const std::string& status = interface["interfaceStatus"].text;
  port.state = status == "connected" ? LinkState::up : LinkState::no_link;
  if (status == "disabled") port.state = LinkState::disabled;
  if (const auto bits = count_in(interface["bandwidth"]).value_or(0); bits >= 1'000'000)
    port.speed = Speed{bits / 1'000'000};
  port.mtu = parse_number<std::uint32_t>(interface["mtu"].text);
  if (const auto lanes = parse_number<int>(interface["lanes"].text); lanes > 0) port.lanes = lanes;
  port.mac = mac_in(interface["physicalAddress"].text);
  for (const auto& [which, name] : {std::pair(errors, "totalInErrors"),
                                    {discards, "inDiscards"},
                                    {discards, "outDiscards"},
                                    {flaps, "linkStatusChanges"},
                                    {sent_bytes, "outOctets"},
                                    {sent_packets, "outUcastPkts"},
                                    {received_bytes, "inOctets"},
                                    {received_packets, "inUcastPkts"},
                                    {queue_drops, "outDiscards"}})
    port.count(which, count_in(interface["interfaceCounters"][name]));
  for (const FactTree& entry : interface["interfaceAddress"].children) {
    const auto address = parse_interface_address(
        fmt::format("{}/{}", entry["primaryIp"]["address"].text, entry["primaryIp"]["maskLen"].text));
    if (address && address->ip != Ipv4{}) port.addresses.push_back(*address);
  }
  for (const FactTree& entry : interface["interfaceAddressIp6"]["globalUnicastIp6s"].children)
    add_address(fmt::format("{}/{}", entry["address"].text, text_after(entry["subnet"].text, "/")), port);
}

// `show interfaces transceiver` prints a value for each channel with `dom`, and a single value without it.
std::optional<OpticalModule> eos_module(const FactTree& entry) {
  const auto values_of = [&](const char* name) {
    std::vector<double> values;
    if (const auto value = number_in(entry[name])) values.push_back(*value);
    for (const FactTree& channel : entry["parameters"][name]["channels"].children) {
      if (const auto value = number_in(channel)) values.push_back(*value);
    }
    return values;
  };
  const FactTree& limits = entry["parameters"]["rxPower"]["threshold"];
  OpticalModule module{.part = entry["mediaType"].text,
                       .serial = entry["vendorSn"].text,
                       .received_dbm = values_of("rxPower"),
                       .sent_dbm = values_of("txPower"),
                       .low_alarm_dbm = number_in(limits["lowAlarm"]),
                       .high_alarm_dbm = number_in(limits["highAlarm"])};
  if (const auto degrees = values_of("temperature"); !degrees.empty()) module.temperature = Celsius{degrees.front()};
  return module.received_dbm.empty() ? std::nullopt : std::optional(module);
}

void add_eos_phy(const FactTree& phy, LinkPort& port) {
  const FactTree& fec = phy["fec"];
  if (const auto named = fec_named(fec["encoding"].text)) port.fec = named;
  if (const auto rate = number_in(phy["preFecBer"]["value"]))
    port.raw_ber = std::max(port.raw_ber.value_or(Ber{}), Ber{*rate});
  port.count(LinkCounter::uncorrectable, count_in(fec["uncorrectedCodewords"]["value"]));
}

// An unnumbered peer is written fe80::1%Et1/1, and is named here by its interface. A peer may be in both families.
void add_eos_sessions(const FactTree& vrfs, PortTable& table) {
  if (!table.bgp) table.bgp = std::vector<BgpSession>();
  for (const FactTree& vrf : vrfs.children) {
    for (const FactTree& peer : vrf["peers"].children) {
      std::string name(contains(peer.key, "%") ? text_after(peer.key, "%") : peer.key);
      if (name.starts_with("Et") && !name.starts_with("Ethernet")) name.replace(0, 2, "Ethernet");
      const BgpSession session{name, peer["peerState"].text};
      const bool is_listed = std::ranges::any_of(
          *table.bgp, [&](const BgpSession& each) { return each.peer == session.peer && each.state == session.state; });
      if (peer["peerStateIdleReason"].text != "Admin" && !is_listed) table.bgp->push_back(session);
    }
  }
}

// The members of a reply show which command it answers. Returns false if none of them is known.
bool add_eos_reply(const FactTree& reply, PortTable& table) {
  const std::size_t before = table.ports.size();
  for (const FactTree& entry : reply["interfaces"].children) {
    if (entry["interfaceStatus"].exists()) add_eos_interface(entry, table.port(entry.key));
    if (entry["rxPower"].exists() || entry["parameters"].exists()) table.port(entry.key).optics = eos_module(entry);
  }
  for (const FactTree& entry : reply["lldpNeighbors"].children) {
    for (const FactTree& info : entry["lldpNeighborInfo"].children) {
      const FactTree& port = info["neighborInterfaceInfo"];
      table.port(entry.key).neighbours.push_back(
          {info["systemName"].text, replace_all(port["interfaceId"].text, "\"", ""), port["interfaceDescription"].text,
           info["chassisId"].text, info["systemDescription"].text});
    }
  }
  for (const FactTree& entry : reply["interfacePhyStatuses"].children) {
    for (const FactTree& phy : entry["phyStatuses"].children) add_eos_phy(phy, table.port(entry.key));
  }
  for (const FactTree& entry : reply["interfaceCounters"].children)
    table.port(entry.key).count(LinkCounter::pauses, count_in(entry["rxFrames"]));
  for (const FactTree& entry : reply["interfaceErrorCounters"].children)
    table.port(entry.key).count(LinkCounter::errors,
                                count_in(entry["inErrors"].exists() ? entry["inErrors"] : entry["fcsErrors"]));
  if (reply["vrfs"].exists()) add_eos_sessions(reply["vrfs"], table);
  return table.ports.size() > before || reply["lldpNeighbors"].exists();
}

Outcome add_eos_command(const std::vector<Captured>& items, const char* command, PortTable& table) {
  const auto result = eapi_result_of(items, command);
  if (!result) return result.error();
  add_eos_reply(*result, table);
  return Done{};
}

bool fill_from_eapi(const FactTree& json, Reading<PortTable>& reading) {
  bool known = add_eos_reply(json, reading.value);
  for (const FactTree& reply : json["result"].children) known = add_eos_reply(reply, reading.value) || known;
  return known;
}

std::vector<std::string> eapi_commands(ReadKind read_kind) {
  std::vector<std::string> commands = {kEosInterfaces};
  if (reads_neighbours(read_kind)) commands.emplace_back(kEosNeighbours);
  if (reads_counters(read_kind) && read_kind != ReadKind::traffic) commands.emplace_back(kEosPhy);
  if (read_kind != ReadKind::health) return commands;
  commands.insert(commands.end(), {kEosModules, kEosPauses, kEosBgp, kEosIpv6Bgp, kEosQos, kEosSeed});
  std::ranges::copy(eos_hardware_commands(), std::back_inserter(commands));
  return commands;
}

void add_eos_configuration(const std::vector<Captured>& items, PortTable& table) {
  if (const auto result = eapi_result_of(items, kEosQos)) {
    const EosSection config = parse_running_config((*result)["output"].text);
    for (LinkPort& port : table.ports) port.qos = eos_port_qos(config, port.name);
  }
  const auto result = eapi_result_of(items, kEosSeed);
  if (!result) return;
  for (const auto line : split_lines((*result)["output"].text)) {
    const auto words = split_words(line);  // ip load-sharing CHIP SEED
    if (line.starts_with("ip load-sharing ") && words.size() == 4 && parse_number<unsigned>(words[3]))
      table.hash_seed = fmt::format("{} {}", words[2], words[3]);
  }
}

Result<PortTable> eapi_ports(const std::vector<Captured>& items) {
  PortTable table;
  if (const auto listed = add_eos_command(items, kEosInterfaces, table); !listed) return listed.error();
  if (const auto heard = add_eos_command(items, kEosNeighbours, table); !heard) table.neighbours_gap = heard.error();
  // A switch that routes only one family may refuse the other's command.
  const auto sessions = add_eos_command(items, kEosBgp, table);
  const auto ipv6_sessions = add_eos_command(items, kEosIpv6Bgp, table);
  if (!sessions && (!ipv6_sessions || table.bgp.or_empty().empty())) table.bgp = sessions.error();
  add_eos_configuration(items, table);
  if (const auto modules = add_eos_command(items, kEosModules, table); !modules) {
    for (LinkPort& port : table.ports) port.optics_gap = modules.error();
  }
  // These two may fail. The checks then report their counters as missing.
  for (const char* command : {kEosPhy, kEosPauses}) static_cast<void>(add_eos_command(items, command, table));
  return table;
}

// Parses a reply, with or without its JSON-RPC wrapper.
std::optional<Reading<PortTable>> read_eapi_reply(std::string_view text) {
  if (!contains_any(text, {"\"lldpNeighbors\"", "\"interfaceStatus\"", "\"interfacePhyStatuses\"",
                           "\"interfaceErrorCounters\"", "\"rxPower\""}))
    return std::nullopt;
  return read_json_ports(text, fill_from_eapi);
}

// Each request has one command. In a batch, a command that the release lacks would stop all that follow it.
Result<ApiReply> send_eapi_command(SwitchApi& api, const std::string& command) {
  if (command != kEosQos && command != kEosSeed) return api.post(kEapiPath, eapi_request({command}));
  auto reply = api.post(kEapiPath, eapi_request({"enable", command}, EapiFormat::text));
  if (command != kEosQos || !reply) return reply;
  // The rest of the configuration must not reach a run directory.
  const auto result = eapi_result_of({{.name = command, .out = reply->body}}, command);
  const nlohmann::json kept = result
                                  ? nlohmann::json{{"result", {{{"output", eos_qos_lines((*result)["output"].text)}}}}}
                                  : nlohmann::json{{"error", {{"message", result.error().message}}}};
  return ApiReply{reply->status, kept.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
}

void read_eos_ports(SwitchApi& api, const std::vector<DeviceAction>& actions,
                    std::vector<Result<ActionState>>& readings) {
  const auto reply = send_eapi_command(api, kEosInterfaces);
  const auto answer = api_answer_in(reply);
  readings =
      port_readings_in(answer ? eapi_ports({{.name = kEosInterfaces, .out = reply->body}}) : answer.error(), actions);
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
          .hardware = eos_hardware(),
          .api_controls = {.port = ActionMethod{.name = "eapi_port", .api = port},
                           .traffic = ActionMethod{.name = "eapi_traffic", .api = traffic}},
          .paste = PasteFormat{"arista-eapi", read_eapi_reply},
          .configuration = &configure::eos_configuration(),
          .always_answers_from_ingress = true,
          .management_port = "Management"};
}

}  // namespace starctl
