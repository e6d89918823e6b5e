#include "devices/eos/eos_qos.h"

#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

constexpr std::uint64_t kEosQueues = 8;

bool is_qos_statement(std::string_view line) {
  if (line.starts_with("no ")) line.remove_prefix(3);
  return line == "switchport" ||
         starts_with_any(line, {"qos ", "priority-flow-control", "service-profile ", "service-policy type qos ",
                                "tx-queue ", "uc-tx-queue ", "random-detect ", "interface Ethernet"});
}

void keep_qos_statements(EosSection& section) {
  std::erase_if(section.lines, [](const EosSection& line) { return !is_qos_statement(line.text); });
  for (EosSection& line : section.lines) keep_qos_statements(line);
}

// A threshold may also be in segments, whose size depends on the chip, or in units of time.
std::optional<Bytes> threshold_in(std::string_view number, std::string_view unit) {
  static const std::map<std::string_view, std::uint64_t> units = {{"bytes", 1}, {"kbytes", 1024}, {"mbytes", 1048576}};
  const auto count = parse_number<std::uint32_t>(number);
  return count && units.contains(unit) ? std::optional(Bytes{*count * units.at(unit)}) : std::nullopt;
}

std::optional<std::map<std::uint64_t, EcnThresholds>> eos_marking(const EosSection& config, const EosSection& port) {
  const auto moves_a_class = [](const EosSection* line) { return contains(line->text, "tx-queue"); };
  if (std::ranges::any_of(config.starting("qos map traffic-class"), moves_a_class)) return std::nullopt;
  std::map<std::uint64_t, EcnThresholds> marking;
  for (std::uint64_t queue = 0; queue < kEosQueues; ++queue) {
    const auto text = ecn_thresholds_of(port, queue);
    if (!text) continue;
    const auto words = split_words(*text);  // 256 kbytes maximum-threshold 512 kbytes ...
    const auto least = words.size() > 4 ? threshold_in(words[0], words[1]) : std::nullopt;
    const auto most = words.size() > 4 ? threshold_in(words[3], words[4]) : std::nullopt;
    if (!least || !most) return std::nullopt;
    marking[queue] = {*least, *most};
  }
  return marking;
}

}  // namespace

std::string eos_qos_lines(std::string_view running_config) {
  EosSection config = parse_eos_lines(running_config);
  keep_qos_statements(config);
  return eos_text(config);
}

EosSection with_qos_profile(const EosSection& config, const std::string& port) {
  EosSection own = config["interface " + port];
  if (const auto name = own.after("service-profile")) {
    const auto& inherited = config["qos profile " + *name].lines;
    own.lines.insert(own.lines.end(), inherited.begin(), inherited.end());
  }
  return own;
}

// By default, a routed port trusts DSCP and a switched port trusts CoS.
bool trusts_dscp(const EosSection& port, bool is_routed) {
  return port.find("no qos trust") == nullptr && port.after("qos trust").value_or(is_routed ? "dscp" : "cos") == "dscp";
}

std::optional<std::string> ecn_thresholds_of(const EosSection& port, std::uint64_t queue) {
  for (const EosSection& line : port.lines) {
    if (line.text != fmt::format("uc-tx-queue {}", queue) && line.text != fmt::format("tx-queue {}", queue)) continue;
    if (auto text = line.after("random-detect ecn minimum-threshold")) return text;
  }
  return std::nullopt;
}

// Each class has eight values, but the first two classes are exchanged.
std::uint8_t eos_default_traffic_class(Dscp dscp) {
  const auto selector = static_cast<std::uint8_t>(dscp / 8);
  return selector < 2 ? static_cast<std::uint8_t>(1 - selector) : selector;
}

std::uint8_t eos_traffic_class(const EosSection& config, Dscp dscp) {
  const auto stated = config.after(fmt::format("qos map dscp {} to traffic-class", dscp));
  return parse_number<std::uint8_t>(stated.value_or("")).value_or(eos_default_traffic_class(dscp));
}

PortQos eos_port_qos(const EosSection& config, const std::string& port) {
  if (config.find("interface " + port) == nullptr) return {};
  const EosSection own = with_qos_profile(config, port);
  PortQos qos{Priorities(), DscpMap(), eos_marking(config, own)};
  const bool has_pfc =
      (own.find("priority-flow-control on") != nullptr || own.find("priority-flow-control mode on") != nullptr) &&
      own.find("no priority-flow-control") == nullptr && config.find("priority-flow-control all off") == nullptr;
  for (std::uint64_t priority = 0; has_pfc && priority < kEosQueues; ++priority) {
    if (own.after(fmt::format("priority-flow-control priority {}", priority)) == "no-drop")
      qos.pfc->push_back(priority);
  }
  if (trusts_dscp(own, own.find("no switchport") != nullptr)) {
    for (std::size_t code = 0; code < qos.dscp->size(); ++code)
      qos.dscp->at(code) = eos_traffic_class(config, static_cast<Dscp>(code));
  }
  if (own.after("service-policy type qos input")) qos.dscp.reset();  // a policy may choose any class
  qos.watchdog = own.find("no priority-flow-control pause watchdog") == nullptr &&
                 (config.after(kEosWatchdogTimeout) || own.after("priority-flow-control pause watchdog port timer"));
  return qos;
}

}  // namespace starctl
