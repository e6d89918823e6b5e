#pragma once

#include <string>

#include "checks/check.h"
#include "devices/command_result.h"
#include "reports/model/inspection.h"
#include "reports/model/run_result.h"
#include "reports/style.h"

// Formats results for a terminal. All text from a host or a file goes through printable().
namespace starctl {

struct Production;

std::string run_as_text(const RunResult& run, const TextStyle& style);
std::string cabling_as_text(const RunResult& run, const TextStyle& style);
std::string commands_as_text(const FoldedResults& results, const TextStyle& style);
std::string assignment_as_text(const Inventory& inventory, const Production& production);
std::string inventory_as_text(const Inventory& inventory, const TextStyle& style);
std::string inspection_as_text(const Inspection& inspection, const TextStyle& style);
std::string check_as_text(const CheckSpec& spec, const TextStyle& style);
std::string checks_as_markdown(const std::vector<const CheckSpec*>& specs);

// Prints a table for each kind of measurement. Transfers of the same kind share a row, unless verbose.
std::string measurement_tables(const Measurements& measurements, const TextStyle& style);

// Sorts the groups of identical `exec` output, so that the group with the most devices comes first.
std::vector<const FoldedResults::value_type*> largest_first(const FoldedResults& results);

}  // namespace starctl
