#pragma once

#include <string>
#include <vector>

#include "reports/model/report.h"
#include "reports/model/verification.h"

// Seals a finished run: writes the hashes of its files to SHA256SUMS, in the form that `sha256sum -c` reads.
namespace starctl {

Outcome seal_run(const std::string& dir);
SealCheck check_seal(const std::string& dir);

// The three hashes that a report prints: of one run, and combined over several runs.
Result<RunHashes> hashes_of(const std::string& dir);
RunHashes hashes_over(const std::vector<RunSummary>& runs);

// The hashes of the terms and waivers that a report was given. The second is empty without a file of waivers.
struct AgreementHashes {
  std::string terms{};
  std::string waivers{};
};
ReportHashes hashes_of_report(const RunHashes& runs, const AgreementHashes& agreed, std::string_view headline);

// Fills in a rendered report's blank checksum. A format without one is returned as it is.
std::string with_checksum(std::string document);

// Checks the runs against their seals, and the reports against the runs and against each hash of `agreed` that is set.
Result<Verification> verify_runs(const std::vector<std::string>& dirs, const std::vector<std::string>& reports,
                                 const AgreementHashes& agreed);

}  // namespace starctl
