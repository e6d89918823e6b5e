#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/result.h"

namespace starctl {

// The result of one command on one device. Output that came before a failure is kept.
struct CommandResult {
  std::string out{};
  std::string err{};
  int exit_status = 0;
  std::optional<Error> failure{};

  bool operator<(const CommandResult& other) const { return key() < other.key(); }

 private:
  std::tuple<const std::string&, const std::string&, int, std::string_view> key() const {
    return {out, err, exit_status, failure ? std::string_view(failure->message) : ""};
  }
};

// Each distinct result once, with the devices that gave it.
using FoldedResults = std::map<CommandResult, std::vector<std::string>>;

}  // namespace starctl
