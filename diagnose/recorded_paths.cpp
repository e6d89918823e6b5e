#include "diagnose/recorded_paths.h"

#include <algorithm>

namespace starctl {

namespace {

// This limits memory. Beyond it, a flow without a path is evidence only about its two host cables.
constexpr std::size_t kMostGuessedCrossings = 20'000'000;

}  // namespace

RecordedPaths::RecordedPaths(const Inventory& inventory, std::size_t readers)
    : inventory_(inventory), most_guessed_crossings_(kMostGuessedCrossings / readers) {
  topologies_.reserve(inventory.planes().size());
  for (std::size_t plane = 0; plane < inventory.planes().size(); ++plane)
    topologies_.emplace_back(inventory, id_at<PlaneId>(plane));
}

std::optional<Path> RecordedPaths::unknown_path(const Topology& topology, const ProbeRow& row, std::size_t hops) {
  if (hops < 2) return fit_path(topology, row.from, row.to, std::vector<Hop>(hops));
  if (guessed_crossings_ > most_guessed_crossings_)
    return Path{{{row.to}, {peer_of(row.from)}}, static_cast<int>(hops + 1)};
  const auto [known, is_new] =
      between_leaves_.try_emplace({topology.far_device(row.from), topology.far_device(row.to)});
  if (is_new) known->second = fit_path(topology, row.from, row.to, std::vector<Hop>(hops));
  std::optional<Path> path = known->second;
  if (!path) return path;
  path->crossings.front() = {row.to};
  path->crossings.back() = {peer_of(row.from)};
  guessed_crossings_ += path->crossings.size() * (is_new ? 4 : 1);
  return path;
}

void RecordedPaths::note_contradiction(const Topology& topology, const ProbeRow& row) {
  auto hops = row.hops;
  // A flow that never arrived may have stopped anywhere.
  if (row.packets.lost == row.packets.sent) hops.emplace_back();
  if (const auto wrong = find_miswiring(topology, row.from, row.to, hops)) {
    note_miswiring(*wrong, miswirings);
    return;
  }
  for (std::size_t i = 1; i < hops.size(); ++i) {
    if (!hops[i].device || !hops[i - 1].device || topology.distance(*hops[i - 1].device, *hops[i].device) == 1)
      continue;
    off_plan.try_emplace({*hops[i].device, "", hops[i - 1].device}, row.line);
    return;
  }
  off_plan.try_emplace({inventory_.device_at(row.from)}, row.line);
}

const Path* RecordedPaths::path_of(const ProbeRow& row) {
  const PlaneId plane = topologies_.size() == 1 ? PlaneId{} : inventory_[cable_of(row.from)].plane;
  const Topology& topology = topologies_[index_of(plane)];
  if (row.unplanned_port) {
    const auto& [place, port] = *row.unplanned_port;
    off_plan.try_emplace(
        {*row.hops[place].device, port, place == 0 ? inventory_.device_at(row.from) : row.hops[place - 1].device},
        row.line);
    return nullptr;
  }
  const bool is_traced = !inventory_[plane].is_adaptive() &&
                         std::ranges::any_of(row.hops, [](const Hop& hop) { return hop.device.has_value(); });
  auto path = is_traced ? fit_path(topology, row.from, row.to, row.hops) : std::nullopt;
  const auto planned = path ? std::nullopt : topology.switches_between(row.from, row.to);
  if (planned && !is_traced) path = unknown_path(topology, row, static_cast<std::size_t>(*planned));
  // A trace ends early where the flow does, or where switches bridge.
  if (is_traced && planned > std::ssize(row.hops)) {
    auto hops = row.hops;
    hops.resize(static_cast<std::size_t>(*planned));
    path = fit_path(topology, row.from, row.to, hops);
  }
  if (path) return &paths_.emplace_back(std::move(*path));
  note_contradiction(topology, row);
  return nullptr;
}

}  // namespace starctl
