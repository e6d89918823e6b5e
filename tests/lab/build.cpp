#include "tests/lab/build.h"

#include <sys/stat.h>

#include "core/os/files.h"
#include "core/text.h"
#include "inventory/cable_sheet.h"
#include "inventory/writer.h"
#include "tests/lab/blueprint.h"
#include "tests/lab/bmcs.h"
#include "tests/lab/guests.h"
#include "tests/lab/infiniband.h"
#include "tests/lab/logins.h"
#include "tests/lab/neighbours.h"
#include "tests/lab/network.h"
#include "tests/lab/node.h"
#include "tests/lab/routing.h"
#include "tests/lab/server_files.h"
#include "tests/lab/wires.h"

namespace starctl::embedded {
std::string_view lab_profile();
}

namespace starctl::lab {
namespace {

Result<std::vector<std::string>> on_every_node(const Inventory& inventory,
                                               Script (*script_for)(const Inventory&, DeviceId)) {
  std::vector<Script> scripts;
  for (const DeviceId node : nodes_of(inventory)) scripts.push_back(script_for(inventory, node));
  return run_scripts(scripts);
}

}  // namespace

Outcome check_programs(const Inventory& inventory, const LabOptions& options) {
  const auto has = [&](Os os) {
    return std::any_of(inventory.devices().begin(), inventory.devices().end(),
                       [&](const Device& device) { return device.os == os; });
  };
  const std::string needs = fmt::format(
      "ip:iproute2 nft:nftables sshd:openssh-server ssh-keygen:openssh-client lldpd:lldpd bgpd:frr "
      "nsenter:util-linux{}{}{}",
      has(Os::sonic) ? " redis-server:redis-server" : "",
      has(Os::infiniband) ? " ibsim:ibsim-utils opensm:opensm ibnetdiscover:infiniband-diags" : "",
      options.guests ? " qemu-system-x86_64:qemu-system-x86 busybox:busybox-static ibv_devices:ibverbs-utils" : "");
  const auto missing = run_scripts({{fmt::format(
      "for need in {}; do command -v ${{need%:*}} >/dev/null || printf ' %s' ${{need#*:}}; done", needs)}});
  if (!missing) return missing.error();
  if (missing->front().empty()) return options.guests ? check_needs_of_guests() : Done{};
  return Error{"the lab needs these packages:" + missing->front(), "Install them, or use `./run demo`, which does."};
}

Outcome build_lab(const Inventory& inventory, const LabOptions& options) {
  umask(022);
  Outcome step = prepare_accounts();
  if (step) step = store_fabric_style(options.fabric);
  if (step) step = prepare_wires();
  if (step && options.guests) step = prepare_guests(options.guest_etc);
  if (step)
    step = write_file(fmt::format("{}/{}", kLabDir, kClusterFile), write_cluster_file(inventory), IfExists::refuse);
  if (step)
    step = write_file(fmt::format("{}/{}", kLabDir, kCablesFile), write_cable_sheet(inventory), IfExists::refuse);
  if (step) step = write_file(kLabProfile, embedded::lab_profile(), IfExists::refuse);
  for (const DeviceId node : nodes_of(inventory)) {
    if (step && inventory[node].is_host() && !options.guests) step = install_server(inventory, node);
    if (step) step = start_node(inventory, node, options);
  }
  if (step) step = run_script(cabling_script(inventory));
  if (step) step = start_bmcs(inventory);
  if (step) step = start_infiniband(inventory);
  if (!step) return step;
  if (const auto ran = on_every_node(inventory, node_network_script); !ran) return ran.error();
  if (const auto raised = await_ports(inventory); !raised) return raised;
  for (const auto script_for : {wires_script, lldpd_script, adapters_script}) {
    if (const auto ran = on_every_node(inventory, script_for); !ran) return ran.error();
  }
  const auto host_keys = on_every_node(inventory, sshd_script);
  step = host_keys ? write_client_files(inventory, *host_keys) : host_keys.error();
  if (step && options.speed) step = limit_cables(inventory, *options.speed);
  if (options.blank) return step;
  if (step) step = await_neighbours(inventory);
  return step ? await_routes(inventory) : step;
}

}  // namespace starctl::lab
