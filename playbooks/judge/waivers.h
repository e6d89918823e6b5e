#pragma once

#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "checks/finding.h"
#include "core/formats/yaml_section.h"
#include "core/formats/yaml_writer.h"
#include "inventory/inventory.h"

namespace starctl {

struct Waiver {
  std::string check;    // an id, or a pattern within one family
  std::string hosts{};  // as written; blank for all
  std::set<std::string> devices{};
  std::string component{};  // a pattern; blank for all
  std::string reason{};
  std::chrono::sys_days expires{};  // the last day on which it is valid, in UTC
  std::string approver{};
  // A waiver of more than one family of checks waives nothing. Earlier releases applied such waivers, so a replay of
  // their runs sets `was_applied` to give the stored result. A report never does.
  bool is_too_broad = false;
  bool was_applied = false;
};

// The list under `waivers`. `ids` are the checks that it may name.
std::vector<Waiver> read_waivers(const YamlSection& top, const std::vector<std::string>& ids);
Result<std::vector<Waiver>> parse_waiver_file(const std::string& file, std::string_view text,
                                              const std::vector<std::string>& ids);
void write_waiver(const Waiver& waiver, YAML::Emitter& out);

// Turns each finding that a valid waiver covers into a warning. If its waiver has expired, is too broad, or may
// have missed it through a misspelt host name, the finding stands and its remedy says so.
void apply_waivers(const std::vector<Waiver>& waivers, const Inventory& inventory, std::chrono::sys_days today,
                   std::vector<Finding>& findings);

}  // namespace starctl
