#include <algorithm>

#include "diagnose/job/victims.h"

namespace starctl {

namespace {

using HostPair = std::pair<std::string_view, std::string_view>;

constexpr std::string_view kProbeIt = "Probe the path, to name the cable or switch.";

class Complaints {
 public:
  explicit Complaints(const Story& story) : story_(story) {
    std::map<std::string_view, Event> first_end;
    for (const Event& event : story.events) {
      const bool ends_it = event->is(LineRole::timeout) || (event->is(LineRole::exit) && event.pid);
      if (ends_it && !event.host.empty()) first_end.try_emplace(event.host, event);
    }
    for (const Event& victim : story.victims()) {
      if (victim.rank) ranks_that_spoke_.insert(*victim.rank);

      // Failing towards a process that has already given up is no news.
      const auto ended = first_end.find(victim.peer);
      if (ended != first_end.end() && precedes(ended->second, victim) &&
          (ended->second->is(LineRole::timeout) || complainers_.contains(victim.peer)))
        continue;
      if (victim->is(LineRole::unanswered)) unanswered_.push_back(victim);
      if (victim->is(LineRole::peer_left) && !victim.peer.empty()) left_.push_back(victim);
      if (victim->is(LineRole::unanswered) || victim->is(LineRole::peer_left)) complainers_.insert(victim.host);
    }
  }

  std::optional<Lead> lead() const {
    Events all = unanswered_;
    all.insert(all.end(), left_.begin(), left_.end());
    const bool blames_the_path = std::any_of(unanswered_.begin(), unanswered_.end(), [](const Event& each) {
      return each->signature->blames == VerdictClass::network;
    });
    if (blames_the_path || is_hub_cut_off()) return network_fault();
    const auto gone = gone_among(unanswered_.empty() ? left_ : unanswered_);
    if (gone.size() == 1) return left_first(*gone.begin(), all);
    const bool are_named =
        std::any_of(unanswered_.begin(), unanswered_.end(), [](const Event& each) { return !each.peer.empty(); });
    if (!unanswered_.empty() && (gone.empty() || hub()) && (are_named || all_hosts_spoke())) return network_fault();
    return std::nullopt;
  }

 private:
  bool all_hosts_spoke() const {
    const auto& hosts = story_.roster.hosts();
    return story_.roster.knows_every_rank() &&
           std::all_of(hosts.begin(), hosts.end(), [&](auto host) { return has_lived(host); });
  }

  // One rank that died in silence is enough to leave its peers unanswered.
  bool has_lived(std::string_view host) const {
    const auto ranks = story_.roster.ranks_on(host);
    const bool all_spoke = !ranks.empty() && std::all_of(ranks.begin(), ranks.end(), [&](JobRank rank) {
      return ranks_that_spoke_.contains(rank);
    });
    return all_spoke ||
           std::any_of(unanswered_.begin(), unanswered_.end(), [&](const Event& each) { return each.host == host; });
  }

  std::set<std::string_view> gone_among(const Events& complaints) const {
    std::set<std::string_view> named;
    for (const Event& each : complaints) named.insert(each.peer);
    std::erase_if(named, [&](auto host) {
      return host.empty() || has_lived(host) || (unanswered_.empty() && complainers_.contains(host));
    });
    return named;
  }

  std::set<HostPair> pairs() const {
    std::set<HostPair> found;
    for (const Event& each : unanswered_) {
      if (!each.peer.empty() && !each.host.empty() && each.host != each.peer)
        found.insert(std::minmax(each.host, each.peer));
    }
    return found;
  }

  // The host at one end of most failed paths, and of more than any other.
  std::optional<std::string_view> hub() const {
    std::map<std::string_view, std::size_t> paths;
    const auto all = pairs();
    for (const auto& [a, b] : all) {
      ++paths[a];
      ++paths[b];
    }
    const auto most =
        std::max_element(paths.begin(), paths.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
    if (all.size() < 2 || most->second * 3 < all.size() * 2 ||
        std::count_if(paths.begin(), paths.end(), [&](const auto& each) { return each.second == most->second; }) > 1)
      return std::nullopt;
    const bool blames_the_path = unanswered_.front()->signature->blames == VerdictClass::network;
    return has_lived(most->first) || blames_the_path ? std::optional(most->first) : std::nullopt;
  }

  // A host that failed only towards a silent one may be that one's first victim, and the others its own.
  bool is_hub_cut_off() const {
    const auto host = hub();
    return host && std::any_of(unanswered_.begin(), unanswered_.end(), [&](const Event& each) {
             return each.host == *host && !each.peer.empty() && has_lived(each.peer);
           });
  }

  Culprit link_of(std::string_view host, double confidence) const {
    Culprit link = culprit_at(CulpritKind::link, host, {}, Basis::inferred);
    link.confidence = confidence;
    Events own;
    Events towards;
    for (const Event& each : unanswered_) {
      if (each.host == host) own.push_back(each);
      if (each.peer == host) towards.push_back(each);
    }
    if (!own.empty()) link.port = (*own.front())[Slot::device];
    quote_into(link, towards);
    quote_into(link, own, 1);
    link.alternatives.push_back(
        {.kind = CulpritKind::nic, .device = link.device, .component = link.port, .confidence = confidence});
    return link;
  }

  Lead network_fault() const {
    const auto all = pairs();
    if (const auto host = hub()) {
      const Culprit link = link_of(*host, confidence_of(Basis::inferred));
      return {
          VerdictClass::network,
          Basis::inferred,
          {link},
          fmt::format("the {} carried nothing between it and several peers, while its ranks still ran", describe(link)),
          std::string(kProbeIt)};
    }
    if (all.size() == 1) {
      const Event& first = *std::find_if(unanswered_.begin(), unanswered_.end(), [](const Event& each) {
        return !each.peer.empty() && !each.host.empty() && each.host != each.peer;
      });
      Culprit link = link_of(first.peer, 0.4);
      link.alternatives.push_back(link_of(first.host, 0.4));
      return {VerdictClass::network,
              Basis::inferred,
              {link},
              fmt::format("the path between {} and {} carried nothing; either end or a switch may be at fault",
                          first.host, first.peer),
              std::string(kProbeIt)};
    }
    Culprit shared = culprit_at(CulpritKind::network_switch, "", {}, Basis::inferred);
    shared.confidence = confidence_of(Basis::place);
    quote_into(shared, unanswered_, 3);
    return {VerdictClass::network,
            Basis::inferred,
            {shared},
            story_.steps.empty()
                ? "hosts could not reach each other over RDMA from the start, as with a wrong GID or missing routes"
                : "RDMA failed between several hosts that still ran, which points at a switch or a trunk",
            std::string(kProbeIt)};
  }

  Lead left_first(std::string_view host, const Events& complaints) const {
    auto ranks = story_.roster.ranks_on(host);
    std::erase_if(ranks, [&](JobRank rank) { return ranks_that_spoke_.contains(rank); });
    Culprit culprit = culprit_at(ranks.size() == 1 ? CulpritKind::process : CulpritKind::host, host,
                                 ranks.empty() ? std::nullopt : std::optional(ranks.front()), Basis::place);
    quote_into(culprit, those(complaints, [&](const Event& each) { return each.peer == host; }));
    return {VerdictClass::undetermined,
            Basis::place,
            {culprit},
            fmt::format("its peers lost {}, and nothing from there says whether a process, the host or its link failed",
                        host),
            "Give that host's kernel log (`dmesg -T`) as well, and its own output if that is missing."};
  }

  const Story& story_;
  Events unanswered_;
  Events left_;
  std::set<std::string_view> complainers_;

  std::set<JobRank> ranks_that_spoke_;
};

}  // namespace

std::optional<Lead> named_peer(const Story& story) { return Complaints(story).lead(); }

}  // namespace starctl
