#include "inventory/import/row_status.h"

#include <re2/re2.h>

namespace starctl {
namespace {

// "Cancelled by the customer" ends a cable, but "Installed - dust cap removed" and "not removed" do not.
RowStatuses::Meaning meaning_of_status(const std::string& text) {
  using enum RowStatuses::Meaning;
  constexpr std::string_view kEnded =
      "(?:decommission(?:ed|ing)|removed|deleted|cancel(?:l?ed)?|obsolete|void(?:ed)?|withdrawn|superseded|descoped|"
      "(?:not|no longer) (?:required|needed)|do not "
      "install|storniert|entfernt|entfallen|entfällt|gestrichen|abgebaut|gelöscht|"
      "nicht (?:benötigt|erforderlich)|取消|作废|作廢|拆除|删除|刪除)";
  static const RE2 ended(fmt::format(
      R"re((?i)^[^\pL]*(?:已|(?:cable|link|kabel) )?{}(?:\s*(?:$|[^\pL\s])|\s+(?:by|per|in|on|as|due|rev|am|von|durch)\b))re",
      kEnded));
  static const RE2 mentioned(fmt::format(R"re((?i)(?:^|[^a-z]){}(?:$|[^a-z]))re", kEnded));
  static const RE2 kept(fmt::format(
      R"re((?i)^(?:installed|connected|active|planned|done|ok|verlegt|installiert|已安装)\s*[-,;(，][^,;]*(?:cap|cover|label|kappe|帽)|(?:\bnot |\bnicht |未|不){})re",
      kEnded));
  if (RE2::PartialMatch(text, ended)) return out_of_service;
  return RE2::PartialMatch(text, mentioned) && !RE2::PartialMatch(text, kept) ? unclear : in_service;
}

}  // namespace

bool RowStatuses::is_out_of_service(const CableRow& row) {
  if (row.port(0).empty() && row.port(1).empty()) return false;
  if (const std::string& status = row[SheetField::status]; !status.empty()) {
    Tally& tally = statuses_[status];
    if (++tally.rows == 1) tally.meaning = meaning_of_status(status);
    if (tally.rows == 1 && tally.meaning == Meaning::unclear)
      listing_.refuse(row.line, fmt::format("status '{}' may mean that the cable is gone; write 'cancelled' or "
                                            "'installed', or leave the column out with --map status=none",
                                            status));
    if (tally.meaning == Meaning::out_of_service) return true;
  }
  const std::string& remark = row[SheetField::remarks];
  if (remark.empty()) return false;
  const auto [known, is_new] = remarks_.try_emplace(remark);
  if (is_new) known->second = meaning_of_status(remark);
  if (is_new && known->second == Meaning::unclear)
    listing_.note(row.line, fmt::format("the row is kept, although its remark is '{}'", remark));
  return known->second == Meaning::out_of_service;
}

void RowStatuses::finish() {
  constexpr std::size_t kMostShown = 30;
  std::size_t shown = 0;
  for (const auto& [status, tally] : statuses_) {
    if (++shown > kMostShown)
      return listing_.note(0, "and " + counted(statuses_.size() - kMostShown, "more status", "more statuses"));
    listing_.note(0, fmt::format("status '{}': {} {}", status, counted(tally.rows, "row"),
                                 tally.meaning == Meaning::out_of_service ? "set apart" : "kept"));
  }
}

}  // namespace starctl
