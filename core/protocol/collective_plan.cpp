#include "core/protocol/collective_plan.h"

#include <algorithm>
#include <bit>

// A collective is planned as data: for one rank, a list of steps that each send one piece to a peer and receive one
// piece, optionally adding it to local values. The agent runs the list over any transport, and tests run it in memory.
// The buffer is cut into one equal share for each of the N ranks.
// - Ring: N-1 reduce-scatter steps pass partial sums to the next rank, then N-1 all-gather steps pass the finished
//   shares on. A step forwards data while it still arrives, as NCCL's ring does. Best for large sizes.
// - Halving-doubling: partners at distance N/2, N/4, ... exchange and sum half of what is left, then gather in the
//   reverse order. It moves the same bytes in about 2 log N steps. Best for small sizes.
// - All-to-all: in step k each rank sends to the rank k ahead and receives from the rank k behind, so there is no
//   incast. The rail-aware form first regroups data inside the host, like NCCL's PXN, so nothing crosses rails.

namespace starctl {
namespace {

class Planner {
 public:
  Planner(Collective collective, Rank rank, Rank ranks, std::size_t count)
      : plan_{collective, count},
        rank_(rank),
        ranks_(ranks),
        share_(count / ranks),
        output_(count),
        scatters_(collective != Collective::all_gather),
        gathers_(collective != Collective::reduce_scatter) {
    if (ranks == 1 || !scatters_ || collective == Collective::all_to_all)
      plan_.copy = {rank * share_, output_ + rank * share_, share_};
  }

  CollectivePlan shift() {
    plan_.copy.count = ranks_ == 1 ? plan_.count : 0;
    if (ranks_ > 1) plan_.steps.push_back({{ahead(1), 0, plan_.count}, {behind(1), output_, plan_.count}});
    return plan_;
  }

  CollectivePlan pairwise() {
    for (Rank by = 1; by < ranks_; ++by)
      plan_.steps.push_back(
          {{ahead(by), ahead(by) * share_, share_}, {behind(by), output_ + behind(by) * share_, share_}});
    return plan_;
  }

  CollectivePlan ring() {
    for (Rank step = 1; scatters_ && step < ranks_; ++step) {
      const std::size_t arriving = behind(step + 1) * share_;
      plan_.steps.push_back({{ahead(1), (step == 1 ? 0 : output_) + behind(step) * share_, share_},
                             {behind(1), output_ + arriving, share_},
                             Reduction{arriving, output_ + arriving},
                             step > 1});
    }
    for (Rank step = 0; gathers_ && step + 1 < ranks_; ++step) {
      plan_.steps.push_back({{ahead(1), output_ + behind(step) * share_, share_},
                             {behind(1), output_ + behind(step + 1) * share_, share_},
                             {},
                             !plan_.steps.empty()});
    }
    return plan_;
  }

  // If the number of ranks is not a power of two, each extra rank hands its data to a neighbour, which acts for both.
  CollectivePlan halving_doubling() {
    const Rank members = std::bit_floor(ranks_);
    extra_ranks_ = ranks_ - members;
    const bool is_paired = rank_ < 2 * extra_ranks_;
    const Rank second = rank_ | 1U;
    const Piece handed =
        scatters_ ? Piece{rank_ ^ 1U, 0, plan_.count} : Piece{rank_ ^ 1U, output_ + second * share_, share_};
    const Piece returned =
        gathers_ ? Piece{rank_ ^ 1U, output_, plan_.count} : Piece{rank_ ^ 1U, output_ + second * share_, share_};
    if (is_paired && rank_ == second) {
      plan_.steps = {{.send = handed}, {.receive = returned}};
      return plan_;
    }
    if (is_paired && scatters_) add_sum({}, handed);
    if (is_paired && !scatters_) plan_.steps.push_back({.receive = handed});
    const Rank member = is_paired ? rank_ / 2 : rank_ - extra_ranks_;
    if (scatters_) halve(member, members);
    for (Rank span = scatters_ ? 2 : 1; gathers_ && span < members; span *= 2) {
      const Rank partner = first_rank_of(member ^ span);
      plan_.steps.push_back({block(member, span, partner, output_), block(member ^ span, span, partner, output_)});
    }
    if (is_paired) plan_.steps.push_back({.send = returned});
    return plan_;
  }

 private:
  Rank ahead(Rank by) const { return (rank_ + by) % ranks_; }
  Rank behind(Rank by) const { return (rank_ + ranks_ - by) % ranks_; }
  Rank first_rank_of(Rank member) const { return member + std::min(member, extra_ranks_); }

  // Returns the shares of the aligned block of `span` members that contains `member`. The members are the ranks that
  // exchange data, numbered from 0. The extra ranks are not members.
  Piece block(Rank member, Rank span, Rank peer, std::size_t base = 0) const {
    const Rank first = member / span * span;
    return {peer, base + first_rank_of(first) * share_, (first_rank_of(first + span) - first_rank_of(first)) * share_};
  }

  // An all-reduce exchanges its last two blocks whole. That moves the same bytes as halving and doubling, one step
  // sooner.
  void halve(Rank member, Rank members) {
    for (Rank span = members / 2; span > 0; span /= 2) {
      const Rank partner = first_rank_of(member ^ span);
      if (span > 1 || !gathers_) {
        add_sum(block(member ^ span, span, partner), block(member, span, partner));
        continue;
      }
      add_sum(block(member, 2, partner), block(member, 2, partner));
      plan_.steps.back().overwrites_sent = plan_.steps.size() > 1;
    }
  }

  // The partial sums are in the input before the first step, and in the output after it.
  void add_sum(Piece sent, Piece kept) {
    const std::size_t sums = plan_.steps.empty() ? 0 : output_;
    sent.at += sums;
    plan_.steps.push_back(
        {sent, {kept.peer, sums + output_ + kept.at, kept.count}, Reduction{sums + kept.at, output_ + kept.at}});
  }

  CollectivePlan plan_;
  Rank rank_;
  Rank ranks_;
  std::size_t share_;     // floats for each rank
  std::size_t output_;    // where the output starts in the buffer
  bool scatters_;         // the collective has a reduce-scatter phase
  bool gathers_;          // the collective has an all-gather phase
  Rank extra_ranks_ = 0;  // the ranks beyond the largest power of two
};

}  // namespace

std::size_t floats_for(std::uint64_t bytes, Rank ranks) {
  return std::max<std::size_t>(bytes / sizeof(float) / ranks, 1) * ranks;
}

CollectivePlan plan_collective(Collective collective, Algorithm algorithm, Rank rank, Rank ranks, std::size_t count) {
  Planner planner(collective, rank, ranks, count);
  if (collective == Collective::send_receive) return planner.shift();
  if (collective == Collective::all_to_all) return planner.pairwise();
  return algorithm == Algorithm::halving_doubling ? planner.halving_doubling() : planner.ring();
}

CollectivePlan plan_all_to_all(Algorithm algorithm, Rank host, Rank hosts, Rank rail, Rank rails, std::size_t count) {
  CollectivePlan plan{.collective = Collective::all_to_all, .count = count, .rails = rails};
  const std::size_t share = count / hosts / rails;
  const std::size_t output = count;
  const std::size_t scratch = 2 * count;
  const auto place = [&](Rank of_host, Rank of_rail) { return (std::size_t{of_host} * rails + of_rail) * share; };
  for (Rank by = 0; by < hosts; ++by) {
    const Rank to = (host + by) % hosts;
    const Rank from = (host + hosts - by) % hosts;
    for (Rank k = 0; k < rails; ++k) {
      const Rank back = (rails - k) % rails;
      if (by == 0 || algorithm == Algorithm::rail_aware) {
        plan.exchange.push_back({k, {place(to, rail), (by == 0 ? output : scratch) + place(to, k), share}});
      } else {
        plan.steps.push_back({{k * hosts + to, place(to, (rail + k) % rails), share},
                              {back * hosts + from, output + place(from, (rail + back) % rails), share}});
      }
    }
    if (by > 0 && algorithm == Algorithm::rail_aware)
      plan.steps.push_back(
          {{to, scratch + place(to, 0), rails * share}, {from, output + place(from, 0), rails * share}});
  }
  return plan;
}

double bus_factor(Collective collective, Rank ranks) {
  if (collective == Collective::send_receive) return 1;
  return (collective == Collective::all_reduce ? 2.0 : 1.0) * (ranks - 1) / ranks;
}

}  // namespace starctl
