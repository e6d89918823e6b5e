#include "agent/group.h"

#include <algorithm>

#include "core/text.h"

namespace starctl::agent {

std::shared_ptr<Inbox> Rendezvous::inbox_of(PartyId id, Rank rank) {
  const std::lock_guard lock(mutex_);
  auto& inbox = inboxes_[{id, rank}];
  if (!inbox) inbox = std::make_shared<Inbox>();
  return inbox;
}

void Rendezvous::close(PartyId id, Rank rank) {
  const std::lock_guard lock(mutex_);
  inboxes_.erase({id, rank});
}

Outcome Rendezvous::deliver(const Note& message) {
  const auto inbox = inbox_of(message.party, message.to);
  const std::lock_guard lock(inbox->mutex);
  inbox->messages.push_back(message);
  if (message.kind == NoteKind::abort) inbox->aborted = true;
  if (message.kind == NoteKind::done) inbox->peer_done = true;
  inbox->changed.notify_all();
  return Done{};
}

Group::Group(const Seat& own, Rendezvous& rendezvous, Call& call)
    : seat(own), rendezvous_(rendezvous), call_(call), inbox_(rendezvous.inbox_of(own.party, own.rank)) {}

Group::~Group() { rendezvous_.close(seat.party, seat.rank); }

void Group::send(Rank peer, Note message) const {
  message.party = seat.party;
  message.from = seat.rank;
  message.to = peer;
  call_.reply(std::move(message));
}

std::optional<Note> Group::await(const std::function<bool(const Note&)>& wanted, Millis timeout) {
  std::unique_lock lock(inbox_->mutex);
  for (const auto deadline = Clock::now() + timeout; Clock::now() < deadline;
       inbox_->changed.wait_for(lock, kCancelLatency)) {
    const auto found = std::ranges::find_if(inbox_->messages, wanted);
    if (found != inbox_->messages.end()) {
      Note message = std::move(*found);
      inbox_->messages.erase(found);
      return message;
    }
    throw_if_aborted();
  }
  return std::nullopt;
}

Note Group::receive(Rank peer, NoteKind kind, Millis extra_time) {
  auto message =
      await([&](const Note& each) { return each.from == peer && each.kind == kind; }, seat.patience + extra_time);
  if (!message)
    throw AgentException(TroubleKind::abandoned,
                         fmt::format("another host did not answer within {}", to_string(seat.patience + extra_time)));
  return std::move(*message);
}

std::string Group::broadcast(NoteKind kind, std::string bytes) {
  if (rank() != 0) return receive(0, kind).bytes;
  for (Rank peer = 1; peer < size(); ++peer) send(peer, {.kind = kind, .bytes = bytes});
  return bytes;
}

std::list<Note> Group::take_all() {
  const std::lock_guard lock(inbox_->mutex);
  return std::exchange(inbox_->messages, {});
}

void Group::barrier() {
  send(seat.rank, {.kind = NoteKind::ready});
  await([](const Note& each) { return each.kind == NoteKind::go; }, seat.patience);
}

void Group::throw_if_aborted() const {
  if (is_aborted()) throw AgentException(TroubleKind::abandoned, "another host gave up, or was lost");
}

void Group::abort() const {
  if (!inbox_->aborted.exchange(true)) send(seat.rank, {.kind = NoteKind::abort});
}

std::optional<Trouble> Group::run_or_abort(const std::function<void()>& work) const {
  Trouble trouble;
  try {
    work();
    return std::nullopt;
  } catch (const AgentException& failure) {
    trouble = failure.trouble;
    // After another rank has aborted, a path error is only a result of that, so it is not reported as a fault.
    if (trouble.kind == TroubleKind::path && is_aborted() && !failure.is_classified)
      trouble.kind = TroubleKind::abandoned;
  } catch (const std::exception& failure) {
    trouble = {TroubleKind::own, fmt::format("the agent failed: {}", failure.what()),
               "Check the host's free memory, and its limits."};
  }
  abort();
  return trouble;
}

}  // namespace starctl::agent
