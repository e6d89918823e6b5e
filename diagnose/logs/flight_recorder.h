#pragma once

#include <string_view>

#include "core/result.h"
#include "evidence/job_records.h"

namespace starctl {

constexpr std::size_t kLargestFlightDump = std::size_t{64} << 20U;

// Returns whether the first bytes look like a pickle, or like the flight recorder's JSON.
bool may_be_a_flight_dump(std::string_view start);

// The dump does not contain its rank, so the rank is the last number in the file's name.
Result<FlightDump> read_flight_dump(const std::string& path, std::string_view bytes);

}  // namespace starctl
