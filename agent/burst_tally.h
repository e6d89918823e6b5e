#pragma once

#include <vector>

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

}  // namespace starctl::agent
