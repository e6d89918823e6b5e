#include "reports/text.h"

namespace starctl {
namespace {

std::string rationale_of(const CheckSpec& spec) {
  if (spec.weight == Weight::blocking)
    return fmt::format("{} A host that fails is left out of later stages.", spec.why);
  return fmt::format("{}{}", spec.why, spec.weight == Weight::tuning ? " It never changes a diagnosis." : "");
}

}  // namespace

std::string check_as_text(const CheckSpec& spec, const TextStyle& style) {
  return fmt::format("{}: {}\n\nReads   {}\nWhy     {}\nRemedy  {}\n", style.bold(spec.id), spec.summary, spec.reads,
                     rationale_of(spec), spec.remedy);
}

std::string checks_as_markdown(const std::vector<const CheckSpec*>& specs) {
  const auto escaped = [](std::string_view text) { return replace_all(replace_all(text, "*", "\\*"), "<", "\\<"); };
  std::string text =
      "# Checks\n\nGenerated from the checks' specs by `starctl explain --markdown`. "
      "[validate.md](validate.md) says what each status means.\n";
  for (const CheckSpec* each : specs) {
    const CheckSpec& spec = *each;
    text += fmt::format("\n## {}\n\nPasses when {}.\n\n- **Reads:** {}\n- **Why:** {}\n- **Remedy:** {}\n", spec.id,
                        escaped(spec.summary), escaped(spec.reads), escaped(rationale_of(spec)), escaped(spec.remedy));
  }
  return text;
}

}  // namespace starctl
