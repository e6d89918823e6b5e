#pragma once

#include "configure/subject.h"

// A host's tuning. The checks decide what is wrong, so that both go by the same values; this knows only the cure.
namespace starctl::configure {

std::vector<std::string> tuning_check_ids();

std::string tuning_steps(const Subject& subject);
void add_tuning(const Subject& subject, DevicePlan& plan);

}  // namespace starctl::configure
