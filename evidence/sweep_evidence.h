#pragma once

#include <map>

#include "evidence/record.h"

namespace starctl {

// A sweep's records, with port names resolved to ids.

struct TracedFlow {
  PortId from{};
  PortId to{};
  Traced trace;
  ProbeTransport carrier = ProbeTransport::udp;
  std::vector<PortId> forwarded{};
  std::uint32_t round = 0;                       // the first round that was sent after it was traced
  std::vector<std::optional<PortId>> entries{};  // its ingress port at each switch, if lookups or counters showed it
  PathMethod method = PathMethod::trace;
  bool has_unknown_member = false;          // an end is a bond, and `from` or `to` may name the wrong member of it
  std::optional<std::uint32_t> moved_in{};  // the round from which its path is not known
  UdpPort source_port = 0;                  // as requested; `trace` has the port really used
  UdpPort destination_port = 0;
  std::size_t planned_hops = 0;  // 0 where it is not known
};

// The counters of a switch's ports at one time.
struct TrafficReading {
  using Counters = std::array<std::optional<std::uint64_t>, enum_names(LinkCounter{}).size()>;

  std::uint32_t rounds_sent = 0;
  Micros clock{};
  Millis lag{};  // how old the ASIC's counters can be
  std::map<PortId, Counters> ports{};
};

// A range of adjacent prefixes that have the same length and the same route.
struct RouteRange {
  std::string table;
  IpAddress first;
  IpAddress last;
  std::uint8_t length = 0;  // of each prefix; 0 for a default route
  bool forwards = true;
  std::string interface {};  // empty if there are several
};

struct ProbeAddress {
  std::string interface;
  IpAddress address;
};

struct SweepEvidence {
  std::map<PortId, std::string> ports;  // host ports that were set up for probes: empty, or why that failed
  std::map<FlowId, TracedFlow> flows;
  std::vector<CountRecord> counts;
  std::map<PortId, AgentError> without_verbs;
  std::map<PortId, ProbeAddress> addresses;
  std::map<DeviceId, std::vector<TrafficReading>> traffic;  // oldest first
  std::map<DeviceId, std::vector<RouteRange>> route_tables;
  std::optional<SweepSummary> summary;
  std::vector<FlowName> earlier_failures;
};

FlowName name_flow(const Inventory& inventory, const TracedFlow& flow);

// Returns the flows that failed in earlier runs and were sent and counted again in this one.
std::vector<FlowName> flows_probed_again(const Inventory& inventory, const SweepEvidence& sweep);

// The host's ports that send from the same interface as this one, itself included: more than one in a bond.
std::vector<PortId> bond_members_of(const Inventory& inventory, const SweepEvidence& sweep, PortId port);

// How much a port's counter rose between two readings. Empty if a reading lacks it, or it was reset.
std::optional<std::uint64_t> rise_between(const TrafficReading& before, const TrafficReading& after, PortId port,
                                          LinkCounter which);

// A switch's counter readings before and after one round of probes.
struct TrafficWindow {
  const TrafficReading* before;
  const TrafficReading* after;

  std::optional<std::uint64_t> rise(PortId port, LinkCounter which) const {
    return rise_between(*before, *after, port, which);
  }
  double seconds() const { return std::chrono::duration<double>(after->clock - before->clock).count(); }
};
std::optional<TrafficWindow> traffic_around(const SweepEvidence& sweep, DeviceId device, std::uint32_t round);

}  // namespace starctl
