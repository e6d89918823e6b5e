#include "devices/linux/linux_hardware.h"

#include "devices/parsing/captured_items.h"
#include "devices/switches/switch_parts.h"

namespace starctl {
namespace {

constexpr const char* kOsRelease = "os-release";

// Only root may read the serial number.
std::string linux_hardware_steps() {
  return fmt::format(R"(step {} cat /etc/os-release
for name in product_name product_serial; do
  [ ! -e /sys/class/dmi/id/$name ] || step $name try_root cat /sys/class/dmi/id/$name
done
)",
                     kOsRelease);
}

Result<SwitchHardware> parse_linux_hardware(const std::vector<Captured>& items) {
  if (find_item(items, kOsRelease) == nullptr) return not_collected();
  const auto text_of_step = [&](const char* name) {
    const auto output = output_of(items, name);
    return output ? *output : std::string_view();
  };
  SwitchHardware hardware{identifier_in(text_of_step("product_name")), identifier_in(text_of_step("product_serial")),
                          value_of_key(text_of_step(kOsRelease), "PRETTY_NAME", '=')};
  set_parts_unsupported("Linux has no standard list of a switch's fans and supplies", hardware);
  return hardware;
}

}  // namespace

HardwareReader linux_hardware() { return {linux_hardware_steps, parse_linux_hardware}; }

}  // namespace starctl
