#pragma once

#include "devices/isolation.h"
#include "diagnose/verdict.h"

namespace starctl {

// What takes the culprit out of service, as a TARGET; blank where nothing should or can.
std::string isolation_target(const Verdict& verdict, const Culprit& culprit);

// Why a person must decide, as far as the verdict itself shows.
std::vector<Objection> doubts_about(const Verdict& verdict, const Culprit& culprit, const GuardLimits& limits);

// Puts an `isolate` for each culprit before the other actions. `flags` name the inventory and the access.
void add_isolations(const GuardLimits& limits, const std::string& flags, Verdict& verdict);

}  // namespace starctl
