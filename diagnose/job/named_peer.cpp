#include <algorithm>

#include "diagnose/job/victims.h"

namespace starctl {

namespace {

using HostPair = std::pair<std::string_view, std::string_view>;

bool names_both_ends(const Event& event) {
  return !event.peer.empty() && !event.host.empty() && event.host != event.peer;
}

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
    const bool blames_the_path = std::ranges::any_of(
        unanswered_, [](const Event& each) { return each->signature->blames == VerdictClass::network; });
    if (blames_the_path || is_hub_cut_off()) return network_fault();
    const auto gone = gone_among(unanswered_.empty() ? left_ : unanswered_);
    if (gone.size() == 1) return left_first(*gone.begin());
    const bool are_named = std::ranges::any_of(unanswered_, [](const Event& each) { return !each.peer.empty(); });
    if (!unanswered_.empty() && (gone.empty() || hub()) && (are_named || all_hosts_spoke())) return network_fault();
    return std::nullopt;
  }

 private:
  bool all_hosts_spoke() const {
    return story_.roster.knows_every_rank() &&
           std::ranges::all_of(story_.roster.hosts(), [&](auto host) { return has_lived(host); });
  }

  // One rank that died in silence is enough to leave its peers unanswered.
  bool has_lived(std::string_view host) const {
    const auto ranks = story_.roster.ranks_on(host);
    const auto has_spoken = [&](JobRank rank) { return ranks_that_spoke_.contains(rank); };
    return (!ranks.empty() && std::ranges::all_of(ranks, has_spoken)) ||
           std::ranges::count(unanswered_, host, &Event::host) > 0;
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
      if (names_both_ends(each)) found.insert(std::minmax(each.host, each.peer));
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
    const auto most = std::ranges::max_element(paths, {}, [](const auto& each) { return each.second; });
    if (all.size() < 2 || most->second * 3 < all.size() * 2 ||
        std::ranges::count_if(paths, [&](const auto& each) { return each.second == most->second; }) > 1)
      return std::nullopt;
    const bool blames_the_path = unanswered_.front()->signature->blames == VerdictClass::network;
    return has_lived(most->first) || blames_the_path ? std::optional(most->first) : std::nullopt;
  }

  // A host that failed only towards a silent one may be that one's first victim, and the others its own.
  bool is_hub_cut_off() const {
    const auto host = hub();
    return host && std::ranges::any_of(unanswered_, [&](const Event& each) {
             return each.host == *host && !each.peer.empty() && has_lived(each.peer);
           });
  }

  Culprit link_of(std::string_view host, double confidence) const {
    Culprit link = culprit_at(CulpritKind::link, host, {}, Basis::inferred);
    link.confidence = confidence;
    const Events own = those(unanswered_, [&](const Event& each) { return each.host == host; });
    if (!own.empty()) link.port = (*own.front())[Slot::device];
    quote_into(link, those(unanswered_, [&](const Event& each) { return each.peer == host; }));
    quote_into(link, own, 1);
    link.alternatives.push_back(
        {.kind = CulpritKind::nic, .device = link.device, .component = link.port, .confidence = confidence});
    return link;
  }

  Lead network_fault() const {
    Lead lead{.kind = VerdictClass::network,
              .basis = Basis::inferred,
              .advice = "Probe the path to find the faulty cable or switch."};
    if (const auto host = hub()) {
      lead.culprits = {link_of(*host, confidence_of(Basis::inferred))};
      lead.sentence =
          fmt::format("the {} carried no traffic to or from several peers, while the host's ranks still ran",
                      describe(lead.culprits.front()));
    } else if (pairs().size() == 1) {
      const Event& first = *std::ranges::find_if(unanswered_, names_both_ends);
      lead.culprits.emplace_back(link_of(first.peer, 0.4)).alternatives.push_back(link_of(first.host, 0.4));
      lead.sentence =
          fmt::format("the path between {} and {} carried no traffic; either end or a switch may be at fault",
                      first.host, first.peer);
    } else {
      lead.culprits = {culprit_at(CulpritKind::network_switch, "", {}, Basis::place)};
      quote_into(lead.culprits.front(), unanswered_, 3);
      lead.sentence =
          story_.steps.empty()
              ? "hosts could not reach each other over RDMA from the start; the GID may be wrong, or routes may be "
                "missing"
              : "RDMA failed between several hosts that still ran, which points at a switch or an inter-switch link";
    }
    return lead;
  }

  Lead left_first(std::string_view host) const {
    Events complaints = unanswered_;
    complaints.insert(complaints.end(), left_.begin(), left_.end());
    auto ranks = story_.roster.ranks_on(host);
    std::erase_if(ranks, [&](JobRank rank) { return ranks_that_spoke_.contains(rank); });
    Culprit culprit = culprit_at(ranks.size() == 1 ? CulpritKind::process : CulpritKind::host, host,
                                 ranks.empty() ? std::nullopt : std::optional(ranks.front()), Basis::place);
    quote_into(culprit, those(complaints, [&](const Event& each) { return each.peer == host; }));
    return {.culprits = {culprit},
            .sentence = fmt::format(
                "its peers lost {}, and nothing from there says whether a process, the host or its link failed", host),
            .advice = "Give that host's kernel log (`dmesg -T`) as well, and its own output if that is missing."};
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
