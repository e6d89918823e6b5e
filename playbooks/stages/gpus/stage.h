#pragma once

#include "checks/load/gpu_figures.h"
#include "checks/load/load_views.h"
#include "playbooks/stages/stage_base.h"

namespace starctl {

// Exactly one of the optional members is set.
struct GpuTestRecord {
  static constexpr const char* kType = "gpu_test";
  std::string device;
  std::optional<GpuMeasurement> measurement{};
  std::optional<Captured> sample{};
  std::optional<Captured> diagnostic{};

  static void fields(auto& self, auto&& field) {
    field("device", self.device);
    field("measurement", self.measurement);
    field("sample", self.sample);
    field("diagnostic", self.diagnostic);
  }
};

struct GpuTestSettings {
  std::vector<GpuTest> tests{GpuTest::gemm,     GpuTest::memory, GpuTest::pattern, GpuTest::to_gpu,
                             GpuTest::from_gpu, GpuTest::peer,   GpuTest::burn};
  Millis duration{3000};  // of the multiplication; the copies are shorter
  Millis burn{60'000};
  GemmEngine engine = GemmEngine::automatic;
  std::string cublas_library{};
  std::optional<std::uint32_t> dcgm_level{};

  bool has(GpuTest test) const { return std::ranges::count(tests, test) > 0; }
};

struct GpusView : LoadView {
  const GpuTestSettings& settings;
  GpuMeasurements measurements{};  // has every host of the stage
  std::map<DeviceId, SoakFacts> samples{};
  std::map<DeviceId, Captured> diagnostics{};
};

namespace checks {
Check gpu_gemm();
Check gpu_memory_bandwidth();
Check gpu_memory_pattern();
Check gpu_host_copy();
Check gpu_peer_copy();
Check gpu_burn();
Check gpu_under_load();
Check gpu_diagnostic();

// Skips every host, and returns false, if the stage's settings leave this test out.
bool was_asked_for(const GpusView& cluster, GpuTest test, Findings& findings);
}  // namespace checks

struct GpusStage : StageBase, GpuTestSettings {
  static constexpr StageTraits kTraits{
      .name = "gpus",
      .summary = "Multiplies, copies and burns on every GPU, and checks every result.",
      .applies_load = true,
      .acceptance = {.title = "GPU compute and memory", .required_on = RequiredOn::gpu_hosts, .tests_gpus = true}};
  using OwnRecord = GpuTestRecord;

  static std::vector<Check> own_checks() {
    using namespace checks;
    return {gpu_gemm(), gpu_memory_bandwidth(), gpu_memory_pattern(), gpu_host_copy(), gpu_peer_copy(),
            gpu_burn(), gpu_under_load(),       gpu_diagnostic()};
  }
  std::vector<StageSetting> settings() {
    return {setting("tests", tests),
            setting("duration", duration),
            setting("burn", burn),
            setting("gemm_engine", engine),
            setting("cublas_library", cublas_library),
            setting("dcgm", dcgm_level, 2, 4)};
  }
  void validate(const YamlSection& entry) const {
    if (tests.empty()) entry.complain("tests", "tests: name at least one");
  }
  Strength strength(std::string_view check, const Inventory& inventory) const;
  bool collect(Collection& run) const;
  GpusView assess(Assessment& run) const;
};

}  // namespace starctl
