#include "evidence/unmapped_ports.h"

#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

// A server with a management port, a dual-port storage NIC in slot 5, and two compute NICs whose slots run against
// their PCI addresses.
DeviceFacts server_with_four_nics() {
  DeviceFacts facts;
  facts.interfaces = std::vector<Interface>{{.name = "lo"}, {.name = "eno1", .pci_address = "0000:02:00.0"}};
  facts.rdma = std::vector<RdmaPort>();
  for (const auto& [name, address, gigabits] : {std::tuple("ens9", "0000:1a:00.0", 400U),
                                                {"ens5f0", "0000:29:00.0", 100U},
                                                {"ens5f1", "0000:29:00.1", 100U},
                                                {"ens2", "0000:9a:00.0", 400U}}) {
    facts.interfaces->push_back(
        {.name = name, .state = LinkState::up, .speed = Speed{gigabits * 1000ULL}, .pci_address = address});
    facts.rdma->push_back({.device = "mlx5", .interface = name});
  }
  facts.slots = {{"9", "0000:1a:00"}, {"5", "0000:29:00"}, {"2", "0000:9a:00"}};
  return facts;
}

Inventory plan_with_ports(const std::string& first, const std::string& second, const std::string& map = "") {
  return must(load_text(
      fmt::format("version: 1\nhosts:\n  - name: h\n    {}\nswitches:\n  - {{name: l, role: leaf, os: none}}\n"
                  "planes:\n  p: {{transport: roce, speed: 400G, cables: cables.csv}}\n",
                  map),
      fmt::format("a_device,a_port,b_device,b_port\nh,{},l,1\nh,{},l,2\n", first, second)));
}

TEST(UnmappedPorts, TheProposedMapFollowsSlotsAndAddressesAndCanBePasted) {
  DeviceFacts facts = server_with_four_nics();
  const auto why = [&](const char* first, const char* second) {
    return explain_unmapped_ports(plan_with_ports(first, second), PortId{}, facts).value_or(Error{});
  };
  EXPECT_THAT(why("CX7-1", "CX7-2").message,
              HasSubstr("no port named CX7-1 or CX7-2; it has eno1 (0000:02:00.0), ens9 (slot 9, 0000:1a:00.0), "));
  const std::string remedy = why("CX7-1", "CX7-2").remedy;
  EXPECT_THAT(remedy, HasSubstr("`ports: {'CX7-1': '0000:9a:00.0', 'CX7-2': '0000:1a:00.0'}`"));
  const Inventory mapped = plan_with_ports("CX7-1", "CX7-2", std::string(split(remedy, '`').at(1)));
  EXPECT_EQ(find_interface(mapped, PortId{}, facts)->name, "ens2");
  EXPECT_FALSE(explain_unmapped_ports(mapped, PortId{}, facts));

  EXPECT_THAT(why("Slot 5 P2", "slot9/1").remedy,
              HasSubstr("{'Slot 5 P2': '0000:29:00.1', 'slot9/1': '0000:1a:00.0'}"));
  EXPECT_THAT(why("Slot 7 P1", "Slot 8 P1").remedy, Not(HasSubstr("0000:")));
  facts.slots.clear();
  EXPECT_THAT(why("CX7-1", "CX7-2").remedy, HasSubstr("{'CX7-1': '0000:1a:00.0', 'CX7-2': '0000:9a:00.0'}"));
}

TEST(UnmappedPorts, AMissingNicIsNotANameToMap) {
  EXPECT_FALSE(explain_unmapped_ports(plan_with_ports("ens3", "ens2"), PortId{}, server_with_four_nics()));
}

}  // namespace

}  // namespace starctl
