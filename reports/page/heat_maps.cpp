#include <algorithm>
#include <set>

#include "core/text.h"
#include "reports/page/pictures.h"

namespace starctl {
namespace {

constexpr std::size_t kMostHeatColumns = 64;
constexpr std::size_t kMostRailsDrawn = 32;
constexpr double kHeatMargin = 110;
constexpr double kSlowShare = 0.8;  // of the median

struct HeatCell {
  std::optional<double> value{};  // 0 for a failure
  Status status = Status::skip;
  std::optional<double> typical{};  // what to compare it with, in place of the median of all cells
};

enum class HeatUnit : std::uint8_t { bit_rate, time, teraflops };

struct HeatMap {
  const DeviceGroups& hosts;         // the columns
  std::vector<std::string> rails{};  // the rows; if empty, the rows are the hosts too
  std::map<std::pair<std::size_t, std::size_t>, HeatCell> cells{};
  HeatUnit unit = HeatUnit::bit_rate;

  bool is_time() const { return unit == HeatUnit::time; }  // if so, higher is worse

  void add(std::size_t row, std::size_t column, double value) {
    auto& worst = cells[{row, column}].value;
    worst = is_time() ? std::max(worst.value_or(value), value) : std::min(worst.value_or(value), value);
  }
  std::string text_of(double value) const {
    if (unit == HeatUnit::teraflops) return decimal(value / 1e12, 0);
    return is_time() ? as_time(Nanos(static_cast<Nanos::rep>(value))) : as_bit_rate(value);
  }
};

double median_value(const HeatMap& map) {
  std::vector<double> values;
  for (const auto& [place, cell] : map.cells) {
    if (cell.value > 0.0) values.push_back(*cell.value);
  }
  std::sort(values.begin(), values.end());
  return values.empty() ? 0 : values[values.size() / 2];
}

// A host that has lost a GPU leaves a gap in that GPU's row, if its other addresses are those of a complete host.
std::map<std::size_t, GpuSpeed> gpus_by_row(const std::vector<GpuSpeed>& gpus, const std::vector<GpuSpeed>& complete) {
  const auto place_of = [&](const GpuSpeed& gpu) {
    return std::ranges::find(complete, gpu.address, &GpuSpeed::address);
  };
  const bool is_alike = std::ranges::all_of(gpus, [&](const GpuSpeed& gpu) { return place_of(gpu) != complete.end(); });
  std::map<std::size_t, GpuSpeed> rows;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    const std::size_t row = is_alike ? static_cast<std::size_t>(place_of(gpus[i]) - complete.begin()) : i;
    if (row < kMostRailsDrawn) rows.emplace(row, gpus[i]);
  }
  return rows;
}

Html heat_cell(const HeatMap& map, const HeatCell& cell, double median, double side) {
  const double value = cell.value.value_or(0);
  const double share = value <= 0 ? 0 : std::min(map.is_time() ? median / value : value / median, 1.0);
  std::string sign(cell.status >= Status::warn || !cell.value ? sign_of(cell.status) : "");
  if (cell.value && sign.empty() && share < kSlowShare) sign = value > 0 ? "▼" : "✕";
  // The hue goes from blue at the median to red at 25% slower. Worse cells are also darker, for black-and-white print.
  const Html fill = cell.value ? html(R"css( style="fill:hsl({},70%,{}%)")css",
                                      205 - 190 * std::min((1 - share) * 4, 1.0), 88 - 38 * (1 - share))
                               : Html{};
  const bool has_number = value > 0 && side >= 40;  // a smaller cell has no room for text
  const std::string number = has_number ? map.text_of(value) : "";
  return html(R"(<rect width="{0}" height="{0}"{1}/>)", side - 1, fill) +
         (sign.empty() ? Html{}
                       : html(R"(<text x="{}" y="{}">{}</text>)", side / 2, has_number ? 13.0 : side / 2 + 3.5, sign)) +
         (has_number ? html(R"(<text class="figure" x="{}" y="{}">{}</text>)", side / 2, side / 2 + 6, number)
                     : Html{});
}

Html heat_svg(const HeatMap& map) {
  const double median = median_value(map);
  const double side = std::min(820.0 / static_cast<double>(map.hosts.size()), 52.0);
  const std::size_t rows = map.rails.empty() ? map.hosts.size() : map.rails.size();
  Html drawn;
  for (std::size_t i = 0; i < rows; ++i)
    drawn += html(R"(<text class="label end" x="{}" y="{}">{}</text>)", kHeatMargin - 5,
                  (static_cast<double>(i) + 0.5) * side + 3,
                  shortened(map.rails.empty() ? map.hosts.first_name(i) : map.rails[i], 16));
  const double bottom = static_cast<double>(rows) * side;
  for (std::size_t i = 0; i < map.hosts.size(); i += side < 16 ? 2 : 1)
    drawn +=
        html(R"svg(<text class="label" transform="translate({} {}) rotate(45)">{}</text>)svg",
             kHeatMargin + (static_cast<double>(i) + 0.4) * side, bottom + 10, shortened(map.hosts.first_name(i), 16));
  for (const auto& [place, cell] : map.cells) {
    drawn +=
        html(R"svg(<g class="node {}" transform="translate({} {})"><title>{}, {}: {}</title>{}</g>)svg",
             name_of(cell.status), kHeatMargin + static_cast<double>(place.second) * side,
             static_cast<double>(place.first) * side,
             map.rails.empty() ? map.hosts.name(place.first) : map.rails[place.first], map.hosts.name(place.second),
             cell.value ? map.text_of(*cell.value) : std::string(name_of(cell.status)),
             heat_cell(map, cell, cell.typical.value_or(median), side));
  }
  return html(R"(<svg class="heat" viewBox="0 0 990 {}" role="img" aria-label="A heat map">{}</svg>)", bottom + 70,
              drawn);
}

std::string heat_caption(std::string text, const HeatMap& map) {
  if (const double median = median_value(map); median > 0)
    text += fmt::format(" The median is {}. Darker is worse, and ▼ marks at least 20% slower.", map.text_of(median));
  if (map.hosts.each() > 1)
    text += fmt::format(" Each cell shows the worst of {} neighbouring hosts.", map.hosts.each());
  return text;
}

template <class Value>
Html pair_figure(const RunReport& report, std::string_view title, const std::map<FromTo, Value>& values,
                 std::string_view what) {
  const Inventory& plan = report.inventory;
  std::set<DeviceId> measured;
  for (const auto& [pair, value] : values) measured.insert({plan.device_at(pair.first), plan.device_at(pair.second)});
  if (measured.empty()) return {};
  const DeviceGroups hosts(plan, {measured.begin(), measured.end()}, kMostHeatColumns);
  HeatMap map{.hosts = hosts, .unit = std::is_same_v<Value, Nanos> ? HeatUnit::time : HeatUnit::bit_rate};
  const Overloaded number{[](Speed speed) { return speed.bits_a_second(); },
                          [](Nanos time) { return static_cast<double>(time.count()); }};
  for (const auto& [pair, value] : values)
    map.add(hosts.of(plan.device_at(pair.first)).value_or(0), hosts.of(plan.device_at(pair.second)).value_or(0),
            number(value));
  return html_figure(title, heat_svg(map), heat_caption(std::string(what), map));
}

}  // namespace

Html rails_picture(const RunReport& report, const PartHealth& health) {
  const Inventory& plan = report.inventory;
  std::array<std::map<PortId, Speed>, 2> best;  // sending, and receiving
  for (const auto& [pair, speed] : report.figures.bandwidths) {
    best[0][pair.first] = std::max(best[0][pair.first], speed);
    best[1][pair.second] = std::max(best[1][pair.second], speed);
  }
  const auto all_hosts = devices_in_role(plan, Role::host);
  const DeviceGroups hosts(plan, all_hosts, kMostHeatColumns);
  HeatMap map{.hosts = hosts, .rails = {"whole host"}};
  bool is_cut = false;
  for (const DeviceId host : all_hosts) {
    Status& of_host = map.cells[{0, hosts.of(host).value_or(0)}].status;
    of_host = worse_of(of_host, health[host]);
    for (const PortId port : plan.ports_of(host)) {
      const auto row = static_cast<std::size_t>(std::ranges::find(map.rails, plan[port].name) - map.rails.begin());
      is_cut = is_cut || row > kMostRailsDrawn;
      if (row > kMostRailsDrawn) continue;
      if (row == map.rails.size()) map.rails.push_back(plan[port].name);
      const std::size_t column = hosts.of(host).value_or(0);
      Status& status = map.cells[{row, column}].status;
      status = worse_of(status, health[cable_of(port)]);
      for (const auto& direction : best) {
        if (direction.contains(port)) map.add(row, column, direction.at(port).bits_a_second());
      }
    }
  }
  if (map.rails.size() == 1) return {};
  std::string caption =
      best[0].empty() ? "The status of each host and port. No RDMA bandwidth was measured."
                      : "The status of each host and port, and the port's best RDMA bandwidth in its slower direction.";
  if (is_cut) caption += fmt::format(" Only the first {} port names are drawn.", kMostRailsDrawn);
  return html_figure("Hosts by rail", heat_svg(map), heat_caption(caption, map));
}

Html gpus_picture(const RunReport& report) {
  const Inventory& plan = report.inventory;
  if (report.figures.gpus.empty()) return {};
  std::map<std::pair<std::string_view, std::string_view>, Status> statuses;
  for (const Finding& finding : report.findings) {
    if (finding.status < Status::warn) continue;
    Status& status = statuses.try_emplace({finding.device, finding.component}, finding.status).first->second;
    status = worse_of(status, finding.status);
  }
  std::vector<DeviceId> measured;
  for (const auto& [host, gpus] : report.figures.gpus) measured.push_back(host);
  const DeviceGroups hosts(plan, measured, kMostHeatColumns);
  HeatMap map{.hosts = hosts, .unit = HeatUnit::teraflops};
  const auto fullest =
      std::ranges::max_element(report.figures.gpus, {}, [](const auto& host) { return host.second.size(); });
  for (std::size_t row = 0; row < std::min(fullest->second.size(), kMostRailsDrawn); ++row)
    map.rails.push_back(fmt::format("GPU {}", row));
  for (const auto& [host, gpus] : report.figures.gpus) {
    for (const auto& [row, gpu] : gpus_by_row(gpus, fullest->second)) {
      HeatCell& cell = map.cells[{row, hosts.of(host).value_or(0)}];
      const auto found = statuses.find({plan[host].name, gpu.address});
      if (found != statuses.end()) cell.status = worse_of(cell.status, found->second);
      if (!gpu.rate) continue;
      cell.status = worse_of(cell.status, Status::pass);
      const double typical = gpu.typical.value_or(*gpu.rate);
      if (cell.value && *cell.value / *cell.typical <= *gpu.rate / typical) continue;
      cell.value = gpu.rate;
      cell.typical = typical;
    }
  }
  return html_figure(
      "Hosts by GPU", heat_svg(map),
      heat_caption("Each GPU's status, and its speed of bf16 multiplication in TFLOP/s. Its colour compares "
                   "it with the GPUs of its own model.",
                   map) +
          fmt::format(" {}", kLimitOfGpuTests));
}

Html pairs_picture(const RunReport& report) {
  return pair_figure(report, "Bandwidth between pairs", report.figures.bandwidths,
                     "RDMA bandwidth from the row's host to the column's host, on their slowest rail. Blank means not "
                     "measured, and ✕ means failed.");
}

Html delays_picture(const RunReport& report) {
  return pair_figure(report, "Delay matrix", report.figures.delays,
                     "The time to send one block from the row's host to the column's host, on their slowest rail. One "
                     "dark cell points to a link. A dark row or column points to a NIC.");
}

}  // namespace starctl
