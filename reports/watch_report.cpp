#include "reports/watch_report.h"

#include "core/escape.h"
#include "reports/change_report.h"
#include "reports/json_values.h"

namespace starctl {
namespace {

std::string event_sentence(const WatchEvent& event) {
  const std::string what =
      event.alert ? fmt::format("{} {} ", name_of(level_of(*event.alert)), name_of(*event.alert)) : "";
  return fmt::format(
      "{}{}{}",
      event.kind == WatchEventKind::healing || event.target.empty() ? "" : fmt::format("{}{}: ", what, event.target),
      event.text, event.kind == WatchEventKind::incident ? " Run: " + event.run : "");
}

Json event_json(const WatchEvent& event) {
  return {{"time", to_string(event.time)},
          {"event", name_of(event.kind)},
          {"level", event.alert ? Json(name_of(level_of(*event.alert))) : Json()},
          {"kind", event.alert ? Json(name_of(*event.alert)) : Json()},
          {"target", or_null(event.target)},
          {"outcome", event.outcome ? Json(name_of(*event.outcome)) : Json()},
          {"run", or_null(event.run)},
          {"message", event.text}};
}

}  // namespace

Overall overall_of(const WatchState& state) {
  if (state.alerts_raised > 0) return Overall::fail;
  const bool covered_everything =
      state.packets.sent > 0 && state.cables_probed == state.cables_to_probe && state.hosts_connected == state.hosts;
  return covered_everything ? Overall::pass : Overall::incomplete;
}

std::string event_as_text(const WatchEvent& event, const TextStyle& style) {
  const bool is_good = event.kind == WatchEventKind::watching || event.kind == WatchEventKind::cleared ||
                       event.outcome == ChangeEnd::done;
  return fmt::format("{} {} {}\n", style.dim(to_string(event.time)),
                     style.as(is_good ? Status::pass : Status::fail, name_of(event.kind)),
                     printable(event_sentence(event)));
}

// Chat services display `text`, and would treat &, < and > in it as markup.
std::string event_as_json(const std::string& cluster, const WatchEvent& event) {
  Json json{{"version", 1}, {"cluster", cluster}};
  json.update(event_json(event));
  const std::string text = fmt::format("{}: {} {}", cluster, name_of(event.kind), event_sentence(event));
  json["text"] = replace_all(replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
  return dump(json, -1);
}

std::string watch_as_screen(const WatchState& state, const std::deque<WatchEvent>& events, std::size_t lines,
                            const TextStyle& style) {
  constexpr std::size_t kHeadingLines = 8;
  std::string text =
      fmt::format("{}  {} of {}, {} of {} probed, {} isolated{}\n{} of {} lost; last round {}\n\n{}\n",
                  style.bold(printable(state.cluster)), state.hosts_connected, counted(state.hosts, "host"),
                  state.cables_probed, counted(state.cables_to_probe, "cable"), state.isolated,
                  state.is_halted ? style.as(Status::fail, "; healing is halted") : "",
                  with_separators(state.packets.lost), counted(state.packets.sent, "probe"),
                  to_string(state.last_round), style.bold(counted(state.alerts.size(), "alert")));
  const std::size_t room = std::max(lines, kHeadingLines + 2) - kHeadingLines;
  const std::size_t alerts = std::min(state.alerts.size(), room - std::min(events.size(), room / 2));
  for (std::size_t i = 0; i < alerts; ++i) {
    const Alert& alert = state.alerts[i];
    text += fmt::format("  {} {}\n", style.as(Status::fail, name_of(level_of(alert.kind))),
                        printable(fmt::format("{}: {}", alert.target, alert.text)));
  }
  text += fmt::format("\n{}\n", style.bold("Events"));
  for (std::size_t i = events.size() - std::min(events.size(), room - alerts); i < events.size(); ++i)
    text += "  " + event_as_text(events[i], style);
  return text;
}

std::string watch_as_json(const WatchState& state, const std::deque<WatchEvent>& events) {
  Json json = document(overall_of(state));
  json.update({{"cluster", state.cluster},
               {"rounds", state.rounds},
               {"sent", state.packets.sent},
               {"lost", state.packets.lost},
               {"cables", state.cables_to_probe},
               {"cables_probed", state.cables_probed},
               {"hosts", state.hosts},
               {"hosts_connected", state.hosts_connected}});
  json["alerts"] = list_of(state.alerts, [](const Alert& alert) {
    return Json{{"level", name_of(level_of(alert.kind))},
                {"kind", name_of(alert.kind)},
                {"target", alert.target},
                {"message", alert.text},
                {"since", to_string(alert.since)}};
  });
  json["events"] = list_of(std::vector(events.begin(), events.end()), event_json);
  return dump(json) + "\n";
}

}  // namespace starctl
