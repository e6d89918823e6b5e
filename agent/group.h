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

// Ends the work of one rank. It is an exception because the tests nest deeply, and every failure is handled alike.
struct AgentException : std::runtime_error {
  AgentException(TroubleKind kind, const std::string& message, std::string remedy = {})
      : std::runtime_error(message), trouble{kind, message, std::move(remedy)} {}
  // Rethrows an error that another thread has already classified.
  explicit AgentException(Trouble classified)
      : std::runtime_error(classified.message), trouble(std::move(classified)), is_classified(true) {}

  Trouble trouble;
  bool is_classified = false;
};

// This host could not do its own part.
inline AgentException local_error(const std::string& message, std::string remedy = {}) {
  return {TroubleKind::own, message, std::move(remedy)};
}

// Something between this host and a peer failed.
inline AgentException path_error(const std::string& message, std::string remedy = {}) {
  return {TroubleKind::path, message, std::move(remedy)};
}

// The messages that have arrived for one rank.
struct Inbox {
  std::mutex mutex;
  std::condition_variable changed;
  std::list<Note> messages;
  std::atomic<bool> aborted{false};
  std::atomic<bool> peer_done{false};
};

// Keeps each rank's inbox, because a message may arrive before that rank's thread has started.
class Rendezvous {
 public:
  std::shared_ptr<Inbox> inbox_of(PartyId id, Rank rank);
  void close(PartyId id, Rank rank);
  Outcome deliver(const Note& message);

 private:
  std::mutex mutex_;
  std::map<std::pair<PartyId, Rank>, std::shared_ptr<Inbox>> inboxes_;
};

// One rank's view of its group. Messages go through the controller, never over the network under test.
class Group {
 public:
  Group(const Seat& own, Rendezvous& rendezvous, Call& call);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();

  const Seat seat;
  Rank rank() const { return seat.rank; }
  Rank size() const { return seat.size; }
  Millis timeout() const { return seat.patience; }

  void send(Rank peer, Note message) const;
  Note receive(Rank peer, NoteKind kind, Millis extra_time = {});
  // Returns rank 0's bytes on every rank.
  std::string broadcast(NoteKind kind, std::string bytes);
  std::list<Note> take_all();
  // Waits for every rank of the round, but no longer than the timeout.
  void barrier();
  bool is_peer_done() const { return inbox_->peer_done.load(std::memory_order_relaxed); }
  bool is_aborted() const { return inbox_->aborted || call_.cancelled; }
  void throw_if_aborted() const;
  void abort() const;
  void reply(Message message) const { call_.reply(std::move(message)); }
  // Runs the work. If it fails, aborts the group and returns the error.
  std::optional<Trouble> run_or_abort(const std::function<void()>& work) const;

 private:
  std::optional<Note> await(const std::function<bool(const Note&)>& wanted, Millis timeout);

  Rendezvous& rendezvous_;
  Call& call_;
  std::shared_ptr<Inbox> inbox_;
};

}  // namespace starctl::agent
