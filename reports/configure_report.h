#pragma once

#include "reports/model/configuration.h"
#include "reports/style.h"

namespace starctl {

Overall overall_of(const ConfigureReport& report);

// Devices that differ in the same way are shown together.
std::string configure_as_text(const ConfigureReport& report, const TextStyle& style);
std::string configure_as_json(const ConfigureReport& report);

}  // namespace starctl
