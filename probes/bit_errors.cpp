#include "probes/bit_errors.h"

#include <algorithm>
#include <map>
#include <utility>

#include "devices/fleet/device_commands.h"
#include "devices/switches/fabric_survey.h"
#include "devices/switches/prbs_tools.h"
#include "isolate/executor.h"
#include "isolate/guards.h"
#include "isolate/waves.h"
#include "probes/prbs_wave.h"

namespace starctl {
namespace {

constexpr Millis kShortestTest{1000};
constexpr Millis kLongestSettling{10'000};
constexpr Millis kBetweenRechecks{250};
// One host sends all commands to InfiniBand switches, in turn. Each takes seconds, and Ctrl-C has to wait for them.
constexpr std::size_t kMaxCablesInBand = 16;

class BitErrorTest {
 public:
  BitErrorTest(Fleet& fleet, const Inventory& inventory, const Scope& scope, const ClusterFacts& facts,
               const BitErrorOptions& options)
      : fleet_(fleet),
        inventory_(inventory),
        scope_(scope),
        facts_(facts),
        options_(options),
        reader_(fleet, inventory, scope, facts),
        view_(view_fabric(inventory, scope, facts, ReadKind::health)),
        up_(inventory.cables().size()) {}

  bool run() {
    for (std::size_t i = 0; i < up_.size(); ++i) {
      up_[i] = view_.is_up(id_at<CableId>(i)) && view_.cabling.states[i] != CableState::wrong;
      if (view_.cabling.states[i] != CableState::left_out) plan_cable(id_at<CableId>(i));
    }
    const auto occupancy = read_occupancy(fleet_, inventory_, devices_touched_by(by_prbs(), true));
    if (!occupancy) return false;
    for (const CableId cable : by_prbs()) {
      if (const auto why = reason_to_keep_up(inventory_, facts_, view_, *occupancy, cable)) fall_back(cable, *why);
    }
    const Waves waves = plan_waves(inventory_, by_prbs(), up_, wave_size());
    for (const CableId cable : waves.never) fall_back(cable, "a switch would be cut off without it");
    for (std::size_t wave = 0; wave < waves.waves.size(); ++wave) {
      for (const CableId cable : waves.waves[wave]) plans_.at(cable).wave = static_cast<std::uint32_t>(wave + 1);
    }
    for (const auto& [cable, plan] : plans_) fleet_.record(plan);
    if (refuses(*occupancy, by_prbs()) || !options_.apply) return true;
    return run_waves() && count_fec();
  }

 private:
  void plan_cable(CableId cable) {
    const auto [a, b] = ends_of(cable);
    BerPlan& plan = plans_[cable] = {name_port(inventory_, a)};
    LinkPort link;
    for (const LinkPort* port : {view_.at(a), view_.at(b)}) {
      if (port != nullptr && port->speed) link.speed = port->speed;
      if (port != nullptr && port->lanes) link.lanes = port->lanes;
      if (port != nullptr && port->fec) link.fec = port->fec;
    }
    if (!up_[index_of(cable)] || !link.speed) {
      plan.why = up_[index_of(cable)] ? "its speed is not known" : "it is down, unread or not cabled as planned";
      return;
    }
    const double lane_rate = lane_bit_rate(*link.speed, lanes_of(link));
    const std::chrono::duration<double> needed(bits_needed(options_.limits.test_ber, options_.limits.confidence) /
                                               lane_rate);
    plan.method = BerMethod::prbs;
    plan.lanes = link.lanes.value_or(0);
    plan.megabits = link.speed->megabits;
    plan.has_fec = link.fec ? link.fec != Fec::none : lane_rate >= 50e9;  // PAM4 lanes always have FEC
    plan.duration = std::max<Micros>(std::chrono::ceil<Millis>(needed), kShortestTest);
    // An unverified cable may lead to a different port, whose change would not be in the journal.
    if (view_.cabling.states[index_of(cable)] == CableState::unverified)
      return fall_back(cable, "it is not known to be cabled as planned");
    for (const PortId end : {a, b}) {
      auto commands = prbs_commands(inventory_, view_, end, *link.speed, lanes_of(link));
      if (!commands) return fall_back(cable, commands.error().message);
      is_in_band_ = is_in_band_ || (view_.in_band_at(end) != nullptr && !inventory_.owner(end).is_host());
      commands_.emplace(end, std::move(*commands));
    }
  }

  std::size_t wave_size() const { return std::min(options_.wave_size, is_in_band_ ? kMaxCablesInBand : SIZE_MAX); }

  // Removes from the wave each cable whose switch does not answer mlxlink.
  void keep_reachable(std::vector<CableId>& wave) {
    std::vector<PortId> ports;
    std::vector<DeviceCommand> trials;
    for (const CableId cable : wave) {
      for (const PortId end : ends_of(cable)) {
        if (commands_.at(end).trial.empty()) continue;
        ports.push_back(end);
        trials.push_back({commands_.at(end).runner, commands_.at(end).trial});
      }
    }
    const auto outputs = run_as_root(fleet_, inventory_, trials, "trying mlxlink");
    for (std::size_t i = 0; i < ports.size(); ++i) {
      if (outputs[i]) continue;
      const CableId cable = cable_of(ports[i]);
      fall_back(cable, fmt::format("mlxlink does not answer for {}: {}", inventory_.target_of(ports[i]),
                                   outputs[i].error().message));
      record_wave(cable, 0);
      std::erase(wave, cable);
    }
  }

  // Stop if a port is stuck in test mode, or over a tenth of the wave (and more than one link) stayed down. Otherwise
  // each further wave would take down half of the remaining links.
  bool left_links_down(const Executor& executor, const std::vector<CableId>& wave) const {
    const auto down = std::ranges::count_if(wave, [&](CableId cable) { return !up_[index_of(cable)]; });
    return executor.unfinished() > 0 || down > std::max<std::ptrdiff_t>(std::ssize(wave) / 10, 1);
  }

  void record_wave(CableId cable, std::uint32_t wave) {
    plans_.at(cable).wave = wave;
    fleet_.record(plans_.at(cable));
  }

  void fall_back(CableId cable, const std::string& why) {
    plans_.at(cable).has_fec = true;  // without FEC there would be no counters to grade it by
    plans_.at(cable).method = BerMethod::fec_counters;
    plans_.at(cable).why = why;
  }

  std::vector<CableId> cables_by(BerMethod method) const {
    std::vector<CableId> cables;
    for (const auto& [cable, plan] : plans_) {
      if (plan.method == method) cables.push_back(cable);
    }
    return cables;
  }
  std::vector<CableId> by_prbs() const { return cables_by(BerMethod::prbs); }

  // Any host of the plane may send across an inter-switch link, even a host outside the selection.
  std::vector<DeviceId> devices_touched_by(const std::vector<CableId>& cables, bool with_senders) const {
    std::set<DeviceId> devices;
    std::set<PlaneId> planes;
    for (const CableId cable : cables) {
      for (const PortId end : ends_of(cable)) devices.insert(inventory_[end].device);
      if (with_senders && inventory_.is_uplink(cable)) planes.insert(inventory_[cable].plane);
    }
    for (const Cable& cable : inventory_.cables()) {
      for (const Port& end : cable.ends) {
        if (planes.contains(cable.plane) && inventory_[end.device].is_host()) devices.insert(end.device);
      }
    }
    return {devices.begin(), devices.end()};
  }

  bool refuses(const Occupancy& occupancy, const std::vector<CableId>& cables) {
    bool refused = false;
    for (const DeviceId id : devices_touched_by(cables, true)) {
      if (!occupancy.busy.contains(id)) continue;
      Error why = occupancy.busy.at(id);
      const bool is_unknown = why.kind != ErrorKind::job_running;
      if (is_unknown && options_.assumed_idle.contains(inventory_[id].name)) continue;
      if (!scope_.has(id)) why.message += "; it is outside the selection, and may send over the uplinks in it";
      if (is_unknown) why.remedy = "Fix that. If you know that the host is idle, name it with --assume-idle.";
      fleet_.record(Refusal{inventory_[id].name, why});
      refused = true;
    }
    return refused;
  }

  Millis longest_of(const std::vector<CableId>& cables) const {
    Micros longest{};
    for (const CableId cable : cables) longest = std::max(longest, plans_.at(cable).duration);
    return std::chrono::ceil<Millis>(longest);
  }

  bool count_fec() {
    const auto cables = cables_by(BerMethod::fec_counters);
    return cables.empty() || !facts_.prbs.refusals.empty() ||
           reader_.sample(devices_touched_by(cables, false), ReadKind::fec, longest_of(cables));
  }

  // Each wave is planned again, because a link of the previous wave may not have come back up.
  std::vector<CableId> take_wave(std::vector<CableId>& left, std::uint32_t number) {
    const Waves next = plan_waves(inventory_, left, up_, wave_size(), 1);
    auto wave = next.waves.empty() ? std::vector<CableId>() : next.waves.front();
    for (const CableId cable : next.never) fall_back(cable, "a switch would be cut off without it");
    for (const CableId cable : wave) record_wave(cable, number);
    for (const CableId cable : next.never) record_wave(cable, 0);
    std::erase_if(left, [&](CableId cable) {
      return plans_.at(cable).method != BerMethod::prbs || std::ranges::binary_search(wave, cable);
    });
    keep_reachable(wave);
    return wave;
  }

  bool run_waves() {
    auto left = by_prbs();
    if (left.empty()) return true;
    const auto refuse = [&](const Error& why) {
      fleet_.record(Refusal{plans_.begin()->second.port.device, why});
      return true;
    };
    auto journal = Journal::open(options_.state_dir, inventory_.name);
    if (!journal) return refuse(journal.error());
    if (!journal->unfinished().empty())
      return refuse({journal->unfinished().front().target + " is still in test mode from an earlier run",
                     "Fix what keeps the port in test mode, and run again. docs/isolation.md says how to forget a "
                     "removed port."});
    Executor executor(fleet_, inventory_, std::move(*journal));
    for (std::uint32_t number = 1; !left.empty(); ++number) {
      const auto wave = take_wave(left, number);
      if (fleet_.is_interrupted()) return false;
      if (wave.empty()) continue;
      const auto occupancy =
          number == 1 ? Occupancy{} : read_occupancy(fleet_, inventory_, devices_touched_by(wave, true));
      if (!occupancy) return false;
      if (refuses(*occupancy, wave)) return true;
      auto captures = run_prbs_wave(fleet_, inventory_, executor, wave, commands_, longest_of(wave));
      if (!captures) return refuse(captures.error());
      const bool went_on = !fleet_.is_interrupted() && await_links(wave, *captures);
      for (const auto& [port, capture] : *captures) fleet_.record(capture);
      if (went_on && !left.empty() && left_links_down(executor, wave))
        return refuse({fmt::format("the test stopped after wave {}, whose links did not all come back", number),
                       "Bring those links up, and test again."});
      if (!went_on || (!left.empty() && inventory_.is_uplink(wave.front()) &&
                       !fleet_.pause(std::min(longest_of(wave), kLongestSettling), "letting routes settle")))
        return false;
    }
    return true;
  }

  bool await_links(std::vector<CableId> down, std::map<PortId, PrbsCapture>& captures) {
    const Millis timeout = fleet_.pool().options().timeout * 2;
    std::erase_if(down, [&](CableId cable) {
      const bool is_stuck = captures.at(ends_of(cable)[0]).not_restored || captures.at(ends_of(cable)[1]).not_restored;
      if (is_stuck) up_[index_of(cable)] = false;
      return is_stuck;
    });
    for (const auto deadline = Clock::now() + timeout; !down.empty() && Clock::now() < deadline;) {
      if (!fleet_.pause(kBetweenRechecks, "waiting for the links") ||
          !reader_.read_devices(devices_touched_by(down, false), ReadKind::recheck) ||
          !reader_.scan_subnets(ReadKind::recheck))
        return false;
      const FabricView now = view_fabric(inventory_, scope_, facts_, ReadKind::recheck);
      std::erase_if(down, [&](CableId cable) { return now.is_up(cable); });
    }
    for (const CableId cable : down) {
      up_[index_of(cable)] = false;
      captures.at(ends_of(cable)[0]).not_restored = {"its link did not come back within " + to_string(timeout),
                                                     "Reseat the cable at both ends."};
    }
    return true;
  }

  Fleet& fleet_;
  const Inventory& inventory_;
  const Scope& scope_;
  const ClusterFacts& facts_;
  const BitErrorOptions& options_;
  PortReader reader_;
  const FabricView view_;
  std::vector<bool> up_;
  bool is_in_band_ = false;
  std::map<CableId, BerPlan> plans_;
  std::map<PortId, PrbsCommands> commands_;
};

}  // namespace

bool test_bit_errors(Fleet& fleet, const Inventory& inventory, const Scope& scope, const ClusterFacts& facts,
                     const BitErrorOptions& options) {
  return BitErrorTest(fleet, inventory, scope, facts, options).run();
}

}  // namespace starctl
