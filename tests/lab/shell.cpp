#include "tests/lab/shell.h"

#include <sys/wait.h>

#include <deque>

#include "core/os/child_process.h"
#include "core/os/files.h"
#include "core/text.h"
#include "tests/lab/blueprint.h"

namespace starctl::lab {
namespace {

constexpr std::size_t kAtOnce = 8;

Result<ChildProcess> start(const Script& script) {
  auto arguments = script.node ? entering(*script.node) : std::vector<std::string>();
  arguments.insert(arguments.end(),
                   {"env", "-i", "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/lib/frr", "sh", "-e"});
  auto child = spawn_child(arguments);
  // The braces make the shell read all of it before anything else can read its input.
  if (child)
    write_all(std::exchange(child->input, Fd()).get(), fmt::format("{{\n:\n{}\n}} </dev/null 2>&1\n", script.text));
  return child;
}

Result<std::string> finish(const ChildProcess& child) {
  std::string output;
  std::array<char, 4096> buffer{};
  for (const Fd* from : {&child.output, &child.errors}) {
    for (ssize_t size = 0; (size = read(from->get(), buffer.data(), buffer.size())) > 0;)
      output.append(buffer.data(), static_cast<std::size_t>(size));
  }
  int status = 0;
  waitpid(child.pid, &status, 0);
  if (status != 0)
    return Error{fmt::format("a step failed with status {}: {}", shell_exit_status(status), trim(output))};
  return output;
}

}  // namespace

Result<std::vector<std::string>> run_scripts(const std::vector<Script>& scripts) {
  std::deque<ChildProcess> running;
  std::vector<std::string> outputs;
  for (auto next = scripts.begin(); outputs.size() < scripts.size();) {
    for (; next != scripts.end() && running.size() < kAtOnce; ++next) {
      auto child = start(*next);
      if (!child) return child.error();
      running.push_back(std::move(*child));
    }
    auto output = finish(running.front());
    running.pop_front();
    if (!output) return output.error();
    outputs.push_back(std::move(*output));
  }
  return outputs;
}

Outcome run_script(const Script& script) {
  const auto outputs = run_scripts({script});
  return outputs ? Outcome(Done{}) : outputs.error();
}

std::string piped(const std::string& text, const std::string& program) {
  return fmt::format("{} <<'END_OF_TEXT'\n{}{}END_OF_TEXT\n", program, text, text.ends_with('\n') ? "" : "\n");
}

std::string pid_of(DeviceId node) {
  const auto pid = read_file(dir_of(node) + "/pid", Bytes{32});
  return pid ? *pid : "none";
}

std::vector<std::string> entering(DeviceId node) {
  return {"nsenter", "--target", pid_of(node), "--mount", "--net", "--uts", "--ipc", "--pid"};
}

}  // namespace starctl::lab
