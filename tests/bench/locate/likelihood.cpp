#include "tests/bench/locate/likelihood.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"

namespace starctl {
namespace {

constexpr std::size_t kMostBadCablesOfASwitch = 4;

struct Packets {
  double sent = 0;
  double lost = 0;

  void add(const Packets& more) {
    sent += more.sent;
    lost += more.lost;
  }
  // At the rate of loss that fits best.
  double log_likelihood() const {
    const auto term = [&](double count) { return count > 0 ? count * std::log(count / sent) : 0; };
    return term(lost) + term(sent - lost);
  }
};

// Hypotheses are numbered: the ports where packets arrive, then the cables, then the devices.
struct Hypotheses {
  const Inventory& inventory;

  std::size_t of(CableId cable) const { return inventory.port_count() + index_of(cable); }
  std::size_t of(DeviceId device) const {
    return inventory.port_count() + inventory.cables().size() + index_of(device);
  }
  std::size_t count() const { return of(DeviceId{}) + inventory.devices().size(); }
  Part part_at(std::size_t number) const {
    if (number < of(CableId{})) return cable_of(id_at<PortId>(number));
    if (number < of(DeviceId{})) return id_at<CableId>(number - of(CableId{}));
    return id_at<DeviceId>(number - of(DeviceId{}));
  }
};

struct ProbeRow {
  Packets packets;
  std::vector<std::size_t> crossed{};  // hypotheses, in order

  bool crosses(std::size_t hypothesis) const { return std::binary_search(crossed.begin(), crossed.end(), hypothesis); }
};

std::optional<PortId> port_called(const Inventory& inventory, std::string_view device, std::string_view port) {
  const auto id = inventory.find_device(std::string(device));
  return id ? inventory.find_port(*id, std::string(port)) : std::nullopt;
}

// Where a hop names no port, the plan does if it has just one cable from the hop before.
std::optional<PortId> only_arrival(const Inventory& inventory, DeviceId from, DeviceId to) {
  std::optional<PortId> found;
  for (const PortId port : inventory.ports_of(to)) {
    if (inventory.device_at(peer_of(port)) != from) continue;
    if (found) return std::nullopt;
    found = port;
  }
  return found;
}

// The columns are src,src_port,dst,dst_port,flow,bytes,sent,lost,rtt_us,path.
ProbeRow probe_row_in(const Hypotheses& hypotheses, std::string_view line) {
  const Inventory& inventory = hypotheses.inventory;
  const auto cells = split(line, ',');
  const auto source = port_called(inventory, cells.at(0), cells.at(1));
  const auto destination = port_called(inventory, cells.at(2), cells.at(3));
  if (!source || !destination) throw std::invalid_argument(fmt::format("the plan lacks a port of: {}", line));
  const auto count = [&](std::size_t column) {
    return static_cast<double>(parse_number<std::uint32_t>(cells.at(column)).value_or(0));
  };
  ProbeRow row{{count(6), count(7)}};
  const auto arrive = [&](PortId port) {
    row.crossed.insert(row.crossed.end(), {index_of(port), hypotheses.of(cable_of(port))});
  };
  const DeviceId first = inventory.device_at(peer_of(*source));
  const DeviceId last = inventory.device_at(peer_of(*destination));
  arrive(peer_of(*source));
  arrive(*destination);
  row.crossed.insert(row.crossed.end(), {hypotheses.of(first), hypotheses.of(last)});
  const auto hops = split_words(cells.at(9));
  std::optional<DeviceId> before = first;
  for (std::size_t i = 1; i < hops.size(); ++i) {
    const auto names = split(hops[i], ':');
    const auto device = i + 1 == hops.size() ? last : inventory.find_device(std::string(names.front()));
    auto port = names.size() > 1 ? port_called(inventory, names[0], names[1]) : std::nullopt;
    if (!port && before && device) port = only_arrival(inventory, *before, *device);
    if (port) arrive(*port);
    if (device) row.crossed.push_back(hypotheses.of(*device));
    before = device;
  }
  std::sort(row.crossed.begin(), row.crossed.end());
  row.crossed.erase(std::unique(row.crossed.begin(), row.crossed.end()), row.crossed.end());
  return row;
}

double gain_of(const Packets& across, const Packets& all) {
  const Packets rest{all.sent - across.sent, all.lost - across.lost};
  if (across.lost * rest.sent <= rest.lost * across.sent) return 0;
  return across.log_likelihood() + rest.log_likelihood() - all.log_likelihood();
}

struct Totals {
  Packets all;
  std::vector<Packets> across;  // by hypothesis
};

Totals totals_of(const Hypotheses& hypotheses, const std::vector<ProbeRow>& rows) {
  Totals totals{{}, std::vector<Packets>(hypotheses.count())};
  for (const ProbeRow& row : rows) {
    totals.all.add(row.packets);
    for (const std::size_t hypothesis : row.crossed) totals.across[hypothesis].add(row.packets);
  }
  return totals;
}

// A switch pools the losses of its bad cables, and so beats each of them. It is not named if its rate of loss falls to
// a tenth without its few worst cables.
bool is_only_some_cables(const Hypotheses& hypotheses, const std::vector<ProbeRow>& all_rows, DeviceId device) {
  std::vector<ProbeRow> rows;
  std::copy_if(all_rows.begin(), all_rows.end(), std::back_inserter(rows),
               [&](const ProbeRow& row) { return row.crosses(hypotheses.of(device)); });
  const auto ports = hypotheses.inventory.ports_of(device);
  Totals totals = totals_of(hypotheses, rows);
  const Packets whole = totals.all;
  for (std::size_t count = 1; count <= kMostBadCablesOfASwitch && 2 * count < ports.size(); ++count) {
    const auto gain_at = [&](PortId port) { return gain_of(totals.across[hypotheses.of(cable_of(port))], totals.all); };
    const PortId worst =
        *std::max_element(ports.begin(), ports.end(), [&](PortId a, PortId b) { return gain_at(a) < gain_at(b); });
    std::erase_if(rows, [&](const ProbeRow& row) { return row.crosses(hypotheses.of(cable_of(worst))); });
    totals = totals_of(hypotheses, rows);
    if (10 * totals.all.lost * whole.sent < whole.lost * totals.all.sent) return true;
  }
  return false;
}

}  // namespace

std::vector<LikelyPart> search_likelihood(const Inventory& inventory, std::string_view records, double least_gain) {
  const Hypotheses hypotheses{inventory};
  const auto lines = split_lines(records);
  std::vector<ProbeRow> rows;
  rows.reserve(lines.size());
  for (std::size_t i = 1; i < lines.size(); ++i) {
    if (!lines[i].empty()) rows.push_back(probe_row_in(hypotheses, lines[i]));
  }
  std::vector<LikelyPart> steps;
  while (true) {
    const Totals totals = totals_of(hypotheses, rows);
    std::vector<double> gains(totals.across.size());
    std::transform(totals.across.begin(), totals.across.end(), gains.begin(),
                   [&](const Packets& each) { return gain_of(each, totals.all); });
    const auto likeliest = [&] {
      return static_cast<std::size_t>(std::max_element(gains.begin(), gains.end()) - gains.begin());
    };
    std::size_t best = likeliest();
    while (best >= hypotheses.of(DeviceId{}) && gains[best] > 0 &&
           is_only_some_cables(hypotheses, rows, std::get<DeviceId>(hypotheses.part_at(best)))) {
      gains[best] = 0;
      best = likeliest();
    }
    if (gains[best] <= 0 || gains[best] < least_gain) return steps;
    steps.push_back({hypotheses.part_at(best), gains[best]});
    std::erase_if(rows, [&](const ProbeRow& row) { return row.crosses(best); });
  }
}

std::vector<Part> parts_named(const std::vector<LikelyPart>& steps, double least_gain) {
  std::vector<Part> parts;
  for (const LikelyPart& step : steps) {
    if (step.gain < least_gain) break;
    if (std::find(parts.begin(), parts.end(), step.part) == parts.end()) parts.push_back(step.part);
  }
  return parts;
}

}  // namespace starctl
