#include "tests/lab/sonic.h"

#include "core/text.h"
#include "tests/lab/wires.h"

namespace starctl::embedded {
std::string_view sonic_dump_standin();
std::string_view sonic_cli_standin();
std::string_view sonic_daemons_standin();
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
      "HSET BUFFER_POOL|ingress_lossless_pool type ingress\n"
      "HSET WRED_PROFILE|AZURE_LOSSLESS ecn ecn_all green_min_threshold 1048576 green_max_threshold 2097152\n";
  for (const PortId port : live_ports(inventory, node)) {
    const std::string& name = interface_of(inventory, port);
    commands += fmt::format(
        "HSET PORT_QOS_MAP|{0} dscp_to_tc_map AZURE pfc_enable 3 pfcwd_sw_enable 3\nHSET QUEUE|{0}|3 wred_profile "
        "AZURE_LOSSLESS\nHSET PFC_WD|{0} action drop detection_time 200\nHSET CABLE_LENGTH|AZURE {0} 5m\n",
        name);
    if (inventory.is_uplink(cable_of(port)))
      commands +=
          fmt::format("HSET BGP_NEIGHBOR|{} admin_status up\n",
                      fabric_has(FabricOption::unnumbered) ? name : to_string(fabric_address_of(peer_of(port))));
  }
  return commands;
}

// SONiC's preset `t1`, which most switches leave the factory with. Half of the ports expect a spine, and half a ToR.
std::string factory_tables(const Inventory& inventory, DeviceId node) {
  std::string commands =
      "HSET DEVICE_METADATA|localhost hostname sonic type LeafRouter bgp_asn 65100 buffer_model traditional\n"
      "HSET BGP_DEVICE_GLOBAL|STATE tsa_enabled false\nHSET LOOPBACK_INTERFACE|Loopback0 NULL NULL\n"
      "HSET LOOPBACK_INTERFACE|Loopback0|10.1.0.1/32 NULL NULL\n";
  const auto ports = live_ports(inventory, node);
  const std::size_t half = std::max<std::size_t>(ports.size() / 2, 1);
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const auto address = [&](std::size_t end) { return fmt::format("10.0.{}.{}", 2 * i / 256, 2 * i % 256 + end); };
    commands += fmt::format(
        "HSET PORT|{0} admin_status up mtu 9100 speed 1000\nHSET INTERFACE|{0} NULL NULL\nHSET INTERFACE|{0}|{1}/31 "
        "NULL NULL\n"
        "HSET BGP_NEIGHBOR|{2} name ARISTA{3:02}T{4} asn {5} local_addr {1} holdtime 180 keepalive 60 rrclient 0 "
        "nhopself 0\n"
        "SELECT 0\nHSET PORT_TABLE:{0} fec none\nSELECT 4\n",
        interface_of(inventory, ports[i]), address(0), address(1), 1 + i % half, i < half ? 2 : 0,
        i < half ? 65200 : 64001 + i - half);
  }
  return commands;
}

std::string hardware_tables(DeviceId node) {
  std::string commands = fmt::format(
      "SELECT 6\nHSET 'CHASSIS_INFO|chassis 1' psu_num 2 model LAB-64 serial LAB{0:05}\n"
      "HSET EEPROM_INFO|0x21 Name 'Product Name' Value LAB-64\nHSET EEPROM_INFO|0x23 Name 'Serial Number' Value "
      "LAB{0:05}\n",
      index_of(node));
  for (int i = 1; i <= 2; ++i)
    commands += fmt::format(
        "HSET FAN_INFO|fan{0} presence True status True\nHSET 'PSU_INFO|PSU {0}' presence true status true\n", i);
  return commands;
}

std::string sonic_configuration(const Inventory& inventory, DeviceId node) {
  const bool is_blank = starts_blank(inventory, node);
  std::string commands = fmt::format(
      "HSET SWITCH_TABLE:switch ecmp_hash_seed {}\nSELECT 4\nHSET DEVICE_METADATA|localhost hwsku starlab\n{}",
      is_blank ? 10 : 10 * static_cast<int>(inventory[node].role),
      is_blank ? factory_tables(inventory, node) : finished_tables(inventory, node));
  for (const PortId port : live_ports(inventory, node))
    commands += fmt::format("HSET PORT|{} alias {} index {}\n", interface_of(inventory, port),
                            alias_of(inventory, port), index_of(port));
  return commands + hardware_tables(node);
}

constexpr std::string_view kStartRedis = R"sh(mkdir /etc/sonic /run/redis
printf "build_version: '202311.0-starlab'\nrelease: '202311'\nasic_type: lab\n" >/etc/sonic/sonic_version.yml
redis-server --port 0 --unixsocket /run/redis/redis.sock --save '' --hz 1 --daemonize yes >/dev/null
tries=0
until [ -S /run/redis/redis.sock ]; do [ $((tries += 1)) -lt 500 ]; sleep 0.02; done
)sh";

// Its boot is the first start of bgp.service.
constexpr std::string_view kBootFromFactory = R"sh(. /usr/local/bin/sonic-daemons
for key in $(db KEYS 'PORT|*') $(db KEYS '*INTERFACE|*|*'); do changed "$key"; done
echo >/run/bgp.starts
start_bgp
)sh";

}  // namespace

std::string sonic_script(const Inventory& inventory, DeviceId node) {
  const auto install = [](std::string_view text, const char* names) {
    return piped(std::string(text), fmt::format("env -C /usr/local/bin tee {} >/dev/null", names));
  };
  return fmt::format("{}{}{}{}{}{}{}{}", install(embedded::sonic_dump_standin(), "sonic-db-dump"),
                     install(embedded::sonic_sync(), "sonic-sync.lua"),
                     install(embedded::sonic_daemons_standin(), "sonic-daemons"),
                     install(embedded::sonic_command_standin(), "TSA TSB TSC config docker"),
                     install(embedded::sonic_cli_standin(), "sonic-db-cli"), kStartRedis,
                     piped(sonic_configuration(inventory, node), "redis-cli -s /run/redis/redis.sock >/dev/null"),
                     starts_blank(inventory, node) ? kBootFromFactory : "");
}

std::string sonic_lldp_config(const Inventory& inventory, DeviceId node) {
  std::string config = "configure system description \"SONiC, as a lab plays it\"\n";
  for (const PortId port : live_ports(inventory, node))
    config += fmt::format("configure ports {} lldp portidsubtype local {}\n", interface_of(inventory, port),
                          alias_of(inventory, port));
  return config + (starts_blank(inventory, node) ? "configure system hostname sonic\n" : "");
}

}  // namespace starctl::lab
