#include <algorithm>
#include <set>

#include "devices/host/load_capture.h"
#include "evidence/stage_record.h"
#include "playbooks/stages/gpus/stage.h"

namespace starctl {
namespace {

std::optional<double> slowest_peer_copy(const std::vector<GpuMeasurement>& measurements, const std::string& gpu) {
  std::optional<double> slowest;
  for (const GpuMeasurement& each : measurements) {
    if (each.test != GpuTest::peer || each.gpu != gpu) continue;
    if (const auto rate = figure_of(measurements, GpuTest::peer, gpu, each.peer).rate)
      slowest = std::min(slowest.value_or(*rate), *rate);
  }
  return slowest;
}

// The wrong values of a copy between GPUs belong to the receiver if all that it received was wrong, else to the sender.
const std::string& owner_of_wrong_values(const std::vector<GpuMeasurement>& measurements, const GpuMeasurement& copy) {
  if (copy.test != GpuTest::peer || copy.wrong == 0) return copy.gpu;
  std::set<std::string_view> senders;
  std::set<std::string_view> wrong_senders;
  for (const GpuMeasurement& each : measurements) {
    if (each.test != GpuTest::peer || each.peer != copy.peer) continue;
    senders.insert(each.gpu);
    if (each.wrong > 0) wrong_senders.insert(each.gpu);
  }
  return senders.size() > 1 && senders == wrong_senders ? copy.peer : copy.gpu;
}

// Whether the GPU's row should be among the first, which are all that is shown without -v.
bool stands_out(const GpusView& view, DeviceId host, const Gpu& gpu, const std::map<GpuTest, FleetRates>& fleets) {
  constexpr double kSlowShare = 0.9;
  const auto& own = view.measurements.at(host);
  const auto went_badly = [&](const GpuMeasurement& each) {
    return (each.wrong > 0 || each.agent_error) && owner_of_wrong_values(own, each) == gpu.address;
  };
  return std::ranges::any_of(own, went_badly) || std::ranges::any_of(fleets, [&](const auto& fleet) {
           const GpuFigure figure = figure_of(own, fleet.first, gpu.address);
           return figure.rate && *figure.rate < kSlowShare * fleet.second.typical(host, gpu, figure.engine).value_or(0);
         });
}

// A row of the table and of the JSON, which have the same figures in the same order.
struct GpuTableRow {
  JsonRow json;
  std::vector<std::string> text;

  void add(std::string_view member, std::optional<double> value, double unit = 1) {
    json.emplace_back(member, value ? JsonValue(*value / unit) : JsonValue(nullptr));
    text.push_back(value ? decimal(*value / unit, *value / unit < 100 ? 1 : 0) : "-");
  }
  void add(std::string_view member, const std::string& value) {
    json.emplace_back(member, value.empty() ? JsonValue(nullptr) : JsonValue(value));
    text.push_back(value.empty() ? "-" : value);
  }
};

void add_gpu_row(const GpusView& view, DeviceId host, const Gpu& gpu, ResultTable& table) {
  const auto& own = view.measurements.at(host);
  const auto figure = [&](GpuTest test) { return figure_of(own, test, gpu.address); };
  const auto engine = figure(GpuTest::gemm).engine ? figure(GpuTest::gemm).engine : figure(GpuTest::burn).engine;
  GpuTableRow row;
  row.add("device", view.inventory[host].name);
  row.add("component", gpu.address);
  row.add("engine", engine ? std::string(name_of(*engine)) : "");
  row.add("gemm_tflops", figure(GpuTest::gemm).rate, 1e12);
  row.add("burn_tflops", figure(GpuTest::burn).rate, 1e12);
  row.add("memory_gbps", figure(GpuTest::memory).rate, 1e9);
  row.add("h2d_gbps", figure(GpuTest::to_gpu).rate, 1e9);
  row.add("d2h_gbps", figure(GpuTest::from_gpu).rate, 1e9);
  row.add("peer_gbps", slowest_peer_copy(own, gpu.address), 1e9);
  const auto& samples = view.samples.at(host).gpus;
  const GpuUnderLoad* most = samples.contains(gpu.address) ? &samples.at(gpu.address) : nullptr;
  row.add("watts", most != nullptr ? std::optional(most->watts) : std::nullopt);
  row.add("celsius", most != nullptr ? std::optional(most->temperature.degrees) : std::nullopt);
  row.add("clock_mhz", most != nullptr ? std::optional<double>(most->clock_mhz) : std::nullopt);
  std::optional<std::uint64_t> wrong;
  for (const GpuMeasurement& each : own) {
    if (each.gpu == gpu.address && !each.agent_error) wrong = wrong.value_or(0);
    if (each.wrong > 0 && owner_of_wrong_values(own, each) == gpu.address) wrong = wrong.value_or(0) + each.wrong;
  }
  row.json.emplace_back("wrong", wrong ? JsonValue(*wrong) : JsonValue(nullptr));
  row.text.push_back(wrong ? fmt::to_string(*wrong) : "-");
  table.json.push_back(std::move(row.json));
  table.text.push_back(std::move(row.text));
}

}  // namespace

bool checks::was_asked_for(const GpusView& cluster, GpuTest test, Findings& findings) {
  if (cluster.settings.has(test)) return true;
  for (const DeviceId host : cluster.hosts)
    findings.on(host).skip(fmt::format("the {} test was left out", name_of(test)));
  return false;
}

GpusView GpusStage::assess(Assessment& run) const {
  GpusView view{{run.cluster}, *this};
  for (const DeviceId host : view.hosts) {
    view.measurements.try_emplace(host);
    view.samples.try_emplace(host);
  }
  for (GpuTestRecord& record : stage_records<GpuTestRecord>(view.facts)) {
    const auto host = view.inventory.find_device(record.device);
    if (!host || !view.measurements.contains(*host)) continue;
    if (record.measurement) view.measurements[*host].push_back(std::move(*record.measurement));
    if (record.sample) add_soak_output(std::move(*record.sample), view.samples[*host]);
    if (record.diagnostic) view.diagnostics[*host] = std::move(*record.diagnostic);
  }
  ResultTable table{
      .member = "gpus",
      .title = "GPUs (multiplication in TFLOP/s, copies in GB/s)",
      .text = {{"HOST", "GPU", "ENGINE", "GEMM", "BURN", "MEMORY", "H2D", "D2H", "PEER", "W", "C", "MHZ", "WRONG"}},
      .note = std::string(kLimitOfGpuTests),
      .is_always_in_json = true};
  const GpuTest drawn = has(GpuTest::burn) ? GpuTest::burn : GpuTest::gemm;
  std::map<GpuTest, FleetRates> fleets;
  for (const GpuTest test : {GpuTest::gemm, GpuTest::burn, GpuTest::memory, GpuTest::to_gpu, GpuTest::from_gpu})
    fleets.try_emplace(test, view, view.measurements, test);
  const FleetRates& fleet = fleets.at(drawn);
  std::ptrdiff_t first_rows = 1;  // the heading, and the GPUs that stand out
  for (const auto& [host, own] : view.measurements) {
    if (!view.facts[host].gpus) continue;
    for (const Gpu& gpu : view.facts[host].gpus->gpus) {
      add_gpu_row(view, host, gpu, table);
      if (stands_out(view, host, gpu, fleets))
        std::rotate(table.text.begin() + first_rows++, table.text.end() - 1, table.text.end());
      const GpuFigure figure = figure_of(own, drawn, gpu.address);
      run.result.measurements.gpus.push_back({host, gpu.address, figure.rate, fleet.typical(host, gpu, figure.engine)});
    }
  }
  run.result.measurements.tables.push_back(std::move(table));
  return view;
}

Strength GpusStage::strength(std::string_view check, const Inventory& /*inventory*/) const {
  struct CheckOfTest {
    std::string_view check;
    GpuTest test;
    const char* name;
  };
  constexpr std::array<CheckOfTest, 8> kChecks{{{"gpu.gemm", GpuTest::gemm, "multiplication test"},
                                                {"gpu.memory_bandwidth", GpuTest::memory, "memory bandwidth test"},
                                                {"gpu.memory_pattern", GpuTest::pattern, "memory pattern test"},
                                                {"gpu.host_copy", GpuTest::to_gpu, "copy to the GPU"},
                                                {"gpu.host_copy", GpuTest::from_gpu, "copy from the GPU"},
                                                {"gpu.peer_copy", GpuTest::peer, "copy between GPUs"},
                                                {"gpu.burn", GpuTest::burn, "GPU burn"},
                                                {"gpu.under_load", GpuTest::burn, "GPU burn"}}};
  Strength strength;
  for (const auto& [id, test, name] : kChecks) {
    if (id != check || !has(test)) continue;
    strength.lasts(name, test == GpuTest::burn ? burn : duration);
    const bool multiplies = test == GpuTest::burn || test == GpuTest::gemm;
    if (multiplies && engine != GemmEngine::portable) strength.includes("load from cuBLAS");
  }
  if (check == "gpu.diagnostic" && dcgm_level)
    strength.at_least("DCGM diagnostic level", *dcgm_level, fmt::to_string(*dcgm_level));
  return strength;
}

}  // namespace starctl
