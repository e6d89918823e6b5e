#include "devices/settings/later_changes.h"

#include "core/text.h"

namespace starctl::configure {

PresentValue PresentValue::of(const Setting& made, std::optional<std::string> value) {
  const bool is_changed = value != made.to && value != made.from;
  return {std::move(value), is_changed};
}

std::optional<PresentValue> RollbackState::as_planned(const Setting& made) const {
  const Setting* planned = now.find(made.name);
  if (planned == nullptr || planned->to != made.to) return std::nullopt;
  // A port without a link does not show its speed or FEC.
  return PresentValue::of(made, planned->matches && !planned->from ? made.to : planned->from);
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

}  // namespace starctl::configure
