#include "tests/support/invented_job.h"

#include "core/text.h"

namespace starctl::invented {
namespace {

std::string nccl(int rank) { return concat(host_of(rank), ':', pid_of(rank), ":77 [", rank % 2, "] "); }

}  // namespace

std::string host_of(int rank) { return concat("gpu0", rank / 2 + 1); }
std::string address_of(int rank) { return concat("192.0.2.", rank / 2 + 1); }
int pid_of(int rank) { return 4000 + rank; }

std::string start_up() {
  std::string text = "2025-03-01 10:00:00 starting\n";
  for (int rank = 0; rank < 8; ++rank) {
    text += concat(nccl(rank), "NCCL INFO Bootstrap : Using eth0:", address_of(rank), "<0>\n", nccl(rank),
                   "NCCL INFO comm 0x1 rank ", rank, " nranks 8 cudaDev ", rank % 2, " nvmlDev 0 busId ", rank % 2 + 1,
                   "8000 commId 0x2 - Init COMPLETE\n");
  }
  return text;
}

std::string steps(const std::string& minute) {
  return concat("2025-03-01 ", minute, ":10 step 1 loss 2.5\n2025-03-01 ", minute, ":40 step 2 loss 2.4\n");
}

std::string nccl_warning(int rank, const std::string& text) {
  return concat(nccl(rank), "net.cc:1 NCCL WARN ", text, '\n');
}

std::string retry_exceeded(int rank, int peer) {
  return nccl_warning(rank, concat("NET/IB: Got completion from peer ", address_of(peer),
                                   "<4711> with status=12 opcode=0 len=0 vendor err 129 (Send) hca mlx5_0"));
}

std::string timeout(int rank, const std::string& operation, const std::string& group, int group_rank) {
  const std::string start = concat("[rank", rank, "]:[E301 10:16:00.1 ProcessGroupNCCL.cpp:1] ");
  const int place = group_rank < 0 ? rank : group_rank;
  return concat(
      start, "[Rank ", place, "] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=70, OpType=", operation,
      ", NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600001 milliseconds\n", start, "[PG ID 1 PG GUID ", group,
      " Rank ", place,
      "] Exception detected by watchdog at work: 70, last enqueued NCCL work: 70, last completed NCCL work: 69.\n");
}

std::string timeouts_but(int absent) {
  std::string text;
  for (int rank = 0; rank < 8; ++rank) text += rank == absent ? "" : timeout(rank);
  return text;
}

std::string traceback(int rank, const std::string& exception) {
  const std::string start = concat("[rank", rank, "]: ");
  return concat(start, "Traceback (most recent call last):\n", start, "  File \"/job/train.py\", line 9, in main\n",
                start, "    work()\n", start, exception, '\n');
}

std::string exit_of(int rank, int status) {
  return concat("E0301 10:16:01.0 1 api.py:1] failed (exitcode: ", status, ") local_rank: ", rank % 2,
                " (pid: ", pid_of(rank), ") of binary: python\n");
}

std::string flight_dump(int done, const std::string& waiting) {
  const auto entry = [](int number, const std::string& name, const char* state) {
    return concat(R"({"pg_id":0,"process_group":["0","default_pg"],"collective_seq_id":)", number,
                  R"(,"profiling_name":"nccl:)", name, R"(","input_sizes":[[8]],"state":")", state, "\"}");
  };
  return concat(R"({"version":"2.4","pg_config":{"0":{"ranks":"[0, 1, 2, 3, 4, 5, 6, 7]"}},"entries":[)",
                entry(done, "all_reduce", "completed"),
                waiting.empty() ? "" : "," + entry(done + 1, waiting, "started"), "]}");
}

}  // namespace starctl::invented
