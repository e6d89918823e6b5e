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
  struct Document {
    std::string path;
    bool matches = false;  // it contains the hashes of exactly these runs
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

}  // namespace starctl
