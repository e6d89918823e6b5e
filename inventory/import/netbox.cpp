#include "inventory/import/netbox.h"

#include <algorithm>

#include "core/formats/json_tree.h"
#include "core/text.h"
#include "inventory/cabling/guesses.h"

namespace starctl {
namespace {

Patch::End netbox_end(const FactTree& port, std::string_view type) {
  return {port["device"].first_of({"name", "display", "display_name"}).text, port["name"].text,
          termination_named(type)};
}

std::vector<Patch::End> terminations_of(const FactTree& cable, char side) {
  std::vector<Patch::End> ends;
  for (const FactTree& each : cable[fmt::format("{}_terminations", side)].children)
    ends.push_back(netbox_end(each["object"], each["object_type"].text));
  const std::string old = fmt::format("termination_{}", side);
  if (cable[old].exists()) ends.push_back(netbox_end(cable[old], cable[old + "_type"].text));
  return ends;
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
  const std::string platform = lowercase(device["platform"].first_of({"slug", "name"}).text);
  ListedDevice listed{.name = device["name"].text, .role = role_in(role), .rack = device["rack"]["name"].text};
  if (contains(role, "switch") || contains(role, "router")) listed.is_switch = true;
  if (listed.is_switch && listed.role == Role::host) listed.role.reset();
  for (const OsTraits& each : kOsTraits) {
    if (!each.lldp_word.empty() && contains(platform, name_of(each.os))) listed.os = each.os;
  }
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

void NetboxPages::add_cable(const FactTree& cable) {
  const auto near = terminations_of(cable, 'a');
  const auto far = terminations_of(cable, 'b');
  const std::string name = "cable " + cable["id"].text;
  const auto is_other = [](const auto& ends) { return !ends.empty() && ends.front().kind == Termination::other; };
  if (is_other(near) || is_other(far) || cable["status"]["value"].text == "decommissioning")
    return notes_.push_back(name + " is skipped, because it is not a network cable in service");
  if (near.empty() || near.size() != far.size())
    return gaps_.push_back(fmt::format("{} is left out: it has {} at one end and {} at the other", name,
                                       counted(near.size(), "port"), far.size()));
  for (std::size_t i = 0; i < near.size(); ++i) cables_.push_back({{near[i], far[i]}, cable["label"].text});
}

void NetboxPages::add_interface(const FactTree& interface) {
  const Patch::End near = netbox_end(interface, "");
  const std::string name = fmt::format("{}:{}", near.device, near.port);
  if (interface["mgmt_only"].text == "true") management_ports_.emplace(near.device, near.port);
  is_infiniband_ = is_infiniband_ || interface["type"]["value"].text.starts_with("infiniband");
  const auto& listed = interface["connected_endpoints"].children;
  const FactTree& far =
      listed.empty() ? interface.first_of({"connected_endpoint", "connected_interface"}) : listed.front();
  if (listed.size() > 1)
    return gaps_.push_back(fmt::format("{} is left out: it leads to {}", name, counted(listed.size(), "port")));
  if (far["device"].exists()) {
    traced_.emplace_back(Patch{{near, netbox_end(far, "")}, interface["cable"]["label"].text}, netbox_speed(interface));
    return;
  }
  if (far.exists()) notes_.push_back(name + " is skipped, because it leads to no device");
}

void NetboxPages::add_to(Listing& listing) const {
  using Name = std::pair<std::string, std::string>;
  std::map<std::pair<Name, Name>, std::size_t> added;
  std::set<Name> linked;
  const auto add = [&](const Patch& patch, std::optional<Speed> speed) {
    const Name a{patch.ends[0].device, patch.ends[0].port};
    const Name b{patch.ends[1].device, patch.ends[1].port};
    const auto [place, is_new] = added.try_emplace(std::minmax(a, b), listing.cables.size());
    linked.insert({a, b});
    if (a.first.empty() || b.first.empty() || management_ports_.contains(a) || management_ports_.contains(b)) {
      if (is_new)
        listing.note(0, fmt::format("{}:{} to {}:{} is skipped: an end has no name, or is for management only", a.first,
                                    a.second, b.first, b.second));
      return;
    }
    if (is_new) listing.add({listing.device(a.first), a.second}, {listing.device(b.first), b.second}, 0);
    ListedCable& cable = listing.cables[place->second];
    if (cable.label.empty()) cable.label = patch.label;
    if (speed && (!cable.speed || speed < cable.speed)) cable.speed = speed;
  };
  for (const auto& [patch, speed] : traced_) add(patch, speed);
  std::vector<Patch> patches;
  for (const Patch& cable : cables_) {
    const bool is_direct = cable.ends[0].kind == Termination::interface && cable.ends[1].kind == Termination::interface;
    if (is_direct) add(cable, std::nullopt);
    if (!is_direct) patches.push_back(cable);
  }
  auto gaps = gaps_;
  if (traced_.empty()) add_through_panels(patches, listing);
  for (std::size_t place = 0; !traced_.empty() && place < patches.size() * 2; ++place) {
    const Patch::End& end = patches[place / 2].ends.at(place % 2);
    if (end.kind == Termination::interface && !linked.contains({end.device, end.port}))
      gaps.push_back(fmt::format("{}:{} is left out: its path ends at a patch panel", end.device, end.port));
  }
  describe(listing, std::move(gaps));
}

void NetboxPages::describe(Listing& listing, std::vector<std::string> gaps) const {
  for (const auto& [kind, list] : lists_) {
    if (list.ids.size() < list.promised)
      gaps.push_back(fmt::format("the pages contain {} of {} {}", list.ids.size(), list.promised, kind));
  }
  for (ListedDevice& device : listing.devices) {
    if (devices_.contains(device.name)) device = devices_.at(device.name);
  }
  for (const auto* texts : {&notes_, &std::as_const(gaps)}) {
    for (const auto& text : *texts) listing.note(0, text);
  }
  listing.is_partial = listing.is_partial || !gaps.empty();
  if (is_infiniband_) listing.transport = Transport::infiniband;
}

}  // namespace starctl
