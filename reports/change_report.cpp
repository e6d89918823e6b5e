#include "reports/change_report.h"

#include "core/escape.h"
#include "reports/json_values.h"
#include "reports/table.h"

namespace starctl {
namespace {

std::vector<std::string> objection_lines(const std::vector<Objection>& objections, bool with_remedy) {
  std::vector<std::string> lines;
  for (const auto& [guard, message, remedy] : objections) {
    lines.push_back(fmt::format("{}: {}.", name_of(guard), message));
    const std::string way =
        can_be_overridden(guard)
            ? fmt::format("To continue anyway, add --override {}. The override is recorded.", name_of(guard))
            : "This guard cannot be overridden.";
    if (with_remedy) lines.push_back(fmt::format("  {}{}{}", remedy, remedy.empty() ? "" : " ", way));
  }
  return lines;
}

std::string change_text(const ChangeReport& report, const TextStyle& style) {
  std::string text = headline_of(report.end, overall_of(report.end), report.summary, style);
  if (style.quiet) return text;
  std::vector<std::string> commands;
  commands.reserve(report.commands.size());
  for (const auto& [device, line] : report.commands)
    commands.push_back(fmt::format("{}: {}", device.empty() ? "here" : device, line));
  auto notes = report.notes;
  if (!report.nccl_ib_hca.empty())
    notes.push_back(
        fmt::format("To avoid this NIC, jobs on its host can set NCCL_IB_HCA={}", shell_quote(report.nccl_ib_hca)));
  if (report.end == ChangeEnd::planned) notes.emplace_back("Add --apply to do it.");
  return text + objections_as_text(report.refusals, report.overridden, style) +
         titled_lines("Jobs that this change breaks", report.jobs, style) + titled_lines("Commands", commands, style) +
         titled_lines("Remaining capacity", report.capacity, style) + titled_lines("Notes", notes, style);
}

Json change_json(const ChangeReport& report) {
  return {{"target", report.target},
          {"kind", name_of(report.kind)},
          {"outcome", name_of(report.end)},
          {"summary", report.summary},
          {"commands", list_of(report.commands,
                               [](const ShownCommand& each) {
                                 return Json{{"device", or_null(each.device)}, {"command", each.line}};
                               })},
          {"capacity", report.capacity},
          {"jobs", report.jobs},
          {"nccl_ib_hca", or_null(report.nccl_ib_hca)},
          {"refusals", list_of(report.refusals, objection_json)},
          {"overridden", list_of(report.overridden, objection_json)},
          {"notes", report.notes}};
}

std::vector<std::string> override_names(const Isolation& isolation) {
  std::vector<std::string> guards;
  for (const Guard guard : isolation.overrides) guards.emplace_back(name_of(guard));
  return guards;
}

}  // namespace

Overall overall_of(ChangeEnd end) {
  if (end == ChangeEnd::refused) return Overall::refused;
  if (end == ChangeEnd::reversed) return Overall::fail;
  const bool is_incomplete = end == ChangeEnd::untested || end == ChangeEnd::recorded || end == ChangeEnd::failed;
  return is_incomplete ? Overall::incomplete : Overall::pass;
}

Json objection_json(const Objection& objection) {
  return {{"guard", name_of(objection.guard)}, {"message", objection.message}, {"remedy", objection.remedy}};
}

std::string headline_of(ChangeEnd end, Overall overall, const std::string& summary, const TextStyle& style) {
  const Status status = overall == Overall::refused ? Status::warn : status_for(overall);
  return fmt::format("{}  {}\n", style.as(status, uppercase(name_of(end))), printable(summary));
}

std::string objections_as_text(const std::vector<Objection>& refusals, const std::vector<Objection>& overridden,
                               const TextStyle& style) {
  return titled_lines("Refused", objection_lines(refusals, true), style) +
         titled_lines("Overridden", objection_lines(overridden, false), style);
}

Overall overall_of(const std::vector<ChangeReport>& reports) {
  for (const Overall worst : {Overall::fail, Overall::incomplete, Overall::refused}) {
    if (std::ranges::any_of(reports, [&](const auto& each) { return overall_of(each.end) == worst; })) return worst;
  }
  return Overall::pass;
}

std::string changes_as_text(const std::vector<ChangeReport>& reports, const TextStyle& style) {
  std::string text;
  for (const ChangeReport& report : reports) text += (text.empty() ? "" : "\n") + change_text(report, style);
  return text.empty() ? "The diagnosis found nothing to isolate.\n" : text;
}

std::string changes_as_json(const std::vector<ChangeReport>& reports) {
  return document_text(overall_of(reports), {{"changes", list_of(reports, change_json)}});
}

std::string isolations_as_text(const std::vector<ListedIsolation>& isolations, const TextStyle& style) {
  std::string text = isolations.empty() ? "Nothing is isolated.\n" : "";
  for (const auto& [each, has_come_back, unread] : isolations) {
    text += fmt::format("{}  {}, {}{}\n  {} by {}{}: {}\n", style.bold(printable(each.target)), name_of(each.kind),
                        name_of(each.state), each.is_under_way() ? " (in progress or interrupted)" : "",
                        to_string(each.began), printable(each.user), each.automatic ? ", from a verdict" : "",
                        printable(each.reason));
    for (const auto& [label, value] : {std::pair("Run", each.run),
                                       {"Overridden", join(override_names(each), ", ")},
                                       {"Note", each.note},
                                       {"Its current state could not be read", unread}}) {
      if (!value.empty()) text += fmt::format("  {}: {}\n", label, printable(value));
    }
    if (has_come_back)
      text += fmt::format("  {} Run `starctl isolate` on it again, or `starctl restore` if it has been repaired.\n",
                          style.as(Status::warn, "It is back in service."));
  }
  return text;
}

std::string isolations_as_json(const std::vector<ListedIsolation>& isolations) {
  const Json list = list_of(isolations, [](const ListedIsolation& listed) {
    const Isolation& each = listed.isolation;
    return Json{{"target", each.target},
                {"kind", name_of(each.kind)},
                {"state", name_of(each.state)},
                {"user", each.user},
                {"since", to_string(each.began)},
                {"changed", to_string(each.changed)},
                {"reason", each.reason},
                {"run", or_null(each.run)},
                {"automatic", each.automatic},
                {"overrides", override_names(each)},
                {"failed_tests", each.failed_tests},
                {"note", each.note},
                {"came_back", listed.unread.empty() ? Json(listed.has_come_back) : Json()}};
  });
  return document_text(Overall::pass, {{"isolations", list}});
}

}  // namespace starctl
