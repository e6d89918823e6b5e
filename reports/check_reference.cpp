#include "checks/catalogue.h"
#include "reports/text.h"

namespace starctl {
namespace {

std::string_view effect_of(Weight weight) {
  if (weight == Weight::blocking) return "A host that fails is left out of later stages.";
  return weight == Weight::tuning ? "It never changes a diagnosis." : "";
}

}  // namespace

std::string check_as_text(const CheckSpec& spec, const TextStyle& style) {
  return concat(style.bold(spec.id), ": ", spec.summary, "\n\nReads   ", spec.reads, "\nWhy     ",
                trim(concat(spec.why, ' ', effect_of(spec.weight))), "\nRemedy  ", spec.remedy, '\n');
}

std::string checks_as_markdown() {
  const auto escaped = [](std::string_view text) { return replace_all(replace_all(text, "*", "\\*"), "<", "\\<"); };
  std::string text =
      "# Checks\n\nGenerated from the checks' specs by `starctl explain --markdown`. "
      "[validate.md](validate.md) says what each status means.\n";
  for (const auto& [spec, judge] : all_checks()) {
    text += concat("\n## ", spec.id, "\n\nPasses when ", escaped(spec.summary), ".\n\n- **Reads:** ",
                   escaped(spec.reads), "\n- **Why:** ", escaped(trim(concat(spec.why, ' ', effect_of(spec.weight)))),
                   "\n- **Remedy:** ", escaped(spec.remedy), '\n');
  }
  return text;
}

}  // namespace starctl
