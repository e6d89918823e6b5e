#include "lab/neighbours.h"

#include <algorithm>

#include "core/text.h"
#include "lab/blueprint.h"
#include "lab/guests.h"
#include "lab/sonic.h"
#include "lab/wires.h"

namespace starctl::lab {

Script lldpd_script(const Inventory& inventory, DeviceId node) {
  if (is_loopback(inventory) || is_guest(inventory, node)) return {"", node};
  const std::string settings = concat("configure lldp portidsubtype ifname\nconfigure lldp tx-interval 5\n",
                                      inventory[node].os == Os::sonic ? sonic_lldp_config(inventory, node) : "");
  return {concat(piped(settings, "cat >/etc/lldpd.conf"),
                 "echo \"configure system hostname \\\"$(cat /proc/sys/kernel/hostname)\\\"\" >>/etc/lldpd.conf\n",
                 "[ ! -e /run/wires/lldpcli ] || for name in lldpcli lldpctl; do ln -s /run/wires/lldpcli "
                 "/usr/local/bin/$name; done\n",
                 "lldpd -L \"$(command -v lldpcli || echo lldpcli)\" -I '*,!", kManagementPort,
                 "' >/var/log/lldpd.log 2>&1\n"),
          node};
}

Outcome await_neighbours(const Inventory& inventory) {
  if (!run_script({concat("[ -r /usr/sbin/lldpcli ] || [ -e ", kWiresFolder, "/lldpcli ]")})) return Done{};
  std::vector<Script> announcements;
  std::vector<Script> waits;
  for (const DeviceId node : nodes_of(inventory)) {
    // A guest runs no lldpd.
    const auto live = live_ports(inventory, node);
    const auto ports = std::count_if(live.begin(), live.end(), [&](PortId port) {
      return !is_guest(inventory, node) && !is_guest(inventory, inventory[peer_of(port)].device);
    });
    if (ports > 0)
      announcements.push_back(
          {"tries=0; until lldpcli update; do [ $((tries += 1)) -lt 200 ]; sleep 0.05; done", node});
    if (ports > 0 && !inventory[node].is_host())
      waits.push_back(
          {concat("tries=0; until [ $(lldpctl -f keyvalue | grep -o '^[^=]*[.]via=' | sort -u | wc -l) -ge ", ports,
                  " ]; do [ $((tries += 1)) -lt 200 ]; sleep 0.1; done"),
           node});
  }
  const auto announced = run_scripts(announcements);
  const auto heard = announced ? run_scripts(waits) : announced;
  return heard ? Outcome(Done{}) : Error{"LLDP did not settle: " + heard.error().message};
}

}  // namespace starctl::lab
