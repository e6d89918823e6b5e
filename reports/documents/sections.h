#pragma once

#include <string>
#include <vector>

#include "reports/findings_text.h"
#include "reports/model/report.h"
#include "reports/table.h"

// The text that all report formats share. It is plain text, and each format escapes it.
namespace starctl {

std::string utc_text(std::chrono::sys_seconds time);                      // 2026-12-25 14:03 UTC
std::string age_text(std::chrono::seconds age);                           // 3 days
std::string first_few(std::vector<std::string> items, std::size_t most);  // a, b and 7 more

// Returns the acceptance, such as ACCEPTED, or the class of a diagnosis.
std::string headline_of(const RunReport& report);
Status headline_status(const RunReport& report);
std::string_view headline_of(Acceptance acceptance);
std::string asset_noun(AssetKind kind, std::size_t count);
bool is_expired(const Waived& waiver, const RunReport& report);  // on the day of the report
std::string waiver_text(const Waived& waiver, const RunReport& report);
std::string title_of(const RunReport& report);
std::string scope_text(const RunReport& report);  // 16 hosts, 8 switches and 48 cables; 2 runs from ...
std::string rack_of(const Inventory& inventory, const Finding& finding);

struct StageTally {
  std::string name;
  StatusCounts counts{};
  std::size_t untested_hosts = 0;
};
std::vector<StageTally> stage_tallies(const RunReport& report);

struct TitledLines {
  std::string title;
  std::vector<std::string> lines;
};
TitledLines completion_section(const RunReport& report);  // what the operator must still run
// Returns the sections "Never tested" and "Skipped", unless they are empty.
std::vector<TitledLines> exceptions_of(const RunReport& report);
// Returns the sections of a diagnosis: its culprits, what it ruled out, and what to do.
std::vector<TitledLines> diagnosis_sections(const Verdict& verdict);
// Two of those sections. `diagnose` prints them too.
TitledLines evidence_against(const Culprit& culprit, const Verdict& verdict);
TitledLines unrelated_faults(const Verdict& verdict);
bool is_done_by_its_command(const Action& action);  // if false, run its command after following its advice
std::vector<Limit> limits_of(const RunReport& report);
std::vector<Limit> provenance_of(const RunReport& report);  // versions and hashes

std::string comparison_text(const Comparison& comparison);
std::string trend_text(const FindingChange& change);  // fixed; was fail

// An entry of the punch list, which has the failures and errors to fix, waived or not. Identical ones in a rack share
// an entry.
struct PunchItem {
  std::string rack;
  DatedFinding finding;
  std::string where;
  std::string label;  // of its cable
  std::string remedy;
};
std::vector<PunchItem> punch_list(const RunReport& report);
constexpr std::string_view kWaivedStatus = "waived";
std::string punch_status(const Finding& finding);

TextRows stage_rows(const RunReport& report);
TextRows run_rows(const RunReport& report);
TextRows punch_rows(const RunReport& report);
TextRows warning_rows(const RunReport& report);
TextRows change_rows(const Comparison& comparison);
TextRows asset_count_rows(const RunReport& report);  // by model and firmware
TextRows named_rows(const std::string& heading, const std::vector<Limit>& values);

}  // namespace starctl
