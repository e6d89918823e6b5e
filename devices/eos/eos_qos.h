#pragma once

#include "devices/eos/running_config.h"
#include "evidence/link_facts.h"

namespace starctl {

// Only the lines of a running configuration that `eos_port_qos` needs. None of them has a secret.
std::string eos_qos_lines(std::string_view running_config);

PortQos eos_port_qos(const EosSection& config, const std::string& port);

// The switch's traffic class for a DSCP value, on a port that trusts DSCP.
std::uint8_t eos_traffic_class(const EosSection& config, Dscp dscp);
std::uint8_t eos_default_traffic_class(Dscp dscp);

// The port's own statements, followed by those of its QoS profile.
EosSection with_qos_profile(const EosSection& config, const std::string& port);
bool trusts_dscp(const EosSection& port, bool is_routed);
// The queue's ECN statement after `random-detect ecn minimum-threshold`, if it has one.
std::optional<std::string> ecn_thresholds_of(const EosSection& port, std::uint64_t queue);

constexpr const char* kEosWatchdogTimeout = "priority-flow-control pause watchdog default timeout";

}  // namespace starctl
