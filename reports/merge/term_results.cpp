#include "reports/merge/term_results.h"

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "core/host_set.h"
#include "core/text.h"
#include "reports/documents/customer_text.h"
#include "reports/documents/sections.h"
#include "reports/merge/key_figures.h"

namespace starctl {
namespace {

constexpr std::size_t kMostNamedInATerm = 3;
constexpr const char* kBitErrorTitle = "Bit error test";

struct CheckTally {
  StatusCounts counts{};
  std::size_t waived = 0;
  bool waits_for_apply = false;
};

std::string why_not_required(const std::string& reason) {
  return reason.empty() ? "not required by the terms" : reason + " (not required by the terms)";
}

std::string why_not_applicable(RequiredOn required_on) {
  if (required_on == RequiredOn::rdma_hosts) return "the plan has no RDMA network";
  if (required_on == RequiredOn::gpu_hosts) return "no host has a GPU";
  if (required_on == RequiredOn::hosts_with_mounts) return "no host's profile names any storage";
  return required_on == RequiredOn::every_host ? "no host can be contacted" : "the plan has no cables";
}

std::set<std::string> words_of_model(std::string_view model) {
  std::string spaced = lowercase(model);
  std::ranges::replace_if(
      spaced, [](unsigned char letter) { return letter < 0x80 && std::isalnum(letter) == 0; }, ' ');
  const auto words = split_words(spaced);
  return {words.begin(), words.end()};
}

// An order may have several lines for one model. The same parts must not count for each of them.
std::vector<OrderedEquipment> summed_by_model(const std::vector<OrderedEquipment>& lines) {
  std::vector<OrderedEquipment> orders;
  for (const OrderedEquipment& line : lines) {
    const auto same = std::ranges::find_if(orders, [&](const OrderedEquipment& each) {
      return each.kind == line.kind && words_of_model(each.model) == words_of_model(line.model);
    });
    if (same == orders.end()) {
      orders.push_back(line);
      continue;
    }
    same->count += line.count;
    same->serials.insert(same->serials.end(), line.serials.begin(), line.serials.end());
  }
  return orders;
}

// Whole words are compared, so that an H200 does not count as an H20.
TermResult equipment_result(const OrderedEquipment& order, const RunReport& report) {
  const auto wanted = words_of_model(order.model);
  std::map<std::string_view, bool> is_wanted;
  std::set<std::string> serials;
  std::size_t found = 0;
  for (const Asset* asset : delivered_assets(report, order.kind)) {
    const auto [model, is_new] = is_wanted.try_emplace(asset->model);
    if (is_new) model->second = std::ranges::includes(words_of_model(asset->model), wanted);
    if (!model->second) continue;
    ++found;
    serials.insert(lowercase(asset->serial));
  }
  auto missing = order.serials;
  std::erase_if(missing, [&](const std::string& serial) { return serials.contains(lowercase(serial)); });
  TermResult result{
      "equipment", "Delivered " + asset_noun(order.kind, 2),
      fmt::format("{}{}{}", with_separators(order.count), order.model.empty() ? "" : " × " + order.model,
                  order.serials.empty() ? "" : ", with " + counted(order.serials.size(), "listed serial number")),
      fmt::format("{} found{}", with_separators(found),
                  missing.empty() ? "" : "; missing: " + first_few(missing, kMostNamedInATerm))};
  if (found == 0 && !is_wanted.empty()) {
    std::vector<std::string> others;
    others.reserve(is_wanted.size());
    for (const auto& [model, is_match] : is_wanted) others.emplace_back(model);
    result.measured += "; there are " + first_few(others, kMostNamedInATerm);
  }
  if (found >= order.count && missing.empty()) result.state = TermState::met;
  if (result.state != TermState::met) result.remedy = "Compare the order with `report --list assets -o assets.csv`.";
  return result;
}

std::string extent_text(const Coverage& coverage, bool is_measured) {
  const bool is_of_cables = coverage.cables > 0;
  const std::size_t all = is_of_cables ? coverage.cables : coverage.hosts;
  const std::string whole = counted(all, is_of_cables ? "cable" : "host");
  if (!is_measured) return whole;
  const std::size_t untested = is_of_cables ? coverage.untested_cables : coverage.gap.hosts.size();
  return fmt::format("{} of {} tested", with_separators(all - untested), whole);
}

std::string shortfall_text(const Coverage& coverage, std::size_t checks, bool waits_for_apply) {
  std::vector<std::string> parts;
  const bool lacks_checks = !coverage.missing_checks.empty() && coverage.missing_checks.size() < checks;
  if (coverage.gap.was_run) parts.push_back(extent_text(coverage, true));
  if (coverage.has_exchanged_parts) parts.emplace_back("parts were exchanged after their test");
  if (!coverage.weakness.empty()) parts.push_back("a test does not count, as " + coverage.weakness);
  if (lacks_checks)
    parts.push_back(fmt::format("{} of its {} checks did not run", coverage.missing_checks.size(), checks));
  if (!parts.empty()) return join(parts, "; ");
  if (waits_for_apply) return "not tested: it interrupts service, and was not started";
  return coverage.gap.was_skipped ? "not tested: it was left out" : "not tested";
}

class TermsAssessor {
 public:
  TermsAssessor(const StageCoverage& coverage, const Exchanges& exchanges, RunReport& report)
      : coverage_(coverage), exchanges_(exchanges), report_(report), terms_(report.terms) {
    for (const Finding& finding : report.findings) {
      CheckTally& tally = tallies_[finding.check];
      tally.counts.add(finding.status);
      tally.waits_for_apply = tally.waits_for_apply || waits_for_apply(finding);
      tally.waived += finding.waived ? 1 : 0;
    }
  }

  void add_stage(const StageTerms& stage) {
    const std::string title(stage.traits.title);
    std::vector<std::string> checks;
    std::map<std::string, std::vector<std::string>> excluded_for;
    for (const auto& [id, check] : stage.checks) {
      if (id != kBitErrorCheck && !check.excluded) checks.push_back(id);
      if (id != kBitErrorCheck && check.excluded) excluded_for[*check.excluded].push_back(topic_of(id));
    }
    if (stage.checks.contains(kProfileCheck))
      checks.insert(checks.end(), coverage_.site_checks().begin(), coverage_.site_checks().end());
    if (stage.excluded || checks.empty()) {
      omit(title, stage.excluded.value_or(""), {checks.begin(), checks.end()});
    } else {
      add_checks(stage, {stage.name, title}, checks);
      for (const auto& [reason, topics] : excluded_for)
        excluded_checks_.push_back({capitalised(first_few(topics, kMostNamedInATerm)), why_not_required(reason)});
    }
    const auto bit_errors = stage.checks.find(kBitErrorCheck);
    if (bit_errors == stage.checks.end()) return;
    if (stage.requires_check(kBitErrorCheck))
      return add_checks(stage, {"bit_error_test", kBitErrorTitle}, {bit_errors->first});
    omit(kBitErrorTitle, bit_errors->second.excluded.value_or(stage.excluded.value_or("")), {bit_errors->first});
  }

  void add_racks(const RackTraffic::Tally& racks) {
    const std::string title = "Traffic between racks";
    if (racks.without_login > 0)
      report_.omissions.push_back({"Traffic to " + counted(racks.without_login, "rack"), "no host there has a login"});
    if (racks.pairs == 0) return;
    const bool is_met = racks.seen == racks.pairs;
    if (const auto& reason = terms_.rack_traffic_excluded) {
      if (!is_met) report_.omissions.push_back({title, why_not_required(*reason)});
      return;
    }
    note_age(racks.oldest);
    report_.term_results.push_back(
        {"rack_traffic", title, "between every two racks",
         fmt::format("seen for {} of {}{}", with_separators(racks.seen), counted(racks.pairs, "pair"),
                     is_met ? "" : "; none between " + racks.example),
         is_met ? TermState::met : TermState::not_met,
         is_met ? "" : "Run the stage 'fabric' once with hosts of every rack, such as `validate --playbook sweep`."});
  }

  // They come after the whole stages that were left out, which matter more.
  void add_excluded_checks() { std::ranges::move(excluded_checks_, std::back_inserter(report_.omissions)); }

  // Call it last: it is about the runs that the other terms rest on.
  void add_age() {
    if (!terms_.max_age) return;
    const auto age = oldest_ ? report_.age_of(*oldest_) : std::chrono::seconds();
    const bool is_met = oldest_ && age <= *terms_.max_age;
    report_.term_results.push_back(
        {"max_age", "Age of results", "at most " + length_text(*terms_.max_age),
         oldest_ ? fmt::format("the oldest is {} old", age_text(age)) : "there are none",
         is_met ? TermState::met : TermState::not_met,
         is_met || !oldest_ ? "" : fmt::format("Repeat the run of {}.", utc_text(report_[*oldest_].started))});
  }

 private:
  std::size_t count(const std::vector<std::string>& checks, Status status) {
    std::size_t sum = 0;
    for (const auto& check : checks) sum += tallies_[check].counts[status];
    return sum;
  }

  void note_age(std::optional<RunIndex> run) { oldest_ = std::max(oldest_, run); }

  void omit(const std::string& title, const std::string& reason, const std::vector<std::string>& checks) {
    const bool has_results =
        count(checks, Status::pass) + count(checks, Status::warn) + count(checks, Status::fail) > 0;
    report_.omissions.push_back({title, why_not_required(reason) + (has_results ? "; some results are shown" : "")});
  }

  std::string requirement(const StageTerms& stage, const Coverage& coverage, bool is_bit_error_test) const {
    std::string text = extent_text(coverage, false);
    const Millis least = is_bit_error_test ? terms_.min_bit_error_test : terms_.min_soak;
    if ((is_bit_error_test || stage.requires_check(kSoakCheck)) && least > Millis())
      text += ", at least " + length_text(least);
    return is_bit_error_test || stage.main_limit.empty() ? text : fmt::format("{}; {}", text, stage.main_limit);
  }

  std::string remedy_for_gap(const Coverage& coverage, const StageTerms& stage, std::size_t checks,
                             bool is_bit_error_test) const {
    const Gap& gap = coverage.gap;
    std::string text = fmt::format("Run the stage '{}'", gap.stage);
    if (gap.hosts.size() < coverage.hosts)
      text +=
          gap.hosts.empty() ? " on the whole cluster" : " on " + fold_host_set(report_.inventory.names_of(gap.hosts));
    if (gap.hosts.size() == 1 && coverage.hosts > 1 && stage.traits.tests_nics && !stage.checks.contains(kProfileCheck))
      text += " and at least one other host";
    if (is_bit_error_test)
      return text + " with --apply." + (coverage.weakness.empty() ? "" : " A lower --ber makes it longer.");
    if (stage.requires_check(kSoakCheck))
      return fmt::format("{} with --soak {}s.", text, std::chrono::ceil<std::chrono::seconds>(terms_.min_soak).count());
    if (!coverage.missing_checks.empty() && coverage.missing_checks.size() < checks)
      text +=
          ", with " + first_few({coverage.missing_checks.begin(), coverage.missing_checks.end()}, kMostNamedInATerm);
    return text + ".";
  }

  void add_checks(const StageTerms& stage, TermResult result, const std::vector<std::string>& checks) {
    const bool is_bit_error_test = checks.front() == kBitErrorCheck;
    Coverage coverage = coverage_.coverage_of(stage, checks, exchanges_);
    if (coverage.hosts + coverage.cables == 0) {
      const std::string why = why_not_applicable(stage.traits.required_on);
      if (!stage.is_named && stage.traits.required_on != RequiredOn::every_host)
        return report_.omissions.push_back({result.title, why});
      return report_.term_results.push_back({result.id, result.title, "tested", "not tested: " + why,
                                             TermState::not_met,
                                             "Correct the plan or the profile, or take the stage out of the terms."});
    }
    if (coverage.gap.was_run) note_age(coverage.oldest);
    result.required = requirement(stage, coverage, is_bit_error_test);
    const std::size_t failures = count(checks, Status::fail);
    const std::size_t errors = count(checks, Status::error);
    std::size_t waived = 0;
    for (const auto& check : checks) waived += tallies_[check].waived;
    std::vector<std::string> parts;
    if (failures > 0) parts.push_back(counted(failures, "failure"));
    if (errors > 0) parts.push_back(counted(errors, "result") + " not determined");
    if (waived > 0) parts.push_back(with_separators(waived) + " waived");
    const bool is_clean = parts.empty();
    if (coverage.is_complete()) {
      parts.insert(parts.begin(), extent_text(coverage, false) + (is_clean ? " passed" : " tested") +
                                      (coverage.shortest ? " for " + length_text(*coverage.shortest) : ""));
      if (auto figure = key_figure(report_, checks)) parts.push_back(std::move(*figure));
    } else {
      parts.push_back(shortfall_text(coverage, checks.size(), tallies_[checks.front()].waits_for_apply));
      result.remedy = remedy_for_gap(coverage, stage, checks.size(), is_bit_error_test);
      if (is_bit_error_test) coverage.gap.stage = "bit error test";
      report_.gaps.push_back(coverage.gap);
    }
    result.measured = join(parts, "; ");
    if (coverage.is_complete() && errors == 0) result.state = waived > 0 ? TermState::waived : TermState::met;
    if (failures > 0) result.state = TermState::failed;
    report_.term_results.push_back(std::move(result));
  }

  const StageCoverage& coverage_;
  const Exchanges& exchanges_;
  RunReport& report_;
  const Terms& terms_;
  std::unordered_map<std::string, CheckTally> tallies_;
  std::vector<Omission> excluded_checks_;
  std::optional<RunIndex> oldest_;
};

}  // namespace

void assess_terms(const StageCoverage& coverage, const RackTraffic& racks, const Exchanges& exchanges,
                  RunReport& report) {
  for (const OrderedEquipment& order : summed_by_model(report.terms.equipment))
    report.term_results.push_back(equipment_result(order, report));
  TermsAssessor assessor(coverage, exchanges, report);
  for (const StageTerms& stage : report.terms.stages) assessor.add_stage(stage);
  assessor.add_racks(racks.tally());
  assessor.add_excluded_checks();
  assessor.add_age();
  std::ranges::move(other_omissions(report), std::back_inserter(report.omissions));
}

}  // namespace starctl
