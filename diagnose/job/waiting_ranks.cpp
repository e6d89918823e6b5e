#include <algorithm>

#include "diagnose/job/explanations.h"

namespace starctl {

namespace {

struct Wait {
  Event timeout;
  std::string_view group{};  // blank where no line gives it
};

// PyTorch logs the group of a timeout on the next line.
std::map<JobRank, Wait> waits_in(const JobTimeline& timeline) {
  std::map<JobRank, Wait> waits;
  for (const Event& event : timeline.with({LineRole::timeout, LineRole::position})) {
    if (!event.rank || event[Slot::sequence].empty()) continue;
    if (event->is(LineRole::timeout)) waits.try_emplace(*event.rank, Wait{event});
    const auto wait = waits.find(*event.rank);
    if (wait != waits.end() && wait->second.group.empty() &&
        wait->second.timeout[Slot::sequence] == event[Slot::sequence])
      wait->second.group = event[Slot::group];
  }
  return waits;
}

bool is_point_to_point(std::string_view operation) {
  const std::string plain = lowercase(operation);
  return contains(plain, "send") || contains(plain, "recv") || plain == "coalesced";
}

// Lines from different groups can look the same. Within one group, no group rank appears twice.
bool are_of_one_group(const std::vector<Wait>& waits) {
  std::set<std::string_view> places;
  return std::ranges::all_of(waits, [&](const Wait& wait) {
    return places.insert(wait.timeout[Slot::group_rank]).second &&
           (!wait.group.empty() || wait.timeout->number(Slot::group_rank) == wait.timeout.rank);
  });
}

// Whether every rank must give this operation the same size.
bool has_equal_sizes(std::string_view operation) {
  const std::string plain = replace_all(lowercase(operation), "_", "");
  return plain == "allreduce" || plain == "broadcast" || plain == "reduce" || plain == "allgatherbase" ||
         plain == "reducescatterbase";
}

struct RasRank {
  Event event;
  std::uint64_t launched = 0;
};

// One section of NCCL's RAS status report: its heading, and the ranks that are listed under it.
struct RasSection {
  Event topic;
  std::vector<RasRank> ranks{};
  std::uint64_t most_launched = 0;

  bool compares_counts() const { return contains(topic[Slot::detail], "operation counts"); }
  bool lists_the_absent() const {
    return contains(topic[Slot::detail], "Missing") || contains(topic[Slot::detail], "dead");
  }
};

std::vector<RasSection> sections_of(const JobTimeline& timeline) {
  std::vector<RasSection> sections;
  std::uint64_t launched = 0;
  for (const Event& event : timeline.with({LineRole::status})) {
    if (!event[Slot::detail].empty()) sections.push_back({event});
    if (sections.empty()) continue;
    if (!event[Slot::enqueued].empty() || !event[Slot::status].empty())
      launched = event->number<std::uint64_t>(Slot::enqueued).value_or(0);
    if (sections.back().compares_counts() && event[Slot::detail].empty())
      sections.back().most_launched = std::max(sections.back().most_launched, launched);
    if (event.pid && !event.peer.empty()) sections.back().ranks.push_back({event, launched});
  }
  return sections;
}

auto processes_named(const JobTimeline& timeline, const std::vector<RasSection>& sections, bool absent) {
  std::map<std::pair<std::string_view, std::uint32_t>, Culprit> named;
  for (const RasSection& section : sections) {
    for (const auto& [event, launched] : section.ranks) {
      const bool is_behind = section.compares_counts() && launched != section.most_launched;
      if (absent ? !section.lists_the_absent() : !is_behind) continue;
      const Culprit first = culprit_at(CulpritKind::process, event.peer,
                                       timeline.rank_map.rank_of(event.peer, *event.pid), Basis::location);
      Culprit& culprit = named.try_emplace({event.peer, *event.pid}, first).first->second;
      if (!culprit.rank) culprit.rank = event->number(Slot::group_rank);
      if (culprit.evidence.size() < 4) quote_into(culprit, {section.topic, event});
    }
  }
  return named;
}

}  // namespace

std::optional<Hypothesis> mismatch_among(const std::vector<Participant>& participants, std::string_view collective) {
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
  Hypothesis result{VerdictClass::application, Basis::stated, odd,
                    fmt::format("at {}, {} called {} while {} called {}", collective, describe_ranks(odd), odd_call,
                                counted(usual.mapped().size(), "other"), usual.key()),
                    "Make every rank call the same collectives, in the same order and with the same sizes."};
  Culprit& first = result.culprits.front();
  first.evidence.push_back(usual.mapped().front().evidence.front());
  if (odd.size() == usual.mapped().size()) {
    first.alternatives = {usual.mapped().front()};
    for (Culprit& culprit : result.culprits) culprit.confidence = 0.5;
  }
  return result;
}

std::optional<Hypothesis> mismatched_collectives(const JobTimeline& timeline) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Wait>> collectives;
  for (const auto& [rank, wait] : waits_in(timeline))
    collectives[{wait.group.empty() ? "0" : wait.group, wait.timeout[Slot::sequence]}].push_back(wait);
  for (const auto& [collective, waits] : collectives) {
    if (!are_of_one_group(waits)) continue;
    std::vector<Participant> participants;
    for (const Wait& wait : waits) {
      const Event& event = wait.timeout;
      participants.push_back({culprit_at(CulpritKind::process, event.host, event.rank, Basis::stated),
                              std::string(event[Slot::operation]), std::string(event[Slot::size])});
      quote_into(participants.back().process, {event});
    }
    if (auto result = mismatch_among(participants, fmt::format("collective {}", collective.second))) return result;
  }
  return std::nullopt;
}

std::optional<Hypothesis> late_ranks(const JobTimeline& timeline) {
  const auto waits = waits_in(timeline);
  std::map<std::string_view, Event> awaited;
  for (const auto& [rank, wait] : waits) {
    if (!is_point_to_point(wait.timeout[Slot::operation]))
      awaited.try_emplace(wait.group.empty() ? "0" : wait.group, wait.timeout);
  }
  Hypothesis result{.advice = std::string(kInspectTheRank)};
  std::set<JobRank> named;
  for (const Event& event : timeline.with({LineRole::position})) {
    const auto wait = awaited.find(event[Slot::group].empty() ? "0" : event[Slot::group]);
    if (!event.rank || waits.contains(*event.rank) || wait == awaited.end() ||
        event->number<std::int64_t>(Slot::enqueued) >= wait->second->number<std::int64_t>(Slot::sequence) ||
        !named.insert(*event.rank).second)
      continue;
    quote_into(result.culprits.emplace_back(culprit_at(CulpritKind::process, event.host, event.rank, Basis::location)),
               {event, wait->second});
    result.sentence =
        fmt::format(" never entered collective {}, which the others waited in", wait->second[Slot::sequence]);
  }
  if (result.culprits.empty()) return std::nullopt;
  result.sentence = describe_ranks(result.culprits) + result.sentence;
  return result;
}

// A rank's silence is evidence only if every rank's output is available, and most of the others logged an error.
std::optional<Hypothesis> silent_ranks(const JobTimeline& timeline) {
  const Events timeouts = timeline.with({LineRole::timeout});
  if (timeouts.empty() || !timeline.rank_map.knows_every_rank()) return std::nullopt;
  std::set<JobRank> silent;
  for (JobRank rank = 0; rank < timeline.rank_map.world_size(); ++rank) silent.insert(rank);
  for (const Event& victim : timeline.secondary_errors()) {
    if (contains(victim->line->text, "x across cluster]")) return std::nullopt;  // Ray folds equal lines
    if (victim.rank) silent.erase(*victim.rank);
  }
  Hypothesis result{.advice = std::string(kInspectTheRank)};
  for (const JobRank rank : silent)
    result.culprits.push_back(culprit_at(CulpritKind::process, timeline.rank_map.host_of(rank), rank, Basis::location));
  const std::size_t world = timeline.rank_map.world_size();
  if (silent.empty() || (silent.size() * 4 > world && (result.hosts().size() > 1 || silent.size() * 2 > world)))
    return std::nullopt;
  for (Culprit& culprit : result.culprits)
    culprit.evidence = {fmt::format("It printed no error, while {} did, such as {}",
                                    counted(world - silent.size(), "rank"), timeouts.front()->quote())};
  result.sentence = describe_ranks(result.culprits) + " stayed silent while the others timed out";
  for (const Event& success : timeline.with({LineRole::success})) {
    if (!success.rank || !silent.contains(*success.rank)) continue;
    quote_into(result.culprits.front(), {success});
    return Hypothesis{VerdictClass::application, Basis::inferred, result.culprits,
                      describe_ranks(result.culprits) + " finished while the others still waited in a collective",
                      "Give every rank the same number of steps."};
  }
  return result;
}

// Ranks that do not answer come first. A rank that is behind in one communicator may only be waiting in another.
std::optional<Hypothesis> ras_status(const JobTimeline& timeline) {
  const auto sections = sections_of(timeline);
  for (const bool absent : {true, false}) {
    auto named = processes_named(timeline, sections, absent);
    Hypothesis result{.advice =
                          std::string(absent ? "Check whether its process still runs, and read its host's kernel log."
                                             : kInspectTheRank)};
    for (auto& [process, culprit] : named) result.culprits.push_back(std::move(culprit));
    if (result.culprits.empty()) continue;
    result.sentence = fmt::format("NCCL's RAS status shows that {}{}", describe_ranks(result.culprits),
                                  absent ? " stopped answering" : " launched fewer collectives than the others");
    return result;
  }
  return std::nullopt;
}

}  // namespace starctl
