#pragma once

#include "diagnose/job/lead.h"

// What the pattern of the victims says, where no line states a cause.
namespace starctl {

// From who failed towards whom: a network fault, or the host that left first.
std::optional<Lead> named_peer(const Story& story);

// Ranks that wait in different collectives of the same number.
std::optional<Lead> mismatched_collectives(const Story& story);

// Ranks that report that they never entered the collective, or report nothing.
std::optional<Lead> late_ranks(const Story& story);
std::optional<Lead> silent_ranks(const Story& story);

std::optional<Lead> ras_status(const Story& story);
std::optional<Lead> flight_recorder(const std::vector<FlightDump>& dumps, const Roster& roster);

// One rank's part in a collective, for comparing.
struct Participant {
  Culprit process;  // with its evidence
  std::string operation;
  std::string size;
};
std::optional<Lead> mismatch_among(const std::vector<Participant>& participants, std::string_view collective);

constexpr std::string_view kLookAtTheRank =
    "Find what held it up: its Python stack (py-spy), its storage, and its host's kernel log. Do not drain the host "
    "for this alone.";

}  // namespace starctl
