#include "devices/cumulus/nvue.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

#include "core/escape.h"
#include "core/formats/json_tree.h"
#include "core/text.h"
#include "devices/cumulus/nvue_hardware.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

constexpr const char* kNvueInterfaces = "interface";
constexpr const char* kNvueRoce = "qos/roce";
constexpr const char* kNvueBgp = "vrf/default/router/bgp/neighbor";
constexpr const char* kNvueBgpDetail = "vrf/default/router/bgp/neighbor?view=detail";
// These two are configuration, which the operational state does not show.
constexpr const char* kNvueWatchdogs = "interface?rev=applied&filled=false";
constexpr const char* kNvueForwarding = "system/forwarding?rev=applied";

// Cumulus Linux 5.15 split `ip` by family, took the counters out of the list of interfaces, and moved the PHY.
bool has_newer_layout(const FactTree& interfaces) {
  return std::ranges::any_of(interfaces.children, [](const FactTree& each) { return each["ipv4"].exists(); });
}

std::string phy_resource(const std::string& port, bool is_newer) {
  return fmt::format("interface/{}/link/{}", port, is_newer ? "phy/health" : "phy-detail");
}
std::string counters_resource(const std::string& port) { return fmt::format("interface/{}/counters", port); }
std::string module_resource(const std::string& port) { return "platform/transceiver/" + port; }

std::optional<LinkState> nvue_state(const FactTree& link) {
  if (link["admin-status"].text == "down") return LinkState::disabled;
  if (link["oper-status"].exists()) return link["oper-status"].text == "up" ? LinkState::up : LinkState::no_link;
  if (!link["state"].exists()) return std::nullopt;
  return link["state"]["up"].exists() || link["state"].text == "up" ? LinkState::up : LinkState::no_link;
}

void add_nvue_counters(const FactTree& counters, LinkPort& port) {
  using enum LinkCounter;
  for (const auto& [which, name] : {std::pair(errors, "in-errors"),
                                    {discards, "in-drops"},
                                    {discards, "out-drops"},
                                    {sent_bytes, "out-bytes"},
                                    {sent_packets, "out-pkts"},
                                    {received_bytes, "in-bytes"},
                                    {received_packets, "in-pkts"},
                                    {queue_drops, "out-drops"}})
    port.count(which, count_in(counters[name]));
  for (const FactTree& priority : counters["qos"]["pfc-stats"].children)
    port.count(pauses, count_in(priority["rx-pause-frames"]));
  for (const FactTree& queue : counters["qos"]["egress-queue-stats"].children)
    port.count(ecn_marks, count_in(queue["ecn-marked-frames"]));
}

void add_nvue_interface(const FactTree& interface, LinkPort& port) {
  const FactTree& link = interface["link"];
  port.state = nvue_state(link);
  if (const auto speed = parse_speed(link["speed"].text)) port.speed = *speed;
  port.mtu = parse_number<std::uint32_t>(link["mtu"].text);
  port.lanes = parse_number<int>(link["lanes"].text);
  port.fec = fec_named(link["fec"].text);
  port.mac = mac_in(link.first_of({"mac-address", "mac"}).text);
  add_nvue_counters(link["stats"], port);
  const FactTree& carrier = link["stats"].exists() ? link["stats"] : interface["counters"]["link"];
  port.count(LinkCounter::flaps, count_in(carrier["carrier-transitions"]));
  for (const char* family : {"ip", "ipv4", "ipv6"}) {
    for (const FactTree& entry : interface[family]["address"].children) add_address(entry.key, port);
  }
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

// The legs of a breakout share their cage's module, and each has an equal part of its channels.
void add_nvue_optics(const std::vector<Captured>& items, const PortTable& table, LinkPort& port) {
  const std::string cage = nvue_cage_of(port.name);
  const bool is_leg = cage != port.name && find_item(items, module_resource(port.name)) == nullptr;
  const auto json = json_of(items, module_resource(is_leg ? cage : port.name));
  if (json) port.optics = nvue_module(*json);
  if (!json) port.optics_gap = json.error();
  if (!is_leg || !port.optics) return;
  const auto legs = static_cast<std::size_t>(std::ranges::count_if(
      table.ports, [&](const LinkPort& each) { return nvue_cage_of(each.name) == cage && each.name != cage; }));
  const std::size_t leg = parse_number<std::size_t>(port.name.substr(cage.size() + 1)).value_or(legs);
  const std::size_t channels = port.optics->received_dbm.size();
  if (legs < 2 || leg >= legs || channels % legs != 0 || port.optics->sent_dbm.size() != channels) {
    port.optics.reset();
    port.optics_gap = Error{"it is not known which channels of the module belong to this port"};
    return;
  }
  for (std::vector<double>* powers : {&port.optics->received_dbm, &port.optics->sent_dbm}) {
    const auto first = powers->begin() + static_cast<std::ptrdiff_t>(leg * channels / legs);
    *powers = std::vector<double>(first, first + static_cast<std::ptrdiff_t>(channels / legs));
  }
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
    const std::string& vrf = interface["type"].text == "vrf"
                                 ? interface.key
                                 : (interface["vrf"].exists() ? interface : interface["ip"])["vrf"].text;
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
  // NVUE answers 404 if there is no neighbour.
  const Captured* listed = find_item(items, kNvueBgp);
  if (listed == nullptr || listed->err != "HTTP 404")
    resources[""] = complete_item(items, kNvueBgpDetail) ? kNvueBgpDetail : kNvueBgp;
  std::vector<BgpSession> sessions;
  for (const auto& [vrf, resource] : resources) {
    const auto neighbours = json_of(items, resource);
    if (!neighbours) return neighbours.error();
    for (const FactTree& neighbour : neighbours->children) {
      // Since 5.15, `state` may say only whether the neighbour is switched on.
      const std::string& state = neighbour.first_of({"session-state", "state"}).text;
      if (state != "disabled")
        sessions.push_back(
            {fmt::format("{}{}{}", vrf, vrf.empty() ? "" : "/", neighbour.key), state == "enabled" ? "" : state});
    }
  }
  return sessions;
}

void add_nvue_configuration(const std::vector<Captured>& items, PortTable& table) {
  if (const auto forwarding = json_of(items, kNvueForwarding)) table.hash_seed = (*forwarding)["hash-seed"].text;
  const auto watchdogs = json_of(items, kNvueWatchdogs);
  if (!watchdogs) return;
  for (const FactTree& entry : watchdogs->children) {
    for (const auto& name : nvue_interfaces_in(entry.key)) {
      if (table.find(name) != nullptr) table.port(name).qos.watchdog = entry.text.starts_with("enable");
    }
  }
}

}  // namespace

std::vector<std::string> nvue_resources(ReadKind read_kind) {
  if (read_kind != ReadKind::health) return {kNvueInterfaces};
  std::vector<std::string> resources = {kNvueInterfaces, kNvueRoce, kNvueBgp, kNvueWatchdogs, kNvueForwarding};
  std::ranges::copy(nvue_hardware_resources(), std::back_inserter(resources));
  return resources;
}

std::vector<std::string> nvue_port_resources(ReadKind read_kind, std::string_view interfaces_json) {
  std::vector<std::string> resources;
  const auto interfaces = parse_json_tree(interfaces_json);
  if (!interfaces || !reads_counters(read_kind)) return resources;
  const bool is_newer = has_newer_layout(*interfaces);
  for (const FactTree& port : interfaces->children) {
    if (nvue_state(port["link"]) != LinkState::up || !port.key.starts_with("swp") ||
        port.key.find_first_not_of("swp0123456789") != std::string::npos)
      continue;
    if (!port["link"]["stats"].exists()) resources.push_back(counters_resource(port.key));
    if (read_kind == ReadKind::traffic) continue;
    resources.push_back(phy_resource(port.key, is_newer));
    const std::string module = module_resource(nvue_cage_of(port.key));
    if (std::ranges::count(resources, module) == 0) resources.push_back(module);
  }
  if (read_kind != ReadKind::health) return resources;
  if (is_newer) resources.emplace_back(kNvueBgpDetail);
  for (const auto& [vrf, resource] : vrf_resources(*interfaces)) resources.push_back(resource);
  return resources;
}

// Of the interfaces' configuration, which may have secrets, only the state of each watchdog is kept.
Result<ApiReply> get_nvue_resource(SwitchApi& api, const std::string& resource) {
  auto reply = api.get("/nvue_v1/" + resource);
  if (resource != kNvueWatchdogs || !reply || reply->status != 200) return reply;
  const auto interfaces = parse_json_tree(reply->body);
  if (!interfaces) return ApiReply{reply->status};
  auto watchdogs = nlohmann::json::object();
  for (const FactTree& each : interfaces->children) watchdogs[each.key] = each["qos"]["pfc-watchdog"]["state"].text;
  return ApiReply{reply->status, watchdogs.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
}

Result<PortTable> nvue_ports(const std::vector<Captured>& items) {
  const auto interfaces = json_of(items, kNvueInterfaces);
  if (!interfaces) return interfaces.error();
  Reading<PortTable> reading;
  if (!fill_from_nvue(*interfaces, reading)) return Error{"NVUE lists no interface"};
  PortTable& table = reading.value;
  const bool is_newer = has_newer_layout(*interfaces);
  const auto roce = json_of(items, kNvueRoce);
  for (LinkPort& port : table.ports) {
    if (roce) port.qos = nvue_qos(*roce);
    if (const auto counters = json_of(items, counters_resource(port.name))) add_nvue_counters(*counters, port);
    if (const auto phy = json_of(items, phy_resource(port.name, is_newer))) add_nvue_phy(*phy, port);
    add_nvue_optics(items, table, port);
  }
  add_nvue_configuration(items, table);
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
