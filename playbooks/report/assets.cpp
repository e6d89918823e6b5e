#include "playbooks/report/assets.h"

#include <set>

#include "devices/switches/fabric_survey.h"
#include "devices/switches/switch_parts.h"

namespace starctl {
namespace {

std::string with_more(const std::string& main, std::string_view label, const std::string& more) {
  return more.empty() ? main : fmt::format("{}{}{} {}", main, main.empty() ? "" : ", ", label, more);
}

void add_host_assets(DeviceId id, const DeviceFacts& facts, std::vector<Asset>& assets) {
  const MachineIdentity& machine = facts.identity;
  if (facts.kernel_release.was_collected())
    assets.push_back({id, AssetKind::host, "", machine.model, machine.serial,
                      with_more(with_more("", "BIOS", machine.bios), "kernel", facts.kernel_release.or_empty())});
  const GpuReport& report = facts.gpus.or_empty();
  for (const Gpu& gpu : report.gpus)
    assets.push_back(
        {id, AssetKind::gpu, gpu.address, gpu.model, gpu.serial, with_more(gpu.vbios, "driver", report.driver)});
  for (const RdmaPort& port : facts.rdma.or_empty()) {
    if (port.number == 1 && !port.is_virtual_function)
      assets.push_back(
          {id, AssetKind::nic, port.device, with_more(port.model, "board", port.board), port.guid, port.firmware});
  }
}

void add_modules(DeviceId id, const DeviceFacts& facts, std::vector<Asset>& assets) {
  std::set<std::string_view> listed;
  const auto add = [&](const std::string& port, const std::optional<OpticalModule>& module) {
    if (module && (!module->part.empty() || !module->serial.empty()) && listed.insert(port).second)
      assets.push_back({id, AssetKind::module, port, module->part, module->serial});
  };
  for (const auto& [interface, module] : facts.optics.or_empty()) {
    if (module) add(interface, *module);
  }
  if (const PortTable* table = port_table_of(facts)) {
    for (const LinkPort& port : table->ports) add(port.name, port.optics);
  }
}

}  // namespace

std::vector<Asset> assets_in(const RunPlan& plan, const ClusterFacts& facts) {
  std::vector<Asset> assets;
  if (plan.manifest.offline) return assets;
  // Only a switch that is read in band needs the view, which is slow to make.
  std::optional<FabricView> fabric;
  if (facts.subnets.contains(ReadKind::health))
    fabric.emplace(view_fabric(plan.inventory, plan.scope, facts, ReadKind::health));
  for (const DeviceId id : plan.scope.devices()) {
    const Device& device = plan.inventory[id];
    if (device.is_host()) {
      add_host_assets(id, facts[id], assets);
    } else if (const auto hardware =
                   fabric ? switch_hardware_of(plan.inventory, id, facts[id], *fabric) : facts[id].switch_hardware) {
      assets.push_back({id, AssetKind::network_switch, "", hardware->model,
                        device.has_login() ? hardware->serial : device.guid, hardware->software});
    }
    add_modules(id, facts[id], assets);
  }
  for (Asset& asset : assets) asset.serial = identifier_in(asset.serial);
  return assets;
}

}  // namespace starctl
