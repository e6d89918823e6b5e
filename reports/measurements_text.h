#pragma once

#include <string>

#include "reports/model/measurements.h"
#include "reports/style.h"

namespace starctl {

// A table for each kind that the run has. Transfers that should go alike share a row, unless all are asked for.
std::string measurement_tables(const Measurements& measurements, const TextStyle& style);

}  // namespace starctl
