#include "tests/support/captures.h"

#include <fnmatch.h>

#include "core/text.h"
#include "formats/host_capture.h"

namespace starctl {

HostCapture::HostCapture() {
  add_pci("0000:10:01.0", "0000:11:00.0", "0x030200", "0x10de");
  for (const int rail : {0, 1}) {
    const std::string address = concat("0000:", 21 + 10 * rail, ":00.0");
    add_pci(concat("0000:", 20 + 10 * rail, ":01.0"), address, "0x020000", "0x15b3");
    const std::string folder = concat("/sys/class/net/rail", rail);
    file(folder + "/operstate", "up")
        .file(folder + "/flags", "0x1003")
        .file(folder + "/speed", "400000")
        .file(folder + "/mtu", "9000");
    link(folder + "/device", links_.at("/sys/bus/pci/devices/" + address));
  }
  file("/sys/class/net/lo/operstate", "unknown").file("/proc/sys/kernel/osrelease", "6.1.0-40-amd64");
  file("/proc/self/limits",
       "Limit                     Soft Limit           Hard Limit           Units\n"
       "Max locked memory         unlimited            unlimited            bytes");
  output("kernel.log", "[    0.000000] Linux version 6.1.0-40-amd64\n").memory({512, 512});
}

void HostCapture::add_pci(const std::string& bridge, const std::string& address, const std::string& pci_class,
                          const std::string& vendor) {
  for (const auto& each : {bridge, address}) {
    const std::string folder = "/sys/bus/pci/devices/" + each;
    link(folder, concat("/sys/devices/pci", bridge.substr(0, 7), '/', bridge, each == bridge ? "" : "/" + address));
    file(folder + "/class", each == bridge ? "0x060400" : pci_class).file(folder + "/vendor", vendor);
    for (const char* which : {"/current", "/max"})
      file(folder + which + "_link_speed", "32.0 GT/s PCIe").file(folder + which + "_link_width", "16");
  }
}

HostCapture& HostCapture::file(const std::string& path, const std::string& content) {
  files_[path] = content + "\n";
  return *this;
}

HostCapture& HostCapture::link(const std::string& path, const std::string& target) {
  links_[path] = target;
  return *this;
}

HostCapture& HostCapture::remove(const std::string& path_prefix) {
  for (auto* paths : {&files_, &links_})
    std::erase_if(*paths, [&](const auto& entry) { return entry.first.starts_with(path_prefix); });
  return *this;
}

HostCapture& HostCapture::output(const std::string& item, const std::string& text) {
  outputs_[item] = text;
  return *this;
}

HostCapture& HostCapture::ends(const std::string& item, CaptureEnd end) {
  ends_[item] = end;
  return *this;
}

HostCapture& HostCapture::memory(const std::vector<int>& gibibytes_of_nodes) {
  std::string xml = R"(<topology version="2.0"><object type="Machine">)";
  for (std::size_t i = 0; i < gibibytes_of_nodes.size(); ++i) {
    xml += concat(R"(<object type="NUMANode" os_index=")", i, R"(" cpuset="0x0000ffff,,0xffffffff" local_memory=")",
                  std::int64_t{gibibytes_of_nodes[i]} << 30, R"("/>)");
  }
  return output("topology", xml + "</object></topology>");
}

// Only what the real request's globs match, so that a file which starctl does not ask for cannot make a test pass.
std::vector<Captured> HostCapture::items() const {
  std::vector<Captured> all;
  for (const CaptureItem& item : host_capture_items()) {
    Captured& captured =
        all.emplace_back(Captured{item.name, ends_.contains(item.name) ? ends_.at(item.name) : CaptureEnd::complete});
    if (outputs_.contains(item.name)) captured.out = outputs_.at(item.name);
    if (item.source != Source::files && item.source != Source::links) continue;
    for (const auto& pattern : item.arguments) {
      for (const auto& [path, content] : item.source == Source::files ? files_ : links_) {
        if (fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME) == 0) captured.files.push_back({path, content});
      }
    }
  }
  return all;
}

}  // namespace starctl
