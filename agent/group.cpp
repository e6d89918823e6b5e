#include "agent/group.h"

#include <algorithm>

#include "core/text.h"

namespace starctl::agent {

std::shared_ptr<Inbox> Rendezvous::inbox_of(GroupId id, Rank rank) {
  const std::lock_guard lock(mutex_);
  auto& inbox = inboxes_[{id, rank}];
  if (!inbox) inbox = std::make_shared<Inbox>();
  return inbox;
}

void Rendezvous::close(GroupId id, Rank rank) {
  const std::lock_guard lock(mutex_);
  inboxes_.erase({id, rank});
}

Outcome Rendezvous::deliver(const GroupMessage& message) {
  const auto inbox = inbox_of(message.group_id, message.to);
  const std::lock_guard lock(inbox->mutex);
  inbox->messages.push_back(message);
  if (message.kind == GroupMessageKind::abort) inbox->aborted = true;
  if (message.kind == GroupMessageKind::done) inbox->peer_done = true;
  inbox->changed.notify_all();
  return Done{};
}

Group::Group(const RankInfo& own, Rendezvous& rendezvous, Call& call)
    : rank_info(own), rendezvous_(rendezvous), call_(call), inbox_(rendezvous.inbox_of(own.group_id, own.rank)) {}

Group::~Group() { rendezvous_.close(rank_info.group_id, rank_info.rank); }

void Group::send(Rank peer, GroupMessage message) const {
  message.group_id = rank_info.group_id;
  message.from = rank_info.rank;
  message.to = peer;
  call_.reply(std::move(message));
}

std::optional<GroupMessage> Group::await(const std::function<bool(const GroupMessage&)>& wanted, Millis timeout) {
  std::unique_lock lock(inbox_->mutex);
  for (const auto deadline = Clock::now() + timeout; Clock::now() < deadline;
       inbox_->changed.wait_for(lock, kCancelLatency)) {
    const auto found = std::ranges::find_if(inbox_->messages, wanted);
    if (found != inbox_->messages.end()) {
      GroupMessage message = std::move(*found);
      inbox_->messages.erase(found);
      return message;
    }
    throw_if_aborted();
  }
  return std::nullopt;
}

GroupMessage Group::receive(Rank peer, GroupMessageKind kind, Millis extra_time) {
  auto message = await([&](const GroupMessage& each) { return each.from == peer && each.kind == kind; },
                       rank_info.timeout + extra_time);
  if (!message)
    throw AgentException(AgentErrorKind::abandoned, fmt::format("another host did not answer within {}",
                                                                to_string(rank_info.timeout + extra_time)));
  return std::move(*message);
}

std::string Group::broadcast(GroupMessageKind kind, std::string bytes) {
  if (rank() != 0) return receive(0, kind).bytes;
  for (Rank peer = 1; peer < size(); ++peer) send(peer, {.kind = kind, .bytes = bytes});
  return bytes;
}

std::list<GroupMessage> Group::take_all() {
  const std::lock_guard lock(inbox_->mutex);
  return std::exchange(inbox_->messages, {});
}

void Group::barrier() {
  send(rank_info.rank, {.kind = GroupMessageKind::ready});
  await([](const GroupMessage& each) { return each.kind == GroupMessageKind::go; }, rank_info.timeout);
}

void Group::throw_if_aborted() const {
  if (is_aborted()) throw AgentException(AgentErrorKind::abandoned, "another host gave up, or was lost");
}

void Group::abort() const {
  if (!inbox_->aborted.exchange(true)) send(rank_info.rank, {.kind = GroupMessageKind::abort});
}

std::optional<AgentError> Group::run_or_abort(const std::function<void()>& work) const {
  AgentError agent_error;
  try {
    work();
    return std::nullopt;
  } catch (const AgentException& failure) {
    agent_error = failure.agent_error;
    // After another rank has aborted, a path error is only a result of that, so it is not reported as a fault.
    if (agent_error.kind == AgentErrorKind::path && is_aborted() && !failure.is_classified)
      agent_error.kind = AgentErrorKind::abandoned;
  } catch (const std::exception& failure) {
    agent_error = {AgentErrorKind::own, fmt::format("the agent failed: {}", failure.what()),
                   "Check the host's free memory, and its limits."};
  }
  abort();
  return agent_error;
}

}  // namespace starctl::agent
