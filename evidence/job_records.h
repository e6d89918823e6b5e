#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/protocol/capture.h"

// The stored evidence about a job. Of a log, only its hash and the lines that the filter selected are stored.
namespace starctl {

using JobRank = std::uint32_t;

struct LogLine {
  std::uint64_t number = 0;
  std::string text{};
  std::string raised_at{};  // for an exception with a traceback: the innermost frame in the job's own code

  static void fields(auto& self, auto&& field) {
    field("number", self.number);
    field("text", self.text);
    field("raised_at", self.raised_at);
  }
};

struct JobLog {
  static constexpr const char* kType = "job_log";
  std::string path;
  std::string xxh128{};
  std::uint64_t bytes = 0;
  std::vector<LogLine> excerpts{};               // in the file's order
  std::string problem{};                         // why some or all of it was not read
  std::string host{};                            // this and the next are known only for a log that was read on a host
  std::optional<std::chrono::seconds> booted{};  // the host's boot time, since 1970, by its own clock

  static void fields(auto& self, auto&& field) {
    field("path", self.path);
    field("xxh128", self.xxh128);
    field("bytes", self.bytes);
    field("excerpts", self.excerpts);
    field("problem", self.problem);
    field("host", self.host);
    field("booted_s", self.booted);
  }
};

// The progress of one rank in one PyTorch process group.
struct GroupPosition {
  std::string name;
  JobRank first_member = 0;
  std::string description{};
  std::vector<JobRank> members{};  // listed once for each group, by any of its ranks
  std::uint64_t local_id = 0;
  std::uint64_t enqueued = 0;
  std::uint64_t completed = 0;
  bool has_sends = false;    // point-to-point, which ranks count differently
  std::string waiting_in{};  // the first operation that has not completed
  std::string sizes{};

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("first_member", self.first_member);
    field("description", self.description);
    field("members", self.members);
    field("local_id", self.local_id);
    field("enqueued", self.enqueued);
    field("completed", self.completed);
    field("has_sends", self.has_sends);
    field("waiting_in", self.waiting_in);
    field("sizes", self.sizes);
  }
};

// A rank's own counters, by its own numbering of its groups.
struct GroupCounters {
  std::uint64_t local_id = 0;
  std::uint64_t completed = 0;

  static void fields(auto& self, auto&& field) {
    field("local_id", self.local_id);
    field("completed", self.completed);
  }
};

// A summary of one rank's dump from PyTorch's flight recorder.
struct FlightDump {
  static constexpr const char* kType = "flight_dump";
  std::string path;
  std::string xxh128{};
  JobRank rank = 0;
  std::string host{};
  std::vector<GroupPosition> groups{};  // groups in which it is waiting come first, by longest wait
  std::vector<GroupCounters> counters{};

  const GroupPosition* first_wait() const {
    return groups.empty() || groups.front().waiting_in.empty() ? nullptr : &groups.front();
  }

  static void fields(auto& self, auto&& field) {
    field("path", self.path);
    field("xxh128", self.xxh128);
    field("rank", self.rank);
    field("host", self.host);
    field("groups", self.groups);
    field("counters", self.counters);
  }
};

struct SiteSignatures {
  static constexpr const char* kType = "signatures";
  std::string path;
  std::string text{};

  static void fields(auto& self, auto&& field) {
    field("path", self.path);
    field("text", self.text);
  }
};

// What Slurm said of the job.
struct SlurmAnswer {
  static constexpr const char* kType = "slurm_job";
  std::string id;
  std::string text{};

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("text", self.text);
  }
};

// What was read on a host about a job that is still running.
struct JobCapture {
  static constexpr const char* kType = "job_capture";
  std::string device;
  std::vector<Captured> items{};

  static void fields(auto& self, auto&& field) {
    field("device", self.device);
    field("items", self.items);
  }
};

struct JobEvidence {
  std::vector<JobLog> logs{};
  std::vector<FlightDump> dumps{};
  std::vector<SiteSignatures> signatures{};
  std::optional<SlurmAnswer> slurm{};
  std::vector<JobCapture> captures{};

  bool empty() const { return logs.empty() && dumps.empty() && !slurm; }
};

}  // namespace starctl
