#include <filesystem>

#include "core/text.h"
#include "devices/infiniband/forwarding.h"
#include "devices/switches/fabric_survey.h"
#include "playbooks/judge/digest.h"
#include "playbooks/run_directory.h"
#include "tests/support/lab_fixture.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

class OnIbsim : public LabTest {
 protected:
  // The lab's GUIDs, by a device's place in the inventory.
  static std::string switch_at(int place) { return "S-" + to_string(Guid{0x0002C90300000000U + place}).substr(2); }

  void tell_ibsim(const std::string& commands) const {
    on_controller(fmt::format("printf '%s\\n' '{}' >/run/starlab/wires/console", replace_all(commands, "\n", "' '")));
  }
};

// Hosts gpu01 to gpu04 are devices 0 to 3, the leaves 4 to 7, and the spines 8 and 9.
class Infiniband : public OnIbsim {
  Words lab_arguments() override {
    return generated({"clos", "--servers", "4", "--rails", "2", "--servers-per-leaf", "2", "--spines", "2",
                      "--transport", "infiniband"});
  }
};

// ibsim carries no data, so no sweep can run on it. These are the parts of one that ask the subnet.
TEST_F(Infiniband, ForwardingTablesGiveThePathOfIbtracertAndCountersTheirRise) {
  perform("probe links", {"--out", scratch_ / "run"});
  auto stored = must(read_run(scratch_ / "run"));
  const Inventory& plan = stored.plan.inventory;
  on_controller("install " BUILD_DIR "/starctl-agent /run/starlab/wires/agent");
  const auto scan = [&](ReadKind read_kind, const std::string& extra) {
    for (DeviceFacts& device : stored.facts.devices) {
      if (device.readings.contains(ReadKind::health)) device.readings[read_kind] = device.readings.at(ReadKind::health);
    }
    const std::string text = on_controller(
        fmt::format("ssh -n -F {} gpu01 /run/wires/agent --scan-subnet 1 mlx5_0 {}", kLabSshConfig, extra));
    must(digest(plan, SubnetCapture{"gpu01", "mlx5_0", "compute", read_kind, {.name = "subnet", .out = text}},
                stored.facts));
  };
  scan(ReadKind::routes, "routes");
  const FabricView view = view_fabric(plan, stored.plan.scope, stored.facts, ReadKind::routes);
  const PortId from = plan.ports_of(*plan.find_device("gpu01")).front();
  for (const PortId to : plan.ports_of(*plan.find_device("gpu04"))) {
    std::vector<std::string> entries;
    for (const PortId entry : forwarded_path(plan, view, from, to))
      entries.push_back(fmt::format("{{{}}}[{}]", to_string(view.in_band_at(entry)->node->guid),
                                    view.in_band_at(entry)->port->number));
    EXPECT_EQ(entries.size(), 3U);
    EXPECT_EQ(
        join(entries, "\n"),
        on_controller(fmt::format("ssh -n -F {} gpu01 /usr/sbin/ibtracert {} {} | awk '$3 == \"switch\" {{print $5}}'",
                                  kLabSshConfig, view.in_band_at(from)->port->lid, view.in_band_at(to)->port->lid)));
  }

  scan(ReadKind::sweep_start, "traffic");
  tell_ibsim(fmt::format("PerformanceSet \"{}\"[3] PortCountersExtended.PortXmitData=1000000", switch_at(4)));
  scan(ReadKind::sweep_end, "traffic");
  std::uint64_t most = 0;
  for (const auto& [port, rises] :
       port_rises(plan, stored.plan.scope, stored.facts, ReadKind::sweep_start, ReadKind::sweep_end))
    most = std::max(most, rises.at(LinkCounter::sent_bytes));
  EXPECT_NEAR(static_cast<double>(most), 4e6, 5e5);
}

TEST_F(Infiniband, SwitchesWithOneNameArePlacedOnceAndThenKnownByGuid) {
  edit_plan("");
  const Report first = perform("inventory diff");
  EXPECT_EQ(first.at("/result") + " " + first.at("/cables/as_planned"), "pass 16") << first;
  EXPECT_THAT(contents_of(scratch_ / "plan/node-name-map"), HasSubstr("0x0002c90300000008 \"spine1\""));

  // Half of the leaves now have their uplinks crossed, so only the saved map can tell the spines apart.
  for (const int leaf : {0, 1}) {
    const std::string own = fmt::format("\"{}\"", switch_at(4 + leaf));
    tell_ibsim(fmt::format("Unlink {}[3]\nUnlink {}[4]\nLink {}[3] \"{}\"[{}]\nLink {}[4] \"{}\"[{}]", own, own, own,
                           switch_at(9), leaf + 1, own, switch_at(8), leaf + 1));
  }
  const Report swapped = perform("inventory diff");
  EXPECT_EQ(swapped.size("/differences"), 4U) << swapped;
  EXPECT_EQ(swapped.at("/work_order/0/action"), "These two are swapped at leaf1: exchange ports 2/1 and 2/2.");
  EXPECT_EQ(swapped.at("/work_order/0/cost"), "tidiness");

  std::filesystem::remove(scratch_ / "plan/node-name-map");
  const Report tied = perform("inventory diff", {"--no-save"});
  EXPECT_EQ(tied.status(), 3);
  EXPECT_EQ(tied.devices("cabling.plan", Status::error), "spine[1-2]") << tied;
  EXPECT_FALSE(std::filesystem::exists(scratch_ / "plan/node-name-map"));
}

TEST_F(Infiniband, TheScanFindsErrorsAPulledCableAndTheManager) {
  const Report discovered(
      run(inside({kStarctl, "inventory", "discover", "--hosts", "gpu0[1-4]", "-F", ssh_config_, "--json"})));
  EXPECT_EQ(discovered.at("/counts/switches") + " " + discovered.at("/counts/cables") + " " +
                discovered.at("/planes/compute/transport"),
            "6 16 infiniband")
      << discovered;
  EXPECT_EQ(perform("probe links").status(), 0);

  const auto set_errors = [&](int place, int count) {
    tell_ibsim(fmt::format("PerformanceSet \"{}\"[2] PortCounters.SymbolErrorCounter={}", switch_at(place), count));
  };
  set_errors(8, 500);
  set_errors(9, 500);
  inject({"unplug", "gpu04:mlx5_1"});
  Running scan(command("probe links", {"--sample", "3s"}));
  int count = 500;
  becomes_true(Millis(3000), [&] { return set_errors(9, ++count), false; });
  const Report report(scan.finish());
  EXPECT_EQ(report.devices("link.errors", Status::fail), "spine2") << report;
  EXPECT_EQ(report.devices("link.errors", Status::warn), "spine1");
  EXPECT_EQ(report.devices("link.state", Status::fail), "gpu04");
  EXPECT_EQ(report.devices("subnet.manager", Status::pass), "gpu01");
}

TEST_F(Infiniband, APortIsDisabledInBandButNeverTheManagersOwn) {
  const auto state_at_spine = [&] {
    return on_controller(fmt::format(
        "ssh -n -F {} gpu01 /usr/sbin/smpquery -G portinfo 0x0002c90300000008 2 | grep PhysLinkState", kLabSshConfig));
  };
  EXPECT_EQ(change("isolate", {"gpu01:mlx5_0"}), "refused own-path");
  EXPECT_EQ(change("isolate", {"leaf2:3"}), "done");

  EXPECT_EQ(change("isolate", {"leaf2:4", "--override", "uplinks"}), "refused connectivity");
  // In ibsim an enabled port never trains, so it fails its test.
  EXPECT_EQ(change("restore", {"leaf2:3", "--timeout", "5s"}), "reversed");
  EXPECT_THAT(state_at_spine(), HasSubstr("Disabled"));
  EXPECT_EQ(change("restore", {"leaf2:3", "--override", "symptom,repeat"}), "done");
  EXPECT_THAT(state_at_spine(), HasSubstr("Polling"));
}

TEST_F(Infiniband, PrbsReachesSwitchesInBandAndKeepsItsOwnLinkUp) {
  inject({"bit-errors", "leaf2:2"});
  const Report report = perform("probe prbs", {"--apply", "--ber", "1e-9", "--hosts", "gpu0[1-2]"});
  EXPECT_EQ(report.at("/prbs/0/why"), "it is the subnet manager's link") << report;
  EXPECT_THAT(report.findings("link.prbs", Status::fail),
              ElementsAre(testing::Field(&Finding::observed, HasSubstr("lane 1 into leaf2"))));
  EXPECT_EQ(report.size("/prbs/1/ends/1/lanes"), 4U);
  EXPECT_EQ(perform("inventory diff", {"--no-save"}).status(), 0);
}

// Only the first server has a login. The others' adapters give their names, and no switch does.
class InfinibandSuperpod : public OnIbsim {
  Words lab_arguments() override {
    Words arguments = generated({"superpod-512"});
    const std::string plan = contents_of(scratch_ / "design/cluster.yaml");
    scratch_.write("design/cluster.yaml",
                   "version: 1\nhosts:\n  - names: gpu001\n  - {names: 'gpu[002-512]', os: none}\n" +
                       plan.substr(plan.find("switches:")));
    return arguments;
  }
};

TEST_F(InfinibandSuperpod, All320SwitchesAreReadAndOnlyTheWrongCablesReported) {
  edit_plan("", "s/^gpu200,mlx5_3/gpu200,X/; s/^gpu200,mlx5_4/gpu200,mlx5_3/; s/^gpu200,X/gpu200,mlx5_4/");
  inject({"unplug", "core17:21"});
  const Report diff = perform("inventory diff", {"--plane", "compute"});
  EXPECT_EQ(diff.at("/cables"), R"({"as_planned":12285,"degraded":0,"unverified":0,"wrong":3})");
  EXPECT_EQ(diff.size("/bindings"), 320U);
  EXPECT_THAT(diff.at("/work_order"), AllOf(HasSubstr("swapped at gpu200: exchange ports mlx5_3 and mlx5_4"),
                                            HasSubstr("to core17 port 11/1")));

  tell_ibsim(fmt::format("PerformanceSet \"{}\"[64] PortCounters.PortRcvErrors=9", switch_at(512 + 300)));
  const Report links = perform("probe links");
  EXPECT_EQ(links.devices("link.errors", Status::warn), "core45");
  EXPECT_EQ(links.findings("link.state", Status::fail).size(), 1U);
  EXPECT_EQ(links.findings("subnet.manager", Status::pass).size(), 2U);
}

}  // namespace

}  // namespace starctl
