#include <algorithm>
#include <map>
#include <set>

#include "checks/load/late_ranks.h"
#include "checks/load/loaded.h"

namespace starctl::checks {
namespace {

struct Cell {
  PortId from{};
  PortId to{};
  Nanos time{};  // to send one chunk; the better time, if it was timed twice
  bool is_slow = false;
  bool is_confirmed = false;  // it was timed again while all other ranks were idle
};

// The delay matrix of one rail in one run. A row is what a port sends, and a column is what it receives.
class RailMatrix {
 public:
  RailMatrix(const CollectivesView& cluster, const CollectiveRun& run, std::size_t rail,
             const std::map<DeviceId, Lateness>& lateness)
      : inventory_(cluster.inventory), lateness_(lateness) {
    std::vector<Nanos> times;
    const auto is_late = [&](DeviceId host) { return lateness.contains(host) && lateness.at(host).is_late; };
    for (const Member& member : run.members) {
      if (!member.report) continue;
      for (const DelayCell& cell : member.report->cells) {
        if (is_late(member.host) || is_late(run.members[cell.from].host)) continue;
        if (inventory_.planned_speed(cable_of(member.rails[cell.rail])) ==
            inventory_.planned_speed(cable_of(member.rails[rail])))
          times.push_back(cell.together);
        if (cell.rail != rail) continue;
        cells_.push_back({run.members[cell.from].rails[rail], member.rails[rail],
                          std::min(cell.alone.value_or(cell.together), cell.together), false, cell.alone.has_value()});
      }
    }
    if (cells_.empty()) return;
    // Use the lower quartile of all rails of this speed: with three ranks, one slow NIC is in four of the six cells.
    std::ranges::sort(times);
    usual_ = times[times.size() / 4];
    const bool is_hardware = run.carrier == DataTransport::verbs && !is_software_port(cluster, cells_.front().from);
    const double noise_factor = is_hardware ? 1.3 : (run.carrier == DataTransport::tcp ? 1.6 : 3);
    limit_ = std::max<Nanos>(std::chrono::ceil<Nanos>(usual_ * noise_factor),
                             usual_ + (is_hardware ? Micros(50) : Micros(1500)));
    for (Cell& cell : cells_) {
      cell.is_slow = cell.time > limit_;
      rows_[cell.from].push_back(&cell);
      columns_[cell.to].push_back(&cell);
    }
  }

  void report(Findings& findings) {
    std::set<PortId> slow;
    for (const auto& [port, row] : rows_) {
      const bool sends_slowly = is_confirmed_slow(row);
      const bool receives_slowly = is_confirmed_slow(columns_[port]);
      if (!sends_slowly && !receives_slowly) continue;
      slow.insert(port);
      const auto& line = sends_slowly ? row : columns_[port];
      if (has_slow_cpu(port)) {
        findings.on(port).error(port_or_cpu_error({port_text(inventory_, port)}));
        continue;
      }
      findings.on(port).fail(
          expected(),
          fmt::format("slow NIC or cable: it {}{}{} all {} slowly, in {} at best", sends_slowly ? "sends to" : "",
                      sends_slowly && receives_slowly ? " and " : "", receives_slowly ? "receives from" : "",
                      counted(line.size(), "peer"), as_time(fastest(line))));
    }
    for (const auto& [port, row] : rows_) {
      if (!slow.contains(port)) report_cells(port, row, slow, findings);
    }
  }

 private:
  using Line = std::vector<const Cell*>;  // a row or a column

  static bool is_all_slow(const Line& line) { return line.size() > 1 && std::ranges::all_of(line, &Cell::is_slow); }
  static bool is_confirmed_slow(const Line& line) {
    return is_all_slow(line) && std::ranges::any_of(line, &Cell::is_confirmed);
  }
  static Nanos fastest(const Line& line) { return std::ranges::min(line, {}, &Cell::time)->time; }

  bool has_slow_cpu(PortId port) const {
    const auto found = lateness_.find(inventory_[port].device);
    return found != lateness_.end() && found->second.has_slow_cpu;
  }

  static Error port_or_cpu_error(const std::vector<std::string>& ports) {
    return {fmt::format("chunks are slow at {}, but the CPU there is slow too: either may be the cause",
                        join(ports, " and ")),
            "Look for what else runs on that host, and test the port with `starctl probe rdma`."};
  }

  std::string expected() const {
    return fmt::format("a chunk within {}, as most take {}", as_time(limit_), as_time(usual_));
  }

  void report_cells(PortId port, const Line& row, const std::set<PortId>& slow, Findings& findings) const {
    std::vector<std::string> confirmed;
    std::set<std::string> slow_cpus;
    bool has_slow_cell = false;
    for (const Cell* cell : row) {
      if (!cell->is_slow || slow.contains(cell->to)) continue;
      has_slow_cell = true;
      if (!cell->is_confirmed) continue;
      if (has_slow_cpu(port) || has_slow_cpu(cell->to))
        slow_cpus.insert(port_text(inventory_, has_slow_cpu(port) ? port : cell->to));
      else
        confirmed.push_back(fmt::format("{} in {}", port_text(inventory_, cell->to), as_time(cell->time)));
    }
    auto subject = findings.on(inventory_[port].device, inventory_[port].name);
    if (!confirmed.empty())
      return std::move(subject).fail(
          expected(),
          fmt::format("slow link: it reaches {}{}", join(confirmed, " and "),
                      row.size() > confirmed.size() && slow_cpus.empty() ? ", and its other peers in time" : ""),
          "The path between them is slow. Run `starctl probe rdma --pattern spines` to find the cable.");
    if (!slow_cpus.empty()) return std::move(subject).error(port_or_cpu_error({slow_cpus.begin(), slow_cpus.end()}));
    if (is_all_slow(row) || is_all_slow(columns_.at(port)))
      return std::move(subject).error(
          {"all that it sends or receives is slow, and was not timed alone", "Test it with `starctl probe rdma`."});
    if (has_slow_cell)
      return std::move(subject).warn(expected(),
                                     "some of its chunks were slow while other flows ran, and were not timed alone",
                                     "Repair the other slow parts, and run again.");
    findings.on(port).pass(
        fmt::format("it sends to {} in about {}", counted(row.size(), "peer"), as_time(fastest(row))));
  }

  const Inventory& inventory_;
  const std::map<DeviceId, Lateness>& lateness_;
  std::vector<Cell> cells_;
  std::map<PortId, Line> rows_;
  std::map<PortId, Line> columns_;
  Nanos usual_{};
  Nanos limit_{};
};

void judge_collective_delays(const CollectivesView& cluster, Findings& findings) {
  if (!cluster.settings.matrix) {
    for (const DeviceId host : cluster.hosts) findings.on(host).skip("the delay matrix is turned off");
    return;
  }
  const auto lateness = lateness_of_hosts(cluster);
  for (const CollectiveRun& run : cluster.facts.load.collectives) {
    for (std::size_t rail = 0; rail < run.members.front().rails.size(); ++rail) {
      if (run.members.size() > 2) RailMatrix(cluster, run, rail, lateness).report(findings);
      for (std::size_t i = 0; run.members.size() <= 2 && i < run.members.size(); ++i)
        findings.on(run.members[i].rails[rail]).skip("the comparison needs at least three ranks");
    }
  }
}

}  // namespace

Check collective_delays() {
  return {{.id = "collective.delays",
           .summary = "no link or NIC slows down the collectives",
           .reads = "The delay matrix: the time to send one chunk from each rank to every other rank, on each rail. "
                    "Slow pairs are timed again on their own.",
           .why = "All ranks wait for the slowest one, so a collective's bandwidth does not show which part is slow.",
           .remedy = "Test the port with `starctl probe rdma`, and check its cable with `starctl probe links`."},
          judge_collective_delays};
}

}  // namespace starctl::checks
