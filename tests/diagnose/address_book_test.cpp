#include "diagnose/address_book.h"

#include "evidence/device_facts.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

// h1:rail0 is under leaf1 and h5:rail0 under leaf3; ports p4 and p5 of a leaf lead to spine1 and spine2.
class InferredHops : public testing::Test {
 protected:
  InferredHops() {
    for (std::size_t i = 0; i < plan_.devices().size(); ++i) {
      std::vector<Interface> interfaces;
      for (const PortId each : plan_.ports_of(id_at<DeviceId>(i)))
        interfaces.push_back({.name = plan_[each].name, .addresses = {plan_[each].address.value()}});
      facts_.devices[i].interfaces = interfaces;
    }
  }

  PortId port(const char* target) const { return must(find_target_port(plan_, target)); }

  // Each port then shares its /31 with the other's planned peer.
  void swap_cables(const char* a, const char* b) {
    const auto addresses = [&](PortId id) -> std::vector<InterfaceAddress>& {
      auto& all = *facts_.devices[index_of(plan_.device_at(id))].interfaces;
      return std::ranges::find(all, plan_[id].name, &Interface::name)->addresses;
    };
    std::swap(addresses(port(a)), addresses(port(b)));
  }

  // Of a flow that was counted along its planned way across spine1, and that no switch answered.
  std::optional<Miswiring> miswiring() const {
    const TracedFlow flow{.from = port("h1:rail0"),
                          .to = port("h5:rail0"),
                          .trace = {},
                          .entries = {port("leaf1:p0"), peer_of(port("leaf1:p4")), port("leaf3:p4")}};
    return find_miswiring(Topology(plan_, {}), flow.from, flow.to, AddressBook(plan_, facts_).hops_of(flow));
  }

  Inventory plan_ = clos({.spines = 2});
  ClusterFacts facts_{std::vector<DeviceFacts>(plan_.devices().size())};
};

TEST_F(InferredHops, SwappedDownlinksAccuseNoHostsCable) {
  swap_cables("leaf3:p4", "leaf4:p4");
  EXPECT_FALSE(miswiring());
}

TEST_F(InferredHops, SwappedUplinksAccuseNoCableFurtherOn) {
  swap_cables("leaf1:p4", "leaf1:p5");
  EXPECT_FALSE(miswiring());
}

TEST_F(InferredHops, AnUplinkThatEntersByAnotherLeafsPortIsNamed) {
  swap_cables("leaf1:p4", "leaf2:p4");
  const auto wrong = miswiring().value();
  EXPECT_EQ(wrong.port, peer_of(port("leaf2:p4")));
  EXPECT_EQ(plan_[wrong.observed_device].name, "leaf1");
}

}  // namespace

}  // namespace starctl
