#include "devices/switches/switch_parts.h"

#include <algorithm>

#include "devices/infiniband/switch_model.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

Count first_number_in(std::string_view name) {
  return leading_count(name.substr(std::min(name.find_first_of("0123456789"), name.size())));
}

// Vendors write PSU2/FAN, PSU2Fan1, psu_2_fan_1 and PowerSupply2/1.
bool is_fan_of(const SwitchPart& fan, const SwitchPart& supply) {
  return starts_with_any(lowercase(fan.name), {"psu", "powersupply"}) &&
         first_number_in(fan.name) == first_number_in(supply.name);
}

SwitchParts checked_parts(Result<std::vector<SwitchPart>> parts, std::string_view noun, bool is_virtual) {
  if (parts && !parts->empty()) return parts;
  if (is_virtual) return Error{fmt::format("a virtual switch has no {}", noun), "", ErrorKind::unsupported};
  if (!parts) return parts;
  return Error{fmt::format("the switch lists no {}", noun), "Check that its platform monitor is running."};
}

}  // namespace

std::string identifier_in(std::string_view text) {
  const bool is_placeholder = equals_any(
      lowercase(trim(text)), {"n/a", "na", "none", "unknown", "undefined.", "not specified", "default string",
                              "to be filled by o.e.m.", "0", "0123456789", "1234567890", "[n/a]", "not applicable",
                              "not available", "system serial number", "0000:0000:0000:0000"});
  return is_placeholder ? "" : std::string(trim(text));
}

std::string value_of_key(std::string_view text, std::string_view key, char separator) {
  for (const auto line : split_lines(text)) {
    if (!line.starts_with(fmt::format("{}{}", key, separator))) continue;
    const auto value = trim(line.substr(key.size() + 1));
    const bool is_quoted = value.size() > 1 && starts_with_any(value, {"\"", "'"}) && value.front() == value.back();
    return std::string(is_quoted ? value.substr(1, value.size() - 2) : value);
  }
  return "";
}

void set_parts(Result<std::vector<SwitchPart>> fans, Result<std::vector<SwitchPart>> supplies,
               SwitchHardware& hardware) {
  hardware.fans = checked_parts(std::move(fans), "fan", hardware.is_virtual);
  hardware.supplies = checked_parts(std::move(supplies), "power supply", hardware.is_virtual);
  for (const SwitchPart& supply : hardware.supplies.or_empty()) {
    if (hardware.fans && (supply.state == PartState::failed || supply.state == PartState::absent))
      std::erase_if(*hardware.fans, [&](const SwitchPart& fan) { return is_fan_of(fan, supply); });
  }
}

void set_parts_unsupported(std::string_view why, SwitchHardware& hardware) {
  hardware.fans = hardware.supplies = Error{std::string(why), "", ErrorKind::unsupported};
}

Fact<SwitchHardware> switch_hardware_of(const Inventory& inventory, DeviceId id, const DeviceFacts& facts,
                                        const FabricView& fabric) {
  if (facts.switch_hardware.was_collected()) return facts.switch_hardware;
  for (const PortId port : inventory.ports_of(id)) {
    const InBand* seen = fabric.in_band_at(port);
    if (seen == nullptr || seen->node == nullptr || !seen->node->is_switch) continue;
    SwitchHardware hardware{.model = infiniband_switch_model(*seen->node)};
    set_parts_unsupported("a subnet scan does not show a switch's fans and supplies", hardware);
    return hardware;
  }
  return {};
}

}  // namespace starctl
