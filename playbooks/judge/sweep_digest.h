#pragma once

#include "evidence/cluster_facts.h"

namespace starctl {

// Each adds one record of a sweep to the facts, and returns false where it does not fit the inventory or the flows.
bool digest_sweep(const Inventory& inventory, const ProbePort& record, SweepEvidence& sweep);
bool digest_sweep(const Inventory& inventory, TraceRecord record, SweepEvidence& sweep);
bool digest_sweep(const Inventory& inventory, const PathRecord& record, SweepEvidence& sweep);
bool digest_sweep(const Inventory& inventory, const BondMembersRecord& record, SweepEvidence& sweep);
bool digest_sweep(const Inventory& inventory, const MovedFlows& record, SweepEvidence& sweep);
bool digest_sweep(const Inventory& inventory, const RouteCapture& record, SweepEvidence& sweep);
bool digest_sweep(const Inventory& inventory, const EarlierFailures& record, SweepEvidence& sweep);
bool digest_sweep(const Inventory& inventory, const SweepSummary& record, SweepEvidence& sweep);

}  // namespace starctl
