#include "inventory/import/netbox.h"

#include <algorithm>

#include "core/formats/json_tree.h"
#include "core/text.h"
#include "inventory/cabling/name_clues.h"
#include "inventory/import/breakout.h"
#include "inventory/import/patch_panels.h"

namespace starctl {
namespace {

std::pair<std::string, std::string> netbox_port(const FactTree& port) {
  return {port["device"].first_of({"name", "display", "display_name"}).text, port["name"].text};
}

std::string netbox_port_text(const std::pair<std::string, std::string>& port) { return port.first + ":" + port.second; }

struct NetboxTermination {
  std::pair<std::string, std::string> port;
  std::string type;
};

// NetBox lists them in the order of the cable's connectors.
std::vector<NetboxTermination> terminations_of(const FactTree& cable, char side) {
  std::vector<NetboxTermination> ends;
  for (const FactTree& each : cable[fmt::format("{}_terminations", side)].children)
    ends.push_back({netbox_port(each["object"]), each["object_type"].text});
  const std::string old = fmt::format("termination_{}", side);
  if (cable[old].exists()) ends.push_back({netbox_port(cable[old]), cable[old + "_type"].text});
  return ends;
}

std::optional<std::size_t> lanes_of_cage(std::string_view type) {
  if (contains(type, "osfp") || contains(type, "qsfpdd")) return 8;
  return contains(type, "qsfp") ? std::optional<std::size_t>(4) : std::nullopt;
}

// Uses the speed in kilobits, or else a type such as "400gbase-x-osfp" or "infiniband-ndr".
std::optional<Speed> netbox_speed(const FactTree& interface) {
  if (const auto kilobits = parse_number<std::uint64_t>(interface["speed"].text); kilobits && *kilobits >= 1000)
    return Speed{*kilobits / 1000};
  const std::string type = replace_all(interface["type"]["value"].text, "infiniband-", "");
  const auto speed = parse_speed(type.substr(0, type.find("base")));
  return speed ? std::optional(*speed) : std::nullopt;
}

ListedDevice netbox_device(const FactTree& device) {
  const std::string role = lowercase(device.first_of({"role", "device_role"}).first_of({"slug", "name"}).text);
  ListedDevice listed{.name = device["name"].text,
                      .role = role_in(role),
                      .os = os_in(device["platform"].first_of({"slug", "name"}).text),
                      .rack = device["rack"]["name"].text,
                      .aside = purpose_of_device(role)};
  if (contains(role, "switch") || contains(role, "router")) listed.is_switch = true;
  if (listed.is_switch && listed.role == Role::host) listed.role.reset();
  return listed;
}

}  // namespace

Result<std::string> NetboxPages::add(std::string_view json) {
  const auto page = parse_json_tree(json);
  if (!page) return page.error();
  const FactTree& results = page->shape == FactTree::Shape::list ? *page : (*page)["results"];
  if (results.shape != FactTree::Shape::list)
    return Error{"it is JSON, but not a page of NetBox's cables or interfaces"};
  for (const FactTree& item : results.children) {
    const bool is_cable = item["a_terminations"].exists() || item["termination_a_type"].exists();
    const bool is_interface = !is_cable && item["device"].exists();
    if (!is_cable && !is_interface && !item["name"].exists() && !item["device_type"].exists())
      return Error{"it lists neither cables, interfaces nor devices"};
    const char* other_kind = is_interface ? "interfaces" : "devices";
    List& list = lists_[is_cable ? "cables" : other_kind];
    list.promised = std::max(list.promised, parse_number<std::size_t>((*page)["count"].text).value_or(0));
    if (!list.ids.insert(item["id"].exists() ? item["id"].text : fmt::format("#{}", list.ids.size())).second) continue;
    if (is_cable) add_cable(item);
    if (is_interface) add_interface(item);
    if (!is_cable && !is_interface) devices_[item["name"].text] = netbox_device(item);
  }
  return (*page)["next"].text;
}

void NetboxPages::keep_only_cables_of(const NetboxPages& devices) {
  std::set<std::string> names;
  for (const auto& [name, device] : devices.devices_) names.insert(name);
  chosen_devices_ = std::move(names);
}

void NetboxPages::add_cable(const FactTree& cable) {
  const std::array ends = {terminations_of(cable, 'a'), terminations_of(cable, 'b')};
  std::optional<Aside> aside;
  if (cable["status"]["value"].text == "decommissioning") aside = Aside::out_of_service;
  AsideRow row;
  for (std::size_t side = 0; side < 2; ++side) {
    if (ends.at(side).empty()) continue;
    if (!aside) aside = purpose_of_termination(ends.at(side).front().type);
    row.ends.at(side) = netbox_port_text(ends.at(side).front().port);
  }
  const FactTree& profile =
      cable["profile"].shape == FactTree::Shape::map ? cable["profile"]["value"] : cable["profile"];
  const bool has_profile = profile.shape == FactTree::Shape::text && !profile.text.empty();
  const auto strands = strands_of(has_profile ? profile.text : "", ends[0].size(), ends[1].size());
  if (aside || !strands) {
    row.reason = aside.value_or(Aside::no_device);
    if (aside) set_apart_.push_back(std::move(row));
    if (!aside) gaps_.push_back(fmt::format("cable {} is left out: {}", cable["id"].text, strands.error().message));
    for (const auto& side : ends) {
      for (const NetboxTermination& end : side) settled_.insert(end.port);
    }
    return;
  }
  const auto end_of = [&](std::size_t side, const Strand::End& at) {
    const NetboxTermination& own = ends.at(side)[at.connector];
    const Termination kind = termination_named(own.type);
    // A panel's ports are not split: two fibres into two of its ports are still one link.
    const bool is_whole =
        kind != Termination::interface || (!has_profile && termination_named(ends.at(1 - side).front().type) != kind);
    return End{own.port, kind, is_whole ? 0 : at.leg, is_whole ? 1 : at.legs};
  };
  for (const Strand& strand : *strands)
    cables_.push_back({{end_of(0, strand.a), end_of(1, strand.b)}, cable["label"].text});
}

void NetboxPages::add_interface(const FactTree& interface) {
  const std::string& type = interface["type"]["value"].text;
  Interface& own = interfaces_[netbox_port(interface)];
  own = {.label = interface["cable"]["label"].text,
         .speed = netbox_speed(interface),
         .lanes = lanes_of_cage(type),
         .is_for_management = interface["mgmt_only"].text == "true",
         .has_set_speed = parse_number<std::uint64_t>(interface["speed"].text).has_value()};
  if (type.starts_with("infiniband")) own.transport = Transport::infiniband;
  // The cages of InfiniBand switches are often given an Ethernet type, such as 400gbase-x-osfp.
  if (contains(type, "base") && !own.lanes) own.transport = Transport::roce;
  const auto add_endpoint = [&](const FactTree& far) {
    if (far["device"].exists()) own.endpoints.push_back(netbox_port(far));
    if (far.exists() && !far["device"].exists()) settled_.insert(netbox_port(interface));
  };
  for (const FactTree& far : interface["connected_endpoints"].children) add_endpoint(far);
  if (own.endpoints.empty()) add_endpoint(interface.first_of({"connected_endpoint", "connected_interface"}));
}

const NetboxPages::Interface& NetboxPages::interface_at(const PortName& name) const {
  static const Interface unknown;
  const auto found = interfaces_.find(name);
  return found == interfaces_.end() ? unknown : found->second;
}

// The cables say exactly which leg goes where. The interfaces say where a path through panels ends.
std::vector<NetboxPages::Link> NetboxPages::links(std::vector<std::string>& gaps) const {
  const bool has_traces =
      std::ranges::any_of(interfaces_, [](const auto& each) { return !each.second.endpoints.empty(); });
  std::vector<Link> found;
  std::ranges::copy_if(cables_, std::back_inserter(found),
                       [&](const Link& link) { return link.is_direct() || !has_traces; });
  if (has_traces) add_traced_links(found, gaps);
  const auto is_chosen = [&](const End& end) {
    return !chosen_devices_ || end.kind != Termination::interface || chosen_devices_->contains(end.name.first);
  };
  std::erase_if(found, [&](const Link& link) { return std::ranges::none_of(link.ends, is_chosen); });
  return found;
}

void NetboxPages::add_traced_links(std::vector<Link>& links, std::vector<std::string>& gaps) const {
  Tracing tracing{settled_};
  for (const Link& cable : cables_) {
    for (const End& end : cable.ends) {
      if (cable.is_direct()) tracing.done.insert(end.name);
      if (!cable.is_direct() && end.kind == Termination::interface) tracing.patched[end.name].push_back(end);
    }
  }
  for (const auto& [name, interface] : interfaces_) {
    if (interface.endpoints.empty() || tracing.done.contains(name)) continue;
    if (const auto added = add_trace_from(name, tracing, links); !added) gaps.push_back(added.error().message);
  }
  const auto is_lost = [&](const PortName& name) {
    return !tracing.done.contains(name) && (!chosen_devices_ || chosen_devices_->contains(name.first));
  };
  for (const auto& [name, legs] : tracing.patched) {
    if (is_lost(name)) gaps.push_back(netbox_port_text(name) + " is left out: its path ends at a patch panel");
  }
  for (const auto& [name, interface] : interfaces_) {
    if (!interface.endpoints.empty() && is_lost(name) && !tracing.patched.contains(name) && !keeps_only_listed_cables_)
      gaps.push_back(fmt::format("{} is left out: it leads to an unknown leg of {}", netbox_port_text(name),
                                 netbox_port_text(interface.endpoints.front())));
  }
}

// The legs of a split port are added from that port, because the far ends do not know which leg they have.
Outcome NetboxPages::add_trace_from(const PortName& name, Tracing& tracing, std::vector<Link>& links) const {
  const auto is_patched = [&](const PortName& port) { return tracing.patched.contains(port); };
  const auto has_legs = [&](const PortName& port) {
    return is_patched(port) && tracing.patched.at(port).front().legs > 1;
  };
  const auto is_split = [&](const PortName& port) { return interface_at(port).endpoints.size() > 1 || has_legs(port); };
  const auto& far = interface_at(name).endpoints;
  if (!is_split(name) && (is_split(far[0]) || tracing.done.contains(far[0]))) return Done{};
  if (keeps_only_listed_cables_ && !is_patched(name) && std::ranges::none_of(far, is_patched)) return Done{};
  tracing.done.insert(name);
  if (std::ranges::any_of(far, is_split) || (has_legs(name) && tracing.patched.at(name).size() != far.size()))
    return Error{netbox_port_text(name) + " is left out: NetBox's trace does not show which of its legs leads where"};
  for (std::size_t leg = 0; leg < far.size(); ++leg) {
    const End near =
        has_legs(name) ? tracing.patched.at(name)[leg] : End{name, Termination::interface, leg, far.size()};
    links.push_back({{near, End{far[leg]}}, interface_at(name).label});
    tracing.done.insert(far[leg]);
  }
  return Done{};
}

void NetboxPages::add_link(const Link& link, Listing& listing) const {
  const auto& [a, b] = link.ends;
  const bool is_nameless = a.name.first.empty() || b.name.first.empty();
  if (is_nameless || interface_at(a.name).is_for_management || interface_at(b.name).is_for_management)
    return listing.set_apart(is_nameless ? Aside::no_device : Aside::management, 0,
                             {netbox_port_text(a.name), netbox_port_text(b.name)});
  const auto port_of = [&](const End& end) {
    return Port{listing.device(end.name.first),
                leg_name(end.name.second, end.leg, end.legs, interface_at(end.name).lanes)};
  };
  Port near = port_of(a);
  ListedCable& cable = listing.add(std::move(near), port_of(b), 0);
  cable.label = link.label;
  cable.terminations = {a.kind, b.kind};
  for (const End& end : link.ends) {
    const Interface& interface = interface_at(end.name);
    // The speed that is set on a split port may already be that of one leg.
    const bool is_of_a_leg =
        interface.has_set_speed && a.legs != b.legs && interface.speed == interface_at((&end == &a ? b : a).name).speed;
    const auto speed =
        interface.speed && !is_of_a_leg ? std::optional(Speed{interface.speed->megabits / end.legs}) : interface.speed;
    if (speed && (!cable.speed || speed < cable.speed)) cable.speed = speed;
    if (interface.transport && cable.transport != Transport::infiniband) cable.transport = interface.transport;
  }
}

void NetboxPages::add_to(Listing& listing) const {
  auto gaps = gaps_;
  std::map<std::string, std::set<std::string>> legs_by_port;  // for a note, so by the port's name alone
  for (const Link& link : links(gaps)) {
    add_link(link, listing);
    for (const End& end : link.ends) {
      if (end.legs > 1)
        legs_by_port[end.name.second].insert(
            leg_name(end.name.second, end.leg, end.legs, interface_at(end.name).lanes));
    }
  }
  for (const auto& [port, legs] : legs_by_port)
    listing.note(0, fmt::format("{} has a breakout cable, whose legs are named {}", port,
                                join({legs.begin(), legs.end()}, ", ")));
  for (const AsideRow& row : set_apart_) listing.set_apart(row.reason, 0, row.ends);
  for (const auto& [kind, list] : lists_) {
    if (list.ids.size() < list.promised)
      gaps.push_back(fmt::format("the pages contain {} of {} {}", list.ids.size(), list.promised, kind));
  }
  for (ListedDevice& device : listing.devices) {
    if (devices_.contains(device.name)) device = devices_.at(device.name);
  }
  for (const auto& text : gaps) listing.note(0, text);
  listing.is_partial = listing.is_partial || !gaps.empty();
}

}  // namespace starctl
