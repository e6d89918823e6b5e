#include "core/escape.h"
#include "devices/parsing/captured_items.h"
#include "devices/settings/hostname.h"
#include "devices/settings/planned_settings.h"
#include "devices/sonic/sonic_configuration.h"
#include "evidence/device_facts.h"

// Most switches start with SONiC's sample configuration `t1`. Every one of them is a LeafRouter named sonic in AS
// 65100, with the loopback 10.1.0.1. Each port has a /31 from 10.0.0.0/16 and a BGP peer named like ARISTA01T2. There
// are no QoS or buffer tables.
namespace starctl::configure {
namespace {

constexpr const char* kSeedSetting = "ecmp.tier_seed";
constexpr const char* kLoadedBuffers = "/etc/starctl/default-buffers.json";

bool is_in_session(const Snapshot& snapshot, const std::string& peer) {
  return std::ranges::any_of(port_table_of(snapshot.facts())->bgp.or_empty(),
                             [&](const BgpSession& each) { return each.peer == peer && each.is_up(); });
}

// The entries of one port's sample peer. Empty if the peer is not a sample, or if somebody has put it to use.
std::vector<std::string> sample_entries(const Snapshot& snapshot, const ConfigDb& database, const std::string& key) {
  const auto parts = split(key, '|');
  const auto own = parts.size() == 3 ? parse_interface_address(parts[2]) : std::nullopt;
  const auto far = own && parts[2].starts_with("10.0.") && own->prefix == 31 ? point_to_point_peer(*own) : std::nullopt;
  if (!far || !snapshot.access || snapshot.access->contains(std::string(parts[1]))) return {};
  const std::string peer = "BGP_NEIGHBOR|" + to_string(*far);
  if (!matches_wildcard(database.field(peer, "name").value_or(""), "ARISTA*T?") ||
      is_in_session(snapshot, to_string(*far)))
    return {};
  std::vector entries = {peer, key};
  const std::string interface = fmt::format("INTERFACE|{}", parts[1]);
  if (database.field(interface, "NULL") && database.under(interface).at(interface).size() == 1 &&
      database.under(interface + "|").size() == 1)
    entries.push_back(interface);
  return entries;
}

std::string set_seed_command(const std::string& seed, const std::optional<std::string>& offset) {
  const std::string json =
      fmt::format(R"([{{"{}": {{"ecmp_hash_seed": "{}"{}}}, "OP": "SET"}}])", ConfigDb::kSwitchState, seed,
                  offset ? fmt::format(R"(, "ecmp_hash_offset": "{}")", *offset) : "");
  return fmt::format("echo {} | docker exec -i swss swssconfig /dev/stdin", shell_quote(json));
}

// SONiC derives the seed from the type only when it starts, so the chip is also given the seed at once.
Setting type_setting(const ConfigDb& database, Role role) {
  const SonicTier tier = sonic_tier(role);
  const auto before = database.metadata("type");
  Setting setting = database.write({"type", before, tier.type, before == tier.type, SettingStep::preparation},
                                   {{ConfigDb::kMetadata, {{"type", tier.type}}}});
  const auto offset = database.state(ConfigDb::kSwitchState, "ecmp_hash_offset");
  if (const auto seed = database.state(ConfigDb::kSwitchState, "ecmp_hash_seed")) {
    setting.command += " && " + set_seed_command(tier.seed, offset ? std::optional(tier.offset) : std::nullopt);
    setting.undo += " && " + set_seed_command(*seed, offset);
  }
  return setting;
}

// Whether the directory of the switch's model (its HwSKU) is known to lack the file.
bool lacks_template(const Snapshot& snapshot, std::string_view file) {
  const auto listing = output_of(snapshot.answers, "hwsku files");
  return listing && contains(*listing, ".") && std::ranges::count(split_words(*listing), file) == 0;
}

// `config qos reload` fails if the model has no buffer template for the switch's type. Few have one for a SpineRouter.
bool has_buffers_for(const Snapshot& snapshot, const ConfigDb& database, Role role) {
  constexpr std::uint32_t kFirstWithSpineBuffers = 202411;
  if (role == Role::spine || lacks_template(snapshot, "buffers_defaults_t1.j2")) return true;
  return role == Role::leaf
             ? !lacks_template(snapshot, "buffers_defaults_t0.j2")
             : database.release() < kFirstWithSpineBuffers || !lacks_template(snapshot, "buffers_defaults_t2.j2");
}

// For a switch that must keep its type. At boot, SONiC's own seed must be in place before it is replaced.
Setting seed_setting(const ConfigDb& database, Role role) {
  const SonicTier tier = sonic_tier(role);
  const auto seed = database.state(ConfigDb::kSwitchState, "ecmp_hash_seed");
  const auto offset = database.state(ConfigDb::kSwitchState, "ecmp_hash_offset");
  return {kSeedSetting,
          seed,
          tier.seed,
          seed == tier.seed,
          SettingStep::preparation,
          fmt::format("for try in $(seq 120); do sonic-db-dump -n APPL_DB -k {} | grep -q ecmp_hash_seed && break; "
                      "sleep 1; done; {}",
                      ConfigDb::kSwitchState,
                      set_seed_command(tier.seed, offset ? std::optional(tier.offset) : std::nullopt)),
          set_seed_command(seed.value_or("0"), offset)};
}

// Until 202205, no daemon follows this field.
Setting hostname_setting(const ConfigDb& database, const std::string& name) {
  constexpr std::uint32_t kLastWithoutDaemon = 202205;
  Setting setting = database.write({"hostname", "sonic", name, name == "sonic", SettingStep::preparation},
                                   {{ConfigDb::kMetadata, {{"hostname", name}}}});
  for (std::string* command : {&setting.command, &setting.undo}) {
    if (database.release() <= kLastWithoutDaemon)
      *command += " && systemctl restart hostname-config && { monit reload || true; }";
  }
  return setting;
}

bool is_qos_key(std::string_view key) {
  return std::ranges::any_of(kQosTables,
                             [&](const char* table) { return matches_wildcard(key.substr(0, key.find('|')), table); });
}

bool has_qos_entries(const ConfigDb& database) {
  return std::ranges::any_of(database.under(""), [](const auto& entry) { return is_qos_key(entry.first); });
}

// The sample peers come back only if their ports are as the apply left them.
PresentValue present_preset(const RollbackState& state, const ConfigDb& database, const Setting& made) {
  const ConfigEntries own = entries_being_undone(state);
  const bool undoes_breakouts =
      std::ranges::any_of(state.undone, [](const Setting* each) { return port_in(*each, "breakout").has_value(); });
  PresentValue present{made.to};
  for (const auto& [key, fields] : entries_set_by(made.undo)) {
    const auto parts = split(key, '|');
    if (parts.front() == "BGP_NEIGHBOR" && database.has(key) && !own.contains(key)) present.dependents.push_back(key);
    if (parts.size() != 3) continue;
    const std::string port(parts[1]);
    if (is_switched(database, port) || (!database.has("PORT|" + port) && !undoes_breakouts))
      present.dependents.push_back("the port " + port);
    for (const auto& [address, none] : database.under(fmt::format("INTERFACE|{}|", port))) {
      if (!own.contains(address)) present.dependents.push_back(address);
    }
  }
  return present;
}

// `config qos clear` deletes whole tables, so they are compared with a copy from the time when they were loaded.
std::optional<PresentValue> present_buffers(const RollbackState& state, const ConfigDb& database, const Setting& made) {
  if (!has_qos_entries(database)) return PresentValue{made.from};
  const auto copy = json_of(state.snapshot.answers, kBuffersSetting);
  if (!copy) return std::nullopt;
  const ConfigEntries loaded = entries_in(*copy);
  const ConfigEntries own = entries_being_undone(state);
  PresentValue present{made.to};
  for (const auto& [key, fields] : database.under("")) {
    if (!is_qos_key(key)) continue;
    for (const auto& [name, value] : fields) {
      const bool is_by_sonic =
          contains(key, "pg_lossless_") || contains(value, "pg_lossless_");  // by its buffer manager
      if (!is_by_sonic && field_in(loaded, key, name) != value && !field_in(own, key, name))
        present.dependents.push_back(fmt::format("{} of {}", name, key));
    }
  }
  return present;
}

}  // namespace

SonicTier sonic_tier(Role role) {
  if (role == Role::leaf) return {"ToRRouter", "0", "0"};
  return role == Role::spine ? SonicTier{"LeafRouter", "10", "10"} : SonicTier{"SpineRouter", "25", "0"};
}

void add_preset_removal(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings) {
  const auto ports = snapshot.inventory().ports_of(snapshot.id);
  if (!snapshot.device().asn && snapshot.device().breakout.empty() &&
      std::ranges::none_of(ports, [&](PortId port) { return snapshot.inventory()[port].address.has_value(); }))
    return;
  std::vector<std::string> dropped;
  std::size_t peers = 0;
  for (const auto& [key, fields] : database.under("INTERFACE|")) {
    const auto entries = sample_entries(snapshot, database, key);
    peers += entries.empty() ? 0 : 1;
    dropped.insert(dropped.end(), entries.begin(), entries.end());
  }
  if (peers > 0)
    settings.push_back(
        database.write({kPresetSetting, counted(peers, "sample peer and address", "sample peers and addresses"),
                        "removed", false, SettingStep::preparation},
                       {}, dropped));
}

void add_identity(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings) {
  const Device& device = snapshot.device();
  if (!device.asn) return;
  if (const auto name = planned_hostname(device); name && database.metadata("hostname") == "sonic")
    settings.push_back(hostname_setting(database, *name));
  // The type also chooses routing policies and buffer sizes, so it is left alone on a switch that has been set up.
  if (!database.has(kFactoryLoopback) && database.metadata("type")) return;
  settings.push_back(has_buffers_for(snapshot, database, device.role) ? type_setting(database, device.role)
                                                                      : seed_setting(database, device.role));
}

// Buffer sizes depend on the chip, so they must come from the vendor's templates. Loading those deletes all QoS tables
// first, so it is done only where there are none.
void add_default_buffers(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings) {
  const auto ports = managed_ports(snapshot);
  const auto is_lossless = [&](const ManagedPort& port) {
    const Plane& plane = snapshot.inventory().plane_of(port.id);
    return plane.transport == Transport::roce && plane.qos == Qos::lossless;
  };
  if (has_qos_entries(database) || std::ranges::none_of(ports, is_lossless)) return;
  std::string dumps;
  for (const char* table : kQosTables) dumps += dump_command(table) + "; ";
  settings.push_back(
      {kBuffersSetting, std::nullopt, "the vendor's", false, SettingStep::preparation,
       fmt::format("config qos reload && mkdir -p /etc/starctl && {{ {}}} | jq -s add >{}", dumps, kLoadedBuffers),
       fmt::format("config qos clear && rm -f {}", kLoadedBuffers), Persistence::config_db});
  // Without its templates, the command loads nothing and still succeeds.
  if (lacks_template(snapshot, "buffers.json.j2") || lacks_template(snapshot, "qos.json.j2"))
    settings.back().obstacle =
        "this HwSKU has no QoS templates: choose another one, or load buffers from the switch's vendor";
}

std::string factory_change_steps(const Snapshot& snapshot) {
  return snapshot.was_applied(kBuffersSetting)
             ? fmt::format("step {} try_root cat {}\n", kBuffersSetting, kLoadedBuffers)
             : "";
}

std::optional<PresentValue> present_factory_setting(const RollbackState& state, const ConfigDb& database,
                                                    const Setting& made) {
  if (made.name == kSeedSetting)
    return PresentValue::of(made, database.state(ConfigDb::kSwitchState, "ecmp_hash_seed"));
  if (made.name == kPresetSetting) return present_preset(state, database, made);
  return made.name == kBuffersSetting ? present_buffers(state, database, made) : std::nullopt;
}

}  // namespace starctl::configure
