#include <map>

#include "checks/catalogue.h"
#include "checks/link/grading.h"
#include "devices/switches/fabric_survey.h"
#include "diagnose/cluster_verdict.h"
#include "evidence/device_facts.h"
#include "inventory/cable_sheet.h"
#include "inventory/writer.h"
#include "tests/support/designs.h"
#include "tests/support/inspected.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

using enum LinkCounter;

// The facts of a scan of a healthy RoCE fabric with two leaves and two spines. Each test adds its own fault.
struct ScannedFabric {
  explicit ScannedFabric(const DesignOverrides& more = {}) {
    DesignOverrides flags = {
        {"servers", "4"}, {"rails", "1"}, {"servers_per_leaf", "2"}, {"spines", "2"}, {"os", "linux"}};
    flags.insert(more.begin(), more.end());
    plan = generated("clos", flags);
    facts.devices.resize(plan.devices().size(), {Done{}});
    for (std::size_t i = 0; i < plan.port_count(); ++i) add_port(id_at<PortId>(i));
  }

  void add_port(PortId id) {
    DscpMap dscp;
    dscp.at(26) = 3;
    DeviceFacts& own = facts.devices[index_of(plan[id].device)];
    const std::string& name = plan[id].name;
    if (own.readings.empty()) own.readings[ReadKind::health] = PortTable();
    PortTable& table = *own.readings[ReadKind::health];
    table.bgp = std::vector<BgpSession>{{"198.18.0.1", "Established"}};
    table.hash_seed = std::string(name_of(plan.owner(id).role));
    LinkPort& port = table.port(name);
    port = {
        .name = name,
        .state = LinkState::up,
        .speed = Speed{400'000},
        .lanes = 4,
        .fec = Fec::rs,
        .mtu = 9000,
        .neighbours = {{plan.owner(peer_of(id)).name, plan[peer_of(id)].name}},
        .interval = std::chrono::seconds(10),
        .optics =
            OpticalModule{.temperature = Celsius{50}, .received_dbm = {0, 0}, .sent_dbm = {1, 1}, .low_alarm_dbm = -8},
        .qos = {Priorities{3}, dscp, std::map<std::uint64_t, EcnThresholds>{{3, {{1000}, {2000}}}}, true}};
    for (const LinkCounter which : {errors, discards, flaps, uncorrectable, pauses, storms})
      port.counters[which] = {0, 0};
    port.counters[corrected_bits] = port.counters[sent_bytes] = {1'000'000, 1'000'000};
    own.pfc = PerInterface<Priorities>{{name, Priorities{3}}};
    own.dscp = PerInterface<DscpMap>{{name, dscp}};
    own.dcqcn = std::map<std::string, Dcqcn>{{name, {{3}, {3}}}};
  }

  DeviceFacts& device(const std::string& name) {
    return facts.devices[index_of(plan.find_device(name).value_or(DeviceId{}))];
  }
  PortTable& table(const std::string& name) { return *device(name).readings.at(ReadKind::health); }
  LinkPort& port(const std::string& name, const std::string& port_name) { return table(name).port(port_name); }
  LinkPort& uplink() { return port("leaf1", "swp3"); }

  std::vector<Finding> judged() const { return judge_fabric(plan, facts); }

  Inventory plan;
  ClusterFacts facts;
};

void hold_with_pauses(LinkPort& port) {
  port.counters[pauses] = {9000, 9000};
  port.counters[sent_bytes] = {0, 0};
}

const std::vector<std::pair<std::string, void (*)(ScannedFabric&)>> kSpoiltFabrics = {
    {"fail cabling.plan x1, fail link.state x1",
     [](auto& f) { f.uplink().state = f.port("spine1", "swp1").state = LinkState::no_link; }},
    {"fail cabling.unexpected x1",
     [](auto& f) {
       f.port("leaf1", "swp9").neighbours = {{"stranger", "eth1"}};
     }},
    {"",
     [](auto& f) {
       f.port("leaf1", "eth0").neighbours = f.port("gpu01", "eno1").neighbours = {{"oob", "swp1"}};
     }},
    {"", [](auto& f) { f.uplink().neighbours.clear(); }},
    {"error cabling.plan x1", [](auto& f) { f.uplink().neighbours = f.port("spine1", "swp1").neighbours = {}; }},
    {"error cabling.plan x2",
     [](auto& f) {
       f.uplink().neighbours = {{"spine1", "swp2"}};
     }},
    {"",
     [](auto& f) {
       f.port("leaf1", "swp1").neighbours = {{"ubuntu", "00:11:22:33:44:55", "eth7"}};
     }},
    {"",
     [](auto& f) {
       f.port("gpu01", "rail0").neighbours.clear();
       f.port("gpu01", "rail0").mac = "00:11:22:33:44:55";
       f.port("leaf1", "swp1").neighbours = {{"localhost", "0011.2233.4455"}};
     }},
    {"fail cabling.plan x1, fail link.speed x1", [](auto& f) { f.uplink().speed = Speed{200'000}; }},
    {"fail switch.fans x1, fail switch.power x1",
     [](auto& f) {
       const std::vector<SwitchPart> dead = {{"1", PartState::failed}};
       f.device("leaf1").switch_hardware = SwitchHardware{.fans = dead, .supplies = dead};
     }},
    {"warn switch.software x2",
     [](auto& f) {
       const std::vector<SwitchPart> good = {{"1", PartState::ok}};
       for (const char* name : {"leaf1", "leaf2"})
         f.device(name).switch_hardware = SwitchHardware{.software = name, .fans = good, .supplies = good};
     }},
    {"fail link.fec x1", [](auto& f) { f.uplink().fec = Fec::none; }},
    {"fail link.mtu x1", [](auto& f) { f.uplink().mtu = 1500; }},
    {"", [](auto& f) { f.uplink().mtu = 9216; }},
    {"warn link.mtu x1",
     [](auto& f) {
       Plane plane = f.plan.planes().front();
       plane.mtu.reset();
       f.plan.replace_plane(PlaneId{}, plane);
       f.uplink().mtu = 9216;
     }},
    {"fail link.errors x1",
     [](auto& f) {
       f.uplink().counters[errors] = {7, 2};
     }},
    {"warn link.errors x1",
     [](auto& f) {
       f.uplink().counters[errors] = {7, 0};
     }},
    {"fail link.errors x1",
     [](auto& f) {
       f.uplink().counters[errors] = {65535, 0, true};
     }},
    {"error link.errors x1", [](auto& f) { f.uplink().counters[errors] = {0}; }},
    {"warn link.discards x1",
     [](auto& f) {
       f.uplink().counters[discards] = {7, 2};
     }},
    {"fail link.flaps x1",
     [](auto& f) {
       f.uplink().counters[flaps] = {2, 2};
     }},
    {"fail link.ber x1",
     [](auto& f) {
       f.uplink().counters[uncorrectable] = {1, 1};
     }},
    {"error link.ber x1",
     [](auto& f) {
       f.uplink().counters[corrected_bits] = {0, 0};
     }},
    {"warn link.optics x1",
     [](auto& f) {
       f.uplink().optics->received_dbm = {0, -37};
     }},
    // A module of eight lanes, four of them dark, against one of two.
    {"",
     [](auto& f) {
       f.uplink().optics = {.received_dbm = {0, 0, 0, 0, -37, -37, -37, -37},
                            .sent_dbm = {1, 1, 1, 1, -40, -40, -40, -40},
                            .low_alarm_dbm = -8};
     }},
    {"fail link.loss x1",
     [](auto& f) {
       f.uplink().optics = {.received_dbm = {0, 0, 0, 0, -37, -37, -37, -37},
                            .sent_dbm = {3, 3, 3, 3, -40, -40, -40, -40},
                            .low_alarm_dbm = -8};
     }},
    {"error bgp.sessions x1",
     [](auto& f) {
       f.table("leaf1").bgp = std::vector<BgpSession>{{"198.18.0.1", ""}};
     }},
    {"warn link.ber x1", [](auto& f) { f.uplink().counters[corrected_bits].rise = 10'000'000; }},
    {"fail link.ber x1",
     [](auto& f) {
       f.uplink().lane_errors = {{0, 0}, {0, 20'000'000}, {0, 0}, {0, 0}};
     }},
    {"error link.ber x1", [](auto& f) { f.uplink().counters.erase(corrected_bits); }},
    {"fail link.ber x1",
     [](auto& f) {
       f.uplink().counters[corrected_bits].rise = 10'000'000;
       f.uplink().counters.erase(uncorrectable);
       f.uplink().effective_ber = Ber{1e-9};
     }},
    {"fail link.loss x1",
     [](auto& f) {
       f.uplink().optics = OpticalModule{.received_dbm = {0, -1.6}, .sent_dbm = {1, 1}};
     }},
    {"fail link.optics x1",
     [](auto& f) {
       f.uplink().optics = OpticalModule{.received_dbm = {0, -1}, .low_alarm_dbm = -0.5};
     }},
    {"fail link.optics x1",
     [](auto& f) { f.uplink().optics = OpticalModule{.temperature = Celsius{80}, .received_dbm = {0}}; }},
    {"fail qos.dscp x1", [](auto& f) { f.uplink().qos.dscp = DscpMap(); }},
    {"fail qos.pfc x1",
     [](auto& f) {
       f.device("gpu03").pfc = PerInterface<Priorities>{{"rail0", Priorities{4}}};
     }},
    {"warn qos.pfc x1",
     [](auto& f) {
       f.uplink().qos.pfc = Priorities{3, 4};
     }},
    {"fail qos.ecn x1",
     [](auto& f) {
       f.uplink().qos.ecn = {{{3, {{1000}, {9000}}}}};
     }},
    {"fail qos.ecn x1",
     [](auto& f) {
       f.device("gpu03").dcqcn = std::map<std::string, Dcqcn>{{"rail0", {{3}, {}}}};
     }},
    {"fail qos.watchdog x1", [](auto& f) { f.uplink().qos.watchdog = false; }},
    {"error qos.dscp x1, error qos.ecn x1, error qos.pfc x1, error qos.watchdog x1",
     [](auto& f) { f.uplink().qos = {}; }},
    {"fail pfc.storm x2",
     [](auto& f) {
       hold_with_pauses(f.uplink());
       f.port("spine1", "swp1").is_stormed = true;
     }},
    {"fail pfc.deadlock x4, fail pfc.storm x5",
     [](auto& f) {
       for (const auto& [name, port] :
            {std::pair("leaf1", "swp3"), {"spine1", "swp2"}, {"leaf2", "swp4"}, {"spine2", "swp1"}, {"leaf2", "swp1"}})
         hold_with_pauses(f.port(name, port));
     }},
    {"fail bgp.sessions x1",
     [](auto& f) {
       const DeviceId leaf = f.plan.find_device("leaf1").value_or(DeviceId{});
       const auto far = f.plan[peer_of(f.plan.find_port(leaf, "swp3").value_or(PortId{}))].address;
       f.plan.set_asn(leaf, 65001);
       f.table("leaf1").bgp = std::vector<BgpSession>{{to_string(far.value_or(InterfaceAddress{}).ip), "Established"}};
     }},
    {"fail qos.pfc x1", [](auto& f) { f.uplink().qos.headroom = Priorities{4}; }},
    {"fail bgp.sessions x1",
     [](auto& f) {
       f.table("spine2").bgp->push_back({"198.18.0.3", "Active"});
     }},
    {"warn ecmp.seeds x1", [](auto& f) { f.table("spine2").hash_seed = std::string("leaf"); }},
};

TEST(LinkChecks, PassASoundFabricAndObjectToEachFaultAlone) {
  EXPECT_EQ(objections_in(ScannedFabric().judged()), "");
  std::string objections;
  for (std::size_t i = 0; i < kSpoiltFabrics.size(); ++i) {
    ScannedFabric fabric;
    kSpoiltFabrics[i].second(fabric);
    EXPECT_EQ(objections_in(fabric.judged()), kSpoiltFabrics[i].first) << "case " << i;
    objections += kSpoiltFabrics[i].first;
  }
  // The other two are tested in a lab.
  for (const Check& check : all_checks()) {
    const bool is_about_links = check.spec.needs == Needs::links || check.spec.needs == Needs::cabling;
    if (is_about_links && check.spec.id != "link.prbs" && check.spec.id != "subnet.manager") {
      EXPECT_THAT(objections, HasSubstr(check.spec.id));
    }
  }
}

TEST(LinkChecks, NoFailureLeavesADiagnosisHealthy) {
  for (const auto& [objections, spoil] : kSpoiltFabrics) {
    ScannedFabric fabric;
    spoil(fabric);
    const auto findings = fabric.judged();
    const ClusterAssessment cluster{find_suspected_parts(fabric.plan, &fabric.facts, nullptr, findings),
                                    {"the sweep was clean"}};
    const bool is_healthy = reach_verdict(fabric.plan, cluster, findings, "").kind == VerdictClass::healthy;
    const bool has_a_fault = std::any_of(findings.begin(), findings.end(), [](const Finding& each) {
      return each.status >= Status::error && find_check(each.check)->spec.weight != Weight::tuning;
    });
    EXPECT_EQ(is_healthy, !has_a_fault) << objections;
  }
}

TEST(LinkChecks, PassNothingThatWasNotRead) {
  ScannedFabric fabric;
  for (DeviceFacts& device : fabric.facts.devices) device.readings[ReadKind::health] = Error{"no answer"};
  const auto findings = fabric.judged();
  for (const Finding& finding : findings)
    EXPECT_TRUE(finding.status == Status::error || finding.status == Status::skip) << finding.check;
  EXPECT_EQ(overall_of(findings), Overall::incomplete);
}

TEST(LinkChecks, ALossyPlaneWantsPfcOffAndEcnOn) {
  ScannedFabric fabric({{"qos", "lossy"}, {"servers", "2"}});
  EXPECT_EQ(objections_in(fabric.judged()), "fail qos.pfc x16");
  for (DeviceFacts& device : fabric.facts.devices) {
    device.pfc = PerInterface<Priorities>{{"rail0", Priorities{}}};
    for (LinkPort& port : device.readings.at(ReadKind::health)->ports)
      port.qos = {Priorities{}, port.qos.dscp, port.qos.ecn, false};
  }
  EXPECT_EQ(objections_in(fabric.judged()), "");
  fabric.uplink().qos.ecn.emplace();
  EXPECT_EQ(objections_in(fabric.judged()), "fail qos.ecn x1");
}

TEST(Grading, TheTimeAndTheBoundFollowPoisson) {
  const double lane = lane_bit_rate(Speed{400'000}, 4);
  EXPECT_NEAR(bits_needed(Ber{1e-12}, Ratio{0.95}) / lane, 28.2, 0.1);
  EXPECT_NEAR(upper_bound(0, 1e12, Ratio{0.99}).value, 4.605e-12, 1e-15);
  EXPECT_NEAR(upper_bound(10, 1e12, Ratio{0.95}).value, 16.96e-12, 1e-14);
  EXPECT_GT(upper_bound(201, 1e12, Ratio{0.95}), upper_bound(200, 1e12, Ratio{0.95}));
  EXPECT_EQ(bound_text(Ber{3.41e-6}), "3.5e-6");
}

TEST(Grading, ALaneGetsOnlyTheGradeThatItShowed) {
  const auto grade = [](std::uint64_t wrong, double bits, bool locked = true, std::uint64_t lost = 0) {
    const auto given = grade_lane({1, locked, wrong, lost, bits}, Ber{1e-6}, Ratio{0.95}).grade;
    return given ? name_of(*given) : "none";
  };
  EXPECT_EQ(grade(0, 3e12), "Excellent");
  EXPECT_EQ(grade(30'000, 3e12), "Good");
  EXPECT_EQ(grade(9'000'000, 3e12), "Marginal");
  EXPECT_EQ(grade(90'000'000, 3e12), "Fail");
  EXPECT_EQ(grade(0, 1e8), "Good");
  EXPECT_EQ(grade(0, 1e6), "none");
  EXPECT_EQ(grade(0, 3e12, false), "Fail");
  EXPECT_EQ(grade(0, 3e12, true, 1), "Fail");
}

}  // namespace

}  // namespace starctl
