#include "tests/support/invented_job.h"

#include "core/text.h"

namespace starctl::invented {
namespace {

std::string nccl(int rank) { return fmt::format("{}:{}:77 [{}] ", host_of(rank), pid_of(rank), rank % 2); }

}  // namespace

std::string host_of(int rank) { return fmt::format("gpu0{}", rank / 2 + 1); }
std::string address_of(int rank) { return fmt::format("192.0.2.{}", rank / 2 + 1); }
int pid_of(int rank) { return 4000 + rank; }

std::string start_up() {
  std::string text = "2025-03-01 10:00:00 starting\n";
  for (int rank = 0; rank < 8; ++rank) {
    text += fmt::format(
        "{}NCCL INFO Bootstrap : Using eth0:{}<0>\n{}NCCL INFO comm 0x1 rank {} nranks 8 cudaDev {} nvmlDev 0 busId "
        "{}8000 commId 0x2 - Init COMPLETE\n",
        nccl(rank), address_of(rank), nccl(rank), rank, rank % 2, rank % 2 + 1);
  }
  return text;
}

std::string steps(const std::string& minute) {
  return fmt::format("2025-03-01 {}:10 step 1 loss 2.5\n2025-03-01 {}:40 step 2 loss 2.4\n", minute, minute);
}

std::string nccl_warning(int rank, const std::string& text) {
  return fmt::format("{}net.cc:1 NCCL WARN {}\n", nccl(rank), text);
}

std::string retry_exceeded(int rank, int peer) {
  return nccl_warning(
      rank,
      fmt::format(
          "NET/IB: Got completion from peer {}<4711> with status=12 opcode=0 len=0 vendor err 129 (Send) hca mlx5_0",
          address_of(peer)));
}

std::string timeout(int rank, const std::string& operation, const std::string& group, int group_rank) {
  const std::string start = fmt::format("[rank{}]:[E301 10:16:00.1 ProcessGroupNCCL.cpp:1] ", rank);
  const int place = group_rank < 0 ? rank : group_rank;
  return fmt::format(
      "{}[Rank {}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=70, OpType={}, NumelIn=8, NumelOut=8, "
      "Timeout(ms)=600000) ran for 600001 milliseconds\n{}[PG ID 1 PG GUID {} Rank {}] Exception detected by watchdog "
      "at work: 70, last enqueued NCCL work: 70, last completed NCCL work: 69.\n",
      start, place, operation, start, group, place);
}

std::string timeouts_but(int absent) {
  std::string text;
  for (int rank = 0; rank < 8; ++rank) text += rank == absent ? "" : timeout(rank);
  return text;
}

std::string traceback(int rank, const std::string& exception) {
  const std::string start = fmt::format("[rank{}]: ", rank);
  return fmt::format(
      "{}Traceback (most recent call last):\n{}  File \"/job/train.py\", line 9, in main\n{}    work()\n{}{}\n", start,
      start, start, start, exception);
}

std::string exit_of(int rank, int status) {
  return fmt::format("E0301 10:16:01.0 1 api.py:1] failed (exitcode: {}) local_rank: {} (pid: {}) of binary: python\n",
                     status, rank % 2, pid_of(rank));
}

std::string flight_dump(int done, const std::string& waiting) {
  const auto entry = [](int number, const std::string& name, const char* state) {
    return fmt::format(
        "{{\"pg_id\":0,\"process_group\":[\"0\",\"default_pg\"],\"collective_seq_id\":{},\"profiling_name\":\"nccl:{}"
        "\",\"input_sizes\":[[8]],\"state\":\"{}\"}}",
        number, name, state);
  };
  return fmt::format(
      "{{\"version\":\"2.4\",\"pg_config\":{{\"0\":{{\"ranks\":\"[0, 1, 2, 3, 4, 5, 6, 7]\"}}}},\"entries\":[{}{}]}}",
      entry(done, "all_reduce", "completed"), waiting.empty() ? "" : "," + entry(done + 1, waiting, "started"));
}

}  // namespace starctl::invented
