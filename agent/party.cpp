#include "agent/party.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace starctl::agent {

std::shared_ptr<Inbox> Mailroom::inbox_of(PartyId party, Rank rank) {
  const std::lock_guard lock(mutex_);
  auto& inbox = inboxes_[{party, rank}];
  if (!inbox) inbox = std::make_shared<Inbox>();
  return inbox;
}

void Mailroom::close(PartyId party, Rank rank) {
  const std::lock_guard lock(mutex_);
  inboxes_.erase({party, rank});
}

Outcome Mailroom::deliver(const Note& note) {
  const auto inbox = inbox_of(note.party, note.to);
  const std::lock_guard lock(inbox->mutex);
  inbox->notes.push_back(note);
  if (note.kind == NoteKind::abort) inbox->aborted = true;
  if (note.kind == NoteKind::done) inbox->peer_done = true;
  inbox->changed.notify_all();
  return Done{};
}

Party::Party(const Seat& own, Mailroom& mailroom, Call& call)
    : seat(own), mailroom_(mailroom), call_(call), inbox_(mailroom.inbox_of(own.party, own.rank)) {}

Party::~Party() { mailroom_.close(seat.party, seat.rank); }

void Party::tell(Rank peer, Note note) const {
  note.party = seat.party;
  note.from = seat.rank;
  note.to = peer;
  call_.reply(std::move(note));
}

std::optional<Note> Party::await(const std::function<bool(const Note&)>& wanted, Millis patience) {
  std::unique_lock lock(inbox_->mutex);
  for (const auto deadline = Clock::now() + patience; Clock::now() < deadline;
       inbox_->changed.wait_for(lock, kCancelLatency)) {
    const auto found = std::find_if(inbox_->notes.begin(), inbox_->notes.end(), wanted);
    if (found != inbox_->notes.end()) {
      Note note = std::move(*found);
      inbox_->notes.erase(found);
      return note;
    }
    throw_if_over();
  }
  return std::nullopt;
}

Note Party::hear(Rank peer, NoteKind kind, Millis more_patience) {
  auto note =
      await([&](const Note& each) { return each.from == peer && each.kind == kind; }, seat.patience + more_patience);
  if (!note)
    throw Troubled(TroubleKind::abandoned,
                   fmt::format("another host did not do its part within {}", to_string(seat.patience + more_patience)));
  return std::move(*note);
}

std::list<Note> Party::take_all() {
  const std::lock_guard lock(inbox_->mutex);
  return std::exchange(inbox_->notes, {});
}

void Party::meet() {
  tell(seat.rank, {.kind = NoteKind::ready});
  await([](const Note& each) { return each.kind == NoteKind::go; }, seat.patience);
}

void Party::throw_if_over() const {
  if (is_over()) throw Troubled(TroubleKind::abandoned, "another host gave up, or was lost");
}

void Party::abort() const {
  if (!inbox_->aborted.exchange(true)) tell(seat.rank, {.kind = NoteKind::abort});
}

std::optional<Trouble> Party::attempt(const std::function<void()>& work) const {
  Trouble trouble;
  try {
    work();
    return std::nullopt;
  } catch (const Troubled& failure) {
    trouble = failure.trouble;
    // Once a member has gone, what its going breaks is no news.
    if (trouble.kind == TroubleKind::path && is_over() && !failure.is_settled) trouble.kind = TroubleKind::abandoned;
  } catch (const std::exception& failure) {
    trouble = {TroubleKind::own, fmt::format("the agent failed: {}", failure.what()),
               "Check the host's free memory, and its limits."};
  }
  abort();
  return trouble;
}

}  // namespace starctl::agent
