#include "core/text.h"
#include "inventory/profiles/profile_file.h"
#include "playbooks/inspect/inspect.h"
#include "playbooks/profile/capture_profile.h"
#include "tests/support/corpus.h"
#include "tests/support/inspected.h"
#include "tests/support/judged_fleet.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

Result<Profile> load(const std::string& reference, const std::map<std::string, std::string>& files) {
  return load_profile(reference, "site/cluster.yaml", [&](const std::string& path) -> Result<std::string> {
    if (!files.contains(path)) return Error{"cannot read " + path};
    return "version: 1\n" + files.at(path);
  });
}

TEST(Profile, ExtendsAChainAndUnpinsWithAny) {
  const Profile profile = must(
      load("row2", {{"site/profiles/row2.yaml", "extends: base\ngpu: {persistence: any, driver: 570.10}"},
                    {"site/profiles/base.yaml", "extends: hgx-h200\nnic: {fatal_counters: {symbol_error: 2/min}}"}}));
  EXPECT_EQ(profile.name, "row2");
  EXPECT_EQ(profile.nvlink.links, 18U);
  EXPECT_EQ(profile.gpu.persistence, std::nullopt);
  EXPECT_THAT(profile.gpu.driver, ElementsAre("570.10"));
  EXPECT_THAT(profile.gpu.model, ElementsAre("* H200"));
  EXPECT_THAT(profile.nic.fatal_counters, ElementsAre(CounterLimit{"symbol_error", 120}));
}

TEST(Profile, WhatIsWrittenReadsBackTheSame) {
  Profiles all{{"", default_limits()}};
  for (const Profile& profile : built_in_profiles()) {
    all[profile.name] = profile;
    EXPECT_EQ(write_profile(must(load("p.yaml", {{"site/p.yaml", write_profile(profile).substr(11)}}))),
              write_profile(profile));
  }
  EXPECT_EQ(all.size(), 16U);
  all["a b.yaml"] = must(
      load("p.yaml", {{"site/p.yaml", "nic: {slots: {'a: b': '1A:00.0'}}\ncpu: {governor: any, memory: 1.5 TiB}"}}));
  EXPECT_EQ(write_profiles(must(parse_profiles("profiles.yaml", write_profiles(all)))), write_profiles(all));
}

TEST(Profile, NumbersMayHaveDecimalsAndExponents) {
  const Profile profile =
      must(load("p.yaml", {{"site/p.yaml",
                            "nic: {optics_margin_db: 1.5}\nload: {max_latency_us: 2.5, min_storage: 1.5e3 MB/s}\n"
                            "gpu: {min_gemm_tflops: 6.125e2, power_limit_watts: 700.0, max_corrected_ecc: 1e4}"}}));
  EXPECT_EQ(profile.nic.optics_margin_db, Decibels{1.5});
  EXPECT_EQ(profile.load.min_storage, Speed{12'000});
  EXPECT_THAT(write_profile(profile),
              AllOf(HasSubstr("optics_margin_db: 1.5\n"), HasSubstr("max_latency_us: 2.5\n"),
                    HasSubstr("min_gemm_tflops: 612.5\n"), HasSubstr("power_limit_watts: 700\n"),
                    HasSubstr("max_corrected_ecc: 10000\n")));
  EXPECT_THAT(error_of(load("p.yaml", {{"site/p.yaml", "gpu: {count: 7.5}"}})), HasSubstr("not a whole number"));
}

TEST(Profile, NamesEachMistake) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"gpu:\n  cuont: 8", "site/p.yaml:3: gpu has no key 'cuont'; did you mean 'count'?"},
      {"gpu: {count: eight}", "count: 'eight' is not a whole number"},
      {"gpu: {count: [8]}", "'count' must be a single value"},
      {"pcie: {gpu_link: gen5}", "'gen5' is not a link such as 32 GT/s x16"},
      {"pcie: {iommu: [off, pt]}", "'pt' is not one of off, passthrough, translated"},
      {"nic: {fatal_counters: {symbol_error: 5}}", "'5' is not a rate"},
      {"nic: {rate: 400}", "not a speed with its unit"},
      {"cpu: {memory: 2048}", "needs its unit"},
      {"gpu: {driver: []}", "say 'any'"},
      {"extends: p.yaml", "in a cycle"},
      {"extends: hgx-h10", "did you mean 'hgx-"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(error_of(load("p.yaml", {{"site/p.yaml", text}})), HasSubstr(message));
}

TEST(Profile, TakesByteRatesAndShowsThemAsSuch) {
  const Profile profile = must(
      load("p.yaml",
           {{"site/p.yaml", "gpu: {min_memory_bandwidth: 2.4 TB/s, min_peer_copy: 2400 GB/s}\nnic: {rate: 400G}"}}));
  EXPECT_EQ(profile.gpu.min_memory_bandwidth, Speed{19'200'000});
  EXPECT_EQ(profile.gpu.min_peer_copy, Speed{19'200'000});
  EXPECT_THAT(write_profile(profile), AllOf(HasSubstr("min_peer_copy: 2400 GB/s\n"), HasSubstr("rate: 400G\n")));
}

TEST(Profile, NeverTakesAFloorInBytesForBits) {
  const auto with = [](const std::string& text) { return load("p.yaml", {{"site/p.yaml", text}}); };
  for (const std::string rate :
       {"100 GBps", "100GB", "100 GB/sec", "0.1 TBps", "100000 MB/s", "800 Gb/s", "800 GBit/s"})
    EXPECT_EQ(must(with("gpu: {min_peer_copy: " + rate + "}")).gpu.min_peer_copy, Speed{800'000}) << rate;
  for (const std::string rate : {"100", "100G", "100 gb/s", "100 GiB/s", "GB/s", "fast"})
    EXPECT_THAT(error_of(with("gpu: {min_peer_copy: " + rate + "}")), HasSubstr("min_peer_copy")) << rate;
  EXPECT_EQ(must(with("load: {min_host_bus: 3600G}")).load.min_host_bus, Speed{3'600'000});
}

TEST(BuiltInProfiles, EachModelHasOnlyItsOwn) {
  const std::map<std::string, std::vector<std::string>> models = {
      {"hgx-a100", {"A100-SXM4-40GB", "A100-SXM4-80GB"}},
      {"hgx-a800", {"A800-SXM4-80GB"}},
      {"hgx-h100", {"H100 80GB HBM3"}},
      {"hgx-h200", {"H200"}},
      {"hgx-h800", {"H800"}},
      {"hgx-h20", {"H20", "H20-3e"}},
      {"hgx-b200", {"B200"}},
      {"hgx-b300", {"B300 SXM6 AC"}},
      {"gh200", {"GH200 120GB", "GH200 480GB", "GH200 144G HBM3e"}},
      {"gb200-nvl72", {"GB200"}},
      {"gb300-nvl72", {"GB300"}},
      {"",
       {"H200 NVL", "H100 NVL", "H100 PCIe", "H100", "H800 PCIe", "H800 NVL", "H20 NVL16", "A100 80GB PCIe", "GB10"}}};
  for (const auto& [wanted, names] : models) {
    for (const std::string& name : names) {
      const std::string model = "NVIDIA " + name;
      const auto matches = [&](const std::string& pattern) { return matches_wildcard(model, pattern); };
      for (const Profile& profile : built_in_profiles())
        EXPECT_EQ(std::ranges::any_of(profile.gpu.model, matches), profile.name == wanted)
            << model << ", " << profile.name;
      const Profile* found = profile_of_gpu_model(model);
      EXPECT_EQ(found == nullptr ? "" : found->name, wanted);
    }
  }
  EXPECT_EQ(profile_of_gpu_model("NVIDIA A100-SXM4-40GB MIG 1g.5gb"), nullptr);
}

TEST(BuiltInProfiles, FloorsCanBeReachedAndCatchHalfALink) {
  for (const char* name : {"hgx-a100", "hgx-a800", "hgx-h100", "hgx-h200", "hgx-h800", "hgx-h20", "hgx-b200",
                           "hgx-b300", "gb200-nvl72", "gb300-nvl72"}) {
    const Profile profile = must(load(name, {}));
    const auto rate = [](std::optional<Speed> speed) { return speed.value_or(Speed{}).bytes_a_second(); };
    const double nvlink = static_cast<double>(profile.nvlink.links.value_or(0)) * rate(profile.nvlink.speed);
    const auto is_over_half_of_nvlink = AllOf(testing::Gt(nvlink / 2), testing::Lt(nvlink * 0.8));
    EXPECT_THAT(rate(profile.gpu.min_peer_copy), is_over_half_of_nvlink) << name;
    EXPECT_THAT(rate(profile.load.min_host_bus), is_over_half_of_nvlink) << name;
    const PcieLink link = profile.pcie.gpu_link.value_or(PcieLink{32, 16});
    EXPECT_GE(rate(profile.gpu.min_host_copy), link.gigatransfers * link.lanes * 1e9 / 8 / 2) << name;
    EXPECT_TRUE(profile.gpu.min_gemm_tflops && profile.gpu.min_memory_bandwidth) << name;
    EXPECT_EQ(profile.load.min_domain_bus.has_value(), profile.nvlink.multi_node == true) << name;
  }
}

class BuiltInProfileCorpus : public CorpusTest {
 protected:
  static std::string objections(const std::string& text, const std::string& profile) {
    return objections_in(must(inspect_file("paste", text, must(load(profile, {})))).findings);
  }
};

TEST_F(BuiltInProfileCorpus, ASoundTrayPassesOnlyItsOwnProfile) {
  const std::string tray = contents_of(kCorpus + "nvidia-smi-xml/gb200x4-580.xml");
  EXPECT_EQ(objections(tray, "gb200-nvl72"), "");
  EXPECT_THAT(objections(tray, "gb300-nvl72"), HasSubstr("fail gpu.model x4"));
  EXPECT_THAT(objections(tray, "hgx-b200"), HasSubstr("fail gpu.model x4"));
  EXPECT_EQ(objections(replace_all(tray, "<current_link_width>16x", "<current_link_width>1x"), "gb200-nvl72"), "");
  EXPECT_THAT(objections(replace_all(tray, "<current_link_width>16x", "<current_link_width>8x"), "gb200-nvl72"),
              HasSubstr("fail pcie.link x4"));
}

CapturedProfile captured_from(const TestFleet& fleet) {
  const RunPlan plan = fleet.plan();
  return profile_from_run(plan, fleet.facts(plan), "site");
}

TEST(ProfileCapture, DoesNotPinUnevenMemory) {
  TestFleet fleet{.cluster = kCablelessCluster, .profile = std::nullopt};
  EXPECT_THAT(captured_from(fleet).yaml, AllOf(HasSubstr("dimms: 16"), HasSubstr("power_limit_watts: 700")));
  fleet.others = fleet.first.with("dimm");
  const CapturedProfile captured = captured_from(fleet);
  EXPECT_THAT(captured.yaml, AllOf(Not(HasSubstr("dimms:")), Not(HasSubstr(" memory:"))));
  EXPECT_THAT(captured.unrestricted, testing::Contains(HasSubstr("cpu.dimms: any, because")));
}

TEST(ProfileCapture, DoesNotPinACappedPowerLimit) {
  TestFleet fleet{.cluster = kCablelessCluster, .profile = std::nullopt};
  std::string& report = fleet.first.files.at(lab::output_file("nvidia-smi -q -x"));
  report = replace_all(report, "<current_power_limit>700", "<current_power_limit>350");
  const CapturedProfile captured = captured_from(fleet);
  EXPECT_THAT(captured.yaml, Not(HasSubstr("power_limit_watts")));
  EXPECT_THAT(captured.unrestricted, ElementsAre(AllOf(HasSubstr("gpu.power_limit_watts: any"), HasSubstr("350 W"))));
}

TEST(ProfileCapture, DoesNotApproveMixedVersions) {
  TestFleet fleet{.cluster = kCablelessCluster, .profile = std::nullopt};
  std::string& report = fleet.first.files.at(lab::output_file("nvidia-smi -q -x"));
  report.insert(report.find("</vbios_version>"), "-odd");
  const CapturedProfile captured = captured_from(fleet);
  EXPECT_THAT(captured.yaml, Not(HasSubstr("-odd")));
  EXPECT_THAT(captured.unrestricted, ElementsAre(HasSubstr("gpu.vbios: any")));
}

TEST(ProfileCapture, RefusesAHostWhoseNvlinksAreAllSlow) {
  TestFleet fleet{.cluster = kCablelessCluster, .profile = std::nullopt};
  const RunPlan plan = fleet.plan();
  EXPECT_FALSE(shortfall_of_gpus(plan, fleet.facts(plan), "site").has_value());
  std::string& links = fleet.first.files.at(lab::output_file("nvidia-smi nvlink -s"));
  links = replace_all(links, "26.562", "13.281");
  EXPECT_TRUE(shortfall_of_gpus(plan, fleet.facts(plan), "site").has_value());
}

}  // namespace

}  // namespace starctl
