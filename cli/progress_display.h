#pragma once

#include "cli/output.h"
#include "playbooks/runner.h"

namespace starctl {

// Shows progress on stderr: one line that is redrawn on a terminal, and plain lines otherwise.
class ProgressDisplay : public Progress {
 public:
  explicit ProgressDisplay(const OutputFlags& output);

  void start(const std::string& title);
  void clear();

  void stage_started(const Stage& stage) override;
  void tick(const Activity& activity) override;
  void announce(const std::string& news) override;
  void warn(const Error& error) override { print_error("starctl", error); }
  void stage_ended(const Stage& stage, const std::vector<Finding>& findings) override;

 private:
  void say(const std::string& text) const;

  TextStyle style_;
  bool live_;
  std::string title_;
  Clock::time_point started_;
  Clock::time_point shown_;
  std::size_t frame_ = 0;
};

}  // namespace starctl
