#include "agent/verbs/connection.h"

#include <sched.h>

#include <algorithm>
#include <bit>
#include <thread>

#include "core/text.h"

namespace starctl::agent {
namespace {

// The ACK timeout of each try is 4.096 us * 2^N. All tries together take 0.5 s (as in perftest) or 4 s.
constexpr std::uint8_t kShortTimeout = 14;
constexpr std::uint8_t kLongTimeout = 17;
constexpr std::uint8_t kMaxRetries = 7;
constexpr std::uint8_t kSoftwareRetries = 6;  // Soft-RoCE (rxe) treats 7 as unlimited
constexpr Micros kSpinBeforeSleep{200};
constexpr Micros kSpinBeforeYield{3000};
constexpr Micros kSleep{100};

ibv_mtu mtu_code(std::uint32_t bytes) { return static_cast<ibv_mtu>(std::countr_zero(bytes) - 7); }

std::optional<std::string> gid_problem(const OfferedGid& gid) {
  if (gid.kind == GidKind::link_local) return fmt::format("GID {} is link-local", gid.index);
  if (gid.kind == GidKind::roce_v1) return fmt::format("GID {} is RoCE v1, which is not routed", gid.index);
  return std::nullopt;
}

}  // namespace

Connection::Connection(const Adapter& adapter, const QueueShape& shape)
    : adapter_(adapter), has_long_timeout_(shape.has_long_timeout) {
  for (const std::uint32_t wanted : {shape.inline_bytes, 0U}) {
    ibv_qp_init_attr asked{.send_cq = shape.sends,
                           .recv_cq = shape.receives,
                           .cap = {shape.send_depth, shape.receive_depth, 1, 1, wanted},
                           .qp_type = IBV_QPT_RC};
    pair_.reset(verbs().create_qp(adapter.domain(), &asked));
    inline_bytes_ = wanted;
    if (pair_) break;
  }
  if (!pair_) throw adapter.verb_error("create a queue pair");
  const bool has_atomics = adapter.limits().atomic_cap != IBV_ATOMIC_NONE;
  ibv_qp_attr state{.qp_state = IBV_QPS_INIT,
                    .qp_access_flags = static_cast<unsigned>(IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
                                                             (has_atomics ? IBV_ACCESS_REMOTE_ATOMIC : 0)),
                    .pkey_index = adapter.partition_index(),
                    .port_num = adapter.rail().port};
  errno = verbs().modify_qp(pair_.get(), &state, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
  if (errno != 0) throw adapter.verb_error("prepare a queue pair");
}

void Connection::connect(const RailAddress& peer, std::size_t index, std::uint32_t flow_label) {
  peer_ = peer;
  ibv_qp_attr state{.qp_state = IBV_QPS_RTR,
                    .path_mtu = mtu_code(std::min(peer.mtu, adapter_.mtu())),
                    .dest_qp_num = peer.queue_pairs.at(index),
                    .ah_attr = adapter_.route_to(peer, flow_label),
                    .max_rd_atomic = static_cast<std::uint8_t>(
                        std::clamp<int>(adapter_.limits().max_qp_init_rd_atom, 1, peer.max_reads)),
                    .max_dest_rd_atomic = adapter_.address().max_reads,
                    .min_rnr_timer = 12,  // 0.64 ms
                    .timeout = adapter_.is_software() || has_long_timeout_ ? kLongTimeout : kShortTimeout,
                    .retry_cnt = adapter_.is_software() ? kSoftwareRetries : kMaxRetries,
                    .rnr_retry = kMaxRetries};
  const int cause = verbs().modify_qp(pair_.get(), &state,
                                      IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                          IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
  if (cause != 0)
    throw unreachable_error(
        fmt::format("{} has no route to {} ({})", adapter_.rail().name, peer.name, errno_text(cause)));
  state.qp_state = IBV_QPS_RTS;
  errno = verbs().modify_qp(
      pair_.get(), &state,
      IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
  if (errno != 0) throw adapter_.verb_error("start a queue pair");
}

void Connection::throw_post_error(int cause) const {
  throw path_error(fmt::format("the connection from {} to {} cannot post a work request: {}", adapter_.rail().name,
                               peer_.name, errno_text(cause)));
}

// One side may use a bad GID only to match the other, so each side's best GID shows which side is misconfigured.
AgentException Connection::unreachable_error(const std::string& symptom) const {
  const OfferedGid own = adapter_.address().gids.front();
  const OfferedGid& other = peer_.gids.front();
  const std::string remedy = "Give the interface a routed address, and use its RoCE v2 GID.";
  if (const auto wrong = gid_problem(other)) return path_error(fmt::format("{}; its {}", symptom, *wrong), remedy);
  if (const auto wrong = gid_problem(own))
    return path_error(fmt::format("{}; {}'s {}", symptom, adapter_.rail().name, *wrong), remedy);
  if (own.kind != other.kind)
    return path_error(fmt::format("{}; its GID {} is {}, and this side's is {}", symptom, other.index,
                                  name_of(other.kind), name_of(own.kind)),
                      remedy);
  return path_error(
      symptom,
      adapter_.is_ethernet()
          ? "Check the routes both ways, and that UDP port 4791 passes; `starctl probe trace` shows where packets end."
          : "Check the subnet manager's routes, and both ports' partitions.");
}

AgentException Connection::mtu_error(const std::string& symptom) const {
  return path_error(fmt::format("{}: small messages from {} reach {}, but packets of {} bytes do not", symptom,
                                adapter_.rail().name, peer_.name, std::min(peer_.mtu, adapter_.mtu())),
                    "A port on the path has too small an MTU. Find it with `starctl probe links`.");
}

AgentException Connection::explain(ibv_wc_status status, bool small_passed) const {
  const std::string& own = adapter_.rail().name;
  switch (status) {
    case IBV_WC_RETRY_EXC_ERR:
      if (!small_passed) return unreachable_error("retry exceeded: nothing came back from " + peer_.name);
      return mtu_error("retry exceeded");
    case IBV_WC_RNR_RETRY_EXC_ERR:
      return path_error(peer_.name + " was never ready to receive", "Check that host's load.");
    case IBV_WC_LOC_PROT_ERR:
    case IBV_WC_LOC_ACCESS_ERR:
      return local_error(own + " was refused access to its own buffer",
                         "Check ACS and the IOMMU, and GPUDirect for GPU memory.");
    case IBV_WC_REM_ACCESS_ERR:
    case IBV_WC_REM_OP_ERR:
      return path_error(peer_.name + " could not reach its own buffer",
                        "Check ACS and the IOMMU on that host, and GPUDirect for GPU memory.");
    case IBV_WC_REM_INV_REQ_ERR:
      return path_error(fmt::format("{} rejected the request of {}", peer_.name, own),
                        "Compare the two ports' MTU and firmware.");
    default:
      return path_error(
          fmt::format("a transfer between {} and {} failed: {}", own, peer_.name, verbs().wc_status_str(status)),
          "Read both hosts' kernel logs.");
  }
}

bool PollBackoff::rest() {
  group_.throw_if_aborted();
  const auto now = Clock::now();
  if (spins_ == kSpinsBetweenRests) idle_since_ = now;
  if (now - idle_since_ < (may_sleep_ ? kSpinBeforeSleep : kSpinBeforeYield)) return true;
  if (may_sleep_) {
    std::this_thread::sleep_for(kSleep);
    spins_ += kSpinsBetweenRests - 1;
  } else {
    sched_yield();
  }
  return now - idle_since_ < group_.timeout();
}

}  // namespace starctl::agent
