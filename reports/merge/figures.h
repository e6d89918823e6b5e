#pragma once

#include "reports/merge/judged_run.h"

namespace starctl {

// Adds only the measurements that are still missing, so call it with the newest run first.
void add_figures(const JudgedRun& run, const IdMap& in_newest, Figures& figures);

}  // namespace starctl
