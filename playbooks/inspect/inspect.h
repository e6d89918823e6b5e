#pragma once

#include "inventory/profiles/profile.h"
#include "reports/model/inspection.h"

namespace starctl {

// Recognises what the bytes hold, and judges it with every check that it can answer.
Result<InspectedFile> inspect_file(const std::string& path, std::string_view bytes, const Profile& profile);

}  // namespace starctl
