#include "devices/host/network/ethtool.h"

#include "devices/parsing/outline.h"
#include "devices/parsing/value_text.h"
#include "evidence/link_facts.h"

namespace starctl {
namespace {

// Reads "0.8183 mW / -0.87 dBm". No optical power at all is printed as "-inf dBm".
std::optional<double> dbm_in(std::string_view value) {
  if (!value.ends_with("dBm")) return std::nullopt;
  return leading_number(text_after(value, "/")).value_or(kNoLight);
}

bool is_statistic(const OutlineLine& line) {
  return !line.is_heading && parse_number<std::uint64_t>(line.value) && lowercase(line.key) == line.key &&
         !contains(line.key, "  ");
}

}  // namespace

std::optional<Reading<Interface>> read_ethtool_settings(std::string_view text) {
  if (!contains(text, "Settings for ")) return std::nullopt;
  const auto lines = outline_of(text.substr(text.find("Settings for ")));
  const Outline all(lines);
  const auto link = all[{"Link detected"}];
  Reading<Interface> reading{{std::string(text_after(all.front().key, "Settings for "))}};
  Interface& interface = reading.value;
  if (link.starts_with("yes") || link.starts_with("no"))
    interface.state = link.starts_with("yes") ? LinkState::up : LinkState::no_link;
  if (const auto megabits = leading_count(all[{"Speed"}])) interface.speed = Speed{*megabits};
  interface.half_duplex = all[{"Duplex"}] == "Half";
  reading.tree.set("interface", interface.name);
  for (const OutlineLine& line : all.after({all.front().key})) {
    if (line.is_heading) reading.tree.children.back().text += fmt::format(" {}", line.key);
    if (!line.is_heading) reading.tree.set(line.key, line.value);
    if (line.key == "Link detected") break;
  }
  if (!interface.state) reading.cut_short = "it stops before 'Link detected'";
  return reading;
}

std::optional<Reading<NicFirmware>> read_ethtool_driver(std::string_view text) {
  if (!contains(text, "firmware-version:")) return std::nullopt;
  const auto lines = outline_of(text);
  const Outline all(lines);
  if (!all.has({"driver"})) return std::nullopt;
  Reading<NicFirmware> reading{
      {std::string(all[{"bus-info"}]), std::string(all[{"driver"}]), std::string(all[{"firmware-version"}])}};
  for (const OutlineLine& line : all) {
    if (line.key == "driver" || line.key.ends_with("version") || line.key == "bus-info" ||
        line.key.starts_with("supports-"))
      reading.tree.set(line.key, line.value);
  }
  if (all[{"supports-register-dump"}].empty()) reading.cut_short = "it stops before 'supports-register-dump'";
  return reading;
}

std::optional<Reading<OpticalModule>> read_ethtool_module(std::string_view text) {
  if (!contains(text, "Identifier")) return std::nullopt;
  const auto lines = outline_of(text);
  const Outline all(lines);
  if (!all[{"Identifier"}].starts_with("0x")) return std::nullopt;
  Reading<OpticalModule> reading;
  OpticalModule& module = reading.value;
  module.part = trim(fmt::format("{} {}", all[{"Vendor name"}], all[{"Vendor PN"}]));
  module.serial = all[{"Vendor SN"}];
  module.temperature = leading_celsius(all[{"Module temperature"}]);
  module.low_alarm_dbm = dbm_in(all[{"Laser rx power low alarm threshold"}]);
  module.high_alarm_dbm = dbm_in(all[{"Laser rx power high alarm threshold"}]);
  module.high_alarm_temperature = leading_celsius(all[{"Module temperature high alarm threshold"}]);
  for (const OutlineLine& line : all) {
    if (line.is_heading) continue;
    reading.tree.set(line.key, line.value);
    const auto dbm = dbm_in(line.value);
    if (dbm && (line.key.starts_with("Rcvr signal") || line.key.starts_with("Receiver signal")))
      module.received_dbm.push_back(*dbm);
    if (dbm && (line.key.starts_with("Transmit avg") || line.key == "Laser output power"))
      module.sent_dbm.push_back(*dbm);
    const auto words = split_words(line.key);
    const std::string flag = join({words.begin(), words.end()}, " ");
    if (line.value == "On" && contains(flag, " alarm")) module.alarms.push_back(flag);
    if (line.value == "On" && contains(flag, " warning")) module.warnings.push_back(flag);
  }
  const auto flags = all[{"Alarm/warning flags implemented"}];
  const bool lacks_rx_power =
      all.has({"Laser wavelength"}) && all[{"Optical diagnostics support"}] != "No" && module.received_dbm.empty();
  const bool lacks_flags = all[{"Optical diagnostics support"}] == "Yes" && flags != "Yes" && flags != "No";
  if (!all.has({"Vendor SN"}) || lacks_rx_power || lacks_flags ||
      (flags == "Yes" && !dbm_in(all[{"Laser rx power low warning threshold"}])))
    reading.cut_short = "it stops before the module's last field";
  return reading;
}

std::optional<Reading<NicCounters>> read_ethtool_statistics(std::string_view text) {
  const bool titled = contains(text, "NIC statistics:");
  if (!titled && !(contains(text, "rx_packets: ") && contains(text, "tx_packets: "))) return std::nullopt;
  const auto lines = outline_of(titled ? text_after(text, "NIC statistics:") : text);
  Reading<NicCounters> reading;
  auto& counters = reading.value.by_port[""];
  FactTree& listed = reading.tree.add("counters");
  for (const OutlineLine& line : lines) {
    if (!is_statistic(line)) continue;
    counters[std::string(line.key)] = {leading_count(line.value).value_or(0)};
    listed.set(line.key, line.value);
  }
  // mlx5 lists its software counters first, and its physical port counters after them.
  const bool lacks_phy_counters = counters.contains("rx_wqe_err") && !counters.contains("link_down_events_phy");
  if (counters.empty() || lacks_phy_counters || (lines.back().is_heading && contains(lines.back().key, "_")))
    reading.cut_short = "it stops before its last counter";
  return reading;
}

}  // namespace starctl
