#pragma once

#include <libssh/libssh.h>

#include "devices/ssh/route.h"

namespace starctl::ssh {

// Tries a route's credentials in turn on a non-blocking session.
class Login {
 public:
  Login(ssh_session session, const Route& route) : session_(session), route_(route) {}

  // True once logged in, false while waiting for the server.
  Result<bool> advance();

 private:
  int attempt(const Credential& credential);
  int answer_questions(const std::string& password);
  bool is_worth_trying(const Credential& credential) const;
  Error refusal() const;

  ssh_session session_;
  const Route& route_;
  std::size_t next_ = 0;
  bool begun_ = false;
  Key key_;
  int question_rounds_ = 0;
  std::vector<std::string> tried_;
};

Error login_refused(std::string message);

}  // namespace starctl::ssh
