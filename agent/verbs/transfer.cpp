#include "agent/verbs/transfer.h"

#include <memory>

#include "agent/verbs/timing_loops.h"

namespace starctl::agent {
namespace {

// Latency is timed in host memory, which the processor can watch. A GPU behind the processor is too far
// to fill a link, and jobs would not use it either.
std::unique_ptr<TransferEnd> open_end(const Adapter& adapter, const TransferSpec& spec, Party& party,
                                      TransferReport& report) {
  const bool wants_gpu = spec.memory == MemoryKind::gpu ||
                         (spec.memory == MemoryKind::automatic && !is_atomic(spec.operation) && has_gpus());
  if (wants_gpu && spec.measure == Measure::bandwidth) {
    try {
      if (spec.memory == MemoryKind::gpu || gpu_nearest(adapter.sysfs() + "/device").shares_a_switch) {
        report.memory = MemoryKind::gpu;
        return std::make_unique<TransferEnd>(adapter, spec, MemoryKind::gpu, party);
      }
    } catch (const Troubled& failure) {
      if (spec.memory == MemoryKind::gpu) throw;
      report.why_not_gpu = failure.trouble.message;
    }
  }
  report.memory = MemoryKind::host;
  return std::make_unique<TransferEnd>(adapter, spec, MemoryKind::host, party);
}

void take_part(const TransferRequest& request, Party& party, TransferReport& report) {
  const TransferSpec& spec = request.spec;
  const Adapter adapter(request.rail);
  report.mtu = adapter.mtu();
  bind_near(adapter.sysfs());
  const auto end = open_end(adapter, spec, party, report);
  end->connect();
  report.gid_index = adapter.gids_for(end->connection(0).peer()).first.index;
  party.meet();
  const Rank other = 1 - party.seat.rank;
  if (end->starts()) {
    end->greet();
    party.tell(other, {.kind = NoteKind::done,
                       .count = (spec.measure == Measure::bandwidth ? time_bandwidth : time_latency)(*end, report)});
  }
  if (!end->is_target()) return end->verify(0);
  serve_peer(*end);
  end->verify(
      party.hear(other, NoteKind::done, party.seat.patience + 4 * std::chrono::ceil<Millis>(spec.duration)).count);
}

}  // namespace

void transfer(const TransferRequest& request, Party& party) {
  TransferReport report;
  report.trouble = party.attempt([&] { take_part(request, party, report); });
  party.reply(std::move(report));
}

}  // namespace starctl::agent
