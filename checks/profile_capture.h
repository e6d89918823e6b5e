#pragma once

#include "evidence/device_facts.h"

namespace starctl {

// The built-in profile for these GPUs; null where none fits.
const Profile* suggest_profile(const DeviceFacts& facts);

// The suggested profile, with this host's actual values filled in.
Profile capture_profile(const DeviceFacts& facts, std::string name);

}  // namespace starctl
