#pragma once

#include "evidence/device_facts.h"

namespace starctl {

// The built-in profile for these GPUs; null where none fits.
const Profile* suggest_profile(const DeviceFacts& facts);

// A profile that pins what this host has, over the one suggested for it.
Profile capture_profile(const DeviceFacts& facts, std::string name);

}  // namespace starctl
