#pragma once

#include <algorithm>

#include "reports/model/run_result.h"

namespace starctl {

inline std::vector<std::string> named(const RunResult& result) {
  std::vector<std::string> parts;
  for (const Culprit& culprit : result.verdict->culprits) parts.push_back(describe(culprit));
  std::sort(parts.begin(), parts.end());
  return parts;
}

inline std::vector<Finding> with(const RunResult& result, std::string_view check, Status status) {
  auto findings = result.findings;
  std::erase_if(findings, [&](const Finding& finding) { return finding.check != check || finding.status != status; });
  return findings;
}

inline bool names_or_offers(const Culprit& culprit, const std::string& part) {
  return describe(culprit) == part || std::any_of(culprit.alternatives.begin(), culprit.alternatives.end(),
                                                  [&](const auto& other) { return describe(other) == part; });
}

}  // namespace starctl
