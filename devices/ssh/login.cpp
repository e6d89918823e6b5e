#include "devices/ssh/login.h"

#include <algorithm>

#include "core/text.h"

namespace starctl::ssh {

Error login_refused(std::string message) {
  return {
      std::move(message),
      "Check the user and key (ssh-add, IdentityFile). Give a password with --ask-password or --ask-switch-password; "
      "for certificates, Kerberos or hardware keys use --via ssh.",
      ErrorKind::login_refused};
}

Result<bool> Login::advance() {
  const auto& credentials = route_.credentials.in_order;
  for (; next_ < credentials.size(); ++next_, begun_ = false) {
    const Credential& credential = credentials[next_];
    if (!begun_ && !is_worth_trying(credential)) continue;
    if (!begun_) tried_.push_back(credential.source);
    const int answer = attempt(credential);
    begun_ = true;
    if (answer == SSH_AUTH_SUCCESS) return true;
    if (ssh_is_connected(session_) == 0) break;  // a server hangs up after too many attempts
    if (answer == SSH_AUTH_AGAIN) return false;
  }
  return refusal();
}

// A wrong password is not sent twice, because that can lock the account.
bool Login::is_worth_trying(const Credential& credential) const {
  const auto offered = static_cast<unsigned>(ssh_userauth_list(session_, nullptr));
  const bool offers_password = (offered & SSH_AUTH_METHOD_PASSWORD) != 0;
  if (credential.kind == Credential::Kind::keyboard && offers_password &&
      std::ranges::count(tried_, credential.source) > 0)
    return false;
  if (offered == 0) return true;  // the server has not said yet
  if (credential.kind == Credential::Kind::password) return offers_password;
  if (credential.kind == Credential::Kind::keyboard) return (offered & SSH_AUTH_METHOD_INTERACTIVE) != 0;
  return (offered & SSH_AUTH_METHOD_PUBLICKEY) != 0;
}

int Login::attempt(const Credential& credential) {
  switch (credential.kind) {
    case Credential::Kind::key:
      if (!begun_) key_ = credential.identity->copy();
      return ssh_userauth_publickey(session_, nullptr, key_.get());
    case Credential::Kind::agent:
      if (!begun_) {
        Fd agent = connect_to_agent(route_.settings.agent_socket);
        if (!agent) return SSH_AUTH_DENIED;
        ssh_set_agent_socket(session_, agent.release());
      }
      return ssh_userauth_agent(session_, nullptr);
    case Credential::Kind::password:
      return ssh_userauth_password(session_, nullptr, credential.password.c_str());
    case Credential::Kind::keyboard:
      break;
  }
  return answer_questions(credential.password);
}

int Login::answer_questions(const std::string& password) {
  constexpr int kMostRounds = 3;  // PAM ends with a round of no questions
  int answer = ssh_userauth_kbdint(session_, nullptr, nullptr);
  while (answer == SSH_AUTH_INFO && ++question_rounds_ <= kMostRounds) {
    for (int i = 0; i < ssh_userauth_kbdint_getnprompts(session_); ++i) {
      const std::string prompt = lowercase(ssh_userauth_kbdint_getprompt(session_, i, nullptr));
      // Prompts for a one-time code or a new password get an empty answer.
      const bool wanted = contains(prompt, "password") && !contains(prompt, "new ");
      ssh_userauth_kbdint_setanswer(session_, i, wanted ? password.c_str() : "");
    }
    answer = ssh_userauth_kbdint(session_, nullptr, nullptr);
  }
  return answer;
}

Error Login::refusal() const {
  auto sources = tried_;
  sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
  std::string message = sources.empty() ? "there is no key or password to log in with"
                                        : fmt::format("the login as {} was refused (tried {})", route_.settings.user,
                                                      join(sources, ", "));
  for (const auto& reason : route_.credentials.unusable) message += "; " + reason;
  return login_refused(message);
}

}  // namespace starctl::ssh
