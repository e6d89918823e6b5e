#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "checks/check_spec.h"
#include "core/result.h"

namespace starctl {

enum class Status : std::uint8_t {
  pass,
  skip,  // does not apply
  warn,
  error,  // applies, but could not be told
  fail,
};
constexpr auto enum_names(Status /*tag*/) { return names("pass", "skip", "warn", "error", "fail"); }

// Why a finding that would have failed the run, or left it incomplete, does not.
struct Waived {
  Status was = Status::fail;
  std::string reason;
  std::string expires;
};

struct Finding {
  std::string check;
  Status status = Status::error;
  std::string device{};
  std::string component{};
  std::string expected{};
  std::string observed{};
  std::string remedy{};
  std::string peer_device{};  // with peer_port, the other end of a cable
  std::string peer_port{};
  ErrorKind cause = ErrorKind::other;
  std::optional<Waived> waived{};
  bool is_located = true;                   // false where the fault may as well lie in another part
  const CheckSpec* spec = &kSiteCheckSpec;  // of its check; never null
};

enum class Overall : std::uint8_t { pass, fail, incomplete, refused };
constexpr auto enum_names(Overall /*tag*/) { return names("pass", "fail", "incomplete", "refused"); }

constexpr Status status_for(Overall overall) {
  if (overall == Overall::pass) return Status::pass;
  return overall == Overall::fail ? Status::fail : Status::error;
}

// A run in which nothing was examined has not passed.
inline Overall overall_of(const std::vector<Finding>& findings) {
  bool examined = false;
  bool unknown = false;
  for (const Finding& finding : findings) {
    if (finding.status == Status::fail) return Overall::fail;
    unknown = unknown || finding.status == Status::error;
    examined = examined || finding.status == Status::pass || finding.status == Status::warn;
  }
  return unknown || !examined ? Overall::incomplete : Overall::pass;
}

}  // namespace starctl
