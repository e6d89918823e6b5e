#pragma once

#include <string>
#include <vector>

#include "checks/load/load_views.h"

namespace starctl::checks {

// Helpers for the checks of the load stages.

// The selected ports of the stage's hosts. The members of a bond share one RDMA port, so only the first is included.
std::vector<PortId> loaded_ports(const Cluster& cluster, bool only_rdma);
// The loaded ports on RDMA planes. A host that has none gets a skip.
std::vector<PortId> rdma_ports_to_judge(const Cluster& cluster, Findings& findings);
// Judges each host that the soak ran on. The other hosts get a skip or an error.
void each_soaked_host(const SoakView& cluster, Findings& findings,
                      const std::function<void(DeviceId, const SoakFacts&)>& judge);
// Returns text such as "gpu07 rail3".
std::string port_text(const Inventory& inventory, PortId port);
// Why a host has no result.
Error why_unmeasured(const Cluster& cluster, DeviceId host, const std::string& otherwise);
// Reports a failure if the host or its network is at fault, an error if nothing was measured, or a skip if unsupported.
void report_agent_error(Findings::Subject subject, const AgentError& agent_error, const std::string& expected);

// Fails a host whose traffic had to leave a lossy path, even though its results were correct.
void report_detours(Findings::Subject subject, const std::string& achieved, const std::vector<Reroute>& reroutes);

}  // namespace starctl::checks
