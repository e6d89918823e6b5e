#pragma once

#include <string>
#include <vector>

#include "checks/load/load_views.h"

namespace starctl::checks {

// What the checks of the stages that load the cluster share.

// The ports of the stage's hosts in the selection. The legs of a bond share one RDMA port, so only the first counts.
std::vector<PortId> loaded_ports(const Cluster& cluster, bool only_rdma);
// Those of them on RDMA planes; a host that has none gets a skip.
std::vector<PortId> rdma_ports_to_judge(const Cluster& cluster, Findings& findings);
// "gpu07 rail3".
std::string port_text(const Inventory& inventory, PortId port);
// Why a host has no result.
Error why_unmeasured(const Cluster& cluster, DeviceId host, const std::string& otherwise);
// A failure where the host or its network is at fault, and an error where the measurement could not be made.
void report_trouble(Findings::Subject subject, const Trouble& trouble, const std::string& expected);

// Right results do not excuse the paths that were left.
void report_detours(Findings::Subject subject, const std::string& achieved, const std::vector<Detour>& detours);

}  // namespace starctl::checks
