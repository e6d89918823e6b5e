#pragma once

#include "core/protocol/load_messages.h"
#include "evidence/port_name.h"

namespace starctl {

struct PlannedFlow {
  PortName from;
  PortName to;
  std::uint16_t source_port = 0;
};

// The output of `plan ranks` or `plan paths`, as read back for a job.
struct TrafficPlan {
  std::vector<std::string> hosts{};  // in ring order
  Collective collective = Collective::all_reduce;
  DataTransport carrier = DataTransport::automatic;
  std::uint16_t destination_port = 0;
  std::vector<PlannedFlow> flows{};
};

}  // namespace starctl
