#include "lab/build.h"

#include <sys/stat.h>

#include "core/files.h"
#include "core/text.h"
#include "inventory/cable_sheet.h"
#include "inventory/writer.h"
#include "lab/blueprint.h"
#include "lab/bmcs.h"
#include "lab/logins.h"
#include "lab/network.h"
#include "lab/node.h"
#include "lab/server_files.h"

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

Outcome check_programs() {
  const auto missing = run_scripts(
      {{"for need in ip:iproute2 nft:nftables sshd:openssh-server ssh-keygen:openssh-client lldpd:lldpd bgpd:frr "
        "nsenter:util-linux; do command -v ${need%:*} >/dev/null || printf ' %s' ${need#*:}; done"}});
  if (!missing) return missing.error();
  if (missing->front().empty()) return Done{};
  return Error{"the lab needs these packages:" + missing->front(), "Install them, or use `./run demo`, which does."};
}

Outcome build_lab(const Inventory& inventory) {
  umask(022);
  Outcome step = prepare_accounts();
  if (step) step = write_file(concat(kLabFolder, '/', kClusterFile), write_cluster_file(inventory), IfExists::refuse);
  if (step) step = write_file(concat(kLabFolder, '/', kCablesFile), write_cable_sheet(inventory), IfExists::refuse);
  if (step) step = write_file(kLabProfile, embedded::lab_profile(), IfExists::refuse);
  for (const DeviceId node : nodes_of(inventory)) {
    if (step && inventory[node].is_host()) step = install_server(inventory, node);
    if (step) step = start_node(inventory, node);
  }
  if (step) step = run_script(cabling_script(inventory));
  if (step) step = start_bmcs(inventory);
  if (!step) return step;
  if (const auto networks = on_every_node(inventory, node_network_script); !networks) return networks.error();
  const auto host_keys = on_every_node(inventory, sshd_script);
  step = host_keys ? write_client_files(inventory, *host_keys) : host_keys.error();
  return step ? await_routes(inventory) : step;
}

}  // namespace starctl::lab
