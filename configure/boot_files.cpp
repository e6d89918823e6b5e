#include "configure/boot_files.h"

#include <nlohmann/json.hpp>

#include "core/escape.h"
#include "core/text.h"
#include "devices/fleet/device_commands.h"

namespace starctl::configure {
namespace {

constexpr const char* kBootFolder = "/etc/starctl/boot.d";
constexpr const char* kUnitName = "starctl-configure.service";

// SONiC makes FRR's configuration anew whenever bgp.service starts, so the unit follows that too.
constexpr const char* kUnit = R"([Unit]
Description=Settings from starctl configure
Wants=network-online.target
After=network-online.target nvidia-persistenced.service bgp.service
Before=slurmd.service kubelet.service
PartOf=bgp.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -c 'status=0; for script in /etc/starctl/boot.d/*.sh; do sh "$$script" || status=1; done; exit $$status'

[Install]
WantedBy=multi-user.target
)";

bool any_kept_by(const std::vector<Setting>& settings, Keeper keeper) {
  return std::any_of(settings.begin(), settings.end(), [&](const Setting& each) { return each.keeper == keeper; });
}

std::string save_commands(const Edit& edit) {
  std::string commands;
  for (const auto& [keeper, command] :
       {std::pair(Keeper::frr, "vtysh -c 'write memory'"), {Keeper::config_db, "config save -y"}}) {
    if (any_kept_by(edit.settings, keeper))
      commands += fmt::format("{} >/dev/null || echo {}\n", command,
                              shell_quote(fmt::format("a reboot will lose this, as `{}` failed", command)));
  }
  return commands;
}

std::string script_of(const std::vector<Setting>& settings, const std::set<Keeper>& keepers) {
  std::string script =
      "#!/bin/sh\n# Written by starctl configure.\nPATH=$PATH:/usr/local/bin:/usr/sbin:/sbin\nstatus=0\n";
  for (const Setting& each : settings) {
    if (keepers.contains(each.keeper) && each.obstacle.empty() && each.entries.empty() &&
        !(each.holds && each.step == SettingStep::preparation))
      script +=
          fmt::format("{{ {}; }} || {{ echo {} >&2; status=1; }}\n", each.command, shell_quote(each.name + " failed"));
  }
  return script + "exit $status\n";
}

// The script that makes those of the settings that nothing else keeps.
std::string boot_script(const std::vector<Setting>& settings) { return script_of(settings, {Keeper::boot_script}); }

std::string frr_file(const Device& device, const std::vector<Setting>& settings) {
  std::string general;
  std::string unicast;
  for (const Setting& each : settings) {
    if (each.frr_lines.empty() || each.keeper != Keeper::frr) continue;
    const bool is_unicast = each.frr_lines.front().starts_with("address-family");
    for (std::size_t i = is_unicast ? 1 : 0; i < each.frr_lines.size(); ++i)
      (is_unicast ? unicast : general) += fmt::format("{}{}\n", is_unicast ? "  " : " ", each.frr_lines[i]);
  }
  return fmt::format("router bgp {}\n{} address-family ipv4 unicast\n{} exit-address-family\nexit\n",
                     device.asn.value_or(0), general, unicast);
}

std::string config_db_file(const std::vector<Setting>& settings) {
  auto tables = nlohmann::json::object();
  for (const Setting& each : settings) {
    for (const auto& [key, fields] : each.obstacle.empty() ? each.entries : ConfigEntries()) {
      auto& entry = tables[key.substr(0, key.find('|'))][key.substr(key.find('|') + 1)];
      if (entry.is_null()) entry = nlohmann::json::object();
      for (const auto& [name, value] : fields) entry[name] = value;
    }
  }
  return tables.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string boot_script_path(const Edit& edit) { return fmt::format("{}/{}.sh", kBootFolder, shell_quote(edit.token)); }

// The script is written even if it is empty: after a reboot it is what shows that the edit was kept.
std::string keep_commands(const Edit& edit, Os os) {
  const std::string path = boot_script_path(edit);
  std::string commands = fmt::format("(\nset -e\numask 022\nmkdir -p {}\n{}mv {}.new {}\n", kBootFolder,
                                     write_command(path + ".new", boot_script(edit.settings)), path, path);
  if (any_kept_by(edit.settings, Keeper::boot_script)) {
    commands += fmt::format(
        "mkdir -p /etc/systemd/system\ncd /etc/systemd/system\n{}for wanted in multi-user.target{}; do mkdir -p "
        "$wanted.wants; ln -sf ../{} $wanted.wants/; done\n",
        write_command(kUnitName, kUnit), os == Os::sonic ? " bgp.service" : "", kUnitName);
  }
  return fmt::format("{}) 2>/dev/null\n[ $? = 0 ] || echo 'a reboot will lose this, as /etc cannot be written'\n{}",
                     commands, save_commands(edit));
}

std::string forget_commands(const Edit& edit) {
  return fmt::format(
      "rm -f {}\nif rmdir {} 2>/dev/null; then\n  rm -f /etc/systemd/system/{} /etc/systemd/system/*.wants/{}\n  rmdir "
      "/etc/starctl 2>/dev/null\nfi\n{}",
      boot_script_path(edit), kBootFolder, kUnitName, kUnitName, save_commands(edit));
}

std::map<std::string, std::string> site_files(const Device& device, const DevicePlan& plan) {
  const auto& settings = plan.settings;
  std::map<std::string, std::string> files;
  if (!device.has_shell() || device.os == Os::cumulus) return files;
  if (any_kept_by(settings, Keeper::boot_script)) files = {{"boot.sh", boot_script(settings)}, {kUnitName, kUnit}};
  if (const auto once = script_of(settings, {Keeper::itself, Keeper::config_db}); once != script_of({}, {}))
    files["once.sh"] = once;
  if (any_kept_by(settings, Keeper::frr)) files["frr.conf"] = frr_file(device, settings);
  if (any_kept_by(settings, Keeper::config_db)) files["config_db.json"] = config_db_file(settings);
  return files;
}

}  // namespace starctl::configure
