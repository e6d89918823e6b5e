#include "tests/bench/locate/scenario.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "inventory/design/design.h"

namespace starctl {

namespace {

constexpr std::uint32_t kPacketsOfARow = 500;
constexpr double kShareOfBursts = 0.002;
constexpr double kMicrosForACable = 1.2;

}  // namespace

Inventory generate_preset(const std::string& preset, const std::map<std::string, std::string>& overrides) {
  const auto design = parse_design(preset, preset_text(preset).value_or(""), overrides);
  auto inventory = design ? generate_clos(*design) : design.error();
  if (!inventory) throw std::invalid_argument(inventory.error().message);
  return std::move(*inventory);
}

const Arena& arena_for(FaultKind kind, std::uint32_t seed, bool only_small) {
  static const std::vector<std::pair<std::string, DesignOverrides>> designs = {
      {"clos", {{"servers", "16"}, {"rails", "2"}, {"radix", "8"}}},
      {"clos", {{"servers", "64"}, {"rails", "4"}, {"radix", "32"}, {"spines", "16"}}},
      {"clos", {{"servers", "64"}, {"rails", "2"}, {"radix", "8"}, {"tiers", "3"}}},
      {"clos", {{"servers", "128"}, {"rails", "8"}, {"radix", "64"}}},
      {"clos", {{"servers", "16"}, {"rails", "4"}, {"radix", "16"}, {"spines", "4"}}},
      {"clos", {{"servers", "16"}, {"rails", "2"}, {"radix", "8"}, {"routing", "adaptive"}}}};
  static std::map<std::size_t, Arena> built;
  std::size_t which = only_small ? 0 : seed % 4;
  if (kind == FaultKind::parallel_cables) which = 4;
  if (kind == FaultKind::adaptive) which = 5;
  if (!built.contains(which)) built.try_emplace(which, generate_preset(designs[which].first, designs[which].second));
  return built.at(which);
}

bool is_part(const Inventory& inventory, const Culprit& culprit, const Part& part) {
  if (const auto* device = std::get_if<DeviceId>(&part))
    return culprit.kind == CulpritKind::network_switch && culprit.device == inventory[*device].name;
  const auto ends = ends_of(std::get<CableId>(part));
  return culprit.kind == CulpritKind::link && std::any_of(ends.begin(), ends.end(), [&](PortId end) {
           return inventory.owner(end).name == culprit.device && inventory[end].name == culprit.port;
         });
}

Scenario::Scenario(const Inventory& inventory, const Topology& topology, FaultKind kind, std::uint32_t seed)
    : inventory_(inventory), topology_(topology), kind_(kind), random_(seed) {
  const double usual = between(1e-6, 5e-5);
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    background_.push_back(usual * between(0.3, 3));
    if (topology.has(cable_of(id_at<PortId>(i))) && inventory.owner(id_at<PortId>(i)).is_host())
      host_ports_.push_back(id_at<PortId>(i));
  }
  break_something();
}

double Scenario::between(double least, double most) {
  return std::exp(std::uniform_real_distribution(std::log(least), std::log(most))(random_));
}

CableId Scenario::break_cable(const InjectedFault& fault, bool only_uplinks, bool one_way) {
  while (true) {
    const auto port = id_at<PortId>(random_() % inventory_.port_count());
    if (!topology_.has(cable_of(port)) || (only_uplinks && !inventory_.is_uplink(cable_of(port))) ||
        faults_.contains(port) || faults_.contains(peer_of(port)))
      continue;
    faults_[port] = fault;
    if (!one_way) faults_[peer_of(port)] = fault;
    truth.emplace_back(cable_of(port));
    return cable_of(port);
  }
}

void Scenario::break_switch(const InjectedFault& fault) {
  DeviceId device = inventory_.device_at(id_at<PortId>(random_() % inventory_.port_count()));
  while (inventory_[device].is_host())
    device = inventory_.device_at(id_at<PortId>(random_() % inventory_.port_count()));
  for (const PortId port : inventory_.ports_of(device)) faults_[port] = fault;
  truth.emplace_back(device);
}

void Scenario::break_links_of_a_switch() {
  const InjectedFault fault{between(0.005, 0.2)};
  const PortId first = ends_of(break_cable(fault, true)).at(random_() % 2);
  const auto all = inventory_.ports_of(inventory_.device_at(first));
  std::vector<PortId> others;
  std::copy_if(all.begin(), all.end(), std::back_inserter(others), [&](PortId port) { return port != first; });
  std::shuffle(others.begin(), others.end(), random_);
  others.resize(1 + random_() % 2);
  for (const PortId port : others) {
    faults_[port] = faults_[peer_of(port)] = fault;
    truth.emplace_back(cable_of(port));
  }
}

// Two links from different switches are swapped at a third switch.
void Scenario::swap_cables() {
  const PortId first = ends_of(break_cable({}, true))[1];
  for (const PortId other : topology_.uplinks_of(inventory_.device_at(first))) {
    if (topology_.far_device(other) == topology_.far_device(first) ||
        inventory_.owner(peer_of(other)).role != inventory_.owner(peer_of(first)).role)
      continue;
    moved_ = {{first, other}, {other, first}};
    truth.emplace_back(cable_of(other));
    return;
  }
}

void Scenario::break_something() {
  using enum FaultKind;
  switch (kind_) {
    case healthy:
      break;
    case faint_loss:
      break_cable({between(0.002, 0.005)});
      break;
    case loss:
    case silent_hops:
      break_cable({between(0.005, 0.6)});
      break;
    case dead:
      break_cable({1});
      break;
    case one_way:
      break_cable({between(0.004, 1)}, false, true);
      break;
    case six_at_once:
      for (int i = 0; i < 6; ++i) break_cable({std::min(between(0.004, 2), 1.0)}, false, happens(0.3));
      break;
    case whole_switch:
      break_switch({std::min(between(0.002, 2), 1.0)});
      break;
    case several_links:
      break_links_of_a_switch();
      break;
    case only_large:
      break_cable({std::min(between(0.01, 5), 1.0), true});
      break;
    case black_hole:
      if (happens(0.5)) break_switch({1, false, between(0.05, 0.4)});
      if (truth.empty()) break_cable({1, false, between(0.25, 0.6)});
      break;
    case missing_route:
      break_route();
      break;
    case delay:
      break_cable({.delay = between(5, 2000)});
      break;
    case slow_link:
      break_cable({.delay_for_a_byte = between(0.002, 0.05)});
      break;
    case parallel_cables:
      break_cable({between(0.005, 1)}, true);
      break;
    case miswired:
      swap_cables();
      break;
    case adaptive:
      break_cable({between(0.02, 0.5)});
      break;
    case busy_host:
      for (const PortId port : inventory_.ports_of(inventory_.device_at(host_ports_[random_() % host_ports_.size()])))
        faults_[port] = {.loss = 0.03, .queue = 3000};
      break;
    case congestion:
      break_cable({.loss = happens(0.5) ? between(0.002, 0.03) : 0, .queue = between(50, 1000)}, false, true);
      truth.clear();
  }
}

// A leaf lacks the route to one host elsewhere, or to all under another leaf.
void Scenario::break_route() {
  const PortId to = host_ports_[random_() % host_ports_.size()];
  DeviceId leaf = topology_.far_device(to);
  while (leaf == topology_.far_device(to)) leaf = topology_.far_device(host_ports_[random_() % host_ports_.size()]);
  for (const PortId port : inventory_.ports_of(leaf)) faults_[port] = {.loss = 1, .only_to = topology_.far_device(to)};
  truth.emplace_back(leaf);
}

std::vector<PortId> Scenario::route(PortId from, PortId to) {
  const DeviceId last = topology_.far_device(to);
  std::vector<PortId> arrivals{peer_of(from)};
  for (DeviceId here = topology_.far_device(from); here != last;) {
    const auto uplinks = topology_.uplinks_of(here);
    const PortId uplink = uplinks[random_() % uplinks.size()];
    if (topology_.distance(last, topology_.far_device(uplink)) >= topology_.distance(last, here)) continue;
    arrivals.push_back(peer_of(uplink));
    here = topology_.far_device(uplink);
  }
  arrivals.push_back(to);
  return arrivals;
}

void Scenario::apply_faults(const std::vector<PortId>& arrivals, std::uint32_t bytes, double flow_hash,
                            Delivery& delivery) {
  for (const PortId arrival : arrivals) {
    delivery.survival *= 1 - background_[index_of(arrival)];
    delivery.micros += kMicrosForACable + bytes * 2e-5;
    const auto found = faults_.find(arrival);
    if (found == faults_.end()) continue;
    const InjectedFault& fault = found->second;
    if ((bytes > 1500 || !fault.only_large) && flow_hash <= fault.share_of_flows &&
        (!fault.only_to || fault.only_to == topology_.far_device(arrivals.back())))
      delivery.survival *= 1 - fault.loss;
    delivery.micros +=
        fault.delay + fault.delay_for_a_byte * bytes + fault.queue * std::uniform_real_distribution(0.1, 1.0)(random_);
  }
}

std::string Scenario::path_text(const std::vector<PortId>& arrivals, InventedFlow& flow) {
  std::string text;
  flow.known_arrivals = {arrivals.front(), arrivals.back()};
  for (std::size_t i = 0; i + 1 < arrivals.size() && kind_ != FaultKind::adaptive; ++i) {
    const PortId arrival = moved_.contains(arrivals[i]) ? moved_.at(arrivals[i]) : arrivals[i];
    const std::size_t habit = kind_ == FaultKind::silent_hops ? index_of(inventory_.device_at(arrival)) * 7 % 10 : 9;
    text += i > 0 ? " " : "";
    if (habit < 3) text += "*";
    if (habit >= 3) text += habit < 6 ? inventory_.owner(arrival).name : inventory_.target_of(arrival);
    if (habit >= 6 && i > 0) flow.known_arrivals.push_back(arrival);
  }
  return text;
}

// The reply that times a flow returns by its own path.
void Scenario::add_flow(PortId from, PortId to, std::string& csv) {
  const auto there = route(from, to);
  const auto back = route(to, from);
  InventedFlow& flow = flows.emplace_back(InventedFlow{{}, there.size()});
  const std::string start = fmt::format("{},{},{},{},{},", inventory_.owner(from).name, inventory_[from].name,
                                        inventory_.owner(to).name, inventory_[to].name, 49152 + random_() % 16384);
  const std::string path = path_text(there, flow);
  const double flow_hash = std::uniform_real_distribution(0.0, 1.0)(random_);
  const int ways = kind_ == FaultKind::adaptive ? 50 : 1;
  for (const std::uint32_t bytes : {64U, 4096U}) {
    Delivery delivery;
    std::uint32_t lost = happens(kShareOfBursts) ? 1 + random_() % 4 : 0;
    for (int way = 0; way < ways; ++way) {
      apply_faults(way == 0 ? there : route(from, to), bytes, flow_hash, delivery = {});
      lost += std::binomial_distribution(kPacketsOfARow / ways, 1 - delivery.survival)(random_);
    }
    apply_faults(back, 64, flow_hash, delivery);
    const double micros =
        delivery.micros + std::lognormal_distribution(1.0, 0.2)(random_) + (happens(0.005) ? between(5, 500) : 0);
    lost = std::min(lost, kPacketsOfARow);
    flow.has_lost = flow.has_lost || lost > 0;
    csv += fmt::format("{}{},{},{},{},{}\n", start, bytes, kPacketsOfARow, lost,
                       lost == kPacketsOfARow ? "" : decimal(micros, 1), path);
  }
}

std::string Scenario::records(std::size_t flows_from_a_port, std::size_t most_rows) {
  std::string csv = "src,src_port,dst,dst_port,flow,bytes,sent,lost,rtt_us,path\n";
  for (std::size_t turn = 0; turn < flows_from_a_port && 2 * flows.size() < most_rows; ++turn) {
    auto partners = host_ports_;
    std::shuffle(partners.begin(), partners.end(), random_);
    for (std::size_t i = 0; i < partners.size() && 2 * flows.size() < most_rows; ++i) {
      if (inventory_.device_at(host_ports_[i]) != inventory_.device_at(partners[i]))
        add_flow(host_ports_[i], partners[i], csv);
    }
  }
  return csv;
}

}  // namespace starctl
