#pragma once

#include "evidence/device_facts.h"
#include "evidence/record.h"
#include "evidence/sweep_evidence.h"

namespace starctl {

// Turns a look at a device's ports into its facts, by whichever driver took it.
void read_port_capture(const Inventory& inventory, DeviceId device, const PortCapture& capture, DeviceFacts& facts);

// Of a look at a switch's traffic. Empty where it could not be read.
std::optional<TrafficReading> read_traffic_capture(const Inventory& inventory, DeviceId device,
                                                   const PortCapture& capture, const DeviceFacts& facts);

void read_heard_frames(const HeardFrames& heard, DeviceFacts& facts);

}  // namespace starctl
