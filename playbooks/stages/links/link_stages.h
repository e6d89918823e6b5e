#pragma once

#include "playbooks/runner.h"

namespace starctl {

// What the `cabling` and `links` stages measure. Both return false if interrupted.

// Hosts listen for LLDP only on the ports that nothing else has accounted for.
bool read_cabling(Fleet& fleet, const Inventory& inventory, const Scope& scope, const ClusterFacts& facts,
                  Millis patience);

bool read_links(Fleet& fleet, const RunPlan& plan, const ClusterFacts& facts, const Stage& stage,
                const RunOptions& options);

}  // namespace starctl
