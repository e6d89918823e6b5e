#pragma once

#include <string>

#include "evidence/fabric_view.h"

namespace starctl {

// The commands for a PRBS (bit error) test of one port: they enter test mode, read the errors, and leave test mode.
struct PrbsCommands {
  DeviceId runner{};  // the port's device, or the scanning host for a switch that is reached in band
  std::string start;
  std::string tune;  // empty if the tool has no such step
  std::string clear;
  std::string read;
  std::string stop;
  std::string trial{};  // checks that the tool reaches the port, and changes nothing; may be empty
};

// A port that was read, and that is to be tested.
struct PrbsPort {
  const Inventory& inventory;
  const FabricView& view;
  PortId id{};
  Speed speed;
  int lanes = 0;
};

// For NVIDIA's adapters and switches.
Result<PrbsCommands> mlxlink_prbs(const PrbsPort& port);

// Uses the tool that the inventory names, or else that of the switch's OS. The error says why the port has no PRBS.
Result<PrbsCommands> prbs_commands(const Inventory& inventory, const FabricView& view, PortId port, Speed speed,
                                   int lanes);

}  // namespace starctl
