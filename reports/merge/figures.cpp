#include "reports/merge/figures.h"

#include <algorithm>

namespace starctl {
namespace {

Speed speed_of_bits(double a_second) { return {static_cast<std::uint64_t>(std::max(a_second / 1e6, 1.0))}; }

std::optional<FromTo> same_pair(const IdMap& in_newest, std::optional<PortId> from, std::optional<PortId> to) {
  const auto a = from ? in_newest(*from) : std::nullopt;
  const auto b = to ? in_newest(*to) : std::nullopt;
  return a && b ? std::optional(FromTo{*a, *b}) : std::nullopt;
}

// Keeps each pair's best result, because small messages or a shared uplink can be slow on healthy ports.
void add_bandwidths(const JudgedRun& run, const IdMap& in_newest, Figures& figures) {
  std::map<FromTo, Speed> best;
  for (const Transfer& transfer : run.result.measurements.transfers) {
    const TransferRecord& record = transfer.record;
    const auto pair = same_pair(in_newest, transfer.from, transfer.to);
    if (!pair || record.spec.measure != Measure::bandwidth || record.pattern == Pattern::loopback ||
        record.pattern == Pattern::incast)
      continue;
    const double directions = record.spec.both_ways ? 2 : 1;
    best[*pair] =
        std::max(best[*pair], transfer.is_whole() ? speed_of_bits(transfer.bits_per_second() / directions) : Speed{});
  }
  figures.bandwidths.merge(best);
}

std::optional<Speed> line_rate_of(const Inventory& inventory, const CollectiveRow& row) {
  Speed total;
  for (const PortId port : row.first_rails) {
    const auto speed = inventory.planned_speed(cable_of(port));
    if (!speed) return std::nullopt;
    total.megabits += speed->megabits;
  }
  return total.megabits > 0 && row.hosts.size() > 1 ? std::optional(total) : std::nullopt;
}

// For each transport and collective, keeps the group with the most hosts.
void add_curves(const JudgedRun& run, Figures& figures) {
  std::map<std::pair<DataTransport, Collective>, BusCurve> curves;
  for (const CollectiveRow& row : run.result.measurements.collectives) {
    const CollectiveSpec& spec = row.figures.spec;
    BusCurve& curve = curves[{row.carrier, spec.collective}];
    if (row.hosts.size() > curve.hosts)
      curve = {row.carrier, spec.collective, row.hosts.size(), line_rate_of(run.inventory, row)};
    if (row.hosts.size() == curve.hosts)
      curve.points.try_emplace(Bytes{spec.bytes}, speed_of_bits(row.figures.bus_bytes_per_second * 8));
  }
  for (auto& [kind, curve] : curves) {
    const auto same = std::ranges::find_if(
        figures.curves, [key = kind](const BusCurve& each) { return key == std::pair(each.carrier, each.collective); });
    if (same == figures.curves.end()) {
      figures.curves.push_back(std::move(curve));
    } else if (same->hosts < curve.hosts) {
      *same = std::move(curve);
    }
  }
}

}  // namespace

void add_figures(const JudgedRun& run, const IdMap& in_newest, Figures& figures) {
  add_bandwidths(run, in_newest, figures);
  add_curves(run, figures);
  for (BitErrorRate rate : run.result.links.bit_errors) {
    const auto port = in_newest(rate.port);
    if (!port) continue;
    rate.port = *port;
    figures.bit_errors.try_emplace({rate.basis, *port}, rate);
  }
  for (const DelayRow& row : run.result.measurements.delays) {
    if (const auto pair =
            same_pair(in_newest, find_named_port(run.inventory, row.from), find_named_port(run.inventory, row.to)))
      figures.delays.try_emplace(*pair, row.cell.alone.value_or(row.cell.together));
  }
}

}  // namespace starctl
