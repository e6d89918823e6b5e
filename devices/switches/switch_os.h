#pragma once

#include <functional>

#include "core/formats/fact_tree.h"
#include "core/protocol/capture.h"
#include "core/protocol/messages.h"
#include "core/result.h"
#include "core/units.h"
#include "devices/action.h"
#include "devices/parsing/reading.h"
#include "evidence/link_facts.h"
#include "evidence/switch_hardware.h"

namespace starctl {

struct ApiReply {
  long status = 0;
  std::string body{};
};

// A connection to one switch's HTTPS API. An OS sends its requests through this, and so does no I/O itself.
class SwitchApi {
 public:
  virtual ~SwitchApi() = default;

  virtual Result<ApiReply> get(const std::string& path) = 0;
  virtual Result<ApiReply> post(const std::string& path, const std::string& json) = 0;
  virtual Result<ApiReply> patch(const std::string& path, const std::string& json) = 0;

  virtual Millis timeout() const = 0;  // of one request
  virtual Clock::time_point now() const = 0;
  virtual void pause(Millis time) = 0;
};

// The JSON of a successful reply. A JSON-RPC error is a failure, although it comes with HTTP 200.
Result<FactTree> api_answer_in(const Result<ApiReply>& reply);

// Whether each action's port is shut, according to the table.
std::vector<Result<ActionState>> port_readings_in(const Result<PortTable>& table,
                                                  const std::vector<DeviceAction>& actions);

// A switch OS says what to send to a switch, and parses the answers. The code in devices/fleet/ does the I/O.
// "Steps" are the body of a script for devices/parsing/shell_steps.h.

struct ShellReader {
  std::string (*steps)(ReadKind read_kind);
  Result<PortTable> (*parse)(const std::vector<Captured>& items, ReadKind read_kind);
};

// Each reply is stored as an item that is named after its request.
struct ApiReader {
  std::uint16_t default_port;
  std::vector<std::string> (*requests)(ReadKind read_kind);  // only the first must succeed
  Result<ApiReply> (*send)(SwitchApi& api, const std::string& request);
  Result<PortTable> (*parse)(const std::vector<Captured>& items);
  std::vector<std::string> (*further_requests)(ReadKind read_kind, std::string_view first_reply) = nullptr;
};

// Reads the switch itself, as part of a reading of kind `health`. An ApiReader lists its own requests for that.
struct HardwareReader {
  std::string (*steps)();  // null if the OS has no shell
  // The error is of kind `not_collected` if the items are from a run that did not ask.
  Result<SwitchHardware> (*parse)(const std::vector<Captured>& items);
};

// Commands that read or change an action's state. They run as root on the device that DeviceAction::runner names.
struct ShellControl {
  std::string (*read_command)(const DeviceAction& action);
  std::optional<ActionState> (*parse)(const DeviceAction& action, std::string_view output);
  std::string (*move_command)(const DeviceAction& action, Position to);
};

// The actions of one call are of one kind, on one switch. A method that also has a ShellControl may leave some of them
// to the shell: `move` and `describe` return those.
struct ApiControl {
  using IsMoved = std::function<bool(const DeviceAction&)>;  // reads whether an action has the wanted position

  std::uint16_t default_port;
  // On entry, `readings` has what the shell read, if there is a shell.
  void (*read)(SwitchApi& api, const std::vector<DeviceAction>& actions, std::vector<Result<ActionState>>& readings);
  Result<std::vector<DeviceAction>> (*move)(SwitchApi& api, const std::vector<DeviceAction>& actions, Position to,
                                            const IsMoved& is_moved);
  // Appends the requests that `move` would send, and changes nothing.
  std::vector<DeviceAction> (*describe)(SwitchApi& api, const std::vector<DeviceAction>& actions, Position to,
                                        std::vector<std::string>& requests);
};

// One way to shut a port, or to drain a switch's traffic.
struct ActionMethod {
  std::string_view name;  // stored in the journal, so it can never change
  std::optional<ShellControl> shell{};
  std::optional<ApiControl> api{};
};

struct SwitchControls {
  std::optional<ActionMethod> port{};
  std::optional<ActionMethod> traffic{};
};

// A packet as it enters a switch.
struct RouteQuery {
  IpAddress source;
  IpAddress destination;
  UdpPort source_port = 0;
  UdpPort destination_port = 0;
  bool is_tcp = false;
  std::string interface;
};

// Asks a switch which interface each packet would leave by. An empty answer means that the switch named none.
struct PathQuery {
  std::string (*steps)(const std::vector<RouteQuery>& queries);
  std::vector<std::string> (*parse)(const std::vector<RouteQuery>& queries, const std::vector<Captured>& items);
};

// Output of the OS that `starctl inspect` recognises.
struct PasteFormat {
  std::string_view name;
  Reader<PortTable> read;
};

struct PrbsCommands;  // in prbs_tools.h
struct PrbsPort;
namespace configure {
struct SwitchConfiguration;  // in switch_configuration.h
}

enum class SwitchCapability : std::uint8_t {
  port_reading,
  port_control,
  traffic_drain,
  prbs,
  route_tables,
  path_query,
  configuration
};
constexpr auto enum_names(SwitchCapability /*tag*/) {
  return names("reading ports", "shutting ports", "draining traffic", "PRBS tests", "reading routing tables",
               "path queries", "applying settings");
}

// All that starctl knows about one switch OS. An empty member is a capability that the OS lacks. Nothing falls back to
// Linux: an OS that behaves like Linux must name the functions of devices/linux/ itself.
struct SwitchOs {
  std::string_view name{};  // the catalogue fills this in
  // An OS that has both is reached through its API if the user gave a password, and otherwise through its shell.
  std::optional<ShellReader> shell{};
  std::optional<ApiReader> api{};
  std::optional<HardwareReader> hardware{};
  bool is_read_in_band = false;  // by a subnet scan from a host
  SwitchControls shell_controls{};
  SwitchControls api_controls{};
  Result<PrbsCommands> (*prbs)(const PrbsPort& port) = nullptr;
  std::string (*route_table_steps)() = nullptr;  // their output has the form of devices/linux/route_tables.sh
  std::optional<PathQuery> path_query{};
  std::optional<PasteFormat> paste{};
  const configure::SwitchConfiguration* configuration = nullptr;

  Millis counter_lag{2100};                  // the longest time that a port's counters take to show a packet
  bool has_instant_virtual_ports = false;    // the counters of a veth have no lag
  bool advertises_aliases = false;           // LLDP carries a port's alias, and not its name
  bool always_answers_from_ingress = false;  // ICMP errors come from the port where the packet entered
  std::string_view management_port{};        // how that port's name starts; needed only where there is no shell
  std::string_view factory_hostname{};       // of a switch that nobody has named yet

  bool uses_api(bool has_password) const { return api && (has_password || !shell); }
  bool has(SwitchCapability capability) const;
  // The error is of kind `unsupported`, and names the OS and the capability.
  Outcome require(SwitchCapability capability) const;
  Error unsupported(SwitchCapability capability) const;
  // The kind of action that shuts one of its ports, or that drains its traffic.
  Result<DeviceActionKind> action_kind(ActionEffect effect, bool has_password) const;
};

#define SWITCH_OS(name, ...) SwitchOs name##_os();
#include "inventory/switch_systems.inc"
#undef SWITCH_OS

const SwitchOs& switch_os(Os os);

// The method for a port or traffic action. The journal outlives changes to the inventory, so `runner_os` only chooses
// between methods that are stored under the same name.
const ActionMethod& method_of(DeviceActionKind kind, Os runner_os, bool has_password);

// A Markdown table with a row for each OS and a column for each capability.
std::string switch_support_matrix();

}  // namespace starctl
