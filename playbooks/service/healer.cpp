#include "playbooks/service/healer.h"

namespace starctl {
namespace {

constexpr Millis kPatienceForTheJournal{2000};
constexpr Millis kTimeToReroute{500};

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
  return std::all_of(uplinks.begin(), uplinks.end(),
                     [](const auto& each) { return each.second >= kUplinksThatOutweighAStaleSample; });
}

}  // namespace

Healer::Healer(Lookout& lookout, const RunOptions& options, Progress& progress, bool applies, Millis oldest_sample)
    : ClusterExaminer(lookout.session, {options.probe_port}, progress),
      lookout_(lookout),
      plan_(lookout.session.plan.inventory),
      state_folder_(options.state_folder),
      applies_(applies),
      oldest_sample_(oldest_sample) {}

ChangeReport Healer::heal(const IsolationRequest& request, const TelemetrySample& sample) {
  sample_ = &sample;
  const auto failed = [&](const Error& why) {
    return ChangeReport{PartKind::link, request.target, ChangeEnd::failed,
                        concat(request.target, " was not isolated: ", why.message, '.')};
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
  const auto report = isolator.isolate(request);
  return report ? *report : failed(report.error());
}

Result<LiveState> Healer::look(const Part& part) {
  const auto* cable = std::get_if<CableId>(&part);
  const bool is_quick = cable != nullptr && plan_.plane_of(ends_of(*cable)[0]).transport != Transport::infiniband &&
                        Clock::now() - sample_->taken < oldest_sample_ &&
                        has_ways_to_spare(plan_, sample_->live.up, *cable);
  if (!is_quick) {
    lookout_.drop_patrol();
    return ClusterExaminer::look(part);
  }
  Session& session = lookout_.session;
  const std::array switches = {plan_.device_at(ends_of(*cable)[0]), plan_.device_at(ends_of(*cable)[1])};
  for (const DeviceId id : switches) {
    if (plan_[id].has_login()) session.fleet.read_switch(id, Look::login);
  }
  if (!session.fleet.wait("reading the switches")) return Error{"it was interrupted"};
  LiveState live = sample_->live;
  for (const DeviceId id : switches) {
    if (const auto& lost = session.facts[id].lost)
      return Error{concat(plan_[id].name, " cannot be read: ", lost->message)};
    for (const PortId port : plan_.ports_of(id)) {
      const Interface* interface = find_interface(plan_, port, session.facts[id]);
      if (interface != nullptr && interface->state != LinkState::up) live.up[index_of(cable_of(port))] = false;
    }
  }
  // Probes have just crossed it, whatever the sample says.
  live.up[index_of(*cable)] = true;
  return live;
}

Symptoms Healer::probe(const Part& /*part*/) {
  lookout_.session.fleet.pause(kTimeToReroute, "waiting for routes");
  lookout_.sweep_anew(*sample_);
  return symptoms_in(lookout_.diagnose());
}

}  // namespace starctl
