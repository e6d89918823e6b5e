#include "devices/settings/planned_settings.h"

#include <fmt/ranges.h>

#include "core/escape.h"
#include "core/text.h"
#include "evidence/device_facts.h"
#include "evidence/unmapped_ports.h"

namespace starctl::configure {

namespace {

constexpr std::size_t kLongestDescription = 200;

template <class T, class Text>
std::optional<std::string> text_of(const std::optional<T>& value, const Text& text) {
  return value ? std::optional(std::string(text(*value))) : std::nullopt;
}

void add_speed_and_fec(const Snapshot& snapshot, const ManagedPort& port, PortSettings& wants) {
  const LinkPort& now = port.now;
  // A port without a link may not report its speed or FEC. They are then set only during a bring-up.
  const bool may_stay_unknown = !snapshot.intent.enables_ports || now.state == LinkState::up;
  if (const auto speed = snapshot.inventory().planned_speed(cable_of(port.id)))
    wants.speed = {"speed", text_of(now.speed, [](Speed each) { return to_string(each); }), to_string(*speed),
                   now.speed ? now.speed == speed : may_stay_unknown};
  if (const auto fec = snapshot.inventory().plane_of(port.id).fec)
    wants.fec = {"fec", text_of(now.fec, [](Fec each) { return name_of(each); }), std::string(name_of(*fec)),
                 now.fec ? now.fec == fec : may_stay_unknown};
}

Setting on_off_setting(const char* name, std::optional<bool> is_on) {
  return {name, is_on ? std::optional(*is_on ? "on" : "off") : std::nullopt, "on", is_on.value_or(false),
          SettingStep::queues};
}

Setting pfc_setting(const Plane& plane, const Priorities& stated, const std::optional<Priorities>& now,
                    QueueSettings& wants) {
  std::set<std::uint64_t> paused(stated.begin(), stated.end());
  if (stated.empty() && now) paused.insert(now->begin(), now->end());
  paused.insert(wants.priority);
  if (plane.is_lossless()) wants.paused = {paused.begin(), paused.end()};
  const auto text = [](const Priorities& list) { return list.empty() ? "off" : priority_list(list); };
  return {"pfc", now ? std::optional(text(*now)) : std::nullopt, text(wants.paused), now == wants.paused,
          SettingStep::queues};
}

std::vector<Setting> settings_among(std::initializer_list<const std::optional<Setting>*> candidates) {
  std::vector<Setting> settings;
  for (const auto* each : candidates) {
    if (each->has_value()) settings.push_back(each->value());
  }
  return settings;
}

}  // namespace

std::vector<Setting> PortSettings::all() const {
  return settings_among({&speed, &fec, &mtu, &description, &state, &address});
}

Setting address_setting(const InterfaceAddress& wanted, const LinkPort& port) {
  const auto& now = addresses_like(port, wanted.ip);
  const bool has_prefix = wanted.has_prefix();
  const auto is_wanted = [&](InterfaceAddress each) { return has_prefix ? each == wanted : each.ip == wanted.ip; };
  Setting setting{"address", addresses_text(now), to_string(wanted), std::ranges::any_of(now, is_wanted),
                  SettingStep::addresses};
  if (!has_prefix) setting.obstacle = "the cable sheet has no prefix length for the address";
  return setting;
}

PortSettings port_settings_of(const Snapshot& snapshot, const ManagedPort& port,
                              const std::optional<std::string>& description) {
  const Inventory& inventory = snapshot.inventory();
  const bool is_host = snapshot.device().is_host();
  const bool is_bonded = bond_of(snapshot, port) != nullptr;
  const LinkPort& now = port.now;
  const auto& address = inventory[port.id].address;
  PortSettings wants;
  if (!is_host && !now.is_virtual) add_speed_and_fec(snapshot, port, wants);
  if (const auto mtu = inventory.plane_of(port.id).mtu; mtu && now.mtu)
    wants.mtu = {"mtu", fmt::to_string(*now.mtu), fmt::to_string(*mtu), is_host ? *now.mtu == *mtu : *now.mtu >= *mtu};
  if (const std::string& label = inventory[cable_of(port.id)].label; !label.empty() && description) {
    const std::string text =
        printable(fmt::format("{} {}", label, inventory.target_of(peer_of(port.id)))).substr(0, kLongestDescription);
    wants.description = {"description", description->empty() ? std::nullopt : description, text,
                         description == text || contains(*description, label)};
  }
  if (address || is_bonded || inventory.has_planned_session(cable_of(port.id)) || snapshot.intent.enables_ports) {
    const bool is_shut = now.state == LinkState::disabled;
    wants.state = {"state", is_shut ? "down" : "up", "up", !is_shut};
  }
  if (address && !is_bonded) wants.address = address_setting(*address, now);
  return wants;
}

bool add_if_absent(const Snapshot& snapshot, const ManagedPort& port, std::vector<Setting>& settings) {
  if (!port.now.name.empty()) return false;
  const bool may_appear = std::ranges::any_of(
      settings, [](const Setting& each) { return each.name.ends_with(".breakout") && each.is_due(); });
  ManagedPort unknown = port;
  unknown.now.mtu = 0;
  if (may_appear || port_settings_of(snapshot, unknown, "").all().empty()) return true;
  const auto unmapped = explain_unmapped_ports(snapshot.inventory(), port.id, snapshot.facts());
  settings.push_back({.name = port.name + ".port",
                      .to = "present",
                      .obstacle = "the device has no such port" + (unmapped ? ". " + unmapped->remedy : "")});
  return true;
}

void propose_breakouts(const std::map<std::string, std::string>& modes, std::vector<Setting>& settings) {
  std::vector<std::string> entries;
  entries.reserve(modes.size());
  for (const auto& [cage, mode] : modes) entries.push_back(fmt::format("{}: {}", cage, mode));
  if (entries.empty()) return;
  std::ranges::sort(entries, natural_less);
  settings.push_back({.name = "breakout",
                      .to = "split cages",
                      .obstacle = fmt::format("the plan has legs of cages that are not split; if that is right, give "
                                              "the switch `breakout: {{{}}}`",
                                              join(entries, ", "))});
}

bool has_queues(const Snapshot& snapshot, const ManagedPort& port) {
  return !port.now.name.empty() && !port.now.is_virtual &&
         snapshot.inventory().plane_of(port.id).transport == Transport::roce;
}

std::string priority_list(const Priorities& priorities) { return fmt::to_string(fmt::join(priorities, ",")); }

std::vector<Setting> QueueSettings::all() const { return settings_among({&map, &pfc, &ecn, &watchdog}); }

QueueSettings queue_settings_of(const Snapshot& snapshot, const ManagedPort& port, const PortQos& now) {
  const PlaneId id = snapshot.inventory()[cable_of(port.id)].plane;
  const Plane& plane = snapshot.inventory()[id];
  const bool is_host = snapshot.device().is_host();
  const Priorities& stated = is_host ? snapshot.profile().nic.pfc_priorities : Priorities();
  const Trust usual_trust = has_traffic_class(plane) ? Trust::dscp : Trust::pcp;
  const Priorities& of_plane = snapshot.intent.pfc_priorities[index_of(id)];
  QueueSettings wants{plane.dscp.value_or(Plane::kUsualDscp),
                      of_plane.empty() ? Plane::kUsualPriority : of_plane.front()};
  if (!has_queues(snapshot, port)) return wants;
  // A rollback must also read the settings that are no longer in the inventory.
  if ((is_host ? snapshot.profile().nic.trust.value_or(usual_trust) : usual_trust) == Trust::dscp ||
      snapshot.was_applied(fmt::format("{}.dscp.{}", port.name, wants.dscp))) {
    const auto before = now.dscp.value_or(DscpMap()).at(wants.dscp);
    wants.map = {fmt::format("dscp.{}", wants.dscp),
                 before ? std::optional(fmt::format("priority {}", *before)) : std::nullopt,
                 fmt::format("priority {}", wants.priority), before == wants.priority, SettingStep::queues};
  }
  if (plane.qos || !stated.empty() || snapshot.was_applied(port.name + ".pfc"))
    wants.pfc = pfc_setting(plane, stated, now.pfc, wants);
  if (plane.qos && !is_host)
    wants.ecn = on_off_setting("ecn", now.ecn ? std::optional(now.ecn->contains(wants.priority)) : std::nullopt);
  if (plane.qos == Qos::lossless && !is_host) wants.watchdog = on_off_setting("pfc_watchdog", now.watchdog);
  return wants;
}

std::vector<PlannedPeer> planned_peers(const Snapshot& snapshot) {
  const Inventory& inventory = snapshot.inventory();
  std::vector<PlannedPeer> peers;
  for (const ManagedPort& port : managed_ports(snapshot)) {
    const Device& far = inventory.owner(peer_of(port.id));
    const auto& own = inventory[port.id].address;
    const auto& address = inventory[peer_of(port.id)].address;
    if (!inventory.has_planned_session(cable_of(port.id)) || far.is_planned()) continue;
    if (own && address) {
      peers.push_back({port, own->ip, address->ip, far.asn, far.name, {family_of(address->ip)}});
    } else {
      auto families = snapshot.intent.families[index_of(inventory[cable_of(port.id)].plane)];
      if (families.empty()) families = {Family::ipv4};
      peers.push_back({port, std::nullopt, std::nullopt, far.asn, far.name, std::move(families)});
    }
  }
  return peers;
}

std::set<Family> routed_families(const Snapshot& snapshot) {
  std::set<Family> families;
  for (const PortId port : snapshot.inventory().ports_of(snapshot.id)) {
    const auto& of_plane = snapshot.intent.families[index_of(snapshot.inventory()[cable_of(port)].plane)];
    families.insert(of_plane.begin(), of_plane.end());
  }
  return families.empty() ? std::set{Family::ipv4} : families;
}

std::string bgp_obstacle(const Snapshot& snapshot) {
  const auto duplicate = snapshot.intent.duplicate_asns.find(snapshot.id);
  return duplicate == snapshot.intent.duplicate_asns.end()
             ? ""
             : fmt::format("{} has the same ASN, so the two switches would reject each other's routes",
                           snapshot.inventory()[duplicate->second].name);
}

bool shares_hash_seed(const Snapshot& snapshot) {
  const auto seed_of = [&](DeviceId id) {
    const PortTable* table = port_table_of(snapshot.cluster[id]);
    if (table != nullptr) return table->hash_seed.or_empty();
    return snapshot.hash_seeds != nullptr && snapshot.hash_seeds->contains(id) ? snapshot.hash_seeds->at(id)
                                                                               : std::string();
  };
  const auto ports = snapshot.inventory().ports_of(snapshot.id);
  return !seed_of(snapshot.id).empty() && std::ranges::any_of(ports, [&](PortId port) {
    const DeviceId far = snapshot.inventory().device_at(peer_of(port));
    return snapshot.inventory()[far].role != snapshot.device().role && seed_of(far) == seed_of(snapshot.id);
  });
}

}  // namespace starctl::configure
