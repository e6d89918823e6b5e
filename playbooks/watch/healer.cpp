#include "playbooks/watch/healer.h"

#include "playbooks/isolation/probe_evidence.h"

namespace starctl {
namespace {

constexpr Millis kPatienceForTheJournal{2000};

constexpr std::ptrdiff_t kUplinksThatOutweighAStaleSample = 3;

// Whether a cable that has died since the sample could not make this one the last way between two leaves.
bool has_ways_to_spare(const Inventory& inventory, const std::vector<bool>& up, CableId leaving) {
  std::map<DeviceId, std::ptrdiff_t> uplinks;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    const CableId cable = cable_of(port);
    if (inventory[cable].plane == inventory[leaving].plane && inventory.is_trunk(cable) &&
        !inventory.touches_planned_device(cable) && inventory.owner(port).role <= inventory.owner(peer_of(port)).role)
      uplinks[inventory.device_at(port)] += up[index_of(cable)] && cable != leaving ? 1 : 0;
  }
  return std::ranges::all_of(uplinks, [](const auto& each) { return each.second >= kUplinksThatOutweighAStaleSample; });
}

}  // namespace

Healer::Healer(Lookout& lookout, const RunOptions& options, bool applies, Millis oldest_sample)
    : lookout_(lookout),
      plan_(lookout.session.plan.inventory),
      state_folder_(options.state_folder),
      node_names_(options.node_names),
      applies_(applies),
      oldest_sample_(oldest_sample) {}

ChangeReport Healer::heal(const IsolationRequest& request, std::vector<Culprit> culprits,
                          const TelemetrySample& sample) {
  culprits_ = std::move(culprits);
  return change(request.target, sample, [&](Isolator& isolator) { return isolator.isolate(request); });
}

ChangeReport Healer::isolate_again(const std::string& target, const TelemetrySample& sample) {
  lookout_.drop_patrol();  // its routes are those from before the port came back
  return change(target, sample, [&](Isolator& isolator) { return isolator.isolate_again(target); });
}

ChangeReport Healer::change(const std::string& target, const TelemetrySample& sample,
                            const std::function<Result<ChangeReport>(Isolator&)>& work) {
  sample_ = &sample;
  const auto failed = [&](const Error& why) {
    return ChangeReport{PartKind::link, target, ChangeEnd::failed,
                        fmt::format("{} was not isolated: {}.", target, why.message)};
  };
  std::optional<Journal> journal;
  auto history = applies_ ? std::vector<Isolation>() : Journal::peek(state_folder_, plan_.name);
  if (!history) return failed(history.error());
  if (applies_) {
    auto opened = Journal::open(state_folder_, plan_.name, kPatienceForTheJournal);
    if (!opened) return failed(opened.error());
    if (!opened->unfinished().empty()) return failed({"a bit error test has left ports in test mode"});
    journal = std::move(*opened);
  }
  Levers levers(lookout_.session.fleet, plan_);
  Isolator isolator(plan_, levers, *this, journal ? &*journal : nullptr, std::move(*history));
  isolator.settle();
  const auto report = work(isolator);
  watch_.reset();
  // Routes move when a port is shut, even if it is then brought back.
  if (report && (report->end == ChangeEnd::reversed || report->end == ChangeEnd::failed)) lookout_.drop_patrol();
  return report ? *report : failed(report.error());
}

Result<LiveState> Healer::look(const Part& part) {
  const auto* cable = std::get_if<CableId>(&part);
  routes_.reset();
  const bool is_quick = cable != nullptr && lookout_.has_just_located() &&
                        plan_.plane_of(ends_of(*cable)[0]).transport != Transport::infiniband &&
                        Clock::now() - sample_->taken < oldest_sample_ &&
                        has_ways_to_spare(plan_, sample_->live.up, *cable);
  Session& session = lookout_.session;
  if (!is_quick) {
    // A look makes a session forget its flows, and those of the lookout must last until the change has been watched.
    Session own(session.plan, session.fleet.pool().options(), node_names_);
    return look_around(own, part);
  }
  const std::array switches = {plan_.device_at(ends_of(*cable)[0]), plan_.device_at(ends_of(*cable)[1])};
  for (const DeviceId id : switches) {
    if (plan_[id].has_login()) session.fleet.read_switch(id, Look::login);
  }
  // A route can leave an uplink without the loss of a packet, so the uplinks that are to remain are traced again. The
  // switches are read meanwhile.
  routes_ = read_routes(lookout_.ground(), session.facts);
  if (lookout_.patrol()->have_moved(flows_over_other_uplinks(plan_, session.facts, *routes_, *cable))) routes_.reset();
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
  // Probes have just crossed it, whatever the sample says.
  live.up[index_of(*cable)] = true;
  return live;
}

Symptoms Healer::probe_before(const Part& part) {
  if (!routes_) {
    Symptoms symptoms = sweep_for_symptoms(lookout_, *sample_);
    watch_.emplace(prepare_outage_watch(lookout_, part));
    return symptoms;
  }
  Symptoms symptoms{culprits_};
  add_probe_evidence(lookout_.ground(), lookout_.session.facts, *routes_, symptoms);
  watch_.emplace(lookout_.ground(), lookout_.session.facts, *routes_, lookout_.prober(), part);
  return symptoms;
}

std::optional<std::string> Healer::watch_for_outage(Millis time) {
  return watch_for(time, watch_ ? &*watch_ : nullptr, lookout_.session.fleet);
}

Symptoms Healer::probe_after(const Part& /*part*/) {
  watch_.reset();
  return sweep_for_symptoms(lookout_, *sample_);
}

Symptoms Healer::test(const Part& /*part*/) { throw std::logic_error("a watch never restores"); }

}  // namespace starctl
