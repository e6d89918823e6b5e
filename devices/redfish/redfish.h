#pragma once

#include "devices/parsing/reading.h"
#include "evidence/bmc_facts.h"
#include "evidence/record.h"

namespace starctl {

constexpr const char* kRedfishRoot = "/redfish/v1/";

// One resource, or one page of a collection.
std::optional<Reading<BmcFacts>> read_redfish(std::string_view text);

// The links in a resource that lead to data which the checks need.
std::vector<std::string> redfish_links(std::string_view text);

BmcFacts read_bmc_capture(const BmcCapture& capture);

}  // namespace starctl
