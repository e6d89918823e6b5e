#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "core/protocol/probe_messages.h"
#include "inventory/inventory.h"

// The results of a sweep, which sends traced probe flows across every cable in both directions.
namespace starctl {

struct PacketTally {
  std::uint64_t sent = 0;
  std::uint64_t lost = 0;

  PacketTally& operator+=(const PacketTally& other) {
    sent += other.sent;
    lost += other.lost;
    return *this;
  }
  friend PacketTally operator+(PacketTally a, const PacketTally& b) { return a += b; }
  Ratio loss() const { return {sent == 0 ? 0 : static_cast<double>(lost) / static_cast<double>(sent)}; }
};

// Packets known to have been sent over one direction of a cable.
struct DirectionTally {
  PacketTally small;
  PacketTally large;

  PacketTally both() const { return small + large; }
};

struct SweepSettings {
  std::uint32_t packets = 2000;  // over each direction of each cable, half small and half of full size
  std::uint32_t packets_per_second = 10'000;
  Ratio max_loss{0.001};
  std::optional<Millis> probe_for{};  // keep probing this long, or until an intermittent fault is found
};

using Part = std::variant<CableId, DeviceId>;

struct Suspect {
  Part part;
  double probability = 0;
};

// The result of testing a suspect: new flows across it should lose packets, and flows around it should not.
enum class Prediction : std::uint8_t { untested, held, failed };

struct LocatedFault {
  Suspect suspect;
  std::vector<Suspect> alternatives{};
  std::optional<PortId> only_towards{};  // set if only the direction towards this port loses packets
  std::optional<DeviceId> only_to{};     // the host or leaf to which a faulty switch has no working route
  bool is_selective = false;             // it drops some flows, and forwards the others
  bool only_large = false;
  std::size_t flows = 0;
  std::size_t lossy_flows = 0;
  PacketTally affected{};            // packets of the direction and size that it affects
  PacketTally unaffected{};          // its other packets
  PacketTally beside{};              // packets that share another cable with its flows but avoid every fault
  bool reprobed = false;             // probed again after its first loss
  bool confirmed = false;            // it lost packets again when it was reprobed
  bool uneven = false;               // it drops only part of some flows, as bursts of congestion do
  bool is_queued = false;            // a queue there dropped as many, or the lossy flows are also late or ECN-marked
  std::uint64_t counted_errors = 0;  // set if its ports' error counters located it, and not the flows' paths
  std::optional<PortId> only_to_port{};  // where `only_to` is a host whose other ports are reached
  Prediction prediction = Prediction::untested;
  std::size_t new_lossy_flows = 0;  // flows that had lost nothing before it became a suspect
  std::optional<Part> only_with{};  // its flows lose packets only if they also cross this part
  bool may_be_a_queue = false;      // the loss has the shape of congestion, and the queue's counters were not read
  bool may_be_a_route = false;      // one direction loses everything, and the sender's routes were not read
  bool is_ambiguous = false;        // an alternative would affect the same flows, so more flows cannot decide
  std::vector<FlowId> failed_flows{};
};

struct LocatedDelay {
  Suspect suspect;
  std::vector<Suspect> alternatives{};
  Nanos added{};
  std::size_t flows = 0;
  std::size_t late_flows = 0;
  bool is_steady = false;        // the delay is nearly constant, unlike that of a queue
  bool grows_with_size = false;  // as on a slow link
  bool reprobed = false;
  bool confirmed = false;
};

// A switch's queue that was full, or nearly, while probes were sent.
struct Congestion {
  PortId port{};  // the egress port
  std::uint64_t drops = 0;
  std::uint64_t ecn_marks = 0;
  std::uint64_t pauses = 0;
  Speed rate{};                // its highest sending rate
  std::optional<Ratio> use{};  // of the port's speed
  PacketTally probes{};        // in the rounds whose loss it explains
  std::uint32_t lossy_rounds = 0;
  std::vector<PortId> senders{};  // the host ports that sent most meanwhile, the busiest first
};

// A switch or host that has no route to some host ports.
struct MissingRoute {
  DeviceId device{};
  std::vector<PortId> destinations{};
  std::optional<PortId> source{};  // for a host: the port that lacks the route
  bool is_unannounced = false;     // the destinations' leaf has the routes, but does not announce them
  std::size_t dead_flows = 0;      // 0 if traffic goes around the device
  std::size_t surely_through = 0;  // how many of `dead_flows` are known to reach the device
  std::vector<FlowId> failed_flows{};
};

enum class Disorder : std::uint8_t { reordering, duplication, lateness };

struct LocatedDisorder {
  Disorder kind = Disorder::reordering;
  Suspect suspect;
  std::vector<Suspect> alternatives{};
  std::uint64_t packets = 0;
  std::uint64_t affected = 0;
  bool reprobed = false;
};

// A port that traces show to be cabled differently from the plan.
struct Miswiring {
  PortId port{};
  DeviceId observed_device{};
  std::optional<PortId> observed_port{};
};

// What the two ports of an inter-switch link counted in one direction. It is used where no flow has a known path.
struct CountedTraffic {
  std::uint64_t bytes = 0;
  std::uint64_t errors = 0;
};

struct CableMeasurement {
  std::array<DirectionTally, 2> all{};    // by the end where the packets arrive
  std::array<DirectionTally, 2> clear{};  // only the flows that cross no located fault
  std::string untested{};                 // why the cable need not be tested
  Error obstacle{};                       // why it was not measured, if it was not
  std::optional<std::array<CountedTraffic, 2>> counted{};
  bool may_have_lost = false;  // flows that may have crossed it lose more than is allowed
};

struct FabricFacts {
  SweepSettings settings;
  std::vector<CableMeasurement> cables;  // by CableId
  std::vector<LocatedFault> faults{};
  std::map<CableId, Miswiring> miswirings{};
  std::map<PortId, std::string> strays{};  // by source port: a traced path that the plan does not have
  std::map<PlaneId, bool> rails_joined{};  // where flows between rails were tried: whether any arrived
  std::vector<LocatedDelay> delays{};
  std::vector<Congestion> congestion{};  // the worst first
  std::vector<MissingRoute> missing_routes{};
  std::set<DeviceId> routes_checked{};  // switches whose tables were read, and agree with what was forwarded
  std::vector<LocatedDisorder> disorders{};
  std::map<CableId, std::vector<FlowId>> unexplained_dead_flows{};  // those that cross no located fault
  std::optional<Ratio> busiest_port{};                              // its utilisation, if counters were read

  const DirectionTally& towards(PortId port) const { return cables[index_of(cable_of(port))].all[index_of(port) % 2]; }
  const DirectionTally& clear_towards(PortId port) const {
    return cables[index_of(cable_of(port))].clear[index_of(port) % 2];
  }
  bool enough(const DirectionTally& tally) const {  // whether enough probes of both sizes were sent
    return std::min(tally.small.sent, tally.large.sent) >= settings.packets / 2;
  }
  // Under adaptive routing, probes spread unevenly, so port counters decide coverage. A link is covered once it has
  // carried `settings.packets` times this many bytes in each direction.
  static constexpr std::uint64_t kBytesForAPacket = 256;
  bool is_counted(CableId cable) const {
    const auto& counted = cables[index_of(cable)].counted;
    return counted && std::min((*counted)[0].bytes, (*counted)[1].bytes) >= kBytesForAPacket * settings.packets;
  }
  bool covered(CableId cable) const {
    return is_counted(cable) || (enough(towards(ends_of(cable)[0])) && enough(towards(ends_of(cable)[1])));
  }
  bool has_confirmed_fault_on(CableId cable) const {  // whether a confirmed fault is on this cable
    return std::ranges::any_of(faults,
                               [&](const auto& fault) { return fault.confirmed && fault.suspect.part == Part(cable); });
  }
  bool too_lossy(const DirectionTally& tally) const {
    return std::max(tally.small.loss(), tally.large.loss()) > settings.max_loss;
  }
};

}  // namespace starctl
