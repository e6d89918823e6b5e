#include "checks/site_check.h"

#include <re2/re2.h>

#include <cmath>

#include "checks/norm.h"
#include "devices/parsing/value_text.h"
#include "evidence/redacted.h"
#include "inventory/profiles/profile_values.h"

namespace starctl {
namespace {

constexpr std::size_t kLongestQuote = 300;

Result<double> read_bound(std::string_view text) {
  if (const auto number = parse_number<double>(text); number && std::isfinite(*number)) return *number;
  return Error{fmt::format("'{}' is not a number", text)};
}

}  // namespace

const std::vector<std::string>& SiteCheck::keys() {
  static const std::vector<std::string> all = {"id", "command", "root", "expect", "severity", "summary", "remedy"};
  return all;
}

SiteCheck::SiteCheck(const YamlSection& entry) {
  entry.require("id");
  entry.require("command");
  command_ = {entry.text("id").value_or(fmt::format("{}unnamed", kSitePrefix)), entry.text("command").value_or("true"),
              entry.parsed<bool>("root", read_value<bool>).value_or(false) ? Privilege::root : Privilege::user};
  // The prefix prevents a clash with check ids that a later version of starctl adds.
  if (!re2::RE2::FullMatch(command_.id, R"(site\.[\w.-]+)"))
    entry.complain("id", fmt::format("'{}' must be 'site.' and then letters, digits, '_', '-' or '.'", command_.id));
  if (command_.line.empty()) entry.complain("command", "the command is empty");
  summary_ = entry.text("summary").value_or("the command's result is what the playbook expects");
  remedy_ = entry.text("remedy").value_or("Run the check's command on the host, and read its output.");
  severity_ = entry.choice<Status>("severity", {"fail", "warn"}).value_or(Status::fail);
  if (const YamlNode* expect = entry.find("expect"))
    read_expectations(entry.section(
        *expect, "'expect'", {"status", "equals", "contains", "lacks", "matches", "at_least", "at_most", "same"}));
  check_.emplace(
      CheckSpec{
          .id = command_.id, .summary = summary_, .reads = command_.line, .remedy = remedy_, .is_from_playbook = true},
      Judgement<Cluster>([this](const Cluster& cluster, Findings& findings) { judge(cluster, findings); }));
}

SiteCheck::~SiteCheck() = default;

void SiteCheck::read_expectations(const YamlSection& expect) {
  exit_status_ = expect.number("status", 0, 125).value_or(0);
  equals_ = expect.text("equals");
  contains_ = expect.texts("contains");
  lacks_ = expect.texts("lacks");
  at_least_ = expect.parsed("at_least", read_bound);
  at_most_ = expect.parsed("at_most", read_bound);
  same_everywhere_ = expect.parsed<bool>("same", read_value<bool>).value_or(false);
  if (const auto pattern = expect.text("matches")) {
    matches_ = std::make_unique<re2::RE2>(*pattern, re2::RE2::Quiet);
    if (!matches_->ok()) expect.complain("matches", "matches: " + matches_->error());
  }
}

std::string SiteCheck::first_unmet_expectation(const CommandOutput& output) const {
  const std::string& text = output.text;
  if (output.exit_status != exit_status_) return fmt::format("exit status {}", exit_status_);
  if (equals_ && text != *equals_) return fmt::format("exactly '{}'", *equals_);
  for (const auto& part : contains_) {
    if (!contains(text, part)) return fmt::format("output with '{}'", part);
  }
  for (const auto& part : lacks_) {
    if (contains(text, part)) return fmt::format("output without '{}'", part);
  }
  if (matches_ && !re2::RE2::PartialMatch(text, *matches_))
    return fmt::format("output that matches {}", matches_->pattern());
  // Do not read "1,500" or "1e3" as 1.
  const auto number = re2::RE2::PartialMatch(text, R"(^[-\d.]+[,eE][-+]?\d)") ? std::nullopt : leading_number(text);
  if (at_least_ && !(number && *number >= *at_least_)) return "at least " + decimal(*at_least_, 9);
  if (at_most_ && !(number && *number <= *at_most_)) return "at most " + decimal(*at_most_, 9);
  return "";
}

void SiteCheck::judge(const Cluster& cluster, Findings& findings) const {
  const auto output_on = [&](DeviceId host) {
    const auto& all = cluster.facts[host].site_checks;
    return all.contains(command_.id) ? all.at(command_.id) : not_collected();
  };
  Norm<std::string> norm;
  for (const DeviceId host : cluster.hosts) {
    if (const auto output = output_on(host)) norm.add(cluster.inventory[host].profile, output->text);
  }
  for (const DeviceId host : cluster.hosts) {
    const auto output = output_on(host);
    if (!output) {
      findings.on(host).error(output.error());
      continue;
    }
    std::string expected = first_unmet_expectation(*output);
    const auto usual = norm.usual(cluster.inventory[host].profile);
    if (expected.empty() && same_everywhere_ && usual != output->text)
      expected = usual ? usual->substr(0, kLongestQuote) + ", as on most hosts" : "the same on every host";
    if (expected.empty() && (same_everywhere_ || !lacks_.empty()) && contains(output->text, kRedacted)) {
      findings.on(host).error({"its output contained a credential, which was removed before it could be compared",
                               "Have the command print a hash, or test the value itself and set its exit status."});
      continue;
    }
    const std::string observed =
        fmt::format("{}{}", output->exit_status == 0 ? "" : fmt::format("exit status {}: ", output->exit_status),
                    output->text.empty() ? "no output" : output->text.substr(0, kLongestQuote));
    if (severity_ == Status::fail) findings.on(host).require(expected.empty(), expected, observed);
    if (severity_ != Status::fail) findings.on(host).advise(expected.empty(), expected, observed);
  }
}

void SiteCheck::write(YAML::Emitter& out) const {
  out << YAML::BeginMap;
  emit_entry(out, "id", command_.id);
  emit_entry(out, "command", command_.line);
  emit_entry(out, "root", value_text(command_.privilege == Privilege::root));
  emit_entry(out, "severity", name_of(severity_));
  emit_entry(out, "summary", summary_);
  emit_entry(out, "remedy", remedy_);
  out << "expect" << YAML::BeginMap << "status" << exit_status_;
  emit_list(out, "contains", contains_);
  emit_list(out, "lacks", lacks_);
  emit_entry(out, "same", value_text(same_everywhere_));
  if (equals_) emit_entry(out, "equals", *equals_);
  if (matches_) emit_entry(out, "matches", matches_->pattern());
  if (at_least_) emit_entry(out, "at_least", decimal(*at_least_, 9));
  if (at_most_) emit_entry(out, "at_most", decimal(*at_most_, 9));
  out << YAML::EndMap << YAML::EndMap;
}

}  // namespace starctl
