#include "devices/sonic/sonic_hardware.h"

#include "devices/parsing/captured_items.h"
#include "devices/switches/port_values.h"
#include "devices/switches/switch_parts.h"

namespace starctl {
namespace {

constexpr const char* kSonicVersionFile = "sonic_version.yml";
constexpr const char* kSonicPlatformTables = "sonic-db-dump STATE_DB platform";
constexpr std::uint64_t kMostSupplies = 64;

// One dump has CHASSIS_INFO, EEPROM_INFO, FAN_INFO and PSU_INFO, which the pmon container writes.
std::string sonic_hardware_steps() {
  return fmt::format(
      "step {} cat /etc/sonic/sonic_version.yml\nstep '{}' try_root sonic-db-dump -n STATE_DB -y -k '[CEFP]*_INFO|*'\n",
      kSonicVersionFile, kSonicPlatformTables);
}

// thermalctld writes True and False, psud true and false. A status may also be N/A or Updating.
SwitchPart sonic_part(std::string name, const FactTree& fields) {
  const std::string status = lowercase(fields["status"].text);
  const std::string presence = lowercase(fields["presence"].text);
  if (presence == "false") return {std::move(name), PartState::absent, "not present"};
  if (status == "false") return {std::move(name), PartState::failed, "not OK"};
  if (status == "true" && presence == "true") return {std::move(name), PartState::ok, "OK"};
  return {std::move(name), PartState::unknown, fields["status"].text};
}

std::vector<SwitchPart> sonic_parts(const FactTree& dump, std::string_view table) {
  std::vector<SwitchPart> parts;
  for (const FactTree& entry : dump.children) {
    if (entry.key.starts_with(table)) parts.push_back(sonic_part(entry.key.substr(table.size()), entry["value"]));
  }
  return parts;
}

Result<SwitchHardware> parse_sonic_hardware(const std::vector<Captured>& items) {
  if (find_item(items, kSonicVersionFile) == nullptr) return not_collected();
  SwitchHardware hardware;
  if (const auto version = output_of(items, kSonicVersionFile)) {
    const std::string build = value_of_key(*version, "build_version", ':');
    if (!build.empty()) hardware.software = "SONiC " + build;
    // Every image for real hardware names the vendor of its chip.
    hardware.is_virtual = !build.empty() && equals_any(value_of_key(*version, "asic_type", ':'), {"", "vs", "vpp"});
  }
  const auto dump = json_of(items, kSonicPlatformTables);
  if (!dump) {
    set_parts(dump.error(), dump.error(), hardware);
    return hardware;
  }
  const FactTree& chassis = (*dump)["CHASSIS_INFO|chassis 1"]["value"];
  const auto identifier = [&](const char* eeprom_code, const char* field) {
    const std::string burnt_in =
        identifier_in((*dump)[fmt::format("EEPROM_INFO|{}", eeprom_code)]["value"]["Value"].text);
    return burnt_in.empty() ? identifier_in(chassis[field].text) : burnt_in;
  };
  hardware.model = identifier("0x21", "model");
  hardware.serial = identifier("0x23", "serial");
  auto supplies = sonic_parts(*dump, "PSU_INFO|");
  const std::uint64_t slots = std::min(count_in(chassis["psu_num"]).value_or(0), kMostSupplies);
  if (slots > supplies.size()) supplies.push_back({fmt::format("{} of {} supplies", slots - supplies.size(), slots)});
  set_parts(sonic_parts(*dump, "FAN_INFO|"), std::move(supplies), hardware);
  return hardware;
}

}  // namespace

HardwareReader sonic_hardware() { return {sonic_hardware_steps, parse_sonic_hardware}; }

}  // namespace starctl
