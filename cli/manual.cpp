#include "cli/commands.h"
#include "cli/output.h"
#include "devices/host/gpu_vendor.h"
#include "devices/switches/switch_os.h"
#include "playbooks/stages/catalogue.h"
#include "reports/json.h"

namespace starctl {
namespace {

enum class ManualForm : std::uint8_t { man, markdown, bash, zsh, support };
constexpr auto enum_names(ManualForm /*tag*/) { return names("man", "markdown", "bash", "zsh", "support"); }

struct ManualFlags {
  std::vector<std::string> forms;
  OutputFlags output;
};

std::string support_matrix() {
  return fmt::format(
      "# Support matrix\n\nWhat starctl can do with each kind of switch and GPU, and the stages that a playbook can "
      "have. "
      "A capability that is missing here is reported as unsupported. [tested.md](tested.md) says what each was tested "
      "on.\n\n"
      "`starctl manual support` generates this page from the program's own catalogues.\n\n"
      "## Switch operating systems\n\n{}\n## GPU vendors\n\n{}\n## Stages\n\n{}",
      switch_support_matrix(), gpu_support_matrix(), stage_support_matrix());
}

std::string manual_in(ManualForm form, const CommandReference& program) {
  if (form == ManualForm::support) return support_matrix();
  if (form == ManualForm::bash) return bash_completion(program);
  if (form == ManualForm::zsh) return zsh_completion(program);
  return form == ManualForm::man ? reference_as_man_page(program, STARCTL_VERSION) : reference_as_markdown(program);
}

}  // namespace

void add_manual(CommandLine& program) {
  CommandLine command =
      program.command("manual", "Print the manual page, or a shell's completion", "starctl manual bash > starctl.bash");
  const auto flags = std::make_shared<ManualFlags>();
  command.words("FORM", flags->forms, "man, markdown, bash, zsh, or support for the support matrix");
  flags->output.add_to(command);
  command.on_run([flags, &reference = program.reference()]() -> Result<Exit> {
    const auto form = flags->forms.size() == 1 ? parse_enum<ManualForm>(flags->forms.front()) : std::nullopt;
    if (!form) return Error{"one form is needed: " + join(all_names<ManualForm>(), ", ")};
    const std::string text = manual_in(*form, reference);
    return print(flags->output.json ? text_as_json(text) : text, Exit::passed);
  });
}

}  // namespace starctl
