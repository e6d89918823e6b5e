#include "devices/linux/frr_settings.h"
#include "devices/parsing/captured_items.h"
#include "devices/sonic/sonic_configuration.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

// systemd refuses the fourth start in 20 minutes, unless its count is reset.
constexpr const char* kThenRestartBgp = " && systemctl reset-failed bgp && systemctl restart bgp";

// STATE_DB lags behind FRR by up to 15 seconds, so it may still show a session whose neighbour has been removed.
bool has_sessions(const Snapshot& snapshot) {
  const bool is_frr_read = static_cast<bool>(output_of(snapshot.answers, "frr config"));
  const BgpInstance instance = instance_in(snapshot);
  const auto neighbours = instance.neighbours();
  const bool takes_any_peer = instance.after("bgp listen range ").has_value();
  const auto& sessions = port_table_of(snapshot.facts())->bgp.or_empty();
  return std::ranges::any_of(sessions, [&](const BgpSession& each) {
    const auto is_its_peer = [&](const std::string& neighbour) { return neighbour == each.peer; };
    return each.is_up() && (!is_frr_read || takes_any_peer || std::ranges::any_of(neighbours, is_its_peer));
  });
}

// SONiC reads the router id, and the source address of its routes, only when the BGP container starts.
void add_sonic_loopback(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings) {
  const auto loopback = snapshot.device().loopback;
  if (!loopback) return;
  const std::string interface = "LOOPBACK_INTERFACE|Loopback0";
  const std::string address = to_string(InterfaceAddress{*loopback});
  Setting setting{"loopback.address", std::nullopt, address, database.has(fmt::format("{}|{}", interface, address)),
                  SettingStep::preparation};
  for (const auto& [key, fields] : database.under(interface + "|")) {
    if (!contains(key, ":")) setting.from = key.substr(interface.size() + 1);
  }
  if (snapshot.access.value_or(std::set<std::string>()).contains("Loopback0"))
    setting.obstacle = "it carries starctl's own login";
  if (setting.from && has_sessions(snapshot))
    setting.obstacle = "it has BGP sessions, and a new loopback would drop them";
  Setting& added = settings.emplace_back(sonic_address(database, setting, interface));
  if (!setting.from || !database.drives_bgp()) return;
  // A new ASN comes next, and restarts the container. An undo goes in the other order.
  if (!snapshot.device().asn || database.metadata("bgp_asn") == fmt::to_string(*snapshot.device().asn))
    added.command += kThenRestartBgp;
  added.undo += kThenRestartBgp;
}

// SONiC reads the ASN only when the BGP container starts, so the container is restarted.
Setting sonic_asn(const Snapshot& snapshot, const ConfigDb& database) {
  const std::string key = "DEVICE_METADATA|localhost";
  const std::string wanted = fmt::to_string(snapshot.device().asn.value_or(0));
  const auto before = database.field(key, "bgp_asn");
  Setting setting = database.write({"bgp.asn", before, wanted, before == wanted, SettingStep::preparation},
                                   {{key, {{"bgp_asn", wanted}}}});
  setting.command += kThenRestartBgp;
  setting.undo += kThenRestartBgp;
  return setting;
}

std::string sonic_bgp_obstacle(const Snapshot& snapshot, const ConfigDb& database, const Setting& asn) {
  if (!asn.matches && has_sessions(snapshot))
    return fmt::format("it has sessions as AS {}, and changing the ASN would drop them", asn.from.value_or("unknown"));
  if (!snapshot.device().loopback && database.under("LOOPBACK_INTERFACE|Loopback0|").empty())
    return "SONiC needs an address on Loopback0 for BGP: set the switch's `loopback` in the inventory";
  if (!snapshot.device().loopback && database.has(kFactoryLoopback))
    return "it has the loopback that every switch has from the factory: `starctl inventory assign` gives it its own";
  return bgp_obstacle(snapshot);
}

Setting numbered_peer(const ConfigDb& database, const PlannedPeer& peer) {
  const std::string key = "BGP_NEIGHBOR|" + peer.id();
  const std::string wanted = fmt::to_string(peer.asn.value_or(0));
  const auto before = database.field(key, "asn");
  const auto text = [&](const std::string& as) { return fmt::format("{} AS {}", peer.id(), as); };
  Setting setting = database.write({"bgp_peer", before ? std::optional(text(*before)) : std::nullopt, text(wanted),
                                    before == wanted || (before && !peer.asn), SettingStep::routing},
                                   {{key,
                                     {{"admin_status", "up"},
                                      {"asn", wanted},
                                      {"holdtime", "10"},
                                      {"keepalive", "3"},
                                      {"local_addr", to_string(peer.own.value_or(IpAddress()))},
                                      {"name", peer.name},
                                      {"nhopself", "0"},
                                      {"rrclient", "0"}}}});
  if (before) setting.obstacle = "SONiC does not change the AS of a peer that exists: remove the peer first";
  if (!peer.asn) setting.obstacle = fmt::format("the inventory has no `asn` for {}", peer.name);
  return setting;
}

void add_sonic_bgp(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings) {
  std::vector<Setting> own = {sonic_asn(snapshot, database)};
  const BgpInstance now = instance_in(snapshot);
  for (const PlannedPeer& peer : planned_peers(snapshot)) {
    if (peer.address) {
      add_to_port(peer.port, numbered_peer(database, peer), own);
    } else {
      add_neighbour(snapshot, now, peer, Persistence::boot_script, own);
    }
  }
  add_announcements(snapshot, Persistence::boot_script, own);
  const std::string obstacle = sonic_bgp_obstacle(snapshot, database, own.front());
  for (Setting& setting : own) {
    if (!obstacle.empty()) setting.obstacle = obstacle;
    settings.push_back(std::move(setting));
  }
}

// Only a switch that has been set up with the wrong type needs a person. One from the factory gets its type from
// starctl.
void report_seed(const Snapshot& snapshot, const ConfigDb& database, DevicePlan& plan) {
  if (!database.has(kFactoryLoopback) && database.metadata("type") &&
      !contains(database.metadata("type").value_or(""), sonic_tier(snapshot.device().role).type) &&
      shares_hash_seed(snapshot))
    plan.settings.push_back({.name = "ecmp.hash_seed",
                             .from = port_table_of(snapshot.facts())->hash_seed.or_empty(),
                             .to = "different from the next tier's",
                             .step = SettingStep::routing,
                             .obstacle = "SONiC derives it from the switch's `type` in DEVICE_METADATA"});
}

}  // namespace

void add_sonic_routing(const Snapshot& snapshot, const ConfigDb& database, DevicePlan& plan) {
  add_sonic_loopback(snapshot, database, plan.settings);
  if (!snapshot.device().asn) return;
  if (database.drives_bgp()) {
    add_sonic_bgp(snapshot, database, plan.settings);
  } else {
    add_frr(snapshot, std::nullopt, plan.settings);
  }
  report_seed(snapshot, database, plan);
}

}  // namespace starctl::configure
