#include "probes/trace_pacer.h"

#include <algorithm>

namespace starctl {

TracePacer::TracePacer(const Inventory& inventory) : inventory_(inventory) {
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (!inventory.owner(port).is_host())
      tiers_[{inventory[cable_of(port)].plane, inventory.owner(port).role}].insert(inventory.device_at(port));
  }
}

Millis TracePacer::spread_for(const std::vector<Prober::Flow>& flows, Clock::time_point now) {
  constexpr double kAnswersASecond = 400;  // for each switch; below SONiC's limit of 600
  constexpr Millis kBurstOfAnswers{500};   // a switch allows a burst of 500 ms worth of answers
  std::map<Asked, double> questions;
  for (const Prober::Flow& flow : flows) {
    for (int hop = 0; hop < std::min(flow.planned_hops, 32); ++hop) {
      if ((flow.asked_hops >> static_cast<unsigned>(hop) & 1U) == 0) continue;
      const int depth = std::min(hop, flow.planned_hops - 1 - hop);
      const std::pair tier(inventory_[cable_of(flow.from)].plane, depth == 1 ? Role::spine : Role::core);
      if (depth == 0) {
        ++questions[inventory_.device_at(peer_of(hop == 0 ? flow.from : flow.to))];
      } else {
        questions[tier] += 1 / static_cast<double>(std::max<std::size_t>(tiers_[tier].size(), 1));
      }
    }
  }
  Clock::duration spread{};
  for (const auto& [asked, count] : questions) {
    Clock::time_point& caught_up = caught_up_at_[asked];
    caught_up =
        std::max(caught_up, now) + std::chrono::ceil<Micros>(std::chrono::duration<double>(count / kAnswersASecond));
    spread = std::max(spread, caught_up - now - kBurstOfAnswers);
  }
  return std::chrono::ceil<Millis>(spread);
}

}  // namespace starctl
