#pragma once

#include "reports/model/report.h"
#include "reports/page/html.h"

namespace starctl {

// The rows of the findings and of the assets, as JSON for report.js, within a budget of bytes.
Html list_data(const RunReport& report);

}  // namespace starctl
