#include "devices/ssh/keyring.h"

#include <libssh/libssh.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "core/os/files.h"
#include "core/text.h"

namespace starctl::ssh {
namespace {

constexpr Bytes kMaxKeyFile{1 << 20};

using AskPassphrase = std::function<std::optional<std::string>()>;

int supply_passphrase(const char* /*prompt*/, char* buffer, std::size_t size, int /*echo*/, int /*verify*/, void* ask) {
  const auto passphrase = (*static_cast<AskPassphrase*>(ask))();
  if (!passphrase || passphrase->size() >= size) return -1;
  buffer[passphrase->copy(buffer, size)] = '\0';
  return 0;
}

// libssh waits for ssh-agent without a timeout, so this first detects one that hangs, such as a stale forwarded socket.
Outcome ask_for_identities(const std::string& socket) {
  constexpr std::string_view kRequestIdentities("\0\0\0\1\x0B", 5);
  const Fd agent = connect_to_agent(socket);
  if (!agent) return Error{errno_text(errno)};
  const timeval timeout{3, 0};
  setsockopt(agent.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  std::string answer(9, '\0');  // length, type, number of keys
  if (!write_all(agent.get(), kRequestIdentities) ||
      recv(agent.get(), answer.data(), answer.size(), MSG_WAITALL) != std::ssize(answer)) {
    return Error{"it does not answer"};
  }
  if (answer.find_first_not_of('\0', 5) == std::string::npos) return Error{"it has no key"};
  return Done{};
}

}  // namespace

Key Identity::copy() const {
  const std::lock_guard lock(mutex_);
  return {ssh_key_dup(key_.get()), ssh_key_free};
}

Fd connect_to_agent(const std::string& socket) {
  sockaddr_un address{.sun_family = AF_UNIX};
  socket.copy(address.sun_path, sizeof address.sun_path - 1);
  Fd agent(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const timeval timeout{3, 0};
  setsockopt(agent.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  return connect(agent.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? std::move(agent)
                                                                                                : Fd();
}

const Outcome& Keyring::check_agent(const std::string& socket) {
  if (!agents_.contains(socket)) agents_.emplace(socket, ask_for_identities(socket));
  return agents_.at(socket);
}

Result<std::shared_ptr<const Identity>> Keyring::load(const std::string& file, bool may_ask) const {
  const auto text = read_file(file, kMaxKeyFile);
  if (!text) return Error{text.error().message, "", ErrorKind::not_installed};
  bool needs_passphrase = false;
  AskPassphrase ask = [&] {
    needs_passphrase = true;
    return may_ask && options_.ask_passphrase ? options_.ask_passphrase(file) : std::nullopt;
  };
  ssh_key key = nullptr;
  if (ssh_pki_import_privkey_base64(text->c_str(), nullptr, supply_passphrase, &ask, &key) != SSH_OK)
    return Error{file + (needs_passphrase ? " needs its passphrase" : " is not a private key that libssh reads")};
  return std::make_shared<const Identity>(Key(key, ssh_key_free));
}

// sshd allows six attempts by default, so the configured keys are tried before ssh-agent's many keys.
Credentials Keyring::for_login(const Settings& settings, const std::optional<std::string>& password) {
  Credentials credentials;
  if (settings.uses_keys) {
    const bool has_agent = !settings.agent_socket.empty() && check_agent(settings.agent_socket);
    if (!settings.agent_socket.empty() && !has_agent)
      credentials.unusable.push_back("ssh-agent: " + check_agent(settings.agent_socket).error().message);
    bool agent_may_have_key = false;
    for (const auto& file : settings.identity_files) {
      if (!files_.contains(file)) files_.emplace(file, load(file, !has_agent && !settings.batch_mode));
      const auto& identity = files_.at(file);
      if (identity) {
        credentials.in_order.push_back({Credential::Kind::key, file, *identity});
      } else if (identity.error().kind != ErrorKind::not_installed || !settings.identity_files_are_defaults) {
        credentials.unusable.push_back(identity.error().message);
        agent_may_have_key = true;
      }
    }
    if (has_agent && (!settings.identities_only || agent_may_have_key)) {
      auto& order = credentials.in_order;
      order.insert(settings.identity_files_are_defaults ? order.begin() : order.end(),
                   {Credential::Kind::agent, "ssh-agent"});
    }
  }
  if (password) {
    if (settings.uses_password)
      credentials.in_order.push_back({Credential::Kind::password, "the password", nullptr, *password});
    credentials.in_order.push_back({Credential::Kind::keyboard, "the password", nullptr, *password});
  }
  return credentials;
}

}  // namespace starctl::ssh
