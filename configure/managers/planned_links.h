#pragma once

#include "configure/managers/managers.h"

// Compares each of a host's planned ports with the configuration of its network manager.
namespace starctl::configure {

// A port of the plan, or a bond with its members.
struct PlannedLink {
  ManagedPort port;
  std::vector<ManagedPort> members{};
};

// Without those that starctl will not change.
std::vector<PlannedLink> planned_links(const Snapshot& snapshot);

// Null if the plan has no such setting, or if starctl will not apply it.
const Setting* usable_setting(const DevicePlan& plan, const ManagedPort& port, std::string_view key);

// `routes` is null unless starctl made them. It does not know what else somebody else's table needs.
LinkChange missing_from_saved(const Snapshot& snapshot, const DevicePlan& plan, const PlannedLink& planned,
                              const RailRoutes* routes);
bool has_saved_routes(const PortChange& change, const RailRoutes& routes);

// Whether the port has its planned address, although no configuration that starctl can read gives it one. A script of
// the site's may, so the port is not taken over.
bool has_address_of_unknown_origin(const Snapshot& snapshot, const DevicePlan& plan, const PlannedLink& planned,
                                   const LinkChange& link);

// The manager that has the ports' configuration. If they have none, a manager that runs may take them over, but only
// for an address or a bond that starctl makes. It is an error if two managers have it.
Result<std::optional<Backend>> manager_of(const Snapshot& snapshot, const DevicePlan& plan, const PlannedLink& planned,
                                          const LinkChange& link);

}  // namespace starctl::configure
