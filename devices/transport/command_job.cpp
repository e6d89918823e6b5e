#include "devices/transport/command_job.h"

namespace starctl {

Error command_timed_out(Millis limit) {
  return {"the command did not finish within " + to_string(limit), "Raise --timeout if it needs longer.",
          ErrorKind::timed_out};
}

Error command_printed_too_much(Bytes limit) {
  return {"the command was stopped after " + to_string(limit) + " of output", "", ErrorKind::too_much_output};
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

}  // namespace starctl
