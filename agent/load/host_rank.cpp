#include "agent/load/host_rank.h"

#include <algorithm>
#include <map>
#include <thread>

#include "core/random.h"

namespace starctl::agent {

HostRank::HostRank(const RankSetup& setup, const std::vector<CollectiveSpec>& specs,
                   const std::vector<CollectivePlan>& more, Party& party)
    : setup_(setup), party_(party), rails_(setup.rails.size()) {
  const Seat& seat = party.seat;
  plans_.reserve(specs.size());
  for (const CollectiveSpec& spec : specs)
    plans_.push_back(plan_collective(spec.collective, spec.algorithm, seat.rank, seat.size,
                                     floats_for(spec.bytes / rails(), seat.size)));
  auto all = more;
  all.insert(all.end(), plans_.begin(), plans_.end());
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
  });
  connect(peers);
}

void HostRank::connect(const std::set<Rank>& peers) {
  const Seat& seat = party_.seat;
  const std::string secret = seat.rank == 0 ? random_bytes(kTokenBytes) : party_.hear(0, NoteKind::done).bytes;
  for (Rank peer = 1; seat.rank == 0 && peer < seat.size; ++peer)
    party_.tell(peer, {.kind = NoteKind::done, .bytes = secret});
  for (const Rank peer : peers) {
    Note note;
    for (const auto& rail : rails_) note.rails.push_back(rail->wires().address_for(peer));
    party_.tell(peer, std::move(note));
  }
  std::vector<std::map<Rank, RailAddress>> addresses(rails());
  for (const Rank peer : peers) {
    const Note note = party_.hear(peer, NoteKind::address);
    for (std::size_t rail = 0; rail < rails(); ++rail) addresses[rail][peer] = note.rails.at(rail);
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
