#pragma once

#include <random>
#include <string>
#include <vector>

#include "diagnose/verdict.h"
#include "evidence/fabric_facts.h"
#include "inventory/topology.h"

// Invented probe records with known faults, for the benchmark and the tests of fault location.
namespace starctl {

enum class FaultKind : std::uint8_t {
  healthy,
  faint_loss,
  loss,
  dead,
  one_way,
  six_at_once,
  whole_switch,
  several_links,
  only_large,
  black_hole,
  missing_route,
  delay,
  slow_link,
  silent_hops,
  parallel_cables,
  miswired,
  adaptive,
  busy_host,
  congestion
};
constexpr auto enum_names(FaultKind /*tag*/) {
  return names("healthy", "faint_loss", "loss", "dead", "one_way", "six_at_once", "whole_switch", "several_links",
               "only_large", "black_hole", "missing_route", "delay", "slow_link", "silent_hops", "parallel_cables",
               "miswired", "adaptive", "busy_host", "congestion");
}

struct InventedFlow {
  std::vector<PortId> known_arrivals;  // those that its row names
  std::size_t length = 0;
  bool has_lost = false;
};

// A fabric whose cables each lose a little, at their own rate, and whose flows now and then lose a burst.
class Scenario {
 public:
  Scenario(const Inventory& inventory, const Topology& topology, FaultKind kind, std::uint32_t seed);

  // Each host port starts this many flows, and each flow is recorded in two packet sizes.
  std::string records(std::size_t flows_from_a_port, std::size_t most_rows = SIZE_MAX);

  std::vector<Part> truth;  // what a verdict should name
  std::vector<InventedFlow> flows;

 private:
  struct InjectedFault {
    double loss = 0;
    bool only_large = false;
    double share_of_flows = 1;
    std::optional<DeviceId> only_to{};
    double delay = 0;
    double delay_for_a_byte = 0;
    double queue = 0;  // the longest wait in it
  };
  struct Delivery {
    double survival = 1;
    double micros = 0;
  };

  void break_something();
  void break_switch(const InjectedFault& fault);
  void break_links_of_a_switch();
  void swap_cables();
  void break_route();
  CableId break_cable(const InjectedFault& fault, bool only_uplinks = false, bool one_way = false);
  double between(double least, double most);  // log-uniform
  bool happens(double chance) { return std::bernoulli_distribution(chance)(random_); }

  std::vector<PortId> route(PortId from, PortId to);
  void apply_faults(const std::vector<PortId>& arrivals, std::uint32_t bytes, double flow_hash, Delivery& delivery);
  std::string path_text(const std::vector<PortId>& arrivals, InventedFlow& flow);
  void add_flow(PortId from, PortId to, std::string& csv);

  const Inventory& inventory_;
  const Topology& topology_;
  FaultKind kind_;
  std::mt19937 random_;
  std::vector<PortId> host_ports_;
  std::vector<double> background_;
  std::map<PortId, InjectedFault> faults_;  // by the port where packets arrive
  std::map<PortId, PortId> moved_;
};

// One of the generated designs that suits the kind.
struct Arena {
  explicit Arena(Inventory plan) : inventory(std::move(plan)), topology(inventory, PlaneId{}) {}
  Inventory inventory;
  Topology topology;
};
const Arena& arena_for(FaultKind kind, std::uint32_t seed, bool only_small = false);
Inventory generate_preset(const std::string& preset, const std::map<std::string, std::string>& overrides = {});

// Whether a verdict's culprit is that part.
bool is_part(const Inventory& inventory, const Culprit& culprit, const Part& part);

}  // namespace starctl
