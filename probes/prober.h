#pragma once

#include <map>
#include <vector>

#include "checks/check.h"
#include "drivers/fleet.h"
#include "evidence/cluster_facts.h"

namespace starctl {

// What a sweep does to the network. Each call records what it learns, and returns false if interrupted.
class Prober {
 public:
  struct Flow {
    PortId from{};
    PortId to{};
    int planned_hops = 0;
    UdpPort tcp_port = 0;     // where a TCP flow goes; it can only be traced, and only among its like
    UdpPort source_port = 0;  // 0 for the next
  };

  virtual ~Prober() = default;
  virtual bool listen(const std::vector<PortId>& ports) = 0;
  virtual bool trace(const std::vector<Flow>& flows) = 0;
  // Traces these again, and records nothing. True where a switch that answers both times differs, or if interrupted.
  virtual bool have_moved(const std::vector<FlowId>& flows) = 0;
  // So many packets of each size on each flow.
  virtual bool send(std::uint32_t round, const std::map<FlowId, PacketCount>& packets,
                    std::uint32_t packets_per_second) = 0;
  // Every port's counters.
  virtual bool read_counters(Look look) = 0;
};

// Probes from the hosts' agents: with RDMA datagrams on an RDMA plane, and else with UDP. `port` is the UDP port to
// listen on, or 0 for any.
std::unique_ptr<Prober> make_prober(Fleet& fleet, const Cluster& cluster, UdpPort port);

}  // namespace starctl
