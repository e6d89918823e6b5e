#include "tests/lab/sonic.h"

#include "core/text.h"
#include "tests/lab/wires.h"

namespace starctl::embedded {
std::string_view sonic_dump_standin();
std::string_view sonic_cli_standin();
std::string_view sonic_sync();
std::string_view sonic_command_standin();
}  // namespace starctl::embedded

namespace starctl::lab {
namespace {

std::string alias_of(const Inventory& inventory, PortId port) { return fmt::format("etp{}", cage_of(inventory, port)); }

// The lab writes FRR's configuration itself, which is SONiC's split mode.
std::string finished_tables(const Inventory& inventory, DeviceId node) {
  std::string commands =
      "HSET DEVICE_METADATA|localhost docker_routing_config_mode split\nHSET DSCP_TO_TC_MAP|AZURE 0 0 26 3 48 6\n"
      "HSET WRED_PROFILE|AZURE_LOSSLESS ecn ecn_all green_min_threshold 1048576 green_max_threshold 2097152\n";
  for (const PortId port : live_ports(inventory, node)) {
    const std::string& name = interface_of(inventory, port);
    commands += fmt::format(
        "HSET PORT_QOS_MAP|{} dscp_to_tc_map AZURE pfc_enable 3\nHSET QUEUE|{}|3 wred_profile AZURE_LOSSLESS\nHSET "
        "PFC_WD|{} action drop detection_time 200\n",
        name, name, name);
    if (inventory.is_uplink(cable_of(port)))
      commands +=
          fmt::format("HSET BGP_NEIGHBOR|{} admin_status up\n",
                      fabric_has(FabricOption::unnumbered) ? name : to_string(fabric_address_of(peer_of(port))));
  }
  return commands;
}

std::string sonic_configuration(const Inventory& inventory, DeviceId node) {
  const auto ports = live_ports(inventory, node);
  const bool is_blank = starts_blank(inventory, node);
  std::string commands = fmt::format(
      "HSET SWITCH_TABLE:switch ecmp_hash_seed {}\nSELECT 4\nHSET DEVICE_METADATA|localhost hwsku starlab\nHSET "
      "BUFFER_POOL|ingress_lossless_pool type ingress\n{}",
      10 * static_cast<int>(inventory[node].role), is_blank ? "" : finished_tables(inventory, node));
  for (const PortId port : ports)
    commands += fmt::format("HSET PORT|{} alias {} index {}{}", interface_of(inventory, port),
                            alias_of(inventory, port), index_of(port), is_blank ? " speed 1000 fec none\n" : "\n");
  commands += "SELECT 2\n";
  for (const PortId port : ports) {
    const std::string queue = fmt::format("oid:0x15{}", 100'000'000'000 + index_of(port));
    commands += fmt::format(
        "HSET COUNTERS_QUEUE_NAME_MAP {}:3 {}\nHSET COUNTERS:{} PFC_WD_STATUS operational "
        "PFC_WD_QUEUE_STATS_DEADLOCK_DETECTED 0\n",
        interface_of(inventory, port), queue, queue);
  }
  return commands;
}

}  // namespace

std::string sonic_script(const Inventory& inventory, DeviceId node) {
  return fmt::format(
      "{}{}{}{}mkdir /etc/sonic\n{}mkdir /run/redis\nredis-server --port 0 --unixsocket /run/redis/redis.sock --save "
      "'' --hz 1 --daemonize yes >/dev/null\ntries=0\nuntil [ -S /run/redis/redis.sock ]; do [ $((tries += 1)) -lt 500 "
      "]; sleep 0.02; done\n{}",
      piped(std::string(embedded::sonic_dump_standin()), "cat >/usr/local/bin/sonic-db-dump"),
      piped(std::string(embedded::sonic_sync()), "cat >/usr/local/bin/sonic-sync.lua"),
      piped(std::string(embedded::sonic_command_standin()),
            "tee /usr/local/bin/TSA /usr/local/bin/TSB /usr/local/bin/TSC >/usr/local/bin/config"),
      piped(std::string(embedded::sonic_cli_standin()), "cat >/usr/local/bin/sonic-db-cli"),
      piped("build_version: '202311.0-starlab'\nrelease: '202311'\n", "cat >/etc/sonic/sonic_version.yml"),
      piped(sonic_configuration(inventory, node), "redis-cli -s /run/redis/redis.sock >/dev/null"));
}

std::string sonic_lldp_config(const Inventory& inventory, DeviceId node) {
  std::string config = "configure system description \"SONiC, as a lab plays it\"\n";
  for (const PortId port : live_ports(inventory, node))
    config += fmt::format("configure ports {} lldp portidsubtype local {}\n", interface_of(inventory, port),
                          alias_of(inventory, port));
  return config;
}

}  // namespace starctl::lab
