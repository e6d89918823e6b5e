#include <algorithm>
#include <functional>
#include <list>
#include <memory>
#include <numeric>
#include <span>
#include <thread>

#include "agent/gpu/cuda.h"
#include "agent/requests.h"
#include "agent/subprocess.h"
#include "core/protocol/collective_data.h"
#include "core/protocol/collective_plan.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr std::uint32_t kMaxNcclIterations = 20;  // nccl-tests' default

struct Nccl {
  SharedLibrary library;
  STARCTL_NCCL_FUNCTIONS(STARCTL_LOADED)
  NcclLastError* last_error = library.if_present<NcclLastError>("ncclGetLastError");
};

// The communicators are never destroyed, because that can hang after a failure, and the process exits anyway.
class NcclRanks {
 public:
  NcclRanks(const NcclRequest& request, Group& group)
      : nccl_{SharedLibrary(request.library)},
        group_(group),
        duration_(request.duration),
        first_(std::accumulate(request.gpus.begin(), request.gpus.begin() + group.rank(), Rank{0})),
        ranks_(std::accumulate(request.gpus.begin(), request.gpus.end(), Rank{0})) {
    const auto wanted = static_cast<int>(request.gpus.at(group.rank()));
    if (const auto& problem = nccl_.library.problem())
      throw AgentException(AgentErrorKind::unavailable, "NCCL cannot be used: " + *problem,
                           "Install libnccl2, or name a copy with --nccl-library.");
    if (count_gpus() != wanted)
      throw local_error(fmt::format("CUDA sees {}, but nvidia-smi lists {}", counted(count_gpus(), "GPU"), wanted),
                        "Check MIG, and CUDA_VISIBLE_DEVICES in the login's environment.");
    std::uint64_t largest = 0;
    for (const CollectiveSpec& spec : request.specs) largest = std::max(largest, spec.bytes);
    values_.resize(floats_for(largest, ranks_));
    for (int gpu = 0; gpu < wanted; ++gpu) gpus_.emplace_back(gpu, first_ + gpu, values_.size() * sizeof(float));
  }

  void join() {
    NcclId id{};
    if (group_.rank() == 0) check(nccl_.new_id(&id));
    group_.broadcast(GroupMessageKind::address, {id.bytes.data(), id.bytes.size()})
        .copy(id.bytes.data(), id.bytes.size());
    group_.barrier();
    in_group([&](Gpu& gpu) {
      gpu.context.use();
      check(nccl_.join(&gpu.comm, static_cast<int>(ranks_), id, static_cast<int>(gpu.rank)));
    });
  }

  CollectiveTiming time(CollectiveSpec spec) {
    const std::size_t count = floats_for(spec.bytes, ranks_);
    spec.bytes = count * sizeof(float);
    const std::span values(values_.data(), count);
    for (Gpu& gpu : gpus_) {
      fill_input(values, gpu.rank);
      gpu.input.write(0, values.data(), spec.bytes);
    }
    run(spec.collective, count, 1);  // warm-up
    CollectiveTiming timing{spec, agree_on_iterations(run(spec.collective, count, 1))};
    for (Gpu& gpu : gpus_) gpu.output.clear();
    run(Collective::all_reduce, 1, 1, true);  // a barrier, so that all ranks start timing together
    timing.elapsed = run(spec.collective, count, timing.iterations);
    for (Gpu& gpu : gpus_) {
      gpu.output.read(0, values.data(), spec.bytes);
      timing.wrong += count_wrong(values, spec.collective, gpu.rank, ranks_);
    }
    return timing;
  }

 private:
  struct Gpu {
    Gpu(int number, Rank own, std::size_t bytes)
        : context(number),
          input(context, bytes),
          output(context, bytes),
          scratch(context, 2 * sizeof(float)),
          rank(own) {
      check_cuda(cuda().create_stream(&stream, 1), "making a stream");
    }
    GpuContext context;
    GpuMemory input;
    GpuMemory output;
    GpuMemory scratch;
    Rank rank;
    CudaStream stream = nullptr;
    NcclComm comm = nullptr;
  };

  static float* floats_at(const GpuMemory& memory, std::size_t place) {
    return reinterpret_cast<float*>(memory.address()) + place;  // NOLINT(performance-no-int-to-ptr)
  }

  void check(NcclResult result) const {
    if (result == 0 || result == kNcclInProgress) return;
    const std::string_view detail = nccl_.last_error != nullptr ? trim(nccl_.last_error(nullptr)) : "";
    throw path_error(
        fmt::format("NCCL failed: {}{}{}", nccl_.error_text(result), detail.empty() ? "" : "; ", detail),
        "Run again with --nccl-env NCCL_DEBUG=INFO --nccl-env NCCL_DEBUG_FILE=FILE, and read that file on the host.");
  }

  void in_group(const std::function<void(Gpu&)>& call) {
    check(nccl_.start_group());
    for (Gpu& gpu : gpus_) call(gpu);
    check(nccl_.end_group());
  }

  void enqueue(Collective collective, const Gpu& gpu, const float* input, float* output, std::size_t count) const {
    const std::size_t share = count / ranks_;
    const auto exchange = [&](Rank to, Rank from, std::size_t sent_at, std::size_t received_at, std::size_t length) {
      check(nccl_.send(input + sent_at, length, kNcclFloat, static_cast<int>(to), gpu.comm, gpu.stream));
      check(nccl_.receive(output + received_at, length, kNcclFloat, static_cast<int>(from), gpu.comm, gpu.stream));
    };
    switch (collective) {
      case Collective::all_reduce:
        return check(nccl_.all_reduce(input, output, count, kNcclFloat, kNcclSum, gpu.comm, gpu.stream));
      case Collective::all_gather:
        return check(nccl_.all_gather(input + gpu.rank * share, output, share, kNcclFloat, gpu.comm, gpu.stream));
      case Collective::reduce_scatter:
        return check(
            nccl_.reduce_scatter(input, output + gpu.rank * share, share, kNcclFloat, kNcclSum, gpu.comm, gpu.stream));
      case Collective::send_receive:
        return exchange((gpu.rank + 1) % ranks_, (gpu.rank + ranks_ - 1) % ranks_, 0, 0, count);
      case Collective::all_to_all:
        for (Rank peer = 0; peer < ranks_; ++peer) exchange(peer, peer, peer * share, peer * share, share);
    }
  }

  Nanos run(Collective collective, std::size_t count, std::uint32_t iterations, bool on_scratch = false) {
    const auto started = Clock::now();
    for (std::uint32_t i = 0; i < iterations; ++i) {
      in_group([&](Gpu& gpu) {
        enqueue(collective, gpu, floats_at(on_scratch ? gpu.scratch : gpu.input, 0),
                on_scratch ? floats_at(gpu.scratch, 1) : floats_at(gpu.output, 0), count);
      });
    }
    // NCCL makes its connections within the first call.
    const auto deadline = Clock::now() + 2 * group_.timeout() + duration_;
    for (const Gpu& gpu : gpus_) await(gpu, deadline);
    return Clock::now() - started;
  }

  void await(const Gpu& gpu, Clock::time_point deadline) const {
    gpu.context.use();
    CudaResult state = kCudaNotReady;
    while ((state = cuda().query_stream(gpu.stream)) == kCudaNotReady) {
      NcclResult failure = 0;
      check(nccl_.async_error(gpu.comm, &failure));
      check(failure);
      group_.throw_if_aborted();
      if (Clock::now() > deadline)
        throw path_error("an NCCL collective hung", "Test the hosts' ports with `starctl probe rdma`.");
      std::this_thread::yield();
    }
    check_cuda(state, "running a collective");
  }

  // All ranks must run the same number of iterations, so they compute it from their mean time for one iteration.
  std::uint32_t agree_on_iterations(Nanos one_iteration) {
    auto seconds = std::chrono::duration<float>(one_iteration).count();
    for (Gpu& gpu : gpus_) gpu.scratch.write(0, &seconds, sizeof seconds);
    run(Collective::all_reduce, 1, 1, true);
    gpus_.front().scratch.read(sizeof seconds, &seconds, sizeof seconds);
    const float fitting = std::chrono::duration<float>(duration_).count() * static_cast<float>(ranks_) / seconds;
    return fitting >= 2 ? static_cast<std::uint32_t>(std::min<float>(fitting, kMaxNcclIterations)) : 2;
  }

  Nccl nccl_;
  Group& group_;
  Millis duration_;
  Rank first_;  // the NCCL rank of this host's first GPU
  Rank ranks_;  // the number of GPUs on all hosts
  std::vector<float> values_;
  std::list<Gpu> gpus_;
};

}  // namespace

void run_nccl(const NcclRequest& request, Group& group) {
  RankReport report;
  report.agent_error = group.run_or_abort([&] {
    if (!is_subprocess()) return run_in_subprocess(request, request.environment, nccl_time_limit(request), group);
    static std::unique_ptr<NcclRanks> ranks;
    ranks = std::make_unique<NcclRanks>(request, group);
    ranks->join();
    for (const CollectiveSpec& spec : request.specs) report.timings.push_back(ranks->time(spec));
    group.barrier();
  });
  if (is_subprocess() || report.agent_error) group.reply(std::move(report));
}

}  // namespace starctl::agent
