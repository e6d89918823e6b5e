#include <set>

#include "checks/catalogue.h"
#include "formats/digest.h"
#include "playbooks/judge.h"
#include "reports/text.h"
#include "tests/support/captures.h"
#include "tests/support/plans.h"
#include "tests/support/report.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"

namespace starctl {
namespace {

const std::string kCluster =
    "version: 1\nhosts:\n  - names: h[1-3]\nswitches:\n  - {names: leaf, role: leaf, os: none}\nplanes:\n  compute:\n  "
    "  transport: roce\n    cables: cables.csv\n";
const std::string kPlanned = kCluster + "    speed: 400G\n    mtu: 9000\n";
const std::string kCables = "a_device,a_port,b_device,b_port\nh1,rail0,leaf,1\nh2,rail0,leaf,2\nh3,rail0,leaf,3\n";
const std::string kGpu = "/sys/bus/pci/devices/0000:11:00.0";
const std::string kNic = "/sys/bus/pci/devices/0000:21:00.0";
const std::string kRail = "/sys/class/net/rail0";

// h1 is as given; h2 and h3 are `others`.
RunResult judged(const std::vector<Captured>& first, const std::string& cluster = kPlanned,
                 const std::string& cables = kCables, const HostCapture& others = {}) {
  const RunPlan plan = must(make_run_plan({}, must(load_text(cluster, cables)), must(load_playbook("quick"))));
  ClusterFacts facts = no_facts_yet(plan);
  for (const std::string host : {"h1", "h2", "h3"}) {
    must(digest(plan.inventory, Contact{host}, facts));
    must(digest(plan.inventory, Capture{host, host == "h1" ? first : others.items()}, facts));
  }
  for (auto& [stage, end] : facts.stages) end = StageEnd::finished;
  return judge_run(plan, facts);
}

Finding worst_on_h1(const RunResult& result, std::string_view check) {
  Finding worst{.status = Status::pass, .observed = "(no finding)"};
  for (const Finding& finding : result.findings) {
    if (finding.check == check && finding.device == "h1" && finding.status >= worst.status) worst = finding;
  }
  return worst;
}

struct Case {
  std::string check;
  HostCapture host;
  Status status;
  std::string observed;
  std::string cluster = kPlanned;
};

TEST(HostChecks, AHealthyFleetPassesEveryCheck) {
  const RunResult result = judged(HostCapture().items());
  EXPECT_EQ(result.overall, Overall::pass);
  for (const Check& check : all_checks()) {
    if (check.spec.needs != Needs::capture || check.spec.id == "host.profile") continue;
    const Finding finding = worst_on_h1(result, check.spec.id);
    EXPECT_TRUE(finding.status == Status::pass && finding.check == check.spec.id) << check.spec.id << ": " << finding;
  }
}

TEST(HostChecks, MissingEvidenceIsAnErrorOfEveryCheck) {
  const RunResult result = judged({});
  EXPECT_EQ(result.overall, Overall::incomplete);
  for (const Check& check : all_checks()) {
    if (check.spec.needs != Needs::capture || check.spec.id == "host.profile") continue;
    EXPECT_EQ(worst_on_h1(result, check.spec.id).status, Status::error) << check.spec.id;
  }
}

TEST(HostChecks, EachFaultAndEachTrap) {
  using enum Status;
  using H = HostCapture;
  const std::vector<Case> cases = {
      {"numa.nodes", H().memory({256, 256, 256, 256}), warn, "4 NUMA nodes with 192 CPUs"},
      {"numa.nodes", H().output("topology", "<topology><obj"), error, "damaged"},
      {"numa.memory", H().memory({512, 448}), fail, "512 GiB + 448 GiB"},
      {"numa.memory", H().memory({576, 448}), warn, "576 GiB + 448 GiB"},
      {"numa.memory", H().memory({508, 512}), pass, "508 GiB"},
      {"pcie.link", H().file(kGpu + "/current_link_width", "8"), fail, "32 GT/s x8"},
      {"pcie.link", H().file(kNic + "/current_link_speed", "2.5 GT/s PCIe"), fail, "2.5 GT/s x16"},
      {"pcie.link", H().file(kGpu + "/current_link_speed", "2.5 GT/s PCIe"), pass, ""},
      {"pcie.link",
       H().file(kNic + "/current_link_speed", "16.0 GT/s PCIe")
           .file("/sys/bus/pci/devices/0000:20:01.0/max_link_speed", "16.0 GT/s PCIe"),
       pass, ""},
      {"pcie.link",
       H().file(kNic + "/current_link_width", "8").file("/sys/bus/pci/devices/0000:20:01.0/max_link_width", "8"), warn,
       "all that its slot offers"},
      {"pcie.link", H().file(kNic + "/current_link_width", "0").link(kNic + "/physfn", "/sys/devices/x"), skip,
       "virtual function"},
      {"pcie.link", H().file(kGpu + "/current_link_width", "63"), error, "unreadable"},
      {"pcie.link", H().remove("/sys"), error, "/sys is not mounted"},
      {"pcie.link", H().ends("pci", CaptureEnd::timed_out), error, "did not finish in time"},
      {"kernel.version", H().file("/proc/sys/kernel/osrelease", "5.15.0"), warn, "5.15.0"},
      {"kernel.log", H().output("kernel.log", "[9.1] NVRM: Xid (PCI:0000:11:00): 79, GPU has fallen off the bus.\n"),
       fail, "fallen off the bus"},
      {"kernel.log",
       H().output("kernel.log",
                  "[9.1] EDAC MC0: 1 CE memory read error\n[9.2] pcieport: PCIe Bus Error: severity=Corrected\n"),
       pass, ""},
      {"kernel.log", H().ends("kernel.log", CaptureEnd::needs_root), error, "needs root"},
      {"limits.memlock", H().file("/proc/self/limits", "Max locked memory 65536 unlimited bytes"), warn, "64 KiB"},
      {"port.state", H().file(kRail + "/operstate", "down"), fail, "no link"},
      {"port.state", H().file(kRail + "/operstate", "down").file(kRail + "/flags", "0x1002"), fail, "disabled"},
      {"port.state", H().file(kRail + "/operstate", "unknown").file(kRail + "/carrier", "1"), pass, "up"},
      {"port.state", H().remove(kRail), fail, "no single interface answers to 'rail0'"},
      {"port.speed", H().file(kRail + "/speed", "200000"), fail, "200G"},
      {"port.speed", H().file(kRail + "/speed", "200000"), fail, "200G", kCluster},
      {"port.speed", H().file(kRail + "/speed", "-1"), error, "does not report its speed"},
      {"port.speed", H().file(kRail + "/speed", "-1"), skip, "no speed is planned", kCluster},
      {"port.mtu", H().file(kRail + "/mtu", "1500"), fail, "1500"},
      {"port.mtu", H().file(kRail + "/mtu", "9216"), fail, "9216", kCluster},
      {"host.profile", H(), error, "no limits for profile 'x'",
       replace_all(kPlanned, "h[1-3]", "h[1-3]\n    profile: x")},
  };
  for (const Case& each : cases) {
    const Finding finding = worst_on_h1(judged(each.host.items(), each.cluster), each.check);
    EXPECT_TRUE(finding.check == each.check && finding.status == each.status &&
                contains(finding.observed, each.observed))
        << "wanted " << name_of(each.status) << ' ' << each.check << " '" << each.observed << "', got " << finding;
    EXPECT_TRUE(each.status < warn || !(finding.expected.empty() || finding.remedy.empty())) << finding;
  }
}

TEST(HostChecks, ASheetsNameIsMappedToAnInterfaceAPciAddressOrASlot) {
  const HostCapture host =
      HostCapture().file("/sys/bus/pci/slots/7/address", "0000:31:00").file("/sys/class/net/rail1/mtu", "1400");
  for (const char* local : {"rail1", "'0000:31:00.0'", "'31:00.0'", "slot 7"}) {
    const std::string cluster = replace_all(kPlanned, "h[1-3]", concat("h[1-3]\n    ports: {NIC2: ", local, "}"));
    EXPECT_EQ(
        worst_on_h1(judged(host.items(), cluster, replace_all(kCables, "rail0", "NIC2"), host), "port.mtu").observed,
        "1400")
        << local;
  }
}

TEST(HostChecks, APortNameThatNoHostKnowsIsThePlansMistake) {
  const Finding finding =
      worst_on_h1(judged(HostCapture().items(), kPlanned, replace_all(kCables, "rail0", "Rail0")), "port.state");
  EXPECT_EQ(finding.status, Status::error);
  EXPECT_THAT(finding.observed, HasSubstr("did you mean 'rail0'?"));
}

TEST(HostChecks, AnInfinibandPortIsItsRdmaDevice) {
  const std::string port = "/sys/class/infiniband/mlx5_0/ports/1/";
  const HostCapture active = HostCapture()
                                 .file(port + "state", "4: ACTIVE")
                                 .file(port + "phys_state", "5: LinkUp")
                                 .file(port + "rate", "400 Gb/sec (4X NDR)");
  const auto judge = [&](const HostCapture& first, const char* check) {
    return worst_on_h1(judged(first.items(), replace_all(kPlanned, "roce", "infiniband"),
                              replace_all(kCables, "rail0", "mlx5_0"), active),
                       check)
        .observed;
  };
  EXPECT_EQ(judge(active, "port.state"), "up");
  EXPECT_EQ(judge(HostCapture(active).file(port + "state", "2: INIT"), "port.state"), "link up but not active");
  EXPECT_EQ(judge(HostCapture(active).file(port + "rate", "100 Gb/sec (1X NDR)"), "port.speed"), "100G");
}

TEST(PlanChecks, FindAPortUsedTwiceASharedAddressAndADeviceWithoutCables) {
  auto findings = lint(must(load_text(
      kCluster,
      "a_device,a_port,b_device,b_port,a_address\nh1,rail0,leaf,1,198.18.0.1\nh2,rail0,leaf,1,198.18.0.1\n")));
  std::erase_if(findings, [](const Finding& finding) { return finding.status < Status::warn; });
  ASSERT_EQ(findings.size(), 3U);
  EXPECT_EQ(findings[0].observed, "cables.csv:3: leaf:1 is already used at cables.csv:2");
  EXPECT_EQ(findings[1].observed, "cables.csv:3: 198.18.0.1 is also given to h1:rail0");
  EXPECT_EQ(findings[2].device, "h3");
  EXPECT_EQ(overall_of(findings), Overall::fail);
  EXPECT_EQ(overall_of(lint(clos())), Overall::pass);
}

TEST(Catalogue, AJudgeThatThrowsOrSaysNothingYieldsErrors) {
  const Inventory inventory = clos();
  const Scope scope = must(Scope::of(inventory, {"h1"}));
  std::vector<Finding> findings;
  run_check({{"broken"}, [](const Cluster&, Findings&) { throw std::runtime_error("oops"); }},
            {inventory, scope, {}, scope.hosts()}, findings);
  run_check({{"mute"}, [](const Cluster&, Findings&) {}}, {inventory, scope, {}, scope.hosts()}, findings);
  ASSERT_EQ(findings.size(), scope.devices().size() + 1);
  for (const Finding& finding : findings) EXPECT_EQ(finding.status, Status::error);
}

TEST(Catalogue, IdsAreUniqueAndTheReferenceIsCurrent) {
  const auto ids = check_ids();
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), ids.size());
  EXPECT_TRUE(contents_of(SOURCE_FOLDER "/docs/checks.md") == checks_as_markdown())
      << "run: build/starctl explain --markdown > docs/checks.md";
}

}  // namespace
}  // namespace starctl
