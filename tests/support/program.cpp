#include "tests/support/program.h"

#include <poll.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "core/os/files.h"
#include "core/text.h"
#include "tests/support/results.h"

namespace starctl {

Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Running::Running(const Words& arguments) : child_(must(spawn_child(arguments))) {}

Running::~Running() {
  if (child_.pid <= 0) return;
  kill(child_.pid, SIGKILL);
  waitpid(child_.pid, nullptr, 0);
}

bool Running::read_more() {
  if (!child_.output && !child_.errors) return false;
  std::array<pollfd, 2> watched{{{child_.output.get(), POLLIN, 0}, {child_.errors.get(), POLLIN, 0}}};
  poll(watched.data(), watched.size(), -1);
  std::string buffer(65536, '\0');
  for (const bool is_output : {true, false}) {
    if (watched.at(is_output ? 0 : 1).revents == 0) continue;
    Fd& from = is_output ? child_.output : child_.errors;
    const ssize_t size = read(from.get(), buffer.data(), buffer.size());
    if (size > 0) (is_output ? ran_.out : ran_.err).append(buffer, 0, static_cast<std::size_t>(size));
    if (size <= 0) from = Fd();
  }
  return true;
}

void Running::await_output(const std::string& text) {
  while (!contains(ran_.out, text) && !contains(ran_.err, text)) {
    if (!read_more())
      throw std::runtime_error(fmt::format("it ended without printing '{}':\n{}{}", text, ran_.out, ran_.err));
  }
}

void Running::type(std::string_view text) const { write_all(child_.input.get(), text); }
void Running::signal(int number) const { kill(child_.pid, number); }

Ran Running::finish() {
  child_.input = Fd();
  while (read_more()) {
  }
  int status = 0;
  waitpid(std::exchange(child_.pid, -1), &status, 0);
  ran_.status = shell_exit_status(status);
  // A sanitizer exits with 1, which is also how starctl reports a fault.
  EXPECT_THAT(ran_.err, Not(testing::AnyOf(HasSubstr("Sanitizer"), HasSubstr("runtime error"))));
  return ran_;
}

bool becomes_true(Millis within, const std::function<bool()>& condition) {
  for (const auto deadline = Clock::now() + within; Clock::now() < deadline; std::this_thread::sleep_for(Millis(50))) {
    if (condition()) return true;
  }
  return condition();
}

void lacks(const std::string& part) {
  if (!environment_value("CI").empty()) FAIL() << "under CI this must be present: " << part;
  GTEST_SKIP() << part;
}

}  // namespace starctl
