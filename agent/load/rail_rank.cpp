#include "agent/load/rail_rank.h"

#include <algorithm>
#include <cstring>

#include "core/protocol/collective_data.h"

namespace starctl::agent {
namespace {

// Received data is summed and forwarded in pieces that fit in the CPU's cache.
constexpr std::size_t kLargestRead = 256 << 10;
constexpr std::size_t kExchangesAtOnce = 4;
constexpr std::size_t kBlocks = 3;  // input, output and scratch

std::unique_ptr<RailTransport> transport_for(const RankSetup& setup, std::size_t rail, const std::set<Rank>& peers,
                                             std::span<char> memory, const Group& group) {
  const auto& rails = setup.rails;
  if (setup.carrier == DataTransport::verbs) return make_verbs_transport(setup, rail, peers, memory, group);
  if (setup.carrier == DataTransport::steered)
    return make_steered_transport({rails.at(rail), rails[(rail + 1) % rails.size()]}, peers, group);
  return make_tcp_transport(setup, rail, group);
}

}  // namespace

#if defined(__x86_64__)
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
void add_floats(const float* a, const float* b, float* sum, std::size_t count) {
  constexpr std::size_t kWidth = 16;
  using Vector __attribute__((vector_size(kWidth * sizeof(float)), aligned(sizeof(float)), may_alias)) = float;
  std::size_t i = 0;
  for (; i + kWidth <= count; i += kWidth)
    *reinterpret_cast<Vector*>(sum + i) =
        *reinterpret_cast<const Vector*>(a + i) + *reinterpret_cast<const Vector*>(b + i);
  for (; i < count; ++i) sum[i] = a[i] + b[i];
}

RailRank::RailRank(const RankSetup& setup, std::size_t rail, const std::set<Rank>& peers, std::size_t max_floats,
                   std::size_t max_summed, const Group& group)
    : group_(group),
      rail_(static_cast<Rank>(rail)),
      sum_floats_(kBlocks * max_summed * group.size()),
      memory_((sum_floats_ + kBlocks * max_floats) * sizeof(float)),
      sums_(reinterpret_cast<float*>(memory_.bytes().data())),
      data_(sums_ + sum_floats_),
      transport_(transport_for(setup, rail, peers, memory_.bytes(), group)),
      waits_(group.size()) {}

CollectivePlan RailRank::sum_plan(const RankInfo& rank_info, std::size_t count) {
  return plan_collective(Collective::all_reduce, Algorithm::halving_doubling, rank_info.rank, rank_info.size,
                         (count + rank_info.size - 1) / rank_info.size * rank_info.size);
}

void RailRank::prepare(const CollectivePlan& plan) {
  fill_input({data_, plan.count}, rank_in(plan));
  std::fill(data_ + plan.count, data_ + 2 * plan.count, 0.0F);
}

std::uint64_t RailRank::wrong_values(const CollectivePlan& plan) const {
  return count_wrong({data_ + plan.count, plan.count}, plan.collective, rank_in(plan), group_.size() * plan.rails);
}

std::vector<float> RailRank::sum_over_ranks(std::vector<float> values) {
  const CollectivePlan plan = sum_plan(group_.rank_info, values.size());
  std::fill(std::ranges::copy(values, sums_).out, sums_ + plan.count, 0.0F);
  run(plan, sums_);
  values.assign(sums_ + plan.count, sums_ + plan.count + values.size());
  take_waits();
  return values;
}

void RailRank::run(const CollectivePlan& plan, float* block) {
  group_.throw_if_aborted();
  std::memcpy(block + plan.copy.to, block + plan.copy.from, plan.copy.count * sizeof(float));
  for (const auto& [rail, copy] : plan.exchange)
    std::memcpy(block + copy.to, rails_->at(rail)->data_ + copy.from, copy.count * sizeof(float));
  const auto& steps = plan.steps;
  if (plan.collective == Collective::all_to_all) return exchange_with_all(steps, block);
  for (Cursors at; at.sending < steps.size() || at.receiving < steps.size();) {
    const bool has_sent = at.sending < steps.size() && send_some(steps, block, at);
    const bool is_receiving = at.receiving < steps.size();
    if ((is_receiving && receive_some(steps[at.receiving], block, !at.is_write_blocked, at)) || has_sent) continue;
    const bool awaits_bytes = is_receiving && at.received < steps[at.receiving].receive.count * sizeof(float);
    transport_->wait(at.is_write_blocked ? std::optional(steps[at.sending].send.peer) : std::nullopt,
                     awaits_bytes ? std::optional(steps[at.receiving].receive.peer) : std::nullopt);
  }
  while (!transport_->is_drained()) transport_->wait(std::nullopt, std::nullopt);
}

// The steps of an all-to-all are independent, and each has a different peer. A few run at once, so that one connection
// that is slow to start does not leave the port idle.
void RailRank::exchange_with_all(const std::vector<Step>& steps, float* block) {
  std::vector<std::size_t> sent(steps.size());
  std::vector<std::size_t> received(steps.size());
  const auto remaining_bytes = [&](const Piece& piece, std::size_t done) {
    return std::span(reinterpret_cast<char*>(block + piece.at), piece.count * sizeof(float)).subspan(done);
  };
  std::size_t sending = 0;
  std::size_t receiving = 0;
  auto since = Clock::now();
  while (sending < steps.size() || receiving < steps.size()) {
    std::size_t moved = 0;
    for (std::size_t i = sending; i < std::min(sending + kExchangesAtOnce, steps.size()); ++i) {
      const auto bytes = remaining_bytes(steps[i].send, sent[i]);
      const std::size_t written = bytes.empty() ? 0 : transport_->write(steps[i].send.peer, bytes);
      sent[i] += written;
      moved += written;
      if (i == sending && written == bytes.size()) ++sending;
    }
    for (std::size_t i = receiving; i < std::min(receiving + kExchangesAtOnce, steps.size()); ++i) {
      const auto bytes = remaining_bytes(steps[i].receive, received[i]);
      const std::size_t read = bytes.empty() ? 0 : transport_->read(steps[i].receive.peer, bytes, false);
      received[i] += read;
      moved += read;
      if (i != receiving || read < bytes.size()) continue;
      const auto now = Clock::now();
      waits_[steps[receiving++].receive.peer % waits_.size()] += now - std::exchange(since, now);
    }
    if (moved == 0 && std::min(sending, receiving) < steps.size())
      transport_->wait(sending < steps.size() ? std::optional(steps[sending].send.peer) : std::nullopt,
                       receiving < steps.size() ? std::optional(steps[receiving].receive.peer) : std::nullopt);
  }
  while (!transport_->is_drained()) transport_->wait(std::nullopt, std::nullopt);
}

bool RailRank::send_some(const std::vector<Step>& steps, const float* block, Cursors& at) {
  bool moved = false;
  at.is_write_blocked = false;
  for (; at.sending < steps.size(); ++at.sending) {
    const Step& step = steps[at.sending];
    const bool earlier_steps_received = at.receiving >= at.sending;
    std::size_t ready = step.send.count * sizeof(float);
    if (!earlier_steps_received) ready = step.forwards && at.receiving + 1 == at.sending ? at.usable : 0;
    if (at.sent < ready) {
      const std::size_t written = transport_->write(
          step.send.peer, {reinterpret_cast<const char*>(block + step.send.at) + at.sent, ready - at.sent});
      at.sent += written;
      moved = moved || written > 0;
      at.is_write_blocked = at.sent < ready;
    }
    if (!earlier_steps_received || at.is_write_blocked) break;
    at.sent = 0;
    moved = true;
  }
  return moved;
}

bool RailRank::receive_some(const Step& step, float* block, bool may_wait, Cursors& at) {
  const std::size_t whole = step.receive.count * sizeof(float);
  std::size_t read = 0;
  if (at.received < whole)
    read = transport_->read(
        step.receive.peer,
        {reinterpret_cast<char*>(block + step.receive.at) + at.received, std::min(whole - at.received, kLargestRead)},
        may_wait);
  at.received += read;
  if (step.overwrites_sent && (at.sending <= at.receiving || !transport_->is_drained())) return read > 0;
  const std::size_t first = at.usable / sizeof(float);
  const std::size_t count = at.received / sizeof(float) - first;
  if (step.reduction)
    add_floats(block + step.receive.at + first, block + step.reduction->operand + first,
               block + step.reduction->result + first, count);
  at.usable += count * sizeof(float);
  if (at.usable < whole) return read > 0;
  const auto now = Clock::now();
  if (whole > 0) waits_[step.receive.peer % waits_.size()] += now - at.receiving_since;
  at.receiving_since = now;
  ++at.receiving;
  at.received = at.usable = 0;
  return true;
}

}  // namespace starctl::agent
