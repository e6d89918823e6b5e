#pragma once

#include "diagnose/assessment.h"
#include "diagnose/loss_model.h"

// The steps that only assess_fabric calls. assessment.cpp explains their order.
namespace starctl {

// Reports the hosts and switches that lack routes, and removes the flows lost for that reason from `observations`.
void set_aside_missing_routes(const SweepScope& sweep_scope, const SweepEvidence& sweep, const Routes& routes,
                              std::vector<Observation>& observations, FabricFacts& fabric);

// A missing route looks like a cable that is dead one way. If the sending switch's routes are unread, suspect it too.
void weigh_missing_route(const Inventory& inventory, const FabricFacts& fabric, LocatedFault& fault);

// Finds the congested queues. If a queue explains a round's loss, that round's observations across it are removed.
void set_aside_congestion(const SweepScope& sweep_scope, const ClusterFacts& facts,
                          std::vector<Observation>& observations, FabricFacts& fabric);

// Marks a located fault as unconfirmed if congestion explains its loss.
void weigh_congestion(const Inventory& inventory, const SweepEvidence& sweep,
                      const std::vector<Observation>& observations, LocatedFault& fault);

// Some leaf faults affect exactly the same flows as faults of other parts: a wrong route to its own host, a broken
// tunnel endpoint, a filter on a source. More probes cannot separate them. If the evidence allows such a fault, the
// leaf becomes the suspect or an alternative, and the confidence is limited.
void weigh_ambiguous_faults(const Inventory& inventory, const SweepEvidence& sweep,
                            const std::vector<Observation>& observations, std::vector<LocatedFault>& faults);

// Locates reordered, duplicated and late packets, by treating them as if they were lost.
std::vector<LocatedDisorder> find_disorders(const Inventory& inventory, const std::vector<Observation>& observations);

// Under adaptive routing no flow has a known path, so inter-switch links are judged by their port counters during the
// sweep. If the counters blame a link, that replaces every other suspected switch and inter-switch link of its plane.
void add_port_counts(const SweepScope& sweep_scope, const ClusterFacts& facts,
                     const std::vector<Observation>& observations, FabricFacts& fabric);

// A bundle is a set of parallel links between two switches. While a job runs, counters cannot show which member a probe
// takes. A member is then covered if many flows crossed the bundle and its own counters show traffic. It is blamed if
// it is the only suspect that counted errors.
void add_bundle_counts(const SweepScope& sweep_scope, const SweepEvidence& sweep,
                       const std::vector<Observation>& observations, FabricFacts& fabric);

}  // namespace starctl
