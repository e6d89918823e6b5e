#pragma once

#include "devices/settings/later_changes.h"

// The parts of `add_host_network`, in the order in which it calls them.
namespace starctl::configure {

// The journal stores these keys of a port's settings.
constexpr std::string_view kSavedConfig = "saved_config";
constexpr std::string_view kStandbyRoutes = "standby_routes";

constexpr std::string_view kStandbyInterface = "starctl0";  // see standby_routes.cpp

// A rail's own routing table, and the rule that sends the traffic from its address there.
struct RailRoutes {
  PortId id{};
  std::string port;  // as in the cable sheet, or the name of its bond
  std::string interface;
  InterfaceAddress address;
  std::optional<IpAddress> gateway;
  std::string table{};
};

// The destination of a default route.
inline std::string everywhere_like(const IpAddress& like) { return like.is_ipv6() ? "::/0" : "0.0.0.0/0"; }

// Who adds a rail's routes again after its port was down.
enum class RouteKeeper : std::uint8_t { nobody, networkd, network_manager };

void add_bonds(const Snapshot& snapshot, std::vector<Setting>& settings);

// Routing rules, rp_filter and ARP settings. Returns the routes that starctl makes now, or has in a boot script.
std::string rail_steps();
std::vector<RailRoutes> add_rails(const Snapshot& snapshot, DevicePlan& plan);

// Saves each port's settings in the configuration of its network manager. Returns the rails' keepers, by port.
std::string network_manager_steps(const Snapshot& snapshot);
std::map<std::string, RouteKeeper> add_saved_settings(const Snapshot& snapshot, const std::vector<RailRoutes>& rails,
                                                      DevicePlan& plan);
std::optional<PresentValue> present_saved_config(const RollbackState& state, const Setting& made);
// For a setting that a manager restores at boot. A boot script would only override later edits of the manager's files.
void leave_to_manager(const Snapshot& snapshot, Setting& setting);
// The setting's command in the latest boot script that has it, or "".
std::string boot_command_of(const Snapshot& snapshot, const std::string& setting);

// Makes the kernel keep what the rail's keeper does not.
void add_standby_routes(const Snapshot& snapshot, const RailRoutes& rail, RouteKeeper keeper, DevicePlan& plan);

}  // namespace starctl::configure
