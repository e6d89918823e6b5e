#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "agent/call.h"
#include "agent/verbs/datagram_port.h"
#include "core/os/fd.h"
#include "core/protocol/probe_messages.h"

namespace starctl::agent {

// Counts the packets of one burst as they arrive.
class BurstTally {
 public:
  // Several sockets share a port and are read in any order, so `time` is what orders the packets.
  void add(std::uint32_t sequence, Nanos time, bool on_other_interface, bool is_ecn_marked);
  BurstArrivals arrivals(BurstId burst) const;

 private:
  std::vector<Nanos> times_;  // by sequence number; zero for a packet that has not arrived
  BurstArrivals counts_;
};

// Counts the probes that reach this host and answers pings, from the first `listen` until the agent exits.
class ProbeReceiver {
 public:
  Outcome listen(const ListenRequest& request, Call& call);
  Outcome report(const CountRequest& request, Call& call);

  // Flows of RDMA datagrams are sent from the listening port. open_flow and send throw AgentException.
  DatagramPort::WireIdentity open_flow(const FlowSpec& flow);
  bool send(const FlowSpec& flow, ProbePacket packet, std::size_t bytes);
  std::optional<Clock::time_point> answer_time(FlowId flow);

 private:
  struct Port {
    std::string interface;
    unsigned index = 0;
    std::vector<Fd> sockets{};
    std::map<BurstId, BurstTally> tallies{};
    PacketCount drops_reported = 0;
    std::unique_ptr<DatagramPort> datagrams{};
  };

  void receive_for_ever();
  void drain(Port& port, const Fd& socket);
  void drain_datagrams(Port& port);
  Listening open(const ProbeInterface& interface, UdpPort wanted, Port& port) const;
  DatagramPort& datagrams_of(const FlowSpec& flow);

  std::mutex mutex_;
  std::string token_;
  std::vector<Port> ports_;
  Fd epoll_;
  std::map<FlowId, Clock::time_point> answer_times_;
};

}  // namespace starctl::agent
