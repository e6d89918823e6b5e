#pragma once

#include <map>
#include <optional>
#include <vector>

#include "diagnose/loss_model.h"

namespace starctl {

// Whether an earlier observation of the same flow across the same part had the same result.
enum class Repeat : std::uint8_t { none, of_arrival, of_total_loss };

// Links an observation (loss_model.h) to a part that its flow crosses with probability `share`.
struct Touch {
  std::uint32_t observation = 0;
  float share = 0;
  std::uint8_t side = 0;  // direction: the cable end that receives it; for a host, 1 is inbound and 0 outbound
  bool is_adaptive = false;
  Repeat repeat = Repeat::none;

  bool certain() const { return share > kCertainShare; }
};

// Where a fault may lie: a cable, a switch, a host, or a switch's route to one leaf, host or host's port.
struct Site {
  Part part;
  std::optional<DeviceId> only_to{};
  std::optional<PortId> only_to_port{};  // of that host
  auto operator<=>(const Site&) const = default;
};

// Shortlists the sites that may explain the loss, so that locator.cpp fits a fault to only a few. "Surprise" is how
// badly the loss model explains an observation, and "gain" is how much better it does with one more fault.
class Candidates {
 public:
  Candidates(const Inventory& inventory, const std::vector<Observation>& observations);

  const std::vector<Touch>& touches_of(const Site& site);
  double log_prior_of(const Site& site) const;
  bool is_host(const Site& site) const;

  // The sites whose flows lose more than the model expects, each with an upper bound on the gain of a fault there.
  std::map<Site, double> screen(const LossModel& model);
  // That bound for one site, after the model has changed. It is 0 if the site no longer stands out.
  double bound_of(const Site& site, const LossModel& model);

  // This site and its rivals: the other sites that much of the same unexplained loss also crosses.
  std::vector<Site> rivals_of(const Site& site, const LossModel& model);

 private:
  template <class Visit>
  void for_each_site(const Observation& seen, const Visit& visit) const;
  std::vector<Site> routes_of(const Observation& seen) const;
  std::size_t number_of(const Part& part) const;
  bool stands_out(double surprise, double touches) const;
  void add_touches_at(PortId arrival, std::uint8_t side, std::vector<Touch>& touches) const;
  std::vector<Touch> touches_of_route(const Site& site) const;

  const Inventory& inventory_;
  const std::vector<Observation>& observations_;
  std::vector<std::uint32_t> lossy_;                       // indexes of the observations with loss
  std::vector<std::uint32_t> first_at_port_;               // by port: where its entries in arrivals_ start
  std::vector<std::pair<std::uint32_t, float>> arrivals_;  // observations and their shares, by port
  std::vector<bool> is_host_;
  std::vector<bool> can_fail_whole_;  // false for a host with one port in use, which looks like its cable
  std::vector<float> load_;           // by part: how many observations cross it
  std::size_t hosts_ = 0;
  double usual_surprise_ = 0;      // mean over all observations
  double spread_of_surprise_ = 0;  // standard deviation
  std::map<Site, std::vector<Touch>> touches_;
};

}  // namespace starctl
