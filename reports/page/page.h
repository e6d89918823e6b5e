#pragma once

#include <string>

#include "reports/model/report.h"
#include "reports/page/html.h"

namespace starctl {

// Returns a self-contained HTML file. Only the searchable lists need JavaScript.
std::string report_as_html(const RunReport& report);

// Returns the findings and assets as JSON for report.js, up to a size limit.
Html list_data(const RunReport& report);

}  // namespace starctl
