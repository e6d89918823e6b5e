#include <algorithm>

#include "diagnose/job/victims.h"

namespace starctl {

namespace {

struct Wait {
  Event timeout;
  std::string_view group{};  // blank where no line gives it
};

// A timeout's group stands on the line that follows it.
std::map<JobRank, Wait> waits_in(const Story& story) {
  std::map<JobRank, Wait> waits;
  for (const Event& event : story.with({LineRole::timeout, LineRole::position})) {
    if (!event.rank || (*event)[Slot::sequence].empty()) continue;
    if (event->is(LineRole::timeout)) waits.try_emplace(*event.rank, Wait{event});
    const auto wait = waits.find(*event.rank);
    if (wait != waits.end() && wait->second.group.empty() &&
        (*wait->second.timeout)[Slot::sequence] == (*event)[Slot::sequence])
      wait->second.group = (*event)[Slot::group];
  }
  return waits;
}

bool is_point_to_point(std::string_view operation) {
  const std::string plain = lowercase(operation);
  return contains(plain, "send") || contains(plain, "recv") || plain == "coalesced";
}

// Lines of different groups can look alike. In one group no place is taken twice.
bool are_of_one_group(const std::vector<Wait>& waits) {
  std::set<std::string_view> places;
  return std::ranges::all_of(waits, [&](const Wait& wait) {
    return places.insert((*wait.timeout)[Slot::group_rank]).second &&
           (!wait.group.empty() || wait.timeout->number(Slot::group_rank) == wait.timeout.rank);
  });
}

// Whether every rank must give this operation the same size.
bool has_equal_sizes(std::string_view operation) {
  const std::string plain = replace_all(lowercase(operation), "_", "");
  return plain == "allreduce" || plain == "broadcast" || plain == "reduce" || plain == "allgatherbase" ||
         plain == "reducescatterbase";
}

}  // namespace

std::optional<Lead> mismatch_among(const std::vector<Participant>& participants, std::string_view collective) {
  std::map<std::string, std::vector<Culprit>> calls;
  for (const auto& [process, operation, size] : participants) {
    if (is_point_to_point(operation)) return std::nullopt;
    calls[has_equal_sizes(operation) && !size.empty() ? fmt::format("{} of size {}", operation, size) : operation]
        .push_back(process);
  }
  if (calls.size() < 2) return std::nullopt;
  const auto by_size = [](const auto& a, const auto& b) { return a.second.size() < b.second.size(); };
  const auto usual = calls.extract(std::ranges::max_element(calls, by_size));
  const auto& [odd_call, odd] = *std::ranges::min_element(calls, by_size);
  Lead lead{VerdictClass::application, Basis::stated, odd,
            fmt::format("at {}, {} called {} while {} called {}", collective, describe_ranks(odd), odd_call,
                        counted(usual.mapped().size(), "other"), usual.key()),
            "Make every rank call the same collectives, in the same order and with the same sizes."};
  Culprit& first = lead.culprits.front();
  first.evidence.push_back(usual.mapped().front().evidence.front());
  if (odd.size() == usual.mapped().size()) {
    first.alternatives = {usual.mapped().front()};
    for (Culprit& culprit : lead.culprits) culprit.confidence = 0.5;
  }
  return lead;
}

std::optional<Lead> mismatched_collectives(const Story& story) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Wait>> collectives;
  for (const auto& [rank, wait] : waits_in(story))
    collectives[{wait.group.empty() ? "0" : wait.group, (*wait.timeout)[Slot::sequence]}].push_back(wait);
  for (const auto& [collective, waits] : collectives) {
    if (!are_of_one_group(waits)) continue;
    std::vector<Participant> participants;
    for (const Wait& wait : waits) {
      const Event& event = wait.timeout;
      participants.push_back({culprit_at(CulpritKind::process, event.host, event.rank, Basis::stated),
                              std::string((*event)[Slot::operation]), std::string((*event)[Slot::size])});
      quote_into(participants.back().process, {event});
    }
    if (auto lead = mismatch_among(participants, fmt::format("collective {}", collective.second))) return lead;
  }
  return std::nullopt;
}

std::optional<Lead> late_ranks(const Story& story) {
  const auto waits = waits_in(story);
  std::map<std::string_view, Event> awaited;
  for (const auto& [rank, wait] : waits) {
    if (!is_point_to_point((*wait.timeout)[Slot::operation]))
      awaited.try_emplace(wait.group.empty() ? "0" : wait.group, wait.timeout);
  }
  Lead lead{.advice = std::string(kLookAtTheRank)};
  std::set<JobRank> named;
  for (const Event& event : story.with({LineRole::position})) {
    const auto wait = awaited.find((*event)[Slot::group].empty() ? "0" : (*event)[Slot::group]);
    if (!event.rank || waits.contains(*event.rank) || wait == awaited.end() ||
        event->number<std::int64_t>(Slot::enqueued) >= wait->second->number<std::int64_t>(Slot::sequence) ||
        !named.insert(*event.rank).second)
      continue;
    quote_into(lead.culprits.emplace_back(culprit_at(CulpritKind::process, event.host, event.rank, Basis::place)),
               {event, wait->second});
    lead.sentence =
        fmt::format(" never entered collective {}, which the others waited in", (*wait->second)[Slot::sequence]);
  }
  if (lead.culprits.empty()) return std::nullopt;
  lead.sentence = describe_ranks(lead.culprits) + lead.sentence;
  return lead;
}

// Silence means something only where every rank's output is at hand, and nearly all spoke.
std::optional<Lead> silent_ranks(const Story& story) {
  const Events timeouts = story.with({LineRole::timeout});
  if (timeouts.empty() || !story.roster.knows_every_rank()) return std::nullopt;
  std::set<JobRank> silent;
  for (JobRank rank = 0; rank < story.roster.world_size(); ++rank) silent.insert(rank);
  for (const Event& victim : story.victims()) {
    if (contains(victim->line->text, "x across cluster]")) return std::nullopt;  // Ray folds equal lines
    if (victim.rank) silent.erase(*victim.rank);
  }
  Lead lead{.advice = std::string(kLookAtTheRank)};
  for (const JobRank rank : silent)
    lead.culprits.push_back(culprit_at(CulpritKind::process, story.roster.host_of(rank), rank, Basis::place));
  const std::size_t world = story.roster.world_size();
  if (silent.empty() || (silent.size() * 4 > world && (lead.hosts().size() > 1 || silent.size() * 2 > world)))
    return std::nullopt;
  for (Culprit& culprit : lead.culprits)
    culprit.evidence = {fmt::format("It printed no error, while {} did, such as {}",
                                    counted(world - silent.size(), "rank"), timeouts.front()->quote())};
  lead.sentence = describe_ranks(lead.culprits) + " stayed silent while the others timed out";
  for (const Event& success : story.with({LineRole::success})) {
    if (!success.rank || !silent.contains(*success.rank)) continue;
    quote_into(lead.culprits.front(), {success});
    return Lead{VerdictClass::application, Basis::inferred, lead.culprits,
                describe_ranks(lead.culprits) + " finished while the others still waited in a collective",
                "Give every rank the same number of steps."};
  }
  return lead;
}

}  // namespace starctl
