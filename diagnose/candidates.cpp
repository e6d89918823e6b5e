#include "diagnose/candidates.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace starctl {

namespace {

// Prior probabilities that a sweep has such a fault somewhere: 1 in 20 for a cable, 1 in 200 for a switch, and so on.
constexpr double kCablePrior = 0.05;
constexpr double kSwitchPrior = 0.005;
constexpr double kHostPrior = 0.005;
constexpr double kRoutePrior = 0.0002;

constexpr double kMinSurprise = 6;  // a natural logarithm: about 400 times less likely than the best fit
constexpr double kStddevsToStandOut = 3;
constexpr std::size_t kMinLossyToCompare = 400;
constexpr double kMinShareOfRival = 0.4;  // of the suspect's unexplained loss
constexpr std::size_t kMaxRivals = 48;

// Sets Touch::repeat. Large packets count as a flow's first observation, because every kind of fault affects them.
void mark_repeats(const std::vector<Observation>& observations, std::vector<Touch>& touches) {
  std::unordered_map<FlowId, bool> first_lost_all;
  for (const bool large : {true, false}) {
    for (Touch& touch : touches) {
      const Observation& seen = observations[touch.observation];
      if (seen.large != large || (touch.is_adaptive && !touch.certain())) continue;
      const bool lost_all = seen.lost_all();
      const auto [first, is_new] = first_lost_all.try_emplace(seen.flow, lost_all);
      if (!is_new && first->second == lost_all) touch.repeat = lost_all ? Repeat::of_total_loss : Repeat::of_arrival;
    }
  }
}

}  // namespace

Candidates::Candidates(const Inventory& inventory, const std::vector<Observation>& observations)
    : inventory_(inventory),
      observations_(observations),
      first_at_port_(inventory.port_count() + 2),
      load_(inventory.cables().size() + inventory.devices().size()) {
  for (const Observation& seen : observations) {
    for (const Crossing& crossing : seen.path->crossings) ++first_at_port_[index_of(crossing.arrival) + 2];
  }
  std::partial_sum(first_at_port_.begin(), first_at_port_.end(), first_at_port_.begin());
  arrivals_.resize(first_at_port_.back());
  for (std::uint32_t i = 0; i < observations.size(); ++i) {
    if (observations[i].packets.lost > 0) lossy_.push_back(i);
    for (const Crossing& crossing : observations[i].path->crossings)
      arrivals_[first_at_port_[index_of(crossing.arrival) + 1]++] = {i, crossing.share};
  }
  for (std::size_t port = 0; port < inventory.port_count(); ++port) {
    float load = 0;
    for (auto at = first_at_port_[port]; at < first_at_port_[port + 1]; ++at) load += arrivals_[at].second;
    load_[port / 2] += load;
    load_[number_of(inventory.device_at(id_at<PortId>(port)))] += load;
  }
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    const auto ports = inventory.ports_of(id_at<DeviceId>(i));
    const auto is_used = [&](PortId port) { return load_[number_of(cable_of(port))] > 0; };
    is_host_.push_back(inventory.devices()[i].is_host());
    hosts_ += is_host_.back() ? 1 : 0;
    can_fail_whole_.push_back(!is_host_.back() || std::ranges::count_if(ports, is_used) > 1);
    if (is_host_.back()) load_[number_of(id_at<DeviceId>(i))] *= 2;
  }
}

std::size_t Candidates::number_of(const Part& part) const {
  const auto* cable = std::get_if<CableId>(&part);
  return cable != nullptr ? index_of(*cable) : inventory_.cables().size() + index_of(std::get<DeviceId>(part));
}

bool Candidates::is_host(const Site& site) const {
  const auto* device = std::get_if<DeviceId>(&site.part);
  return device != nullptr && is_host_[index_of(*device)];
}

double Candidates::log_prior_of(const Site& site) const {
  const auto hosts = static_cast<double>(hosts_);
  const auto switches = static_cast<double>(is_host_.size()) - hosts;
  if (std::holds_alternative<CableId>(site.part))
    return std::log(kCablePrior / static_cast<double>(inventory_.cables().size()));
  if (site.only_to) return std::log(kRoutePrior / switches / hosts);
  return std::log(is_host(site) ? kHostPrior / hosts : kSwitchPrior / switches);
}

template <class Visit>
void Candidates::for_each_site(const Observation& seen, const Visit& visit) const {
  for (const Crossing& crossing : seen.path->crossings) {
    visit(Part(cable_of(crossing.arrival)), crossing.share);
    const DeviceId device = inventory_.device_at(crossing.arrival);
    if (can_fail_whole_[index_of(device)]) visit(Part(device), crossing.share);
  }
  const DeviceId source = inventory_.device_at(seen.path->source());
  if (can_fail_whole_[index_of(source)]) visit(Part(source), 1.0F);
}

// The missing routes that could explain a total loss. A missing route to the next device looks the same as a dead cable
// to it, so it is a candidate only if several cables lead there.
std::vector<Site> Candidates::routes_of(const Observation& seen) const {
  std::vector<Site> routes;
  const auto& crossings = seen.path->crossings;
  if (!seen.lost_all() || seen.packets.sent < 2) return routes;
  const DeviceId host = inventory_.device_at(crossings.front().arrival);
  const DeviceId leaf = last_leaf_of(inventory_, *seen.path);
  for (const Crossing& crossing : crossings) {
    const DeviceId device = inventory_.device_at(crossing.arrival);
    if (!crossing.certain() || device == host || device == leaf) continue;
    routes.push_back({device, host});
    if (can_fail_whole_[index_of(host)]) routes.push_back({device, host, crossings.front().arrival});
    const auto leads_to_leaf = [&](const Crossing& each) {
      return inventory_.device_at(each.arrival) == leaf && inventory_.device_at(peer_of(each.arrival)) == device;
    };
    const auto leads_to_device = [&](PortId port) { return inventory_.device_at(peer_of(port)) == device; };
    const bool has_bundle = std::ranges::count_if(inventory_.ports_of(leaf), leads_to_device) > 1;
    if (has_bundle || std::ranges::none_of(crossings, leads_to_leaf)) routes.push_back({device, leaf});
  }
  return routes;
}

void Candidates::add_touches_at(PortId arrival, std::uint8_t side, std::vector<Touch>& touches) const {
  const bool is_adaptive = inventory_.plane_of(arrival).is_adaptive();
  for (auto at = first_at_port_[index_of(arrival)]; at < first_at_port_[index_of(arrival) + 1]; ++at)
    touches.push_back({arrivals_[at].first, arrivals_[at].second, side, is_adaptive});
}

std::vector<Touch> Candidates::touches_of_route(const Site& site) const {
  std::vector<Touch> touches;
  for (const PortId port : inventory_.ports_of(*site.only_to)) {
    const PortId arrival = is_host_[index_of(*site.only_to)] ? port : peer_of(port);
    if (is_host_[index_of(inventory_.device_at(arrival))] && site.only_to_port.value_or(port) == port)
      add_touches_at(arrival, 0, touches);
  }
  for (Touch& touch : touches)
    touch.share = static_cast<float>(share_through(inventory_, *observations_[touch.observation].path, site.part));
  std::erase_if(touches, [](const Touch& touch) { return touch.share == 0; });
  return touches;
}

const std::vector<Touch>& Candidates::touches_of(const Site& site) {
  const auto [found, is_new] = touches_.try_emplace(site);
  if (!is_new) return found->second;
  std::vector<Touch> all;
  if (site.only_to) {
    all = touches_of_route(site);
  } else if (const auto* cable = std::get_if<CableId>(&site.part)) {
    for (const PortId end : ends_of(*cable)) add_touches_at(end, index_of(end) % 2, all);
  } else {
    for (const PortId port : inventory_.ports_of(std::get<DeviceId>(site.part))) {
      add_touches_at(port, 1, all);
      if (is_host(site)) add_touches_at(peer_of(port), 0, all);
    }
  }
  std::ranges::stable_sort(all, {}, &Touch::observation);
  std::vector<Touch>& merged = found->second;
  for (const Touch& touch : all) {
    const bool is_again = !merged.empty() && merged.back().observation == touch.observation;
    Touch& own = is_again ? merged.back() : merged.emplace_back(touch);
    if (is_again) own.share += touch.share;
    if (own.certain()) own.share = 1;
  }
  mark_repeats(observations_, merged);
  return merged;
}

// When many flows lose packets, every busy part carries some of them. A candidate must carry more than its share.
bool Candidates::stands_out(double surprise, double touches) const {
  return surprise > kMinSurprise &&
         surprise > usual_surprise_ * touches + kStddevsToStandOut * spread_of_surprise_ * std::sqrt(touches);
}

std::map<Site, double> Candidates::screen(const LossModel& model) {
  std::vector<std::pair<float, float>> surprises(load_.size());  // unweighted, and weighted by share
  std::map<Site, double> routes;
  double sum = 0;
  double squares = 0;
  for (const std::uint32_t i : lossy_) {
    const double surprise = std::max(model.surprise(i), 0.0);
    sum += surprise;
    squares += surprise * surprise;
    for_each_site(observations_[i], [&](const Part& part, float share) {
      surprises[number_of(part)].first += static_cast<float>(surprise);
      surprises[number_of(part)].second += static_cast<float>(surprise) * share;
    });
    if (surprise <= 1) continue;
    for (const Site& route : routes_of(observations_[i])) routes[route] += surprise;
  }
  const auto count = static_cast<double>(observations_.size());
  // In a small fabric one fault would dominate the average, so parts are not compared with it.
  const bool compares = lossy_.size() >= kMinLossyToCompare && inventory_.cables().size() >= 32;
  usual_surprise_ = compares ? sum / count : 0;
  spread_of_surprise_ = compares ? std::sqrt(std::max(squares / count - usual_surprise_ * usual_surprise_, 0.0)) : 0;
  std::erase_if(routes, [&](const auto& route) { return route.second < -log_prior_of(route.first); });
  for (std::size_t i = 0; i < surprises.size(); ++i) {
    const auto [most, weighted] = surprises[i];
    if (most <= kMinSurprise || !stands_out(std::max<double>(weighted, kMinSurprise + 0.1), load_[i])) continue;
    const std::size_t cables = inventory_.cables().size();
    routes[{i < cables ? Part(id_at<CableId>(i)) : Part(id_at<DeviceId>(i - cables))}] = most;
  }
  return routes;
}

double Candidates::bound_of(const Site& site, const LossModel& model) {
  double most = 0;
  double weighted = 0;
  double load = 0;
  for (const Touch& touch : touches_of(site)) {
    load += touch.share;
    if (observations_[touch.observation].packets.lost == 0) continue;
    const double surprise = std::max(model.surprise(touch.observation), 0.0);
    most += surprise;
    weighted += surprise * touch.share;
  }
  return stands_out(std::max(weighted, std::min(most, kMinSurprise + 0.1)), load) ? most : 0;
}

std::vector<Site> Candidates::rivals_of(const Site& site, const LossModel& model) {
  struct Cover {
    double surprise = 0;
    double weighted = 0;
    std::uint32_t last = UINT32_MAX;
  };
  std::map<Site, Cover> covers;
  double whole = 0;
  for (const Touch& touch : touches_of(site)) {
    const Observation& seen = observations_[touch.observation];
    if (seen.packets.lost == 0) continue;
    const double surprise = std::max(model.surprise(touch.observation), 0.0);
    whole += surprise;
    const auto cover = [&](const Site& other, float share) {
      Cover& own = covers[other];
      own.weighted += surprise * share;
      if (std::exchange(own.last, touch.observation) != touch.observation) own.surprise += surprise;
    };
    for_each_site(seen, [&](const Part& part, float share) { cover({part}, share); });
    for (const Site& route : routes_of(seen)) cover(route, 1);
  }
  std::multimap<double, Site, std::greater<>> ranked;
  for (const auto& [other, cover] : covers) {
    if (other != site && cover.surprise >= kMinShareOfRival * whole) ranked.emplace(cover.weighted, other);
  }
  std::vector<Site> rivals{site};
  for (auto each = ranked.begin(); each != ranked.end() && rivals.size() <= kMaxRivals; ++each)
    rivals.push_back(each->second);
  return rivals;
}

}  // namespace starctl
