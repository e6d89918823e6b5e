#pragma once

#include <set>
#include <string>
#include <vector>

#include "checks/fabric/sweep_view.h"

namespace starctl::checks {

constexpr std::string_view kLossySwitchRemedy = "Drain the switch, then read its drop counters and its log.";
constexpr std::string_view kLossyHostRemedy =
    "Check the host's load, firewall, rate limits and drop counters before touching its cables.";

// The selected cables that the sweep had to probe. Reports a skip, with its reason, for each other selected cable.
std::vector<CableId> swept_cables(const SweepView& cluster, Findings& findings);

// The flows whose trace was answered or that delivered any packet. A trace can be lost during neighbour resolution.
std::set<FlowId> arrived_flows(const SweepEvidence& sweep);

std::string describe(const Inventory& inventory, const Part& part);
std::string describe(const PacketTally& tally);

// "lost 41 of 4,000 packets (1%)", with the direction and packet size if only one is affected.
std::string describe_loss(const Inventory& inventory, const LocatedFault& fault);

std::string describe_destination(const Inventory& inventory, const LocatedFault& fault);  // needs `only_to`
// These two `describe` functions return text such as "has no route to ...", to follow the part's name.
std::string describe(const Inventory& inventory, const MissingRoute& missing);
std::string describe(const LocatedDisorder& disorder);
std::string_view remedy_for(const MissingRoute& missing);
std::string describe_delay(const LocatedDelay& delay);

// These report the results of both a live sweep and recorded probes.
// Describes the suspect, and then each of its alternatives.
std::vector<std::string> describe_each(const Inventory& inventory, const Suspect& suspect,
                                       const std::vector<Suspect>& alternatives);

void report_loss(const Inventory& inventory, const LocatedFault& fault, Ratio max_loss, Findings& findings);
void report_delay(const Inventory& inventory, const LocatedDelay& delay, Findings& findings);
void report_miswiring(const Inventory& inventory, const Miswiring& wrong, Findings& findings);

}  // namespace starctl::checks
