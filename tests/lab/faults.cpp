#include "tests/lab/faults.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/escape.h"
#include "core/os/files.h"
#include "core/text.h"
#include "tests/lab/background_traffic.h"
#include "tests/lab/blueprint.h"
#include "tests/lab/infiniband.h"
#include "tests/lab/network.h"
#include "tests/lab/routing.h"
#include "tests/lab/server_files.h"
#include "tests/lab/wires.h"

namespace starctl::lab {
namespace {

// Outside the nodes' view, so starctl cannot learn from it what was broken. A line is "NODE COMMAND".
const std::string kUndoFile = kLabDir + "/undo";

enum class Site { port, device, either };

// Scripts see $PORT, $MTU, $LOOPBACK, $DROP (an nftables rule), $LIMIT and $QUEUE (commands), $PEER and $DESTINATION
// (addresses), $WIRE (tests/lab/wires.h), $SIMULATED (the port in ibsim), and `sonic DATABASE COMMAND`.
struct FaultKind {
  std::string_view name;
  Site site;
  std::string_view effect;
  std::string_view inject;
  std::string_view undo;
};

constexpr std::string_view kFlush = kResetRules;
constexpr std::string_view kClearLoginHook = "rm -f /etc/ssh/sshrc";

const std::vector<FaultKind> kKinds = {
    {"loss", Site::either, "a cable, or a switch's forwarding, drops packets at random",
     R"sh(if [ -n "$PORT" ]; then family=netdev hook="ingress device \"$PORT\""; else family=inet hook=forward; fi
          nft "add table $family lab; add chain $family lab loss_$PORT { type filter hook $hook priority 0; }; add rule $family lab loss_$PORT $DROP")sh",
     kFlush},
    {"swallow", Site::port, "a cable drops a share of the flows whole",
     R"sh(nft "add table netdev lab; add chain netdev lab swallow_$PORT { type filter hook ingress device \"$PORT\" priority 0; }; add rule netdev lab swallow_$PORT $DROP")sh",
     kFlush},
    {"throttle", Site::port, "a cable carries little", "$LIMIT", R"(eval "$QUEUE")"},
    {"congest", Site::port, "a host sends more than the switch's port can carry", "$LIMIT", R"(eval "$QUEUE")"},
    {"reorder", Site::port, "a tenth of what leaves the port takes a slow queue",
     R"sh(printf '%s\n' "qdisc replace dev $PORT root handle 1: htb default 1" "class add dev $PORT parent 1: classid 1:1 htb rate 10gbit burst 256k cburst 256k quantum 9000" "class add dev $PORT parent 1: classid 1:2 htb rate 8mbit quantum 9000" | tc -batch -
          nft "add table netdev lab; add chain netdev lab slow { type filter hook egress device \"$PORT\" priority 0; }; add rule netdev lab slow meta l4proto udp numgen random mod 10 == 0 meta priority set 1:2")sh",
     R"(eval "$QUEUE"; nft delete table netdev lab 2>/dev/null || true)"},
    {"duplicate", Site::port, "the switch sends every UDP packet out of the port twice",
     R"sh(nft "add table ip lab; add chain ip lab twice { type filter hook postrouting priority 0; }; add rule ip lab twice oifname $PORT meta l4proto udp dup to $PEER device $PORT")sh",
     kFlush},
    {"no-route", Site::device, "the switch or host has no route to the port given by --to",
     "for table in main $(ip $FAMILY rule | grep -oE '[0-9]{4}$'); do ip route add blackhole $DESTINATION table $table "
     "metric 1; done",
     "for table in main $(ip $FAMILY rule | grep -oE '[0-9]{4}$'); do ip route del blackhole $DESTINATION table $table "
     "metric 1; done"},
    {"rehash", Site::device, "the switch takes a new hash seed every 0.7 s, four times",
     R"(setsid sh -c 'for turn in 1 2 3 4; do sleep 0.7; seed=$(shuf -i 1-999999 -n 1)
       echo $seed >/proc/sys/net/ipv4/fib_multipath_hash_seed
       { echo flush chain ip hashing choose; sed -n "s/seed [0-9]*/seed $seed/p" /etc/starlab-rules; } | nft -f -
     done' >/dev/null 2>&1 & echo $! >/run/rehashing.pid)",
     "kill $(cat /run/rehashing.pid) 2>/dev/null || true"},
    {"drop-roce", Site::device, "the switch forwards all but UDP port 4791",
     "nft 'add table inet lab; add chain inet lab roce { type filter hook forward priority 0; }; add rule inet lab "
     "roce udp "
     "dport 4791 drop'",
     kFlush},
    {"slow-cpu", Site::device, "starctl's agent runs for a small part of the time",
     R"(setsid bash -c 'exec 3<> <(:); while :; do kill -STOP $agents; agents=$(pgrep ^agent-); read -t 0.1 -u 3; kill -CONT $agents; read -t 0.002 -u 3; done' >/dev/null 2>&1 & echo $! >/run/slowing.pid)",
     "kill $(cat /run/slowing.pid); pkill -CONT ^agent- || true"},
    {"black-hole", Site::device, "the switch drops every flow from a quarter of the UDP source ports",
     "nft 'add table inet lab; add chain inet lab hole { type filter hook forward priority 0; }; add rule inet lab "
     "hole udp "
     "sport >= 49152 udp dport 4791 jhash udp sport mod 4 seed 7 == 0 drop'",
     kFlush},
    {"flap", Site::port, "the port drops four times, and stays up",
     "for turn in 1 2 3 4; do ip link set dev $PORT down; sleep 0.1; ip link set dev $PORT up; sleep 0.1; done",
     kRaisePorts},
    {"stall-mount", Site::device, "a file system at /var/data never answers",
     "mkdir -p /var/data; exec 3<>/dev/fuse; mount -ci -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0,allow_other "
     "stalled /var/data; "
     "setsid sleep infinity >/dev/null 2>&1 & echo $! >/run/stalling.pid",
     "kill $(cat /run/stalling.pid); umount -cl /var/data"},
    {"down", Site::port, "the port is shut", "ip link set dev $PORT down", kRaisePorts},
    {"unplug", Site::port, "an InfiniBand cable is pulled", R"(echo "Unlink $SIMULATED" >${WIRE%/*}/console)",
     R"(echo "ReLink $SIMULATED" >${WIRE%/*}/console)"},
    {"bit-errors", Site::port, "the first lane receives one wrong bit in 10,000", "echo 1e-4 >$WIRE.ber",
     "rm -f $WIRE.ber"},
    {"marginal", Site::port, "the first lane receives three wrong bits in a million", "echo 3e-6 >$WIRE.ber",
     "rm -f $WIRE.ber"},
    {"dim", Site::port, "4 dB of the first lane's light are lost on the way here", "echo 4 >$WIRE.loss",
     "rm -f $WIRE.loss"},
    {"stuck", Site::port, "the port will not leave test mode", ": >$WIRE.stuck", "rm -f $WIRE.stuck"},
    {"pfc-off", Site::port, "a SONiC port has no PFC", R"(sonic 4 HDEL "PORT_QOS_MAP|$PORT" pfc_enable)",
     R"(sonic 4 HSET "PORT_QOS_MAP|$PORT" pfc_enable 3)"},
    {"switch-psu", Site::device, "a SONiC switch has lost a power supply", "sonic 6 HSET 'PSU_INFO|PSU 2' status false",
     "sonic 6 HSET 'PSU_INFO|PSU 2' status true"},
    {"pfc-storm", Site::port, "a SONiC port's watchdog sees a storm",
     "/usr/local/bin/sonic-db-dump -n APPL_DB -k 'PORT_TABLE:*' >/dev/null; "  // the first dump creates the queues
     "sonic 2 HSET COUNTERS:$(sonic 2 HGET COUNTERS_QUEUE_NAME_MAP $PORT:3) PFC_WD_STATUS stormed",
     "sonic 2 HSET COUNTERS:$(sonic 2 HGET COUNTERS_QUEUE_NAME_MAP $PORT:3) PFC_WD_STATUS operational"},
    {"mtu", Site::port, "the port's MTU is 1280", "ip link set dev $PORT mtu 1280", "ip link set dev $PORT mtu $MTU"},
    {"off", Site::device, "every port is dark, management too",
     R"(awk '$2 == "set" {print "link set dev", $4, "down"}' /etc/starlab-ports | ip -batch -)", kRaisePorts},
    {"refuse-key", Site::device, "sshd knows no key", "mv /etc/ssh/authorized_keys /etc/ssh/away",
     "mv /etc/ssh/away /etc/ssh/authorized_keys"},
    {"freeze", Site::device, "sshd's port accepts, and then says nothing", "kill -STOP $(cat /run/sshd.pid)",
     "kill -CONT $(cat /run/sshd.pid)"},
    {"hang", Site::device, "the login succeeds, and its script hangs", "echo 'sleep 60' >/etc/ssh/sshrc",
     kClearLoginHook},
    {"banner", Site::device, "the login script prints a greeting",
     R"(printf '%s\n' 'echo "Welcome, $USER"; echo "quota: 91%" >&2; printf "> "' >/etc/ssh/sshrc)", kClearLoginHook},
    {"flood", Site::device, "the login script prints without end", "echo yes >/etc/ssh/sshrc", kClearLoginHook},
    {"noexec", Site::device, "the temporary folders allow no programs",
     "for d in /var/tmp /tmp /dev/shm; do mount -t tmpfs -o noexec tmpfs $d; done", "umount -l /var/tmp /tmp /dev/shm"},
    {"full-disk", Site::device, "the temporary folders hold 64 KiB",
     "for d in /var/tmp /tmp /dev/shm; do mount -t tmpfs -o size=64k tmpfs $d; done",
     "umount -l /var/tmp /tmp /dev/shm"},
    {"firewall", Site::device, "the host lets no UDP in but to port 7000",
     "nft 'add table ip lab; add chain ip lab in { type filter hook input priority 0; }; add rule ip lab in udp sport "
     "7000 accept; add rule ip lab in udp dport != 7000 drop'",
     kFlush},
    {"symbol-errors", Site::device, "an adapter's count of symbol errors keeps rising",
     "setsid sh -c 'while sleep 0.05; do date +%s%2N >$0.new; mv $0.new $0; done' "
     "/sys/class/infiniband/mlx5_0/ports/1/counters/symbol_error >/dev/null 2>&1 & echo $! >/run/counting.pid",
     "kill $(cat /run/counting.pid); sleep 0.1; echo 0 >/sys/class/infiniband/mlx5_0/ports/1/counters/symbol_error"},
    {"rail-rule", Site::port, "the host has no routing rule for the port's address",
     "from=$(ip -o -4 address show dev $PORT | awk -F'[ /]+' '{print $4}'); ip rule show from $from | cut -f2 "
     ">/run/rule-$PORT; ip rule del from $from",
     "ip rule add $(cat /run/rule-$PORT)"},
    {"icmp-silent", Site::device, "the switch answers no trace",
     "nft 'add table inet lab; add chain inet lab out { type filter hook output priority 0; }; add rule inet lab out "
     "icmp "
     "type time-exceeded drop'",
     kFlush},
    {"icmp-loopback", Site::device, "the switch answers traces from its loopback address",
     // A port answers from its first address, and one of link scope sorts first.
     "cd /proc/sys/net/ipv4; cat icmp_errors_use_inbound_ifaddr >/run/inbound; echo 1 >icmp_errors_use_inbound_ifaddr; "
     "for port in $(ls /sys/class/net | grep -vx lo); do ip address add $LOOPBACK/32 dev $port scope link; done",
     "cat /run/inbound >/proc/sys/net/ipv4/icmp_errors_use_inbound_ifaddr; "
     "for port in $(ls /sys/class/net | grep -vx lo); do ip address del $LOOPBACK/32 dev $port; done"},
};

Result<PortId> random_uplink(const Inventory& inventory, std::uint32_t seed) {
  std::vector<PortId> uplinks;
  for (std::size_t i = 0; i < inventory.cables().size(); ++i) {
    const auto cable = id_at<CableId>(i);
    if (inventory.is_uplink(cable) && !inventory.touches_planned_device(cable)) uplinks.push_back(ends_of(cable)[0]);
  }
  if (uplinks.empty()) return Error{"the lab has no cable between two switches"};
  return uplinks[std::mt19937(seed)() % uplinks.size()];
}

Error not_built(const Device& device) { return {device.name + " is only planned, so the lab did not build it"}; }

// BGP is spared: a cable that drops everything and stays in the ECMP group is the harder fault.
std::string drop_rule(const FaultKind& kind, const FaultRequest& request) {
  const long below = std::max(std::lround(request.rate.value * 1e6) - 1, 0L);
  if (kind.name == "swallow")
    return fmt::format("udp dport {{ 4789, 4791 }} jhash udp sport mod 1000000 seed {} <= {} drop", request.seed,
                       below);
  const std::string_view packets = request.with_tcp ? "meta l4proto { udp, icmp, tcp } th sport != 179 th dport != 179"
                                                    : "meta l4proto { udp, icmp }";
  return fmt::format("{} meta length > {} numgen random mod 1000000 <= {} drop", packets, request.larger_than, below);
}

// At this speed, 100 us is just more than one jumbo frame.
Speed congested_speed(const FaultRequest& request) { return request.speed.value_or(Speed{800}); }

std::string queue_command(const Inventory& inventory, const FaultKind& kind, const FaultRequest& request, PortId port) {
  const std::string& name = interface_of(inventory, port);
  if (kind.name != "congest") return std::string(trim(limit_command(name, request.speed.value_or(Speed{4}))));
  const std::uint64_t frame = mtu_of(inventory, port) + 100;
  const std::uint64_t depth = congested_speed(request).megabits * request.queue.count() / 8;
  return fmt::format("tc qdisc replace dev {} root tbf rate {}mbit burst {} limit {}", name,
                     congested_speed(request).megabits, 2 * frame, std::max(depth, frame));
}

Outcome congest(const Inventory& inventory, const FaultRequest& request, PortId port) {
  const auto sender =
      start_background_traffic(inventory, port, Speed{congested_speed(request).megabits * 5 / 4}, request.in_bursts);
  return sender ? write_file(kUndoFile, fmt::format("- kill {}\n", *sender), IfExists::append) : sender.error();
}

Outcome apply_at(const Inventory& inventory, const FaultKind& kind, const FaultRequest& request, DeviceId node,
                 std::optional<PortId> port) {
  if (inventory[node].is_planned()) return not_built(inventory[node]);
  const bool on_node = has_node(inventory, node);
  const bool is_about_the_wire = contains(kind.inject, "WIRE");
  if ((!on_node || (port && is_simulated(inventory, *port))) && !is_about_the_wire)
    return Error{fmt::format("in ibsim there is no fault '{}'", kind.name)};
  if (kind.name == "unplug" && !is_simulated(inventory, port.value_or(PortId{})))
    return Error{"that is no InfiniBand port; use `down`"};
  const auto destination = kind.name == "no-route" ? find_target_port(inventory, request.destination) : PortId{};
  if (!destination) return Error{"--to: " + destination.error().message};
  const std::string drop = drop_rule(kind, request);
  const std::string variables = fmt::format(
      "PORT={} MTU={} LOOPBACK={} DROP='{}' WIRE={}/{} LIMIT={} QUEUE={} PEER={} DESTINATION={} FAMILY={} "
      "SIMULATED='{}'; sonic() {{ redis-cli -s /run/redis/redis.sock -n \"$@\"; }}; ",
      port ? shell_quote(interface_of(inventory, *port)) : "", port ? mtu_of(inventory, *port) : 0,
      to_string(loopback_address(node)), drop, on_node ? "/run/wires" : kWiresDir, index_of(port.value_or(PortId{})),
      port ? shell_quote(queue_command(inventory, kind, request, *port)) : "",
      port ? shell_quote(usual_queue_command(inventory, *port)) : "",
      port ? to_string(fabric_address_of(peer_of(*port))) : "", to_string(fabric_address_of(*destination)),
      fabric_has(FabricOption::ipv6) ? "-6" : "-4", port ? simulated_port(inventory, *port) : "");
  const auto injected =
      run_script({fmt::format("{}{}", variables, kind.inject), on_node ? std::optional(node) : std::nullopt});
  return injected ? write_file(
                        kUndoFile,
                        fmt::format("{} {}{}\n", on_node ? fmt::to_string(index_of(node)) : "-", variables, kind.undo),
                        IfExists::append)
                  : injected;
}

std::string describe(const FaultKind& kind, const FaultRequest& request) {
  if (kind.name != "loss") return std::string(kind.effect);
  return fmt::format("drops {} of packets{}", to_string(request.rate),
                     request.larger_than > 0 ? fmt::format(" over {} bytes", request.larger_than) : "");
}

Result<std::string> inject_at_port(const Inventory& inventory, const FaultKind& kind, const FaultRequest& request) {
  const auto port =
      request.target == "random" ? random_uplink(inventory, request.seed) : find_target_port(inventory, request.target);
  if (!port) return port.error();
  const bool is_loss = kind.name == "loss" || kind.name == "swallow";
  const bool is_throttle = kind.name == "throttle";
  // Loss is made where packets arrive, and a limit where they leave.
  Outcome applied =
      is_throttle && request.one_way ? Done{} : apply_at(inventory, kind, request, inventory[*port].device, *port);
  if (applied && (is_throttle || (is_loss && !request.one_way)))
    applied = apply_at(inventory, kind, request, inventory[peer_of(*port)].device, peer_of(*port));
  if (applied && kind.name == "congest") applied = congest(inventory, request, *port);
  if (!applied) return applied.error();
  return fmt::format("{}: {}{}", inventory.describe(cable_of(*port)), describe(kind, request),
                     (is_loss || is_throttle) && request.one_way ? " towards " + inventory.owner(*port).name : "");
}

}  // namespace

Result<std::string> inject(const Inventory& inventory, const FaultRequest& request) {
  const auto kind =
      std::find_if(kKinds.begin(), kKinds.end(), [&](const FaultKind& each) { return each.name == request.kind; });
  const ServerFault* of_server = find_server_fault(request.kind);
  if (kind == kKinds.end() && of_server == nullptr)
    return Error{fmt::format("there is no fault '{}'", request.kind), "`starlab break --help` lists them."};
  const auto device = inventory.find_device(request.target);
  if (of_server != nullptr || kind->site == Site::device || (kind->site == Site::either && device)) {
    if (!device)
      return Error{fmt::format("there is no device '{}'{}", request.target,
                               did_you_mean(request.target, inventory.device_names()))};
    const DeviceId node = is_loopback(inventory) ? DeviceId{} : *device;
    if (inventory[node].is_planned()) return not_built(inventory[node]);
    const auto applied = of_server != nullptr ? break_server(inventory, node, *of_server)
                                              : apply_at(inventory, *kind, request, node, std::nullopt);
    if (!applied) return applied.error();
    return fmt::format("{}: {}", request.target,
                       of_server != nullptr ? std::string(of_server->effect) : describe(*kind, request));
  }

  return inject_at_port(inventory, *kind, request);
}

Outcome mend(const Inventory& inventory) {
  const auto undo = read_file(kUndoFile, Bytes{1 << 24});
  auto lines = split_lines(undo ? std::string_view(*undo) : "");
  std::reverse(lines.begin(), lines.end());
  for (const auto line : lines) {
    const auto node = line.substr(0, line.find(' '));
    const auto number = parse_number<std::size_t>(node);
    const auto undone = run_script(
        {std::string(line.substr(node.size())), number ? std::optional(id_at<DeviceId>(*number)) : std::nullopt});
    if (!undone) return undone;
  }
  if (const auto servers = mend_servers(inventory); !servers) return servers;
  const auto forgotten = write_file(kUndoFile, "", IfExists::replace);
  // Only then, since a port that starctl has isolated keeps some routes away.
  const bool has_raised_ports = undo && contains(*undo, kRaisePorts);
  if (!forgotten || !has_raised_ports) return forgotten;
  const auto raised = await_ports(inventory);
  const bool is_blank =
      std::ranges::any_of(nodes_of(inventory), [&](DeviceId id) { return starts_blank(inventory, id); });
  return raised && !is_blank ? await_routes(inventory) : raised;
}

std::string fault_kinds_help() {
  std::string text = "Faults:";
  for (const FaultKind& kind : kKinds) {
    const std::array<std::string_view, 3> targets = {"PORT", "DEVICE", "PORT|SWITCH"};
    std::string usage = fmt::format("{} {}", kind.name, targets.at(static_cast<std::size_t>(kind.site)));
    usage.resize(24, ' ');
    text += fmt::format("\n  {}{}", usage, kind.effect);
  }
  for (const ServerFault& fault : server_faults()) {
    std::string usage = fmt::format("{} HOST", fault.name);
    usage.resize(24, ' ');
    text += fmt::format("\n  {}{}", usage, fault.effect);
  }
  return text + "\nA PORT is DEVICE:PORT, or `random` for a cable between two switches.";
}

}  // namespace starctl::lab
