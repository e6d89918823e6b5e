#include "agent/load/host_rank.h"

#include <algorithm>
#include <map>
#include <thread>

#include "core/os/random.h"

namespace starctl::agent {

HostRank::HostRank(const RankSetup& setup, const std::vector<CollectiveSpec>& specs,
                   const std::vector<CollectivePlan>& more, Party& party)
    : setup_(setup), party_(party), rails_(setup.rails.size()) {
  const Seat& seat = party.seat;
  const auto count = static_cast<Rank>(rails());
  plans_.resize(count);
  for (Rank rail = 0; rail < count; ++rail) {
    for (const auto& [collective, algorithm, bytes] : specs)
      plans_[rail].push_back(
          has_a_rank_on_each_rail(algorithm)
              ? plan_all_to_all(algorithm, seat.rank, seat.size, rail, count,
                                floats_for(bytes / count, seat.size * count))
              : plan_collective(collective, algorithm, seat.rank, seat.size, floats_for(bytes / count, seat.size)));
  }
  // Peers are numbered alike on every rail.
  auto all = more;
  all.insert(all.end(), plans_.front().begin(), plans_.front().end());
  all.push_back(RailRank::vote_plan(seat, 1));
  std::set<Rank> peers;
  std::size_t most_floats = 0;
  for (const CollectivePlan& plan : all) {
    most_floats = std::max(most_floats, plan.count);
    for (const Step& step : plan.steps) {
      if (step.send.count > 0) peers.insert(step.send.peer);
      if (step.receive.count > 0) peers.insert(step.receive.peer);
    }
  }
  in_threads([&](std::size_t rail) {
    rails_[rail] = std::make_unique<RailRank>(setup, rail, peers, most_floats, more.size() + 2, party);
    rails_[rail]->know_rails(rails_);
  });
  connect(peers);
}

void HostRank::connect(const std::set<Rank>& peers) {
  const Seat& seat = party_.seat;
  const std::string secret = seat.rank == 0 ? random_bytes(kTokenBytes) : party_.hear(0, NoteKind::done).bytes;
  for (Rank peer = 1; seat.rank == 0 && peer < seat.size; ++peer)
    party_.tell(peer, {.kind = NoteKind::done, .bytes = secret});
  // A host's note holds every rail's address for its peer on the same rail, then for that one rail further on, and so
  // on.
  std::map<Rank, Note> notes;
  for (const Rank peer : peers) {
    for (const auto& rail : rails_) notes[peer % seat.size].rails.push_back(rail->wires().address_for(peer));
  }
  for (const auto& [host, note] : notes) party_.tell(host, note);
  for (auto& [host, note] : notes) note = party_.hear(host, NoteKind::address);
  std::vector<std::map<Rank, RailAddress>> addresses(rails());
  for (const Rank peer : peers) {
    const std::size_t further = peer / seat.size;
    for (std::size_t rail = 0; rail < rails(); ++rail)
      addresses[rail][peer] =
          notes.at(peer % seat.size).rails.at((rails() - further) % rails() * rails() + (rail + further) % rails());
  }
  on_every_rail([&](std::size_t rail, RailRank& rank) { rank.wires().connect(addresses[rail], secret); });
  party_.meet();
}

void HostRank::on_every_rail(const std::function<void(std::size_t, RailRank&)>& work) {
  in_threads([&](std::size_t rail) { work(rail, *rails_[rail]); });
}

std::vector<Detour> HostRank::detours() {
  std::vector<Detour> all;
  for (const auto& rail : rails_) {
    const auto own = rail->wires().detours();
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

void HostRank::in_threads(const std::function<void(std::size_t)>& work) {
  std::vector<std::optional<Trouble>> troubles(rails());
  {
    std::vector<std::jthread> threads;
    for (std::size_t rail = 0; rail < rails(); ++rail) {
      threads.emplace_back([&, rail] {
        const RailUse& use = setup_.rails[rail];
        bind_near(use.device.empty() ? "/sys/class/net/" + use.interface : "/sys/class/infiniband/" + use.device);
        troubles[rail] = party_.attempt([&] { work(rail); });
      });
    }
  }
  std::optional<Trouble> first;
  for (const auto& trouble : troubles) {
    if (trouble && (!first || first->kind == TroubleKind::abandoned)) first = trouble;
  }

  if (first) throw Troubled(*first);
}

}  // namespace starctl::agent
