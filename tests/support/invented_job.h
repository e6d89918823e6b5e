#pragma once

#include <string>

namespace starctl {

// Lines of an invented job with two ranks on each of gpu01 to gpu04, as NCCL 2.21 and PyTorch 2.5 print them.
namespace invented {

std::string host_of(int rank);
std::string address_of(int rank);
int pid_of(int rank);

std::string start_up();
std::string steps(const std::string& minute = "10:05");  // two, within that minute of 2025-03-01
std::string nccl_warning(int rank, const std::string& text);
std::string retry_exceeded(int rank, int peer);
std::string timeout(int rank, const std::string& operation = "ALLREDUCE", const std::string& group = "0",
                    int group_rank = -1);  // at 10:16
std::string timeouts_but(int absent = -1);
std::string traceback(int rank, const std::string& exception);
std::string exit_of(int rank, int status);

// One rank's flight recorder as JSON: it has completed `done` all-reduces of eight ranks, and waits in `waiting`, if
// given.
std::string flight_dump(int done, const std::string& waiting);

}  // namespace invented

}  // namespace starctl
