#pragma once

#include <string>
#include <string_view>

#include "reports/model/verification.h"
#include "reports/style.h"

// All report formats except HTML.
namespace starctl {

enum class CsvList : std::uint8_t { findings, punch, assets, changes };
constexpr auto enum_names(CsvList /*tag*/) { return names("findings", "punch", "assets", "changes"); }

std::string report_as_csv(const RunReport& report, CsvList list);
std::string report_as_junit(const RunReport& report);
std::string report_as_markdown(const RunReport& report);
std::string report_as_json(const RunReport& report);
std::string report_as_text(const RunReport& report, const TextStyle& style);
std::string_view report_schema();

std::string verification_as_json(const Verification& verification);
std::string verification_as_text(const Verification& verification, const TextStyle& style);

}  // namespace starctl
