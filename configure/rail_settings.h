#pragma once

#include "configure/subject.h"

namespace starctl::configure {

// A host's routing rules, rp_filter and ARP settings.
std::string rail_steps();
void add_rails(const Subject& subject, DevicePlan& plan);

}  // namespace starctl::configure
