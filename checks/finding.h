#pragma once

#include <algorithm>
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
  error,  // applies, but could not be determined
  fail,
};
constexpr auto enum_names(Status /*tag*/) { return names("pass", "skip", "warn", "error", "fail"); }

// A waiver, which stops a finding from failing the run or leaving it incomplete.
struct Waived {
  Status was = Status::fail;
  std::string reason;
  std::string expires;
  std::string approver{};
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
  bool is_located = true;                   // false if the fault could equally be in another part
  std::vector<std::string> suspects{};      // the parts that the evidence cannot tell apart, if it names several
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
  const auto has = [&](Status status) { return std::ranges::count(findings, status, &Finding::status) > 0; };
  if (has(Status::fail)) return Overall::fail;
  const bool examined = has(Status::pass) || has(Status::warn);
  return has(Status::error) || !examined ? Overall::incomplete : Overall::pass;
}

}  // namespace starctl
