// Finds the parts that explain packet loss, given each flow's path and its sent and lost counts.
//
// ECMP spreads flows over many paths. A bad part makes the flows that cross it lose packets, and spares the others. The
// loss model (loss_model.h) gives the probability of all the counts for any set of faults. Each fault has a low prior
// probability, so it must explain a lot to be worth adding. The search looks for the most probable set:
// 1. Shortlist the cables, switches, hosts and routes whose flows lose more than expected (candidates.cpp).
// 2. Fit a loss rate, direction and packet size to each (fault_fit.cpp). Add the best while its odds are above 1.
// 3. Estimate the background loss again. Remove each fault in turn, and put back the best of its rivals.
// 4. Try a whole device in place of several of its cables, and the reverse. Repeat from step 1 until nothing changes.
//
// A fault's confidence is its share of the odds among its rivals. Rivals that fit almost as well are its alternatives.
#include "diagnose/locator.h"

#include <cmath>
#include <map>
#include <queue>

namespace starctl {

namespace {

constexpr double kLeastCertaintyOfFault = 0.95;
constexpr double kLeastShareOfAlternative = 0.05;  // of the suspect's own probability
constexpr double kMostConfidence = 0.999;          // the model itself may be wrong
constexpr double kLeastImprovement = 0.01;
constexpr int kMostPasses = 6;
constexpr std::size_t kMostFaults = 400;

using FaultIds = std::vector<std::size_t>;

class Locator {
 public:
  Locator(const Inventory& inventory, const std::vector<Observation>& observations, Candidates& candidates)
      : inventory_(inventory), observations_(observations), candidates_(candidates), model_(observations) {}

  LossModel& model() { return model_; }

  // Returns the log-posterior of the explanation that it settles on.
  double search() {
    bool is_settled = false;
    for (int pass = 0; pass < kMostPasses; ++pass) {
      if (add_faults(candidates_.screen(model_)).empty() && is_settled) break;
      model_.refit_noise();
      const bool swapped = reconsider_faults();
      is_settled = !regroup_faults() && !swapped;
    }
    return score();
  }

  Location report() {
    std::map<Site, FaultIds> by_site;
    for (const auto& [id, fit] : faults_) by_site[fit.site].push_back(id);
    Location location{.background = {model_.background()}};
    for (const auto& [site, ids] : by_site) {
      if (auto fault = weigh(ids)) location.faults.push_back(std::move(*fault));
    }
    std::ranges::stable_sort(location.faults, std::greater(),
                             [](const auto& it) { return it.fault.suspect.probability; });
    for (std::size_t i = 0; i < observations_.size(); ++i)
      location.outliers += observations_[i].packets.loss().value >= 0.1 && model_.is_outlier(i) ? 1 : 0;
    return location;
  }

 private:
  Fit fit(const Site& site) { return fit_fault(site, candidates_, model_, observations_); }

  double score() const {
    double total = model_.log_posterior();
    for (const auto& [id, fault] : faults_) total += fault.log_prior;
    return total;
  }

  void assume(std::size_t id, const Fit& fault) {
    faults_[id] = fault;
    for (const Touch& touch : candidates_.touches_of(fault.site)) {
      if (fault.affects(touch, observations_[touch.observation]))
        model_.add(touch.observation, fault.effect_on(touch, id));
    }
  }

  Fit withdraw(std::size_t id) {
    const Fit fault = faults_.extract(id).mapped();
    for (const Touch& touch : candidates_.touches_of(fault.site)) model_.remove(touch.observation, id);
    return fault;
  }

  std::vector<Fit> withdraw_all(const FaultIds& ids) {
    std::vector<Fit> fits;
    std::ranges::transform(ids, std::back_inserter(fits), [&](std::size_t id) { return withdraw(id); });
    return fits;
  }

  // Adding a fault mostly lowers the odds of the others, so only the best site in the queue needs to be fitted again.
  FaultIds add_faults(const std::map<Site, double>& bounds) {
    std::priority_queue<std::pair<double, Site>> queue;
    for (const auto& [site, bound] : bounds) queue.emplace(bound + candidates_.log_prior_of(site), site);
    FaultIds added;
    while (!queue.empty() && queue.top().first > 0 && faults_.size() < kMostFaults) {
      const Site site = queue.top().second;
      queue.pop();
      const double next = queue.empty() ? 0 : std::max(queue.top().first, 0.0);
      const double bound = candidates_.bound_of(site, model_) + candidates_.log_prior_of(site);
      const Fit fresh = bound > next ? fit(site) : Fit{site, bound};
      if (bound <= next || fresh.log_odds < next) {
        queue.emplace(std::min(fresh.log_odds, std::nextafter(next, 0.0)), site);
      } else if (fresh.log_odds > 0) {
        assume(added.emplace_back(next_id_++), fresh);
      }
    }
    return added;
  }

  // Best first.
  std::vector<Fit> rivals_of(const Site& site) {
    std::vector<Fit> rivals;
    for (const Site& rival : candidates_.rivals_of(site, model_)) rivals.push_back(fit(rival));
    std::ranges::stable_sort(rivals, [](const Fit& a, const Fit& b) { return a.log_odds > b.log_odds + 1e-6; });
    return rivals;
  }

  // Replaces each fault with its best rival. One site that two faults share may explain both.
  bool reconsider_faults() {
    bool changed = false;
    for (const auto& [id, old] : std::map(faults_)) {
      withdraw(id);
      const Fit best = rivals_of(old.site).front();
      if (best.log_odds > 0) assume(id, best);
      changed = changed || best.log_odds <= 0 || best.site != old.site;
    }
    return changed;
  }

  // Tries faults at other sites in place of `ids`. Keeps the more likely explanation, and records its margin.
  bool try_instead(const FaultIds& ids, const std::vector<Site>& first, const std::vector<Site>& then) {
    const double before = score();
    const auto old = withdraw_all(ids);
    FaultIds added;
    for (const auto* sites : {&first, &then}) {
      std::map<Site, double> bounds;
      for (const Site& site : *sites) bounds[site] = candidates_.bound_of(site, model_);
      for (const std::size_t id : add_faults(bounds)) added.push_back(id);
    }
    const double gain = score() - before;
    if (gain > kLeastImprovement) return true;
    const auto is_kept = [&](const Fit& fault) {
      return std::ranges::any_of(added, [&](std::size_t id) { return faults_.at(id).site == fault.site; });
    };
    for (const Fit& fault : old) {
      // The margin of one part over a single other part is already counted among the rivals.
      if (!is_kept(fault) && added.size() + old.size() > 2) margins_[fault.site] = -gain;
    }
    for (const std::size_t id : added) withdraw(id);
    for (std::size_t i = 0; i < ids.size(); ++i) assume(ids[i], old[i]);
    return false;
  }

  // Compares a whole device with several of its cables, which swapping one fault at a time cannot do.
  bool regroup_faults() {
    margins_.clear();
    std::set<DeviceId> devices;
    for (const auto& [id, fault] : faults_) {
      for (const PortId port : ports_of_part(inventory_, fault.site.part)) devices.insert(inventory_.device_at(port));
    }
    bool changed = false;
    for (const DeviceId device : devices) {
      std::vector<Site> cables;
      for (const PortId port : inventory_.ports_of(device)) cables.push_back({cable_of(port)});
      FaultIds ids;
      bool is_whole_device = false;
      for (const auto& [id, fault] : faults_) {
        is_whole_device = is_whole_device || fault.site.part == Part(device);
        if (fault.site.part == Part(device) || std::ranges::count(cables, fault.site) > 0) ids.push_back(id);
      }
      if (is_whole_device) changed |= try_instead(ids, cables, {});
      if (!is_whole_device && ids.size() > 1) changed |= try_instead(ids, {{device}}, cables);
    }
    return changed;
  }

  void add_suspects(const Site& site, const std::vector<Fit>& rivals, double total, LocatedFault& fault) const {
    const double against_several = margins_.contains(site) ? 1 / (1 + std::exp(-margins_.at(site))) : 1;
    std::vector<Suspect> suspects;
    for (const Fit& rival : rivals) {
      auto same = std::ranges::find(suspects, rival.site.part, &Suspect::part);
      if (same == suspects.end()) same = suspects.insert(same, {rival.site.part});
      same->probability =
          std::min(same->probability + std::exp(rival.log_odds - total) * against_several, kMostConfidence);
    }
    for (const Suspect& suspect : suspects) {
      if (suspect.part == site.part) {
        fault.suspect = suspect;
      } else if (suspect.probability >= kLeastShareOfAlternative * suspects.front().probability) {
        fault.alternatives.push_back(suspect);
      }
    }
  }

  // If only one of a host's ports lost flows, the missing route may be to that port alone.
  std::optional<PortId> only_port_with_loss(const Site& route) {
    std::set<PortId> ports;
    for (const Touch& touch : candidates_.touches_of(route)) {
      const Observation& seen = observations_[touch.observation];
      if (seen.lost_all()) ports.insert(seen.path->destination());
    }
    return ports.size() == 1 && inventory_[*route.only_to].is_host() ? std::optional(*ports.begin()) : std::nullopt;
  }

  // A site appears twice where its two directions or sizes lose at different rates.
  std::optional<Located> weigh(const FaultIds& ids) {
    const auto own = withdraw_all(ids);
    const Fit& first = own.front();
    const auto rivals = rivals_of(first.site);
    for (std::size_t i = 0; i < ids.size(); ++i) assume(ids[i], own[i]);

    double total = 0;  // the odds of no fault here are 1
    for (const Fit& rival : rivals) total = log_sum(total, rival.log_odds);
    if (1 - std::exp(-total) < kLeastCertaintyOfFault) return std::nullopt;
    LocatedFault fault{
        .suspect = {first.site.part}, .only_to = first.site.only_to, .only_to_port = first.site.only_to_port};
    if (fault.only_to && !fault.only_to_port) fault.only_to_port = only_port_with_loss(first.site);
    add_suspects(first.site, rivals, total, fault);
    fault.only_large = std::ranges::all_of(own, &Fit::only_large);
    fault.is_selective = std::ranges::all_of(own, [](const Fit& each) { return each.share_of_flows < 1; });
    const auto* cable = std::get_if<CableId>(&first.site.part);
    if (cable != nullptr && first.side &&
        std::ranges::all_of(own, [&](const Fit& each) { return each.side == first.side; }))
      fault.only_towards = ends_of(*cable).at(*first.side);
    return Located{fault, own, candidates_.touches_of(first.site)};
  }

  const Inventory& inventory_;
  const std::vector<Observation>& observations_;
  Candidates& candidates_;
  LossModel model_;
  std::map<std::size_t, Fit> faults_;
  std::map<Site, double> margins_;  // in log-odds: how far a site beat the explanation with several parts
  std::size_t next_id_ = 0;
};

}  // namespace

Location locate_loss(const Inventory& inventory, const std::vector<Observation>& observations) {
  constexpr std::size_t kMostCablesOfASmallFabric = 200;
  if (std::ranges::none_of(observations, [](const auto& seen) { return seen.packets.lost > 0; })) return {};
  Candidates candidates(inventory, observations);
  Locator usual(inventory, observations, candidates);
  const double score = usual.search();
  if (!usual.model().is_noisy() ||
      (inventory.cables().size() > kMostCablesOfASmallFabric && observations.size() > 2000))
    return usual.report();
  // If most flows cross one fault, as in a small fabric, it can be mistaken for background loss. Try again without any.
  Locator strict(inventory, observations, candidates);
  strict.model().assume_no_noise();
  return strict.search() > score ? strict.report() : usual.report();
}

}  // namespace starctl
