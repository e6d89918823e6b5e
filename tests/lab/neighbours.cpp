#include "tests/lab/neighbours.h"

#include <algorithm>

#include "core/escape.h"
#include "core/text.h"
#include "tests/lab/blueprint.h"
#include "tests/lab/guests.h"
#include "tests/lab/sonic.h"
#include "tests/lab/wires.h"

namespace starctl::lab {
namespace {

// lldpd 1.0.16 asks the kernel for the ports once, and loses the answer for good if links change meanwhile.
constexpr std::string_view kStartLldpd = R"sh(starts=0
while :; do
  lldpd -L "$(command -v lldpcli || echo lldpcli)" -I "*,!$management,!*.100,!overlay,!vxlan100" >/var/log/lldpd.log 2>&1
  [ -r /usr/sbin/lldpcli ] || [ -e /run/wires/lldpcli ] || break
  known=$(lldpcli -f keyvalue show interfaces | grep -c '^[^=]*[.]status=' || true)
  [ "$known" -lt "$raised" ] || break
  [ $((starts += 1)) -lt 50 ] || { echo "lldpd on $name knows $known of $raised ports"; exit 1; }
  pid=$(cat /run/lldpd.pid)
  while kill "$pid" 2>/dev/null; do sleep 0.05; done
done
)sh";

constexpr std::string_view kAwaitNeighbours = R"sh(tries=0
until heard=$(lldpctl -f keyvalue | grep -o '^[^=]*[.]via=' | sort -u | wc -l); [ "$heard" -ge "$ports" ]; do
  [ $((tries += 1)) -lt 200 ] || { echo "$name hears a neighbour on $heard of $ports ports"; exit 1; }
  sleep 0.1
done
)sh";

std::string name_variable(const Device& device) { return fmt::format("name={}\n", shell_quote(device.name)); }

}  // namespace

Script lldpd_script(const Inventory& inventory, DeviceId node) {
  if (is_loopback(inventory) || is_guest(inventory, node)) return {"", node};
  const std::string settings = fmt::format("configure lldp portidsubtype ifname\nconfigure lldp tx-interval 5\n{}",
                                           inventory[node].os == Os::sonic ? sonic_lldp_config(inventory, node) : "");
  const std::size_t raised = starts_blank(inventory, node) ? 0 : live_ports(inventory, node).size();
  return {fmt::format("echo \"configure system hostname \\\"$(cat /proc/sys/kernel/hostname)\\\"\" "
                      ">/etc/lldpd.conf\n{}[ ! -e /run/wires/lldpcli ] || for name in lldpcli lldpctl; do ln -s "
                      "/run/wires/lldpcli /usr/local/bin/$name; done\n{}management={}\nraised={}\n{}",
                      piped(settings, "cat >>/etc/lldpd.conf"), name_variable(inventory[node]), kManagementPort, raised,
                      kStartLldpd),
          node};
}

Outcome await_neighbours(const Inventory& inventory) {
  if (!run_script({fmt::format("[ -r /usr/sbin/lldpcli ] || [ -e {}/lldpcli ]", kWiresDir)})) return Done{};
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
      waits.push_back({fmt::format("{}ports={}\n{}", name_variable(inventory[node]), ports, kAwaitNeighbours), node});
  }
  const auto announced = run_scripts(announcements);
  const auto heard = announced ? run_scripts(waits) : announced;
  return heard ? Outcome(Done{}) : Error{"LLDP did not settle: " + heard.error().message};
}

}  // namespace starctl::lab
