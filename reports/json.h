#pragma once

#include <string>

#include "checks/check.h"
#include "devices/command_result.h"
#include "reports/inventory_summary.h"
#include "reports/model/inspection.h"
#include "reports/model/run_result.h"

// Each returns one whole document, as docs/commands.md describes it.
namespace starctl {

std::string run_as_json(const RunResult& run);
std::string commands_as_json(const FoldedResults& results, Overall overall);
std::string inventory_as_json(const Inventory& inventory, const std::optional<Production>& production = {});
std::string checks_as_json(const std::vector<const CheckSpec*>& specs);
std::string inspection_as_json(const Inspection& inspection);
std::string profile_as_json(const std::string& name, const std::string& yaml);
std::string text_as_json(const std::string& text);
std::string error_as_json(const Error& error);

}  // namespace starctl
