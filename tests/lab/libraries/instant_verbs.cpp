// Stand-in for libibverbs whose writes within one process complete at once. Soft-RoCE keeps a sender waiting, so only
// here can the verbs engine's own instructions be counted. It serves `./run bench rdma` and no test.
#include <infiniband/verbs.h>

#include <cstring>

#undef ibv_query_port
#undef ibv_reg_mr

namespace {

struct Completions {
  ibv_cq queue{};
  int waiting = 0;
};

ibv_device only_device{};

int post_send(ibv_qp* pair, ibv_send_wr* request, ibv_send_wr** /*refused*/) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  std::memcpy(reinterpret_cast<void*>(request->wr.rdma.remote_addr), reinterpret_cast<void*>(request->sg_list->addr),
              request->sg_list->length);
  ++reinterpret_cast<Completions*>(pair->send_cq)->waiting;
  return 0;
}

int poll_cq(ibv_cq* queue, int /*most*/, ibv_wc* done) {
  int& waiting = reinterpret_cast<Completions*>(queue)->waiting;
  if (waiting == 0) return 0;
  --waiting;
  *done = {};
  return 1;
}

}  // namespace

extern "C" {

ibv_device** ibv_get_device_list(int* num_devices) {
  static ibv_device* list = &only_device;
  *num_devices = 1;
  return &list;
}
void ibv_free_device_list(ibv_device** /*list*/) {}
const char* ibv_get_device_name(ibv_device* /*device*/) { return "mlx5_0"; }
ibv_context* ibv_open_device(ibv_device* /*device*/) {
  static ibv_context context{};
  context.ops.post_send = post_send;
  context.ops.poll_cq = poll_cq;
  return &context;
}
int ibv_query_device(ibv_context* /*context*/, ibv_device_attr* device_attr) {
  *device_attr = {.max_cqe = 4096};
  return 0;
}
int ibv_query_port(ibv_context* /*context*/, uint8_t /*port_num*/, _compat_ibv_port_attr* port_attr) {
  *reinterpret_cast<ibv_port_attr*>(port_attr) = {
      .state = IBV_PORT_ACTIVE, .active_mtu = IBV_MTU_4096, .gid_tbl_len = 1};
  return 0;
}
int ibv_query_gid(ibv_context* /*context*/, uint8_t /*port_num*/, int /*index*/, ibv_gid* gid) {
  gid->global.interface_id = 1;
  return 0;
}
ibv_pd* ibv_alloc_pd(ibv_context* context) { return new ibv_pd{context}; }
ibv_mr* ibv_reg_mr(ibv_pd* /*pd*/, void* /*addr*/, size_t /*length*/, int /*access*/) { return new ibv_mr{}; }
ibv_cq* ibv_create_cq(ibv_context* context, int /*cqe*/, void* /*cq_context*/, ibv_comp_channel* /*channel*/,
                      int /*comp_vector*/) {
  return &(new Completions{{context}})->queue;
}
ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  return new ibv_qp{.context = pd->context, .send_cq = qp_init_attr->send_cq};
}
int ibv_modify_qp(ibv_qp* /*qp*/, ibv_qp_attr* /*attr*/, int /*attr_mask*/) { return 0; }

// The rest must exist, and need do nothing.
int stand_in_nothing() { return 0; }

}  // extern "C"
