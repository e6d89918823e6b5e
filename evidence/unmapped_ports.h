#pragma once

#include <optional>

#include "evidence/device_facts.h"

namespace starctl {

// For a host whose ports in the cable sheet, such as CX7-3, match no interface and are not in its `ports:` map. The
// message lists the network ports that the host has, and the remedy proposes the map. Returns nothing if the sheet's
// names are those of interfaces, since a name that is then not found is a missing NIC or a typing mistake.
//
// The proposal uses only slots and PCI addresses. It never looks at the cables, because swapped ones would look right.
std::optional<Error> explain_unmapped_ports(const Inventory& inventory, PortId port, const DeviceFacts& facts);

}  // namespace starctl
