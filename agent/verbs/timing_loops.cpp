#include "agent/verbs/timing_loops.h"

#include <algorithm>
#include <array>
#include <utility>

namespace starctl::agent {
namespace {

constexpr std::uint32_t kLargestModerated = 8192;
constexpr std::uint32_t kMostSamples = 1'000'000;
constexpr std::uint64_t kSignalEvery = 16;

// Keeps the queues full with chains that are built once, of which only the last request completes.
class Pump {
 public:
  explicit Pump(TransferEnd& end) : end_(end), lanes_(end.spec().queue_pairs) {}

  std::uint64_t total() const { return total_; }

  void set_depth(std::uint32_t depth) {
    batch_ = std::max(depth / (end_.spec().bytes > kLargestModerated ? 16 : 4), 1U);
    most_chains_ = depth / batch_;
    for (std::size_t place = 0; place < lanes_.size(); ++place) {
      Lane& lane = lanes_[place];
      for (std::size_t i = 0; i < batch_; ++i) {
        end_.describe(place, i, lane.requests.at(i), lane.pieces.at(i));
        if (i > 0) lane.requests.at(i - 1).next = &lane.requests.at(i);
      }
      lane.requests.at(batch_ - 1).send_flags |= IBV_SEND_SIGNALED;
    }
  }

  // Every lane gets at least one chain. Returns how many messages were completed.
  std::uint64_t run(Clock::time_point until, std::uint64_t most) {
    const std::uint64_t before = total_;
    const std::uint64_t last = before + most;
    std::uint64_t posted = before;
    for (std::uint32_t turn = 0; turn < most_chains_ && (turn == 0 || posted < last); ++turn) {
      for (std::size_t lane = 0; lane < lanes_.size(); ++lane) posted += post(lane);
    }
    const bool receives = end_.spec().operation == RdmaOperation::send && end_.is_target();
    for (Idler idler(end_.party(), !receives); total_ < posted;) {
      if (receives && end_.poll_receives() > 0) idler.progressed();
      const auto done = end_.poll_sends();
      if (done.empty()) {
        end_.idle(idler);
        continue;
      }
      idler.progressed();
      total_ += done.size() * batch_;
      if (Clock::now() >= until || end_.party().is_over()) continue;
      for (const ibv_wc& each : done) posted += posted < last ? post(each.wr_id) : 0;
    }
    return total_ - before;
  }

 private:
  struct Lane {
    std::array<ibv_send_wr, TransferEnd::kSendDepth / 4> requests{};
    std::array<ibv_sge, TransferEnd::kSendDepth / 4> pieces{};
    std::uint64_t swaps = 0;
  };

  std::uint32_t post(std::size_t place) {
    Lane& lane = lanes_[place];
    for (std::size_t i = 0; end_.spec().operation == RdmaOperation::compare_swap && i < batch_; ++i) {
      lane.requests[i].wr.atomic.compare_add = lane.swaps;
      lane.requests[i].wr.atomic.swap = ++lane.swaps;
    }
    end_.connection(place).post(lane.requests.front());
    return batch_;
  }

  TransferEnd& end_;
  std::vector<Lane> lanes_;
  std::uint32_t batch_ = 1;
  std::uint32_t most_chains_ = 1;
  std::uint64_t total_ = 0;
};

// One message at a time. A write or a send is answered by the peer's own; the others by their completion.
class PingPong {
 public:
  explicit PingPong(TransferEnd& end)
      : end_(end),
        writes_(end.spec().operation == RdmaOperation::write),
        is_echoed_(writes_ || end.spec().operation == RdmaOperation::send) {
    end.describe(0, 0, request_, piece_);
  }

  bool is_echoed() const { return is_echoed_; }
  std::uint64_t sent() const { return sent_; }

  void send() {
    if (writes_) *end_.last_sent_byte() = mark_of(sent_);
    if (end_.spec().operation == RdmaOperation::compare_swap) {
      request_.wr.atomic.compare_add = sent_;
      request_.wr.atomic.swap = sent_ + 1;
    }
    const bool is_signalled = !is_echoed_ || sent_ % kSignalEvery == 0;
    request_.send_flags = (request_.send_flags & IBV_SEND_INLINE) | (is_signalled ? IBV_SEND_SIGNALED : 0);
    end_.connection(0).post(request_);
    ++sent_;
    if (is_echoed_ && sent_ % kSignalEvery == 0) end_.poll_sends();
  }

  // False if the peer is done instead.
  bool receive() {
    Idler idler(end_.party(), false);
    for (std::uint64_t spins = 1; !has_arrived(); ++spins) {
      end_.idle(idler);
      if (!is_echoed_ || spins % 256 != 0) continue;
      end_.poll_sends();
      if (!end_.starts() && end_.party().is_peer_done()) return false;
    }
    ++received_;
    return true;
  }

 private:
  static char mark_of(std::uint64_t number) { return static_cast<char>(1 + number % 127); }

  bool has_arrived() {
    if (writes_) return *end_.last_received_byte() == mark_of(received_);
    return is_echoed_ ? end_.poll_receives() > 0 : !end_.poll_sends().empty();
  }

  TransferEnd& end_;
  bool writes_;
  bool is_echoed_;
  ibv_send_wr request_{};
  ibv_sge piece_{};
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
};

Latencies percentiles_of(std::vector<Nanos>& samples) {
  std::sort(samples.begin(), samples.end());
  const auto at = [&](std::size_t thousandths) { return samples[(samples.size() * thousandths + 999) / 1000 - 1]; };
  return {samples.front(), at(500), at(990), at(999), samples.back()};
}

}  // namespace

// The warm-up doubles the depth while a full queue drains quickly, so that a slow link does not overrun its time.
std::uint64_t time_bandwidth(TransferEnd& end, TransferReport& report) {
  const TransferSpec& spec = end.spec();
  Pump pump(end);
  for (std::uint32_t depth = 2; depth <= TransferEnd::kSendDepth; depth *= 2) {
    pump.set_depth(depth);
    const auto started = Clock::now();
    pump.run(started, depth * spec.queue_pairs);
    if (Clock::now() - started > spec.duration / 8) break;
  }
  const auto started = Clock::now();
  report.messages = pump.run(started + spec.duration, spec.iterations == 0 ? UINT64_MAX / 2 : spec.iterations);
  report.elapsed = Clock::now() - started;
  end.party().throw_if_over();
  return pump.total();
}

std::uint64_t time_latency(TransferEnd& end, TransferReport& report) {
  const TransferSpec& spec = end.spec();
  std::vector<Nanos> samples(spec.iterations == 0 ? kMostSamples : std::min(spec.iterations, kMostSamples));
  PingPong game(end);
  game.send();
  game.receive();
  const auto started = Clock::now();
  auto last = started;
  do {
    game.send();
    game.receive();
    const auto now = Clock::now();
    samples[report.messages++] = (now - std::exchange(last, now)) / (game.is_echoed() ? 2 : 1);
  } while (report.messages < samples.size() && last < started + spec.duration);
  report.elapsed = last - started;
  samples.resize(report.messages);
  report.latency = percentiles_of(samples);
  return game.sent();
}

void serve_peer(TransferEnd& end) {
  if (end.spec().measure == Measure::latency) {
    for (PingPong game(end); game.is_echoed() && game.receive();) game.send();
    return;
  }
  for (Idler idler(end.party(), end.spec().bytes > kLargestModerated);
       end.spec().operation == RdmaOperation::send && !end.party().is_peer_done();) {
    if (end.poll_receives() > 0) idler.progressed();
    end.idle(idler);
  }
}

}  // namespace starctl::agent
