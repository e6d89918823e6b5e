#include "configure/affected_hosts.h"

#include "core/host_set.h"
#include "evidence/device_facts.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl::configure {
namespace {

// Two racks with a spine each, under one core.
class ConnectedHosts : public testing::Test {
 protected:
  // Records that the switch was read, and listed these ports.
  void shows(const std::string& name, const std::map<std::string, LinkState>& ports,
             const std::vector<BgpSession>& sessions) {
    PortTable table;
    table.bgp = sessions;
    std::vector<Interface> interfaces;
    for (const auto& [port, state] : ports) {
      table.port(port).state = state;
      interfaces.push_back({port});
    }
    DeviceFacts& facts = facts_.devices.at(index_of(id_of(name)));
    facts.interfaces = interfaces;
    facts.readings[ReadKind::health] = table;
  }

  std::string hosts_connected_to(const std::string& name) const {
    std::vector<std::string> hosts;
    for (const DeviceId id : devices_connected_to(inventory_, facts_, {id_of(name)})) {
      if (inventory_[id].is_host()) hosts.push_back(inventory_[id].name);
    }
    return fold_host_set(hosts);
  }

 private:
  DeviceId id_of(const std::string& name) const { return inventory_.find_device(name).value_or(DeviceId{}); }

  Inventory inventory_ = must(load_text(R"(version: 1
hosts: [{names: 'h[1-2]'}]
switches:
  - {names: 'leaf[1-2]', role: leaf, os: linux, asn: '6500[1-2]'}
  - {names: 'spine[1-2]', role: spine, os: linux, asn: '6510[1-2]'}
  - {names: core, role: core, os: linux, asn: 65200}
planes: {compute: {transport: roce, cables: cables.csv}}
)",
                                        "a_device,a_port,b_device,b_port,a_address,b_address\n"
                                        "h1,rail0,leaf1,down,10.0.0.1/31,10.0.0.0/31\n"
                                        "h2,rail0,leaf2,down,10.0.0.3/31,10.0.0.2/31\n"
                                        "leaf1,up,spine1,down,10.0.1.1/31,10.0.1.0/31\n"
                                        "leaf2,up,spine2,down,10.0.1.3/31,10.0.1.2/31\n"
                                        "spine1,up,core,one,10.0.2.1/31,10.0.2.0/31\n"
                                        "spine2,up,core,two,10.0.2.3/31,10.0.2.2/31\n"));
  ClusterFacts facts_{std::vector<DeviceFacts>(inventory_.devices().size(), {Done{}})};
};

TEST_F(ConnectedHosts, AreCutOffOnlyByALinkOrSessionThatWasSeenDown) {
  using enum LinkState;
  const BgpSession first{"10.0.2.1", "Established"};
  EXPECT_EQ(hosts_connected_to("core"), "h[1-2]");  // nothing was read
  shows("core", {{"one", up}, {"two", up}}, {first, {"10.0.2.3", "Established"}});
  EXPECT_EQ(hosts_connected_to("core"), "h[1-2]");
  shows("core", {{"one", up}}, {first});  // the switch may know the other port by another name
  EXPECT_EQ(hosts_connected_to("core"), "h[1-2]");
  shows("core", {{"one", up}, {"two", up}}, {first, {"10.0.2.3", "Active"}});
  EXPECT_EQ(hosts_connected_to("core"), "h1");
  shows("core", {{"one", up}, {"two", no_link}}, {first});
  EXPECT_EQ(hosts_connected_to("core"), "h1");
  EXPECT_EQ(hosts_connected_to("spine2"), "h2");
}

}  // namespace
}  // namespace starctl::configure
