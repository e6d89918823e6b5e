#include "diagnose/logs/signatures.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "core/formats/yaml_section.h"

namespace starctl::embedded {
std::string_view job_signatures();
}

namespace starctl {

namespace {

constexpr int kSignaturesVersion = 1;
constexpr int kMostGroups = 15;

std::shared_ptr<const RE2> compile_pattern(const std::string& written) {
  RE2::Options options(RE2::Latin1);  // so that invalid UTF-8 cannot prevent a match
  options.set_log_errors(false);
  return std::make_shared<const RE2>(written, options);
}

void read_pattern(const YamlSection& entry, Signature& signature) {
  const auto written = entry.text("pattern");
  if (!written) return;
  const auto pattern = compile_pattern(*written);
  if (!pattern->ok() || pattern->NumberOfCapturingGroups() > kMostGroups)
    return entry.complain(
        "pattern", "pattern: " + (pattern->ok() ? fmt::format("more than {} groups", kMostGroups) : pattern->error()));
  signature.slots.resize(static_cast<std::size_t>(pattern->NumberOfCapturingGroups()));
  for (const auto& [name, place] : pattern->NamedCapturingGroups()) {
    // RE2 allows each group name once, so a repeated name has a digit after it.
    const auto slot = parse_enum<Slot>(std::string_view(name).substr(0, name.find_first_of("0123456789")));
    if (!slot)
      entry.complain("pattern",
                     fmt::format("pattern: there is no group '{}'{}", name, did_you_mean(name, all_names<Slot>())));
    signature.slots.at(static_cast<std::size_t>(place - 1)) = slot;
  }
  signature.pattern = pattern;
}

Signature read_signature(const YamlSection& entry) {
  entry.require("id");
  Signature signature{entry.text("id").value_or(""), entry.choice<LineRole>("role").value_or(LineRole::cause),
                      entry.choice<LineSource>("source").value_or(LineSource::job)};
  const bool names_a_fault = signature.role == LineRole::cause || signature.role == LineRole::symptom;
  if (names_a_fault) entry.require("class");
  if (names_a_fault) entry.require("says");
  signature.blames = entry.choice<VerdictClass>("class", {"network", "host", "application", "undetermined"})
                         .value_or(VerdictClass::undetermined);
  CulpritKind usual = CulpritKind::process;
  if (signature.blames == VerdictClass::host) usual = CulpritKind::host;
  if (signature.blames == VerdictClass::network) usual = CulpritKind::nic;
  signature.part = entry.choice<CulpritKind>("part", {"link", "nic", "gpu", "host", "process"}).value_or(usual);
  signature.effect = entry.choice<LineEffect>("effect").value_or(LineEffect::unknown);
  signature.says = entry.text("says").value_or("");
  signature.remedy = entry.text("remedy").value_or("");
  signature.texts = entry.texts("text");
  if (signature.texts.empty() && signature.source != LineSource::traceback)
    entry.complain("text", "a signature needs a `text` to look for");
  for (const auto& text : signature.texts) {
    if (text.size() < (signature.role == LineRole::progress ? 1 : KeywordFinder::kShortestKeyword))
      entry.complain("text",
                     fmt::format("text: '{}' is shorter than {} characters", text, KeywordFinder::kShortestKeyword));
  }
  read_pattern(entry, signature);
  for (const auto& written : entry.texts("unless")) {
    const auto& pattern = signature.exclusions.emplace_back(compile_pattern(written));
    if (!pattern->ok()) entry.complain("unless", "unless: " + pattern->error());
  }
  return signature;
}

Outcome read_signature_file(std::string_view file, std::string_view text, std::vector<Signature>& into) {
  const auto tree = parse_yaml(file, text);
  if (!tree) return tree.error();
  Mistakes mistakes;
  const YamlSection top(file, *tree, "a file of signatures", {"version", "signatures"}, mistakes);
  top.expect_version(kSignaturesVersion);
  top.require("signatures");
  for (const YamlNode& node : top.list("signatures"))
    into.push_back(read_signature(top.section(
        node, "a signature",
        {"id", "role", "source", "class", "part", "effect", "says", "remedy", "text", "pattern", "unless"})));
  return mistakes.empty() ? Outcome(Done{}) : mistakes.to_error();
}

}  // namespace

std::optional<Slots> Signature::match(std::string_view body) const {
  for (const auto& exclusion : exclusions) {
    if (RE2::PartialMatch({body.data(), body.size()}, *exclusion)) return std::nullopt;
  }
  Slots found{};
  if (!pattern) return found;
  std::array<re2::StringPiece, kMostGroups + 1> groups{};
  const int wanted = pattern->NamedCapturingGroups().empty() ? 0 : static_cast<int>(slots.size()) + 1;
  if (!pattern->Match({body.data(), body.size()}, 0, body.size(), RE2::UNANCHORED, groups.data(), wanted))
    return std::nullopt;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const auto& group = groups.at(i + 1);
    if (slots[i] && !group.empty()) found.at(static_cast<std::size_t>(*slots[i])) = {group.data(), group.size()};
  }
  return found;
}

Result<Signatures> Signatures::with(const std::vector<SiteSignatures>& own) {
  Signatures made;
  auto files = own;
  files.push_back({"the built-in signatures", std::string(embedded::job_signatures())});
  for (const SiteSignatures& file : files) {
    if (const auto read = read_signature_file(file.path, file.text, made.all_); !read) return read.error();
  }
  for (std::size_t i = 0; i < made.all_.size(); ++i) {
    if (made.all_[i].role == LineRole::progress || made.all_[i].texts.empty()) {
      made.without_keyword_.push_back(i);
      continue;
    }
    for (const auto& text : made.all_[i].texts) made.by_keyword_.emplace(made.keywords_.add(text), i);
  }
  return made;
}

bool Signatures::may_claim_success(std::size_t keyword) const {
  const auto [first, end] = by_keyword_.equal_range(keyword);
  return std::any_of(first, end, [&](const auto& each) { return all_[each.second].role == LineRole::success; });
}

std::vector<const Signature*> Signatures::candidates_for(std::string_view body, bool ends_a_traceback) const {
  std::set<std::size_t> places(without_keyword_.begin(), without_keyword_.end());
  for (const std::size_t keyword : keywords_.all_in(body)) {
    for (auto [each, end] = by_keyword_.equal_range(keyword); each != end; ++each) places.insert(each->second);
  }
  std::vector<const Signature*> candidates;
  for (const std::size_t place : places) {
    if (all_[place].source != LineSource::traceback || ends_a_traceback) candidates.push_back(&all_[place]);
  }
  return candidates;
}

}  // namespace starctl
