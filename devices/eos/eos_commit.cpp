#include "devices/eos/eos_commit.h"

#include "devices/eos/eapi.h"

namespace starctl::configure {
namespace {

Result<FactTree> run_privileged(SwitchApi& api, std::string command, EapiFormat format = EapiFormat::text) {
  return run_eapi(api, {"enable", std::move(command)}, format);
}

Result<FactTree> run_on_session(SwitchApi& api, const Candidate& candidate, std::string_view verb) {
  return run_privileged(api, fmt::format("configure session {} {}", candidate.name, verb));
}

// Each mode is left again, because EOS would take some global commands as the mode's own.
void add_cli_commands(const EosSection& section, std::vector<std::string>& commands) {
  for (const EosSection& line : section.lines) {
    commands.push_back(line.text);
    add_cli_commands(line, commands);
    if (!line.lines.empty()) commands.emplace_back("exit");
  }
}

struct EosSessions {
  std::string timed{};              // the one whose commit timer is running
  std::set<std::string> pending{};  // not committed
};

// EOS 4.32 and later name the timed session apart, and earlier releases give it a state of its own.
Result<EosSessions> read_sessions(SwitchApi& api) {
  const auto answer = run_privileged(api, "show configuration sessions detail", EapiFormat::json);
  if (!answer) return answer.error();
  EosSessions sessions{(*answer)["commitTimerSessionName"].text};
  for (const FactTree& session : (*answer)["sessions"].children) {
    if (session["state"].text == "pendingCommitTimer") sessions.timed = session.key;
    if (session["state"].text == "pending") sessions.pending.insert(session.key);
  }
  return sessions;
}

Result<std::string> read_running_config(SwitchApi& api) {
  const auto answer = run_privileged(api, "show running-config");
  if (!answer) return answer.error();
  if (!contains((*answer)["output"].text, "\ninterface ")) return Error{"`show running-config` lists no interface"};
  return (*answer)["output"].text;
}

bool is_in_zero_touch_mode(SwitchApi& api) {
  const auto answer = run_privileged(api, "show zerotouch", EapiFormat::json);
  return answer && (*answer)["mode"].text == "active";
}

Result<std::string> prepare_session(SwitchApi& api, const Candidate& candidate) {
  if (is_in_zero_touch_mode(api))
    return Error{"it keeps no configuration during Zero Touch Provisioning: run `zerotouch cancel`, which reboots it"};
  const auto sessions = read_sessions(api);
  if (!sessions) return sessions.error();
  if (!sessions->timed.empty())
    return Error{fmt::format("somebody's session {} is waiting for its confirmation", sessions->timed)};
  const Candidate own{"starctl-" + candidate.name};
  std::vector<std::string> commands = {"enable", "configure session " + own.name};
  for (const auto& command : candidate.commands) add_cli_commands(parse_eos_lines(command), commands);
  commands.emplace_back("end");
  const auto loaded = run_eapi(api, commands, EapiFormat::text);
  if (loaded) return own.name;
  // EOS allows only a few pending sessions.
  static_cast<void>(run_on_session(api, own, "abort"));
  return loaded.error();
}

Result<AttemptAnswer> commit_session(SwitchApi& api, const Candidate& candidate) {
  using std::chrono::seconds;
  const std::chrono::hh_mm_ss time(std::clamp(std::chrono::ceil<seconds>(candidate.revert_after), seconds(1),
                                              seconds(std::chrono::hours(24)) - seconds(1)));
  const auto committed = run_on_session(api, candidate,
                                        fmt::format("commit timer {:02}:{:02}:{:02}", time.hours().count(),
                                                    time.minutes().count(), time.seconds().count()));
  return committed ? Result(AttemptAnswer{AttemptState::pending}) : committed.error();
}

AttemptAnswer save_running_config(SwitchApi& api) {
  const auto written = run_privileged(api, "write memory");
  if (written) return {AttemptState::confirmed};
  return {AttemptState::confirmed, {"the change will be lost at the next reboot: " + written.error().message}};
}

Result<AttemptAnswer> confirm_session(SwitchApi& api, const Candidate& candidate) {
  const auto sessions = read_sessions(api);
  if (!sessions) return sessions.error();
  if (sessions->timed != candidate.name)
    return AttemptAnswer{AttemptState::taken_back, {"the change was not confirmed in time"}};
  if (const auto committed = run_on_session(api, candidate, "commit"); !committed) return committed.error();
  // If the timer ran out just now, that command may have made and committed an empty session of the same name.
  const auto config = read_running_config(api);
  if (!config) return config.error();
  if (!was_kept(EosCopy(*config), candidate.commands))
    return AttemptAnswer{AttemptState::taken_back, {"the running configuration does not have the change"}};
  return save_running_config(api);
}

Result<AttemptAnswer> settle_session(SwitchApi& api, const Candidate& candidate) {
  const auto sessions = read_sessions(api);
  if (!sessions) return sessions.error();
  if (sessions->timed == candidate.name || sessions->pending.contains(candidate.name)) {
    const auto aborted = run_on_session(api, candidate, "abort");
    return aborted ? Result(AttemptAnswer{AttemptState::taken_back}) : aborted.error();
  }
  const auto config = read_running_config(api);
  if (!config) return config.error();
  if (!was_kept(EosCopy(*config), candidate.commands)) return AttemptAnswer{AttemptState::taken_back};
  // Saving now would also save the commit that somebody else has not confirmed.
  if (!sessions->timed.empty()) return AttemptAnswer{AttemptState::confirmed, {"the change may not have been saved"}};
  return save_running_config(api);
}

}  // namespace

const ConfirmedCommit& eos_commit() {
  static const ConfirmedCommit commit{read_running_config, prepare_session, commit_session, confirm_session,
                                      settle_session};
  return commit;
}

}  // namespace starctl::configure
