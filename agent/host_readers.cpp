#include "agent/host_readers.h"

#include <arpa/inet.h>
#include <hwloc.h>
#include <ifaddrs.h>

#include <bit>
#include <climits>
#include <memory>

#include "agent/sockets.h"
#include "core/ipv4.h"
#include "core/os/files.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

Captured failed(std::string_view call) {
  return {.end = CaptureEnd::failed, .err = fmt::format("{}: {}", call, errno_text(errno))};
}

Captured for_each_match(const std::vector<std::string>& globs, Result<std::string> (*read)(const std::string&)) {
  Captured result;
  std::size_t total = 0;
  for (const auto& pattern : globs) {
    for (const auto& path : matching_paths(pattern)) {
      auto content = read(path);
      total += path.size() + (content ? content->size() : 0);
      if (total > kMaxCapturedBytes) {
        result.end = CaptureEnd::too_large;
        return result;
      }
      result.files.push_back(content ? CapturedFile{path, std::move(*content)}
                                     : CapturedFile{path, "", content.error().message});
    }
  }
  return result;
}

int prefix_length_of(const ifaddrs& entry) {
  const IpAddress mask = ip_address_in(entry.ifa_netmask);
  if (const auto ipv4 = mask.as_ipv4()) return std::popcount(ipv4->bits);
  int length = 0;
  for (const std::uint8_t byte : mask.bytes) length += std::popcount(byte);
  return length;
}

}  // namespace

Captured read_files(const std::vector<std::string>& globs) {
  return for_each_match(globs, [](const std::string& path) { return read_file(path, Bytes{kMaxCapturedBytes}); });
}

Captured resolve_links(const std::vector<std::string>& globs) {
  return for_each_match(globs, [](const std::string& path) -> Result<std::string> {
    std::array<char, PATH_MAX> resolved{};
    if (realpath(path.c_str(), resolved.data()) == nullptr) return Error{errno_text(errno)};
    return std::string(resolved.data());
  });
}

Captured read_addresses() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return failed("getifaddrs");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  Captured result;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const int family = entry->ifa_addr == nullptr ? AF_UNSPEC : entry->ifa_addr->sa_family;
    if (family != AF_INET && family != AF_INET6) continue;
    result.out +=
        fmt::format("{} {}/{}\n", entry->ifa_name, to_string(ip_address_in(entry->ifa_addr)), prefix_length_of(*entry));
  }
  return result;
}

Captured read_topology() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return failed("hwloc_topology_init");
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology, hwloc_topology_destroy);
  // The x86 backend visits every core in turn, which would disturb a running job.
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);

  if (hwloc_topology_load(topology) != 0) return failed("hwloc_topology_load");

  char* xml = nullptr;
  int length = 0;
  if (hwloc_topology_export_xmlbuffer(topology, &xml, &length, 0) != 0) return failed("hwloc's XML export");
  Captured result{.out = xml};
  hwloc_free_xmlbuffer(topology, xml);
  return result;
}

}  // namespace starctl::agent
