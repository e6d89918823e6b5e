#pragma once

#include <string>

#include "inventory/scope.h"

namespace starctl {

constexpr int kRunFormatVersion = 6;

// What a command wants from a run. It is independent of the playbook. A replay uses the replaying command's purpose.
struct RunPurpose {
  bool is_validation = false;      // it counts towards acceptance
  bool gives_verdict = false;      // it ends in a diagnosis
  bool needs_measurement = false;  // a login alone is not a pass
  bool lists_links = false;
  bool only_tests_bit_errors = false;  // a refused test then decides the result, even if a check failed

  static void fields(auto& self, auto&& field) {
    field("is_validation", self.is_validation);
    field("gives_verdict", self.gives_verdict);
    field("needs_measurement", self.needs_measurement);
    field("lists_links", self.lists_links);
    field("only_tests_bit_errors", self.only_tests_bit_errors);
  }
};
constexpr RunPurpose kValidation{.is_validation = true};
constexpr RunPurpose kDiagnosis{.gives_verdict = true};
constexpr RunPurpose kMeasurement{.needs_measurement = true};

// What a run was asked to do: run.json.
struct Manifest {
  int format = kRunFormatVersion;
  std::string starctl_version{};
  std::string command{};  // only for display; behaviour depends on `purpose`
  RunPurpose purpose{};
  std::string started{};  // RFC 3339, UTC
  bool local = false;
  Selection selection{};
  std::string access_flags{};  // such as "-i cluster.yaml", quoted for a shell; suggested commands repeat them
  std::string container{};     // --container
  bool apply = false;
  std::vector<std::string> skipped_stages{};
  bool offline = false;        // it contacted nothing, and has no stages
  std::string probes{};        // --probes
  std::string change_flags{};  // the part of `access_flags` that `isolate` accepts
  std::string repeats{};       // the run whose failures this one repeats

  static void fields(auto& self, auto&& field) {
    field("format", self.format);
    field("starctl_version", self.starctl_version);
    field("command", self.command);
    field("purpose", self.purpose);
    field("started", self.started);
    field("local", self.local);
    field("selection", self.selection);
    field("access_flags", self.access_flags);
    field("container", self.container);
    field("apply", self.apply);
    field("skipped_stages", self.skipped_stages);
    field("offline", self.offline);
    field("probes", self.probes);
    field("change_flags", self.change_flags);
    field("repeats", self.repeats);
  }
};

}  // namespace starctl
