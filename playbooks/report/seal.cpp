#include "playbooks/report/seal.h"

#include <filesystem>
#include <map>
#include <set>

#include "core/escape.h"
#include "core/os/files.h"
#include "devices/transport/crypto.h"
#include "inventory/writer.h"
#include "playbooks/run_directory.h"

namespace starctl {
namespace {

constexpr std::size_t kHashDigits = 64;
constexpr Bytes kLargestReport{std::uint64_t{2} << 30U};

std::vector<std::string> existing(const std::string& dir, const std::vector<std::string>& names) {
  auto found = names;
  std::error_code ignored;
  std::erase_if(found, [&](const auto& name) {
    return !std::filesystem::is_regular_file(fmt::format("{}/{}", dir, name), ignored);
  });
  return found;
}

std::vector<std::string> inventory_files() {
  return {fmt::format("{}/{}", kInventoryDir, kClusterFile), fmt::format("{}/{}", kInventoryDir, kCablesFile)};
}

// The seal leaves out files that a user added, the report (it can be written again) and the log (it is still open).
std::vector<std::string> files_to_seal(const std::string& dir) {
  auto names = inventory_files();
  names.insert(names.end(), {kManifestFile, kPlaybookFile, kProfilesFile, kEvidenceFile, kProbesFile, kResultFile});
  std::error_code ignored;
  for (const auto& dump : std::filesystem::directory_iterator(dir + "/dumps", ignored)) {
    const std::string name = dump.path().filename();
    if (printable(name) == name && !contains(name, "\\")) names.push_back("dumps/" + name);
  }
  return existing(dir, names);
}

Result<std::string> hash_of_files(const std::string& dir, const std::vector<std::string>& names) {
  auto paths = existing(dir, names);
  for (auto& path : paths) path = fmt::format("{}/{}", dir, path);
  const auto digest = paths.empty() ? std::string() : sha256_of_files(paths);
  return digest ? Result<std::string>(to_hex(*digest)) : digest.error();
}

}  // namespace

Outcome seal_run(const std::string& dir) {
  std::string list;
  for (const auto& name : files_to_seal(dir)) {
    const auto hash = hash_of_files(dir, {name});
    if (!hash) return hash.error();
    list += fmt::format("{}  {}\n", *hash, name);
  }
  const std::string file = fmt::format("{}/{}", dir, kSealFile);
  auto written = write_file(file, list, IfExists::replace);
  if (!written) unlink(file.c_str());  // a partial list would look like tampering
  return written;
}

SealCheck check_seal(const std::string& dir) {
  const auto list = read_file(fmt::format("{}/{}", dir, kSealFile), Bytes{std::uint64_t{16} << 20U});
  if (!list)
    return {Integrity::unsealed,
            {fmt::format("it has no {}: the run did not finish, or an older starctl made it", kSealFile)}};
  std::map<std::string, std::string_view> sealed;
  for (const auto line : split_lines(*list)) {
    if (line.size() > kHashDigits + 2)
      sealed[std::string(trim(line.substr(kHashDigits + 2)))] = line.substr(0, kHashDigits);
  }
  SealCheck check;
  for (const auto& name : files_to_seal(dir)) {
    const auto entry = sealed.extract(name);
    const auto hash = hash_of_files(dir, {name});
    if (!entry || !hash || *hash != entry.mapped())
      check.problems.push_back(hash ? name + (entry ? " was changed" : " was added") : hash.error().message);
  }
  for (const auto& [name, hash] : sealed) check.problems.push_back(name + " is missing");
  check.integrity = check.problems.empty() ? Integrity::intact : Integrity::altered;
  return check;
}

Result<RunHashes> hashes_of(const std::string& dir) {
  const auto manifest = read_manifest(dir);
  if (!manifest) return manifest.error();
  const auto inventory = hash_of_files(dir, inventory_files());
  const auto settings = hash_of_files(dir, {kManifestFile, kPlaybookFile, kProfilesFile});
  // Probe records count as evidence only if they were imported. A sweep's own are a copy of its evidence.
  const auto evidence = hash_of_files(dir, {kEvidenceFile, manifest->probes.empty() ? "" : kProbesFile});
  for (const auto* hash : {&inventory, &settings, &evidence}) {
    if (!*hash) return hash->error();
  }
  return RunHashes{*inventory, *settings, *evidence};
}

RunHashes hashes_over(const std::vector<RunSummary>& runs) {
  const auto over = [&](std::string RunHashes::*which) {
    std::set<std::string> lines;
    for (const RunSummary& run : runs) lines.insert(run.hashes.*which);
    return lines.size() == 1 ? *lines.begin() : to_hex(sha256(join({lines.begin(), lines.end()}, "\n") + "\n"));
  };
  return {over(&RunHashes::inventory), over(&RunHashes::settings), over(&RunHashes::evidence)};
}

Result<Verification> verify_runs(const std::vector<std::string>& dirs, const std::vector<std::string>& reports) {
  Verification verification;
  std::vector<RunSummary> runs;
  for (const auto& dir : dirs) {
    const SealCheck seal = check_seal(dir);
    const auto hashes = hashes_of(dir);
    if (!hashes && seal.integrity != Integrity::altered) return hashes.error();
    runs.push_back({.hashes = hashes ? *hashes : RunHashes{}});
    verification.runs.push_back({dir, runs.back().hashes, seal});
  }
  const RunHashes& all = verification.hashes = hashes_over(runs);
  for (const auto& path : reports) {
    const auto text = read_file(path, kLargestReport);
    if (!text) return text.error();
    verification.reports.push_back({path, contains(*text, fingerprint_of(all))});
  }
  return verification;
}

}  // namespace starctl
