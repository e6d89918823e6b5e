#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "diagnose/job/story.h"
#include "diagnose/verdict.h"

namespace starctl {

// What a lead rests on, which sets its confidence.
enum class Basis : std::uint8_t {
  place,     // where the failure began, and not why
  inferred,  // from the pattern of the victims
  symptom,   // from a line that another fault could also cause
  stated,    // by a line that describes the fault itself
};

// One answer to why a job failed.
struct Lead {
  VerdictClass kind = VerdictClass::undetermined;
  Basis basis = Basis::place;
  std::vector<Culprit> culprits{};
  std::string sentence{};  // without a capital or a full stop, so it must not start with a name
  std::string advice{};

  std::set<std::string> hosts() const;
  std::string folded_hosts() const;  // "gpu[01-04]"
};

double confidence_of(Basis basis);

// It has no device where only an address is known.
Culprit culprit_at(CulpritKind kind, std::string_view host, std::optional<JobRank> rank, Basis basis);

// "rank 3 on gpu02", "ranks 6, 7 on gpu04", "12 ranks on gpu[04-05]".
std::string describe_ranks(const std::vector<Culprit>& processes);

// The first few, each quoted with its file and line.
void quote_into(Culprit& culprit, const Events& events, std::size_t most = 2);

}  // namespace starctl
