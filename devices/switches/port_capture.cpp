#include "devices/switches/port_capture.h"

#include <algorithm>

#include "core/text.h"
#include "devices/linux/linux_ports.h"
#include "devices/linux/lldp.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"
#include "devices/switches/switch_os.h"
#include "inventory/spelling.h"

namespace starctl {
namespace {

Result<PortTable> ports_captured(const Device& device, const PortCapture& capture) {
  if (capture.error) return *capture.error;
  if (device.is_host()) return host_ports(capture.items);
  const SwitchOs& os = switch_os(device.os);
  // The capture does not say which reader took it, but its items are named after the reader's requests.
  if (os.api && (!os.shell || find_item(capture.items, os.api->requests(capture.read_kind).front()) != nullptr))
    return os.api->parse(capture.items);
  return os.shell ? os.shell->parse(capture.items, capture.read_kind) : os.unsupported(SwitchCapability::port_reading);
}

Micros time_of(const PortCapture& capture) {
  const auto clock = output_of(capture.items, "clock");
  const auto micros = clock ? leading_count(*clock) : std::nullopt;
  // A `date` without %N prints seconds, which are too coarse. Only a time in microseconds since 1970 is above 1e15.
  return micros > 1'000'000'000'000'000U ? Micros(micros.value_or(0)) : capture.answered;
}

void list_interfaces(const Inventory& inventory, DeviceId device, const PortTable& table, DeviceFacts& facts) {
  std::vector<PortSpellings> spellings;
  facts.interfaces = std::vector<Interface>();
  for (const LinkPort& port : table.ports) {
    facts.interfaces->push_back({.name = port.name,
                                 .state = port.state,
                                 .speed = port.speed,
                                 .mtu = port.mtu,
                                 .addresses = port.addresses,
                                 .ipv6_addresses = port.ipv6_addresses});
    spellings.push_back({port.name, {&port.alias, port.alias.empty() ? 0U : 1U}});
  }
  const auto planned = inventory.ports_of(device);
  std::vector<std::string_view> wanted;
  for (const PortId port : planned) wanted.emplace_back(inventory[device].local_name(inventory[port].name));
  const auto matches = match_ports(wanted, spellings);
  for (std::size_t i = 0; i < planned.size(); ++i) {
    if (const auto match = matches[i]; match && spellings[*match].name != wanted[i])
      facts.interface_of[inventory[planned[i]].name] = spellings[*match].name;
  }
}

// The flap counter is not in the cache, so it does not show that the cache was refreshed.
bool has_moved(const LinkPort& port) {
  return std::ranges::any_of(
      port.counters, [](const auto& each) { return each.first != LinkCounter::flaps && each.second.rise != 0U; });
}

// Sets how much each counter rose. If the switch's counter cache was not refreshed, the interval keeps its old start.
void add_rises_since(const PortTable& earlier, PortTable& table) {
  const Micros start = earlier.still_since.value_or(earlier.clock);
  for (LinkPort& port : table.ports) {
    if (const LinkPort* before = earlier.find(port.name)) add_rises(*before, table.clock - start, port);
  }
  const auto is_counted = [](const LinkPort& port) {
    return port.state == LinkState::up && port.counter(LinkCounter::sent_bytes) != nullptr;
  };
  if (!table.counters_are_cached || std::ranges::none_of(table.ports, is_counted) ||
      std::ranges::any_of(table.ports, has_moved))
    return;
  table.still_since = start;
  if (table.clock - start < kLongestSilence) return;
  for (LinkPort& port : table.ports) port.standstill = Standstill::whole_switch;
}

}  // namespace

void read_port_capture(const Inventory& inventory, DeviceId device, const PortCapture& capture, DeviceFacts& facts) {
  auto table = ports_captured(inventory[device], capture);
  if (capture.read_kind == ReadKind::login) {
    if (table) list_interfaces(inventory, device, *table, facts);
    if (!table) facts.interfaces = table.error();
    facts.answers_from_ingress = answers_from_ingress(capture.items);
    return;
  }
  if (capture.read_kind == ReadKind::health && !inventory[device].is_host() && !capture.error) {
    if (const auto& hardware = switch_os(inventory[device].os).hardware)
      facts.switch_hardware = hardware->parse(capture.items);
  }
  Fact<PortTable>& kept = facts.readings[capture.read_kind];
  if (table) {
    table->clock = time_of(capture);
    if (kept) add_rises_since(*kept, *table);
  }
  kept = std::move(table);
}

std::optional<TrafficReading> read_traffic_capture(const Inventory& inventory, DeviceId device,
                                                   const PortCapture& capture, const DeviceFacts& facts) {
  const auto table = ports_captured(inventory[device], capture);
  if (!table) return std::nullopt;
  const SwitchOs& os = switch_os(inventory[device].os);
  TrafficReading reading{capture.rounds_sent, time_of(capture)};
  for (const PortId id : inventory.ports_of(device)) {
    const Interface* interface = find_interface(inventory, id, facts);
    const LinkPort* port = interface != nullptr ? table->find(interface->name) : nullptr;
    if (port == nullptr) continue;
    if (!port->is_virtual || !os.has_instant_virtual_ports) reading.lag = std::max(reading.lag, os.counter_lag);
    for (const auto& [which, counter] : port->counters) reading.ports[id].at(index_of(which)) = counter.total;
  }
  return reading;
}

void read_heard_frames(const HeardFrames& heard, DeviceFacts& facts) {
  const auto output = output_of(heard.item);
  if (!output) {
    for (const auto& interface : heard.interfaces) facts.heard.insert_or_assign(interface, output.error());
    return;
  }
  for (const auto line : split_lines(*output)) {
    if (const auto words = split_words(line); words.size() == 2)
      facts.heard.insert_or_assign(std::string(words[0]), neighbour_in_frame(words[1]));
  }
}

}  // namespace starctl
