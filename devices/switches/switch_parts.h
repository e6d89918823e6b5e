#pragma once

#include <optional>

#include "core/protocol/capture.h"
#include "evidence/device_facts.h"
#include "evidence/fabric_view.h"

namespace starctl {

// Helpers for the readers of a switch's hardware.

// Returns "" for the placeholders that firmware has in place of a model or serial number, such as "N/A".
std::string identifier_in(std::string_view text);

// The value of a line such as `KEY="VALUE"` or `KEY: 'VALUE'`, without its quotes.
std::string value_of_key(std::string_view text, std::string_view key, char separator);

// An empty list is an error on a real switch, and is as expected on a virtual one. The fans of a supply that does not
// work are left out, because they would only repeat its fault.
void set_parts(Result<std::vector<SwitchPart>> fans, Result<std::vector<SwitchPart>> supplies,
               SwitchHardware& hardware);

// For a switch whose fans and supplies starctl has no way to read.
void set_parts_unsupported(std::string_view why, SwitchHardware& hardware);

// What is known of any switch. One that is read in band has only its model, which `fabric` knows.
Fact<SwitchHardware> switch_hardware_of(const Inventory& inventory, DeviceId id, const DeviceFacts& facts,
                                        const FabricView& fabric);

}  // namespace starctl
