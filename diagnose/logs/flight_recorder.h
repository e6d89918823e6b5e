#pragma once

#include <string_view>

#include "core/result.h"
#include "evidence/job_records.h"

namespace starctl {

constexpr std::size_t kLargestFlightDump = std::size_t{64} << 20U;

// By its first bytes: a pickle, or JSON with the recorder's members.
bool may_be_a_flight_dump(std::string_view start);

// The rank is the last number in the file's name, as the dump does not hold it.
Result<FlightDump> read_flight_dump(const std::string& path, std::string_view bytes);

}  // namespace starctl
