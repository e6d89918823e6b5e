#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reports/model/run_result.h"
#include "reports/model/terms.h"

// The content of a report on one or more runs, independent of its format.
namespace starctl {

enum class RunIndex : std::uint32_t {};  // in RunReport::runs, the newest first

// Whether a run's files match its seal, which is its SHA256SUMS file. An unsealed run has no such file.
enum class Integrity : std::uint8_t { intact, unsealed, altered };
constexpr auto enum_names(Integrity /*tag*/) { return names("intact", "unsealed", "altered"); }

// SHA-256 hashes in hex. A hash is empty if the run has no such files.
struct RunHashes {
  std::string inventory{};
  std::string settings{};
  std::string evidence{};
};

// The hashes of a report: of its runs, and of what else decided its verdict.
struct ReportHashes : RunHashes {
  std::string terms{};
  std::string waivers{};  // of the file given to the report; the runs' own waivers are among their settings
  std::string verdict{};  // of the other hashes and the headline
};

// Joins hashes into one word. A report contains it once, for all of its runs together.
inline std::string fingerprint_of_runs(const RunHashes& hashes) {
  return "sha256:" + hashes.inventory + ":" + hashes.settings + ":" + hashes.evidence;
}
inline std::string fingerprint_of(const ReportHashes& hashes) {
  return fingerprint_of_runs(hashes) + ":" + hashes.terms + ":" + hashes.waivers + ":" + hashes.verdict;
}

// A document's own SHA-256 follows this label. It is computed with zeros in its place, and then replaces them.
constexpr std::string_view kChecksumLabel = "document-sha256:";
constexpr std::size_t kHashDigits = 64;
inline std::string blank_checksum() { return std::string(kChecksumLabel) + std::string(kHashDigits, '0'); }

struct Limit {  // a name and a value, as a report prints them
  std::string name;
  std::string value;
  auto operator<=>(const Limit&) const = default;
};

struct RunSummary {
  std::string dir{};
  std::string command{};
  std::string playbook{};
  std::string starctl_version{};
  std::chrono::sys_seconds started{};
  Selection selection{};
  Overall overall = Overall::incomplete;
  bool is_repeat = false;  // it reruns another run's failures
  std::vector<std::string> skipped_stages{};
  RunHashes hashes{};
  Integrity integrity = Integrity::unsealed;
  std::vector<Limit> limits{};  // the main thresholds that the checks used
  std::string all_limits{};     // every profile and stage setting, as YAML
  bool is_misdated = false;     // its start time is impossibly late, so its place among the runs is unknown

  bool is_validation = false;
};

struct Asset {
  DeviceId device{};
  AssetKind kind = AssetKind::host;
  std::string component{};
  std::string model{};
  std::string serial{};
  std::string firmware{};
};

// A part that has another serial number than it had in an earlier run.
struct Exchange {
  DeviceId device{};
  AssetKind kind = AssetKind::host;
  std::string component{};
  std::string old_serial{};  // empty if the earlier run found no part there
  std::string new_serial{};
  RunIndex first_seen{};  // the oldest run that read the new part
};

struct DatedFinding : Finding {
  RunIndex run{};
};

// The hosts and cables that no run tested in a stage as the terms require.
struct Gap {
  std::string stage;
  std::vector<DeviceId> hosts{};
  std::vector<CableId> cables{};  // without the cables of the hosts above
  bool was_skipped = false;       // by --skip
  bool was_run = false;           // on other parts
};

struct ReportedStage {
  std::string name;
  std::vector<std::string> checks{};
};

using FromTo = std::pair<PortId, PortId>;

struct BusCurve {  // a collective's bus bandwidth by message size
  DataTransport carrier = DataTransport::tcp;
  Collective collective = Collective::all_reduce;
  std::size_t hosts = 0;
  std::optional<Speed> line_rate{};  // of one host's rails together
  std::map<Bytes, Speed> points{};
};

// The newest value of each measurement.
struct Figures {
  std::map<FromTo, Speed> bandwidths{};  // zero if the transfer failed
  std::vector<BusCurve> curves{};
  std::map<std::pair<BerBasis, PortId>, BitErrorRate> bit_errors{};
  std::map<FromTo, Nanos> delays{};
  std::map<CableId, PacketTally> probes{};
  std::map<DeviceId, std::vector<GpuSpeed>> gpus{};
};

enum class Trend : std::uint8_t { fixed, worse, unchanged, not_retested };
constexpr auto enum_names(Trend /*tag*/) { return names("fixed", "worse", "unchanged", "not_retested"); }

struct FindingChange {
  Trend trend = Trend::unchanged;
  Finding finding;              // the current finding, or the old one if there is none
  std::optional<Status> was{};  // empty if the old run found no problem
};

struct Comparison {
  RunSummary old;
  std::vector<FindingChange> changes{};
};

enum class Acceptance : std::uint8_t { accepted, conditional, rejected, incomplete };
constexpr auto enum_names(Acceptance /*tag*/) { return names("accepted", "conditional", "rejected", "incomplete"); }

struct RunReport {
  Inventory inventory{};  // from the newest run; all ids refer to it
  std::chrono::sys_seconds written{};
  std::string starctl_version{};
  std::vector<RunSummary> runs{};
  ReportHashes hashes{};  // for several runs, the hashes of their hashes

  Overall overall = Overall::incomplete;
  Acceptance acceptance = Acceptance::incomplete;
  std::vector<std::string> reasons{};
  std::optional<Verdict> verdict{};  // set only in a report on a single diagnosis

  Terms terms{};
  std::vector<TermResult> term_results{};
  std::vector<Omission> omissions{};

  std::vector<ReportedStage> stages{};
  std::vector<DatedFinding> findings{};
  std::size_t retired_findings = 0;      // failures and errors on parts no longer in the plan
  std::vector<DatedFinding> repaired{};  // failures that a later test, at least as strong, did not find again
  std::vector<Exchange> exchanges{};
  std::vector<Gap> gaps{};
  std::vector<Asset> assets{};
  Figures figures{};
  std::optional<Comparison> comparison{};
  bool is_redacted = false;

  const RunSummary& operator[](RunIndex run) const { return runs[index_of(run)]; }
  std::chrono::seconds age_of(RunIndex run) const {
    return std::max(written - (*this)[run].started, std::chrono::seconds(0));
  }
};

}  // namespace starctl
