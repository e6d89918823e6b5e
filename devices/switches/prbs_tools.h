#pragma once

#include <string>

#include "evidence/fabric_view.h"

namespace starctl {

// How one port is put into test mode, read, and brought back.
struct PrbsCommands {
  DeviceId runner{};  // its own device; or, for a switch that is reached in band, the host that scanned
  std::string start;
  std::string tune;  // blank where the tool has no such step
  std::string clear;
  std::string read;
  std::string stop;
  std::string trial{};  // changes nothing, and shows that the tool reaches the port; blank where that is known
};

// The error says why the port has none.
Result<PrbsCommands> prbs_commands(const Inventory& inventory, const FabricView& view, PortId port, Speed speed,
                                   int lanes);

}  // namespace starctl
