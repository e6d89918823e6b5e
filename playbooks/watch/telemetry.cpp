#include "playbooks/watch/telemetry.h"

#include "core/escape.h"
#include "devices/fleet/port_reader.h"
#include "devices/host/load_capture.h"
#include "devices/switches/fabric_survey.h"
#include "isolate/journal/journal.h"

namespace starctl {
namespace {

constexpr std::size_t kSamplesBetweenAccessChecks = 10;
constexpr std::size_t kMaxQueuedSamples = 3;
constexpr Millis kSubnetSample{1000};

// Takes one TelemetrySample at a time. A Signal's value is a share of its limit: 2 means faulty, and 0 means healthy.
class Sampler {
 public:
  Sampler(const RunPlan& plan, PoolOptions access, const WatchOptions& options)
      : plan_(plan),
        inventory_(plan.inventory),
        options_(options),
        session_(plan, std::move(access), options.run.node_names),
        signals_(plan.inventory) {}

  // Returns null if interrupted.
  std::shared_ptr<TelemetrySample> take() {
    auto sample = std::make_shared<TelemetrySample>();
    PortReader reader(session_.fleet, inventory_, plan_.scope, session_.facts);
    session_.facts.subnets.clear();
    if (!log_in() || !reader.read_devices(plan_.scope.devices(), ReadKind::health) ||
        !reader.scan_subnets(ReadKind::health, kSubnetSample) || !read_hosts(sample->readings) || !read_access())
      return nullptr;
    const FabricView view = view_fabric(inventory_, plan_.scope, session_.facts, ReadKind::health);
    const auto history = Journal::peek(options_.run.state_dir, inventory_.name);
    sample->readings.signals.push_back({AlertKind::journal, percent_encode(inventory_.name), history ? 0.0 : 2.0,
                                        history ? "" : history.error().message});
    signals_.add_ports(view, plan_.scope, history ? isolated_cables(inventory_, *history) : shut_cables(view),
                       sample->readings);
    add_unreachable(view, *sample);
    if (history) add_lapsed(*sample);
    std::vector<CableId> uplinks;
    for (std::size_t i = 0; options_.heals && i < inventory_.cables().size(); ++i) {
      if (inventory_.is_uplink(id_at<CableId>(i))) uplinks.push_back(id_at<CableId>(i));
    }
    sample->live =
        live_state_of(inventory_, session_.facts, view, occupancy_, session_.fleet.pool().options(), uplinks);
    if (options_.heals) session_.add_scheduler({}, false, sample->live);
    ++taken_;
    return sample;
  }

 private:
  bool is_connected(DeviceId id) const { return session_.facts[id].login && !session_.facts[id].lost; }

  bool log_in() {
    if (taken_ == 0) return session_.reread_devices(plan_.scope.hosts(), plan_.scope.switches());
    auto hosts = plan_.scope.hosts();
    auto switches = plan_.scope.switches();
    for (auto* devices : {&hosts, &switches}) std::erase_if(*devices, [&](DeviceId id) { return is_connected(id); });
    if (!session_.fleet.log_in_again(hosts, switches)) return false;
    std::erase_if(hosts, [&](DeviceId host) { return !is_connected(host); });
    return session_.fleet.capture(hosts, [&](DeviceId host) { return capture_plan_of(plan_, host); });
  }

  bool read_hosts(CounterReadings& readings) {
    auto items = load_capture_items(Occasion::incast_start);
    items.resize(1);  // keep only the RDMA counters; the reading of the ports has the pause counters
    std::ranges::move(gpu_sampler_items(), std::back_inserter(items));
    for (const DeviceId host : plan_.scope.hosts()) {
      if (!is_connected(host)) continue;
      session_.fleet.read_host(host, items, [this, host, &readings](Capture capture) {
        if (!is_connected(host)) return;
        SoakFacts gpus;
        for (const Captured& item : capture.items) {
          if (item.name == kSoakSampleItem) add_soak_output(item, gpus);
        }
        signals_.add_gpus(host, gpus, readings);
        signals_.add_rdma(host, read_load_capture({.device = "", .items = std::move(capture.items)}).counters,
                          readings);
      });
    }
    return session_.fleet.wait("reading counters");
  }

  bool read_access() {
    if (!options_.heals || taken_ % kSamplesBetweenAccessChecks != 0) return true;
    const auto occupancy = read_occupancy(session_.fleet, inventory_, plan_.scope.switches());
    if (occupancy) occupancy_ = *occupancy;
    return occupancy.has_value();
  }

  // Used when the journal cannot be read: then any disabled port may be one that starctl has isolated.
  std::set<CableId> shut_cables(const FabricView& view) const {
    std::set<CableId> cables;
    for (std::size_t i = 0; i < inventory_.port_count(); ++i) {
      const LinkPort* port = view.at(id_at<PortId>(i));
      if (port != nullptr && port->state == LinkState::disabled) cables.insert(cable_of(id_at<PortId>(i)));
    }
    return cables;
  }

  void add_lapsed(TelemetrySample& sample) {
    ActionRunner actions(session_.fleet, inventory_);
    const auto states = read_isolation_states(actions, inventory_, options_.run.state_dir, [&](DeviceId id) {
      return is_connected(id) && !sample.unreachable.contains(id);
    });
    sample.lapsed = states.lapsed;
    std::set<std::string> ended = ever_lapsed_;
    for (const auto& [target, why] : states.unread) ended.erase(target);
    for (const LapsedIsolation& each : sample.lapsed) {
      ever_lapsed_.insert(each.target);
      ended.erase(each.target);
      sample.readings.signals.push_back({AlertKind::came_back, each.target, 2, describe(each)});
    }
    for (const auto& target : ended) sample.readings.signals.push_back({AlertKind::came_back, target});
  }

  void add_unreachable(const FabricView& view, TelemetrySample& sample) const {
    for (const DeviceId id : plan_.scope.devices()) {
      if (!inventory_[id].has_login()) continue;
      if (view.survey.unread.contains(id)) sample.unreachable[id] = view.survey.unread.at(id);
      if (const auto& lost = session_.facts[id].lost) sample.unreachable[id] = *lost;
      const bool is_unread = sample.unreachable.contains(id);
      sample.readings.signals.push_back({AlertKind::unreachable, percent_encode(inventory_[id].name),
                                         is_unread ? 2.0 : 0.0, is_unread ? sample.unreachable.at(id).message : ""});
    }
  }

  const RunPlan& plan_;
  const Inventory& inventory_;
  const WatchOptions& options_;
  Session session_;
  CounterSignals signals_;
  Occupancy occupancy_;
  std::set<std::string> ever_lapsed_;  // an alert clears only if it keeps getting readings
  std::size_t taken_ = 0;
};

}  // namespace

std::vector<std::shared_ptr<TelemetrySample>> Telemetry::take() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  return std::exchange(samples_, {});
}

void Telemetry::sample_until(const std::stop_token& stop, const RunPlan& plan, PoolOptions access,
                             const WatchOptions& options) {
  access.interrupted = [stop] { return stop.stop_requested(); };
  try {
    Sampler sampler(plan, std::move(access), options);
    while (const auto sample = sampler.take()) {
      std::unique_lock lock(mutex_);
      if (samples_.size() == kMaxQueuedSamples) samples_.erase(samples_.begin());
      samples_.push_back(sample);
      if (stopped_.wait_for(lock, stop, options.sample, [&] { return stop.stop_requested(); })) return;
    }
  } catch (const std::exception&) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
  }
}

}  // namespace starctl
