#pragma once

#include "diagnose/job/hypothesis.h"

// Hypotheses from secondary errors, which ranks log because another rank or the network failed.
namespace starctl {

// Uses which host failed to reach which peer. Finds a network fault, or the host that failed first.
std::optional<Hypothesis> named_peer(const JobTimeline& timeline);

// Ranks that wait in different collectives with the same sequence number.
std::optional<Hypothesis> mismatched_collectives(const JobTimeline& timeline);

// Ranks that report that they never entered the collective, or report nothing.
std::optional<Hypothesis> late_ranks(const JobTimeline& timeline);
std::optional<Hypothesis> silent_ranks(const JobTimeline& timeline);

std::optional<Hypothesis> ras_status(const JobTimeline& timeline);
std::optional<Hypothesis> flight_recorder(const std::vector<FlightDump>& dumps, const RankMap& rank_map);

// One rank's call of a collective.
struct Participant {
  Culprit process;  // with its evidence
  std::string operation;
  std::string size;
};
std::optional<Hypothesis> mismatch_among(const std::vector<Participant>& participants, std::string_view collective);

constexpr std::string_view kInspectTheRank =
    "Find what blocked it. Check its Python stack (py-spy), its storage, and its host's kernel log. Do not drain the "
    "host "
    "for this alone.";

}  // namespace starctl
