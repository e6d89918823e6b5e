#include "agent/verbs/transfer_end.h"

#include <cstring>
#include <random>

#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::uint32_t kReceiveDepth = 512;
constexpr std::uint32_t kReceiveBatch = 16;
constexpr std::uint32_t kLargestInline = 220;

std::size_t rounded_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

}  // namespace

TransferEnd::TransferEnd(const Adapter& adapter, const TransferSpec& spec, MemoryKind memory, Party& party)
    : adapter_(adapter),
      spec_(spec),
      party_(party),
      is_in_gpu_(memory == MemoryKind::gpu),
      stride_(rounded_up(spec.bytes, kCacheLine)),
      area_(rounded_up(spec.bytes, kControlBytes)),
      memory_(adapter, source_of(spec.queue_pairs), memory) {
  if (is_atomic(spec.operation) && adapter.limits().atomic_cap == IBV_ATOMIC_NONE)
    throw Troubled(TroubleKind::unsupported, adapter.rail().name + " has no atomic operations");
  const std::uint32_t receive_depth = spec.operation == RdmaOperation::send ? kReceiveDepth : 1;
  sends_ = adapter.completion_queue(static_cast<int>(kSendDepth * spec.queue_pairs));
  receives_ = adapter.completion_queue(static_cast<int>(receive_depth * spec.queue_pairs));
  const bool may_inline = !is_in_gpu_ && spec.bytes <= kLargestInline && spec.measure == Measure::latency;
  lanes_.reserve(spec.queue_pairs);
  for (std::size_t lane = 0; lane < spec.queue_pairs; ++lane) {
    lanes_.push_back(
        {{adapter, {sends_.get(), receives_.get(), kSendDepth, receive_depth, may_inline ? spec.bytes : 0}}});
    memory_.write(source_of(lane), payload_of(party.seat.rank, lane));
  }
  if (spec.operation == RdmaOperation::send) post_first_receives();
}

// No byte is zero, so one that was never written shows.
std::string TransferEnd::payload_of(Rank rank, std::size_t lane) const {
  std::minstd_rand noise((static_cast<std::uint32_t>(party_.seat.party) * 2 + rank) * 1024 +
                         static_cast<std::uint32_t>(lane) + 1);
  std::string bytes(rounded_up(spec_.bytes, 4), '\0');
  for (std::size_t at = 0; at < bytes.size(); at += 4) {
    const auto word = static_cast<std::uint32_t>(noise()) | 0x01010101U;
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  bytes.resize(spec_.bytes);
  return bytes;
}

void TransferEnd::post_first_receives() {
  for (std::size_t place = 0; place < lanes_.size(); ++place) {
    Lane& lane = lanes_[place];
    lane.landing = {memory_.address() + landing_of(place), spec_.bytes, memory_.keys().lkey};
    lane.receives.resize(kReceiveBatch, {place, nullptr, &lane.landing, 1});
    for (std::size_t i = 1; i < kReceiveBatch; ++i) lane.receives[i - 1].next = &lane.receives[i];
    for (std::size_t posted = 0; posted < kReceiveDepth; posted += kReceiveBatch)
      lane.connection.post(lane.receives.front());
  }
}

void TransferEnd::connect() {
  RailAddress own = adapter_.address();
  for (const Lane& lane : lanes_) own.queue_pairs.push_back(lane.connection.number());
  own.memory = memory_.address();
  own.key = memory_.keys().rkey;
  const Rank other = 1 - party_.seat.rank;
  party_.tell(other, {.rails = {own}});
  const RailAddress peer = party_.hear(other, NoteKind::address).rails.at(0);
  // Further queue pairs take further labels, and so other paths, as NCCL's do.
  for (std::uint32_t lane = 0; lane < lanes_.size(); ++lane)
    lanes_[lane].connection.connect(peer, lane, spec_.flow_label == 0 ? 0 : spec_.flow_label + lane);
}

void TransferEnd::greet() {
  Idler idler(party_, true);
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
    ibv_sge piece{memory_.address(), 1, memory_.keys().lkey};
    ibv_send_wr request{
        .wr_id = lane, .sg_list = &piece, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE, .send_flags = IBV_SEND_SIGNALED};
    request.wr.rdma = {connection(lane).peer().memory + kCacheLine, connection(lane).peer().key};
    connection(lane).post(request);
    while (poll_sends().empty()) idle(idler);
  }
  has_greeted_ = true;
}

// Small messages take turns over a page, as perftest's do: PCIe is slow to write one cache line again and again.
void TransferEnd::describe(std::size_t lane, std::size_t slot, ibv_send_wr& request, ibv_sge& piece) const {
  constexpr std::array kOpcodes = {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_SEND, IBV_WR_ATOMIC_FETCH_AND_ADD,
                                   IBV_WR_ATOMIC_CMP_AND_SWP};
  const RailAddress& peer = connection(lane).peer();
  const std::size_t landing = landing_of(lane) + slot % (area_ / stride_) * stride_;
  const bool reads = spec_.operation == RdmaOperation::read;
  piece = {memory_.address() + (reads ? landing : source_of(lane)), spec_.bytes, memory_.keys().lkey};
  request = {
      .wr_id = lane, .sg_list = &piece, .num_sge = 1, .opcode = kOpcodes.at(static_cast<std::size_t>(spec_.operation))};
  if (is_atomic(spec_.operation)) {
    request.wr.atomic = {peer.memory + landing_of(lane), 1, 0, peer.key};
    return;
  }
  request.wr.rdma = {peer.memory + (reads ? source_of(lane) : landing), peer.key};
  if (!reads && connection(lane).inlines(spec_.bytes)) request.send_flags = IBV_SEND_INLINE;
}

int TransferEnd::poll_receives() {
  const int count = std::max(ibv_poll_cq(receives_.get(), kPollBatch, completions_.data()), 0);
  for (const ibv_wc& each : std::span(completions_).first(count)) {
    if (each.status != IBV_WC_SUCCESS) {
      poll_sends();  // which has the cause, where a failed send flushed the receives
      fail(each);
    }
    Lane& lane = lanes_[each.wr_id];
    if (++lane.used_receives % kReceiveBatch == 0) lane.connection.post(lane.receives.front());
  }
  return count;
}

bool TransferEnd::has_only_small_passed() const {
  return has_greeted_ && !has_carried_ && spec_.bytes >= std::min(adapter_.mtu(), connection(0).peer().mtu);
}

void TransferEnd::fail(const ibv_wc& completion) const {
  throw connection(completion.wr_id).explain(completion.status, has_only_small_passed());
}

void TransferEnd::stall() const {
  // Over a narrow path rxe reports no error at all.
  if (has_only_small_passed()) throw connection(0).too_narrow("nothing moved for " + to_string(party_.seat.patience));
  throw Troubled(TroubleKind::path,
                 fmt::format("nothing moved between {} and {} for {}", adapter_.rail().name, connection(0).peer().name,
                             to_string(party_.seat.patience)),
                 "Look for a pause storm or heavy loss with `starctl probe links`.");
}

void TransferEnd::verify(std::uint64_t atomics) const {
  const bool reads = spec_.operation == RdmaOperation::read;
  if (!(reads ? starts() : is_target())) return;
  // The last byte of a timed write holds its number.
  const std::size_t compared =
      spec_.bytes - (spec_.operation == RdmaOperation::write && spec_.measure == Measure::latency ? 1 : 0);
  bool is_right = true;
  std::array<std::uint64_t, 2> sums{};  // in either byte order, which devices differ in
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
    const std::string landed = memory_.read(landing_of(lane), compared);
    std::uint64_t word = 0;
    landed.copy(reinterpret_cast<char*>(&word), sizeof word);
    sums = {sums[0] + word, sums[1] + __builtin_bswap64(word)};
    is_right = is_right && payload_of(1 - party_.seat.rank, lane).starts_with(landed);
  }
  if (is_atomic(spec_.operation) ? sums[0] == atomics || sums[1] == atomics : is_right) return;
  throw Troubled(TroubleKind::wrong_data,
                 fmt::format("what {} holds is not what {} sent", adapter_.rail().name, connection(0).peer().name),
                 "Take both hosts out of service, and test their memory, PCIe and NICs.");
}

}  // namespace starctl::agent
