#include "devices/eos/eos_hardware.h"

#include <algorithm>

#include "devices/eos/eapi.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"
#include "devices/switches/switch_parts.h"

namespace starctl {
namespace {

constexpr const char* kEosVersion = "show version";
constexpr const char* kEosCooling = "show system environment cooling";
constexpr const char* kEosPower = "show system environment power";

SwitchPart eos_part(std::string name, const std::string& status) {
  SwitchPart part{std::move(name), PartState::unknown, status};
  if (status == "ok") part.state = PartState::ok;
  if (status == "notInserted") part.state = PartState::absent;
  if (equals_any(status, {"failed", "powerLoss"})) part.state = PartState::failed;
  return part;
}

// A tray that was pulled out has a status, but no fans. `unsupported` is a fan that the switch does not monitor.
std::vector<SwitchPart> eos_fans(const FactTree& cooling) {
  std::vector<SwitchPart> fans;
  const auto add_fans_of = [&](const FactTree& slot, const char* prefix) {
    for (const FactTree& fan : slot["fans"].children) {
      if (fan["status"].text != "unsupported") fans.push_back(eos_part(prefix + fan["label"].text, fan["status"].text));
    }
  };
  for (const FactTree& tray : cooling["fanTraySlots"].children) {
    const bool are_fans_ok =
        std::ranges::all_of(tray["fans"].children, [](const FactTree& fan) { return fan["status"].text == "ok"; });
    if (tray["fans"].children.empty() || (are_fans_ok && tray["status"].text != "ok")) {
      fans.push_back(eos_part("fan tray " + tray["label"].text, tray["status"].text));
    } else {
      add_fans_of(tray, "fan ");
    }
  }
  for (const FactTree& supply : cooling["powerSupplySlots"].children) add_fans_of(supply, "");
  // The switch judges its cooling as a whole too, and may object although every fan works.
  const std::string& status = cooling["systemStatus"].text;
  const bool has_alarm = !equals_any(status, {"", "coolingOk", "unknownCoolingAlarmLevel"});
  const auto is_faulty_tray = [](const FactTree& tray) { return tray["status"].text != "ok"; };
  if (has_alarm && std::ranges::none_of(cooling["fanTraySlots"].children, is_faulty_tray))
    fans.push_back({"cooling", PartState::failed, status});
  return fans;
}

// Only the list of cooling slots shows that a supply is missing.
Result<std::vector<SwitchPart>> eos_supplies(const Result<FactTree>& power, const Result<FactTree>& cooling) {
  if (!power || !cooling) return power ? cooling.error() : power.error();
  std::vector<SwitchPart> supplies;
  for (const FactTree& supply : (*power)["powerSupplies"].children)
    supplies.push_back(eos_part("PowerSupply" + supply.key, supply["state"].text));
  for (const FactTree& slot : (*cooling)["powerSupplySlots"].children) {
    if (slot["status"].text != "ok" && std::ranges::count(supplies, slot["label"].text, &SwitchPart::name) == 0)
      supplies.push_back(eos_part(slot["label"].text, slot["status"].text));
  }
  return supplies;
}

Result<SwitchHardware> parse_eos_hardware(const std::vector<Captured>& items) {
  if (find_item(items, kEosVersion) == nullptr) return not_collected();
  SwitchHardware hardware;
  if (const auto version = eapi_result_of(items, kEosVersion)) {
    hardware.model = identifier_in((*version)["modelName"].text);
    hardware.serial = identifier_in((*version)["serialNumber"].text);
    if (const std::string& release = (*version)["version"].text; !release.empty()) hardware.software = "EOS " + release;
  }
  hardware.is_virtual = starts_with_any(hardware.model, {"vEOS", "cEOS"});
  const auto cooling = eapi_result_of(items, kEosCooling);
  set_parts(cooling ? Result(eos_fans(*cooling)) : cooling.error(),
            eos_supplies(eapi_result_of(items, kEosPower), cooling), hardware);
  return hardware;
}

}  // namespace

std::vector<std::string> eos_hardware_commands() { return {kEosVersion, kEosCooling, kEosPower}; }

HardwareReader eos_hardware() { return {nullptr, parse_eos_hardware}; }

}  // namespace starctl
