#include <algorithm>
#include <map>

#include "core/text.h"
#include "reports/reference/command_reference.h"

namespace starctl {
namespace {

constexpr std::size_t kUsesOfACommonFlag = 3;

struct ManualEntry {
  const CommandReference* command;
  std::vector<FlagReference> own{};
  std::vector<std::string> common{};  // their long names
};

// A flag that several commands share, with identical help, is described only once.
struct ManualOutline {
  std::vector<ManualEntry> entries;
  std::vector<FlagReference> common;

  explicit ManualOutline(const CommandReference& program) {
    std::map<FlagReference, std::size_t> uses;
    for (const CommandReference* command : program.all()) {
      for (const FlagReference& flag : command->flags) ++uses[flag];
    }
    const auto long_name = [](const FlagReference& flag) { return flag.names.substr(flag.names.rfind(',') + 1); };
    std::map<std::string, const FlagReference*> commonest;
    for (const auto& [flag, count] : uses) {
      if (count < kUsesOfACommonFlag || !flag.is_flag()) continue;
      const FlagReference*& known = commonest[long_name(flag)];
      if (known == nullptr || count > uses.at(*known)) known = &flag;
    }
    for (const auto& [name, flag] : commonest) common.push_back(*flag);
    for (const CommandReference* command : program.all()) {
      if (!command->commands.empty()) continue;
      ManualEntry& entry = entries.emplace_back(ManualEntry{command});
      for (const FlagReference& flag : command->flags) {
        if (std::ranges::count(common, flag) > 0) {
          entry.common.push_back(long_name(flag));
        } else {
          entry.own.push_back(flag);
        }
      }
    }
  }
};

std::string usage_of(const FlagReference& flag) {
  return fmt::format("{}{}{}", replace_all(flag.names, ",", ", "), flag.placeholder.empty() ? "" : " ",
                     flag.placeholder);
}

std::string roff(std::string_view text) {
  return "\\&" +
         replace_all(replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq"), "`", "\\(ga");
}

std::string roff_flags(const std::vector<FlagReference>& flags) {
  std::string text;
  for (const FlagReference& flag : flags)
    text += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(usage_of(flag)), roff(flag.help));
  return text;
}

std::string markdown_flags(const std::vector<FlagReference>& flags) {
  std::string text = flags.empty() ? "" : "\n| Argument | Meaning |\n|---|---|\n";
  for (const FlagReference& flag : flags)
    text += fmt::format("| `{}` | {} |\n", replace_all(usage_of(flag), "|", "\\|"), replace_all(flag.help, "|", "\\|"));
  return text;
}

}  // namespace

std::string reference_as_man_page(const CommandReference& program, const std::string& version) {
  const ManualOutline outline(program);
  std::string text = fmt::format(
      ".TH STARCTL 1 \"\" \"starctl {}\"\n.nh\n.ad l\n.SH NAME\nstarctl \\- {}\n.SH SYNOPSIS\n\\fBstarctl\\fR "
      "\\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n.SH COMMANDS\n",
      version, program.description);
  for (const auto& [command, own, common] : outline.entries) {
    text += fmt::format(".SS {}\n{}.\n.IP\n{}\n{}", command->path, roff(command->description), roff(command->example),
                        roff_flags(own));
    if (!common.empty()) text += fmt::format(".PP\nCommon options: {}\n", roff(join(common, " ")));
  }
  return fmt::format(
      "{}.SH COMMON OPTIONS\n{}.SH EXIT STATUS\n{}.SH FILES\n{}", text, roff_flags(outline.common),
      roff_flags({{"0", "", "Passed or healthy, possibly with warnings; or a dry run that no guard refused."},
                  {"1", "", "A fault was found."},
                  {"2", "", "Bad usage or input."},
                  {"3", "", "No fault was found, but the answer is incomplete."},
                  {"4", "", "A guard refused the change or test."}}),
      roff_flags({{"~/.local/state/starctl/runs", "", "One directory for each run, with its evidence and its report."},
                  {"/var/lib/starctl", "", "The journal of changes, which all operators share."},
                  {"/usr/share/doc/starctl", "", "The whole manual; start at README.md."}}));
}

std::string reference_as_markdown(const CommandReference& program) {
  const ManualOutline outline(program);
  std::string text =
      "# Reference\n\nWritten by `starctl manual markdown`. [Commands](commands.md) has exit statuses and JSON.\n";
  for (const auto& [command, own, common] : outline.entries) {
    text += fmt::format("\n## {}\n\n{}.\n\n    {}\n{}", command->path.substr(program.path.size() + 1),
                        command->description, command->example, markdown_flags(own));
    if (!common.empty()) text += fmt::format("\n[Common flags](#common-flags): `{}`\n", join(common, " "));
  }
  return fmt::format("{}\n## Common flags\n{}", text, markdown_flags(outline.common));
}

}  // namespace starctl
