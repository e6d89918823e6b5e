#include "probes/load/round.h"

#include <utility>

namespace starctl {

std::vector<Seat> Round::add_group(const std::vector<DeviceId>& hosts) {
  const PartyId party = fleet_.new_party();
  std::vector<Seat> ranks;
  for (const DeviceId host : hosts) {
    ranks.push_back(
        {party, static_cast<Rank>(ranks.size()), static_cast<Rank>(hosts.size()), fleet_.pool().options().timeout});
    groups_[party].push_back({host});
  }
  awaited_ += hosts.size();
  return ranks;
}

void Round::ask(const Seat& seat, Message request, Millis time, std::function<void(Message)> on_reply) {
  constexpr int kStepsThatCanStall = 5;
  Participant& participant = groups_.at(seat.party).at(seat.rank);
  participant = {participant.host, std::move(request), time + kStepsThatCanStall * seat.patience, std::move(on_reply)};
}

bool Round::run(const std::string& what) {
  for (auto& [id, participants] : groups_) {
    for (Rank rank = 0; rank < participants.size(); ++rank) {
      Participant& participant = participants[rank];
      fleet_.ask(
          participant.host, std::move(*participant.request), participant.time,
          [this, party = id, rank](Message reply) { handle_reply(party, rank, std::move(reply)); },
          [this, party = id, rank] { end(party, rank); });
    }
  }
  return fleet_.wait(what);
}

void Round::relay(Note message) {
  const auto& participants = groups_.at(message.party);
  if (message.to >= participants.size() || participants[message.to].has_ended) return;
  const DeviceId host = participants[message.to].host;
  fleet_.ask(host, std::move(message), {}, [](const Message& /*reply*/) {});
}

// The sender is filled in here, so that an agent cannot speak for another rank.
void Round::handle_reply(PartyId party, Rank rank, Message reply) {
  Participant& participant = groups_.at(party)[rank];
  auto* message = std::get_if<Note>(&reply);
  if (message == nullptr) return participant.on_reply(std::move(reply));
  message->party = party;
  message->from = rank;
  if (message->kind == NoteKind::abort) return abort(party);
  if (message->kind != NoteKind::ready) return relay(std::move(*message));
  if (!std::exchange(participant.is_ready, true)) --awaited_;
  release_if_all_ready();
}

void Round::end(PartyId party, Rank rank) {
  Participant& participant = groups_.at(party)[rank];
  participant.has_ended = true;
  if (!participant.is_ready) --awaited_;
  if (fleet_.has_lost(participant.host)) abort(party);
  release_if_all_ready();
}

void Round::abort(PartyId party) {
  for (auto each = fail_together_ ? groups_.begin() : groups_.find(party);
       each != groups_.end() && (fail_together_ || each->first == party); ++each) {
    if (!aborted_.insert(each->first).second) continue;
    for (Rank rank = 0; rank < each->second.size(); ++rank) relay({each->first, rank, rank, NoteKind::abort});
  }
}

void Round::release_if_all_ready() {
  if (awaited_ > 0) return;
  for (auto& [party, participants] : groups_) {
    for (Rank rank = 0; rank < participants.size(); ++rank) {
      if (participants[rank].has_ended || !std::exchange(participants[rank].is_ready, false)) continue;
      ++awaited_;
      relay({party, rank, rank, NoteKind::go});
    }
  }
}

}  // namespace starctl
