#pragma once

#include "evidence/report.h"

namespace starctl {

// Gives a merged report its result, its acceptance and the reasons for them.
void decide_acceptance(RunReport& report);

}  // namespace starctl
