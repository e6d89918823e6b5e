#pragma once

#include <array>
#include <string>
#include <vector>

#include "reports/model/report.h"

// The words that every format of a report shares. They are plain text, and each format escapes them.
namespace starctl {

std::string utc_text(std::chrono::sys_seconds time);                      // 2026-12-25 14:03 UTC
std::string age_text(std::chrono::seconds age);                           // 3 days
std::string first_few(std::vector<std::string> items, std::size_t most);  // a, b and 7 more

// ACCEPTED, or a diagnosis's class.
std::string headline_of(const RunReport& report);
Status mood_of(const RunReport& report);
std::string title_of(const RunReport& report);
std::string extent_of(const RunReport& report);  // 16 hosts, 8 switches and 48 cables; 2 runs from ...
std::string selection_text(const Selection& selection);
std::string location_of(const Finding& finding);
std::string rack_of(const Inventory& inventory, const Finding& finding);

struct StageTally {
  std::string name;
  std::array<std::size_t, 5> counts{};  // by Status
  std::size_t untested_hosts = 0;

  std::size_t operator[](Status status) const { return counts.at(static_cast<std::size_t>(status)); }
};
std::vector<StageTally> stage_tallies(const RunReport& report);

struct TitledLines {
  std::string title;
  std::vector<std::string> lines;
};
// Never tested, skipped and waived.
std::vector<TitledLines> exceptions_of(const RunReport& report);
// A verdict's culprits, what it ruled out, and what to do.
std::vector<TitledLines> argument_of(const Verdict& verdict);
// The parts of it that `diagnose` prints too.
TitledLines evidence_against(const Culprit& culprit, const Verdict& verdict);
TitledLines faults_beside(const Verdict& verdict);
bool is_done_by_its_command(const Action& action);  // the command of any other comes after its advice
std::vector<Limit> limits_of(const RunReport& report);
std::vector<Limit> provenance_of(const RunReport& report);  // versions and hashes

std::string comparison_text(const Comparison& comparison);
std::string shift_text(const Shift& shift);  // fixed; was fail

// A failure, or what could not be told; like ones in one rack are one item.
struct PunchItem {
  std::string rack;
  DatedFinding finding;
  std::string where;
  std::string label;  // of its cable
};
std::vector<PunchItem> punch_list(const RunReport& report);

}  // namespace starctl
