#pragma once

#include <cstdint>
#include <functional>
#include <set>

#include "checks/load/load_views.h"
#include "checks/load/loaded.h"
#include "checks/load/transfer_grades.h"

namespace starctl::checks {

enum class Symptom : std::uint8_t { failed, slow };

// Reports the parts of a class whose transfers show the symptom, and adds their cables to `reported`.
void report_bad_transfers(const RdmaView& cluster, const TransferClass& group, Symptom symptom, Findings& findings,
                          std::set<CableId>& reported);
// For the checks of speed: the slow parts of these classes, and each other port's best figure.
void judge_speeds(const RdmaView& cluster, Findings& findings,
                  const std::function<bool(const TransferClass&)>& is_wanted);

}  // namespace starctl::checks
