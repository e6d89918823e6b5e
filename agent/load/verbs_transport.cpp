#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <set>
#include <span>

#include "agent/load/rail_transport.h"
#include "agent/verbs/connection.h"
#include "agent/verbs/memory.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr std::uint32_t kSlots = 8;  // receive buffers for each peer
constexpr std::uint32_t kSlotBytes = 128 << 10;
constexpr std::uint32_t kSendQueueDepth = 64;
constexpr std::size_t kCreditBytes = 128;  // the peer's credit count, and ours in the next cache line

// RC sends go straight from the caller's memory into receive slots that the peer has posted. The peer returns credits
// by RDMA write, so no send gets an RNR NAK. That would cost a timeout, and raise counters that the checks watch.
class VerbsTransport : public RailTransport {
 public:
  VerbsTransport(const RankSetup& setup, std::size_t rail, const std::set<Rank>& peers, std::span<char> memory,
                 const Group& group)
      : adapter_(setup.rails.at(rail)),
        group_(group),
        backoff_(group, adapter_.is_software()),
        sources_(register_memory(adapter_, memory)),
        slots_(adapter_, (peers.size() + 1) * kPeerBytes, MemoryKind::host),
        completions_(adapter_.completion_queue(static_cast<int>((peers.size() + 1) * (kSendQueueDepth + kSlots)))),
        links_(group.size() * setup.rails.size()) {
    std::size_t at = 0;  // where the next peer's credits and slots start in `slots_`
    for (const Rank peer : peers) {
      links_[peer] = std::make_unique<Link>(
          Link{{adapter_, {completions_.get(), completions_.get(), kSendQueueDepth, kSlots, 0, true}}, peer, at});
      for (std::uint32_t slot = 0; slot < kSlots; ++slot) post_slot(*links_[peer], slot);
      at += kPeerBytes;
    }
    for (const PinnedFlow& flow : setup.pinned) {
      if (flow.rail == rail && flow.from == group.rank() && peers.contains(flow.to))
        links_[flow.to]->flow_label = flow.source_port - kFirstRoceSourcePort;
    }
  }

  RailAddress address_for(Rank peer) const override {
    RailAddress own = adapter_.address();
    own.queue_pairs = {links_[peer]->connection.number()};
    own.memory = slots_.address() + links_[peer]->at;
    own.key = slots_.keys().rkey;
    return own;
  }

  void connect(const std::map<Rank, RailAddress>& peers, const std::string& /*secret*/) override {
    for (const auto& [peer, address] : peers) links_[peer]->connection.connect(address, 0, links_[peer]->flow_label);
  }

  std::size_t write(Rank peer, std::span<const char> bytes) override {
    Link& link = *links_[peer];
    const std::uint64_t emptied = *reinterpret_cast<const volatile std::uint64_t*>(slots_.in_host() + link.at);
    if (link.sent - emptied >= kSlots || link.in_flight >= kSendQueueDepth / 2) return 0;
    ibv_sge piece{reinterpret_cast<std::uintptr_t>(bytes.data()),
                  static_cast<std::uint32_t>(std::min<std::size_t>(bytes.size(), kSlotBytes)), sources_->lkey};
    post(link, {.sg_list = &piece, .num_sge = 1, .opcode = IBV_WR_SEND});
    ++link.sent;
    return piece.length;
  }

  std::size_t read(Rank peer, std::span<char> bytes, bool /*may_wait*/) override {
    Link& link = *links_[peer];
    if (link.emptied == link.filled) poll();
    if (link.emptied == link.filled) return 0;
    const std::uint32_t slot = link.emptied % kSlots;
    const std::size_t size = std::min<std::size_t>(bytes.size(), link.lengths.at(slot) - link.taken);
    if (!discards) std::memcpy(bytes.data(), slots_.in_host() + slot_at(link, slot) + link.taken, size);
    link.taken += size;
    if (link.taken < link.lengths.at(slot)) return size;
    link.taken = 0;
    post_slot(link, slot);
    if (++link.emptied % (kSlots / 2) == 0) give_credit(link);
    return size;
  }

  bool is_drained() override {
    poll();
    return in_flight_ == 0;
  }

  void wait(std::optional<Rank> writing, std::optional<Rank> reading) override {
    if (poll() || backoff_.idle()) return;
    const auto peer = reading ? reading : writing;
    throw path_error(fmt::format("{} waited {} for {}", adapter_.rail().name, to_string(group_.timeout()),
                                 peer ? links_[*peer]->connection.peer().name : "its own sends"),
                     "Test the ports with `starctl probe rdma`.");
  }

 private:
  static constexpr std::size_t kPeerBytes = kCreditBytes + std::size_t{kSlots} * kSlotBytes;

  struct Link {
    Connection connection;
    Rank peer = 0;
    std::size_t at = 0;
    std::uint64_t sent = 0;
    std::uint32_t in_flight = 0;
    std::uint64_t filled = 0;   // slots that have received a message, in total
    std::uint64_t emptied = 0;  // slots that were read and posted again, in total
    std::size_t taken = 0;      // bytes already read from the oldest filled slot
    std::array<std::uint32_t, kSlots> lengths{};
    std::uint32_t flow_label = 0;
  };

  static std::size_t slot_at(const Link& link, std::size_t slot) { return link.at + kCreditBytes + slot * kSlotBytes; }

  void post_slot(const Link& link, std::uint32_t slot) const {
    ibv_sge piece{slots_.address() + slot_at(link, slot), kSlotBytes, slots_.keys().lkey};
    ibv_recv_wr request{link.peer, nullptr, &piece, 1};
    link.connection.post(request);
  }

  void post(Link& link, ibv_send_wr request) {
    request.wr_id = link.peer;
    request.send_flags = IBV_SEND_SIGNALED;
    link.connection.post(request);
    ++link.in_flight;
    ++in_flight_;
  }

  void give_credit(Link& link) {
    while (link.in_flight == kSendQueueDepth) wait(link.peer, std::nullopt);
    const std::size_t own = link.at + kCreditBytes / 2;
    *reinterpret_cast<volatile std::uint64_t*>(slots_.in_host() + own) = link.emptied;
    ibv_sge piece{slots_.address() + own, sizeof link.emptied, slots_.keys().lkey};
    ibv_send_wr request{.sg_list = &piece, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE};
    request.wr.rdma = {link.connection.peer().memory, link.connection.peer().key};
    post(link, request);
  }

  bool poll() {
    const int count = std::max(ibv_poll_cq(completions_.get(), static_cast<int>(polled_.size()), polled_.data()), 0);
    for (const ibv_wc& each : std::span(polled_).first(count)) {
      Link& link = *links_[each.wr_id];
      if (each.status != IBV_WC_SUCCESS) throw link.connection.explain(each.status, false);
      if (each.opcode == IBV_WC_RECV) {
        link.lengths.at(link.filled++ % kSlots) = each.byte_len;
      } else {
        --link.in_flight;
        --in_flight_;
      }
    }
    if (count > 0) backoff_.progressed();
    return count > 0;
  }

  Adapter adapter_;
  const Group& group_;
  PollBackoff backoff_;
  Owned<ibv_mr> sources_;
  RdmaMemory slots_;
  Owned<ibv_cq> completions_;
  std::vector<std::unique_ptr<Link>> links_;  // by rank
  std::array<ibv_wc, 16> polled_{};
  std::size_t in_flight_ = 0;
};

}  // namespace

std::unique_ptr<RailTransport> make_verbs_transport(const RankSetup& setup, std::size_t rail,
                                                    const std::set<Rank>& peers, std::span<char> memory,
                                                    const Group& group) {
  return std::make_unique<VerbsTransport>(setup, rail, peers, memory, group);
}

}  // namespace starctl::agent
