#include "configure/tuning_settings.h"

#include <bit>

#include "core/escape.h"
#include "core/text.h"
#include "devices/parsing/value_text.h"

namespace starctl::configure {
namespace {

constexpr std::string_view kGovernors = "/sys/devices/system/cpu/cpufreq/policy*/scaling_governor";

// The systemd services whose limits a job inherits. Any other owner of the limits is a login.
constexpr std::array kJobDaemons = {"slurmd", "containerd", "crio"};

// Parts that pass alike share a finding, which names none of them.
using Cure = void (*)(const Subject&, const Finding&, Setting&);

std::string each_interrupt_of(const std::string& adapter, std::string_view work) {
  return fmt::format(
      "for irq in /sys/class/infiniband/{}/device/msi_irqs/*; do cpus=${{irq%/*/*}}/local_cpulist; "
      "list=/proc/irq/${{irq##*/}}/smp_affinity_list; {}; done",
      adapter.empty() ? "*" : shell_quote(adapter), work);
}

void cure_governor(const Subject& subject, const Finding& /*finding*/, Setting& setting) {
  const std::string& wanted = subject.profile().cpu.governor.front();
  setting.to = wanted;
  setting.command = fmt::format("echo {} | tee {} >/dev/null", shell_quote(wanted), kGovernors);
  std::vector<std::string> undo;
  for (const auto& [path, value] : subject.files) {
    if (matches_wildcard(path, kGovernors) && value != wanted)
      undo.push_back(fmt::format("echo {} >{}", shell_quote(value), shell_quote(path)));
  }
  setting.undo = join(undo, " && ");
  if (wanted.find_first_of("*?") != std::string::npos) setting.obstacle = "the profile gives a pattern, not a governor";
}

void cure_balancing(const Subject& subject, const Finding& /*finding*/, Setting& setting) {
  const bool on = subject.profile().cpu.numa_balancing == true;
  if (const auto file = file_setting(subject, "", "/proc/sys/kernel/numa_balancing", on ? "1" : "0", setting.step)) {
    setting.command = file->command;
    setting.undo = file->undo;
  }
}

// The kernel manages some interrupts itself, and refuses to move those.
void cure_interrupts(const Subject& subject, const Finding& finding, Setting& setting) {
  setting.command = each_interrupt_of(finding.component, R"(cat "$cpus" 2>/dev/null >"$list" || true)");
  const std::string before = subject.answer("interrupts " + finding.component);
  for (const auto line : split_lines(before)) {
    if (const auto words = split_words(line); words.size() == 2)
      setting.undo += fmt::format("{{ echo {} >{}; }} 2>/dev/null; ", shell_quote(words[1]), shell_quote(words[0]));
  }
  if (!setting.undo.empty()) setting.undo += "true";
}

void cure_acs(const Subject& subject, const Finding& finding, Setting& setting) {
  const std::string control = fmt::format("setpci -s {} ECAP_ACS+6.w=", shell_quote(finding.component));
  const std::string before(trim(subject.answer("acs " + finding.component)));
  setting.command = control + "0000";
  if (before.size() == 4) setting.undo = control + shell_quote(before);
}

Count read_request_of(const Subject& subject, std::string_view address) {
  for (const PciSettings& each : subject.facts().pci_settings.or_empty()) {
    if (each.address == address) return each.max_read_request;
  }
  return std::nullopt;
}

std::string bytes_text(std::uint64_t bytes) { return fmt::format("{} bytes", bytes); }

void cure_read_request(const Subject& subject, const Finding& finding, Setting& setting) {
  const auto set = [&](std::uint64_t bytes) {
    const int code = std::clamp(static_cast<int>(std::bit_width(bytes - 1)) - 7, 0, 5);
    const std::string value = fmt::format(" CAP_EXP+8.w={}000:7000", code);
    if (!finding.component.empty()) return fmt::format("setpci -s {}{}", shell_quote(finding.component), value);
    return fmt::format(
        "(for nic in /sys/class/infiniband/*/device; do setpci -s \"$(basename \"$(readlink -f \"$nic\")\")\"{} || "
        "exit; done)",
        value);
  };
  const std::uint64_t wanted = subject.profile().pcie.max_read_request.value_or(0);
  setting.command = set(wanted);
  if (!setting.holds) setting.to = bytes_text(wanted);
  if (const auto before = read_request_of(subject, finding.component)) {
    setting.from = bytes_text(*before);
    setting.undo = set(*before);
  }
}

void cure_persistence(const Subject& subject, const Finding& finding, Setting& setting) {
  const bool on = subject.profile().gpu.persistence == true;
  const std::string set =
      fmt::format("nvidia-smi{} -pm ", finding.component.empty() ? "" : " -i " + shell_quote(finding.component));
  setting.command = set + (on ? "1" : "0");
  setting.undo = set + (on ? "0" : "1");
}

void cure_peer_memory(const Subject& subject, const Finding& /*finding*/, Setting& setting) {
  const bool uses_dma_buf = setting.holds && !subject.facts().gpu_direct.or_empty().peer_memory;
  setting.to = "nvidia-peermem";
  setting.command = uses_dma_buf ? "true" : "modprobe nvidia-peermem";
  setting.undo = "modprobe -r nvidia-peermem";
}

void cure_fabric_manager(const Subject& subject, const Finding& /*finding*/, Setting& setting) {
  if (!setting.holds) setting.from = subject.facts().fabric_manager.or_empty().said;
  setting.command = "systemctl start nvidia-fabricmanager";
  setting.undo = "systemctl stop nvidia-fabricmanager";
}

// A process keeps the limits that it started with, and starctl restarts no scheduler's daemon.
void cure_limit(const Subject& subject, const Finding& finding, Setting& setting) {
  const bool is_memlock = finding.check == "limits.memlock";
  const std::string name = is_memlock ? "memlock" : "nofile";
  const std::string owner = subject.facts().limits.or_empty().owner;
  const std::string value = is_memlock ? "unlimited" : fmt::to_string(subject.profile().system.open_files.value_or(0));
  const bool is_login = std::ranges::count(kJobDaemons, owner) == 0;
  const std::string folder =
      is_login ? "/etc/security/limits.d" : fmt::format("/etc/systemd/system/{}.service.d", owner);
  const std::string path = fmt::format("{}/90-starctl-{}.conf", folder, name);
  // `*` does not cover root.
  const std::string text = is_login ? fmt::format("* - {} {}\nroot - {} {}", name, value, name, value)
                                    : "[Service]\nLimit" + (is_memlock ? "MEMLOCK=infinity" : "NOFILE=" + value);
  const std::string before(trim(subject.answer("limits " + path)));
  const auto write = [&](const std::string& content) {
    return fmt::format("mkdir -p {} && printf '%s\\n' {} >{}", shell_quote(folder), shell_quote(content),
                       shell_quote(path));
  };
  setting.keeper = Keeper::itself;
  setting.command = write(text);
  setting.undo = before.empty() ? "rm -f " + shell_quote(path) : write(before);
  if (before == text)
    setting.obstacle = is_login
                           ? path + " is written, and holds for logins that go through PAM"
                           : fmt::format("{} is written, and holds after a reboot or a restart of {}", path, owner);
}

struct Tuning {
  std::string_view check;
  Cure cure;                   // null for what needs a reboot or the BIOS
  Status from = Status::warn;  // findings from here up are cured
};

constexpr std::array kTunings = {Tuning{"cpu.governor", cure_governor},
                                 Tuning{"numa.balancing", cure_balancing},
                                 Tuning{"numa.interrupts", cure_interrupts},
                                 Tuning{"pcie.acs", cure_acs, Status::fail},
                                 Tuning{"pcie.max_read_request", cure_read_request},
                                 Tuning{"gpu.persistence", cure_persistence},
                                 Tuning{"gpu.direct", cure_peer_memory},
                                 Tuning{"nvswitch.manager", cure_fabric_manager},
                                 Tuning{"limits.memlock", cure_limit},
                                 Tuning{"limits.files", cure_limit},
                                 Tuning{"pcie.iommu", nullptr},
                                 Tuning{"gpu.ecc_mode", nullptr},
                                 Tuning{"gpu.mig", nullptr}};

std::optional<Setting> tuning_for(const Subject& subject, const Finding& finding, const Tuning& tuning) {
  const bool holds = finding.status == Status::pass;
  if (holds ? tuning.cure == nullptr || tuning.cure == cure_acs : finding.status < tuning.from) return std::nullopt;
  Setting setting{finding.component.empty() ? finding.check : fmt::format("{}.{}", finding.check, finding.component),
                  finding.observed, holds ? finding.observed : finding.expected, holds, SettingStep::tuning};
  if (tuning.cure == nullptr) {
    setting.obstacle = "it needs a reboot or the BIOS. " + finding.remedy;
    return setting;
  }
  tuning.cure(subject, finding, setting);
  if (!holds && setting.undo.empty() && setting.obstacle.empty())
    setting.obstacle = "its present value could not be read";
  return setting;
}

const Tuning* tuning_of(const Setting& setting) {
  const auto* found = std::find_if(kTunings.begin(), kTunings.end(), [&](const Tuning& each) {
    return setting.name == each.check || setting.name.starts_with(fmt::format("{}.", each.check));
  });
  return found == kTunings.end() ? nullptr : found;
}

// Of `printf FORMAT TEXT >FILE`. What counts is the file, since no process need have its limit yet.
PresentValue present_limit(const Subject& subject, const Setting& made) {
  const auto words = shell_words_of(made.command);
  if (words.size() < 2) return {made.to};
  const std::string path = words.back().substr(1);
  const std::string text(trim(subject.answer("limits " + path)));
  if (text == words[words.size() - 2]) return {made.to};
  return text.empty() ? PresentValue{made.from} : PresentValue{"an edited " + path, true};
}

PresentValue present_value(const Subject& subject, const Tuning& tuning, const Finding& finding, const Setting& made) {
  if (tuning.cure == cure_limit) return present_limit(subject, made);
  // The checks of the read request and of the governor also pass values other than the one that was applied.
  if (tuning.cure == cure_read_request) {
    const auto bytes = read_request_of(subject, text_after(made.name, fmt::format("{}.", tuning.check)));
    return PresentValue::of(made, bytes ? bytes_text(*bytes) : finding.observed);
  }
  const auto has_applied_governor = [&](const auto& file) {
    return !matches_wildcard(file.first, kGovernors) || file.second == made.to;
  };
  if (tuning.cure == cure_governor ? std::ranges::all_of(subject.files, has_applied_governor)
                                   : finding.status < tuning.from)
    return {made.to};
  if (tuning.cure == cure_fabric_manager) return PresentValue::of(made, subject.facts().fabric_manager.or_empty().said);
  // An undo command restores the state that it was built from, so equal commands mean equal states.
  Setting now;
  if (tuning.cure != nullptr) tuning.cure(subject, finding, now);
  if (now.undo == made.command) return {made.to};
  if (now.undo == made.undo) return {made.from};
  return {.value = finding.observed, .is_changed = true};
}

}  // namespace

bool is_of_tuning(const Setting& setting) { return tuning_of(setting) != nullptr; }

std::optional<PresentValue> present_tuning(const Subject& subject, const Setting& made) {
  const Tuning* tuning = tuning_of(made);
  const Finding* worst = nullptr;
  for (const Finding& finding : subject.findings) {
    if (tuning == nullptr || finding.check != tuning->check) continue;
    if (!finding.component.empty() && made.name != fmt::format("{}.{}", finding.check, finding.component)) continue;
    if (finding.status == Status::error) return std::nullopt;
    if (worst == nullptr || finding.status != Status::pass) worst = &finding;
  }
  if (worst == nullptr) return std::nullopt;
  return present_value(subject, *tuning, *worst, made);
}

std::vector<std::string> tuning_check_ids() {
  std::vector<std::string> ids;
  ids.reserve(kTunings.size());
  for (const Tuning& tuning : kTunings) ids.emplace_back(tuning.check);
  return ids;
}

std::string tuning_steps(const Subject& subject) {
  if (subject.findings.empty()) return "";
  std::string steps = R"(for file in /etc/security/limits.d/90-starctl-* /etc/systemd/system/*.d/90-starctl-*; do
  [ ! -e "$file" ] || step "limits $file" cat "$file"
done
)";
  for (const Finding& finding : subject.findings) {
    if (finding.status != Status::warn && finding.status != Status::fail) continue;
    if (finding.check == "pcie.acs")
      steps += fmt::format("step {} root setpci -s {} ECAP_ACS+6.w\n", shell_quote("acs " + finding.component),
                           shell_quote(finding.component));
    if (finding.check == "numa.interrupts")
      steps += fmt::format("step {} sh -c {}\n", shell_quote("interrupts " + finding.component),
                           shell_quote(each_interrupt_of(finding.component, R"sh(echo "$list $(cat "$list")")sh")));
  }
  return steps;
}

void add_tuning(const Subject& subject, DevicePlan& plan) {
  // A check may speak twice of one thing, as of each governor in use.
  std::map<std::string, Setting> by_name;
  for (const Finding& finding : subject.findings) {
    const auto* tuning =
        std::find_if(kTunings.begin(), kTunings.end(), [&](const Tuning& each) { return each.check == finding.check; });
    if (finding.status == Status::error) {
      plan.gaps.push_back(fmt::format("{}: {}", finding.check, finding.observed));
    } else if (auto setting = tuning_for(subject, finding, *tuning)) {
      if (!setting->holds || !by_name.contains(setting->name)) by_name.insert_or_assign(setting->name, *setting);
    }
  }
  for (auto& [name, setting] : by_name) plan.settings.push_back(std::move(setting));
}

}  // namespace starctl::configure
