#pragma once

#include <tuple>

#include "core/protocol/probe_messages.h"
#include "evidence/port_name.h"

namespace starctl {

// Identifies a flow, so that another run can send it again and have it hashed onto the same path.
struct FlowName {
  PortName from;
  PortName to;
  UdpPort source_port = 0;
  UdpPort destination_port = 0;

  auto key() const { return std::tie(from.device, from.port, to.device, to.port, source_port, destination_port); }
  bool operator==(const FlowName& other) const { return key() == other.key(); }

  static void fields(auto& self, auto&& field) {
    field("from", self.from);
    field("to", self.to);
    field("source_port", self.source_port);
    field("destination_port", self.destination_port);
  }
};

}  // namespace starctl
