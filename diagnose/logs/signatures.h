#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "diagnose/logs/mark_finder.h"
#include "diagnose/verdict.h"
#include "evidence/job_records.h"

namespace re2 {
class RE2;
}

namespace starctl {

constexpr int kSignaturesVersion = 1;

// What a line is to the reasoning; docs/job-logs.md explains each.
enum class LineRole : std::uint8_t {
  cause,
  symptom,
  context,
  harmless,
  identity,
  transport,
  progress,
  unanswered,
  peer_left,
  timeout,
  position,
  victim,
  exit,
  success,
  benchmark,
  stopped,
  boot,
  clock,
  status
};
constexpr auto enum_names(LineRole /*tag*/) {
  return names("cause", "symptom", "context", "harmless", "identity", "transport", "progress", "unanswered",
               "peer_left", "timeout", "position", "victim", "exit", "success", "benchmark", "stopped", "boot", "clock",
               "status");
}

// The groups that a pattern may name.
enum class Slot : std::uint8_t {
  host,
  pod,
  address,
  peer,
  task,
  rank,
  local_rank,
  group_rank,
  ranks,
  pid,
  device,
  detail,
  program,
  group,
  sequence,
  operation,
  size,
  timeout,
  enqueued,
  completed,
  status,
  epoch
};
constexpr auto enum_names(Slot /*tag*/) {
  return names("host", "pod", "address", "peer", "task", "rank", "local_rank", "group_rank", "ranks", "pid", "device",
               "detail", "program", "group", "sequence", "operation", "size", "timeout", "enqueued", "completed",
               "status", "epoch");
}
using Slots = std::array<std::string_view, enum_names(Slot{}).size()>;

enum class LineSource : std::uint8_t { job, kernel, traceback };
constexpr auto enum_names(LineSource /*tag*/) { return names("job", "kernel", "traceback"); }

// What a cause or a symptom means for the job's outcome.
enum class LineEffect : std::uint8_t {
  unknown,
  fatal,   // the job has failed, whatever it prints next
  lasting  // the fault remains, even if the job goes on
};
constexpr auto enum_names(LineEffect /*tag*/) { return names("unknown", "fatal", "lasting"); }

struct Signature {
  std::string id;
  LineRole role = LineRole::cause;
  LineSource source = LineSource::job;
  VerdictClass blames = VerdictClass::undetermined;
  CulpritKind part = CulpritKind::process;
  LineEffect effect = LineEffect::unknown;
  std::string says{};  // completes a sentence that starts with the part's name
  std::string remedy{};
  std::vector<std::string> texts{};
  std::shared_ptr<const re2::RE2> pattern{};
  std::vector<std::optional<Slot>> slots{};  // by the pattern's groups
  std::vector<std::shared_ptr<const re2::RE2>> exclusions{};

  // Whether its pattern fits a line that holds one of its texts.
  std::optional<Slots> match(std::string_view body) const;
};

// A site's signatures, and then the built-in ones.
class Signatures {
 public:
  static Result<Signatures> with(const std::vector<SiteSignatures>& own);

  const std::vector<Signature>& all() const { return all_; }
  const MarkFinder& marks() const { return marks_; }
  bool may_claim_success(std::size_t mark) const;
  // Those worth trying on a line, in their order.
  std::vector<const Signature*> candidates_for(std::string_view body, bool ends_a_traceback) const;

 private:
  std::vector<Signature> all_;
  MarkFinder marks_;
  std::multimap<std::size_t, std::size_t> by_mark_;
  std::vector<std::size_t> unmarked_;
};

}  // namespace starctl
