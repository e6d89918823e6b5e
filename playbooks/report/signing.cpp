#include "playbooks/report/signing.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "core/os/child_process.h"
#include "core/text.h"

namespace starctl {

Outcome sign_file(const std::string& file, const std::string& key) {
  std::error_code ignored;
  std::filesystem::remove(file + ".sig", ignored);  // ssh-keygen would ask before it overwrites one
  std::vector<std::string> words = {
      "ssh-keygen", "-q", "-Y", "sign", "-n", kSignatureNamespace, "-f", key, std::filesystem::absolute(file, ignored)};
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  // Unlike spawn_child, this leaves it the terminal, where it asks for a passphrase. Its output is not our result.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return Error{"--sign: cannot run ssh-keygen: " + errno_text(error), "Install the OpenSSH client."};
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (shell_exit_status(status) == 0) return Done{};
  return Error{
      fmt::format("--sign: ssh-keygen could not sign {} with {}, so the report is written but not signed", file, key),
      "Give a private SSH key, or a public key whose private key is in your SSH agent."};
}

}  // namespace starctl
