#pragma once

#include "devices/fleet/port_reader.h"

namespace starctl {

// These return false if the run was interrupted.

// Listens for LLDP on the hosts' ports that are up but whose neighbour is not known yet.
bool listen_where_silent(PortReader& reader, const Inventory& inventory, const Scope& scope, const ClusterFacts& facts,
                         ReadKind read_kind, Millis timeout);
bool read_cabling(Fleet& fleet, const Inventory& inventory, const Scope& scope, const ClusterFacts& facts,
                  Millis timeout);

}  // namespace starctl
