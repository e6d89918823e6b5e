#pragma once

#include <string>

#include "inventory/scope.h"

namespace starctl {

constexpr int kRunFormatVersion = 4;

// What a run was asked to do: run.json.
struct Manifest {
  int format = kRunFormatVersion;
  std::string starctl_version{};
  std::string command{};
  std::string started{};  // RFC 3339, UTC
  bool local = false;
  Selection selection{};
  std::string access_flags{};  // such as "-i cluster.yaml", quoted for a shell; suggested commands repeat them
  std::string container{};     // --container
  bool apply = false;
  std::vector<std::string> skipped_stages{};

  static void fields(auto& self, auto&& field) {
    field("format", self.format);
    field("starctl_version", self.starctl_version);
    field("command", self.command);
    field("started", self.started);
    field("local", self.local);
    field("selection", self.selection);
    field("access_flags", self.access_flags);
    field("container", self.container);
    field("apply", self.apply);
    field("skipped_stages", self.skipped_stages);
  }
};

}  // namespace starctl
