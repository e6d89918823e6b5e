#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "agent/probe_packet.h"
#include "agent/verbs/memory.h"

namespace starctl::agent {

// Sends and receives probes as RDMA UD datagrams, so they get a job's switch queue, service level, partition and hash.
class DatagramPort {
 public:
  struct Arrival {
    ProbePacket packet;
    Clock::time_point time;
  };

  DatagramPort(const RailConfig& rail, std::string token);

  RailAddress address() const;
  int descriptor() const { return channel_->fd; }

  // The values that a flow's packets have on the wire.
  struct WireIdentity {
    UdpPort source_port = 0;  // 0 where it is not known
    std::uint32_t queue_pair = 0;
  };
  WireIdentity open(const FlowSpec& flow);
  // Opens the flow if necessary. Returns false if the send queue is full.
  bool send(const FlowSpec& flow, ProbePacket packet, std::size_t bytes);
  // Answers pings, and returns the other probes that have arrived.
  std::vector<Arrival> drain();
  // How often its buffers ran out since the last call.
  PacketCount take_overruns() { return std::exchange(overruns_, 0); }

 private:
  struct Sender {
    Owned<ibv_cq> completions;
    Owned<ibv_qp> pair;
    std::uint64_t posted = 0;
    std::uint64_t completed = 0;
    std::optional<RdmaMemory> headers{};
  };
  struct Flow {
    Owned<ibv_ah> route;
    std::uint32_t queue_pair = 0;
    Sender* sender = nullptr;
  };

  Sender& add_sender(std::uint32_t receive_depth);
  bool post(const Flow& flow, const ProbePacket& packet, std::size_t bytes);
  void post_receive(std::uint64_t slot);
  Owned<ibv_ah> route_to(const RailAddress& peer, std::uint32_t flow_label);
  void answer(const ibv_wc& ping, const ProbePacket& packet);

  Adapter adapter_;
  std::string token_;
  RdmaMemory memory_;
  Owned<ibv_comp_channel> channel_;
  Owned<ibv_cq> receives_;
  std::list<Sender> senders_;  // the first also receives
  std::map<FlowId, Flow> flows_;
  std::map<std::string, Flow> return_routes_;  // by the sender's LID and GID, and its flow
  std::set<std::string> unreachable_;          // GIDs
  PacketCount overruns_ = 0;
};

}  // namespace starctl::agent
