#include "tests/lab/server/server.h"

#include <stdexcept>

#include "core/text.h"
#include "tests/lab/server/parts.h"

namespace starctl::lab {

Server& Server::set(const std::string& path, const std::string& line) {
  files[path] = line + "\n";
  return *this;
}

Server& Server::remove(const std::string& path_prefix) {
  for (auto* paths : {&files, &links})
    std::erase_if(*paths, [&](const auto& entry) { return entry.first.starts_with(path_prefix); });
  return *this;
}

Server& Server::edit(const std::string& path, std::string_view from, std::string_view to, std::string_view after) {
  const auto file = files.find(path);
  const auto at = file == files.end() ? std::string::npos : file->second.find(from, file->second.find(after));
  if (at == std::string::npos)
    throw std::invalid_argument(fmt::format("the stand-in's {} has no '{}' to change", path, from));
  file->second.replace(at, from.size(), to);
  return *this;
}

std::string output_file(std::string_view command_line) { return fmt::format("/run/vendor/{}", command_line); }

Server stand_in_server(std::vector<Rail> rails, std::size_t number) {
  Server server{.rails = std::move(rails), .number = number};
  add_processors(server);
  add_pci_tree(server);
  add_adapters(server);
  add_gpus(server);
  add_bmc(server);
  return server;
}

void add_processors(Server& server) {
  constexpr int kCpus = 8;
  for (const char* list : {"online", "possible", "present"})
    server.set(fmt::format("/sys/devices/system/cpu/{}", list), "0-7");
  server.set("/sys/devices/system/node/online", "0-1");
  for (int cpu = 0; cpu < kCpus; ++cpu) {
    const std::string topology = fmt::format("/sys/devices/system/cpu/cpu{}/topology/", cpu);
    server.set(topology + "core_cpus", fmt::format("{}{}", 1 << (cpu % 4), cpu < 4 ? "" : "0"))
        .set(topology + "core_id", fmt::to_string(cpu % 4));
    server.set(topology + "package_cpus", cpu < 4 ? "0f" : "f0")
        .set(topology + "physical_package_id", fmt::to_string(cpu / 4));
    server.set(fmt::format("/sys/devices/system/cpu/cpufreq/policy{}/scaling_governor", cpu), "performance");
  }
  for (int node = 0; node < 2; ++node) {
    const std::string dir = fmt::format("/sys/devices/system/node/node{}", node);
    server.set(dir + "/cpumap", node == 0 ? "0f" : "f0")
        .set(dir + "/meminfo", fmt::format("Node {} MemTotal: 1073741824 kB", node));
    const std::string controller = fmt::format("/sys/devices/system/edac/mc/mc{}", node);
    server.set(controller + "/ce_count", "0").set(controller + "/ue_count", "0");
    for (int dimm = 0; dimm < 8; ++dimm) server.set(fmt::format("{}/dimm{}/size", controller, dimm), "131072");
  }
  server.set("/proc/sys/kernel/numa_balancing", "0").set("/sys/class/dmi/id/sys_vendor", "starlab");
  server.set("/sys/class/dmi/id/product_name", "stand-in HGX").set("/sys/class/dmi/id/bios_version", "2.1");
  server.set("/sys/class/dmi/id/product_serial", fmt::format("STAND-IN-SERVER-{}", server.number));
  server.set(output_file("systemd-detect-virt --vm"), "none").set(output_file("systemd-detect-virt --vm.status"), "1");
  server.set("/var/log/kernel", "[    0.000000] Linux version 6.1.0 (a lab node)");
}

}  // namespace starctl::lab
