#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reports/model/run_result.h"

// What a report says of one run or of several, before it has a format.
namespace starctl {

enum class RunIndex : std::uint32_t {};  // in RunReport::runs, the newest first

enum class Integrity : std::uint8_t { intact, unsealed, altered };
constexpr auto enum_names(Integrity /*tag*/) { return names("intact", "unsealed", "altered"); }

// SHA-256, in hex; blank where a run has no such files.
struct RunHashes {
  std::string inventory{};
  std::string settings{};
  std::string evidence{};
};

// All three in one word, which a report holds once, for all of its runs together.
inline std::string fingerprint_of(const RunHashes& hashes) {
  return "sha256:" + hashes.inventory + ":" + hashes.settings + ":" + hashes.evidence;
}

struct Limit {
  std::string name;
  std::string value;
  auto operator<=>(const Limit&) const = default;
};

struct RunSummary {
  std::string folder{};
  std::string command{};
  std::string playbook{};
  std::string starctl_version{};
  std::chrono::sys_seconds started{};
  Selection selection{};
  Overall overall = Overall::incomplete;
  bool is_acceptance = false;  // a validation whose playbook requires profiles
  bool is_repeat = false;      // of another run's failures
  std::vector<std::string> skipped_stages{};
  RunHashes hashes{};
  Integrity integrity = Integrity::unsealed;
  std::vector<Limit> limits{};  // the main ones
  std::string all_limits{};     // as YAML
  bool is_misdated = false;     // it claims a later start than it can have had, so its place among the runs is unknown

  bool is_validation = false;
};

enum class AssetKind : std::uint8_t { host, network_switch, gpu, nic, module };
constexpr auto enum_names(AssetKind /*tag*/) { return names("host", "switch", "gpu", "nic", "module"); }

struct Asset {
  DeviceId device{};
  AssetKind kind = AssetKind::host;
  std::string component{};
  std::string model{};
  std::string serial{};
  std::string firmware{};
};

struct DatedFinding : Finding {
  RunIndex run{};
};

// What no run took through a stage.
struct Gap {
  std::string stage;
  std::vector<DeviceId> hosts{};
  std::vector<CableId> cables{};  // other than those hosts' own
  bool was_skipped = false;       // by --skip
};

struct ReportedStage {
  std::string name;
  std::vector<std::string> checks{};
};

using FromTo = std::pair<PortId, PortId>;

struct BusCurve {
  Carrier carrier = Carrier::tcp;
  Collective collective = Collective::all_reduce;
  std::size_t hosts = 0;
  std::optional<Speed> line_rate{};  // of one host's rails together
  std::map<Bytes, Speed> points{};
};

// The newest of each measurement.
struct Figures {
  std::map<FromTo, Speed> bandwidths{};  // nothing, for a transfer that failed
  std::vector<BusCurve> curves{};
  std::map<std::pair<BerBasis, PortId>, BitErrorRate> bit_errors{};
  std::map<FromTo, Nanos> delays{};
};

enum class Trend : std::uint8_t { fixed, worse, unchanged, not_retested };
constexpr auto enum_names(Trend /*tag*/) { return names("fixed", "worse", "unchanged", "not_retested"); }

struct Shift {
  Trend trend = Trend::unchanged;
  Finding finding;              // today's, where there still is one
  std::optional<Status> was{};  // empty where the old run had no objection
};

struct Comparison {
  RunSummary old;
  std::vector<Shift> shifts{};
};

enum class Acceptance : std::uint8_t { accepted, rejected, incomplete };
constexpr auto enum_names(Acceptance /*tag*/) { return names("accepted", "rejected", "incomplete"); }

struct RunReport {
  Inventory inventory{};  // the newest run's; every id is in it
  std::chrono::sys_seconds written{};
  std::string starctl_version{};
  std::vector<RunSummary> runs{};
  RunHashes hashes{};  // one run's own; of several, the hash of theirs

  Overall overall = Overall::incomplete;
  Acceptance acceptance = Acceptance::incomplete;
  std::vector<std::string> reasons{};
  std::optional<Verdict> verdict{};  // only of a diagnosis by itself

  std::vector<ReportedStage> stages{};
  std::vector<DatedFinding> findings{};
  std::size_t retired_findings = 0;        // objections to parts that have since left the plan
  std::vector<DeviceId> replaced_hosts{};  // where an older run met another machine
  std::vector<Gap> gaps{};
  std::size_t hosts_without_acceptance = 0;  // that no first run of an acceptance held to a profile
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
