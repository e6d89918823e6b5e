#pragma once

#include "evidence/isolation.h"
#include "reports/style.h"

namespace starctl {

// A refusal counts only where nothing else went wrong.
Overall overall_of(const std::vector<ChangeReport>& reports);

std::string changes_as_text(const std::vector<ChangeReport>& reports, const TextStyle& style);
std::string changes_as_json(const std::vector<ChangeReport>& reports);

std::string isolations_as_text(const std::vector<Isolation>& isolations, const TextStyle& style);
std::string isolations_as_json(const std::vector<Isolation>& isolations);

std::string to_string(WallTime time);

}  // namespace starctl
