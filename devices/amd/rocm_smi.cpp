#include "devices/amd/rocm_smi.h"

#include "core/formats/json_tree.h"
#include "devices/parsing/value_text.h"

namespace starctl {

std::optional<Reading<GpuReport>> read_rocm_smi(std::string_view text) {
  if (!matches_wildcard(trim(text_after(text, "{")).substr(0, 16), "\"card*\"*:*")) return std::nullopt;
  auto json = parse_json_tree(text);
  if (!json) return Reading<GpuReport>{.cut_short = json.error().message};
  Reading<GpuReport> reading{{(*json)["system"]["Driver version"].text}};
  for (const FactTree& card : json->children) {
    if (!card.key.starts_with("card")) continue;
    reading.value.gpus.push_back({
        .address = parse_pci_address(card["PCI Bus"].text).value_or(card.key),
        .vendor = PciVendor::amd,
        .model = card.first_of({"Card series", "Card Series", "Device Name", "GPU ID", "Device ID"}).text,
        .vbios = card["VBIOS version"].text,
        .replays = leading_count(card["PCIe Replay Count"].text),
        .temperature = leading_celsius(card["Temperature (Sensor edge) (C)"].text),
        .memory_temperature = leading_celsius(card["Temperature (Sensor memory) (C)"].text),
        .power_limit_watts = leading_count(card["Max Graphics Package Power (W)"].text),
    });
    // The MI300 series has no sensor at the edge.
    auto& temperature = reading.value.gpus.back().temperature;
    if (!temperature) temperature = leading_celsius(card["Temperature (Sensor junction) (C)"].text);
  }
  reading.value.attached = reading.value.gpus.size();
  reading.tree = std::move(*json);
  return reading;
}

}  // namespace starctl
