#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/os/child_process.h"
#include "core/os/files.h"
#include "core/units.h"

namespace starctl {

using Words = std::vector<std::string>;
Words operator+(Words a, const Words& b);

// STARCTL_UNDER_TEST names another build of it, such as the sanitized one.
inline const std::string kStarctl =
    environment_value("STARCTL_UNDER_TEST").empty() ? BUILD_DIR "/starctl" : environment_value("STARCTL_UNDER_TEST");
inline const std::string kStarlab = BUILD_DIR "/starlab";

struct Ran {
  int status = -1;
  std::string out;
  std::string err;
};

// A program that runs beside the test, and is killed if the test leaves it behind.
class Running {
 public:
  explicit Running(const Words& arguments);
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running();

  // Throws if the program ends without printing the text.
  void await_output(const std::string& text);
  void type(std::string_view text) const;
  void signal(int number) const;
  pid_t pid() const { return child_.pid; }
  Ran finish();

 private:
  bool read_more();

  ChildProcess child_;
  Ran ran_;
};

inline Ran run(const Words& arguments) { return Running(arguments).finish(); }

// Polls, for what happens in another process.
bool becomes_true(Millis within, const std::function<bool()>& condition);

// Skips the test, with the reason; under CI fails it instead.
void lacks(const std::string& part);

}  // namespace starctl
