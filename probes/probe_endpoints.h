#pragma once

#include "core/os/random.h"
#include "probes/prober.h"

namespace starctl {

// The hosts' ports that listen for probes, and the packets that pass between two of them.
class ProbeEndpoints {
 public:
  struct Endpoint {
    ProbeInterface interface;
    Mtu mtu = 0;
    std::optional<Speed> speed;
    bool is_software = false;
    unsigned next_source_port = 0;
    Listening listening{};
  };

  ProbeEndpoints(Fleet& fleet, const Cluster& cluster) : fleet_(fleet), cluster_(cluster) {}

  // False if interrupted. `wanted_port` is the UDP port to listen on, or 0 for any.
  bool listen(const std::vector<PortId>& ports, UdpPort wanted_port);

  const std::string& token() const { return token_; }
  const std::map<PortId, Endpoint>& all() const { return endpoints_; }
  std::vector<PortId> ports_with(DeviceId host, const std::string& interface) const;  // several in a bond
  ProbeTransport carrier_of(const Prober::Flow& flow) const;
  FlowSpec new_flow(FlowId id, const Prober::Flow& flow);
  Mtu full_size_of(const Prober::Flow& flow, const FlowSpec& spec) const;
  // The highest packet rate, at that mean size, that disturbs neither end.
  std::uint32_t safe_packet_rate(const Prober::Flow& flow, double mean_bytes) const;

 private:
  Result<Endpoint> endpoint_at(PortId port) const;

  Fleet& fleet_;
  const Cluster& cluster_;
  std::string token_ = random_bytes(kTokenBytes);
  std::map<PortId, Endpoint> endpoints_;
};

}  // namespace starctl
