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

// Ends one rank's work. It is an exception because load tests nest deeply, and handle every failure in the same way.
struct AgentException : std::runtime_error {
  AgentException(AgentErrorKind kind, const std::string& message, std::string remedy = {})
      : std::runtime_error(message), agent_error{kind, message, std::move(remedy)} {}
  // Rethrows an error that another thread has already classified.
  explicit AgentException(AgentError classified)
      : std::runtime_error(classified.message), agent_error(std::move(classified)), is_classified(true) {}

  AgentError agent_error;
  bool is_classified = false;
};

// This host could not do its own part.
inline AgentException local_error(const std::string& message, std::string remedy = {}) {
  return {AgentErrorKind::own, message, std::move(remedy)};
}

// Something between this host and a peer failed.
inline AgentException path_error(const std::string& message, std::string remedy = {}) {
  return {AgentErrorKind::path, message, std::move(remedy)};
}

// The messages that have arrived for one rank.
struct Inbox {
  std::mutex mutex;
  std::condition_variable changed;
  std::list<GroupMessage> messages;
  std::atomic<bool> aborted{false};
  std::atomic<bool> peer_done{false};
};

// Keeps each rank's inbox, because a message may arrive before that rank's thread has started.
class Rendezvous {
 public:
  std::shared_ptr<Inbox> inbox_of(GroupId id, Rank rank);
  void close(GroupId id, Rank rank);
  Outcome deliver(const GroupMessage& message);

 private:
  std::mutex mutex_;
  std::map<std::pair<GroupId, Rank>, std::shared_ptr<Inbox>> inboxes_;
};

// A group is the agents (ranks) in one test. They send messages through the controller, not the network under test.
class Group {
 public:
  Group(const RankInfo& own, Rendezvous& rendezvous, Call& call);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();

  const RankInfo rank_info;
  Rank rank() const { return rank_info.rank; }
  Rank size() const { return rank_info.size; }
  Millis timeout() const { return rank_info.timeout; }

  void send(Rank peer, GroupMessage message) const;
  GroupMessage receive(Rank peer, GroupMessageKind kind, Millis extra_time = {});
  // Returns rank 0's bytes on every rank.
  std::string broadcast(GroupMessageKind kind, std::string bytes);
  std::list<GroupMessage> take_all();
  // Waits for every rank of the round, but no longer than the timeout.
  void barrier();
  bool is_peer_done() const { return inbox_->peer_done.load(std::memory_order_relaxed); }
  bool is_aborted() const { return inbox_->aborted || call_.cancelled; }
  void throw_if_aborted() const;
  void abort() const;
  void reply(Message message) const { call_.reply(std::move(message)); }
  // Runs the work. If it fails, aborts the group and returns the error.
  std::optional<AgentError> run_or_abort(const std::function<void()>& work) const;

 private:
  std::optional<GroupMessage> await(const std::function<bool(const GroupMessage&)>& wanted, Millis timeout);

  Rendezvous& rendezvous_;
  Call& call_;
  std::shared_ptr<Inbox> inbox_;
};

}  // namespace starctl::agent
