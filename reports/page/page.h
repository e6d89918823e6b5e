#pragma once

#include <string>

#include "reports/model/report.h"

namespace starctl {

// One file that needs nothing else. Only the lists that can be searched need its script.
std::string report_as_html(const RunReport& report);

}  // namespace starctl
