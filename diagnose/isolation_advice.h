#pragma once

#include "devices/isolation.h"
#include "diagnose/verdict.h"

namespace starctl {

// The TARGET for `starctl isolate`. It is empty if the culprit cannot or should not be isolated.
std::string isolation_target(const Verdict& verdict, const Culprit& culprit);

// The reasons in the verdict why the culprit must not be isolated automatically.
std::vector<Objection> isolation_objections(const Verdict& verdict, const Culprit& culprit, const GuardLimits& limits);

// Puts an `isolate` action for each culprit first. `flags` are that command's options for the inventory and the login.
void add_isolations(const GuardLimits& limits, const std::string& flags, Verdict& verdict);

}  // namespace starctl
