#include "reports/fabric_text.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/escape.h"
#include "core/formats/csv.h"
#include "core/text.h"
#include "evidence/prbs_facts.h"
#include "reports/table.h"

namespace starctl {
namespace {

constexpr std::size_t kMostCablesListed = 64;
constexpr std::size_t kMostReasonsListed = 8;

// Decides which cables are listed. A large fabric lists only those with a warning or worse.
auto shortlist_of(const RunResult& run, std::size_t cables, const TextStyle& style) {
  const bool shows_all = style.verbose || (cables <= kMostCablesListed && !style.quiet);
  std::set<std::pair<std::string, std::string>> flagged;
  for (const Finding& finding : run.findings) {
    if (finding.status >= Status::warn) flagged.emplace(finding.device, finding.component);
  }
  return [shows_all, flagged = std::move(flagged)](const PortName& a, const PortName& b) {
    return shows_all || flagged.contains({a.device, a.port}) || flagged.contains({b.device, b.port});
  };
}

std::string range_text(const std::vector<double>& values) {
  if (values.empty()) return "-";
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  return values.size() == 1 ? decimal(*least, 1) : fmt::format("{}..{}", decimal(*least, 1), decimal(*most, 1));
}

std::vector<std::string> link_cells(const LinkEnd& end, const char* mark) {
  const std::string name = fmt::format("{}{}:{}", mark, end.name.device, end.name.port);
  if (!end.port) return {name, "not read"};
  const LinkPort& port = *end.port;
  const OpticalModule module = port.optics.value_or(OpticalModule{});
  const auto text = [](const auto& value) { return value ? to_string(*value) : "-"; };
  const auto rate = [&](LinkCounter which) -> std::string {
    const auto rise = port.rise_of(which);
    if (!rise || *rise == 0) return rise ? "0" : "-";
    return decimal(
        static_cast<double>(*rise) / std::chrono::duration<double>(port.interval.value_or(Micros(1))).count(), 1);
  };
  const auto sampled = sampled_raw_ber(port);
  return {name,
          std::string(port.state ? name_of(*port.state) : "-"),
          fmt::format("{}{}", text(port.speed), port.lanes ? fmt::format(" x{}", *port.lanes) : ""),
          std::string(port.fec ? name_of(*port.fec) : "-"),
          port.mtu ? fmt::to_string(*port.mtu) : "-",
          rate(LinkCounter::errors),
          rate(LinkCounter::discards),
          rate(LinkCounter::flaps),
          text(sampled ? sampled : port.raw_ber),
          text(port.effective_ber),
          range_text(module.sent_dbm),
          range_text(module.received_dbm),
          text(end.loss),
          text(module.temperature)};
}

std::string plan_of_tests(const RunResult& run, const TextStyle& style) {
  struct Group {
    std::size_t cables = 0;
    Micros longest{};
  };
  std::map<std::tuple<BerMethod, std::uint32_t, std::string>, Group> groups;
  std::set<std::string_view> reasons;
  for (const GradedCable& cable : run.links.grades) reasons.insert(cable.plan.why);
  const bool is_long = reasons.size() > kMostReasonsListed && !style.verbose;
  for (const GradedCable& cable : run.links.grades) {
    // Reasons that name a device share one line, because a line for each device would hide the waves.
    const std::string& why = cable.plan.why;
    const bool is_folded =
        is_long && (contains(why, cable.ends[0].name.device) || contains(why, cable.ends[1].name.device));
    Group& group =
        groups[{cable.plan.method, cable.plan.wave, is_folded ? "one end cannot run PRBS; -v shows why" : why}];
    ++group.cables;
    group.longest = std::max(group.longest, cable.plan.duration);
  }
  TextRows rows;
  for (const auto& [key, group] : groups) {
    const auto& [method, wave, why] = key;
    const std::string time = to_string(std::chrono::ceil<Millis>(group.longest));
    if (method == BerMethod::prbs)
      rows.push_back({fmt::format("wave {}", wave), counted(group.cables, "cable"),
                      fmt::format("down, with PRBS31 for {}", time)});
    if (method == BerMethod::fec_counters)
      rows.push_back(
          {"counters", counted(group.cables, "cable"), fmt::format("up, with FEC counters for {}: {}", time, why)});
    if (method == BerMethod::none) rows.push_back({"no test", counted(group.cables, "cable"), why});
  }
  return fmt::format(
      "{}\n{}\n",
      style.bold(run.links.is_dry_run ? "Planned tests (nothing was changed; add --apply to run them)" : "Tests"),
      aligned(rows));
}

void add_grade_rows(const GradedCable& cable, TextRows& rows) {
  for (const GradedEnd& end : cable.ends) {
    std::vector<std::string>& row = rows.emplace_back(std::vector<std::string>{
        fmt::format("{}{}:{}", &end == cable.ends.data() ? "" : "  ", end.name.device, end.name.port),
        std::string(name_of(cable.plan.method))});
    if (!end.lanes) row.push_back(end.lanes.error().message);
    if (!end.lanes) continue;
    for (const GradedLane& lane : *end.lanes)
      row.push_back(fmt::format("{}{}", lane.grade ? name_of(*lane.grade) : "no grade",
                                lane.locked ? " <" + bound_text(lane.bound) : " (no lock)"));
  }
}

}  // namespace

std::string cabling_counts(const CablingDiff& diff) {
  std::string text = counted(diff.count(CableState::as_planned), "cable") + " as planned";
  std::map<DifferenceKind, std::size_t> kinds;
  for (const Difference& each : diff.differences) ++kinds[each.kind];
  for (const auto& [kind, count] : kinds) text += fmt::format(", {} {}", with_separators(count), name_of(kind));
  const auto unplanned = std::ranges::count_if(diff.doubts, [](const Doubt& doubt) { return !doubt.at.planned; });
  if (const std::size_t open = diff.count(CableState::unverified) + unplanned; open > 0)
    text += fmt::format(", {} unverified", with_separators(open));
  return text;
}

std::string work_order_text(const CablingDiff& diff, const TextStyle& style) {
  std::string text;
  const auto steps = work_order(diff.differences);
  if (!steps.empty()) text += style.bold("Work order") + "\n";
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const WorkStep& step = steps[i];
    if (i == 0 ? !step.rack.empty() : step.rack != steps[i - 1].rack)
      text += fmt::format("  {}\n", style.bold(step.rack.empty() ? "No rack given" : "Rack " + printable(step.rack)));
    const std::string labels = step.labels.empty() ? "" : "; labelled " + join(step.labels, " and ");
    text += fmt::format("  {:>3}. {} {}\n", i + 1, printable(step.action),
                        style.dim(printable(fmt::format("(costs {}{}{})", step.cost == Cost::tidiness ? "only " : "",
                                                        name_of(step.cost), labels))));
  }
  for (const auto& line : diff.not_compared) text += fmt::format("Not compared: {}.\n", printable(line));
  return text.empty() ? text : text + "\n";
}

std::string work_order_csv(const CablingDiff& diff) {
  std::string sheet = csv_row({"step", "rack", "device", "port", "action", "cost", "labels", "done"});
  std::size_t number = 0;
  for (const WorkStep& step : work_order(diff.differences))
    sheet += csv_row({fmt::to_string(++number), step.rack, step.device, "port " + replace_all(step.port, "Port ", ""),
                      step.action, std::string(name_of(step.cost)), join(step.labels, " "), ""});
  return sheet;
}

std::string link_table(const RunResult& run, const TextStyle& style) {
  const auto is_listed = shortlist_of(run, run.links.rows.size(), style);
  TextRows rows = {{"port", "state", "speed", "FEC", "MTU", "err/s", "drop/s", "flap/s", "raw BER", "BER", "tx dBm",
                    "rx dBm", "loss", "module"}};
  for (const auto& [ends] : run.links.rows) {
    if (is_listed(ends[0].name, ends[1].name))
      rows.insert(rows.end(), {link_cells(ends[0], ""), link_cells(ends[1], "  ")});
  }
  return rows.size() == 1 ? "" : aligned(rows) + "\n";
}

std::string grade_table(const RunResult& run, const TextStyle& style) {
  if (run.links.grades.empty() || (run.overall == Overall::refused && !run.links.is_dry_run)) return "";
  if (run.links.is_dry_run) return plan_of_tests(run, style);
  const auto is_listed = shortlist_of(run, run.links.grades.size(), style);
  TextRows rows = {
      {"receiver", "method",
       fmt::format("each lane's grade, and its BER at {} confidence", to_string(run.links.grades.front().confidence))}};
  for (const GradedCable& cable : run.links.grades) {
    if (cable.plan.method != BerMethod::none && is_listed(cable.ends[0].name, cable.ends[1].name))
      add_grade_rows(cable, rows);
  }
  return (style.quiet ? "" : plan_of_tests(run, style)) + (rows.size() == 1 ? "" : aligned(rows) + "\n");
}

}  // namespace starctl
