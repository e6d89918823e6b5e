#pragma once

#include "evidence/device_facts.h"
#include "evidence/record.h"
#include "evidence/sweep_evidence.h"

namespace starctl {

// Parses a reading of a device's ports into its facts.
void read_port_capture(const Inventory& inventory, DeviceId device, const PortCapture& capture, DeviceFacts& facts);

// Parses a reading of a switch's traffic counters. Empty if the switch could not be read.
std::optional<TrafficReading> read_traffic_capture(const Inventory& inventory, DeviceId device,
                                                   const PortCapture& capture, const DeviceFacts& facts);

void read_heard_frames(const HeardFrames& heard, DeviceFacts& facts);  // parses LLDP frames that a host received

}  // namespace starctl
