#include "devices/nvidia/mlxlink.h"

#include <algorithm>

#include "core/formats/json_tree.h"
#include "core/text.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

// "3.583,3.253 [-9.914..6.999]", or {"values": [...]}.
std::vector<std::string> lanes_in(const FactTree& field) {
  std::vector<std::string> lanes;
  for (const FactTree& value : field["values"].children) lanes.push_back(value.text);
  if (field.text.empty()) return lanes;
  for (const auto value : split(std::string_view(field.text).substr(0, field.text.find('[')), ','))
    lanes.emplace_back(trim(value));
  return lanes;
}

std::vector<double> powers_in(const FactTree& field) {
  std::vector<double> powers;
  for (const auto& lane : lanes_in(field)) {
    if (const auto dbm = parse_number<double>(lane)) powers.push_back(std::max(*dbm, kNoLight));
  }
  return powers;
}

std::optional<OpticalModule> mlxlink_module(const FactTree& info) {
  const FactTree& received = info["Rx Power Current [dBm]"];
  const std::string& temperature = info["Temperature [C]"].text;
  OpticalModule module{
      .part = std::string(trim(fmt::format("{} {}", info["Vendor Name"].text, info["Vendor Part Number"].text))),
      .serial = std::string(trim(info["Vendor Serial Number"].text)),
      .temperature = leading_celsius(temperature),
      .received_dbm = powers_in(received),
      .sent_dbm = powers_in(info["Tx Power Current [dBm]"]),
      .low_alarm_dbm = parse_number<double>(text_between(received.text, "[", "..")),
      .high_alarm_dbm = parse_number<double>(text_between(received.text, "..", "]")),
      .high_alarm_temperature = leading_celsius(text_between(temperature, "..", "]"))};
  for (const char* flag : {"Tx Fault [per lane]", "Rx LOS [per lane]"}) {
    const auto lanes = lanes_in(info[flag]);
    if (std::ranges::count(lanes, "1") > 0) module.warnings.emplace_back(flag);
  }
  return module.received_dbm.empty() ? std::nullopt : std::optional(module);
}

Result<const FactTree*> mlxlink_output(const FactTree& json) {
  if (json["status"]["code"].text != "0") return Error{"mlxlink failed: " + json["status"]["message"].text};
  return &json["result"]["output"];
}

Result<std::vector<LaneCount>> mlxlink_lanes(std::string_view text) {
  const auto json = parse_json_tree(text);
  const auto output = json ? mlxlink_output(*json) : json.error();
  if (!output) return output.error();
  const auto locks = lanes_in((**output)["Test Mode Info"]["Lock Status"]);
  const auto errors = lanes_in((**output)["Physical Counters and BER Info (PRBS)"]["PRBS Errors"]);
  if (errors.empty() || (locks.size() != errors.size() && locks.size() != 1))
    return Error{"mlxlink does not show the port in test mode"};
  std::vector<LaneCount> lanes;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    const auto count = parse_number<std::uint64_t>(errors[i]);
    if (!count) return Error{fmt::format("mlxlink counts '{}' errors", errors[i])};
    lanes.push_back({lowercase(locks[std::min(i, locks.size() - 1)]) == "locked", *count});
  }
  return lanes;
}

}  // namespace

Outcome add_mlxlink(const FactTree& json, LinkPort& port) {
  const auto output = mlxlink_output(json);
  if (!output) return output.error();
  const FactTree& link = (**output)["Operational Info"];
  const FactTree& physical = (**output)["Physical Counters and BER Info"];
  const std::string state = lowercase(link["State"].text);
  if (state.empty()) return Error{"mlxlink reported no link state"};
  port.has_mlxlink = true;
  port.is_virtual = false;
  const LinkState inactive = contains(state, "disable") ? LinkState::disabled : LinkState::no_link;
  if (!port.state) port.state = state == "active" ? LinkState::up : inactive;
  if (const auto speed = parse_speed(replace_all(link["Speed"].text, "IB-", "")); speed && !port.speed)
    port.speed = *speed;
  if (const auto lanes = leading_count(link["Width"].text); lanes && *lanes > 0 && *lanes <= 16)
    port.lanes = static_cast<int>(*lanes);
  port.fec = fec_named(link["FEC"].text);
  port.raw_ber = ber_in(physical["Raw Physical BER"]);
  for (const auto& lane : lanes_in(physical["Raw Physical BER Per Lane"]))
    port.raw_ber = std::max(port.raw_ber, ber_in({.text = lane}));
  // InfiniBand retransmits what FEC cannot correct. Only the errors that remain after that are symbol errors.
  const bool resends = count_in(physical["Symbol Errors"]).has_value();
  port.effective_ber = ber_in(physical[resends ? "Symbol BER" : "Effective Physical BER"]);
  for (const auto& lane : lanes_in(physical["Raw Physical Errors Per Lane"])) {
    if (const auto errors = parse_number<std::uint64_t>(lane)) port.lane_errors.push_back({*errors});
  }
  for (const auto& [which, name] :
       {std::pair(LinkCounter::uncorrectable, resends ? "Symbol Errors" : "Effective Physical Errors"),
        {LinkCounter::flaps, "Link Down Counter"}}) {
    if (const auto count = count_in(physical[name])) port.counters[which] = {*count};
  }
  port.optics = mlxlink_module((**output)["Module Info"]);
  return Done{};
}

std::optional<Reading<PortTable>> read_mlxlink(std::string_view text) {
  const bool is_bare_failure =
      contains(text, "\"status\"") && contains(text, "\"code\"") && contains(text, "Failed to open device");
  if (!contains_any(text, {"\"Operational Info\"", "\"Module Info\""}) && !is_bare_failure) return std::nullopt;
  return read_json_ports(text, [](const FactTree& json, Reading<PortTable>& reading) {
    LinkPort port;
    const auto added = add_mlxlink(json, port);
    if (added) reading.value.port("") = std::move(port);
    if (!added) reading.cut_short = added.error().message;
    return true;
  });
}

Result<std::vector<LaneCount>> read_prbs_output(std::string_view text) {
  if (contains(text, "\"status\"")) return mlxlink_lanes(text);
  std::vector<LaneCount> lanes;
  const std::string plain = lowercase(text);
  for (const auto line : split_lines(plain)) {
    const auto words = split_words(line);
    if (words.size() != 3 || (words[1] != "locked" && words[1] != "unlocked")) continue;
    const auto errors = parse_number<std::uint64_t>(words[2]);
    if (!errors) return Error{fmt::format("'{}' is not a count of errors", words[2])};
    lanes.push_back({words[1] == "locked", *errors});
  }
  if (lanes.empty()) return Error{"the `read` command printed no line such as \"1 locked 0\"", "Correct the template."};
  return lanes;
}

}  // namespace starctl
