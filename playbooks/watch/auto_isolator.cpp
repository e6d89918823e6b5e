// Uses the same guards and journal as `isolate`. Most parts get a full reading of the fabric and their own sweep. An
// Ethernet uplink that the LossMonitor has just located takes a fast path instead. The monitor's repeated probes are
// the proof of the loss. Only the cable's two switches are read again, over open shells. The state of all other devices
// comes from the last TelemetrySample.
#include "playbooks/watch/auto_isolator.h"

#include "playbooks/isolation/probe_evidence.h"

namespace starctl {
namespace {

constexpr Millis kHealJournalTimeout{2000};
constexpr std::ptrdiff_t kMinSpareUplinks = 3;

// Whether every switch keeps enough uplinks to stay connected even if more cables have failed since the sample.
bool has_spare_uplinks(const Inventory& inventory, const std::vector<bool>& up, CableId leaving) {
  std::map<DeviceId, std::ptrdiff_t> uplinks;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    const CableId cable = cable_of(port);
    if (inventory[cable].plane == inventory[leaving].plane && inventory.is_uplink(cable) &&
        !inventory.touches_planned_device(cable) && inventory.owner(port).role <= inventory.owner(peer_of(port)).role)
      uplinks[inventory.device_at(port)] += up[index_of(cable)] && cable != leaving ? 1 : 0;
  }
  return std::ranges::all_of(uplinks, [](const auto& each) { return each.second >= kMinSpareUplinks; });
}

}  // namespace

ChangeReport AutoIsolator::heal(const IsolationRequest& request, std::vector<Culprit> culprits,
                                const TelemetrySample& sample) {
  culprits_ = std::move(culprits);
  return change(request.target, sample, [&](Isolator& isolator) { return isolator.isolate(request); });
}

ChangeReport AutoIsolator::isolate_again(const std::string& target, const TelemetrySample& sample) {
  probes_.drop_monitor();  // its paths were traced before the port came back
  return change(target, sample, [&](Isolator& isolator) { return isolator.isolate_again(target); });
}

ChangeReport AutoIsolator::change(const std::string& target, const TelemetrySample& sample,
                                  const std::function<Result<ChangeReport>(Isolator&)>& work) {
  sample_ = &sample;
  const auto failed = [&](const Error& why) {
    return ChangeReport{PartKind::link, target, ChangeEnd::failed,
                        fmt::format("{} was not isolated: {}.", target, why.message)};
  };
  std::optional<Journal> journal;
  auto history = options_.applies ? std::vector<Isolation>() : Journal::peek(options_.run.state_dir, plan_.name);
  if (!history) return failed(history.error());
  if (options_.applies) {
    auto opened = Journal::open(options_.run.state_dir, plan_.name, kHealJournalTimeout);
    if (!opened) return failed(opened.error());
    if (!opened->unfinished().empty()) return failed({"a bit error test has left ports in test mode"});
    journal = std::move(*opened);
  }
  ActionRunner actions(probes_.session.fleet, plan_);
  Isolator isolator(plan_, actions, *this, journal ? &*journal : nullptr, std::move(*history));
  isolator.settle();
  const auto report = work(isolator);
  watch_.reset();
  // Routes move when a port is shut, even if it is then brought back.
  if (report && (report->end == ChangeEnd::reversed || report->end == ChangeEnd::failed)) probes_.drop_monitor();
  return report ? *report : failed(report.error());
}

Result<LiveState> AutoIsolator::read_state(const Part& part) {
  const auto* cable = std::get_if<CableId>(&part);
  routes_.reset();
  const bool is_fast_path = cable != nullptr && probes_.has_just_located() &&
                            plan_.plane_of(ends_of(*cable)[0]).transport != Transport::infiniband &&
                            Clock::now() - sample_->taken < max_sample_age_ &&
                            has_spare_uplinks(plan_, sample_->live.up, *cable);
  Session& session = probes_.session;
  if (!is_fast_path) {
    // Reading the fabric discards a session's traced flows. The probe session still needs them, so use a new session.
    Session own(session.plan, session.fleet.pool().options(), options_.run.node_names);
    return read_live_state(own, part);
  }
  const std::array switches = {plan_.device_at(ends_of(*cable)[0]), plan_.device_at(ends_of(*cable)[1])};
  for (const DeviceId id : switches) {
    if (plan_[id].has_login()) session.fleet.read_switch(id, ReadKind::login);
  }
  // Routes can leave an uplink without any loss, so the remaining uplinks are traced again while the switches are read.
  routes_ = read_routes(probes_.sweep_scope(), session.facts);
  if (probes_.monitor()->have_moved(flows_over_other_uplinks(plan_, session.facts, *routes_, *cable))) routes_.reset();
  if (!session.fleet.wait("reading the switches")) return Error{"it was interrupted"};
  LiveState live = sample_->live;
  for (const DeviceId id : switches) {
    if (const auto& lost = session.facts[id].lost)
      return Error{fmt::format("{} cannot be read: {}", plan_[id].name, lost->message)};
    for (const PortId port : plan_.ports_of(id)) {
      const Interface* interface = find_interface(plan_, port, session.facts[id]);
      if (interface != nullptr && interface->state != LinkState::up) live.up[index_of(cable_of(port))] = false;
    }
  }
  live.up[index_of(*cable)] = true;  // probes have just crossed it, whatever the sample says
  return live;
}

Symptoms AutoIsolator::probe_before(const Part& part) {
  if (!routes_) {
    Symptoms symptoms = sweep_for_symptoms(probes_, *sample_);
    watch_.emplace(prepare_outage_watch(probes_, part));
    return symptoms;
  }
  Symptoms symptoms{culprits_};
  add_probe_evidence(probes_.sweep_scope(), probes_.session.facts, *routes_, symptoms);
  watch_.emplace(probes_.sweep_scope(), probes_.session.facts, *routes_, probes_.prober(), part);
  return symptoms;
}

Symptoms AutoIsolator::probe_after(const Part& /*part*/) {
  watch_.reset();
  return sweep_for_symptoms(probes_, *sample_);
}

}  // namespace starctl
