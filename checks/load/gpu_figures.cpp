#include "checks/load/gpu_figures.h"

#include <algorithm>

#include "checks/load/fault_localization.h"
#include "devices/host/gpu_vendor.h"
#include "inventory/profiles/profile_file.h"

namespace starctl {
namespace {

// The portable kernel cannot use the instructions that give Hopper and Blackwell their full speed.
constexpr double kPortableShareOfFloor = 0.25;

bool multiplies(GpuTest test) { return test == GpuTest::gemm || test == GpuTest::burn; }

std::optional<double> stated_floor(const Profile& profile, GpuTest test) {
  const auto& gpu = profile.gpu;
  if (multiplies(test)) return gpu.min_gemm_tflops ? std::optional(1e12 * *gpu.min_gemm_tflops) : std::nullopt;
  auto speed = gpu.min_host_copy;
  if (test == GpuTest::memory) speed = gpu.min_memory_bandwidth;
  if (test == GpuTest::peer) speed = gpu.min_peer_copy;
  return speed ? std::optional(speed->bytes_a_second()) : std::nullopt;
}

// The same GPU is also sold on smaller boards, with fewer NVLinks to each peer.
bool fits_the_board(const Profile& of_model, const GpuReport& host, GpuTest test) {
  return test != GpuTest::peer || of_model.gpu.count.value_or(host.gpus.size()) == host.gpus.size();
}

// A GPU cannot be too fast. So if most are slow, they are compared with the fast ones, of which there must be two.
double median_of_sound_gpus(std::vector<double> rates) {
  constexpr double kLeastShareOfFastest = 0.75;
  std::ranges::sort(rates, std::greater());
  const double least = kLeastShareOfFastest * rates.at(1);
  std::erase_if(rates, [least](double rate) { return rate < least; });
  return median_of(std::move(rates));
}

}  // namespace

GpuFigure figure_of(const std::vector<GpuMeasurement>& measurements, GpuTest test, const std::string& gpu,
                    const std::string& peer) {
  GpuFigure figure;
  std::vector<const GpuMeasurement*> timed;
  Nanos longest{};
  for (const GpuMeasurement& each : measurements) {
    if (each.test != test || each.gpu != gpu || each.peer != peer) continue;
    figure.wrong += each.wrong;
    figure.lasted += each.lasted;
    if (each.engine) figure.engine = each.engine;
    if (!figure.agent_error) figure.agent_error = each.agent_error;
    if (each.agent_error || each.elapsed <= Nanos(0)) continue;
    timed.push_back(&each);
    longest = std::max(longest, each.elapsed);
  }
  for (const GpuMeasurement* each : timed) {
    if (each->elapsed < longest / 4) continue;  // an interval that was cut short is too noisy
    const double rate = static_cast<double>(each->work) / seconds_in(each->elapsed);
    figure.rate = std::min(figure.rate.value_or(rate), rate);
  }
  return figure;
}

Result<std::vector<const Gpu*>> gpus_to_test(const DeviceFacts& facts) {
  if (const auto kernels = gpu_capability(facts, &GpuVendor::kernels); !kernels) return kernels.error();
  std::vector<const Gpu*> gpus;
  for (const Gpu& gpu : facts.gpus->gpus) gpus.push_back(&gpu);
  if (std::ranges::any_of(gpus, [](const Gpu* gpu) { return gpu->mig_enabled == true; }))
    return Error{"MIG is on, so CUDA cannot use its GPUs whole", "Turn MIG off with `nvidia-smi -mig 0`."};
  return gpus;
}

std::optional<double> floor_of(const Cluster& cluster, DeviceId host, const Gpu& gpu, GpuTest test,
                               std::optional<GemmEngine> engine) {
  auto floor = stated_floor(cluster.profile_of(host), test);
  const Profile* of_model = floor ? nullptr : profile_of_gpu_model(gpu.model);
  if (of_model != nullptr && fits_the_board(*of_model, *cluster.facts[host].gpus, test))
    floor = stated_floor(*of_model, test);
  if (floor && engine == GemmEngine::portable) *floor *= kPortableShareOfFloor;
  return floor;
}

FleetRates::FleetRates(const Cluster& cluster, const GpuMeasurements& measurements, GpuTest test) : cluster_(cluster) {
  std::map<Kind, std::vector<double>> rates;
  for (const auto& [host, own] : measurements) {
    if (!cluster.facts[host].gpus) continue;
    for (const Gpu& gpu : cluster.facts[host].gpus->gpus) {
      if (const GpuFigure figure = figure_of(own, test, gpu.address); figure.rate)
        rates[kind_of(host, gpu, figure.engine)].push_back(*figure.rate);
    }
  }
  for (const auto& [kind, all] : rates) {
    // Copies to and from the host also depend on the server, so the fastest set no standard.
    if (all.size() > 1) medians_[kind] = is_copy(test) ? median_of(all) : median_of_sound_gpus(all);
  }
}

FleetRates::Kind FleetRates::kind_of(DeviceId host, const Gpu& gpu, std::optional<GemmEngine> engine) const {
  return {cluster_.inventory[host].profile, gpu.model, cluster_.facts[host].gpus->driver, engine};
}

std::optional<double> FleetRates::typical(DeviceId host, const Gpu& gpu, std::optional<GemmEngine> engine) const {
  const auto found = medians_.find(kind_of(host, gpu, engine));
  return found == medians_.end() ? std::nullopt : std::optional(found->second);
}

std::string gpu_rate_text(GpuTest test, double rate) {
  return multiplies(test) ? decimal(rate / 1e12, rate < 1e13 ? 2 : 0) + " TFLOP/s"
                          : decimal(rate / 1e9, rate < 1e11 ? 1 : 0) + " GB/s";
}

}  // namespace starctl
