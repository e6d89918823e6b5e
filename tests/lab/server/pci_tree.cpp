#include <algorithm>

#include "core/escape.h"
#include "core/text.h"
#include "tests/lab/server/parts.h"

namespace starctl::lab {
namespace {

struct Model {
  const char* title;
  const char* class_code;
  const char* vendor;
  const char* device;
  const char* role;
  int lanes;
};

constexpr Model kRootPort{"PCI bridge", "0604", "8086", "352a", "Root Port (Slot+)", 16};
constexpr Model kUpstream{"PCI bridge", "0604", "1000", "c030", "Upstream Port", 16};
constexpr Model kDownstream{"PCI bridge", "0604", "1000", "c030", "Downstream Port (Slot-)", 16};
constexpr Model kGpu{"3D controller", "0302", "10de", "2330", "Endpoint", 16};
constexpr Model kAdapter{"Ethernet controller", "0200", "15b3", "1021", "Endpoint", 16};
constexpr Model kDrive{"Non-Volatile memory controller", "0108", "144d", "a826", "Endpoint", 4};
constexpr Model kNvSwitch{"Bridge", "0680", "10de", "22a3", "Endpoint", 2};

std::string hex_byte(int value) { return to_hex(std::string(1, static_cast<char>(value))); }
std::string address_at(int bus, int device = 0) { return fmt::format("0000:{}:{}.0", hex_byte(bus), hex_byte(device)); }
int first_bus_of(int gpu) { return 0x10 + 0x18 * gpu; }

std::string listing_of(const std::string& address, const Model& model, int bus_below) {
  const std::string link = fmt::format("Speed 32GT/s, Width x{}", model.lanes);
  return fmt::format(
      "{} {} [{}]: Device [{}:{}]\n{}\tCapabilities: [60] Express (v2) {}, MSI 00\n\t\tDevCap:\tMaxPayload 512 bytes, "
      "PhantFunc 0\n\t\tDevCtl:\tCorrErr+ NonFatalErr+ FatalErr+ UnsupReq-\n\t\t\tMaxPayload 256 bytes, MaxReadReq "
      "4096 bytes\n\t\tDevSta:\tCorrErr- NonFatalErr- FatalErr-\n\t\tLnkCap:\tPort #0, {}\n\t\tLnkSta:\t{}\n{}\n",
      address, model.title, model.class_code, model.vendor, model.device,
      bus_below > 0
          ? fmt::format("\tBus: primary={}, secondary={}, sec-latency=0\n", address.substr(5, 2), hex_byte(bus_below))
          : "",
      model.role, link, link,
      bus_below > 0 ? "\t\tACSCtl:\tSrcValid- TransBlk- ReqRedir- CmpltRedir- UpstreamFwd-\n" : "");
}

// Returns its folder under /sys/devices.
std::string add_device(Server& server, const std::string& above, const std::string& address, const Model& model,
                       int node, int bus_below = 0) {
  const std::string dir = pci_dir(address);
  server.set(dir + "/class", fmt::format("0x{}00", model.class_code)).set(dir + "/numa_node", fmt::to_string(node));
  server.set(dir + "/vendor", fmt::format("0x{}", model.vendor))
      .set(dir + "/device", fmt::format("0x{}", model.device));
  for (const char* which : {"/current", "/max"})
    server.set(dir + which + "_link_speed", "32.0 GT/s PCIe")
        .set(dir + which + "_link_width", fmt::to_string(model.lanes));
  if (bus_below == 0) {
    server.set(dir + "/aer_dev_correctable", "RxErr 0\nTOTAL_ERR_COR 0")
        .set(dir + "/aer_dev_nonfatal", "TOTAL_ERR_NONFATAL 0");
    server.set(dir + "/aer_dev_fatal", "TOTAL_ERR_FATAL 0");
  }
  server.files[output_file("lspci -D -nn -vv")] += listing_of(address, model, bus_below);
  return server.links[dir] =
             fmt::format("{}/{}", above.empty() ? "/sys/devices/pci" + address.substr(0, 7) : above, address);
}

}  // namespace

std::string pci_dir(const std::string& address) { return "/sys/bus/pci/devices/" + address; }
std::string switch_address(int gpu) { return address_at(first_bus_of(gpu) + 1); }
std::string gpu_port_address(int gpu) { return address_at(first_bus_of(gpu) + 2); }
std::string gpu_address(int gpu) { return address_at(first_bus_of(gpu) + 3); }
std::string nic_address(int nic) { return address_at(first_bus_of(nic % kGpus) + 5 + nic / kGpus); }

int adapters_in(const Server& server) {
  constexpr int kMostAdapters = 128;
  return std::clamp(static_cast<int>(server.rails.size()), kGpus, kMostAdapters);
}

void add_pci_tree(Server& server) {
  for (int gpu = 0; gpu < kGpus; ++gpu) {
    const int bus = first_bus_of(gpu);
    const int node = gpu / 4;
    const auto root = add_device(server, "", address_at(bus, 1), kRootPort, node, bus + 1);
    const auto upstream = add_device(server, root, switch_address(gpu), kUpstream, node, bus + 2);
    std::vector<const Model*> cards = {&kGpu, &kDrive};
    for (int nic = gpu; nic < adapters_in(server); nic += kGpus) cards.push_back(&kAdapter);
    for (int slot = 0; slot < std::ssize(cards); ++slot) {
      const auto port = add_device(server, upstream, address_at(bus + 2, slot), kDownstream, node, bus + 3 + slot);
      add_device(server, port, address_at(bus + 3 + slot), *cards[slot], node);
    }
  }
  for (int i = 1; i <= 4; ++i)
    add_device(server, add_device(server, "", address_at(0xE0, i), kRootPort, 1, 0xE0 + i), address_at(0xE0 + i),
               kNvSwitch, 1);
}

}  // namespace starctl::lab
