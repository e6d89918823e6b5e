#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/protocol/capture.h"
#include "devices/host/optional_collector.h"

namespace starctl {

struct DeviceFacts;  // a capture (the raw files and command output of a host) is parsed into these

constexpr std::string_view kSitePrefix = "site.";  // starts the id of every check that a playbook defines

struct SiteCommand {
  std::string id;
  std::string line;
  Privilege privilege = Privilege::user;
};

// What to read from one host, in addition to what every run reads.
struct CapturePlan {
  std::set<OptionalCollector> collector{};
  Millis counter_interval{1000};
  std::set<std::string> counters{};   // of RDMA ports, by name
  std::vector<std::string> mounts{};  // paths that must be mounted
  std::string container{};            // from --container
  std::vector<SiteCommand> site_commands{};
  bool network_only = false;         // skips the GPU, IP, processor and system items
  bool ports_only = false;           // less than network_only: just what a probe needs
  bool needs_traffic_class = false;  // reads the QoS settings even if no check asks for them

  bool wants(OptionalCollector evidence) const { return collector.contains(evidence); }
};

}  // namespace starctl
