#include "inventory/writer.h"

#include "core/formats/yaml_writer.h"
#include "core/host_set.h"
#include "core/text.h"
#include "inventory/loader.h"

namespace starctl {
namespace {

bool can_share_entry(Device a, const Device& b) {
  a.name = b.name;
  return a == b && b.address.empty() && b.bmc.empty() && b.guid.empty() && !b.loopback;
}

void emit_map(YAML::Emitter& out, const char* key, const auto& entries) {
  if (entries.empty()) return;
  out << key << YAML::BeginMap;
  for (const auto& [name, value] : entries) emit_entry(out, name, value);
  out << YAML::EndMap;
}

void emit_bmc(YAML::Emitter& out, const Device& device) {
  if (!device.bmc.empty()) emit_entry(out, "bmc", device.bmc);
  if (!device.bmc_user.empty()) emit_entry(out, "bmc_user", device.bmc_user);
  if (!device.bmc_ca.empty()) emit_entry(out, "bmc_ca", device.bmc_ca);
  if (device.bmc_tls != TlsCheck::verify) emit_entry(out, "bmc_tls", name_of(device.bmc_tls));
}

void emit_device(YAML::Emitter& out, const char* name_key, std::string_view name, const Device& device) {
  const auto add = [&](std::string_view key, std::string_view value) {
    if (!value.empty()) emit_entry(out, key, value);
  };
  out << YAML::BeginMap;
  emit_entry(out, name_key, name);
  if (!device.is_host()) add("role", name_of(device.role));
  if (!device.is_host() || device.os != Os::linux) add("os", name_of(device.os));
  if (device.is_planned()) add("state", name_of(device.state));
  add("profile", device.profile);
  add("address", device.address);
  add("user", device.user);
  emit_bmc(out, device);
  add("guid", device.guid);
  add("rack", device.rack);
  add("nvlink_domain", device.nvlink_domain);
  if (device.asn) add("asn", fmt::to_string(*device.asn));
  if (device.loopback) add("loopback", to_string(*device.loopback));
  emit_map(out, "breakout", device.breakout);
  if (device.api.port) add("api_port", fmt::to_string(*device.api.port));
  add("api_ca", device.api.ca);
  if (device.api.tls != TlsCheck::verify) add("api_tls", name_of(device.api.tls));
  if (const PrbsSetup& prbs = device.prbs; prbs.tool == PrbsTool::commands) {
    emit_map(
        out, "prbs",
        std::vector{std::pair("start", prbs.start), {"clear", prbs.clear}, {"read", prbs.read}, {"stop", prbs.stop}});
  } else if (prbs.tool != PrbsTool::automatic) {
    add("prbs", name_of(prbs.tool));
  }
  if (!device.bonds.empty()) {
    out << "bonds" << YAML::BeginMap;
    for (const auto& [bond, members] : device.bonds) emit_list(out, bond, members);
    out << YAML::EndMap;
  }
  emit_map(out, "ports", device.port_map);
  out << YAML::EndMap;
}

// A group shares one entry if its host set expands to the same names in the same order.
void emit_groups(YAML::Emitter& out, const char* key, const std::vector<std::span<const Device>>& groups) {
  if (groups.empty()) return;
  out << key << YAML::BeginSeq;
  for (const auto group : groups) {
    std::vector<std::string> names;
    for (const Device& device : group) names.push_back(device.name);
    const std::string folded = fold_host_set(names);
    if (const auto expanded = expand_host_set(folded); expanded && *expanded == names) {
      emit_device(out, "names", folded, group.front());
    } else {
      for (const Device& device : group) emit_device(out, "name", device.name, device);
    }
  }
  out << YAML::EndSeq;
}

void emit_switch_tray(YAML::Emitter& out, const Device& tray) {
  out << YAML::BeginMap;
  emit_entry(out, "name", tray.name);
  if (tray.is_planned()) emit_entry(out, "state", name_of(tray.state));
  emit_bmc(out, tray);
  if (!tray.rack.empty()) emit_entry(out, "rack", tray.rack);
  out << YAML::EndMap;
}

void emit_nvlink_domains(YAML::Emitter& out, const std::vector<Device>& trays) {
  if (trays.empty()) return;
  out << "nvlink_domains" << YAML::BeginMap;
  // The loader keeps the trays of a domain together.
  for (auto tray = trays.begin(); tray != trays.end();) {
    const std::string& domain = tray->nvlink_domain;
    emit_text(out, domain);
    out << YAML::BeginMap << "switch_trays" << YAML::BeginSeq;
    for (; tray != trays.end() && tray->nvlink_domain == domain; ++tray) emit_switch_tray(out, *tray);
    out << YAML::EndSeq << YAML::EndMap;
  }
  out << YAML::EndMap;
}

void emit_operations(YAML::Emitter& out, const Operations& operations) {
  if (const auto& scheduler = operations.scheduler) {
    out << "scheduler" << YAML::BeginMap;
    emit_entry(out, "type", name_of(scheduler->kind));
    if (!scheduler->host.empty()) emit_entry(out, "host", scheduler->host);
    if (!scheduler->kubeconfig.empty()) emit_entry(out, "kubeconfig", scheduler->kubeconfig);
    if (!scheduler->context.empty()) emit_entry(out, "context", scheduler->context);
    out << YAML::EndMap;
  }
  const GuardLimits& guards = operations.guards;
  if (guards == GuardLimits{}) return;
  const auto percent = [](Ratio share) { return decimal(share.value * 100, 6) + "%"; };
  out << "guards" << YAML::BeginMap;
  out << "max_uplinks" << percent(guards.max_uplinks) << "max_hosts" << percent(guards.max_hosts);
  out << "actions_per_hour" << guards.actions_per_hour << "min_confidence" << percent(guards.min_confidence);
  out << "max_run_age" << fmt::format("{}ms", guards.max_run_age.count()) << "max_faults" << guards.max_faults;
  out << YAML::EndMap;
}

void emit_plane(YAML::Emitter& out, const Plane& plane) {
  emit_text(out, plane.name);
  out << YAML::BeginMap << "transport" << std::string(name_of(plane.transport)) << "cables" << kCablesFile;
  if (plane.speed) emit_entry(out, "speed", to_string(*plane.speed));
  if (plane.mtu) emit_entry(out, "mtu", fmt::to_string(*plane.mtu));
  if (plane.routing) emit_entry(out, "routing", name_of(*plane.routing));
  if (plane.address_pool) emit_entry(out, "address_pool", to_string(*plane.address_pool));
  if (plane.bgp != Peering::numbered) emit_entry(out, "bgp", name_of(plane.bgp));
  if (plane.fec) emit_entry(out, "fec", lowercase(name_of(*plane.fec)));
  if (plane.qos) emit_entry(out, "qos", name_of(*plane.qos));
  if (plane.dscp) emit_entry(out, "dscp", fmt::to_string(*plane.dscp));
  if (plane.service_level) emit_entry(out, "service_level", fmt::to_string(*plane.service_level));
  if (plane.partition) emit_entry(out, "partition", fmt::format("{:#06x}", *plane.partition));
  if (!plane.scan_from.empty()) emit_entry(out, "scan_from", plane.scan_from);
  out << YAML::EndMap;
}

}  // namespace

std::string write_cluster_file(const Inventory& inventory) {
  std::vector<std::span<const Device>> hosts;
  std::vector<std::span<const Device>> switches;
  for (std::span<const Device> rest = inventory.devices(); !rest.empty();) {
    std::size_t size = 1;
    while (size < rest.size() && can_share_entry(rest.front(), rest[size])) ++size;
    (rest.front().is_host() ? hosts : switches).push_back(rest.first(size));
    rest = rest.subspan(size);
  }
  YAML::Emitter out;
  out << YAML::BeginMap << "version" << kInventoryVersion;
  emit_entry(out, "name", inventory.name);
  if (inventory.loopback_pool) emit_entry(out, "loopback_pool", to_string(*inventory.loopback_pool));
  if (inventory.asn_pool) emit_entry(out, "asn_pool", to_string(*inventory.asn_pool));
  emit_operations(out, inventory.operations);
  emit_groups(out, "hosts", hosts);
  emit_groups(out, "switches", switches);
  emit_nvlink_domains(out, inventory.switch_trays);
  if (!inventory.planes().empty()) {
    out << "planes" << YAML::BeginMap;
    for (const Plane& plane : inventory.planes()) emit_plane(out, plane);
    out << YAML::EndMap;
  }
  return yaml_document(out << YAML::EndMap);
}

}  // namespace starctl
