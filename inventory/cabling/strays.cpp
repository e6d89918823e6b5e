#include <map>
#include <tuple>

#include "core/text.h"
#include "inventory/cabling/survey_view.h"

namespace starctl {
namespace {

// Turns unplanned ("stray") links into instructions for a technician.
//
// A stray link that uses a planned port displaces the cable that was planned there. That cable's other port may have
// another stray link, and so on. So planned cables and stray links alternate along a chain, and each shares a port with
// the next. Pairing a cable with an adjacent link explains both as one miswired cable: the shared port is right, and
// the other end must move. A chain of odd length has one part left over, which is a missing cable or an unexpected
// link. The pairing with the highest likelihood() is chosen. A closed chain of two cables is a swap.
struct ChainPart {
  std::optional<CableId> cable{};
  StrayLink link{};
  std::optional<PortId> shared_port{};  // shared with the next part
};

std::string bare_label(const CableEnd& end) {
  const std::string_view label = end.faceplate;
  return std::string(lowercase(label).starts_with("port") ? trim(label.substr(4)) : label);
}

class StrayExplainer {
 public:
  StrayExplainer(const SurveyView& observed, const std::vector<StrayLink>& strays)
      : observed_(observed), strays_(strays) {
    for (std::size_t i = 0; i < strays.size(); ++i) {
      for (const SeenPortId end : strays[i]) {
        if (const auto port = observed_.planned(end)) stray_at_[*port] = i;
      }
    }
  }

  std::vector<Difference> run() && {
    std::vector<bool> done(strays_.size());
    for (std::size_t i = 0; i < strays_.size(); ++i) {
      if (done[i]) continue;
      const auto chain = chain_through(i);
      for (const ChainPart& part : chain) {
        if (part.shared_port) done[stray_at_.at(*part.shared_port)] = true;
      }
      explain(chain);
    }
    return std::move(found_);
  }

 private:
  // Follows the chain from one end of a stray link until the chain ends or closes.
  std::vector<ChainPart> walk(std::size_t first, SeenPortId out) const {
    std::vector<ChainPart> parts;
    for (std::size_t stray = first;;) {
      const auto near = observed_.planned(out);
      parts.push_back({.link = strays_[stray], .shared_port = near});
      if (!near) return parts;
      const PortId far = peer_of(*near);
      const bool continues = stray_at_.contains(far);
      parts.push_back({.cable = cable_of(far), .shared_port = continues ? std::optional(far) : std::nullopt});
      if (!continues || stray_at_.at(far) == first) return parts;
      stray = stray_at_.at(far);
      out = strays_[stray][observed_.planned(strays_[stray][0]) == far ? 1 : 0];
    }
  }

  std::vector<ChainPart> chain_through(std::size_t stray) const {
    auto ahead = walk(stray, strays_[stray][1]);
    if (ahead.back().shared_port) return ahead;
    const auto behind = walk(stray, strays_[stray][0]);
    std::vector<ChainPart> chain;
    for (std::size_t i = behind.size() - 1; i > 0; --i)
      chain.push_back({behind[i].cable, behind[i].link, behind[i - 1].shared_port});
    chain.insert(chain.end(), ahead.begin(), ahead.end());
    return chain;
  }

  SeenPortId stray_end_from(PortId port) const {
    const StrayLink& link = strays_[stray_at_.at(port)];
    return link[observed_.planned(link[0]) == port ? 1 : 0];
  }

  // Scores how likely it is that the cable's end at the shared port is the correct end. The strongest sign is that the
  // link reaches the planned device (8), then the planned tier (4), and last that this is the lower end (1).
  int likelihood(const ChainPart& part) const {
    if (!part.shared_port) return 0;
    const PortId kept = *part.shared_port;
    const auto device = observed_.device_at(stray_end_from(kept));
    const Role planned_role = observed_.plan.owner(peer_of(kept)).role;
    return (device == observed_.plan[peer_of(kept)].device ? 8 : 0) +
           (device && observed_.plan[*device].role == planned_role ? 4 : 0) +
           (observed_.plan.owner(kept).role < planned_role ? 1 : 0);
  }

  void explain(const std::vector<ChainPart>& chain) {
    const bool is_ring = chain.back().shared_port.has_value();
    // Pairs start at even indexes before `left_over`, and at odd indexes after it. In a ring it is 0 or the length.
    int gain = 0;
    int best_gain = 0;
    std::size_t left_over = 0;
    for (std::size_t i = 0; i + 1 < chain.size(); i += 2) {
      gain += likelihood(chain[i]) - likelihood(chain[i + 1]);
      const bool may_leave_over = is_ring ? i + 2 == chain.size() : chain.size() % 2 == 1;
      if (may_leave_over && gain > best_gain) std::tie(best_gain, left_over) = std::pair(gain, i + 2);
    }
    if (!is_ring && chain.size() % 2 == 0) left_over = chain.size();
    const std::size_t first = found_.size();
    for (std::size_t i = 0; i < chain.size(); ++i) {
      if (const auto shared_port = chain[i].shared_port; shared_port && i % 2 == (i < left_over ? 0 : 1))
        add_miswired(*shared_port, is_ring ? chain.size() / 2 : 0);
    }
    if (is_ring && chain.size() == 4) describe_as_swap(found_[first], found_[first + 1]);
    if (chain.size() % 2 == 0) return;
    const ChainPart& odd = chain[left_over];
    found_.push_back(odd.cable ? missing_cable(observed_, *odd.cable) : unexpected_link(odd.link));
  }

  bool is_addressed(PortId port) const {
    const auto seen = observed_.seen(port);
    return observed_.plan[port].address || (seen && observed_.survey[*seen].is_addressed);
  }

  // `cables_in_ring` is 0 if the chain is open. In a ring, every move waits for another one.
  void add_miswired(PortId kept, std::size_t cables_in_ring) {
    const PortId wanted = peer_of(kept);
    const CableEnd to = observed_.end_of(wanted);
    const CableEnd from = observed_.end_of(stray_end_from(kept));
    Difference difference{DifferenceKind::miswired, observed_.end_of(kept), to, from};
    const bool same_device = from.known == to.known;
    if (!same_device) {
      difference.detail = observed_.plan.owner(kept).is_host() ? "the host's port is on a different switch than planned"
                                                               : "it connects different devices than planned";
    } else if (observed_.plan.owner(wanted).is_host()) {
      difference.detail = "the host's NICs are crossed, so traffic leaves its rail";
    } else if (observed_.plan.plane_of(kept).transport != Transport::infiniband && is_addressed(wanted)) {
      difference.detail = "each port has its own address, so the link carries no traffic at this port";
    } else {
      difference.cost = Cost::tidiness;
      difference.detail = "it reaches the right switch, at another port";
    }
    difference.remedy = same_device ? fmt::format("At {}, move the cable from port {} to port {}", to.device,
                                                  bare_label(from), bare_label(to))
                                    : fmt::format("Move the end at {} to {}", describe(from), describe(to));
    if (cables_in_ring > 2) {
      difference.remedy +=
          fmt::format(". {} cables are in each other's ports: unplug all of those ends first.", cables_in_ring);
    } else {
      difference.remedy += stray_at_.contains(wanted) ? ", after another step has freed that port." : ".";
    }
    if (!from.known)
      difference.remedy =
          fmt::format("Cable {} to {}, in place of {}.", describe(difference.at), describe(to), describe(from));
    difference.label = observed_.plan[cable_of(kept)].label;
    difference.work_at = from.known ? from : difference.at;
    found_.push_back(std::move(difference));
  }

  static void describe_as_swap(Difference& one, Difference& other) {
    CableEnd a = one.work_at;
    CableEnd b = other.work_at;
    if (a.device == b.device ? natural_less(b.faceplate, a.faceplate) : natural_less(b.device, a.device))
      std::swap(a, b);
    one.remedy = other.remedy =
        a.device == b.device
            ? fmt::format("These two are swapped at {}: exchange ports {} and {}.", a.device, bare_label(a),
                          bare_label(b))
            : fmt::format("These two are swapped: exchange the ends at {} and {}.", describe(a), describe(b));
    one.work_at = other.work_at = a;
  }

  Difference unexpected_link(StrayLink link) const {
    const auto rank = [&](SeenPortId end) {
      const auto device = observed_.device_at(end);
      return device ? 1 + static_cast<int>(!observed_.plan[*device].is_host()) : 0;
    };
    if (rank(link[1]) > rank(link[0])) std::swap(link[0], link[1]);
    const CableEnd far = observed_.end_of(link[1]);
    Difference difference{DifferenceKind::unexpected, observed_.end_of(link[0]), std::nullopt, far};
    const bool joins_switches = rank(link[1]) == 2;
    difference.cost = joins_switches ? Cost::performance : Cost::tidiness;
    difference.detail = joins_switches ? "it adds a path that the design does not have" : "the plan does not have it";
    difference.remedy =
        fmt::format("Remove the cable from {} to {}, or add it to the plan.", describe(difference.at), describe(far));
    difference.work_at = difference.at;
    return difference;
  }

  const SurveyView& observed_;
  const std::vector<StrayLink>& strays_;
  std::map<PortId, std::size_t> stray_at_;
  std::vector<Difference> found_;
};

}  // namespace

std::vector<Difference> explain_strays(const SurveyView& observed, const std::vector<StrayLink>& strays) {
  return StrayExplainer(observed, strays).run();
}

Difference missing_cable(const SurveyView& observed, CableId cable) {
  const auto [a, b] = ends_of(cable);
  const CableEnd far = observed.end_of(b);
  Difference difference{DifferenceKind::missing, observed.end_of(a), far};
  difference.detail = "there is no link";
  difference.remedy =
      fmt::format("Connect {} to {}. If the cable is there, check that both ports are enabled, then reseat it.",
                  describe(difference.at), describe(far));
  difference.label = observed.plan[cable].label;
  difference.work_at = difference.at;
  return difference;
}

}  // namespace starctl
