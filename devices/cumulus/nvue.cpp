#include "devices/cumulus/nvue.h"

#include <algorithm>
#include <map>

#include "core/escape.h"
#include "core/text.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

constexpr const char* kNvueInterfaces = "interface";
constexpr const char* kNvueRoce = "qos/roce";
constexpr const char* kNvueBgp = "vrf/default/router/bgp/neighbor";

std::string phy_resource(const std::string& port) { return fmt::format("interface/{}/link/phy-detail", port); }
std::string module_resource(const std::string& port) { return "platform/transceiver/" + port; }

std::optional<LinkState> nvue_state(const FactTree& link) {
  if (link["admin-status"].text == "down") return LinkState::disabled;
  if (link["oper-status"].exists()) return link["oper-status"].text == "up" ? LinkState::up : LinkState::no_link;
  if (!link["state"].exists()) return std::nullopt;
  return link["state"]["up"].exists() || link["state"].text == "up" ? LinkState::up : LinkState::no_link;
}

void add_nvue_interface(const FactTree& interface, LinkPort& port) {
  using enum LinkCounter;
  const FactTree& link = interface["link"];
  port.state = nvue_state(link);
  if (const auto speed = parse_speed(link["speed"].text)) port.speed = *speed;
  port.mtu = parse_number<std::uint32_t>(link["mtu"].text);
  port.lanes = parse_number<int>(link["lanes"].text);
  port.fec = fec_named(link["fec"].text);
  port.mac = mac_in(link.first_of({"mac-address", "mac"}).text);
  for (const auto& [which, name] : {std::pair(errors, "in-errors"),
                                    {discards, "in-drops"},
                                    {discards, "out-drops"},
                                    {flaps, "carrier-transitions"},
                                    {sent_bytes, "out-bytes"},
                                    {sent_packets, "out-pkts"},
                                    {received_bytes, "in-bytes"},
                                    {received_packets, "in-pkts"},
                                    {queue_drops, "out-drops"}})
    port.count(which, count_in(link["stats"][name]));
  for (const FactTree& entry : interface.first_of({"ip", "ipv4"})["address"].children) add_address(entry.key, port);
  for (const FactTree& neighbour : interface["lldp"]["neighbor"].children) {
    const FactTree& chassis = neighbour["chassis"];
    port.neighbours.push_back({mac_in(neighbour.key).empty() ? neighbour.key : "", neighbour["port"]["name"].text,
                               neighbour["port"]["description"].text, chassis["chassis-id"].text,
                               chassis["system-description"].text});
  }
}

bool fill_from_nvue(const FactTree& json, Reading<PortTable>& reading) {
  for (const FactTree& interface : json.children) {
    if (interface["link"].exists() || interface["lldp"].exists())
      add_nvue_interface(interface, reading.value.port(interface.key));
  }
  return !reading.value.ports.empty();
}

void add_nvue_phy(const FactTree& phy, LinkPort& port) {
  if (const auto rate = number_in(phy["raw-ber"])) port.raw_ber = Ber{*rate};
  if (const auto rate = ber_in(phy["effective-ber"])) port.effective_ber = rate;
  port.count(LinkCounter::uncorrectable, count_in(phy["effective-errors"]));
  for (int lane = 0; lane < lanes_of(port); ++lane) {
    if (const auto rate = number_in(phy[fmt::format("raw-ber-lane{}", lane)]))
      port.raw_ber = std::max(port.raw_ber.value_or(Ber{}), Ber{*rate});
  }
  for (int lane = 0; lane < std::min(8, port.lanes.value_or(8)); ++lane) {
    const auto errors = count_in(phy[fmt::format("phy-raw-errors-lane{}", lane)]);
    if (!errors) break;
    port.lane_errors.push_back({*errors});
  }
}

// Optical power is written as "1.2589 mW / 1.00 dBm", and no signal as "-inf dBm".
std::optional<OpticalModule> nvue_module(const FactTree& json) {
  const auto dbm_of = [](const FactTree& power) {
    return contains(power.text, "-inf") ? kNoLight : leading_number(text_after(power.text, "/"));
  };
  OpticalModule module{.temperature = leading_celsius(json["temperature"]["temperature"].text),
                       .high_alarm_temperature = leading_celsius(
                           json["temperature"].first_of({"high-alarm-thresh", "high-alarm-threshold"}).text)};
  for (const FactTree& channel : json["channel"].children) {
    if (const auto dbm = dbm_of(channel["rx-power"]["power"])) module.received_dbm.push_back(*dbm);
    if (const auto dbm = dbm_of(channel["tx-power"]["power"])) module.sent_dbm.push_back(*dbm);
    module.low_alarm_dbm =
        leading_number(channel["rx-power"].first_of({"low-alarm-thresh", "low-alarm-threshold"}).text);
    module.high_alarm_dbm =
        leading_number(channel["rx-power"].first_of({"high-alarm-thresh", "high-alarm-threshold"}).text);
  }
  return module.received_dbm.empty() ? std::nullopt : std::optional(module);
}

// The switch-wide settings of `nv set qos roce`.
PortQos nvue_qos(const FactTree& roce) {
  PortQos qos;
  if (roce["mode"].text == "lossy") qos.pfc.emplace();
  if (roce["pfc"]["pfc-priority"].exists()) qos.pfc = numbers_listed(roce["pfc"]["pfc-priority"].text);
  DscpMap priorities;
  for (const FactTree& entry : roce["prio-map"].children) {
    for (const std::uint64_t dscp : numbers_listed(entry["dscp"].text))
      priorities.at(dscp % priorities.size()) = parse_number<std::uint8_t>(entry.key);
  }
  if (priorities != DscpMap{}) qos.dscp = priorities;
  const FactTree& congestion = roce["congestion-control"];
  const auto least = parse_bytes(replace_all(congestion["min-threshold"].text, "B", ""));
  const auto most = parse_bytes(replace_all(congestion["max-threshold"].text, "B", ""));
  if (!least || !most || !congestion["enabled-tc"].exists()) return qos;
  std::map<std::uint64_t, EcnThresholds> marking;
  for (const std::uint64_t priority : numbers_listed(congestion["enabled-tc"].text)) {
    if (lowercase(congestion["congestion-mode"].text) == "ecn") marking[priority] = {*least, *most};
  }
  qos.ecn = marking;
  return qos;
}

// The BGP resource of each VRF, except for the default and management VRFs. NVUE lists a VRF as an interface too.
std::map<std::string, std::string> vrf_resources(const FactTree& interfaces) {
  std::map<std::string, std::string> resources;
  for (const FactTree& interface : interfaces.children) {
    const std::string& vrf = interface["type"].text == "vrf" ? interface.key : interface["ip"]["vrf"].text;
    if (!vrf.empty() && vrf != "default" && vrf != "mgmt")
      resources[vrf] = fmt::format("vrf/{}/router/bgp/neighbor", percent_encode(vrf));
  }
  return resources;
}

Result<std::vector<BgpSession>> nvue_sessions(const std::vector<Captured>& items, const FactTree& interfaces) {
  auto resources = vrf_resources(interfaces);
  // A VRF may have no BGP, and a stored run may not have asked for it.
  std::erase_if(resources, [&](const auto& each) {
    const Captured* item = find_item(items, each.second);
    return item == nullptr || item->err == "HTTP 404";
  });
  resources[""] = kNvueBgp;
  std::vector<BgpSession> sessions;
  for (const auto& [vrf, resource] : resources) {
    const auto neighbours = json_of(items, resource);
    if (!neighbours) return neighbours.error();
    for (const FactTree& neighbour : neighbours->children)
      sessions.push_back({fmt::format("{}{}{}", vrf, vrf.empty() ? "" : "/", neighbour.key), neighbour["state"].text});
  }
  return sessions;
}

}  // namespace

std::vector<std::string> nvue_resources(ReadKind read_kind) {
  if (read_kind != ReadKind::health) return {kNvueInterfaces};
  return {kNvueInterfaces, kNvueRoce, kNvueBgp};
}

std::vector<std::string> nvue_port_resources(std::string_view interfaces_json) {
  std::vector<std::string> resources;
  const auto reading = read_nvue_interfaces(interfaces_json);
  if (!reading) return resources;
  for (const LinkPort& port : reading->value.ports) {
    if (port.state == LinkState::up && port.name.starts_with("swp") &&
        port.name.find_first_not_of("swp0123456789") == std::string::npos)
      resources.insert(resources.end(), {phy_resource(port.name), module_resource(port.name)});
  }
  const auto interfaces = json_of({{.name = kNvueInterfaces, .out = std::string(interfaces_json)}}, kNvueInterfaces);
  if (!interfaces) return resources;
  for (const auto& [vrf, resource] : vrf_resources(*interfaces)) resources.push_back(resource);
  return resources;
}

Result<PortTable> nvue_ports(const std::vector<Captured>& items) {
  const auto interfaces = json_of(items, kNvueInterfaces);
  if (!interfaces) return interfaces.error();
  Reading<PortTable> reading;
  if (!fill_from_nvue(*interfaces, reading)) return Error{"NVUE lists no interface"};
  PortTable& table = reading.value;
  const auto roce = json_of(items, kNvueRoce);
  for (LinkPort& port : table.ports) {
    if (roce) port.qos = nvue_qos(*roce);
    if (const auto phy = json_of(items, phy_resource(port.name))) add_nvue_phy(*phy, port);
    const auto module = json_of(items, module_resource(port.name));
    if (module) port.optics = nvue_module(*module);
    if (!module) port.optics_gap = module.error();
  }
  table.bgp = nvue_sessions(items, *interfaces);
  return std::move(table);
}

std::optional<Reading<PortTable>> read_nvue_interfaces(std::string_view text) {
  if (!contains(text, "\"link\"") || !contains(text, "\"type\"") ||
      (!contains(text, "\"swp") && !contains(text, "\"oper-status\"")))
    return std::nullopt;
  return read_json_ports(text, fill_from_nvue);
}

}  // namespace starctl
