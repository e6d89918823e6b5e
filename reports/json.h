#pragma once

#include <string>

#include "checks/check.h"
#include "evidence/command_result.h"
#include "evidence/run_result.h"

// Each returns one whole document, as docs/commands.md describes it.
namespace starctl {

std::string run_as_json(const RunResult& run);
std::string commands_as_json(const FoldedResults& results, Overall overall);
std::string inventory_as_json(const Inventory& inventory);
std::string checks_as_json(const std::vector<const CheckSpec*>& specs);
std::string error_as_json(const Error& error);

}  // namespace starctl
