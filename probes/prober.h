#pragma once

#include <map>
#include <vector>

#include "checks/check.h"
#include "devices/fleet/fleet.h"

namespace starctl {

// What a sweep does to the network. Each call records what it learns, and returns false if interrupted.
class Prober {
 public:
  struct Flow {
    PortId from{};
    PortId to{};
    int planned_hops = 0;
    UdpPort tcp_port = 0;     // a TCP flow's destination port; such flows are only traced, and not with UDP ones
    UdpPort source_port = 0;  // 0 takes the next unused port
    bool is_plain_udp = false;
    HopMask asked_hops = kEveryHop;  // one bit for each hop that the trace queries
  };

  // A survey flow of which no packet arrived, with the values that `trace` needs to take the same path.
  struct Failure {
    Flow flow;
    bool was_sent = true;
  };

  // A question to the switch that owns `ingress`: which port would it send this flow out of?
  struct Lookup {
    FlowId flow{};
    PortId ingress{};
  };

  using Hops = std::vector<std::optional<IpAddress>>;

  virtual ~Prober() = default;
  virtual bool listen(const std::vector<PortId>& ports) = 0;
  virtual bool trace(const std::vector<Flow>& flows) = 0;
  // Sends that many packets of each size on each flow.
  virtual bool send(std::uint32_t round, const std::map<FlowId, PacketCount>& packets,
                    std::uint32_t packets_per_second) = 0;
  // Reads every port's counters.
  virtual bool read_counters(ReadKind read_kind) = 0;
  // Reads only the sent, received and dropped counters of these switches' ports.
  virtual bool read_traffic(const std::vector<DeviceId>& switches) = 0;
  virtual bool read_route_tables(const std::vector<DeviceId>& devices) = 0;
  virtual bool pause(Millis time) = 0;
  virtual void record(Record record) = 0;

  // The methods below record nothing, and return nothing if interrupted.
  virtual std::optional<std::map<FlowId, Hops>> trace_again(const std::vector<FlowId>& flows) = 0;
  // Sends a few full-size packets on each of many flows.
  virtual std::optional<std::vector<Failure>> survey(const std::vector<Flow>& flows) = 0;
  struct Mark {
    std::uint64_t sent = 0;
    std::uint64_t lost = 0;
    std::uint64_t copies = 0;
  };
  // Sends that many small packets on each flow, to be found in the ports' counters.
  virtual std::optional<std::map<FlowId, Mark>> mark(const std::map<FlowId, PacketCount>& packets) = 0;
  // Returns an egress port for each lookup. It is empty if the switch cannot say, or names an unplanned port.
  virtual std::optional<std::vector<std::optional<PortId>>> look_up(const std::vector<Lookup>& lookups) = 0;
};

// Probes from the hosts' agents: with RDMA datagrams on an RDMA plane, and else with UDP. `port` is the UDP port to
// listen on, or 0 for any.
std::unique_ptr<Prober> make_prober(Fleet& fleet, const Cluster& cluster, UdpPort port);

}  // namespace starctl
