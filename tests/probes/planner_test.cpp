#include "core/text.h"
#include "probes/planning/calculation.h"
#include "probes/planning/nccl_settings.h"
#include "probes/planning/ranks.h"
#include "probes/planning/traffic_plan_file.h"
#include "tests/support/designs.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl::planner {
namespace {

Job job_on(const Inventory& inventory, const std::string& hosts = "", const std::vector<Isolation>& history = {}) {
  return must(choose_job(inventory, {hosts}, history, LostRails::leave_out));
}

std::string names_at(const Inventory& inventory, const std::vector<HostPlace>& places) {
  std::string names;
  for (const HostPlace& place : places) names += inventory[place.host].name + " ";
  return std::string(trim(names));
}

TEST(Ranks, FollowTheCablesAndNotTheNames) {
  const Inventory inventory = must(
      load_text("version: 1\nhosts: [{names: 'h[1-4]'}]\nswitches: [{names: 'l[1-2]', role: leaf, os: none}, {names: "
                "s, role: spine, os: none}]\n"
                "planes: {compute: {transport: roce, cables: cables.csv}}\n",
                "a_device,a_port,b_device,b_port\nh1,r,l1,1\nh2,r,l2,1\nh3,r,l1,2\nh4,r,l2,2\nl1,9,s,1\nl2,9,s,2\n"));
  const Job job = job_on(inventory);
  const auto places = place_hosts(inventory, job);
  EXPECT_EQ(names_at(inventory, places), "h1 h3 h2 h4");
  const RingPlan ring = ring_of(inventory, job, places);
  EXPECT_DOUBLE_EQ(ring.under_one_leaf.value, 0.5);
  EXPECT_DOUBLE_EQ(ring.under_one_leaf_at_random.value, 1.0 / 3);
  EXPECT_THAT(must(hostfile(inventory, ring.hosts, Launcher::mpirun, 8)),
              testing::StartsWith("h1 slots=8\nh3 slots=8\n"));
  EXPECT_THAT(must(hostfile(inventory, ring.hosts, Launcher::torchrun, 8)),
              HasSubstr("\nh3 --nnodes=4 --node-rank=1 --nproc-per-node=8 --master-addr=h1\n"));
}

TEST(Ranks, KeepMostOfARingUnderOneLeafOnEveryRailDesign) {
  for (const char* design : {"superpod-512", "rail-2k", "star-4k", "hpn-pod"}) {
    const Inventory inventory = generated(design);
    const Job job = job_on(inventory);
    EXPECT_GT(ring_of(inventory, job, place_hosts(inventory, job)).under_one_leaf.value, 0.8) << design;
  }
}

TEST(Ranks, TheBestHostsSpanFewestPodsAndLeaveLargeUnitsWhole) {
  const Inventory inventory = clos({.pods = 2, .cores = 1});
  const Isolation drained{.kind = PartKind::host, .target = "h10", .state = IsolationState::out};
  const auto places = place_hosts(inventory, job_on(inventory, "h[2-3,6-16]", {drained}));
  EXPECT_EQ(names_at(inventory, must(best_hosts(places, 2))), "h2 h3");
  EXPECT_EQ(names_at(inventory, must(best_hosts(places, 4))), "h13 h14 h15 h16");
  EXPECT_EQ(names_at(inventory, must(best_hosts(places, 6))), "h9 h11 h13 h14 h15 h16");
  EXPECT_EQ(names_at(inventory, must(best_hosts(places, 9))), "h2 h3 h9 h11 h12 h13 h14 h15 h16");
  EXPECT_THAT(error_of(best_hosts(places, 13)), HasSubstr("only 12 hosts"));
}

TEST(SlurmTopology, HasEachHostOnceUnderItsUnitAndPod) {
  const Inventory inventory = clos({.pods = 2, .cores = 1});
  const Job job = job_on(inventory, "h[1-12]");
  EXPECT_THAT(must(slurm_topology(inventory, job, place_hosts(inventory, job))),
              testing::EndsWith("\nSwitchName=leaf1 Nodes=h[1-4]\nSwitchName=leaf3 Nodes=h[5-8]\n"
                                "SwitchName=pod1 Switches=leaf[1,3]\nSwitchName=leaf5 Nodes=h[9-12]\n"
                                "SwitchName=core Switches=leaf5,pod1\n"));
}

TEST(Calculation, APlanRemovesCollisionsButNotOversubscription) {
  for (const auto& [spines, least] : {std::pair(4, 1.0), {2, 10.0 / 7}}) {
    const Inventory inventory = clos({.spines = spines});
    const Job job = job_on(inventory);
    const DesignFigures figures = calculate(inventory, job, job.hosts, Collective::all_to_all, 32);
    EXPECT_NEAR(figures.planned.slowdown, least, 1e-9);
    EXPECT_NEAR(figures.planned.uplink_stddev, 0, 1e-6);
    EXPECT_GT(figures.hashed.slowdown, 1.3 * least);
  }
}

TEST(Calculation, AZcubesFlowsGoFromOneLevelToTheOther) {
  const Inventory inventory =
      must(generate_zcube(must(parse_design("clos", preset_text("clos").value_or(""), {})), 16, 2));
  const Job job = job_on(inventory);
  const DesignFigures figures = calculate(inventory, job, job.hosts, Collective::all_reduce, 32);
  EXPECT_DOUBLE_EQ(figures.switches_on_a_path, 2);
  EXPECT_EQ(figures.unreachable_flows, 0U);
}

TEST(NcclTopology, NamesEachSwitchByItsUpstreamPort) {
  const PcieLink link{32, 16};
  const PciBus bus{{{"0000:10:01.0", PciKind::bridge},
                    {.address = "0000:11:00.0", .kind = PciKind::bridge, .parent = "0000:10:01.0"},
                    {.address = "0000:12:00.0", .kind = PciKind::bridge, .parent = "0000:11:00.0"},
                    {.address = "0000:13:00.0",
                     .kind = PciKind::gpu,
                     .parent = "0000:12:00.0",
                     .current = {2.5, 16},
                     .capable = link,
                     .numa_node = 1}}};
  EXPECT_EQ(nccl_topology(bus), R"(<system version="1">
  <cpu numaid="1">
    <pci busid="0000:11:00.0" class="0x060400">
      <pci busid="0000:13:00.0" class="0x030200" link_speed="32.0 GT/s PCIe" link_width="16"/>
    </pci>
  </cpu>
</system>
)");
}

TEST(TrafficPlanFile, NamesThePlaceOfAMistake) {
  const Inventory inventory = clos();
  const auto error = [&](const std::string& text) { return error_of(read_traffic_plan("plan", text, inventory)); };
  EXPECT_THAT(must(read_traffic_plan("plan", "\xEF\xBB\xBF# ring\r\nh2\r\nh2\r\nh1 slots=8", inventory)).hosts,
              ElementsAre("h2", "h1"));
  EXPECT_THAT(error("h1\nleaf1\n"), HasSubstr("plan:2: the inventory has no host 'leaf1'"));
  EXPECT_THAT(error(R"({"version": 2, "hosts": ["h1"]})"), HasSubstr("needs a newer starctl"));
  EXPECT_THAT(error(R"({"flows": [{"src": "h1", "src_port": "rail0", "dst": "h5", "dst_port": "rail0", "flow": 80}]})"),
              HasSubstr("flow 1: 'flow' must be a port above 49152"));
  EXPECT_THAT(error(""), HasSubstr("names no host"));
}

}  // namespace
}  // namespace starctl::planner
