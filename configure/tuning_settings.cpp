#include <bit>

#include "configure/host_settings.h"
#include "core/escape.h"
#include "core/text.h"
#include "devices/nvidia/nvidia_vendor.h"
#include "devices/parsing/value_text.h"
#include "evidence/device_facts.h"

namespace starctl::embedded {
std::string_view pin_interrupts_script();
std::string_view read_tuning_script();
std::string_view set_read_requests_script();
}  // namespace starctl::embedded

namespace starctl::configure {
namespace {

constexpr std::string_view kGovernors = "/sys/devices/system/cpu/cpufreq/policy*/scaling_governor";

// A job inherits its limits from one of these systemd services. If it is none of them, a login sets the limits.
constexpr std::array kJobDaemons = {"slurmd", "containerd", "crio"};

// Adds the commands to a setting. A finding without a `component` stands for several parts that all passed alike.
using Fix = void (*)(const Snapshot&, const Finding&, Setting&);

// The sysfs directory of one RDMA adapter, or a glob for all of them.
std::string adapter_path(const std::string& adapter) {
  return "/sys/class/infiniband/" + (adapter.empty() ? "*" : shell_quote(adapter));
}

void fix_governor(const Snapshot& snapshot, const Finding& /*finding*/, Setting& setting) {
  const std::string& wanted = snapshot.profile().cpu.governor.front();
  setting.to = wanted;
  setting.command = fmt::format("echo {} | tee {} >/dev/null", shell_quote(wanted), kGovernors);
  std::vector<std::string> undo;
  for (const auto& [path, value] : snapshot.files) {
    if (matches_wildcard(path, kGovernors) && value != wanted)
      undo.push_back(fmt::format("echo {} >{}", shell_quote(value), shell_quote(path)));
  }
  setting.undo = join(undo, " && ");
  if (wanted.find_first_of("*?") != std::string::npos)
    setting.obstacle = "the profile has a pattern, not the name of a governor";
}

void fix_balancing(const Snapshot& snapshot, const Finding& /*finding*/, Setting& setting) {
  const bool on = snapshot.profile().cpu.numa_balancing == true;
  if (const auto file = file_setting(snapshot, "", "/proc/sys/kernel/numa_balancing", on ? "1" : "0", setting.step)) {
    setting.command = file->command;
    setting.undo = file->undo;
  }
}

void fix_interrupts(const Snapshot& snapshot, const Finding& finding, Setting& setting) {
  setting.command =
      fmt::format("{} {}", script_command(embedded::pin_interrupts_script()), adapter_path(finding.component));
  const std::string before = snapshot.answer("interrupts " + finding.component);
  for (const auto line : split_lines(before)) {
    if (const auto words = split_words(line); words.size() == 2)
      setting.undo += fmt::format("{{ echo {} >{}; }} 2>/dev/null; ", shell_quote(words[1]), shell_quote(words[0]));
  }
  if (!setting.undo.empty()) setting.undo += "true";
}

void fix_acs(const Snapshot& snapshot, const Finding& finding, Setting& setting) {
  const std::string control = fmt::format("setpci -s {} ECAP_ACS+6.w=", shell_quote(finding.component));
  const std::string before(trim(snapshot.answer("acs " + finding.component)));
  setting.command = control + "0000";
  if (before.size() == 4) setting.undo = control + shell_quote(before);
}

Count read_request_of(const Snapshot& snapshot, std::string_view address) {
  for (const PciSettings& each : snapshot.facts().pci_settings.or_empty()) {
    if (each.address == address) return each.max_read_request;
  }
  return std::nullopt;
}

// The journal stores this text, and a rollback compares it.
std::string bytes_text(std::uint64_t bytes) { return fmt::format("{} bytes", bytes); }

void fix_read_request(const Snapshot& snapshot, const Finding& finding, Setting& setting) {
  const auto set = [&](std::uint64_t bytes) {
    const int code = std::clamp(static_cast<int>(std::bit_width(bytes - 1)) - 7, 0, 5);  // PCIe: 128 << code bytes
    const std::string value = fmt::format(" CAP_EXP+8.w={}000:7000", code);
    if (!finding.component.empty()) return fmt::format("setpci -s {}{}", shell_quote(finding.component), value);
    return script_command(embedded::set_read_requests_script()) + value;
  };
  const std::uint64_t wanted = snapshot.profile().pcie.max_read_request.value_or(0);
  setting.command = set(wanted);
  if (!setting.matches) setting.to = bytes_text(wanted);
  if (const auto before = read_request_of(snapshot, finding.component)) {
    setting.from = bytes_text(*before);
    setting.undo = set(*before);
  }
}

void fix_persistence(const Snapshot& snapshot, const Finding& finding, Setting& setting) {
  const bool on = snapshot.profile().gpu.persistence == true;
  setting.command = nvidia_persistence_command(finding.component, on);
  setting.undo = nvidia_persistence_command(finding.component, !on);
}

void fix_peer_memory(const Snapshot& snapshot, const Finding& /*finding*/, Setting& setting) {
  const bool uses_dma_buf = setting.matches && !snapshot.facts().gpu_direct.or_empty().peer_memory;
  setting.to = "nvidia-peermem";
  setting.command = uses_dma_buf ? "true" : "modprobe nvidia-peermem";
  setting.undo = "modprobe -r nvidia-peermem";
}

void fix_fabric_manager(const Snapshot& snapshot, const Finding& /*finding*/, Setting& setting) {
  if (!setting.matches) setting.from = snapshot.facts().fabric_manager.or_empty().message;
  setting.command = "systemctl start nvidia-fabricmanager";
  setting.undo = "systemctl stop nvidia-fabricmanager";
}

// Only the file is written. A process keeps the limits that it started with, and starctl never restarts a scheduler.
void fix_limit(const Snapshot& snapshot, const Finding& finding, Setting& setting) {
  const bool is_memlock = finding.check == "limits.memlock";
  const std::string name = is_memlock ? "memlock" : "nofile";
  const std::string owner = snapshot.facts().limits.or_empty().owner;
  const std::string value = is_memlock ? "unlimited" : fmt::to_string(snapshot.profile().system.open_files.value_or(0));
  const bool is_login = std::ranges::count(kJobDaemons, owner) == 0;
  const std::string dir = is_login ? "/etc/security/limits.d" : fmt::format("/etc/systemd/system/{}.service.d", owner);
  const std::string path = fmt::format("{}/90-starctl-{}.conf", dir, name);
  // In limits.conf, `*` does not include root.
  const std::string text = is_login ? fmt::format("* - {} {}\nroot - {} {}", name, value, name, value)
                                    : "[Service]\nLimit" + (is_memlock ? "MEMLOCK=infinity" : "NOFILE=" + value);
  const std::string before(trim(snapshot.answer("limits " + path)));
  const auto write = [&](const std::string& content) {
    return fmt::format("mkdir -p {} && printf '%s\\n' {} >{}", shell_quote(dir), shell_quote(content),
                       shell_quote(path));
  };
  setting.keeper = Persistence::itself;
  setting.command = write(text);
  setting.undo = before.empty() ? "rm -f " + shell_quote(path) : write(before);
  if (before == text)
    setting.obstacle = is_login
                           ? path + " is written, and applies to new logins through PAM"
                           : fmt::format("{} is written, and applies after a reboot or a restart of {}", path, owner);
}

struct Tuning {
  std::string_view check;
  Fix fix;                     // null if the fix needs a reboot or a BIOS change
  Status from = Status::warn;  // the lowest severity that is fixed
};

constexpr std::array kTunings = {Tuning{"cpu.governor", fix_governor},
                                 Tuning{"numa.balancing", fix_balancing},
                                 Tuning{"numa.interrupts", fix_interrupts},
                                 Tuning{"pcie.acs", fix_acs, Status::fail},
                                 Tuning{"pcie.max_read_request", fix_read_request},
                                 Tuning{"gpu.persistence", fix_persistence},
                                 Tuning{"gpu.direct", fix_peer_memory},
                                 Tuning{"nvswitch.manager", fix_fabric_manager},
                                 Tuning{"limits.memlock", fix_limit},
                                 Tuning{"limits.files", fix_limit},
                                 Tuning{"pcie.iommu", nullptr},
                                 Tuning{"gpu.ecc_mode", nullptr},
                                 Tuning{"gpu.mig", nullptr}};

std::optional<Setting> tuning_for(const Snapshot& snapshot, const Finding& finding, const Tuning& tuning) {
  const bool matches = finding.status == Status::pass;
  const bool is_listed = matches ? tuning.fix != nullptr && tuning.fix != fix_acs : finding.status >= tuning.from;
  if (!is_listed) return std::nullopt;
  Setting setting{finding.component.empty() ? finding.check : fmt::format("{}.{}", finding.check, finding.component),
                  finding.observed, matches ? finding.observed : finding.expected, matches, SettingStep::tuning};
  if (tuning.fix == nullptr) {
    setting.obstacle = "it needs a reboot or a BIOS change. " + finding.remedy;
    return setting;
  }
  tuning.fix(snapshot, finding, setting);
  if (!matches && setting.undo.empty() && setting.obstacle.empty())
    setting.obstacle = "its present value could not be read";
  return setting;
}

const Tuning* tuning_of(const Setting& setting) {
  const auto* found = std::ranges::find_if(kTunings, [&](const Tuning& each) {
    return setting.name == each.check || setting.name.starts_with(fmt::format("{}.", each.check));
  });
  return found == kTunings.end() ? nullptr : found;
}

// Reads the file, as no process may have the new limit yet. `made.command` ends with `printf FORMAT TEXT >FILE`.
PresentValue present_limit(const Snapshot& snapshot, const Setting& made) {
  const auto words = shell_words_of(made.command);
  if (words.size() < 2) return {made.to};
  const std::string path = words.back().substr(1);
  const std::string text(trim(snapshot.answer("limits " + path)));
  if (text == words[words.size() - 2]) return {made.to};
  return text.empty() ? PresentValue{made.from} : PresentValue{"an edited " + path, true};
}

PresentValue present_value(const Snapshot& snapshot, const Tuning& tuning, const Finding& finding,
                           const Setting& made) {
  if (tuning.fix == fix_limit) return present_limit(snapshot, made);
  // The checks of the read request and of the governor also pass values other than the one that was applied.
  if (tuning.fix == fix_read_request) {
    const auto bytes = read_request_of(snapshot, text_after(made.name, fmt::format("{}.", tuning.check)));
    return PresentValue::of(made, bytes ? bytes_text(*bytes) : finding.observed);
  }
  const auto has_applied_governor = [&](const auto& file) {
    return !matches_wildcard(file.first, kGovernors) || file.second == made.to;
  };
  const bool is_as_applied = tuning.fix == fix_governor ? std::ranges::all_of(snapshot.files, has_applied_governor)
                                                        : finding.status < tuning.from;
  if (is_as_applied) return {made.to};
  if (tuning.fix == fix_fabric_manager)
    return PresentValue::of(made, snapshot.facts().fabric_manager.or_empty().message);
  // An undo command restores the state that it was built from, so equal commands mean equal states.
  Setting now;
  if (tuning.fix != nullptr) tuning.fix(snapshot, finding, now);
  if (now.undo == made.command) return {made.to};
  if (now.undo == made.undo) return {made.from};
  return {.value = finding.observed, .is_changed = true};
}

}  // namespace

bool is_tuning_setting(const Setting& setting) { return tuning_of(setting) != nullptr; }

std::optional<PresentValue> present_tuning(const Snapshot& snapshot, const TuningFindings& findings,
                                           const Setting& made) {
  const Tuning* tuning = tuning_of(made);
  const Finding* worst = nullptr;
  for (const Finding& finding : findings) {
    if (tuning == nullptr || finding.check != tuning->check) continue;
    if (!finding.component.empty() && made.name != fmt::format("{}.{}", finding.check, finding.component)) continue;
    if (finding.status == Status::error) return std::nullopt;
    if (worst == nullptr || finding.status != Status::pass) worst = &finding;
  }
  if (worst == nullptr) return std::nullopt;
  return present_value(snapshot, *tuning, *worst, made);
}

std::vector<std::string> tuning_check_ids() {
  std::vector<std::string> ids;
  ids.reserve(kTunings.size());
  for (const Tuning& tuning : kTunings) ids.emplace_back(tuning.check);
  return ids;
}

std::string tuning_steps(const TuningFindings& findings) {
  if (findings.empty()) return "";
  std::string steps(embedded::read_tuning_script());
  for (const Finding& finding : findings) {
    if (finding.status != Status::warn && finding.status != Status::fail) continue;
    if (finding.check == "pcie.acs")
      steps += fmt::format("step {} root setpci -s {} ECAP_ACS+6.w\n", shell_quote("acs " + finding.component),
                           shell_quote(finding.component));
    if (finding.check == "numa.interrupts")
      steps += fmt::format("step {} interrupt_affinities {}\n", shell_quote("interrupts " + finding.component),
                           adapter_path(finding.component));
  }
  return steps;
}

void add_tuning(const Snapshot& snapshot, const TuningFindings& findings, DevicePlan& plan) {
  // A check can have several findings for one setting, such as one for each governor in use. A failing one wins.
  std::map<std::string, Setting> by_name;
  for (const Finding& finding : findings) {
    const auto* tuning = std::ranges::find(kTunings, finding.check, &Tuning::check);
    if (finding.status == Status::error) {
      plan.gaps.push_back(fmt::format("{}: {}", finding.check, finding.observed));
    } else if (auto setting = tuning_for(snapshot, finding, *tuning)) {
      if (!setting->matches || !by_name.contains(setting->name)) by_name.insert_or_assign(setting->name, *setting);
    }
  }
  for (auto& [name, setting] : by_name) plan.settings.push_back(std::move(setting));
}

}  // namespace starctl::configure
