#include "devices/transport/command_job.h"

#include "core/escape.h"
#include "core/os/random.h"

namespace starctl {
namespace {

Error command_timed_out(Millis limit) {
  return {"the command did not finish within " + to_string(limit), "Raise --timeout if it needs longer.",
          ErrorKind::timed_out};
}

Error command_printed_too_much(Bytes limit) {
  return {"the command was stopped after " + to_string(limit) + " of output", "", ErrorKind::too_much_output};
}

}  // namespace

PasswordPrompt::PasswordPrompt(std::string password)
    : password_(std::move(password)), question_(fmt::format("@starctl-password-{}\n", to_hex(random_bytes(8)))) {}

// The shell has read the whole command before it runs any of it, so the next thing on its input is the answer.
std::string PasswordPrompt::command_for(std::string_view script) const {
  return fmt::format(
      "(ask_password() {{ printf %s {} >&8 && IFS= read -r password <&7; }}; eval {}) 7<&0 8>&1 </dev/null",
      shell_quote(question_), shell_quote(script));
}

void PasswordPrompt::answer(std::string& output, Stream& stream) const {
  if (!output.ends_with(question_)) return;
  output.resize(output.size() - question_.size());
  stream.write_secret(password_ + "\n");
}

CommandJob::CommandJob(EventLoop& loop, const StreamOpener& opener, const Command& command, Millis timeout,
                       const std::optional<std::string>& sudo_password, std::function<void(CommandResult)> done)
    : Job(loop, timeout), max_output_(command.max_output), done_(std::move(done)) {
  open(opener);
  if (sudo_password && command.is_a_script()) {
    stream_->write(prompt_.emplace(*sudo_password).command_for(command.input) + "; exit\n");
    return;
  }
  stream_->write(command.input);
  stream_->close_input();
}

void CommandJob::on_started() {
  deadline_.after(timeout_, [this] { end(command_timed_out(timeout_)); });
}

void CommandJob::on_output(Pipe pipe, std::string_view bytes) {
  if (ended_) return;
  std::string& kept = pipe == Pipe::out ? result_.out : result_.err;
  kept += bytes;
  if (prompt_) prompt_->answer(result_.out, *stream_);
  const std::size_t size = result_.out.size() + result_.err.size();
  if (size <= max_output_.count) return;
  kept.resize(kept.size() - (size - max_output_.count));
  end(command_printed_too_much(max_output_));
}

void CommandJob::on_end(const Result<int>& outcome) {
  if (outcome) result_.exit_status = *outcome;
  if (!outcome) result_.failure = outcome.error();
  done_(std::move(result_));
}

ShellJob::ShellJob(EventLoop& loop, const StreamOpener& opener, Millis timeout,
                   const std::optional<std::string>& sudo_password, Events events)
    : Job(loop, timeout),
      events_(std::move(events)),
      end_mark_(fmt::format("@starctl-end-{}\n", to_hex(random_bytes(8)))) {
  if (sudo_password) prompt_.emplace(*sudo_password);
  open(opener);
}

void ShellJob::on_started() {
  deadline_.cancel();
  events_.ready();
}

void ShellJob::run(const Command& command, std::function<void(CommandResult)> done) {
  done_ = std::move(done);
  max_output_ = command.max_output;
  const std::string script =
      prompt_ ? prompt_->command_for(command.input) : fmt::format("printf %s {} | sh", shell_quote(command.input));
  stream_->write(fmt::format("{}; echo {}", script, end_mark_));
  const Millis limit = timeout_ * command.steps;
  deadline_.after(limit, [this, limit] { end(command_timed_out(limit)); });
}

void ShellJob::on_output(Pipe pipe, std::string_view bytes) {
  if (ended_ || !done_) return;
  if (pipe == Pipe::err) return keep_tail(result_.err, bytes);
  result_.out += bytes;
  if (prompt_) prompt_->answer(result_.out, *stream_);
  if (result_.out.size() > max_output_.count) return end(command_printed_too_much(max_output_));
  if (!result_.out.ends_with(end_mark_)) return;
  result_.out.resize(result_.out.size() - end_mark_.size());
  deadline_.cancel();
  std::exchange(done_, nullptr)(std::exchange(result_, {}));
}

void ShellJob::on_end(const Result<int>& outcome) {
  events_.ended();
  result_.failure = outcome ? Error{"its shell ended", "", ErrorKind::connection_lost} : outcome.error();
  if (done_) std::exchange(done_, nullptr)(std::move(result_));
}

}  // namespace starctl
