#pragma once

#include "reports/model/report.h"
#include "reports/table.h"

// The tables that the page, Markdown and the terminal share. Each starts with its header.
namespace starctl {

TextRows stage_rows(const RunReport& report);
TextRows run_rows(const RunReport& report);
TextRows punch_rows(const RunReport& report);
TextRows warning_rows(const RunReport& report);
TextRows change_rows(const Comparison& comparison);
TextRows asset_count_rows(const RunReport& report);  // by model and firmware
TextRows named_rows(const std::string& heading, const std::vector<Limit>& values);

}  // namespace starctl
