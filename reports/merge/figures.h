#pragma once

#include "reports/merge/judged_run.h"

namespace starctl {

// Adds what the figures lack, so the newest run goes first.
void add_figures(const JudgedRun& run, const Renumbering& in_newest, Figures& figures);

}  // namespace starctl
