#include "agent/verbs/datagram_port.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/os/random.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr std::uint32_t kDatagramDepth = 2048;
constexpr std::uint32_t kDatagramsInFlight = 64;
constexpr std::uint32_t kGrhBytes = 40;
constexpr std::uint32_t kProbeHeadBytes = 32;
constexpr std::uint32_t kLargestDatagram = 4096;
// Only a probe's header matters. All payloads share one send and one receive buffer, so little memory is locked.
constexpr std::size_t kSendPayloadAt = 0;
constexpr std::size_t kRecvPayloadAt = kLargestDatagram;
constexpr std::size_t kHeadersAt = 2 * kLargestDatagram;
constexpr std::uint32_t kSlotSize = kGrhBytes + kProbeHeadBytes;
static_assert(kProbeHeadBytes >= kPacketHeaderBytes && kProbeHeadBytes < kSmallProbeBytes - kIpAndUdpBytes);

// Soft-RoCE (rxe) ignores a datagram's flow label. It derives the source port from the queue pair with this hash.
UdpPort software_source_port(std::uint32_t queue_pair) {
  return static_cast<UdpPort>(kFirstRoceSourcePort + ((queue_pair * 0x61C88647U) >> 18U));
}

}  // namespace

DatagramPort::DatagramPort(const RailConfig& rail, std::string token)
    : adapter_(rail),
      token_(std::move(token)),
      memory_(adapter_, kHeadersAt + kDatagramDepth * kSlotSize, MemoryKind::host),
      channel_(verbs().create_comp_channel(adapter_.domain()->context)) {
  if (!channel_) throw adapter_.verb_error("create a completion channel");
  fcntl(channel_->fd, F_SETFL, O_NONBLOCK);
  memory_.write(kSendPayloadAt, random_bytes(kLargestDatagram));
  receives_ = adapter_.completion_queue(kDatagramDepth, channel_.get());
  add_sender(kDatagramDepth);
  for (std::uint64_t slot = 0; slot < kDatagramDepth; ++slot) post_receive(slot);
  ibv_req_notify_cq(receives_.get(), 0);
}

DatagramPort::Sender& DatagramPort::add_sender(std::uint32_t receive_depth) {
  Sender& sender = senders_.emplace_back();
  sender.headers.emplace(adapter_, kDatagramsInFlight * kProbeHeadBytes, MemoryKind::host);
  sender.completions = adapter_.completion_queue(kDatagramsInFlight);
  ibv_qp_init_attr asked{.send_cq = sender.completions.get(),
                         .recv_cq = receives_.get(),
                         .cap = {kDatagramsInFlight, receive_depth, 2, 2, 0},
                         .qp_type = IBV_QPT_UD,
                         .sq_sig_all = 1};
  sender.pair.reset(verbs().create_qp(adapter_.domain(), &asked));
  if (!sender.pair) throw adapter_.verb_error("create a queue pair");
  ibv_qp_attr state{.qkey = kQueueKey, .pkey_index = adapter_.partition_index(), .port_num = adapter_.rail().port};
  for (const auto& [next, members] :
       {std::pair<ibv_qp_state, int>(IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY),
        {IBV_QPS_RTR, 0},
        {IBV_QPS_RTS, IBV_QP_SQ_PSN}}) {
    state.qp_state = next;
    errno = verbs().modify_qp(sender.pair.get(), &state, IBV_QP_STATE | members);
    if (errno != 0) throw adapter_.verb_error("start a queue pair");
  }
  return sender;
}

RailAddress DatagramPort::address() const {
  RailAddress own = adapter_.address();
  own.queue_pairs = {senders_.front().pair->qp_num};
  return own;
}

// A failed create_ah blocks for a second, in which the host answers no ping, so it is tried only once for each peer.
Owned<ibv_ah> DatagramPort::route_to(const RailAddress& peer, std::uint32_t flow_label) {
  ibv_ah_attr route = adapter_.route_to(peer, flow_label);
  Owned<ibv_ah> handle(unreachable_.contains(peer.gids.front().bytes) ? nullptr
                                                                      : verbs().create_ah(adapter_.domain(), &route));
  if (!handle && adapter_.is_ethernet()) unreachable_.insert(peer.gids.front().bytes);
  return handle;
}

DatagramPort::WireIdentity DatagramPort::open(const FlowSpec& flow) {
  const RailAddress& peer = flow.queue.value();
  Owned<ibv_ah> handle = route_to(peer, flow.source_port - kFirstRoceSourcePort);
  if (!handle) throw path_error(adapter_.rail().name + " has no route to its peer's GID");
  // A flow that is traced again keeps its queue pair, and so its path.
  Sender* sender = flows_.contains(flow.id) ? flows_.at(flow.id).sender : nullptr;
  if (sender == nullptr) sender = adapter_.is_software() ? &add_sender(1) : &senders_.front();
  flows_[flow.id] = {std::move(handle), peer.queue_pairs.at(0), sender};
  const std::uint32_t number = sender->pair->qp_num;
  const GidKind kind = adapter_.is_ethernet() ? adapter_.gids_for(peer).first.kind : GidKind::infiniband;
  if (kind != (flow.destination.is_ipv6() ? GidKind::ipv6 : GidKind::ipv4)) return {0, number};
  if (adapter_.is_software()) return {software_source_port(number), number};
  // Among hardware NICs, only mlx5 is known to derive the UDP source port from the flow label.
  std::error_code ignored;
  const bool is_mlx5 =
      std::filesystem::read_symlink(adapter_.sysfs() + "/device/driver", ignored).filename() == "mlx5_core";
  return {is_mlx5 ? flow.source_port : UdpPort{0}, number};
}

bool DatagramPort::send(const FlowSpec& flow, ProbePacket packet, std::size_t bytes) {
  if (!flows_.contains(flow.id)) open(flow);
  if (packet.kind == PacketKind::ping) packet.sequence = senders_.front().pair->qp_num;
  return post(flows_.at(flow.id), packet, bytes);
}

bool DatagramPort::post(const Flow& flow, const ProbePacket& packet, std::size_t bytes) {
  Sender& sender = *flow.sender;
  for (ibv_wc done{}; ibv_poll_cq(sender.completions.get(), 1, &done) > 0; ++sender.completed) {
    if (done.status != IBV_WC_SUCCESS)
      throw local_error(fmt::format("{} cannot send: {}", adapter_.rail().name, verbs().wc_status_str(done.status)));
  }
  if (sender.posted - sender.completed == kDatagramsInFlight) return false;
  const std::size_t head = sender.posted % kDatagramsInFlight * kProbeHeadBytes;
  write_packet({sender.headers->in_host() + head, kProbeHeadBytes}, token_, packet);
  std::array<ibv_sge, 2> pieces = {
      {{sender.headers->address() + head, kProbeHeadBytes, sender.headers->keys().lkey},
       {memory_.address() + kSendPayloadAt,
        std::min(static_cast<std::uint32_t>(bytes), adapter_.mtu()) - kProbeHeadBytes, memory_.keys().lkey}}};
  ibv_send_wr request{.sg_list = pieces.data(), .num_sge = 2, .opcode = IBV_WR_SEND};
  request.wr.ud = {flow.route.get(), flow.queue_pair, kQueueKey};
  ibv_send_wr* refused = nullptr;
  errno = ibv_post_send(sender.pair.get(), &request, &refused);
  if (errno != 0) throw adapter_.verb_error("send");
  ++sender.posted;
  return true;
}

void DatagramPort::post_receive(std::uint64_t slot) {
  std::array<ibv_sge, 2> pieces = {{{memory_.address() + kHeadersAt + slot * kSlotSize, kSlotSize, memory_.keys().lkey},
                                    {memory_.address() + kRecvPayloadAt, kLargestDatagram, memory_.keys().lkey}}};
  ibv_recv_wr request{slot, nullptr, pieces.data(), 2};
  ibv_recv_wr* refused = nullptr;
  if (ibv_post_recv(senders_.front().pair.get(), &request, &refused) != 0) ++overruns_;
}

std::vector<DatagramPort::Arrival> DatagramPort::drain() {
  ibv_cq* signalled = nullptr;
  for (void* unused = nullptr; verbs().get_cq_event(channel_.get(), &signalled, &unused) == 0;)
    verbs().ack_cq_events(signalled, 1);
  ibv_req_notify_cq(receives_.get(), 0);
  std::vector<ibv_wc> completions;
  for (ibv_wc each{}; ibv_poll_cq(receives_.get(), 1, &each) > 0;) completions.push_back(each);
  // The NIC silently drops a datagram if no buffer is posted, so a nearly full queue counts as an overrun.
  if (completions.size() > kDatagramDepth * 3 / 4) ++overruns_;
  const auto now = Clock::now();
  std::vector<Arrival> arrivals;
  for (const ibv_wc& each : completions) {
    if (each.status != IBV_WC_SUCCESS) {
      ++overruns_;
      continue;
    }
    const char* head = memory_.in_host() + kHeadersAt + each.wr_id * kSlotSize + kGrhBytes;
    const auto packet = each.byte_len >= kSlotSize ? read_packet({head, kProbeHeadBytes}, token_) : std::nullopt;
    if (packet && packet->kind == PacketKind::ping) answer(each, *packet);
    if (packet && packet->kind != PacketKind::ping) arrivals.push_back({*packet, now + Nanos(arrivals.size())});
    post_receive(each.wr_id);
  }
  return arrivals;
}

// A ping's `sequence` is the queue pair to answer. For RoCEv2 over IPv4, the IP header is at the end of the GRH.
void DatagramPort::answer(const ibv_wc& ping, const ProbePacket& packet) {
  const std::string_view header(memory_.in_host() + kHeadersAt + ping.wr_id * kSlotSize, kGrhBytes);
  OfferedGid gid = adapter_.address().gids.front();
  if (gid.kind == GidKind::ipv4) {
    gid.bytes.replace(12, 4, header.substr(32, 4));  // the IPv4 source address
  } else if ((ping.wc_flags & IBV_WC_GRH) != 0) {
    gid.bytes = header.substr(8, 16);  // the source GID
  }
  Flow& back = return_routes_[fmt::format("{} {} {}", ping.slid, packet.burst, gid.bytes)];
  const RailAddress sender{.gids = {gid}, .lid = adapter_.is_ethernet() ? std::uint16_t{0} : ping.slid};
  if (!back.route) back = {route_to(sender, 1 + packet.burst % (kFlowLabels - 1)), packet.sequence, &senders_.front()};
  try {
    if (back.route) post(back, {PacketKind::pong, 0, packet.burst, 0}, kSmallProbeBytes - kIpAndUdpBytes);
  } catch (const AgentException& /*failure*/) {
    ++overruns_;  // this port's counts are then not used as evidence against a cable
  }
}

}  // namespace starctl::agent
