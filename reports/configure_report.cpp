#include "reports/configure_report.h"

#include "core/escape.h"
#include "core/host_set.h"
#include "reports/change_report.h"
#include "reports/json_values.h"
#include "reports/table.h"

namespace starctl {
namespace {

constexpr std::size_t kMostGroupsShown = 40;
constexpr std::size_t kMostRowsShown = 16;

struct SettingLine {  // one row of the report
  std::string port;   // `port` + `rest` is the setting's name
  std::string rest;
  std::string change;
  auto operator<=>(const SettingLine&) const = default;
};

SettingLine line_of(const Setting& setting) {
  const std::size_t dot = setting.port ? setting.name.find('.') : std::string::npos;
  return {dot == std::string::npos ? "" : setting.name.substr(0, dot),
          dot == std::string::npos ? setting.name : setting.name.substr(dot),
          fmt::format("{} -> {}{}", setting.from.value_or("(none)"), setting.to.value_or("(none)"),
                      setting.obstacle.empty() ? "" : fmt::format("  ({})", setting.obstacle))};
}

// Ports with the same change share a row.
std::string rows_of(const std::vector<SettingLine>& lines, const TextStyle& style) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> ports;
  for (const SettingLine& line : lines) ports[{line.rest, line.change}].push_back(line.port);
  TextRows rows;
  for (const auto& [what, names] : ports)
    rows.push_back(
        {printable((names.front().empty() ? "" : fold_host_set(names)) + what.first), printable(what.second)});
  std::ranges::stable_sort(rows, [](const auto& a, const auto& b) { return natural_less(a[0], b[0]); });
  const std::size_t hidden = style.verbose ? 0 : rows.size() - std::min(rows.size(), kMostRowsShown);
  rows.resize(rows.size() - hidden);
  return aligned(rows) + (hidden > 0 ? fmt::format("  and {} more (-v)\n", hidden) : "");
}

std::string differences_text(const ConfigureReport& report, bool can_apply, const TextStyle& style) {
  std::map<SettingLine, std::vector<std::string>> devices;
  for (const DevicePlan& plan : report.devices) {
    for (const Setting& each : plan.settings) {
      if (!each.matches && each.is_due() == can_apply) devices[line_of(each)].push_back(plan.name);
    }
  }
  std::map<std::vector<std::string>, std::vector<SettingLine>> groups;
  for (const auto& [line, names] : devices) groups[names].push_back(line);
  std::vector<const decltype(groups)::value_type*> order;
  order.reserve(groups.size());
  for (const auto& group : groups) order.push_back(&group);
  std::ranges::stable_sort(order, [](const auto* a, const auto* b) { return a->first.size() > b->first.size(); });
  const std::size_t shown = style.verbose ? order.size() : std::min(order.size(), kMostGroupsShown);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i)
    text += fmt::format("\n{}{}\n{}", style.bold(printable(fold_host_set(order[i]->first))),
                        can_apply ? "" : ", by hand", rows_of(order[i]->second, style));
  return text + (shown < order.size() ? fmt::format("\nand {} more groups (-v)\n", order.size() - shown) : "");
}

std::vector<std::string> unread_of(const DevicePlan& plan) {
  return plan.unread ? std::vector{plan.unread->message} : plan.gaps;
}

std::vector<std::string> notes_of(const ConfigureReport& report) {
  NamesBy noted;
  for (const DevicePlan& plan : report.devices) {
    for (const auto& note : plan.notes) noted[note + "."].push_back(plan.name);
  }
  auto notes = folded_lines(noted);
  notes.insert(notes.end(), report.notes.begin(), report.notes.end());
  return notes;
}

}  // namespace

Overall overall_of(const ConfigureReport& report) {
  const Overall overall = overall_of(report.end);
  return overall == Overall::pass && report.is_incomplete ? Overall::incomplete : overall;
}

std::string configure_as_text(const ConfigureReport& report, const TextStyle& style) {
  std::string headline = headline_of(report.end, overall_of(report), report.summary, style);
  if (style.quiet) return headline;
  NamesBy unread;
  for (const DevicePlan& plan : report.devices) {
    for (const auto& why : unread_of(plan)) unread[why].push_back(plan.name);
  }
  NamesBy outcomes;
  for (const EditReport& edit : report.edits) {
    if (!edit.note.empty() || report.end != ChangeEnd::done)
      outcomes[fmt::format("{}{}{}", name_of(edit.state), edit.note.empty() ? "" : ": ", edit.note)].push_back(
          edit.device);
  }
  const std::string body =
      differences_text(report, true, style) + differences_text(report, false, style) +
      titled_lines("Not read", folded_lines(unread), style) + titled_lines("Devices", folded_lines(outcomes), style) +
      objections_as_text(report.refusals, report.overridden, style) + titled_lines("Notes", notes_of(report), style);
  return body.empty() ? headline : fmt::format("{}\n{}", body.substr(1), headline);
}

std::string configure_as_json(const ConfigureReport& report) {
  Json json = document(overall_of(report));
  json["outcome"] = name_of(report.end);
  json["summary"] = report.summary;
  json["refusals"] = list_of(report.refusals, objection_json);
  json["overridden"] = list_of(report.overridden, objection_json);
  json["notes"] = notes_of(report);
  json["unread"] = Json::array();
  std::vector<std::pair<const DevicePlan*, const Setting*>> changes;
  for (const DevicePlan& plan : report.devices) {
    for (const auto& why : unread_of(plan)) json["unread"].push_back({{"device", plan.name}, {"reason", why}});
    for (const Setting& each : plan.settings) {
      if (!each.matches) changes.emplace_back(&plan, &each);
    }
  }
  std::string text = dump(json);
  text.resize(text.rfind('\n'));
  append_list(text, "changes", changes, [](const auto& change) {
    const Setting& setting = *change.second;
    return Json{{"device", change.first->name},
                {"setting", setting.name},
                {"from", optional_json(setting.from)},
                {"to", optional_json(setting.to)},
                {"command", or_null(setting.is_due() ? setting.command : "")},
                {"obstacle", or_null(setting.obstacle)}};
  });
  append_list(text, "devices", report.edits, [](const EditReport& edit) {
    return Json{
        {"device", edit.device}, {"wave", edit.wave}, {"state", name_of(edit.state)}, {"note", or_null(edit.note)}};
  });
  return text + "\n}\n";
}

}  // namespace starctl
