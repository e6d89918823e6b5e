#pragma once

#include "evidence/cluster_facts.h"

namespace starctl {

// False where a record names what the inventory lacks, or contradicts itself.
bool digest_load(const Inventory& inventory, TransferRecord record, LoadEvidence& load);
bool digest_load(const Inventory& inventory, CollectiveRecord record, LoadEvidence& load);
bool digest_load(const Inventory& inventory, const LoadCapture& record, LoadEvidence& load);
bool digest_load(const Inventory& inventory, SoakRecord record, LoadEvidence& load);

bool digest_load(const Inventory& inventory, BusyHost record, LoadEvidence& load);

}  // namespace starctl
