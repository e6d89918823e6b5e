#include "core/escape.h"
#include "core/text.h"
#include "tests/lab/server/parts.h"

namespace starctl::lab {
namespace {

constexpr const char* kModule = R"(	Identifier                                : 0x19 (OSFP 8X Pluggable Transceiver)
	Vendor name                               : starlab
	Vendor PN                                 : STAND-IN-400G
	Vendor SN                                 : {}
	Module temperature                        : 48.00 degrees C / 118.40 degrees F
	Rcvr signal avg optical power (Channel 1) : 1.2589 mW / 1.00 dBm
	Rcvr signal avg optical power (Channel 2) : 1.1220 mW / 0.50 dBm
	Laser rx power low alarm (Chan 1)         : Off
	Laser rx power low alarm threshold        : 0.1259 mW / -9.00 dBm)";

std::string gid_of(const IpAddress& address) {
  const std::string digits = to_hex(std::string(address.bytes.begin(), address.bytes.end()));
  std::string gid;
  for (std::size_t i = 0; i < digits.size(); i += 4) gid += fmt::format("{}{}", i == 0 ? "" : ":", digits.substr(i, 4));
  return gid;
}

void add_roce(Server& server, int nic, const Rail& rail) {
  const std::string port = adapter_dir(nic) + "/ports/1/";
  for (int index = 0; index < 4; ++index) {
    server.set(fmt::format("{}gids/{}", port, index),
               index < 2 ? "fe80:0000:0000:0000:0200:00ff:fe00:0001" : gid_of(rail.address));
    server.set(fmt::format("{}gid_attrs/types/{}", port, index), index % 2 == 0 ? "IB/RoCE v1" : "RoCE v2");
  }
  server.set(port + "gid_attrs/ndevs/0", rail.interface);
  const std::string net = "/sys/class/net/" + rail.interface;
  server.links[net + "/device"] = server.links.at(pci_dir(nic_address(nic)));
  server.set(net + "/ecn/roce_np/enable/3", "1").set(net + "/ecn/roce_rp/enable/3", "1");
  server.set(net + "/ecn/roce_np/cnp_dscp", "48").set(net + "/ecn/roce_rp/rpg_ai_rate", "5");
  server.set(output_file("ethtool -m " + rail.interface),
             fmt::format(kModule, fmt::format("SN{:04}{:02}", server.number, nic)));
  server.set(output_file("dcb app show dev " + rail.interface), "dscp-prio AF31:3 CS6:6");
  server.set(output_file("dcb pfc show dev " + rail.interface),
             "pfc-cap 8 macsec-bypass off delay 7\nprio-pfc 0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off");
}

}  // namespace

std::string adapter_dir(int nic) { return fmt::format("/sys/class/infiniband/mlx5_{}", nic); }
std::string interrupt_of(int nic) { return fmt::to_string(200 + nic); }

void add_adapters(Server& server) {
  for (int nic = 0; nic < adapters_in(server); ++nic) {
    const std::string dir = adapter_dir(nic);
    const std::string port = dir + "/ports/1/";
    const Rail rail = nic < std::ssize(server.rails) ? server.rails[nic] : Rail{};
    const bool has_rail = !rail.interface.empty();
    if (!rail.guid.empty()) server.set(dir + "/node_guid", rail.guid);
    const std::string layer = has_rail ? "Ethernet" : "InfiniBand";
    const std::string cpus = nic % kGpus < 4 ? "0-3" : "4-7";
    server.links[dir + "/device"] = server.links.at(pci_dir(nic_address(nic)));
    server.set(dir + "/fw_ver", "28.43.2026").set(dir + "/hca_type", "MT4129").set(dir + "/board_id", "MT_0000000838");
    server.set(dir + "/device/local_cpulist", cpus)
        .set(fmt::format("{}/device/msi_irqs/{}", dir, interrupt_of(nic)), "msix");
    server.set(fmt::format("/proc/irq/{}/smp_affinity_list", interrupt_of(nic)), cpus)
        .set(pci_dir(nic_address(nic)) + "/sriov_numvfs", "0");
    server.set(port + "state", "4: ACTIVE")
        .set(port + "phys_state", "5: LinkUp")
        .set(port + "rate", "400 Gb/sec (4X NDR)");
    server.set(port + "link_layer", layer).set(port + "gids/0", "fe80:0000:0000:0000:0200:0000:0000:0001");
    for (const char* counter : {"counters/link_downed", "counters/symbol_error", "hw_counters/local_ack_timeout_err"})
      server.set(port + counter, "0");
    server.files[output_file("ibv_devinfo")] += fmt::format(
        "hca_id:\tmlx5_{}\n\tphys_port_cnt:\t1\n\t\tport:\t1\n\t\t\tstate:\tPORT_ACTIVE (4)\n\t\t\tactive_mtu:\t4096 "
        "(5)\n\t\t\tlink_layer:\t{}\n\n",
        nic, layer);
    if (has_rail) add_roce(server, nic, rail);
  }
  server.set(output_file("rdma system show"), "netns shared copy-on-fork on");
}

}  // namespace starctl::lab
