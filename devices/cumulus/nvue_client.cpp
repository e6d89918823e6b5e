#include "devices/cumulus/nvue_client.h"

#include <algorithm>
#include <thread>

#include "core/text.h"
#include "devices/fleet/api_levers.h"

namespace starctl {
namespace {

// NVUE asks `ays` ("are you sure?") before it overwrites a file that it did not write, and `ignore_fail` when a service
// did not take the change.
constexpr const char* kApplyRevision =
    R"({"state":"apply","auto-prompt":{"ays":"ays_no","ignore_fail":"ignore_fail_no"}})";
constexpr Millis kLeastTimeForARevision = std::chrono::minutes(5);
constexpr Millis kBetweenRevisionReadings{200};
constexpr std::string_view kDecimalDigits = "0123456789";

bool is_one_of(std::string_view state, std::initializer_list<std::string_view> states) {
  return std::find(states.begin(), states.end(), state) != states.end();
}

bool is_being_applied(std::string_view state) {
  return is_one_of(state, {"apply", "verifying", "verified", "checking", "checked", "readying", "ready", "ays_yes",
                           "reloading", "reloaded"});
}

std::optional<unsigned> take_number(std::string_view& text) {
  const auto digits = text.substr(0, text.find_first_not_of(kDecimalDigits));
  text.remove_prefix(digits.size());
  return parse_number<unsigned>(digits);
}

// Such as swp1-4 or swp9s0-3.
bool is_in_range(std::string_view port, std::string_view range) {
  while (!port.empty() && !range.empty()) {
    if (!is_digit(range.front())) {
      if (port.front() != range.front()) return false;
      port.remove_prefix(1);
      range.remove_prefix(1);
      continue;
    }
    const auto first = take_number(range);
    auto last = first;
    if (range.size() > 1 && range[0] == '-' && is_digit(range[1])) {
      range.remove_prefix(1);
      last = take_number(range);
    }
    const auto number = take_number(port);
    if (!number || number < first || number > last) return false;
  }
  return port.empty() && range.empty();
}

// NVUE may fold interfaces that are set alike into one key, such as bond1,swp1-2,5-6.
bool is_in_ranges(std::string_view port, std::string_view ranges) {
  std::string previous;
  for (const auto piece : split(ranges, ',')) {
    std::size_t inherited = 0;
    if (!piece.empty() && is_digit(piece.front()))
      inherited =
          contains(piece, "s") ? previous.find_first_of(kDecimalDigits) : previous.find_last_not_of("0123456789-") + 1;
    previous = fmt::format("{}{}", previous.substr(0, inherited), piece);
    if (is_in_range(port, previous)) return true;
  }
  return false;
}

// Cumulus Linux 5.15 renamed `enable: on` to `state: enabled`, and every other `on` and `off` likewise.
bool has_newer_words(const FactTree& bgp) { return bgp["state"].exists(); }
bool is_switched_on(const FactTree& value) { return is_one_of(value.text, {"on", "enabled"}); }

Outcome await_other_revisions(HttpsClient& api, Millis patience) {
  for (const auto deadline = Clock::now() + patience;; std::this_thread::sleep_for(kBetweenRevisionReadings)) {
    const auto revisions = api_answer_in(api.get("/nvue_v1/revision"));
    if (!revisions) return revisions.error();
    const auto busy = std::find_if(revisions->children.begin(), revisions->children.end(),
                                   [](const FactTree& each) { return is_being_applied(each["state"].text); });
    if (busy == revisions->children.end()) return Done{};
    if (Clock::now() > deadline)
      return Error{"NVUE is still applying revision " + busy->key,
                   "Try again when `nv config revision` shows its end."};
  }
}

}  // namespace

Result<NvueConfiguration> NvueConfiguration::read(HttpsClient& api, Millis patience) {
  if (const auto idle = await_other_revisions(api, patience); !idle) return idle.error();
  auto applied = api_answer_in(api.get("/nvue_v1/?rev=applied&filled=false"));
  if (!applied) return applied.error();
  return NvueConfiguration(std::move(*applied));
}

std::optional<Position> NvueConfiguration::position_of(const Lever& lever) const {
  const char* file = lever.shuts_a_port() ? "/etc/network/interfaces" : "/etc/frr/frr.conf";
  if (applied_["system"]["config"]["apply"]["ignore"][file].exists()) return std::nullopt;
  if (!lever.shuts_a_port()) {
    const FactTree& bgp = applied_["router"]["bgp"];
    if (!is_switched_on(bgp.first_of({"state", "enable"}))) return std::nullopt;
    return is_switched_on(bgp["graceful-shutdown"]) ? Position::out : Position::in_service;
  }
  std::optional<Position> position;
  for (const FactTree& interface : applied_["interface"].children) {
    if (!is_in_ranges(lever.subject, interface.key)) continue;
    if (interface["link"]["state"]["down"].exists()) return Position::out;
    position = Position::in_service;
  }
  return position;
}

bool NvueConfiguration::can_move(const Lever& lever, Position to) const {
  const auto position = position_of(lever);
  return position && position != to;
}

std::string NvueConfiguration::patch_to_move(const std::vector<Lever>& levers, Position to) const {
  const bool out = to == Position::out;
  if (!levers.front().shuts_a_port()) {
    const auto [on, off] =
        has_newer_words(applied_["router"]["bgp"]) ? std::pair("enabled", "disabled") : std::pair("on", "off");
    return fmt::format(R"({{"router":{{"bgp":{{"graceful-shutdown":"{}"}}}}}})", out ? on : off);
  }
  std::vector<std::string> ports;
  ports.reserve(levers.size());
  for (const Lever& lever : levers)
    ports.push_back(fmt::format(R"("{}":{{"link":{{"state":{{"{}":{{}}}}}}}})", lever.subject, out ? "down" : "up"));
  return fmt::format(R"({{"interface":{{{}}}}})", join(ports, ","));
}

Result<NvueApply> apply_nvue_revision(HttpsClient& api, const std::string& patch, Millis patience) {
  const auto made = api_answer_in(api.post("/nvue_v1/revision", "{}"));
  if (!made || made->children.empty()) return made ? Error{"NVUE made no revision"} : made.error();
  const std::string& name = made->children.front().key;
  const std::string id = replace_all(name, "/", "%2F");
  auto answer = api_answer_in(api.patch("/nvue_v1/?rev=" + id, patch));
  if (answer) answer = api_answer_in(api.patch("/nvue_v1/revision/" + id, kApplyRevision));
  const auto deadline = Clock::now() + std::max(patience, kLeastTimeForARevision);
  for (; answer; answer = api_answer_in(api.get("/nvue_v1/revision/" + id))) {
    // NVIDIA's manual shows the revision both alone and under its name.
    const std::string& state = ((*answer)[name].exists() ? (*answer)[name] : *answer)["state"].text;
    if (is_one_of(state, {"applied", "auto_save", "auto_saving", "applied_and_saved"})) return NvueApply::applied;
    if (state == "ays_fail") return NvueApply::declined;
    const bool has_failed =
        is_one_of(state, {"", "invalid", "verify_error", "ready_error", "apply_error", "apply_fail", "confirm_fail"});
    if (has_failed || Clock::now() > deadline) return Error{fmt::format("NVUE left revision {} as '{}'", name, state)};
    std::this_thread::sleep_for(kBetweenRevisionReadings);
  }
  return answer.error();
}

std::vector<std::string> nvue_requests_for(const std::string& patch) {
  return {"POST /nvue_v1/revision", "PATCH /nvue_v1/?rev=ID " + patch,
          fmt::format("PATCH /nvue_v1/revision/ID {}", kApplyRevision)};
}

}  // namespace starctl
