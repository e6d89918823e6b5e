#pragma once

#include "devices/parsing/reading.h"
#include "evidence/network_facts.h"

namespace starctl {

std::optional<Reading<Interface>> read_ethtool_settings(std::string_view text);
std::optional<Reading<NicFirmware>> read_ethtool_driver(std::string_view text);      // -i
std::optional<Reading<OpticalModule>> read_ethtool_module(std::string_view text);    // -m
std::optional<Reading<NicCounters>> read_ethtool_statistics(std::string_view text);  // -S

}  // namespace starctl
