#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/finding.h"
#include "tests/support/program.h"

namespace starctl {

// A run of starctl with --json. It keeps the JSON library's header out of every test.
class Report {
 public:
  explicit Report(Ran ran);

  int status() const { return ran_.status; }
  const Ran& ran() const { return ran_; }

  // By JSON pointer: a string as it is, anything else as JSON, and "(absent)" for nothing.
  std::string at(const std::string& pointer) const;
  std::size_t size(const std::string& pointer) const;

  std::vector<Finding> findings(const std::string& check_pattern, std::optional<Status> status = {}) const;
  std::string devices(const std::string& check_pattern, Status status) const;  // folded
  std::vector<std::string> culprits() const;                                   // "link a:p b:q", "switch spine1"

  // For exec: the group that holds the host, as a pointer.
  std::string group_of(const std::string& host) const;

 private:
  Ran ran_;
};

std::ostream& operator<<(std::ostream& out, const Report& report);
std::ostream& operator<<(std::ostream& out, const Finding& finding);

}  // namespace starctl
