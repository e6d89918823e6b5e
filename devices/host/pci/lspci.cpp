#include "devices/host/pci/lspci.h"

#include <algorithm>
#include <map>

#include "devices/host/gpu_vendor.h"
#include "devices/host/pci/pci_kinds.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

struct PciEntry {
  std::string address;
  std::string_view title;
  std::vector<std::string_view> lines{};

  // Returns the first line with this prefix, or the line `further` below it. lspci wraps a register over two lines.
  std::string_view line(std::string_view start, std::size_t further = 0) const {
    for (std::size_t i = 0; i + further < lines.size(); ++i) {
      if (lines[i].starts_with(start)) return lines[i + further];
    }
    return "";
  }
  std::string_view line_containing(std::string_view part) const {
    const auto found = std::ranges::find_if(lines, [&](auto each) { return contains(each, part); });
    return found == lines.end() ? "" : *found;
  }
};

std::vector<PciEntry> devices_listed_in(std::string_view text) {
  std::vector<PciEntry> devices;
  for (const auto whole : split_lines(text)) {
    const auto line = trim(whole);
    const auto first = line.substr(0, line.find(' '));
    const auto address = matches_wildcard(first, "*??:??.?") ? parse_pci_address(first) : std::nullopt;
    if (address && contains(line, ": ")) {
      devices.push_back({*address, trim(line.substr(first.size()))});
    } else if (!devices.empty() && !line.empty()) {
      devices.back().lines.push_back(line);
    }
  }
  return devices;
}

std::uint32_t class_in_title(std::string_view name) {
  if (name.ends_with(']')) return hex_number(name.substr(name.rfind('[') + 1));
  if (name.starts_with("Class ")) return hex_number(name.substr(6));
  if (name.size() == 4 && name.front() <= '9') return hex_number(name);
  const std::map<std::string_view, std::uint32_t> known = {{"3D controller", 0x0302},
                                                           {"VGA compatible controller", 0x0300},
                                                           {"Display controller", 0x0380},
                                                           {"Processing accelerators", 0x1200},
                                                           {"Ethernet controller", 0x0200},
                                                           {"Infiniband controller", 0x0207},
                                                           {"Network controller", 0x0280},
                                                           {"InfiniBand", 0x0C06},
                                                           {"Non-Volatile memory controller", 0x0108},
                                                           {"PCI bridge", 0x0604},
                                                           {"Bridge", 0x0680}};
  return known.contains(name) ? known.at(name) : 0;
}

PciIds ids_in_title(std::string_view title) {
  PciIds ids{class_in_title(title.substr(0, title.find(": ")))};
  const auto name = text_after(title, ": ");
  for (auto word : split_words(name)) {
    if (word.starts_with('[')) word = text_between(word, "[", "]");
    if (matches_wildcard(word, "????:????")) return {ids.class_code, hex_number(word), hex_number(word.substr(5))};
  }
  if (name.starts_with("Mellanox")) ids.vendor = static_cast<std::uint32_t>(PciVendor::mellanox);
  if (name.starts_with("Amazon")) ids.vendor = static_cast<std::uint32_t>(PciVendor::amazon);
  for (const GpuVendor& vendor : gpu_vendors()) {
    if (name.starts_with(vendor.lspci_name)) ids.vendor = static_cast<std::uint32_t>(vendor.pci_vendor);
  }
  ids.device = contains(name, "Elastic Fabric Adapter") ? 0xEFA0 : hex_number(text_after(name, "Device "));
  return ids;
}

PcieLink link_in_register(std::string_view line) {
  return pcie_link_of(text_after(line, "Speed "), text_after(line, "Width x"));
}

// A grep for LnkSta drops LnkCap, but "(downgraded)" still shows that the capability is at least one step higher.
PcieLink least_capability(std::string_view status, PcieLink current) {
  const bool slow = contains(text_between(status, "Speed", ","), "downgraded");
  const bool narrow = contains(text_after(status, "Width"), "downgraded");
  return {current.gigatransfers * (slow ? 2 : 1), current.lanes * (narrow ? 2 : 1)};
}

PciDevice device_from(const PciEntry& listed) {
  PciDevice device = pci_device_of(listed.address, ids_in_title(listed.title));
  const auto name = text_after(listed.title, ": ");
  device.model = name.substr(0, name.find(" (rev"));
  device.capable = link_in_register(listed.line("LnkCap:"));
  device.current = link_in_register(listed.line("LnkSta:"));
  if (device.capable.lanes == 0 && device.current.lanes > 0)
    device.capable = least_capability(listed.line("LnkSta:"), device.current);
  device.is_virtual_function =
      contains(name, "Virtual Function") || contains(listed.line("LnkSta:"), "Speed unknown (downgraded), Width x0");
  device.answers = !contains(name, "(rev ff)") && listed.line_containing("Unknown header type 7f").empty();
  if (const auto node = leading_count(text_after(listed.line("NUMA node:"), ":")))
    device.numa_node = static_cast<int>(*node % 4096);
  return device;
}

PciSettings settings_from(const PciEntry& listed) {
  const auto acs = listed.line("ACSCtl:");
  const auto control = listed.line_containing("MaxReadReq");
  PciSettings settings{.address = listed.address,
                       .is_root_port = !listed.line_containing(") Root Port").empty(),
                       .redirects = contains_any(acs, {"ReqRedir+", "CmpltRedir+"}),
                       .max_payload = leading_count(text_after(control, "MaxPayload")),
                       .payload_capability = leading_count(text_after(listed.line("DevCap:"), "MaxPayload")),
                       .max_read_request = leading_count(text_after(control, "MaxReadReq"))};
  for (const auto flag : split_words(listed.line("UESta:"))) {
    // A normal bus scan sets the Unsupported Request bit, so that bit is not an error.
    if (flag.ends_with('+') && flag != "UnsupReq+")
      settings.uncorrected_errors.emplace_back(flag.substr(0, flag.size() - 1));
  }
  return settings;
}

void describe_device(const PciEntry& listed, const PciDevice& device, FactTree& tree) {
  tree.set("address", device.address).set("class", listed.title.substr(0, listed.title.find(": ")));
  tree.set("name", text_after(listed.title, ": ")).set("kind", name_of(device.kind));
  if (!device.parent.empty()) tree.set("parent", device.parent);
  for (const auto* key : {"Subsystem:", "Physical Slot:", "NUMA node:", "LnkCap:", "LnkSta:", "ACSCtl:", "UESta:",
                          "CESta:", "[PN] Part number:", "[SN] Serial number:", "Kernel driver in use:"}) {
    const auto line = listed.line(key);
    if (!line.empty()) tree.set(line.substr(0, line.find(':')), trim(text_after(line, ":")));
  }
  if (const auto control = listed.line_containing("MaxReadReq"); !control.empty()) tree.set("DevCtl", control);
  constexpr const char* kSerial = "Device Serial Number";
  if (const auto line = listed.line_containing(kSerial); !line.empty())
    tree.set(kSerial, trim(text_after(line, kSerial)));
}

// Returns the bus below a bridge, such as "0000:1b".
std::string bus_below(const PciEntry& listed) {
  const auto bus = text_between(listed.line("Bus: primary"), "secondary=", ",");
  return bus.empty() ? "" : fmt::format("{}{}", listed.address.substr(0, listed.address.find(':') + 1), bus);
}

// A card's entry ends with its "Kernel driver" line, or else with a blank line. Without either, it was cut off.
bool is_last_entry_unfinished(const std::vector<PciEntry>& devices, std::string_view text) {
  const PciEntry& last = devices.back();
  const auto has_driver = [](const PciEntry& each) { return !each.line("Kernel ").empty(); };
  const auto tail = text.substr(text.find_last_not_of(" \t\n"));
  const bool ends_blank = std::ranges::count(tail, '\n') > 1;
  return !ends_blank && !has_driver(last) && pci_device_of("", ids_in_title(last.title)).kind != PciKind::other &&
         std::ranges::any_of(devices, has_driver);
}

// Says why pasted output looks cut off, or returns "". Each `lost_` value is a sign that the last entry is incomplete.
std::string lspci_truncation(const std::vector<PciEntry>& devices, std::string_view text) {
  const PciEntry& last = devices.back();
  const bool lost_link = !last.line("LnkCap:").empty() && link_in_register(last.line("LnkSta:")).lanes == 0 &&
                         !contains(last.line("LnkSta:"), "Width x0");
  bool lost_rest = devices.size() > 1 && !devices.front().lines.empty() && last.lines.size() < 2;
  for (const PciEntry& other : devices) {
    lost_rest |= other.title == last.title && other.lines.size() > 40 && last.lines.size() * 4 < other.lines.size() * 3;
    // More than 8 devices means a full listing. It is cut off if a bridge's active link leads past its last device.
    if (devices.size() > 8 && bus_below(other) > last.address && contains(other.line("LnkSta:", 1), "DLActive+"))
      return fmt::format("nothing is listed behind bridge {}", other.address);
  }
  // ACS is among the extended capabilities, which come last and which every switch port has.
  const bool lost_extended = !last.line("DevCap2:").empty() && !last.line_containing("Downstream Port").empty() &&
                             last.line("Capabilities: [1").empty();
  const bool lost_express =
      lost_extended || (!last.line_containing("] Express").empty() && last.line("DevSta:").empty());
  const bool has_capabilities = contains(last.line("Status:"), "Cap+");
  const bool lost_capabilities = has_capabilities && last.line("Capabilities:").empty();
  return lost_link || lost_rest || lost_express || lost_capabilities || is_last_entry_unfinished(devices, text)
             ? fmt::format("it stops inside device {}", last.address)
             : "";
}

bool is_emulated(std::string_view title) {
  return starts_with_any(text_after(title, ": "), {"Red Hat", "VMware", "Microsoft Corporation", "XenSource",
                                                   "Google, Inc.", "Intel Corporation 440"});
}

}  // namespace

std::optional<Reading<PciListing>> read_lspci(std::string_view text) {
  const auto listed = devices_listed_in(text);
  const auto has_class = [](const PciEntry& each) {
    return ids_in_title(each.title).class_code != 0 || !each.line("Control:").empty();
  };
  if (std::ranges::none_of(listed, has_class)) return std::nullopt;

  std::map<std::string, std::string> bridge_of_bus;
  for (const PciEntry& each : listed) bridge_of_bus[bus_below(each)] = each.address;
  Reading<PciListing> reading;
  PciListing& listing = reading.value;
  FactTree& tree = reading.tree.list("devices");
  for (const PciEntry& each : listed) {
    PciDevice& device = listing.bus.devices.emplace_back(device_from(each));
    device.parent = bridge_of_bus[each.address.substr(0, each.address.rfind(':'))];
    if (!each.line("DevCtl:").empty()) listing.settings.push_back(settings_from(each));
    listing.denied |= !each.line_containing("<access denied>").empty();
    listing.is_virtual_machine |= is_emulated(each.title);
    describe_device(each, device, tree.add(""));
  }

  FactTree& counts = reading.tree.add("counts");
  for (const PciKind kind : {PciKind::gpu, PciKind::nic, PciKind::nvme, PciKind::nvswitch})
    counts.set(name_of(kind), fmt::to_string(std::ranges::count(listing.bus.devices, kind, &PciDevice::kind)));
  reading.cut_short =
      listing.denied ? "lspci was run without root, so it shows no link or setting" : lspci_truncation(listed, text);
  return reading;
}

}  // namespace starctl
