#pragma once

#include <optional>
#include <string>

#include "core/os/fd.h"
#include "evidence/record_stream.h"
#include "playbooks/run_plan.h"

// The files of a run directory. docs/run-directory.md describes their formats.
namespace starctl {

constexpr const char* kManifestFile = "run.json";
constexpr const char* kPlaybookFile = "playbook.yaml";
constexpr const char* kProfilesFile = "profiles.yaml";
constexpr const char* kEvidenceFile = "evidence.jsonl.zst";
constexpr const char* kProbesFile = "probes.csv";
constexpr const char* kInventoryDir = "inventory";
constexpr const char* kResultFile = "result.json";
constexpr const char* kReportFile = "report.html";
constexpr const char* kLogFile = "starctl.log";
constexpr const char* kSealFile = "SHA256SUMS";
constexpr Bytes kLargestProbeFile{std::uint64_t{4} << 30U};

// It is an error if the directory has any of a run's files.
Outcome check_has_no_run(const std::string& dir);
// Copies a finished run, and returns the absolute path of the copy.
Result<std::string> copy_run(const std::string& from, const std::string& to);

// Writes a run directory. It stops at the first failed write, so the evidence that is already there stays readable.
class RunWriter {
 public:
  // Creates the directory if necessary, and refuses one that already contains a run.
  static Result<RunWriter> create(const std::string& dir, const RunPlan& plan);

  static RunWriter discarding() { return {"", Fd()}; }  // for a run that is not stored

  const std::string& dir() const { return dir_; }
  const std::optional<Error>& failure() const { return failure_; }

  void append(const Record& record);
  void add_probes(std::string_view csv);
  void flush();
  void finish();
  void discard();  // removes the directory

 private:
  RunWriter(std::string dir, Fd evidence) : dir_(std::move(dir)), evidence_(std::move(evidence)) {}
  void write(std::string_view bytes);
  void note_failure();

  std::string dir_;
  Fd evidence_;
  std::shared_ptr<void> log_;  // the log goes to the directory while this exists
  RecordEncoder encoder_;
  bool unflushed_ = false;
  std::optional<Error> failure_;
};

// Returns the path for a new run under STATE/runs. An empty `state_dir` means the user's own state directory.
std::string default_run_dir(const std::string& state_dir, const Manifest& manifest);

struct StoredRun {
  RunPlan plan;
  ClusterFacts facts;
};

// Returns the given directory, or the user's own state directory if none was given.
std::string own_state_dir(const std::string& state_dir);

Result<Manifest> read_manifest(const std::string& dir);
Result<StoredRun> read_run(const std::string& dir);

}  // namespace starctl
