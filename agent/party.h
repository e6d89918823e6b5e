#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "agent/call.h"
#include "core/protocol/messages.h"

namespace starctl::agent {

// Ends the work of one seat. The engines are deep, and every failure in them has the same way out.
struct Troubled : std::runtime_error {
  Troubled(TroubleKind kind, const std::string& message, std::string remedy = {})
      : std::runtime_error(message), trouble{kind, message, std::move(remedy)} {}
  // One that has been judged already, in another thread.
  explicit Troubled(Trouble settled)
      : std::runtime_error(settled.message), trouble(std::move(settled)), is_settled(true) {}

  Trouble trouble;
  bool is_settled = false;
};

// The notes that have come for one seat.
struct Inbox {
  std::mutex mutex;
  std::condition_variable changed;
  std::list<Note> notes;
  std::atomic<bool> aborted{false};
  std::atomic<bool> peer_done{false};
};

// A note may come before its seat's thread has started.
class Mailroom {
 public:
  std::shared_ptr<Inbox> inbox_of(PartyId party, Rank rank);
  void close(PartyId party, Rank rank);
  Outcome deliver(const Note& note);

 private:
  std::mutex mutex_;
  std::map<std::pair<PartyId, Rank>, std::shared_ptr<Inbox>> inboxes_;
};

// One seat's talk with the other members, which goes through the controller and never over the network under test.
class Party {
 public:
  Party(const Seat& own, Mailroom& mailroom, Call& call);
  Party(const Party&) = delete;
  Party& operator=(const Party&) = delete;
  ~Party();

  const Seat seat;

  void tell(Rank peer, Note note) const;
  Note hear(Rank peer, NoteKind kind, Millis more_patience = {});
  std::list<Note> take_all();
  // Waits for every member of the round, but no longer than the seat's patience.
  void meet();
  bool is_peer_done() const { return inbox_->peer_done.load(std::memory_order_relaxed); }
  bool is_over() const { return inbox_->aborted || call_.cancelled; }
  void throw_if_over() const;
  void abort() const;
  void reply(Message message) const { call_.reply(std::move(message)); }
  // Runs the work, and tells the others if it fails.
  std::optional<Trouble> attempt(const std::function<void()>& work) const;

 private:
  std::optional<Note> await(const std::function<bool(const Note&)>& wanted, Millis patience);

  Mailroom& mailroom_;
  Call& call_;
  std::shared_ptr<Inbox> inbox_;
};

}  // namespace starctl::agent
