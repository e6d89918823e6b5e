#pragma once

#include "reports/model/report.h"
#include "reports/page/html.h"

namespace starctl {

// Returns the findings and assets as JSON for report.js, up to a size limit.
Html list_data(const RunReport& report);

}  // namespace starctl
