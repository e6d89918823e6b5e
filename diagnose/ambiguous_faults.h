#pragma once

#include "diagnose/loss_model.h"
#include "evidence/sweep_evidence.h"

namespace starctl {

// Some leaf faults affect exactly the same flows as faults of other parts: a wrong route to its own host, a broken
// tunnel endpoint, a filter on a source. More probes cannot separate them. If the evidence allows such a fault, the
// leaf becomes the suspect or an alternative, and the confidence is limited.
void weigh_ambiguous_faults(const Inventory& inventory, const SweepEvidence& sweep,
                            const std::vector<Observation>& observations, std::vector<LocatedFault>& faults);

}  // namespace starctl
