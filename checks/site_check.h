#pragma once

#include <memory>

#include "checks/check.h"
#include "core/formats/yaml_section.h"
#include "core/formats/yaml_writer.h"
#include "devices/host/capture_plan.h"
#include "evidence/device_facts.h"

namespace re2 {
class RE2;
}

namespace starctl {

// A check that a playbook defines: a command, and what to expect of it.
class SiteCheck {
 public:
  static const std::vector<std::string>& keys();

  explicit SiteCheck(const YamlSection& entry);
  SiteCheck(const SiteCheck&) = delete;  // its spec points into it
  SiteCheck& operator=(const SiteCheck&) = delete;
  ~SiteCheck();

  const Check& check() const { return *check_; }
  const SiteCommand& command() const { return command_; }
  void write(YAML::Emitter& out) const;  // an item of a playbook's `checks`

 private:
  void read_expectations(const YamlSection& expect);
  std::string first_unmet_expectation(const CommandOutput& output) const;  // empty if all are met
  void judge(const Cluster& cluster, Findings& findings) const;

  SiteCommand command_;
  std::string summary_;
  std::string remedy_;
  Status severity_ = Status::fail;
  int exit_status_ = 0;
  std::optional<std::string> equals_;
  std::vector<std::string> contains_;
  std::vector<std::string> lacks_;
  std::unique_ptr<re2::RE2> matches_;
  std::optional<double> at_least_;
  std::optional<double> at_most_;
  bool same_everywhere_ = false;
  std::optional<Check> check_;
};

}  // namespace starctl
