#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "reports/model/report.h"

namespace starctl {

struct SealCheck {  // the result of comparing a run's files with its SHA256SUMS
  Integrity integrity = Integrity::unsealed;
  std::vector<std::string> problems{};
};

struct Verification {  // the result of `report --verify`
  struct Run {
    std::string dir;
    RunHashes hashes;
    SealCheck seal;
  };
  enum class Match : std::uint8_t {
    whole,      // it is of exactly these runs, and its text is unchanged
    runs_only,  // it is of these runs, and was written by a release whose reports have no checksum
    no_hashes,  // it is not a report, or its format has no hashes
    other_runs,
    other_terms,
    other_waivers,
    edited,
  };
  struct Document {
    std::string path;
    Match match = Match::no_hashes;
    ReportHashes hashes{};   // as the document states them
    std::string headline{};  // the one that its hash of the verdict stands for

    bool matches() const { return match == Match::whole || match == Match::runs_only; }
  };

  std::vector<Run> runs{};
  RunHashes hashes{};
  std::vector<Document> reports{};

  Overall overall() const {
    const auto any_is = [&](Integrity integrity) {
      return std::ranges::any_of(runs, [&](const Run& run) { return run.seal.integrity == integrity; });
    };
    if (any_is(Integrity::altered) || !std::ranges::all_of(reports, &Document::matches)) return Overall::fail;
    return any_is(Integrity::unsealed) && reports.empty() ? Overall::incomplete : Overall::pass;
  }
};
constexpr auto enum_names(Verification::Match /*tag*/) {
  return names("whole", "runs_only", "no_hashes", "other_runs", "other_terms", "other_waivers", "edited");
}

}  // namespace starctl
