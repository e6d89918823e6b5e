#pragma once

#include <set>
#include <string>
#include <vector>

#include "checks/fabric/sweep_view.h"

namespace starctl::checks {

constexpr std::string_view kLossySwitchRemedy = "Drain the switch, then read its drop counters and its log.";
constexpr std::string_view kLossyHostRemedy =
    "Look at its load, firewall, rate limits and drop counters before touching its cables.";

// The cables that the sweep had to measure. The others in scope are skipped here, each with its reason.
std::vector<CableId> swept_cables(const SweepView& cluster, Findings& findings);

// The flows whose trace was answered, or of which any packet was counted. A trace alone may be lost while the flow's
// neighbours are resolved.
std::set<FlowId> arrived_flows(const SweepEvidence& sweep);

std::string describe(const Inventory& inventory, const Part& part);
std::string describe(const PacketTally& tally);

// "lost 41 of 4,000 packets (1%)", with the direction and size where only one is harmed.
std::string describe_loss(const Inventory& inventory, const LocatedFault& fault);

std::string describe_destination(const Inventory& inventory, const LocatedFault& fault);  // of one with `only_to`
// These two complete a sentence that starts with the part's name.
std::string describe(const Inventory& inventory, const MissingRoute& missing);
std::string describe(const LocatedDisorder& disorder);
std::string_view remedy_for(const MissingRoute& missing);
std::string describe_delay(const LocatedDelay& delay);

// For a live sweep and for recorded probes.
void report_loss(const Inventory& inventory, const LocatedFault& fault, Ratio max_loss, Findings& findings);
void report_delay(const Inventory& inventory, const LocatedDelay& delay, Findings& findings);
void report_miswiring(const Inventory& inventory, const Miswiring& wrong, Findings& findings);

}  // namespace starctl::checks
