#pragma once

#include "configure/subject.h"

namespace starctl::configure {

// The name of the kernel bond that the port is a leg of, or null. Legs that each have an address of their own are
// routed, and so are not bonded.
const std::string* bond_of(const Subject& subject, const ManagedPort& port);

// The one address that the sheet gives the bond's legs.
std::optional<InterfaceAddress> address_of_bond(const Subject& subject, const std::string& bond);

// As the host has it now; only its name where it does not exist.
LinkPort interface_named(const Subject& subject, const std::string& name);

void add_bonds(const Subject& subject, std::vector<Setting>& settings);

}  // namespace starctl::configure
