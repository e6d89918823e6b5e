#pragma once

#include <string>
#include <vector>

#include "reports/documents/sections.h"

// The text of page one. It is written for the customer, so it has no flags and no check ids.
namespace starctl {

std::string capitalised(std::string_view text);
std::string topic_of(std::string_view check);  // "PCIe link" for pcie.link
// Leaves out the clauses of a finding's text that name a flag, a command or a check.
std::string without_tool_words(std::string_view text);

// The parts of one kind that a device reported. A module that serves several ports or both ends of a cable counts once.
std::vector<const Asset*> delivered_assets(const RunReport& report, AssetKind kind);
// Returns what was not tested for reasons other than the terms: devices, adapters and checks that were skipped.
std::vector<Omission> other_omissions(const RunReport& report);

std::vector<Limit> contract_of(const RunReport& report);
TitledLines delivered_section(const RunReport& report);
std::string_view state_text(TermState state);
Status status_of(TermState state);
TextRows term_rows(const RunReport& report);
TitledLines omitted_section(const RunReport& report);
TitledLines repaired_section(const RunReport& report);
// Returns the open faults and conditions, what was not tested, and what was repaired. Empty sections are left out.
std::vector<TitledLines> customer_sections(const RunReport& report);

}  // namespace starctl
