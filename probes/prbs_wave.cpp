#include "probes/prbs_wave.h"

#include <algorithm>

#include "devices/fleet/device_commands.h"
#include "devices/nvidia/mlxlink.h"

namespace starctl {
namespace {

constexpr int kMaxLockPolls = 5;
constexpr std::string_view kPrintClock = "date '+clock %s%6N'";
constexpr Millis kLockPollInterval{1000};

class PrbsWave {
 public:
  PrbsWave(Fleet& fleet, const Inventory& inventory, const std::map<PortId, PrbsCommands>& commands)
      : fleet_(fleet), inventory_(inventory), commands_(commands) {}

  std::map<PortId, PrbsCapture> captures;

  // A cable is tested only if both of its ends can be.
  void give_up(PortId port, const Error& why) {
    captures.at(port).error = why;
    auto& other = captures.at(peer_of(port)).error;
    if (!other) other = {"the other end did not stay in the test", why.remedy};
  }

  void count_for(Millis time) {
    step(&PrbsCommands::tune, "tuning");
    for (int poll = 0; poll < kMaxLockPolls; ++poll) {
      step(&PrbsCommands::read, "waiting for PRBS lock");
      if (std::ranges::all_of(captures,
                              [](const auto& entry) { return entry.second.error || is_locked(entry.second); }))
        break;
      fleet_.pause(kLockPollInterval, "waiting for PRBS lock");
    }
    step(&PrbsCommands::clear, "clearing");
    const auto cleared = Clock::now();
    if (std::ranges::any_of(captures, [](const auto& entry) { return !entry.second.error; }))
      fleet_.pause(time, "sending PRBS31");
    const auto counted_for = std::chrono::duration_cast<Micros>(Clock::now() - cleared);
    step(&PrbsCommands::read, "reading");
    for (auto& [port, capture] : captures) capture.counted_for = std::max(counted_for, counted_by_own_clock(port));
  }

 private:
  // A device handles its ports one after another, so each port counts for longer than the pause.
  Micros counted_by_own_clock(PortId port) const {
    return cleared_at_.contains(port) && read_at_.contains(port) ? read_at_.at(port) - cleared_at_.at(port) : Micros{};
  }

  // The clock is read after clearing and before reading, so that the counting time is never overstated.
  std::string with_clock(const PrbsCommands& own, std::string PrbsCommands::*which) const {
    if (!inventory_[own.runner].has_shell()) return own.*which;
    if (which == &PrbsCommands::clear) return fmt::format("{{ {}\n}} >/dev/null && {}", own.clear, kPrintClock);
    return which == &PrbsCommands::read ? fmt::format("{}; {}", kPrintClock, own.read) : own.*which;
  }

  // Stores the time from the leading "clock" line in `into`, and returns the output without that line.
  static std::string take_clock(const std::string& output, PortId port, std::map<PortId, Micros>& into) {
    if (!output.starts_with("clock ")) return output;
    const std::size_t end = std::min(output.find('\n'), output.size());
    // A `date` without %N prints only seconds, which is ignored.
    if (const auto micros = parse_number<std::int64_t>(output.substr(6, end - 6)); micros > 1'000'000'000'000'000)
      into[port] = Micros(micros.value_or(0));
    return output.substr(end);
  }

  static bool is_locked(const PrbsCapture& capture) {
    const auto lanes = read_prbs_output(capture.output);
    return !lanes || std::ranges::all_of(*lanes, [](const LaneCount& lane) { return lane.locked; });
  }

  void step(std::string PrbsCommands::*which, const std::string& what) {
    std::vector<PortId> ports;
    std::vector<DeviceCommand> lines;
    for (auto& [port, capture] : captures) {
      const PrbsCommands& own = commands_.at(port);
      if (fleet_.is_interrupted() && !capture.error) capture.error = {"the test was interrupted", "Run again."};
      if (capture.error || (own.*which).empty()) continue;
      ports.push_back(port);
      lines.push_back({own.runner, with_clock(own, which)});
    }
    const auto outputs = run_as_root(fleet_, inventory_, lines, what);
    for (std::size_t i = 0; i < ports.size(); ++i) {
      if (outputs[i])
        captures.at(ports[i]).output =
            take_clock(*outputs[i], ports[i], which == &PrbsCommands::clear ? cleared_at_ : read_at_);
      if (!outputs[i]) give_up(ports[i], outputs[i].error());
    }
  }

  Fleet& fleet_;
  const Inventory& inventory_;
  const std::map<PortId, PrbsCommands>& commands_;
  std::map<PortId, Micros> cleared_at_;
  std::map<PortId, Micros> read_at_;
};

}  // namespace

Result<std::map<PortId, PrbsCapture>> run_prbs_wave(Fleet& fleet, const Inventory& inventory, Executor& executor,
                                                    const std::vector<CableId>& cables,
                                                    const std::map<PortId, PrbsCommands>& commands, Millis time) {
  PrbsWave wave(fleet, inventory, commands);
  std::vector<PortId> ports;
  std::vector<Change> changes;
  for (const CableId cable : cables) {
    for (const PortId end : ends_of(cable)) {
      const PrbsCommands& own = commands.at(end);
      ports.push_back(end);
      changes.push_back({"prbs", inventory.target_of(end), inventory[own.runner].name, own.start, own.stop});
      wave.captures[end] = {name_port(inventory, end)};
    }
  }
  const auto started = executor.apply(std::move(changes));
  if (!started) return started.error();
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (!(*started)[i]) wave.give_up(ports[i], (*started)[i].error());
  }
  wave.count_for(time);
  const auto remaining = executor.undo_all();
  for (auto& [port, capture] : wave.captures) {
    if (const auto stuck = remaining.find(inventory.target_of(port)); stuck != remaining.end())
      capture.not_restored = stuck->second;
  }
  return std::move(wave.captures);
}

}  // namespace starctl
