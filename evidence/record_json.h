#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "evidence/manifest.h"
#include "evidence/record.h"

namespace starctl {

using RecordTime = std::chrono::system_clock::time_point;

// One line of JSON. Bytes that are not UTF-8 are kept, as {"hex": "..."}.
std::string record_to_json(const Record& record, RecordTime time);
Result<Record> record_from_json(std::string_view line, const StageRecordTypes& stage_types = {});

std::string manifest_to_json(const Manifest& manifest);
Result<Manifest> manifest_from_json(std::string_view text);

}  // namespace starctl
