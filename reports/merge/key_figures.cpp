#include "reports/merge/key_figures.h"

#include <algorithm>

#include "core/text.h"

namespace starctl {
namespace {

using Figure = std::optional<std::string>;

Figure slowest_gpu(const Figures& figures) {
  std::optional<double> slowest;
  for (const auto& [host, gpus] : figures.gpus) {
    for (const GpuSpeed& gpu : gpus) {
      if (gpu.rate) slowest = std::min(slowest.value_or(*gpu.rate), *gpu.rate);
    }
  }
  return slowest ? Figure(fmt::format("slowest GPU {} TFLOP/s", decimal(*slowest / 1e12, 0))) : std::nullopt;
}

// A port's best result counts, because its partner or a shared uplink may have slowed the others.
Figure slowest_port(const Figures& figures) {
  std::map<PortId, Speed> best;
  for (const auto& [pair, speed] : figures.bandwidths) best[pair.first] = std::max(best[pair.first], speed);
  if (best.empty()) return std::nullopt;
  const auto slowest = std::ranges::min_element(best, {}, [](const auto& each) { return each.second; });
  return "slowest port " + as_bit_rate(slowest->second.bits_a_second());
}

Figure largest_all_reduce(const Figures& figures) {
  const BusCurve* chosen = nullptr;
  const auto rank = [](const BusCurve& curve) { return std::pair(curve.hosts, curve.carrier == DataTransport::nccl); };
  for (const BusCurve& curve : figures.curves) {
    if (curve.collective == Collective::all_reduce && !curve.points.empty() &&
        (chosen == nullptr || rank(curve) > rank(*chosen)))
      chosen = &curve;
  }
  if (chosen == nullptr) return std::nullopt;
  return fmt::format("all-reduce {} on {}", as_byte_rate(chosen->points.rbegin()->second.bytes_a_second()),
                     counted(chosen->hosts, "host"));
}

Figure worst_bit_error_rate(const Figures& figures, BerBasis basis) {
  std::optional<Ber> worst;
  std::set<CableId> cables;
  for (const auto& [key, each] : figures.bit_errors) {
    if (each.basis != basis) continue;
    worst = std::max(worst.value_or(each.rate), each.rate);
    cables.insert(cable_of(key.second));
  }
  if (!worst) return std::nullopt;
  if (*worst == Ber{}) return "no bit error counted on " + counted(cables.size(), "cable");
  return fmt::format("worst BER {}{}", basis == BerBasis::tested ? "below " : "before FEC ", to_string(*worst));
}

Figure packets_lost(const Figures& figures) {
  if (figures.probes.empty()) return std::nullopt;
  const auto worst = std::ranges::max_element(figures.probes, {}, [](const auto& each) { return each.second.loss(); });
  return worst->second.lost == 0 ? "no packet lost" : "worst cable " + to_string(worst->second.loss());
}

}  // namespace

std::optional<std::string> key_figure(const RunReport& report, const std::vector<std::string>& checks) {
  const auto has = [&](std::string_view check) { return std::ranges::count(checks, check) > 0; };
  if (has("gpu.gemm")) return slowest_gpu(report.figures);
  if (has("rdma.bandwidth")) return slowest_port(report.figures);
  if (has("collective.results")) return largest_all_reduce(report.figures);
  if (has("link.ber")) return worst_bit_error_rate(report.figures, BerBasis::before_fec);
  if (has(kBitErrorCheck)) return worst_bit_error_rate(report.figures, BerBasis::tested);
  return has("fabric.loss") ? packets_lost(report.figures) : std::nullopt;
}

}  // namespace starctl
