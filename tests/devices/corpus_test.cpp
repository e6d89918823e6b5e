#include "tests/support/corpus.h"

#include <algorithm>
#include <random>
#include <set>

#include "devices/host/network/rdma_sysfs.h"
#include "inventory/profiles/profile_file.h"
#include "playbooks/inspect/inspect.h"
#include "tests/devices/corpus_facts.h"
#include "tests/support/inspected.h"
#include "tests/support/judged_fleet.h"

namespace starctl {
namespace {

class Corpus : public CorpusTest {};

void expect_fact(const FactTree& facts, const std::string& claim) {
  const auto equals = claim.find(" = ");
  const std::string wanted = claim.substr(equals + 3);
  const auto times = claim.find("x ") < 5 ? parse_number<std::size_t>(claim.substr(0, claim.find("x "))) : std::nullopt;
  const std::size_t start = times ? claim.find("x ") + 2 : 0;
  const auto values = values_at(facts, claim.substr(start, equals - start));
  if (!times) {
    EXPECT_EQ(join(values, " | "), wanted) << claim;
    return;
  }
  EXPECT_EQ(
      std::count_if(values.begin(), values.end(), [&](const auto& value) { return matches_wildcard(value, wanted); }),
      *times)
      << claim;
}

std::string judgement_of(const InspectedFile& file) {
  std::string text = file.kind;
  for (const Finding& finding : file.findings)
    text += fmt::format("\n{} {} {}", name_of(finding.status), finding.check, finding.component);
  return text;
}

std::string each_line(std::string_view text, std::string (*change)(std::string_view)) {
  std::string changed;
  for (const auto line : split_lines(text)) changed += change(line);
  return changed;
}

TEST_F(Corpus, EveryFileGivesItsFactsAndOnlyTheFaultsThatItHas) {
  for (const auto& [path, kind, objections, facts] : corpus_files()) {
    SCOPED_TRACE(path);
    const InspectedFile file = inspected(contents_of(kCorpus + path));
    EXPECT_EQ(file.kind, kind);
    EXPECT_EQ(objections_in(file.findings), objections);
    for (const auto& claim : facts) expect_fact(file.facts, claim);
  }
}

TEST_F(Corpus, IdentifiersOutsideTheUsualPlacesAreKept) {
  for (const auto& [path, fact, pattern] :
       {std::tuple("hwloc-xml/power8-gpu.xml", "HostName", "?*"),
        {"lspci/plx-acs-off-vvv.txt", "devices/*/Device Serial Number", "00-0e-df-10-b5-97-00-aa"},
        {"fabricmanager-log/nonfatal-12028-many.log", "devices/*/uuid", "SWX-*"}}) {
    const auto values = values_at(inspected(contents_of(kCorpus + path)).facts, fact);
    EXPECT_TRUE(!values.empty() && matches_wildcard(values.front(), pattern)) << path;
  }
}

TEST_F(Corpus, NoFileOfTheseKindsIsLeftOutAndNoOtherIsMistakenForOne) {
  std::set<std::string> listed;
  std::set<std::string> dirs = {"sysfs-infiniband", "job-logs"};
  for (const CorpusFile& file : corpus_files()) {
    listed.insert(kCorpus + file.path);
    dirs.insert(file.path.substr(0, file.path.find('/')));
  }
  for (const auto& dir : std::filesystem::directory_iterator(kCorpus)) {
    // benchmarks_test.cpp covers these.
    if (!dir.is_directory() || dir.path().filename() == "perftest" || dir.path().filename() == "nccl-tests") continue;
    for (const auto& entry : std::filesystem::directory_iterator(dir)) {
      if (!entry.is_regular_file() || listed.contains(entry.path()) || dir.path().filename() == "job-logs") continue;
      // A BMC's complete tree is there for the mock server. No user would paste it.
      if (entry.path().extension() == ".zst") continue;
      EXPECT_FALSE(dirs.contains(dir.path().filename())) << entry << " has no row in corpus_facts.cpp";
      EXPECT_THAT(error_of(inspect_file("f", contents_of(entry.path()), default_limits())),
                  HasSubstr("no output that starctl knows"))
          << entry;
    }
  }
}

TEST_F(Corpus, TerminalDebrisChangesNothing) {
  const std::map<std::string, std::string (*)(std::string_view)> of_lines = {
      {"CRLF", [](std::string_view line) { return fmt::format("{}\r\n", line); }},
      {"colour", [](std::string_view line) { return fmt::format("{}{}{}", "\x1B[1;32m", line, "\x1B[0m\x1B[K\n"); }},
      {"lost tabs", [](std::string_view line) { return replace_all(line, "\t", " ") + "\n"; }},
      {"lost indentation", [](std::string_view line) { return fmt::format("{}\n", trim(line)); }},
      {"quoted", [](std::string_view line) { return fmt::format("> > {}\n", line); }},
      {"pdsh", [](std::string_view line) { return fmt::format("gpu-07.example: {}\n", line); }},
  };
  for (const CorpusFile& file : corpus_files()) {
    const std::string clean = contents_of(kCorpus + file.path);
    if (clean.size() > 250'000) continue;
    const std::string wanted = judgement_of(inspected(clean));
    for (const auto& [name, change] : of_lines)
      EXPECT_EQ(judgement_of(inspected(each_line(clean, change))), wanted) << name << ' ' << file.path;
    const std::string prompted =
        fmt::format("```\n(venv) ops@gpu07:~$ sudo some-tool -x\n{}\n[root@gpu07 ~]# \n```\n", clean);
    EXPECT_EQ(judgement_of(inspected(prompted)), wanted) << "prompts " << file.path;
  }
}

// Logs and plain lists have no end to miss, so a cut that falls between their lines cannot be seen.
TEST_F(Corpus, OutputThatIsCutShortNeverPassesOrInventsAFault) {
  const std::set<std::string> endless = {
      "dmesg",    "fabricmanager-log", "ethtool-statistics", "nvidia-smi-bundle", "lspci",     "ibstat",
      "ibstatus", "ibv-devinfo",       "nvidia-smi-nvlink",  "lldpctl-keyvalue",  "perfquery", "ibnetdiscover"};
  std::mt19937 random(3);
  for (const CorpusFile& file : corpus_files()) {
    const std::string whole = contents_of(kCorpus + file.path);
    for (int round = 0; round < 4 && whole.size() < 250'000; ++round) {
      const std::size_t size = random() % (whole.size() * (file.kind == "nvidia-smi-p2p" ? 3 : 7) / 10);
      const auto cut = inspect_file("cut", whole.substr(0, size), default_limits());
      if (!cut) continue;
      const Overall overall = Inspection{{*cut}}.overall();
      EXPECT_TRUE(overall != Overall::pass || endless.contains(file.kind)) << file.path << " at " << size;
      EXPECT_TRUE(overall != Overall::fail || contains(file.objections, "fail"))
          << file.path << " at " << size << objections_in(cut->findings);
    }
  }
}

TEST_F(Corpus, RealOutputIsReadFromALiveHostToo) {
  TestFleet fleet{.cluster = kCablelessCluster, .profile = std::nullopt};
  for (const auto& [command, path] : {std::pair("nvidia-smi -q -x", "nvidia-smi-xml/h100x8-580.xml"),
                                      {"nvidia-smi topo -m", "nvidia-smi-topo/aws-p5.48xlarge.txt"},
                                      {"nvidia-smi nvlink -s", "nvidia-smi-nvlink/a100x8-status.txt"},
                                      {"dcgmi diag -r 1 -j", "dcgmi-diag/r1-pass.json"},
                                      {"lspci -D -nn -vv", "lspci/gpu8-cx7-mixed-acs-vvv.txt"},
                                      {"ethtool -m rail0", "ethtool/m-module-a.txt"}})
    fleet.first.files[lab::output_file(command)] = contents_of(kCorpus + path);
  const RunResult result = fleet.judged();
  for (const char* check : {"gpu.responds", "gpu.ecc_errors", "gpu.row_remap", "gpu.throttling", "nvswitch.fabric",
                            "nvlink.topology", "nvlink.state", "gpu.dcgm"})
    EXPECT_EQ(worst_on_h1(result, check).status, Status::pass) << worst_on_h1(result, check);
  EXPECT_THAT(worst_on_h1(result, "nic.optics").observed, HasSubstr("rx power low alarm"));
  EXPECT_TRUE(fleet.facts(fleet.plan()).devices.front().pci_settings);
}

TEST_F(Corpus, ARealServersSysfsIsRead) {
  const std::string root = kCorpus + "sysfs-infiniband/gpud-h100";
  TestFleet fleet{.first = TestHost(std::vector<lab::Rail>()), .cluster = kCablelessCluster};
  fleet.first.remove("/sys/class/infiniband");
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (entry.is_regular_file())
      fleet.first.files["/sys/class/infiniband" + entry.path().string().substr(root.size())] =
          contents_of(entry.path());
  }
  const DeviceFacts facts = fleet.facts(fleet.plan()).devices.front();
  ASSERT_EQ(facts.rdma->size(), 9U);
  EXPECT_EQ(facts.rdma->front().model, "MT4129");
  EXPECT_EQ(facts.rdma->front().firmware, "28.41.1000");
  EXPECT_EQ(facts.counters->by_port.at("mlx5_0").at("excessive_buffer_overrun_errors").total, 15U);
  const RunResult result = fleet.judged();
  for (const char* check : {"rdma.state", "rdma.rate", "nic.errors", "nic.firmware"})
    EXPECT_LT(worst_on_h1(result, check).status, Status::error) << check;
}

}  // namespace

}  // namespace starctl
