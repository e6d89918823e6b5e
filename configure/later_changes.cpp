#include "configure/later_changes.h"

#include "configure/bgp_settings.h"
#include "configure/tuning_settings.h"
#include "core/text.h"

namespace starctl::configure {
namespace {

constexpr std::size_t kMostDependentsNamed = 3;

struct Need {
  std::string_view user;
  std::string_view needed;
};

// A setting that is left alone would not work without these.
constexpr std::array kNeedsOnAPort = {Need{"routes", "address"}, Need{"bgp_peer", "address"}, Need{"address", "state"},
                                      Need{"address", "legs"}, Need{"mtu", "legs"}};
constexpr std::array kNeedsOnADevice = {Need{"bgp.asn", "loopback.address"}, Need{"bgp.asn", "ip.forwarding"}};

bool needs(const Setting& user, const Setting& needed) {
  return std::any_of(kNeedsOnAPort.begin(), kNeedsOnAPort.end(),
                     [&](const Need& each) {
                       const auto port = port_in(user, each.user);
                       return port && port == port_in(needed, each.needed);
                     }) ||
         std::any_of(kNeedsOnADevice.begin(), kNeedsOnADevice.end(),
                     [&](const Need& each) { return user.name == each.user && needed.name == each.needed; });
}

const Setting* planned_as(const DevicePlan& plan, const std::string& name) {
  const auto found =
      std::find_if(plan.settings.begin(), plan.settings.end(), [&](const Setting& each) { return each.name == name; });
  return found == plan.settings.end() ? nullptr : &*found;
}

std::optional<PresentValue> present_value_of(const Undoing& undoing, const Result<ConfigDb>& database,
                                             const Setting& made) {
  if (is_of_frr(made)) return present_in_frr(undoing, made);
  if (is_of_tuning(made)) return present_tuning(undoing.subject, made);
  auto present = database ? present_in_config_db(undoing, *database, made) : present_on_linux(undoing, made);
  if (!present) present = undoing.as_planned(made);
  if (const Setting* planned = planned_as(undoing.now, made.name); !present && planned != nullptr)
    return PresentValue::of(made, planned->from);
  return present;
}

std::string why_left_alone(const Setting& made, const PresentValue& present) {
  if (present.is_changed)
    return fmt::format("left alone: it has changed since the apply set {}", made.to.value_or("none"));
  if (present.dependents.empty()) return "";
  auto named = present.dependents;
  named.resize(std::min(named.size(), kMostDependentsNamed));
  const std::size_t more = present.dependents.size() - named.size();
  return fmt::format("left alone: undoing it would remove or break {}{}", join(named, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace

PresentValue PresentValue::of(const Setting& made, std::optional<std::string> value) {
  const bool is_changed = value != made.to && value != made.from;
  return {std::move(value), is_changed};
}

std::optional<PresentValue> Undoing::as_planned(const Setting& made) const {
  const Setting* planned = planned_as(now, made.name);
  if (planned == nullptr || planned->to != made.to) return std::nullopt;
  // A port without a link does not show its speed or FEC.
  return PresentValue::of(made, planned->holds && !planned->from ? made.to : planned->from);
}

std::optional<std::string> port_in(const Setting& setting, std::string_view key) {
  if (!setting.name.ends_with(fmt::format(".{}", key))) return std::nullopt;
  return setting.name.substr(0, setting.name.size() - key.size() - 1);
}

std::vector<std::string> shell_words_of(std::string_view command) {
  std::vector<std::string> words;
  bool is_quoted = false;
  bool is_in_a_word = false;
  for (std::size_t i = 0; i < command.size(); ++i) {
    if (!is_quoted && command[i] == ' ') {
      is_in_a_word = false;
      continue;
    }
    if (!is_in_a_word) words.emplace_back();
    is_in_a_word = true;
    if (command[i] == '\'') {
      is_quoted = !is_quoted;
      continue;
    }
    if (!is_quoted && command[i] == '\\' && i + 1 < command.size()) ++i;
    words.back() += command[i];
  }
  return words;
}

std::string later_change_steps(const Subject& subject) {
  const bool needs_frr = std::any_of(subject.applied.begin(), subject.applied.end(),
                                     [](const Setting& each) { return is_of_frr(each) || each.name == "bgp.asn"; });
  return fmt::format("{}{}", needs_frr && !subject.device().asn ? frr_steps() : "",
                     subject.device().os == Os::sonic ? "" : linux_change_steps(subject));
}

Reversal reversal_of(const Subject& subject, const DevicePlan& now) {
  Reversal reversal{{.device = now.device, .name = now.name, .unread = now.unread}};
  const Result<ConfigDb> database = subject.device().os == Os::sonic ? ConfigDb::of(subject) : Error{};
  Undoing undoing{subject, now};
  std::vector<const Setting*> left_alone;
  for (auto made = subject.applied.rbegin(); made != subject.applied.rend(); ++made) {
    Setting& step = reversal.plan.settings.emplace_back(
        Setting{.name = made->name, .from = "(not read)", .to = made->from, .command = made->undo});
    if (now.unread) continue;
    undoing.undone.push_back(&*made);
    auto present = present_value_of(undoing, database, *made);
    if (!present) {
      reversal.unseen.push_back(made->name);
      continue;
    }
    const auto neighbours = neighbours_behind(undoing, *made);
    present->dependents.insert(present->dependents.end(), neighbours.begin(), neighbours.end());
    for (const Setting* user : left_alone) {
      if (needs(*user, *made)) present->dependents.push_back(user->name);
    }
    step.from = present->value;
    step.obstacle = why_left_alone(*made, *present);
    step.holds = step.obstacle.empty() && step.from == step.to;
    if (step.obstacle.empty()) continue;
    undoing.undone.pop_back();
    left_alone.push_back(&*made);
    if (!present->is_changed && present->value == made->to) reversal.still_needed.insert(made->name);
  }
  return reversal;
}

}  // namespace starctl::configure
