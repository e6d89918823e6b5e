#include "diagnose/locator.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>

namespace starctl {
namespace {

// Before any evidence, one sweep in twenty has a bad cable and one in two hundred a bad switch.
constexpr double kCablePrior = 0.05;
constexpr double kSwitchPrior = 0.005;
constexpr double kLeastCertaintyOfFault = 0.95;
constexpr double kLeastShareOfAlternative = 0.05;  // of the suspect's own probability
constexpr double kMostConfidence = 0.999;          // the model itself may be wrong
constexpr double kSuspiciousBackground = 2e-4;
constexpr int kMostPasses = 6;

// Loss rates evenly spaced in log-odds, from 0.03% to 99.9%, and then all.
const std::vector<double>& rates() {
  static const std::vector<double> grid = [] {
    std::vector<double> all;
    for (int step = -32; step <= 28; ++step) all.push_back(1 / (1 + std::exp(-step / 4.0)));
    all.push_back(1);
    return all;
  }();
  return grid;
}

// Which packets a fault harms.
struct Manner {
  std::optional<std::size_t> side;  // the end of a cable that they go to
  bool only_large;
  double prior;

  bool harms(std::size_t towards, bool large) const { return (!side || side == towards) && (large || !only_large); }
};
const std::vector<Manner> kCableManners = {{{}, false, 0.35}, {0, false, 0.2}, {1, false, 0.2},
                                           {{}, true, 0.11},  {0, true, 0.07}, {1, true, 0.07}};
const std::vector<Manner> kSwitchManners = {{{}, false, 0.8}, {{}, true, 0.2}};

struct Touch {
  std::size_t observation;
  double share;
  std::size_t side;
};

struct Candidate {
  Part part;
  double log_prior = 0;
  std::vector<Touch> touches{};
};

struct Fit {
  std::size_t candidate = 0;
  double log_odds = -HUGE_VAL;  // that it is faulty, given the other faults in the model
  const Manner* manner = nullptr;
  double rate = 0;

  bool operator<(const Fit& other) const { return log_odds < other.log_odds; }
};

double log_sum(double a, double b) { return a < b ? log_sum(b, a) : a + std::log1p(std::exp(b - a)); }

class Locator {
 public:
  Locator(const Inventory& inventory, const std::vector<Observation>& observations)
      : inventory_(inventory), observations_(observations), model_(observations) {
    find_candidates();
  }

  LossModel& model() { return model_; }

  // Returns the log-posterior of the explanation that it settles on.
  double search() {
    // Each fault is chosen given the earlier ones, so later passes give those a second look.
    for (int pass = 0; pass < kMostPasses; ++pass) {
      const bool added = add_faults();
      model_.refit_background();
      if (!reconsider_faults() && !added) break;
    }
    double total = model_.log_posterior();
    for (const auto& [id, fault] : faults_)
      total +=
          candidates_[fault.candidate].log_prior + std::log(fault.manner->prior / static_cast<double>(rates().size()));
    return total;
  }

  std::vector<LocatedFault> report() {
    std::map<Part, std::vector<std::size_t>> by_part;
    for (const auto& [id, fit] : faults_) by_part[candidates_[fit.candidate].part].push_back(id);
    std::vector<LocatedFault> located;
    for (const auto& [part, ids] : by_part) {
      if (auto fault = weigh(ids)) located.push_back(std::move(*fault));
    }
    std::stable_sort(located.begin(), located.end(),
                     [](const auto& a, const auto& b) { return a.suspect.probability > b.suspect.probability; });
    return located;
  }

 private:
  template <class Visit>
  void for_each_part(const Observation& seen, const Visit& visit) const {
    for (const Crossing& crossing : seen.path->crossings) {
      visit(Part(cable_of(crossing.arrival)), crossing);
      if (!inventory_.owner(crossing.arrival).is_host()) visit(Part(inventory_[crossing.arrival].device), crossing);
    }
  }

  void find_candidates() {
    const auto& devices = inventory_.devices();
    const auto switches =
        std::count_if(devices.begin(), devices.end(), [](const Device& device) { return !device.is_host(); });
    for (const Observation& seen : observations_) {
      if (seen.packets.lost == 0) continue;
      for_each_part(seen, [&](const Part& part, const Crossing& /*crossing*/) {
        if (!candidate_of_.try_emplace(part, candidates_.size()).second) return;
        const double prior = std::holds_alternative<CableId>(part)
                                 ? kCablePrior / static_cast<double>(inventory_.cables().size())
                                 : kSwitchPrior / static_cast<double>(switches);
        candidates_.push_back({part, std::log(prior)});
      });
    }
    for (std::size_t i = 0; i < observations_.size(); ++i) {
      for_each_part(observations_[i], [&](const Part& part, const Crossing& crossing) {
        const auto found = candidate_of_.find(part);
        if (found == candidate_of_.end()) return;
        auto& touches = candidates_[found->second].touches;
        if (touches.empty() || touches.back().observation != i)
          touches.push_back({i, 0, index_of(crossing.arrival) % 2});
        const double share = touches.back().share + crossing.share;
        touches.back().share = share > 0.9999 ? 1 : share;
      });
    }
  }

  // Averages over manners and rates, so that a part earns nothing for having more ways to fit.
  Fit fit(std::size_t index) const {
    const Candidate& candidate = candidates_[index];
    Fit result{index};
    double best = -HUGE_VAL;
    for (const double rate : rates()) {
      std::array<double, 4> gains{};  // by side and size
      for (const auto& [observation, share, side] : candidate.touches) {
        gains.at(side * 2 + (observations_[observation].large ? 1 : 0)) += model_.gain(observation, {0, share, rate});
      }
      for (const Manner& manner : std::holds_alternative<CableId>(candidate.part) ? kCableManners : kSwitchManners) {
        double score = candidate.log_prior + std::log(manner.prior / static_cast<double>(rates().size()));
        for (std::size_t kind = 0; kind < gains.size(); ++kind)
          score += manner.harms(kind / 2, kind % 2 == 1) ? gains.at(kind) : 0;
        result.log_odds = log_sum(result.log_odds, score);
        if (score > best) {
          best = score;
          result.manner = &manner;
          result.rate = rate;
        }
      }
    }
    return result;
  }

  void assume(std::size_t id, const Fit& fault) {
    faults_[id] = fault;
    for (const auto& [observation, share, side] : candidates_[fault.candidate].touches) {
      if (fault.manner->harms(side, observations_[observation].large)) model_.add(observation, {id, share, fault.rate});
    }
  }

  Fit withdraw(std::size_t id) {
    const Fit fault = faults_.extract(id).mapped();
    for (const Touch& touch : candidates_[fault.candidate].touches) model_.remove(touch.observation, id);
    return fault;
  }

  // A fault mostly lowers the others' odds, so only the one in front needs fitting again.
  bool add_faults() {
    std::priority_queue<Fit> queue;
    for (std::size_t i = 0; i < candidates_.size(); ++i) queue.push(fit(i));
    const std::size_t before = faults_.size();
    while (!queue.empty() && queue.top().log_odds > 0) {
      const Fit fresh = fit(queue.top().candidate);
      queue.pop();
      if (!queue.empty() && fresh < queue.top()) {
        queue.push(fresh);
      } else if (fresh.log_odds > 0) {
        assume(next_id_++, fresh);
      }
    }
    return faults_.size() > before;
  }

  // Every part that lies on one of the candidate's lossy flows, itself included, best first.
  std::vector<Fit> rivals_of(std::size_t index) const {
    std::map<std::size_t, Fit> fits;
    for (const Touch& touch : candidates_[index].touches) {
      if (observations_[touch.observation].packets.lost == 0) continue;
      for_each_part(observations_[touch.observation], [&](const Part& part, const Crossing& /*crossing*/) {
        if (const std::size_t rival = candidate_of_.at(part); !fits.contains(rival)) fits[rival] = fit(rival);
      });
    }
    std::vector<Fit> rivals;
    rivals.reserve(fits.size());
    for (const auto& [rival, its_fit] : fits) rivals.push_back(its_fit);
    std::stable_sort(rivals.begin(), rivals.end(), [&](const Fit& a, const Fit& b) {
      return std::pair(a.log_odds, a.candidate == index) > std::pair(b.log_odds, b.candidate == index);
    });
    return rivals;
  }

  bool reconsider_faults() {
    bool changed = false;
    for (const auto& [id, old] : std::map(faults_)) {
      withdraw(id);
      const Fit best = rivals_of(old.candidate).front();
      if (best.log_odds > 0) assume(id, best);
      changed = changed || best.log_odds <= 0 || best.candidate != old.candidate;
    }
    return changed;
  }

  // A part appears twice where its two directions or sizes lose at different rates.
  std::optional<LocatedFault> weigh(const std::vector<std::size_t>& ids) {
    std::vector<Fit> own;
    own.reserve(ids.size());
    for (const std::size_t id : ids) own.push_back(withdraw(id));
    const auto rivals = rivals_of(own.front().candidate);
    for (std::size_t i = 0; i < ids.size(); ++i) assume(ids[i], own[i]);

    double total = 0;  // the odds of no fault here are 1
    for (const Fit& rival : rivals) total = log_sum(total, rival.log_odds);
    if (1 - std::exp(-total) < kLeastCertaintyOfFault) return std::nullopt;
    LocatedFault fault{{candidates_[own.front().candidate].part}};
    for (const Fit& rival : rivals) {
      const Suspect suspect{candidates_[rival.candidate].part,
                            std::min(std::exp(rival.log_odds - total), kMostConfidence)};
      if (suspect.part == fault.suspect.part) {
        fault.suspect = suspect;
      } else if (std::exp(rival.log_odds - rivals.front().log_odds) >= kLeastShareOfAlternative) {
        fault.alternatives.push_back(suspect);
      }
    }
    const Manner& manner = *own.front().manner;
    fault.only_large = std::all_of(own.begin(), own.end(), [](const Fit& each) { return each.manner->only_large; });
    if (manner.side &&
        std::all_of(own.begin(), own.end(), [&](const Fit& each) { return each.manner->side == manner.side; })) {
      fault.only_towards = ends_of(std::get<CableId>(fault.suspect.part)).at(*manner.side);
    }
    return fault;
  }

  const Inventory& inventory_;
  const std::vector<Observation>& observations_;
  LossModel model_;
  std::vector<Candidate> candidates_;
  std::map<Part, std::size_t> candidate_of_;
  std::map<std::size_t, Fit> faults_;
  std::size_t next_id_ = 0;
};

}  // namespace

std::vector<LocatedFault> locate_loss(const Inventory& inventory, const std::vector<Observation>& observations) {
  if (std::none_of(observations.begin(), observations.end(), [](const auto& seen) { return seen.packets.lost > 0; }))
    return {};
  Locator usual(inventory, observations);
  const double score = usual.search();
  if (usual.model().background() < kSuspiciousBackground) return usual.report();
  // Where most flows cross one fault, as in a small fabric, the background takes its place before it can be chosen.
  Locator strict(inventory, observations);
  strict.model().assume_no_background();
  return strict.search() > score ? strict.report() : usual.report();
}

double share_through(const Inventory& inventory, const Path& path, const Part& part, std::optional<PortId> towards) {
  double share = 0;
  for (const Crossing& crossing : path.crossings) {
    const bool meets = part == Part(cable_of(crossing.arrival)) || part == Part(inventory[crossing.arrival].device);
    if (meets && (!towards || towards == crossing.arrival)) share += crossing.share;
  }
  return std::min(share, 1.0);
}

}  // namespace starctl
