#include "playbooks/run_directory.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include <filesystem>
#include <fstream>

#include "core/escape.h"
#include "core/os/files.h"
#include "core/os/random.h"
#include "devices/ssh/config.h"
#include "devices/transport/log.h"
#include "inventory/cable_sheet.h"
#include "inventory/loader.h"
#include "inventory/writer.h"
#include "playbooks/judge/digest.h"

namespace starctl {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestRunFormat = 5;
constexpr const char* kNoSpaceRemedy = "Free some space, or name another directory with --out.";

Outcome make_private_dir(const fs::path& path) {
  std::error_code error;
  if (fs::create_directories(path, error)) fs::permissions(path, fs::perms::owner_all, error);
  if (error) return Error{fmt::format("cannot create the run directory {}: {}", path.string(), error.message())};
  return Done{};
}

Outcome write_plan(const fs::path& dir, const RunPlan& plan) {
  const fs::path inventory = dir / kInventoryDir;
  std::vector<std::pair<fs::path, std::string>> files;
  if (!plan.inventory.devices().empty()) {
    if (const auto made = make_private_dir(inventory); !made) return made;
    files = {{inventory / kClusterFile, write_cluster_file(plan.inventory)},
             {inventory / kCablesFile, write_cable_sheet(plan.inventory)}};
  }
  if (!plan.manifest.offline)
    files.insert(files.end(), {{dir / kPlaybookFile, write_playbook(plan.playbook)},
                               {dir / kProfilesFile, write_profiles(plan.profiles)}});
  // The manifest is written last, so a directory that has one is complete.
  files.insert(files.end(), {{dir / kEvidenceFile, ""}, {dir / kManifestFile, manifest_to_json(plan.manifest)}});
  for (const auto& [path, content] : files) {
    const auto written = write_file(path, content, IfExists::refuse);
    if (written) continue;
    std::error_code ignored;
    for (const auto& [ours, text] : files) fs::remove(ours, ignored);
    fs::remove(inventory, ignored);
    return written;
  }
  return Done{};
}

Result<Profiles> stored_profiles(const fs::path& dir, const Inventory& inventory) {
  const std::string file = dir / kProfilesFile;
  const auto text = read_input_file(file);
  auto profiles = text ? parse_profiles(file, *text) : text.error();
  for (const Device& device : inventory.devices()) {
    if (profiles && !profiles->contains(device.profile))
      return Error{fmt::format("{} lacks the profile of {}", file, device.name)};
  }
  return profiles;
}

}  // namespace

Result<std::string> copy_run(const std::string& from, const std::string& to) {
  std::error_code error;
  const fs::path path = fs::absolute(to, error).lexically_normal();
  if (const auto made = make_private_dir(path); !made) return made.error();
  fs::copy(from, path, fs::copy_options::recursive, error);
  if (error) return Error{fmt::format("cannot copy the run {} to {}: {}", from, to, error.message())};
  return path.string();
}

Outcome check_has_no_run(const std::string& dir) {
  std::error_code ignored;
  for (const char* name : {kManifestFile, kPlaybookFile, kProfilesFile, kEvidenceFile, kInventoryDir, kResultFile,
                           kProbesFile, kReportFile, kLogFile, kSealFile}) {
    if (fs::exists(fs::path(dir) / name, ignored))
      return Error{fmt::format("{} already contains {}, and a run never overwrites", dir, name),
                   "Name a new directory with --out."};
  }
  return Done{};
}

Result<RunWriter> RunWriter::create(const std::string& dir, const RunPlan& plan) {
  std::error_code ignored;
  const fs::path path = fs::absolute(dir, ignored).lexically_normal();
  if (const auto unused = check_has_no_run(dir); !unused) return unused.error();
  Outcome prepared = make_private_dir(path);
  if (prepared) prepared = write_plan(path, plan);
  if (!prepared) return Error{prepared.error().message, kNoSpaceRemedy};
  RunWriter writer(path, Fd(open((path / kEvidenceFile).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)));
  writer.log_ = keep_log_in(path / kLogFile);
  spdlog::debug("starctl {} {}: storing the run in {}", plan.manifest.starctl_version, plan.manifest.command,
                path.string());
  return writer;
}

void RunWriter::discard() {
  log_.reset();
  std::error_code ignored;
  if (!dir_.empty()) fs::remove_all(std::exchange(dir_, ""), ignored);
}

void RunWriter::append(const Record& record) {
  if (failure_ || !evidence_) return;
  write(encoder_.add(record, std::chrono::system_clock::now()));
  unflushed_ = true;
}

void RunWriter::add_probes(std::string_view csv) {
  if (failure_ || !evidence_) return;
  if (const auto written = write_file(fs::path(dir_) / kProbesFile, csv, IfExists::refuse); !written)
    failure_ = Error{written.error().message, kNoSpaceRemedy};
}

void RunWriter::flush() {
  spdlog::default_logger_raw()->flush();
  if (std::exchange(unflushed_, false)) write(encoder_.flush());
}

void RunWriter::finish() {
  if (!evidence_) return;
  write(encoder_.finish());
  if (!failure_ && close(evidence_.release()) != 0) note_failure();
}

void RunWriter::write(std::string_view bytes) {
  if (!failure_ && !write_all(evidence_.get(), bytes)) note_failure();
}

void RunWriter::note_failure() {
  failure_ = Error{fmt::format("the evidence in {} is incomplete: {}", dir_, errno_text(errno)), kNoSpaceRemedy};
}

std::string own_state_dir(const std::string& state_dir) {
  if (!state_dir.empty()) return state_dir;
  const std::string home = environment_value("HOME").empty() ? ssh::local_user().home : environment_value("HOME");
  const std::string chosen = environment_value("XDG_STATE_HOME");
  return fs::path(chosen.empty() ? home + "/.local/state" : chosen) / "starctl";
}

std::string default_run_dir(const std::string& state_dir, const Manifest& manifest) {
  return fs::path(own_state_dir(state_dir)) / "runs" /
         fmt::format("{}-{}-{}", replace_all(manifest.started, ":", ""), manifest.command, to_hex(random_bytes(2)));
}

Result<Manifest> read_manifest(const std::string& dir) {
  const fs::path path(dir);
  const auto text = read_file(path / kManifestFile, kMaxInputFile);
  if (!text) return Error{fmt::format("{} is not a run directory: {}", dir, text.error().message)};
  auto manifest = manifest_from_json(*text);
  if (!manifest) return Error{fmt::format("{}: {}", (path / kManifestFile).string(), manifest.error().message)};
  if (manifest->format < kOldestRunFormat)
    return Error{fmt::format("{} has run format {}, which was never released; starctl reads formats {} to {}", dir,
                             manifest->format, kOldestRunFormat, kRunFormatVersion),
                 "Repeat the run with this starctl."};
  return manifest;
}

Result<StoredRun> read_run(const std::string& dir) {
  const fs::path path(dir);
  auto manifest = read_manifest(dir);
  if (!manifest) return manifest.error();
  auto inventory = manifest->offline && manifest->probes.empty()
                       ? Inventory()
                       : load_inventory_file(path / kInventoryDir / kClusterFile);
  if (!inventory) return inventory.error();
  auto playbook = manifest->offline ? Playbook() : load_playbook(path / kPlaybookFile, PlaybookOrigin::run);
  if (!playbook) return playbook.error();
  auto profiles = manifest->offline ? Profiles() : stored_profiles(path, *inventory);
  if (!profiles) return profiles.error();
  auto scope = Scope::of(*inventory, manifest->selection);
  if (!scope) return scope.error();

  StoredRun run{
      {std::move(*manifest), std::move(*inventory), std::move(*playbook), std::move(*scope), std::move(*profiles)}, {}};
  if (const auto narrowed = narrow_scope(run.plan); !narrowed) return narrowed.error();
  run.facts = empty_facts(run.plan);
  auto probes = run.plan.manifest.probes.empty() ? std::string() : read_file(path / kProbesFile, kLargestProbeFile);
  if (!probes) return probes.error();
  run.facts.recorded_probes = std::move(*probes);
  const std::string file = path / kEvidenceFile;
  std::ifstream evidence(file, std::ios::binary);
  if (!evidence) return Error{fmt::format("cannot read {}: {}", file, errno_text(errno))};
  const auto end = decode_records(
      evidence, [&](Record record) { return digest(run.plan.inventory, std::move(record), run.facts); },
      record_types_of(run.plan.playbook));
  if (!end) return Error{fmt::format("{}: {}", file, end.error().message)};
  // Only the end of the stream carries its checksum.
  if (*end == StreamEnd::cut_short) run.facts.storage_failure = Error{"the stored evidence is truncated", "Run again."};
  return run;
}

}  // namespace starctl
