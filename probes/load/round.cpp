#include "probes/load/round.h"

#include <utility>

namespace starctl {

std::vector<Seat> Round::add_party(const std::vector<DeviceId>& hosts) {
  const PartyId party = fleet_.new_party();
  std::vector<Seat> seats;
  for (const DeviceId host : hosts) {
    seats.push_back(
        {party, static_cast<Rank>(seats.size()), static_cast<Rank>(hosts.size()), fleet_.pool().options().timeout});
    parties_[party].push_back({host});
  }
  awaited_ += hosts.size();
  return seats;
}

void Round::ask(const Seat& seat, Message request, Millis time, std::function<void(Message)> on_reply) {
  constexpr int kStepsThatCanStall = 5;
  Player& player = parties_.at(seat.party).at(seat.rank);
  player = {player.host, std::move(request), time + kStepsThatCanStall * seat.patience, std::move(on_reply)};
}

bool Round::run(const std::string& what) {
  for (auto& [id, players] : parties_) {
    for (Rank rank = 0; rank < players.size(); ++rank) {
      Player& player = players[rank];
      fleet_.ask(
          player.host, std::move(*player.request), player.time,
          [this, party = id, rank](Message reply) { hear(party, rank, std::move(reply)); },
          [this, party = id, rank] { end(party, rank); });
    }
  }
  return fleet_.wait(what);
}

void Round::pass_on(Note note) {
  const auto& players = parties_.at(note.party);
  if (note.to >= players.size() || players[note.to].has_ended) return;
  const DeviceId host = players[note.to].host;
  fleet_.ask(host, std::move(note), {}, [](const Message& /*reply*/) {});
}

// An agent speaks only for its own seat.
void Round::hear(PartyId party, Rank rank, Message reply) {
  Player& player = parties_.at(party)[rank];
  auto* note = std::get_if<Note>(&reply);
  if (note == nullptr) return player.on_reply(std::move(reply));
  note->party = party;
  note->from = rank;
  if (note->kind == NoteKind::abort) return abort(party);
  if (note->kind != NoteKind::ready) return pass_on(std::move(*note));
  if (!std::exchange(player.is_ready, true)) --awaited_;
  release_if_all_ready();
}

void Round::end(PartyId party, Rank rank) {
  Player& player = parties_.at(party)[rank];
  player.has_ended = true;
  if (!player.is_ready) --awaited_;
  if (fleet_.has_lost(player.host)) abort(party);
  release_if_all_ready();
}

void Round::abort(PartyId party) {
  for (auto each = stand_together_ ? parties_.begin() : parties_.find(party);
       each != parties_.end() && (stand_together_ || each->first == party); ++each) {
    if (!aborted_.insert(each->first).second) continue;
    for (Rank rank = 0; rank < each->second.size(); ++rank) pass_on({each->first, rank, rank, NoteKind::abort});
  }
}

void Round::release_if_all_ready() {
  if (awaited_ > 0) return;
  for (auto& [party, players] : parties_) {
    for (Rank rank = 0; rank < players.size(); ++rank) {
      if (players[rank].has_ended || !std::exchange(players[rank].is_ready, false)) continue;
      ++awaited_;
      pass_on({party, rank, rank, NoteKind::go});
    }
  }
}

}  // namespace starctl
