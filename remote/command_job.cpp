#include "remote/command_job.h"

namespace starctl {

Error command_timed_out(Millis limit) {
  return {"the command did not finish within " + to_string(limit), "Raise --timeout if it needs longer.",
          ErrorKind::timed_out};
}

Error command_printed_too_much(Bytes limit) {
  return {"the command was stopped after " + to_string(limit) + " of output", "", ErrorKind::too_much_output};
}

CommandJob::CommandJob(EventLoop& loop, const StreamOpener& opener, const Command& command, Millis timeout,
                       std::function<void(CommandResult)> done)
    : Job(loop, timeout), max_output_(command.max_output), done_(std::move(done)) {
  open(opener);
  stream_->write(command.input);
  stream_->close_input();
}

void CommandJob::on_started() {
  deadline_.after(timeout_, [this] { end(command_timed_out(timeout_)); });
}

void CommandJob::on_output(Pipe pipe, std::string_view bytes) {
  if (ended_) return;
  const std::size_t room = max_output_.count - result_.out.size() - result_.err.size();
  (pipe == Pipe::out ? result_.out : result_.err) += bytes.substr(0, room);
  if (bytes.size() > room) end(command_printed_too_much(max_output_));
}

void CommandJob::on_end(const Result<int>& outcome) {
  if (outcome) result_.exit_status = *outcome;
  if (!outcome) result_.failure = outcome.error();
  done_(std::move(result_));
}

}  // namespace starctl
