#include "tests/lab/server_files.h"

#include <filesystem>
#include <fstream>

#include "core/os/files.h"
#include "core/text.h"
#include "tests/lab/blueprint.h"
#include "tests/lab/infiniband.h"

namespace starctl {

namespace embedded {
std::string_view vendor_standin();
std::string_view vendor_setter_standin();
}  // namespace embedded

namespace lab {
namespace {

namespace fs = std::filesystem;

// Beside the node's view and not in it. A line is a fault's name.
std::string faults_file(DeviceId host) { return dir_of(host) + "/server-faults"; }

void link_to_real_interface(Server& server, const std::string& name) {
  for (const char* file :
       {"operstate", "carrier", "flags", "speed", "mtu", "duplex", "address", "statistics", "carrier_changes"})
    server.links[fmt::format("/sys/class/net/{}/{}", name, file)] =
        fmt::format("{}/class/net/{}/{}", kRealSysfs, name, file);
}

Server whole_server(const Inventory& inventory, DeviceId host) {
  std::vector<Rail> rails;
  for (const PortId port : powered_ports(inventory, host)) {
    rails.push_back(is_simulated(inventory, port) ? Rail{"", {}, to_string(guid_at(inventory, port))}
                                                  : Rail{interface_of(inventory, port), fabric_address_of(port)});
  }
  Server server = stand_in_server(rails, index_of(host));
  link_to_real_interface(server, "lo");
  if (!is_loopback(inventory)) link_to_real_interface(server, kManagementPort);
  for (const PortId port : live_ports(inventory, host)) {
    const std::string& own = interface_of(inventory, port);
    const std::string upper = addressed_interface_of(inventory, port);
    link_to_real_interface(server, own);
    link_to_real_interface(server, upper);
    if (upper != own) server.links[fmt::format("/sys/class/net/{}/lower_{}", upper, own)] = "/sys/class/net/" + own;
  }
  return server;
}

Server server_as_it_is(const Inventory& inventory, DeviceId host) {
  Server server = whole_server(inventory, host);
  const auto faults = read_file(faults_file(host), Bytes{1 << 20});
  for (const auto name : split_lines(faults ? std::string_view(*faults) : "")) find_server_fault(name)->apply(server);
  return server;
}

// Links are relative, so that they lead to the same place from the node's folder as from its root.
void make_link(const std::string& root, const std::string& path, const std::string& target) {
  const fs::path link(root + path);
  fs::create_directories(link.parent_path());
  if (!target.starts_with(kRealSysfs)) fs::create_directories(root + target);
  fs::create_symlink(fs::path(root + target).lexically_relative(fs::canonical(link.parent_path())), link);
}

void write_changes(const std::string& root, const Server& before, const Server& after) {
  for (const auto& [path, content] : before.files) {
    if (!after.files.contains(path)) fs::remove(root + path);
  }
  for (const auto& [path, target] : before.links) {
    if (!after.links.contains(path)) fs::remove(root + path);
  }
  for (const auto& [path, target] : after.links) {
    if (!before.links.contains(path)) make_link(root, path, target);
  }
  for (const auto& [path, content] : after.files) {
    if (before.files.contains(path) && before.files.at(path) == content) continue;
    fs::create_directories(fs::path(root + path).parent_path());
    if (!(std::ofstream(root + path) << content << std::flush))
      throw std::runtime_error("cannot write the stand-in's " + path);
  }
}

void install_commands(const std::string& root, const Server& server) {
  fs::create_directories(root + "/bin");
  const std::string script = root + "/bin/vendor-command";
  std::ofstream(script) << embedded::vendor_standin();
  std::ofstream(root + "/bin/vendor-setter") << embedded::vendor_setter_standin();
  for (const char* setter : {"/bin/setpci", "/bin/modprobe"}) fs::create_symlink("vendor-command", root + setter);
  for (const auto& [path, content] : server.files) {
    if (!path.starts_with(output_file(""))) continue;
    const std::string program =
        fmt::format("{}/bin/{}", root, split_words(path.substr(output_file("").size())).front());
    if (!fs::exists(program)) fs::create_symlink("vendor-command", program);
  }
}

template <class Work>
Outcome guarded(const Work& work) {
  try {
    work();
    return Done{};
  } catch (const std::exception& failure) {
    return Error{failure.what()};
  }
}

}  // namespace

Outcome install_server(const Inventory& inventory, DeviceId host) {
  return guarded([&] {
    const Server server = whole_server(inventory, host);
    write_changes(dir_of(host), {}, server);
    install_commands(dir_of(host), server);
  });
}

Outcome break_server(const Inventory& inventory, DeviceId host, const ServerFault& fault) {
  if (!inventory[host].is_host()) return Error{inventory[host].name + " is a switch, and this is a host's fault"};
  if (fault.name.starts_with("bmc-") && inventory[host].bmc.empty())
    return Error{"this lab has no BMCs", "Start it with --bmcs."};
  const auto broken = guarded([&] {
    const Server before = server_as_it_is(inventory, host);
    Server after = before;
    fault.apply(after);
    write_changes(dir_of(host), before, after);
  });
  return broken ? write_file(faults_file(host), fmt::format("{}\n", fault.name), IfExists::append) : broken;
}

Outcome mend_servers(const Inventory& inventory) {
  return guarded([&] {
    for (const DeviceId host : nodes_of(inventory)) {
      if (!fs::exists(faults_file(host))) continue;
      write_changes(dir_of(host), server_as_it_is(inventory, host), whole_server(inventory, host));
      fs::remove(faults_file(host));
    }
  });
}

}  // namespace lab

}  // namespace starctl
