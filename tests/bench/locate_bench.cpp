#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "core/os/files.h"
#include "core/text.h"
#include "tests/bench/locate/likelihood.h"
#include "tests/bench/locate/score.h"
#include "tests/bench/locate/voting.h"

// `locate_bench accuracy FIRST_SEED COUNT` prints JSON; `locate_bench records ROWS FILE` writes records on star-64k.
namespace starctl {
namespace {

constexpr std::size_t kFlowsFromAPort = 24;
constexpr std::array kVotingThresholds = {0.01, 0.02, 0.04, 0.06, 0.1, 0.15};
constexpr std::array kLikelihoodThresholds = {5.0, 10.0, 15.0, 20.0, 30.0, 50.0, 100.0, 200.0, 500.0};
constexpr std::array kConfidenceBounds = {0.5, 0.9, 0.99, 1.0};

struct Bin {
  double confidence = 0;
  std::size_t named = 0;
  std::size_t right = 0;
};

std::string figures_of(const Score& score) {
  return fmt::format(R"("precision":{:.4f},"recall":{:.4f},"runs":{},"runs_naming":{})", score.precision(),
                     score.recall(), score.runs, score.runs_naming);
}

Score sum_of(const std::map<FaultKind, Score>& scores) {
  Score all;
  for (const auto& [kind, score] : scores) all += score;
  return all;
}

// A baseline is given the threshold with which it does best on these very scenarios, by the F1 score.
std::size_t best_of(std::span<const std::map<FaultKind, Score>> by_threshold) {
  const auto merit = [](const auto& scores) {
    const Score all = sum_of(scores);
    const double sum = all.precision() + all.recall();
    return sum > 0 ? all.precision() * all.recall() / sum : 0;
  };
  const auto best = std::max_element(by_threshold.begin(), by_threshold.end(),
                                     [&](const auto& a, const auto& b) { return merit(a) < merit(b); });
  return static_cast<std::size_t>(best - by_threshold.begin());
}

std::string baseline_figures(const std::map<FaultKind, Score>& scores, double threshold) {
  const Score healthy = scores.contains(FaultKind::healthy) ? scores.at(FaultKind::healthy) : Score{};
  return fmt::format(R"({},"healthy_runs":{},"healthy_runs_naming":{},"threshold":{})", figures_of(sum_of(scores)),
                     healthy.runs, healthy.runs_naming, threshold);
}

void print_accuracy(std::uint32_t first, std::uint32_t count) {
  const std::size_t kinds = enum_names(FaultKind{}).size();
  std::map<FaultKind, Score> own;
  std::array<std::map<FaultKind, Score>, kVotingThresholds.size()> voted;
  std::array<std::map<FaultKind, Score>, kLikelihoodThresholds.size()> searched;
  Score with_alternatives;
  std::map<double, Bin> bins;
  for (std::uint32_t seed = first; seed < first + count; ++seed) {
    // A fifth of the runs are healthy, so that a false alarm rate of 1% can be measured.
    const FaultKind kind = seed % 5 == 0 ? FaultKind::healthy : id_at<FaultKind>(1 + (seed - seed / 5) % (kinds - 1));
    const Arena& arena = arena_for(kind, static_cast<std::uint32_t>(std::mt19937(seed)()));
    Scenario scenario(arena.inventory, arena.topology, kind, seed);
    const std::string records = scenario.records(kFlowsFromAPort);
    const Verdict verdict = verdict_on_records(arena.inventory, records);
    const Score score = score_first_named(arena.inventory, verdict, scenario.truth);
    with_alternatives += score_verdict(arena.inventory, verdict, scenario.truth);
    if (score.right < std::max(score.named, score.faults))
      fmt::print(stderr, "seed {}, {}, {} cables: {} of {} found, {} named: {}\n", seed, name_of(kind),
                 arena.inventory.cables().size(), score.found, score.faults, score.named, verdict.summary);
    own[kind] += score;
    for (const Culprit& culprit : verdict.culprits) {
      Bin& bin = bins[*std::lower_bound(kConfidenceBounds.begin(), kConfidenceBounds.end(), culprit.confidence)];
      const bool is_right = std::any_of(scenario.truth.begin(), scenario.truth.end(),
                                        [&](const Part& part) { return is_part(arena.inventory, culprit, part); });
      bin = {bin.confidence + culprit.confidence, bin.named + 1, bin.right + (is_right ? 1 : 0)};
    }
    for (std::size_t i = 0; i < voted.size(); ++i)
      voted.at(i)[kind] += score_votes(arena.inventory, vote(scenario.flows, kVotingThresholds.at(i)), scenario.truth);
    const auto steps = search_likelihood(arena.inventory, records, kLikelihoodThresholds.front());
    for (std::size_t i = 0; i < searched.size(); ++i)
      searched.at(i)[kind] += score_parts(parts_named(steps, kLikelihoodThresholds.at(i)), scenario.truth);
  }
  const std::size_t best_vote = best_of(voted);
  const std::size_t best_search = best_of(searched);
  std::vector<std::string> by_kind;
  by_kind.reserve(own.size());
  for (const auto& [kind, score] : own)
    by_kind.push_back(fmt::format(R"("{}":{{{},"voting":{{{}}},"likelihood":{{{}}}}})", name_of(kind),
                                  figures_of(score), figures_of(voted.at(best_vote).at(kind)),
                                  figures_of(searched.at(best_search).at(kind))));
  std::vector<std::string> calibration;
  calibration.reserve(bins.size());
  for (const auto& [bound, bin] : bins)
    calibration.push_back(fmt::format(R"({{"up_to":{},"named":{},"mean_confidence":{:.3f},"right":{}}})", bound,
                                      bin.named, bin.confidence / static_cast<double>(bin.named), bin.right));
  const Score all = sum_of(own);
  fmt::print(
      R"({{{},"named":{},"healthy_runs_naming_anyone":{:.4f},"with_alternatives":{{{}}},"right_only_as_an_alternative":{},)"
      R"("voting":{{{}}},"likelihood":{{{}}},"calibration":[{}],"by_kind":{{{}}}}})"
      "\n",
      figures_of(all), all.named,
      static_cast<double>(own[FaultKind::healthy].runs_naming) / static_cast<double>(own[FaultKind::healthy].runs),
      figures_of(with_alternatives), with_alternatives.right_as_alternative,
      baseline_figures(voted.at(best_vote), kVotingThresholds.at(best_vote)),
      baseline_figures(searched.at(best_search), kLikelihoodThresholds.at(best_search)), join(calibration, ","),
      join(by_kind, ","));
}

bool write_records(std::size_t rows, const std::string& file) {
  const Arena arena(generate_preset("star-64k"));
  Scenario scenario(arena.inventory, arena.topology, FaultKind::six_at_once, 1);
  for (const Part& part : scenario.truth) fmt::print("{}\n", arena.inventory.describe(std::get<CableId>(part)));
  return static_cast<bool>(write_file(file, scenario.records(rows, rows), IfExists::replace));
}

}  // namespace
}  // namespace starctl

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 3) return 2;
  const auto number = static_cast<std::uint32_t>(std::stoul(words[1]));
  if (words[0] == "records") return starctl::write_records(number, words[2]) ? 0 : 1;
  starctl::print_accuracy(number, static_cast<std::uint32_t>(std::stoul(words[2])));
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}
