#include "devices/sonic/sonic_configuration.h"

#include <nlohmann/json.hpp>

#include "devices/linux/frr_settings.h"

namespace starctl::embedded {
std::string_view keep_over_upgrade_script();
}  // namespace starctl::embedded

namespace starctl::configure {
namespace {

std::string sonic_setting_steps(const Snapshot& snapshot) {
  return ConfigDb::steps(snapshot) + frr_steps(snapshot) + factory_change_steps(snapshot);
}

void add_sonic_settings(const Snapshot& snapshot, DevicePlan& plan) {
  const auto database = ConfigDb::of(snapshot);
  if (!database) {
    plan.unread = database.error();
    return;
  }
  // The factory's addresses must go before a breakout. The buffers depend on the ports and on the switch's type.
  add_preset_removal(snapshot, *database, plan.settings);
  add_identity(snapshot, *database, plan.settings);
  add_sonic_breakouts(snapshot, *database, plan.settings);
  add_default_buffers(snapshot, *database, plan.settings);
  add_sonic_ports(snapshot, *database, plan.settings);
  add_sonic_queues(snapshot, *database, plan.settings);
  add_sonic_routing(snapshot, *database, plan);
  const std::string unknown = database->why_unknown();
  if (unknown.empty()) return;
  if (!plan.due().empty()) plan.unknown_system = unknown;
  for (Setting& setting : plan.settings) setting.obstacle = unknown;
}

PresentValueReader sonic_values(const Snapshot& snapshot) {
  return with_frr_values([database = ConfigDb::of(snapshot)](const RollbackState& state, const Setting& made) {
    return database ? present_in_config_db(state, *database, made) : std::nullopt;
  });
}

std::vector<std::string> sonic_save_commands(const std::vector<Setting>& settings) {
  auto commands = frr_save_commands(settings);
  if (any_kept_by(settings, Persistence::config_db)) commands.emplace_back("config save -y");
  commands.push_back(script_command(embedded::keep_over_upgrade_script()));
  return commands;
}

FilesByName sonic_files(const Device& device, const std::vector<Setting>& settings) {
  auto files = frr_files(device, settings);
  if (!any_kept_by(settings, Persistence::config_db)) return files;
  auto tables = nlohmann::json::object();
  for (const Setting& each : settings) {
    if (!each.obstacle.empty()) continue;
    for (const auto& [key, fields] : each.entries) {
      auto& entry = tables[key.substr(0, key.find('|'))][key.substr(key.find('|') + 1)];
      if (entry.is_null()) entry = nlohmann::json::object();
      for (const auto& [name, value] : fields) entry[name] = value;
    }
  }
  files["config_db.json"] = tables.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  return files;
}

}  // namespace

const SwitchConfiguration& sonic_configuration() {
  // SONiC generates FRR's configuration again whenever bgp.service starts.
  static const SwitchConfiguration configuration{sonic_setting_steps, add_sonic_settings, sonic_values,
                                                 sonic_save_commands, {"bgp.service"},    sonic_files};
  return configuration;
}

}  // namespace starctl::configure
