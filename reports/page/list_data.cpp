#include <unordered_map>

#include "reports/documents/sections.h"
#include "reports/json_values.h"
#include "reports/page/page.h"

namespace starctl {
namespace {

constexpr std::size_t kMostUnfoldedFindings = 20'000;
constexpr std::size_t kBytesOfFindings = 5'000'000;
constexpr std::size_t kBytesOfAssets = 9'000'000;
constexpr std::size_t kLongestListedText = 1000;

// Escapes "<", because "</script>" or "<!--" would break the enclosing script element.
std::string script_safe(const Json& json) { return replace_all(dump(json, -1), "<", "\\u003c"); }

// Rows of JSON, up to `budget` bytes. Each distinct text is stored once, and a numeric cell is the index of a text.
class ListRows {
 public:
  explicit ListRows(std::size_t budget) : budget_(budget) {}

  std::size_t shared(std::string_view text) {
    const auto [entry, is_new] = places_.try_emplace(std::string(text), places_.size());
    if (is_new) texts_ += script_safe(shortened(printable(text), kLongestListedText)) + ",";
    return entry->second;
  }

  bool has_room() {
    left_out_ += texts_.size() + rows_.size() < budget_ ? 0 : 1;
    return left_out_ == 0;
  }
  void add(const Json& row) { rows_ += script_safe(row) + ","; }

  std::string json() const {
    const auto list = [](std::string_view items) {
      return fmt::format("[{}]", items.substr(0, items.empty() ? 0 : items.size() - 1));
    };
    return fmt::format(R"({{"left_out":{},"texts":{},"rows":{}}})", left_out_, list(texts_), list(rows_));
  }

 private:
  std::size_t budget_;
  std::size_t left_out_ = 0;
  std::unordered_map<std::string, std::size_t> places_;
  std::string texts_;
  std::string rows_;
};

// One row for many passes or skips. Its last cell has ranges of device indexes, so that a search can find a host.
void add_folded_row(const RunReport& report, const std::vector<const DatedFinding*>& group, ListRows& rows) {
  std::vector<bool> is_member(report.inventory.devices().size() + 1);
  bool is_alike = true;
  const DatedFinding& first = *group.front();
  for (const Finding* finding : group) {
    if (const auto device = report.inventory.find_device(finding->device)) is_member[index_of(*device)] = true;
    is_alike = is_alike && finding->observed == first.observed;
  }
  std::vector<std::size_t> ranges;
  for (std::size_t i = 0; i < is_member.size(); ++i) {
    if (is_member[i] != (ranges.size() % 2 == 1)) ranges.push_back(is_member[i] ? i : i - 1);
  }
  rows.add({rows.shared(name_of(first.status)), rows.shared(first.check), "",
            fmt::format("{} on {}", counted(group.size(), "finding"),
                        counted(static_cast<std::size_t>(std::ranges::count(is_member, true)), "device")),
            rows.shared(is_alike ? first.observed : "such as: " + first.observed), "", "",
            rows.shared(age_text(report.age_of(first.run))), ranges});
}

std::string finding_rows(const RunReport& report) {
  const bool folds = report.findings.size() > kMostUnfoldedFindings;
  std::map<Status, std::vector<const DatedFinding*>> by_status;
  std::map<std::tuple<Status, std::string_view, RunIndex>, std::vector<const DatedFinding*>> folded;
  for (const DatedFinding& finding : report.findings) {
    const bool is_folded = folds && finding.status < Status::warn;
    auto& list = is_folded ? folded[{finding.status, finding.check, finding.run}] : by_status[finding.status];
    list.push_back(&finding);
  }
  ListRows rows(kBytesOfFindings);
  for (const Status status : {Status::fail, Status::error, Status::warn, Status::skip, Status::pass}) {
    for (const DatedFinding* each : by_status[status]) {
      if (!rows.has_room()) continue;
      rows.add({rows.shared(name_of(status)), rows.shared(each->check), rows.shared(rack_of(report.inventory, *each)),
                rows.shared(location_of(*each)),
                rows.shared(each->waived ? fmt::format("{} (waived: {})", each->observed, each->waived->reason)
                                         : each->observed),
                rows.shared(each->expected), rows.shared(each->remedy),
                rows.shared(age_text(report.age_of(each->run)))});
    }
  }
  for (const auto& [key, group] : folded) {
    if (rows.has_room()) add_folded_row(report, group, rows);
  }
  return rows.json();
}

// Modules come last, so that they are dropped first if the list is too long.
std::string asset_rows(const RunReport& report) {
  ListRows rows(kBytesOfAssets);
  for (const bool modules : {false, true}) {
    for (const Asset& asset : report.assets) {
      if ((asset.kind == AssetKind::module) != modules || !rows.has_room()) continue;
      const Device& device = report.inventory[asset.device];
      rows.add({rows.shared(name_of(asset.kind)), rows.shared(device.rack), rows.shared(device.name),
                rows.shared(asset.component), rows.shared(asset.model),
                shortened(printable(asset.serial), kLongestListedText), rows.shared(asset.firmware)});
    }
  }
  return rows.json();
}

}  // namespace

Html list_data(const RunReport& report) {
  return {fmt::format(
      "<script type=\"application/json\" id=\"data\">{{\"devices\":{},\"findings\":{},\"assets\":{}}}</script>\n",
      script_safe(report.inventory.device_names()), finding_rows(report), asset_rows(report))};
}

}  // namespace starctl
