#pragma once

#include "tests/support/mock_switch.h"

namespace starctl {

// A stand-in for eAPI on a new switch with four 800G cages, after Arista's manual. Its ports are switchports, and
// routing is off. It refuses every statement that is not in its grammar, or that is given in the wrong mode.
class MockEos : public MockSwitch {
 public:
  explicit MockEos(std::string name);

  void change_by_hand(const std::string& change) override;  // commands, one a line; they are saved
  void leave_pending(const std::string& session);
  void commit_with_timer(const std::string& session);  // one that was left pending
  void refuse(const std::string& command);             // as a platform without that feature would
  void start_zero_touch();                             // the switch then cannot save its configuration
  std::size_t pending_sessions();

 private:
  using Mode = std::vector<std::string>;
  using Config = std::map<Mode, std::set<std::string>>;  // the statements of each mode
  struct Cli {
    bool is_enabled = false;
    Config* config = nullptr;  // while in a configuration mode
    Mode mode{};
  };

  lab::HttpsAnswer answer(const std::string& method, const std::string& path, const std::string& body) override;
  std::string hostname() const override;
  std::map<std::string, Port> ports() const override;
  Routing routing() const override;
  void revert() override;
  std::string running_text() const override;

  bool has(const Mode& mode, const std::string& statement) const;
  std::string value_of(const Mode& mode, const std::string& keyword) const;
  bool configure(Cli& cli, const std::string& command) const;
  bool run_session_command(Cli& cli, const std::string& command);
  nlohmann::json interfaces();
  nlohmann::json show_of_links(const std::string& command, int revision) const;
  nlohmann::json show(const std::string& command, int revision);
  nlohmann::json run(Cli& cli, const std::string& command, int revision, bool as_text);

  Config running_;
  std::map<std::string, Config> sessions_;
  std::string timed_session_;
  Config before_timer_;
  std::set<std::string> refused_;
  bool is_in_zero_touch_ = false;
};

}  // namespace starctl
