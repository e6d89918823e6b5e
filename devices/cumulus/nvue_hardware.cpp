#include "devices/cumulus/nvue_hardware.h"

#include "devices/linux/linux_hardware.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"
#include "devices/switches/switch_parts.h"

namespace starctl {
namespace {

constexpr const char* kNvueSystem = "system";
constexpr const char* kNvuePlatform = "platform";
constexpr const char* kNvueFans = "platform/environment/fan";
constexpr const char* kNvueSupplies = "platform/environment/psu";

std::string nv_show_steps() {
  std::string steps = linux_hardware().steps();
  for (const auto& resource : nvue_hardware_resources())
    steps += fmt::format("step {} try_root nv show {} -o json\n", resource, replace_all(resource, "/", " "));
  return steps;
}

// A fan that turns too slowly or too fast is `low` or `high`.
PartState nvue_part_state(const std::string& state) {
  if (state == "ok") return PartState::ok;
  if (state == "absent") return PartState::absent;
  return equals_any(state, {"bad", "fail", "failed", "low", "high", "critical"}) ? PartState::failed
                                                                                 : PartState::unknown;
}

Result<std::vector<SwitchPart>> nvue_parts(const std::vector<Captured>& items, const char* resource) {
  const auto json = json_of(items, resource);
  if (!json) return json.error();
  std::vector<SwitchPart> parts;
  for (const FactTree& part : json->children)
    parts.push_back({part.key, nvue_part_state(lowercase(part["state"].text)), part["state"].text});
  return parts;
}

// Older releases have only `build`, which is "Cumulus Linux 5.9.2".
std::string nvue_software(const FactTree& system) {
  for (const FactTree* release : {&system["version"]["product-release"], &system["product-release"]}) {
    if (!release->text.empty()) return "Cumulus Linux " + release->text;
  }
  return system["build"].text;
}

Result<SwitchHardware> parse_nvue_hardware(const std::vector<Captured>& items) {
  if (find_item(items, kNvueSystem) == nullptr || is_not_installed(items, kNvueSystem))
    return linux_hardware().parse(items);
  SwitchHardware hardware;
  if (const auto system = json_of(items, kNvueSystem)) hardware.software = nvue_software(*system);
  if (const auto platform = json_of(items, kNvuePlatform)) {
    hardware.model = identifier_in(platform->first_of({"system-type", "product-name", "model"}).text);
    hardware.serial = identifier_in((*platform)["serial-number"].text);
  }
  hardware.is_virtual = equals_any(lowercase(hardware.model), {"vx", "cumulus vx"});
  set_parts(nvue_parts(items, kNvueFans), nvue_parts(items, kNvueSupplies), hardware);
  return hardware;
}

}  // namespace

std::vector<std::string> nvue_hardware_resources() { return {kNvueSystem, kNvuePlatform, kNvueFans, kNvueSupplies}; }

HardwareReader nvue_hardware() { return {nv_show_steps, parse_nvue_hardware}; }

}  // namespace starctl
