#pragma once

#include <cstdint>
#include <set>

#include "checks/load/loaded.h"

namespace starctl::checks {

enum class Symptom : std::uint8_t { failed, slow };

// Reports the parts of a class whose transfers show the symptom, and adds their cables to `reported`.
void report_bad_transfers(const RdmaView& cluster, const TransferClass& group, Symptom symptom, Findings& findings,
                          std::set<CableId>& reported);
// Reports the slow parts in the wanted classes, and the best result of every other port.
Judgement<RdmaView> judge_speeds(bool (*is_wanted)(const TransferClass&));

}  // namespace starctl::checks
