#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>

#include "core/enum_names.h"

namespace starctl {

// The kind decides how a failure is judged: a host that is off has failed, but one that refuses a key is only unknown.
enum class ErrorKind : std::uint8_t {
  other,
  unreachable,
  timed_out,
  host_key,
  login_refused,
  agent,
  connection_lost,
  too_much_output,
  cancelled,
  not_installed,
  needs_root,
  needs_apply,  // a disruptive step was skipped, because the run had no --apply
  job_running,
  not_collected,
  unsupported,
  port_disabled  // administratively down
};
constexpr auto enum_names(ErrorKind /*tag*/) {
  return names("other", "unreachable", "timed_out", "host_key", "login_refused", "agent", "connection_lost",
               "too_much_output", "cancelled", "not_installed", "needs_root", "needs_apply", "job_running",
               "not_collected", "unsupported", "port_disabled");
}

struct Error {
  std::string message;
  std::string remedy{};
  ErrorKind kind = ErrorKind::other;

  static void fields(auto& self, auto&& field) {
    field("message", self.message);
    field("remedy", self.remedy);
    field("kind", self.kind);
  }
};

template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

struct Done {};
using Outcome = Result<Done>;  // success without a value, or an Error

template <class... Handlers>
struct Overloaded : Handlers... {  // combines lambdas into one visitor for std::visit
  using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace starctl
