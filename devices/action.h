#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace starctl {

enum class ActionEffect : std::uint8_t { drains_host, drains_traffic, shuts_port };

// How an action is carried out. Only the first three values are named here. Each further value is an ActionMethod of a
// switch OS (devices/switches/switch_os.h), so a new OS needs no change here. The journal stores a kind by its name.
enum class DeviceActionKind : std::uint8_t { slurm_node, kubernetes_node, linux_port };
std::vector<std::string_view> enum_names(DeviceActionKind tag);
ActionEffect effect_of(DeviceActionKind kind);

enum class Position : std::uint8_t { in_service, out };  // `out` is drained or shut; to "move" is to change this

// An action: one setting that takes a host, a port or a switch's traffic out of service.
struct DeviceAction {
  DeviceActionKind kind = DeviceActionKind::linux_port;
  std::string runner;                 // the device that gets the command; empty for the scheduler
  std::string subject{};              // the port's name on that device, or the scheduler's node
  std::string guid{};                 // of the switch, if it is an InfiniBand switch
  std::string adapter{};              // the runner's adapter that reaches that switch
  bool was_out = false;               // someone else had taken it out already, so starctl never changes it
  std::vector<std::string> routes{};  // static routes, which Linux drops when the port goes down

  bool drains_a_host() const { return effect_of(kind) == ActionEffect::drains_host; }
  bool shuts_a_port() const { return effect_of(kind) == ActionEffect::shuts_port; }
  bool is_same(const DeviceAction& other) const {
    return kind == other.kind && subject == other.subject && guid == other.guid &&
           (runner == other.runner || !guid.empty());
  }
};

// The present state of the setting that an action changes.
struct ActionState {
  Position position = Position::in_service;
  bool is_drained_by_other = false;  // someone else drained the host; a port does not show who shut it
  std::vector<std::string> routes{};
  bool is_down = false;  // the scheduler has marked the host as down
};

inline ActionState out_of_service_if(bool is_out) { return {is_out ? Position::out : Position::in_service}; }

}  // namespace starctl
