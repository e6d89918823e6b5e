#include "inventory/assign/assign.h"

#include <random>

#include "core/text.h"
#include "inventory/assign/keep.h"
#include "inventory/assign/plan_editor.h"
#include "inventory/cable_sheet.h"
#include "inventory/writer.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

// Each rack has two hosts and a leaf. Two spines join the leaves.
std::string racks_cluster(int racks, const std::string& plane = "") {
  return fmt::format(
      "version: 1\nhosts:\n  - names: gpu[1-{}]\nswitches:\n  - {{names: 'leaf[1-{}]', role: leaf, os: sonic}}\n"
      "  - names: spine[1-2]  # from the old site\n    role: spine\n    os: sonic\n"
      "planes:\n  compute:\n    transport: roce\n    cables: cables.csv\n{}",
      2 * racks, racks, plane);
}

std::string racks_cables(int racks, unsigned seed = 0) {
  std::vector<std::string> rows;
  for (int rack = 1; rack <= racks; ++rack) {
    for (int i = 1; i <= 2; ++i) {
      rows.push_back(fmt::format("gpu{},rail0,leaf{},Ethernet{}\n", 2 * rack - 2 + i, rack, i));
      rows.push_back(fmt::format("spine{},Ethernet{},leaf{},Ethernet6{}\n", i, rack, rack, i));
    }
  }
  if (seed != 0) std::ranges::shuffle(rows, std::mt19937(seed));
  return "a_device,a_port,b_device,b_port\n" + join(rows, "");
}

Inventory assigned(Inventory plan, const AssignChoices& choices = {}) {
  EXPECT_THAT(must(assign_missing(choices, plan)), IsEmpty());
  return plan;
}

// Every assigned value, by its owner.
std::map<std::string, std::string> values_of(const Inventory& plan) {
  std::map<std::string, std::string> values;
  for (std::size_t i = 0; i < plan.port_count(); ++i) {
    if (const auto& address = plan[id_at<PortId>(i)].address)
      values[plan.target_of(id_at<PortId>(i))] = to_string(*address);
  }
  for (const Device& device : plan.devices()) {
    if (device.asn) values[device.name + " asn"] = fmt::to_string(*device.asn);
    if (device.loopback) values[device.name + " loopback"] = to_string(*device.loopback);
  }
  return values;
}

struct PlanFiles {
  std::map<std::string, std::string> files;

  Result<Inventory> load() const { return load_text(files.at(kClusterFile), files.at(kCablesFile)); }
  Outcome assign(const AssignChoices& choices = {}) {
    const Inventory before = must(load());
    const auto edited = edit_plan_files(
        kClusterFile, [&](const std::string& path) { return Result(files.at(path)); }, before,
        assigned(before, choices));
    if (!edited) return edited.error();
    for (const auto& [path, text] : *edited) files[path] = text;
    return Done{};
  }
};

TEST(Assign, GivesEachCableANetworkAndSpinesOneAsn) {
  const auto values = values_of(assigned(must(load_text(racks_cluster(2), racks_cables(2)))));
  EXPECT_EQ(values.size(), 24U);
  EXPECT_EQ(values.at("leaf1:Ethernet1") + " " + values.at("gpu1:rail0"), "10.16.0.0/31 10.16.0.1/31");
  EXPECT_EQ(values.at("spine2:Ethernet1") + " " + values.at("leaf1:Ethernet62"), "10.24.0.2/31 10.24.0.3/31");
  EXPECT_EQ(values.at("leaf2 loopback"), "10.15.0.2");
  EXPECT_NE(values.at("leaf1 asn"), values.at("leaf2 asn"));
  EXPECT_EQ(values.at("spine1 asn"), values.at("spine2 asn"));
}

TEST(Assign, SpinesOfDifferentPodsGetDifferentAsns) {
  const Inventory plan = assigned(clos({.pods = 2, .spines = 2, .cores = 2}));
  std::map<Role, std::set<std::optional<Asn>>> asns;
  for (const Device& device : plan.devices()) asns[device.role].insert(device.asn);
  EXPECT_EQ(asns[Role::leaf].size(), 8U);
  EXPECT_EQ(asns[Role::spine].size(), 2U);
}

TEST(Assign, EarlierRacksGetTheSameValuesInALargerPlanInAnyOrderOfRows) {
  const auto first = values_of(assigned(must(load_text(racks_cluster(2), racks_cables(2)))));
  for (unsigned seed = 1; seed <= 20; ++seed) {
    const int racks = 3 + static_cast<int>(seed % 10);
    const auto later = values_of(assigned(must(load_text(racks_cluster(racks), racks_cables(racks, seed)))));
    EXPECT_TRUE(std::ranges::includes(later, first)) << seed;
    std::set<std::string> distinct;
    for (const auto& [owner, value] : later) distinct.insert(value);
    EXPECT_EQ(distinct.size() + 1, later.size()) << seed;  // the spines share their ASN
  }
}

TEST(Assign, KeepsWhatExistsAndAvoidsIt) {
  const auto values = values_of(assigned(must(load_text(
      replace_all(racks_cluster(2), "role: leaf", "asn: {leaf2: 4200000001}, loopback: {leaf2: 10.15.0.1}, role: leaf"),
      "a_device,a_port,b_device,b_port,a_address,b_address\ngpu1,rail0,leaf1,e1\ngpu2,rail0,leaf1,e2,10.16.0.2/30\n"
      "gpu3,rail0,leaf2,e1,10.16.0.9/29,10.16.0.10/"
      "29\ngpu4,rail0,leaf2,e2\ngpu4,rail1,leaf2,e3\ngpu4,rail2,leaf2,e4\n"))));
  EXPECT_EQ(values.at("leaf1:e2"), "10.16.0.1/30");
  EXPECT_EQ(join({values.at("leaf1:e1"), values.at("leaf2:e2"), values.at("leaf2:e3")}, " "),
            "10.16.0.4/31 10.16.0.6/31 10.16.0.16/31");
  EXPECT_EQ(values.at("leaf1 asn") + " " + values.at("leaf1 loopback"), "4200000002 10.15.0.2");
}

TEST(Assign, TakesTheValuesOfAnEarlierPlan) {
  const Inventory earlier = assigned(must(load_text(racks_cluster(2), racks_cables(2))),
                                     {.addresses = must(parse_address_pool("172.20.0.0/24")), .unnumbered = true});
  Inventory plan = must(
      load_text(replace_all(racks_cluster(3), "[1-6]", "[0-6]"), racks_cables(3) + "gpu0,rail0,leaf1,Ethernet0\n"));
  Inventory clashing = plan;
  clashing.set_address(must(find_target_port(plan, "gpu0:rail0")),
                       parse_interface_address("172.20.0.3/31").value_or(InterfaceAddress{}));
  EXPECT_THAT(error_of(keep_assignments(earlier, clashing)),
              HasSubstr("gives gpu2:rail0 172.20.0.3/31, which this plan uses"));
  must(keep_assignments(earlier, plan));
  const auto values = values_of(assigned(plan));
  EXPECT_TRUE(std::ranges::includes(values, values_of(earlier)));
  EXPECT_EQ(values.at("gpu0:rail0"), "172.20.0.9/31");
  EXPECT_FALSE(values.contains("spine1:Ethernet3"));
}

TEST(Assign, NamesTheSettingsThatOnlyTheEarlierPlanHas) {
  const Inventory plan = must(load_text(racks_cluster(2), racks_cables(2)));
  const Inventory earlier = must(load_text(
      replace_all(racks_cluster(2), "role: leaf", "role: leaf, breakout: {Ethernet0: 2x400G}"), racks_cables(2)));
  EXPECT_THAT(settings_left_behind(earlier, plan), ElementsAre(HasSubstr("`breakout` for leaf[1-2]")));
  EXPECT_THAT(settings_left_behind(plan, earlier), IsEmpty());
}

TEST(Assign, Eth0BesideOtherShortNamesIsNoManagementPort) {
  const auto values = values_of(assigned(must(load_text(
      racks_cluster(1), "a_device,a_port,b_device,b_port\nleaf1,Eth8,spine1,Eth0\nleaf1,Eth16,spine1,Eth8\n"))));
  EXPECT_TRUE(values.contains("spine1:Eth0"));
}

TEST(Assign, AnIpv6CableGetsA64IfThePoolHasRoom) {
  const Inventory plan = must(load_text(racks_cluster(1), racks_cables(1)));
  const auto address_from = [&](const char* pool) {
    return values_of(assigned(plan, {.addresses = must(parse_address_pool(pool))})).at("gpu2:rail0");
  };
  EXPECT_EQ(address_from("2001:db8::/48"), "2001:db8:0:1::2/64");
  EXPECT_EQ(address_from("2001:db8::/64"), "2001:db8::3/127");
  Inventory local = assigned(plan, {.ipv6 = true});
  EXPECT_THAT(values_of(local).at("gpu1:rail0"), testing::StartsWith("fd"));
  EXPECT_THAT(error_of(assign_missing({.addresses = must(parse_address_pool("10.0.0.0/8"))}, local)),
              HasSubstr("has IPv6 addresses"));
}

TEST(Assign, FillsASmallPoolAndThenSaysWhatIsLeftOut) {
  const auto error_with = [](const AssignChoices& choices, const std::string& cluster = racks_cluster(2)) {
    Inventory plan = must(load_text(cluster, racks_cables(2)));
    return error_of(assign_missing(choices, plan));
  };
  EXPECT_EQ(error_with({.addresses = must(parse_address_pool("10.0.0.0/28")), .asns = AsnRange{65533, 65536}}),
            "(no error)");
  EXPECT_THAT(error_with({.addresses = must(parse_address_pool("10.0.0.0/29"))}), HasSubstr("no network left for"));
  EXPECT_THAT(error_with({.asns = AsnRange{65533, 65535}}), HasSubstr("no ASN left"));
  EXPECT_THAT(error_with({}, replace_all(racks_cluster(2), "role: spine", "role: spine\n    address: 10.20.0.[1-2]")),
              HasSubstr("10.20.0.1, a management address of spine1"));
  EXPECT_THAT(error_with({}, replace_all(racks_cluster(2), "role: spine",
                                         "role: spine\n    bmc: [a, 'https://10.15.0.9:8443/']")),
              HasSubstr("a management address of spine2"));
  EXPECT_THAT(error_of(parse_address_pool("10.0.0.1/16")), HasSubstr("did you mean 10.0.0.0/16"));
  EXPECT_THAT(error_of(parse_address_pool("126.0.0.0/7")), HasSubstr("cannot be routed"));
}

TEST(Assign, LeavesTheSitesNetworksAloneUnlessTheyAreNamed) {
  const Inventory plan = must(load_text(racks_cluster(1, "  front: {transport: ethernet, cables: cables.csv}\n"),
                                        "a_device,a_port,b_device,b_port,plane\ngpu1,rail0,leaf1,e1,compute\n"
                                        "gpu1,eno1,spine2,e1,front\nleaf1,eth0,spine2,e2,front\n"));
  EXPECT_EQ(values_of(assigned(plan)).size(), 4U);
  const auto named = values_of(assigned(plan, {.plane = plan.find_plane("front")}));
  EXPECT_TRUE(named.contains("gpu1:eno1"));
  EXPECT_FALSE(named.contains("leaf1:eth0") || named.contains("gpu1:rail0"));
}

TEST(Assign, SaysWhenThePlansOwnAsnsCutTwoLeavesOff) {
  const auto notes_with = [](const std::string& role, const std::string& cables) {
    Inventory plan = must(load_text(
        replace_all(racks_cluster(2), role, role == "role: leaf" ? "asn: 65001, " + role : role + "\n    asn: 65001"),
        cables));
    return must(assign_missing({}, plan));
  };
  const std::string apart =
      "a_device,a_port,b_device,b_port\ngpu1,a,leaf1,1\ngpu2,a,leaf2,1\nleaf1,2,spine1,1\nleaf2,2,spine2,1\n";
  EXPECT_THAT(notes_with("role: leaf", racks_cables(2)), ElementsAre(HasSubstr("leaf1 and leaf2 will not learn")));
  EXPECT_THAT(notes_with("role: spine", apart + "spine1,2,spine2,2\n"), ElementsAre(HasSubstr("one ASN twice")));
  EXPECT_THAT(notes_with("role: spine", apart), IsEmpty());
}

TEST(Assign, LeavesABondToItsOwner) {
  Inventory plan = must(load_text(
      replace_all(racks_cluster(1), "gpu[1-2]\n", "gpu[1-2]\n    bonds: {bond0: [rail0]}\n"), racks_cables(1)));
  EXPECT_THAT(must(assign_missing({}, plan)), ElementsAre(HasSubstr("the bonds of gpu[1-2] got no address")));
  EXPECT_FALSE(values_of(plan).contains("gpu1:rail0"));
}

TEST(AssignFiles, KeepTheirCommentsColumnsAndLineEndsAndCanGrow) {
  PlanFiles plan{
      {{kClusterFile, "# Hall 2\n" + racks_cluster(1, "    bgp: 'numbered'  # for now\n")},
       {kCablesFile,
        "Cables of hall 2\r\nA device;A port;B device;B port;Note\r\n# first rack\r\n"
        "gpu1;rail0;leaf1;Ethernet1;\"3 m; gr\xFCn\r\n\"\"DAC\"\"\";extra\r\n\r\nleaf1;Ethernet61;spine1;Ethernet1"}}};
  must(plan.assign({.addresses = must(parse_address_pool("172.20.0.0/24")), .unnumbered = true}));
  EXPECT_EQ(plan.files[kCablesFile],
            "\uFEFFCables of hall 2\r\nA device;A port;B device;B port;Note;;a_address;b_address\r\n# first rack\r\n"
            "gpu1;rail0;leaf1;Ethernet1;\"3 m; grün\r\n\"\"DAC\"\"\";extra;172.20.0.1/31;172.20.0.0/31\r\n\r\n"
            "leaf1;Ethernet61;spine1;Ethernet1;;;;\r\n");
  EXPECT_THAT(plan.files[kClusterFile], AllOf(testing::StartsWith("# Hall 2\n"), HasSubstr("# from the old site\n"),
                                              HasSubstr("bgp: unnumbered  # for now\n")));
  const auto first = values_of(must(plan.load()));
  const auto files = plan.files;
  must(plan.assign());
  EXPECT_EQ(plan.files, files);

  plan.files[kClusterFile] = replace_all(plan.files[kClusterFile], "leaf[1-1]", "leaf[0-1]");
  plan.files[kCablesFile] += "gpu2;rail0;leaf0;Ethernet1\nleaf0;Ethernet61;spine2;Ethernet1\n";
  must(plan.assign());
  const auto later = values_of(must(plan.load()));
  EXPECT_TRUE(std::ranges::includes(later, first));
  EXPECT_EQ(join({later.at("gpu2:rail0"), later.at("leaf0 asn"), later.at("spine2 loopback")}, " "),
            "172.20.0.3/31 4200000002 10.15.128.2");
}

TEST(AssignFiles, JsonAndMergedEntriesAreEditedAndAnEditThatGoesAstrayIsRefused) {
  const std::string cables = "a_device,a_port,b_device,b_port\nh,a,l1,1\nh,b,l2,1\n";
  const std::string planes = R"("planes": {"p": {"transport": "roce", "cables": "cables.csv"}})";
  for (
      const std::string& cluster :
      {R"({"version": 1, "hosts": [{"names": "h"}], "switches": [{"names": ["l1"], "role": "leaf", "os": "eos"}, {"name": "l2", "role": "leaf", "os": "eos"}], )" +
           planes + "}",
       "version: 1\nhosts: [{name: h}]  # 主机\nswitches:\n- &leaf\n  name: l1\n  role: leaf\n  os: eos\n- <<: *leaf\n "
       " name: l2\n" +
           planes}) {
    PlanFiles plan{{{kClusterFile, cluster}, {kCablesFile, cables}}};
    must(plan.assign());
    EXPECT_EQ(values_of(must(plan.load())).at("l2 asn"), "4200000002") << plan.files[kClusterFile];
  }
  PlanFiles folded{
      {{kClusterFile,
        "version: 1\nhosts: [{name: h}]\nswitches:\n- names: l[1-2]\n  role: leaf\n  os: eos\n  rack: row\n    two\n" +
            planes},
       {kCablesFile, cables}}};
  EXPECT_THAT(error_of(folded.assign()), HasSubstr("no file was changed"));
}

}  // namespace
}  // namespace starctl
