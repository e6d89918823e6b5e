#pragma once

#include "inventory/profiles/profile.h"
#include "reports/model/inspection.h"

namespace starctl {

// Recognises the command output in `bytes`, and runs every check that this output is enough for.
Result<InspectedFile> inspect_file(const std::string& path, std::string_view bytes, const Profile& profile);

}  // namespace starctl
