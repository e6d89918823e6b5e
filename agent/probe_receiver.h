#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "agent/call.h"
#include "core/fd.h"

namespace starctl::agent {

// Counts the probes that reach this host and answers pings, from the first `listen` until the agent exits.
class ProbeReceiver {
 public:
  Outcome listen(const ListenRequest& request, Call& call);
  Outcome report(Call& call);

 private:
  struct Tally {
    BurstArrivals arrivals;
    std::vector<bool> seen;  // a duplicate must not hide a loss
  };
  struct Port {
    std::string interface;
    unsigned index = 0;
    std::vector<Fd> sockets{};
    std::map<BurstId, Tally> tallies{};
    PacketCount drops_reported = 0;
  };

  void receive_for_ever();
  void drain(Port& port, const Fd& socket);

  std::mutex mutex_;
  std::string token_;
  std::vector<Port> ports_;
  Fd epoll_;
};

}  // namespace starctl::agent
