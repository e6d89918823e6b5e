#include "inventory/cabling/cabling_diff.h"

#include <array>
#include <tuple>

#include "core/host_set.h"
#include "core/text.h"
#include "inventory/cabling/survey_view.h"
#include "inventory/spelling.h"

namespace starctl {
namespace {

// Compares the observed cabling with the plan. A stray is an observed link that the plan does not have.
class Comparison {
 public:
  Comparison(const SurveyView& observed, const Scope& scope)
      : observed_(observed),
        plan_(observed.plan),
        survey_(observed.survey),
        scope_(scope),
        diff_{std::vector<CableState>(plan_.cables().size())},
        planned_kinds_(plan_.planes().size()) {
    for (std::size_t i = 0; i < plan_.cables().size(); ++i)
      planned_kinds_[index_of(plan_.cables()[i].plane)].at(plan_.is_uplink(id_at<CableId>(i)) ? 1 : 0) = true;

    has_all_hosts_ = std::ssize(scope.hosts()) == std::ranges::count_if(plan_.devices(), &Device::is_host);
  }

  CablingDiff run() && {
    find_unseen_switches();
    for (Difference& difference : explain_strays(observed_, find_strays())) add(std::move(difference));
    for (std::size_t i = 0; i < plan_.cables().size(); ++i) {
      const auto cable = id_at<CableId>(i);
      if (is_compared(cable) && diff_.states[i] == CableState::left_out) judge_cable(cable);
    }
    find_degraded();
    for (const SeenNodeId node : observed_.placement.by_neighbours) keep_if_confirmed(node);
    for (const bool uplinks : {false, true}) {
      if (const std::size_t count = skipped_.at(uplinks ? 1 : 0); count > 0)
        diff_.not_compared.push_back(fmt::format("{}{}: the plan has none of that kind", counted(count, "cable"),
                                                 uplinks ? " between switches" : " to hosts"));
    }
    return std::move(diff_);
  }

 private:
  bool is_compared(CableId cable) const { return scope_.has(cable) && !plan_.touches_planned_device(cable); }

  void add(Difference difference) {
    if (difference.kind != DifferenceKind::unexpected) {
      const CableId cable = cable_of(difference.at.planned.value_or(PortId{}));
      if (!is_compared(cable)) return;
      // If the planned switch was not found and an unknown one is in its place, one wrong name is more likely than many
      // wrong cables.
      if (difference.kind == DifferenceKind::miswired && difference.expected && difference.observed &&
          !difference.observed->known && diff_.unseen.contains(difference.expected->known.value_or(DeviceId{})))
        return;
      diff_.states[index_of(cable)] =
          difference.kind == DifferenceKind::degraded ? CableState::degraded : CableState::wrong;
    } else if (!is_in_scope(difference.at.known, difference.observed ? difference.observed->known : std::nullopt)) {
      return;
    }
    diff_.differences.push_back(std::move(difference));
  }

  bool is_in_scope(std::optional<DeviceId> near, std::optional<DeviceId> far) const {
    if (!near || !far) return near && scope_.has(*near) && (has_all_hosts_ || plan_[*near].is_host());
    if (plan_[*near].is_host() != plan_[*far].is_host()) return scope_.has(*near) && scope_.has(*far);
    return scope_.has(*near) || scope_.has(*far);
  }

  Error why_not_found(DeviceId device) const {
    std::vector<std::string> guids;
    for (const Bid& tie : observed_.placement.ties) {
      if (std::ranges::count(tie.best, device) > 0) guids.push_back(to_string(survey_[tie.node].guids.front()));
    }
    if (!guids.empty())
      return {"its neighbours do not identify this switch; they fit the unnamed switches " + join(guids, " and "),
              "Read its GUID from its label, and give it as `guid` or in the node-name map."};
    constexpr std::size_t kMostSuggestions = 20;  // only this many missing switches get a spelling suggestion
    std::vector<std::string> unknown_names;
    std::size_t nameless = 0;
    for (std::size_t i = 0; i < survey_.nodes.size(); ++i) {
      if (observed_.placement.device_of[i] || survey_.nodes[i].is_switch != true) continue;
      if (survey_.nodes[i].name.empty()) ++nameless;
      if (!survey_.nodes[i].name.empty() && diff_.unseen.size() < kMostSuggestions)
        unknown_names.push_back(survey_.nodes[i].name);
    }
    if (nameless > 0)
      return {fmt::format("no switch has its name, and {} could not be identified",
                          counted(nameless, "unnamed switch", "unnamed switches")),
              "Name them by their GUIDs with --node-name-map, or give starctl logins to the hosts on them."};
    return {"the fabric has no such switch" + did_you_mean(plan_[device].name, unknown_names),
            "Check its power and its name. If it is on a plane that was not read, choose planes with --plane."};
  }

  // Accepts a switch that was identified by its neighbours, unless all of its uplinks look miswired. Two switches with
  // all their hosts swapped look the same as two switches with their uplinks swapped.
  void keep_if_confirmed(SeenNodeId node) {
    const DeviceId device = observed_.placement.device_of[index_of(node)].value_or(DeviceId{});
    std::map<CableState, int> uplinks;
    for (const PortId port : plan_.ports_of(device)) {
      if (plan_.owner(peer_of(port)).role <= plan_[device].role || !observed_.far_end(port)) continue;
      ++uplinks[diff_.states[index_of(cable_of(port))]];
    }
    const Guid guid = survey_[node].guids.front();
    if (uplinks.size() != 1 || uplinks[CableState::wrong] < 2) {
      diff_.placed_by_neighbours[guid] = plan_[device].name;
      return;
    }
    CableEnd at = observed_.end_of(plan_.ports_of(device).front());
    diff_.doubts.push_back(
        {std::move(at),
         {fmt::format("the downlinks of {} match this switch, but none of its uplinks do; either set may "
                      "be miswired",
                      to_string(guid)),
          "Read its GUID from its label before you move a cable, and give it in the node-name map."}});
    for (Difference& each : diff_.differences) {
      if (each.at.known == device) each.cost = Cost::performance;
    }
  }

  // A switch with no uplink and far fewer cables than the others is more likely a typo in the sheet than a dead switch.
  bool is_likely_typo(DeviceId device, std::size_t usual_cables) const {
    const auto ports = plan_.ports_of(device);
    return ports.size() * 4 < usual_cables &&
           std::ranges::none_of(ports, [&](PortId port) { return plan_.is_uplink(cable_of(port)); });
  }

  void find_unseen_switches() {
    std::vector<std::size_t> cables;
    for (const DeviceId id : scope_.switches()) cables.push_back(plan_.ports_of(id).size());
    std::sort(cables.begin(), cables.end());
    for (const auto& [id, why] : survey_.unread) {
      if (scope_.has(id) && !plan_[id].is_host()) diff_.unseen.emplace(id, why);
    }
    for (const DeviceId id : scope_.switches()) {
      const auto ports = plan_.ports_of(id);
      if (plan_[id].is_planned() || ports.empty()) continue;
      const PlaneId plane = plan_[cable_of(ports.front())].plane;
      if (observed_.is_seen(id)) continue;
      if (survey_.unread_planes.contains(plane)) {
        diff_.unseen.emplace(id, survey_.unread_planes.at(plane));
      } else if (survey_.exhaustive.contains(plan_[plane].transport)) {
        const Error why = why_not_found(id);
        diff_.unseen.emplace(id, why);
        if (is_likely_typo(id, cables[cables.size() / 2])) likely_typos_.emplace(id, why.message);
      }
    }
  }

  bool is_switch_at(SeenPortId port) const {
    const auto device = observed_.device_at(port);
    return device ? !plan_[*device].is_host() : survey_[survey_[port].node].is_switch == true;
  }

  // Returns whether a link with no planned port at either end is outside what the plan covers.
  bool is_outside_plan(const StrayLink& link) {
    const auto near = observed_.device_at(link[0]);
    const auto far = observed_.device_at(link[1]);
    if (near == far && (!near || survey_[link[0]].node != survey_[link[1]].node))
      return true;  // two unknown devices, or a link inside a director switch
    const auto manages = [&](SeenPortId end) { return is_switch_at(end) && is_management_port(survey_[end].name); };
    if (manages(link[0]) || manages(link[1])) return true;
    const auto known_switch = near && !plan_[*near].is_host() ? near : far;
    if (!known_switch || plan_[*known_switch].is_host()) return !near || !far;  // a host's other networks
    const auto ports = plan_.ports_of(*known_switch);
    if (ports.empty()) return false;
    const std::size_t kind = is_switch_at(link[0]) && is_switch_at(link[1]) ? 1 : 0;
    if (planned_kinds_[index_of(plan_[cable_of(ports.front())].plane)].at(kind)) return false;
    ++skipped_.at(kind);
    return true;
  }

  std::vector<StrayLink> find_strays() {
    std::vector<StrayLink> strays;
    for (std::size_t i = 0; i < survey_.ports.size(); ++i) {
      const auto peer = survey_.ports[i].peer;
      if (!peer || index_of(*peer) <= i) continue;
      const StrayLink link{id_at<SeenPortId>(i), *peer};
      const auto near = observed_.planned(link[0]);
      const auto far = observed_.planned(link[1]);
      if ((near && peer_of(*near) == far) || (!near && !far && is_outside_plan(link))) continue;
      const bool knows_near = observed_.is_identified(link[0]);
      const bool knows_far = observed_.is_identified(link[1]);
      if (knows_near && knows_far) {
        strays.push_back(link);
      } else if (const SeenPortId known = link[knows_near ? 0 : 1]; !near && !far && (knows_near || knows_far)) {
        if (is_in_scope(observed_.device_at(known), std::nullopt) && !observed_.device_at(link[knows_near ? 1 : 0]))
          diff_.doubts.push_back({observed_.end_of(known),
                                  {"the plan has no cable here, and the neighbour reports no name",
                                   "Identify the neighbour, then add it to the plan or remove it."}});
      }
    }
    return strays;
  }

  std::string port_names_seen_on(DeviceId device) const {
    std::vector<std::string> names;
    for (const SeenNodeId node : observed_.placement.nodes_of[index_of(device)]) {
      for (const SeenPortId port : survey_[node].ports) {
        if (survey_[port].peer && !survey_[port].name.empty()) names.push_back(survey_[port].name);
      }
    }
    std::ranges::sort(names, natural_less);
    return names.empty() ? "other ports" : fold_host_set(names);
  }

  Error why_unverified(PortId port) const {
    const PlaneId plane = plan_[cable_of(port)].plane;
    if (survey_.unread_planes.contains(plane)) return survey_.unread_planes.at(plane);
    const Device& owner = plan_.owner(port);
    const DeviceId other = plan_[peer_of(port)].device;
    const auto own = observed_.seen(port);
    if (const auto far = observed_.far_end(port)) {
      if (!observed_.device_at(*far))
        return {"its neighbour reports no name", "Give starctl a login to that host, or name it in the node-name map."};
      if (survey_[*far].name.empty())
        return {"its neighbour reports no port name", "Give starctl a login to that host."};
      return {fmt::format("its neighbour's port names differ from the plan's: it has {}", port_names_seen_on(other)),
              "Map the sheet's names to these under `ports:`."};
    }
    if (own && survey_[*own].is_disputed)
      return {"its neighbour names another port as its own neighbour",
              "Wait for stale LLDP entries to expire, and run again."};
    if (survey_.unread.contains(other)) return survey_.unread.at(other);
    if (own)
      return {
          "the port is up, but its neighbour could not be determined",
          "Turn LLDP on at either end, or give starctl root on the host and a --listen of 35s, so that it can receive "
          "the switch's LLDP frames."};
    if (survey_.unread.contains(plan_[port].device)) return survey_.unread.at(plan_[port].device);
    const bool is_read =
        owner.has_login() || owner.os == Os::infiniband || survey_.exhaustive.contains(plan_[plane].transport);
    if (!observed_.is_seen(plan_[port].device) || !is_read) return {"neither end was read", "Give one end a login."};
    return {fmt::format("there is no port '{}'", owner.local_name(plan_[port].name)),
            "Correct the port's name in the sheet, or map it under `ports:`."};
  }

  void judge_cable(CableId cable) {
    const auto [a, b] = ends_of(cable);
    CableState& state = diff_.states[index_of(cable)];
    if (observed_.seen(b) && observed_.far_end(a) == observed_.seen(b)) {
      state = CableState::as_planned;
      return;
    }
    state = CableState::unverified;
    const auto is_on_unseen_switch = [&](PortId end) { return diff_.unseen.contains(plan_[end].device); };
    for (const PortId end : {a, b}) {
      if (!likely_typos_.contains(plan_[end].device)) continue;
      Difference difference = missing_cable(observed_, cable);
      difference.detail = fmt::format("{}: {}", plan_.owner(end).name, likely_typos_.at(plan_[end].device));
      return add(std::move(difference));
    }
    if (is_on_unseen_switch(a) || is_on_unseen_switch(b)) return;
    if (observed_.has_no_link(a) || observed_.has_no_link(b)) return add(missing_cable(observed_, cable));
    const auto how_well_known = [&](PortId end) {
      return std::tuple(observed_.far_end(end).has_value(),
                        observed_.is_seen(plan_[end].device) && !observed_.seen(end), observed_.seen(end).has_value());
    };
    const PortId best_known = how_well_known(b) > how_well_known(a) ? b : a;
    diff_.doubts.push_back({observed_.end_of(best_known), why_unverified(best_known)});
  }

  struct SeenLink {
    std::optional<Speed> speed{};
    bool is_narrow = false;
  };

  SeenLink link_of(CableId cable) const {
    SeenLink link;
    for (const PortId end : ends_of(cable)) {
      const SeenPort& port = survey_[observed_.seen(end).value_or(SeenPortId{})];
      if (port.speed && (!link.speed || port.speed < link.speed)) link.speed = port.speed;
      link.is_narrow = link.is_narrow || port.is_narrow;
    }
    return link;
  }

  // A cable without a planned speed is checked against the median of the cables of its kind (see CableJob).
  void find_degraded() {
    std::map<CableJob, std::vector<Speed>> speeds;
    for (std::size_t i = 0; i < diff_.states.size(); ++i) {
      const auto cable = id_at<CableId>(i);
      if (diff_.states[i] != CableState::as_planned || plan_.planned_speed(cable)) continue;
      if (const auto speed = link_of(cable).speed) speeds[plan_.job_of(cable)].push_back(*speed);
    }
    for (auto& [job, all] : speeds) std::sort(all.begin(), all.end());
    for (std::size_t i = 0; i < diff_.states.size(); ++i) {
      if (diff_.states[i] != CableState::as_planned) continue;
      const auto cable = id_at<CableId>(i);
      const SeenLink link = link_of(cable);
      auto wanted = plan_.planned_speed(cable);
      if (!wanted && link.speed) {
        const auto& peers = speeds.at(plan_.job_of(cable));
        wanted = peers[(peers.size() - 1) / 2];
      }
      const bool is_slow = link.speed && wanted && *link.speed < *wanted;
      if (!is_slow && !link.is_narrow) continue;
      Difference difference = missing_cable(observed_, cable);
      difference.kind = DifferenceKind::degraded;
      difference.observed = difference.expected;
      difference.detail = is_slow ? fmt::format("it runs at {}, not {}", to_string(*link.speed), to_string(*wanted))
                                  : "it runs on one lane";
      difference.remedy = fmt::format(
          "Clean and reseat the cable from {} to {}: {}. If both ports are configured correctly, replace it.",
          describe(difference.at), describe(observed_.end_of(ends_of(cable)[1])), difference.detail);
      add(std::move(difference));
    }
  }

  const SurveyView& observed_;
  const Inventory& plan_;
  const Survey& survey_;
  const Scope& scope_;
  CablingDiff diff_;
  std::vector<std::array<bool, 2>> planned_kinds_;  // by plane: has host cables, has inter-switch links
  std::array<std::size_t, 2> skipped_{};            // links that were not compared: to hosts, between switches
  std::map<DeviceId, std::string> likely_typos_;
  bool has_all_hosts_ = false;
};

}  // namespace

CablingDiff compare_cabling(const Inventory& plan, const Scope& scope, const Survey& survey,
                            const Placement& placement) {
  const SurveyView observed{plan, survey, placement};
  return Comparison(observed, scope).run();
}

std::vector<WorkStep> work_order(const std::vector<Difference>& differences) {
  std::vector<WorkStep> steps;
  std::map<std::string_view, std::size_t> places;
  for (const Difference& each : differences) {
    const auto [place, is_new] = places.try_emplace(each.remedy, steps.size());
    if (is_new)
      steps.push_back({each.work_at.rack, each.work_at.device, each.work_at.faceplate, each.cost, each.remedy});
    WorkStep& step = steps[place->second];
    if (each.cost == Cost::performance) step.cost = each.cost;
    if (!each.label.empty()) step.labels.push_back(each.label);
  }
  std::ranges::stable_sort(steps, [](const WorkStep& a, const WorkStep& b) {
    if (a.rack != b.rack) return b.rack.empty() || (!a.rack.empty() && natural_less(a.rack, b.rack));
    return a.device != b.device ? natural_less(a.device, b.device) : natural_less(a.port, b.port);
  });
  return steps;
}

}  // namespace starctl
