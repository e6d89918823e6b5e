#pragma once

#include <string>

#include "reports/model/measurements.h"
#include "reports/style.h"

namespace starctl {

// Prints a table for each kind of measurement. Transfers of the same kind share a row, unless verbose.
std::string measurement_tables(const Measurements& measurements, const TextStyle& style);

}  // namespace starctl
