#include "playbooks/report/seal.h"

#include <re2/re2.h>

#include <filesystem>
#include <map>
#include <set>

#include "core/escape.h"
#include "core/os/files.h"
#include "devices/transport/crypto.h"
#include "inventory/writer.h"
#include "playbooks/run_directory.h"
#include "reports/documents/sections.h"

namespace starctl {
namespace {

constexpr int kLastFormatWithoutChecksums = 5;  // the release that wrote this run format put none in its reports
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

// A host's text may contain the label too, so each place is tried.
bool has_right_checksum(std::string document) {
  for (auto at = document.find(kChecksumLabel); at != std::string::npos; at = document.find(kChecksumLabel, at + 1)) {
    const std::size_t digits = at + kChecksumLabel.size();
    const std::string stated = document.substr(digits, kHashDigits);
    document.replace(digits, stated.size(), stated.size(), '0');
    if (to_hex(sha256(document)) == stated) return true;
    document.replace(digits, stated.size(), stated);
  }
  return false;
}

std::string headline_hashed_in(const ReportHashes& stated) {
  std::vector<std::string> headlines;
  for (const auto& name : all_names<Acceptance>())
    headlines.emplace_back(headline_of(parse_enum<Acceptance>(name).value_or(Acceptance::incomplete)));
  for (const auto& name : all_names<VerdictClass>()) headlines.push_back(uppercase(name));
  const auto found = std::ranges::find(headlines, stated.verdict, [&](const std::string& headline) {
    return hashes_of_report(stated, {stated.terms, stated.waivers}, headline).verdict;
  });
  return found != headlines.end() ? *found : "";
}

Verification::Document verify_document(const std::string& path, const std::string& text, const RunHashes& runs,
                                       const AgreementHashes& agreed, bool may_lack_checksum) {
  using enum Verification::Match;
  static const RE2 fingerprint("sha256:([0-9a-f]*):([0-9a-f]{64}):([0-9a-f]*)(?::([0-9a-f]*):([0-9a-f]*):([0-9a-f]*))?",
                               RE2::Latin1);
  Verification::Document document{path};
  ReportHashes& stated = document.hashes;
  if (!RE2::PartialMatch(text, fingerprint, &stated.inventory, &stated.settings, &stated.evidence, &stated.terms,
                         &stated.waivers, &stated.verdict))
    return document;
  const bool has_checksum = !stated.verdict.empty() || contains(text, kChecksumLabel);
  document.headline = headline_hashed_in(stated);
  if (fingerprint_of_runs(stated) != fingerprint_of_runs(runs)) {
    document.match = other_runs;
  } else if (has_checksum ? document.headline.empty() || !has_right_checksum(text) : !may_lack_checksum) {
    document.match = edited;
  } else if (!agreed.terms.empty() && agreed.terms != stated.terms) {
    document.match = other_terms;
  } else if (!agreed.waivers.empty() && agreed.waivers != stated.waivers) {
    document.match = other_waivers;
  } else {
    document.match = has_checksum ? whole : runs_only;
  }
  return document;
}

// The seal does not cover a run's own report, so its checksum is what shows an edit.
std::optional<Verification::Document> edited_report_in(const std::string& dir) {
  const std::string path = fmt::format("{}/{}", dir, kReportFile);
  const auto text = read_file(path, kLargestReport);
  if (!text || has_right_checksum(*text)) return std::nullopt;
  return Verification::Document{.path = path, .match = Verification::Match::edited};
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

ReportHashes hashes_of_report(const RunHashes& runs, const AgreementHashes& agreed, std::string_view headline) {
  const std::string lines = fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n", runs.inventory, runs.settings, runs.evidence,
                                        agreed.terms, agreed.waivers, headline);
  return {runs, agreed.terms, agreed.waivers, to_hex(sha256(lines))};
}

std::string with_checksum(std::string document) {
  if (const auto at = document.find(blank_checksum()); at != std::string::npos) {
    const std::string checksum = to_hex(sha256(document));
    document.replace(at + kChecksumLabel.size(), kHashDigits, checksum);
  }
  return document;
}

Result<Verification> verify_runs(const std::vector<std::string>& dirs, const std::vector<std::string>& reports,
                                 const AgreementHashes& agreed) {
  bool may_lack_checksum = true;
  Verification verification;
  std::vector<RunSummary> runs;
  for (const auto& dir : dirs) {
    const SealCheck seal = check_seal(dir);
    const auto hashes = hashes_of(dir);
    if (!hashes && seal.integrity != Integrity::altered) return hashes.error();
    if (const auto manifest = read_manifest(dir); manifest && manifest->format > kLastFormatWithoutChecksums) {
      may_lack_checksum = false;
      if (auto edited = reports.empty() ? edited_report_in(dir) : std::nullopt)
        verification.reports.push_back(std::move(*edited));
    }
    runs.push_back({.hashes = hashes ? *hashes : RunHashes{}});
    verification.runs.push_back({dir, runs.back().hashes, seal});
  }
  const RunHashes& all = verification.hashes = hashes_over(runs);
  for (const auto& path : reports) {
    if (lowercase(path).ends_with(".csv"))
      return Error{fmt::format("--verify: {} is a CSV list, which carries no hashes", path),
                   "Check its signature, or verify the report in another format."};
    const auto text = read_file(path, kLargestReport);
    if (!text) return text.error();
    verification.reports.push_back(verify_document(path, *text, all, agreed, may_lack_checksum));
  }
  return verification;
}

}  // namespace starctl
