#pragma once

#include "core/protocol/load_messages.h"
#include "probes/planning/job.h"

// Lists the flows of a job's collective, and spreads them evenly over the fabric's paths.
namespace starctl::planner {

struct Passage {
  PortId arrival{};  // the receiving port of a cable on the route
  float share = 1;   // below 1 if the trace leaves several cables possible
};

struct Route {
  std::uint16_t source_port = 0;
  std::vector<Passage> passages{};  // from the source on
};

struct Flow {
  PortId from{};
  PortId to{};
  std::uint32_t phase = 0;      // the flows of one phase run at once, each at its port's full speed
  std::vector<Route> routes{};  // the first is what a job gets without a plan
  std::size_t chosen = 0;
  bool is_kept = false;  // from an earlier plan, so it moves only for a gain

  bool is_local(const Inventory& inventory) const {
    return inventory.device_at(peer_of(from)) == inventory.device_at(peer_of(to));
  }
};

// The flows on each rail: to the next host of the ring, or for an all-to-all to every other host in turn.
std::vector<Flow> flows_of(const Inventory& inventory, const Job& job, const std::vector<DeviceId>& hosts,
                           Collective collective);

// Other traffic, as a share of each cable's speed, by the port where it arrives.
using Background = std::map<PortId, double>;

// Chooses routes that make the load even, in each phase and over all of them.
void balance(const Inventory& inventory, std::vector<Flow>& flows, const Background& background);

struct LoadFigures {
  double uplink_stddev = 0;  // stddev / mean of the load on the sending leaves' uplinks
  double slowdown = 1;       // 1 means no congestion; each phase is as slow as its busiest cable
};

enum class Routes : std::uint8_t { by_chance, chosen };
LoadFigures load_of(const Inventory& inventory, const Job& job, const std::vector<Flow>& flows, Routes routes,
                    const Background& background = {});

// In bits a second. If the plan gives no speeds, all cables are assumed to be equal.
double speed_at(const Inventory& inventory, PortId port);

}  // namespace starctl::planner
