#pragma once

#include <string>

#include "reports/model/report.h"

namespace starctl {

// Returns a self-contained HTML file. Only the searchable lists need JavaScript.
std::string report_as_html(const RunReport& report);

}  // namespace starctl
