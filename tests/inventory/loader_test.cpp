#include "core/text.h"
#include "inventory/cable_sheet.h"
#include "inventory/writer.h"
#include "tests/support/designs.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

const std::string kCluster = R"(version: 1
name: demo
hosts:
  - names: gpu[01-02]
switches:
  - names: leaf1
    role: leaf
    os: sonic
planes:
  compute:
    transport: roce
    cables: cables.csv
    speed: 400G
    mtu: 9000
)";
const std::string kHeader = "a_device,a_port,b_device,b_port\n";
const std::string kCables = kHeader + "gpu01,rail0,leaf1,Ethernet0\ngpu02,rail0,leaf1,Ethernet8\n";

TEST(Loader, ReadsThePlan) {
  const Inventory inventory = must(load_text(kCluster, kCables));
  EXPECT_THAT(inventory.device_names(), ElementsAre("gpu01", "gpu02", "leaf1"));
  EXPECT_EQ(inventory[DeviceId{2}].os, Os::sonic);
  EXPECT_EQ(inventory.planned_speed(CableId{1}), Speed{400'000});
  EXPECT_EQ(inventory.describe(CableId{1}), "gpu02:rail0 <-> leaf1:Ethernet8");
}

TEST(Loader, GivesFileLineAndCauseOfEachMistakeInTheClusterFile) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"version: 1", "version: 2", "cluster.yaml:1: version 2 needs a newer starctl"},
      {"version: 1\n", "", "cluster.yaml:1: an inventory needs 'version'"},
      {"switches:", "swiches:", "cluster.yaml:5: an inventory has no key 'swiches'; did you mean 'switches'?"},
      {"role: leaf", "role: lef", "cluster.yaml:7: role: 'lef' is not one of leaf, spine, core; did you mean 'leaf'?"},
      {"gpu[01-02]", "gpu[02-01]", "cluster.yaml:4: bad set 'gpu[02-01]': the range 02-01 runs backwards"},
      {"names: leaf1", "names: leaf1,gpu01", "cluster.yaml:6: already listed above: gpu01"},
      {"400G", "fast", "cluster.yaml:13: speed: 'fast' is not a speed"},
      {"9000", "90000", "cluster.yaml:14: mtu: '90000' is not a whole number from 256 to 65535"},
      {"cables.csv", "other.csv", "cluster.yaml:12: cannot read other.csv"},
      {"    os: sonic", "    os: sonic\n    os: eos", "cluster.yaml:9: 'os' is given twice"},
      {"    role: leaf", "\trole: leaf", "indent with spaces"},
      {"  - names: gpu[01-02]", "  names: gpu[01-02]", "cluster.yaml:3: 'hosts' must be a list"},
      {"gpu[01-02]", "[gpu[01-02]]", "put a host set in quotes"},
      {"gpu[01-02]", "gpu[01-02]\n    address: 198.18.0.1", "cluster.yaml:5: 'address' has 1 value for 2 names"},
      {"os: sonic", "os: sonic\n    bmc: https://root:calvin@bmc1", "cluster.yaml:9: 'bmc' may not contain a login"},
      {"mtu: 9000\n", "mtu: 9000\n---\nversion: 1\n", "a second document"},
  };
  for (const auto& [from, to, message] : cases)
    EXPECT_THAT(error_of(load_text(replace_all(kCluster, from, to), kCables)), HasSubstr(message));
}

TEST(Loader, GivesFileLineAndCauseOfEachMistakeInASheet) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "cables.csv: the file is empty"},
      {kHeader, "cluster.yaml:12: cables.csv has no cable for plane 'compute'"},
      {"gpu01,rail0,leaf1,Ethernet0\n", "cables.csv:1: no header row"},
      {"a_device,a_prot,b_device,b_port\n",
       "cables.csv:1: the header has no column 'a_port'; is it misspelt as 'a_prot'?"},
      {"a_device,a_port,b_device,b_port,A Port\n", "cables.csv:1: the header has two columns 'a_port'"},
      {kHeader + "\ngpu1,rail0,leaf1,Ethernet0\n",
       "cables.csv:3: 'gpu1' is not among the inventory's hosts and switches; did you mean 'gpu01'?"},
      {kHeader + "gpu01,rail0,leaf1\n", "cables.csv:2: the row has no b_port"},
      {kHeader + "gpu01,\"rail0,leaf1,Ethernet0\n", "cables.csv:2: a quote opens in this row and never closes"},
      {"a_device,a_port,b_device,b_port,a_address\ngpu01,rail0,leaf1,e0,198.18.0\n",
       "cables.csv:2: '198.18.0' is not an address"},
      {"a_device,a_port,b_device,b_port,plane\ngpu01,rail0,leaf1,e0,comptue\n",
       "cables.csv:2: no plane 'comptue' uses this sheet; did you mean 'compute'?"},
      {"PK\x03\x04...", "save the sheet as CSV"},
  };
  for (const auto& [sheet, message] : cases) EXPECT_THAT(error_of(load_text(kCluster, sheet)), HasSubstr(message));
}

TEST(Loader, ReportsAllMistakesAtOnce) {
  EXPECT_THAT(error_of(load_text(replace_all(kCluster, "9000", "big"), kHeader + "x,1,leaf1,1\ngpu01,1,y,1\n")),
              AllOf(HasSubstr("cluster.yaml:14"), HasSubstr("cables.csv:2"), HasSubstr("cables.csv:3")));
}

TEST(Loader, ReadsFilesAsPeopleSaveThem) {
  const std::string clean = written(must(load_text(kCluster, kCables)));
  const std::vector<std::string> sheets = {
      "\xEF\xBB\xBF" + replace_all(kCables, "\n", "\r\n"),
      as_utf16(replace_all(kCables, ",", "\t")),
      replace_all(kCables, "\n", "\r"),
      "sep=;\nHall 2 cabling \x96 rev. B;;;\n;;;\n" + replace_all(kCables, ",", ";") + ";;;\n",
      fmt::format("Note, B Port ,B-Device,A Port,A Device\n\"long, \"\"blue\"\"\ncable\",Ethernet0, leaf1 "
                  ",rail0,\"gpu01\"\n# row 2\n{}",
                  ",Ethernet8,leaf1\xC2\xA0,rail0,gpu02"),
      kHeader + "gpu01,rail0,leaf1,Ethernet0\n\n" + kHeader + "gpu02,rail0,leaf1,Ethernet8,,\n",
  };
  for (const auto& sheet : sheets) EXPECT_EQ(written(must(load_text(kCluster, sheet))), clean) << sheet;
  for (const auto& cluster :
       {as_utf16(kCluster), "\xEF\xBB\xBF---\r\n" + replace_all(kCluster, "\n", "  \r\n") + "...\r\n",
        replace_all(kCluster, "sonic", "SONiC")}) {
    EXPECT_EQ(written(must(load_text(cluster, kCables))), clean);
  }
}

TEST(Loader, FollowsAliasesAndMerges) {
  const Inventory inventory = must(load_text(
      "version: 1\nx-common: &common {user: ops, rack: '010'}\nhosts:\n  - {<<: *common, names: a, user: me}\n"));
  EXPECT_EQ(inventory[DeviceId{0}].user, "me");
  EXPECT_EQ(inventory[DeviceId{0}].rack, "010");
}

TEST(Loader, RefusesWhatWouldExhaustIt) {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i)
    bomb += fmt::format("a{}: &a{} [{}]\n", i, i, join(std::vector(10, fmt::format("*a{}", i - 1)), ", "));
  EXPECT_THAT(error_of(load_text(bomb)), HasSubstr("limit of 1,000,000 values"));
  EXPECT_THAT(error_of(load_text("a: &a [*a]")),
              HasSubstr("cluster.yaml:1: an alias refers to the value that contains it"));
  EXPECT_THAT(error_of(load_text(std::string(5000, '['))), HasSubstr("limit of 32 levels"));
  EXPECT_THAT(error_of(load_text("version: 1\nhosts:\n  - names: a[1-60000]\n  - names: b[1-60000]\n")),
              HasSubstr("cluster.yaml:4: the inventory is over the limit of 100,000 devices"));
  EXPECT_THAT(error_of(load_text("# nothing\n")), HasSubstr("the file is empty"));
  EXPECT_THAT(error_of(load_text("version: 1\n")), HasSubstr("lists no hosts or switches"));
}

TEST(Writer, AwkwardNamesComeBackAsTheyWentAndAreNoFormulas) {
  const std::vector<std::string> names = {"null",   "a,b",      "x[1-2]", "say \"hi\"",  "=cmd|x", "'quoted", "-dash",
                                          "# hash", "MF0;sw:1", "010",    "back\\slash", "é",      "no",      "1e3",
                                          "0123",   "a: b",     "~",      "x:",          "---"};
  Inventory inventory;
  inventory.name = "a: b";
  inventory.add_plane({.name = "p 1", .speed = Speed{2500}, .mtu = 4200, .routing = Routing::fixed});
  for (const auto& name : names) inventory.add_device({.name = name, .rack = name, .port_map = {{name, name}}});
  const DeviceId hub = *inventory.add_device(
      {.name = "hub", .role = Role::core, .os = Os::none, .state = DeviceState::planned, .address = "198.18.0.1"});
  for (std::size_t i = 0; i < names.size(); ++i)
    inventory.add_cable(
        {.ends = {Port{id_at<DeviceId>(i), names[i]}, Port{hub, fmt::to_string(i)}}, .label = names[i]});

  const Inventory again = must(load_text(write_cluster_file(inventory), write_cable_sheet(inventory)));
  EXPECT_EQ(again.devices(), inventory.devices());
  EXPECT_EQ(written(again), written(inventory));
  EXPECT_THAT(write_cable_sheet(inventory), Not(HasSubstr(",=")));
}

}  // namespace
}  // namespace starctl
