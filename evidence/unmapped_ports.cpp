#include "evidence/unmapped_ports.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/text.h"
#include "inventory/cabling/name_clues.h"
#include "inventory/spelling.h"

namespace starctl {
namespace {

struct FreePort {
  const Interface* interface = nullptr;
  const RdmaPort* rdma = nullptr;
  std::string slot{};

  const std::string& map_value() const {
    return interface->pci_address.empty() ? interface->name : interface->pci_address;
  }
  std::string text() const {
    const std::string place = (slot.empty() ? "" : fmt::format("slot {}, ", slot)) + interface->pci_address;
    return place.empty() ? interface->name : fmt::format("{} ({})", interface->name, place);
  }
};

using FreePorts = std::vector<FreePort>;

// The host's physical ports that no planned port refers to, in the order of their PCI addresses.
FreePorts free_ports(const Inventory& inventory, PortId port, const DeviceFacts& facts) {
  std::set<const Interface*> taken;
  for (const PortId each : inventory.ports_of(inventory[port].device))
    taken.insert(find_interface(inventory, each, facts));
  const bool wants_rdma_device = inventory.plane_of(port).transport == Transport::infiniband;
  FreePorts ports;
  for (const Interface& interface : *facts.interfaces) {
    if (interface.is_rdma_device != wants_rdma_device || taken.contains(&interface) || !interface.parent.empty())
      continue;
    FreePort free{&interface};
    for (const RdmaPort& each : facts.rdma.or_empty()) {
      if ((wants_rdma_device ? each.device : each.interface) == interface.name) free.rdma = &each;
    }
    for (const auto& [slot, address] : facts.slots) {
      if (!address.empty() && interface.pci_address.starts_with(address)) free.slot = slot;
    }
    const bool is_physical = free.rdma != nullptr ? !free.rdma->is_virtual_function : !interface.pci_address.empty();
    if (is_physical) ports.push_back(std::move(free));
  }
  std::ranges::sort(ports, [](const FreePort& a, const FreePort& b) {
    const auto &left = *a.interface, &right = *b.interface;
    return left.pci_address == right.pci_address ? natural_less(left.name, right.name)
                                                 : left.pci_address < right.pci_address;
  });
  return ports;
}

std::vector<std::size_t> numbers_of_port(std::string name) {
  std::ranges::replace_if(
      name, [](char letter) { return !is_digit(letter); }, ' ');
  std::vector<std::size_t> numbers;
  for (const auto word : split_words(name)) numbers.push_back(parse_number<std::size_t>(word).value_or(0));
  return numbers;
}

using Proposal = std::vector<const FreePort*>;  // for each of the sheet's names; empty if there is none

// For names such as "Slot 4 P1", "pcie-slot4/1" and "4/1".
Proposal by_slot(const std::vector<std::string>& names, const FreePorts& ports) {
  const bool counts_from_zero = std::ranges::any_of(names, [](const auto& name) {
    const auto numbers = numbers_of_port(name);
    return numbers.size() == 2 && numbers[1] == 0;
  });
  Proposal proposal;
  for (const std::string& name : names) {
    const auto numbers = numbers_of_port(name);
    if (numbers.empty() || numbers.size() > 2 || (!contains(lowercase(name), "slot") && name_pattern(name) != "#/#"))
      return {};
    Proposal on_card;
    for (const FreePort& port : ports) {
      if (numbers_of_port(port.slot) == std::vector{numbers[0]}) on_card.push_back(&port);
    }
    const std::size_t index = numbers.size() == 2 ? numbers[1] - (counts_from_zero ? 0 : 1) : 0;
    if (index >= on_card.size()) return {};
    proposal.push_back(on_card[index]);
  }
  return proposal;
}

// Leaves out the ports that are unlike those the sheet means, while enough remain.
Proposal likely_ports(const FreePorts& ports, std::size_t needed, bool needs_rdma, std::optional<Speed> speed) {
  Proposal likely;
  for (const FreePort& port : ports) likely.push_back(&port);
  const auto keep = [&](const auto& fits) {
    if (static_cast<std::size_t>(std::ranges::count_if(likely, fits)) >= needed)
      std::erase_if(likely, std::not_fn(fits));
  };
  keep([&](const FreePort* port) { return !needs_rdma || port->rdma != nullptr; });
  // A port without a link has no speed, and must keep its place in the order.
  keep([&](const FreePort* port) {
    return !speed || port->interface->state != LinkState::up || port->interface->speed == speed;
  });
  const auto board_of = [](const FreePort* port) {
    return port->rdma != nullptr ? port->rdma->model + port->rdma->board : "";
  };
  std::map<std::string, std::size_t> boards;
  for (const FreePort* port : likely) ++boards[board_of(port)];
  const auto have_the_count = std::ranges::count(boards, needed, &decltype(boards)::value_type::second);
  keep([&](const FreePort* port) { return have_the_count != 1 || boards.at(board_of(port)) == needed; });
  return likely;
}

// For names that count the ports, such as CX7-1 to CX7-8.
Proposal in_order(const std::vector<std::string>& names, Proposal likely) {
  const bool has_slots = std::ranges::any_of(names, [](const auto& name) { return contains(lowercase(name), "slot"); });
  if (has_slots && std::ranges::any_of(likely, [](const FreePort* port) { return !port->slot.empty(); })) return {};
  if (likely.size() == names.size()) return likely;
  const auto number_of = [](const std::string& name) {
    const auto numbers = numbers_of_port(name);
    return numbers.empty() ? SIZE_MAX : numbers.back();
  };
  const std::size_t first = number_of(names.front()) == 0 ? 0 : 1;
  Proposal proposal;
  for (const std::string& name : names) {
    const std::size_t index = number_of(name) - first;
    if (has_slots || index >= likely.size() || std::ranges::count(proposal, likely[index]) > 0) return {};
    proposal.push_back(likely[index]);
  }
  return proposal;
}

}  // namespace

std::optional<Error> explain_unmapped_ports(const Inventory& inventory, PortId port, const DeviceFacts& facts) {
  const Device& host = inventory.owner(port);
  if (!host.is_host() || !facts.interfaces) return std::nullopt;
  std::set<std::string> interface_patterns;
  for (const Interface& interface : *facts.interfaces) {
    if (interface.is_rdma_device == (inventory.plane_of(port).transport == Transport::infiniband))
      interface_patterns.insert(name_pattern(port_key(interface.name)));
  }
  std::vector<std::string> names;
  for (const PortId each : inventory.ports_of(inventory[port].device)) {
    const std::string& name = inventory[each].name;
    if (&inventory.plane_of(each) == &inventory.plane_of(port) && !host.port_map.contains(name) &&
        find_interface(inventory, each, facts) == nullptr && !interface_patterns.contains(name_pattern(port_key(name))))
      names.push_back(name);
  }
  if (std::ranges::count(names, inventory[port].name) == 0) return std::nullopt;
  std::ranges::sort(names, natural_less);

  const FreePorts ports = free_ports(inventory, port, facts);
  std::vector<std::string> present;
  for (const FreePort& each : ports) present.push_back(each.text());
  Error why{fmt::format("the host has no port named {}; {}", join(names, " or "),
                        present.empty() ? "it has no other network port" : "it has " + join(present, ", ")),
            "Map each of the sheet's names to a PCI address, slot or interface, under `ports:` in cluster.yaml."};
  Proposal proposal = by_slot(names, ports);
  std::string_view basis = "slot";
  if (proposal.empty()) {
    Proposal likely = likely_ports(ports, names.size(), inventory.plane_of(port).transport != Transport::ethernet,
                                   inventory.planned_speed(cable_of(port)));
    const bool all_have_slots = std::ranges::none_of(likely, [](const FreePort* each) { return each->slot.empty(); });
    if (all_have_slots) std::ranges::stable_sort(likely, natural_less, &FreePort::slot);
    basis = all_have_slots ? "the order of the slots" : "the order of the PCI addresses";
    proposal = in_order(names, std::move(likely));
  }
  std::vector<std::string> entries;
  for (std::size_t i = 0; i < proposal.size(); ++i) {
    const bool shares_address = std::ranges::count(ports, proposal[i]->map_value(), &FreePort::map_value) > 1;
    entries.push_back(fmt::format("'{}': '{}'", replace_all(names[i], "'", "''"),
                                  shares_address ? proposal[i]->interface->name : proposal[i]->map_value()));
  }
  if (!entries.empty())
    why.remedy = fmt::format(
        "This map follows {}. Compare it with the labels on one server, then give it to these hosts in cluster.yaml: "
        "`ports: {{{}}}`",
        basis, join(entries, ", "));
  return why;
}

}  // namespace starctl
