#include "playbooks/playbook.h"
#include "playbooks/report/effort.h"
#include "playbooks/report/terms_file.h"
#include "reports/documents/customer_text.h"
#include "reports/documents/documents.h"
#include "reports/page/page.h"
#include "reports/page/pictures.h"
#include "tests/support/invented_runs.h"
#include "tests/support/judged_fleet.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

const std::string kWithSoak = std::string(kInventedTerms) + "  - soak\n";

// Returns "STATE: MEASURED", or "" if the report has no such term.
std::string term_in(const RunReport& report, const std::string& id) {
  const auto term = std::ranges::find(report.term_results, id, &TermResult::id);
  return term == report.term_results.end() ? "" : fmt::format("{}: {}", name_of(term->state), term->measured);
}

InventedRun on_roce() { return InventedRun(clos({.transport = Transport::roce})); }

InventedRun with_every_stage() {
  InventedRun run = on_roce();
  for (const char* kind : {"checks", "cabling", "links", "sweep", "gpus", "rdma", "collectives", "soak"})
    run.runs(fmt::format("{{run: {}}}", kind));
  run.effort.is_applied = true;
  for (std::size_t i = 0; i < run.inventory.cables().size(); ++i)
    run.effort.bit_error_tests[id_at<CableId>(i)] = {Millis(30'000), true};
  return run;
}

InventedRun with_part(InventedRun run, const std::string& device, Asset part) {
  part.device = *run.inventory.find_device(device);
  run.assets.push_back(std::move(part));
  return run;
}

TEST(BuiltInTerms, NeedEveryStageThatApplies) {
  EXPECT_EQ(merged_under("", {with_every_stage()}).acceptance, Acceptance::accepted);
  for (std::size_t i = 0; i < with_every_stage().result.stages.size(); ++i) {
    InventedRun run = with_every_stage();
    run.result.stages.erase(run.result.stages.begin() + static_cast<std::ptrdiff_t>(i));
    EXPECT_EQ(merged_under("", {run}).overall, Overall::incomplete) << i;
  }
  InventedRun with_mounts = with_every_stage();
  with_mounts.effort.has_mounts = {with_mounts.scope.hosts().front()};
  EXPECT_EQ(term_in(merged_under("", {with_mounts}), "storage"), "not_met: not tested");
  InventedRun without_gpus;
  for (const DeviceId host : without_gpus.scope.hosts()) without_gpus.effort.has_gpus[host] = false;
  EXPECT_THAT(omitted_section(merged_under("", {without_gpus})).lines,
              Contains("GPU compute and memory: no host has a GPU"));
  EXPECT_EQ(term_in(merged_under("", {InventedRun()}), "rdma"), "");  // its plane is plain Ethernet
  EXPECT_THAT(term_in(merged_under("version: 1\nstages: [gpus]\n", {without_gpus}), "gpus"), HasSubstr("not_met"));
}

TEST(BuiltInTerms, AreNotMetByFewerChecksOrGentlerSettings) {
  for (const auto& [stage, id, why] : std::vector<std::array<std::string, 3>>{
           {"{run: checks, checks: [host.profile]}", "hosts", "checks did not run"},
           {"{run: soak, time: 1s}", "soak", "its length was 1 s instead of 2 min"},
           {"{run: soak, model: stream}", "soak", "it had no built-in GPU burn"},
           {"{run: soak, carrier: tcp}", "soak", "it had no RDMA"},
           {"{run: sweep, max_loss: 50%}", "fabric", "its limit on loss was 50% instead of 0.1%"},
           {"{run: gpus, tests: [gemm]}", "gpus", "it had no GPU burn"},
           {"{run: rdma, patterns: [loopback]}", "rdma", "it had no incast pattern"},
           {"{run: collectives, engines: [builtin]}", "collectives", "does not count"}}) {
    InventedRun run = with_every_stage();
    std::erase_if(run.result.stages,
                  [name = id](const StageResult& each) { return name == "hosts" && each.name == "checks"; });
    EXPECT_THAT(term_in(merged_under("", {run.runs(stage)}), id), AllOf(HasSubstr("not_met"), HasSubstr(why))) << stage;
  }
}

TEST(BuiltInTerms, ATestThatWaitedForApplyIsNotDoneButHidesNoEarlierOne) {
  InventedRun dry = with_every_stage();
  dry.effort.is_applied = false;
  dry.effort.soaks.clear();
  dry.effort.bit_error_tests.clear();
  for (const char* id : {"soak", "bit_error_test"})
    EXPECT_THAT(term_in(merged_under("", {dry}), id), HasSubstr("not_met"));
  EXPECT_EQ(merged_under("", {dry, with_every_stage()}).acceptance, Acceptance::accepted);
}

TEST(BuiltInTerms, NeedTrafficBetweenEveryTwoRacks) {
  const InventedRun whole(clos({.units = 3}));
  const auto between = [&](const std::string& hosts) {
    InventedRun run = whole;
    run.effort.exchanged_traffic = InventedRun(whole.inventory, hosts).effort.exchanged_traffic;
    return run;
  };
  EXPECT_THAT(term_in(merged({between("h[1-4]"), between("h[5-8]")}), "rack_traffic"),
              HasSubstr("not_met: seen for 0 of 3"));
  const RunReport chain = merged({between("h1,h5"), between("h5,h9")});
  EXPECT_THAT(term_in(chain, "rack_traffic"), HasSubstr("not_met: seen for 2 of 3 pairs; none between"));
  EXPECT_EQ(chain.overall, Overall::incomplete);
  EXPECT_EQ(merged({between("h1,h5"), between("h5,h9"), between("h2,h10")}).acceptance, Acceptance::accepted);
}

TEST(TermsFile, SetsTheLeastLengthsAndTheGreatestAge) {
  const InventedRun run = with_every_stage();
  const auto under = [&](const std::string& line) { return merged_under("version: 1\n" + line, {run}); };
  EXPECT_EQ(term_in(under("min_soak: 10m"), "soak"), "met: 8 hosts passed for 10 min");
  EXPECT_THAT(term_in(under("min_soak: 12h"), "soak"), HasSubstr("10 min instead of 12 h"));
  EXPECT_THAT(term_in(under("min_bit_error_test: 30s"), "bit_error_test"), HasSubstr("passed for 30 s"));
  EXPECT_THAT(term_in(under("min_bit_error_test: 31s"), "bit_error_test"), HasSubstr("30 s instead of 31 s"));
  EXPECT_EQ(term_in(under("max_age: 6h"), "max_age"), "met: the oldest is 5 h old");
  EXPECT_THAT(term_in(under("stages: [{run: gpus, dcgm: 3}]"), "gpus"), HasSubstr("no DCGM diagnostic level"));
  for (const char* line : {"min_soak: 12h", "min_bit_error_test: 31s", "max_age: 4h"})
    EXPECT_EQ(under(line).overall, Overall::incomplete) << line;

  // Fresh runs of other hosts or other stages do not make an old result young.
  InventedRun old = InventedRun().runs("{run: soak}");
  old.summary.started -= std::chrono::days(20);
  const std::string terms = kWithSoak + "max_age: 14d\n";
  EXPECT_EQ(term_in(merged_under(terms, {InventedRun(), old}), "max_age"), "not_met: the oldest is 20 days old");
  EXPECT_EQ(merged_under(terms, {InventedRun().runs("{run: soak}"), old}).acceptance, Acceptance::accepted);
}

TEST(TermsFile, EquipmentIsCountedByWholeWordsOfItsModelAndBySerialNumber) {
  const InventedRun run = with_part(with_part(InventedRun(), "h1", {{}, AssetKind::gpu, "a", "NVIDIA H200 NVL", "S1"}),
                                    "h2", {{}, AssetKind::gpu, "a", "NVIDIA H200 NVL", "S2"});
  for (const auto& [order, result] : {std::pair("model: h200, count: 2", "met: 2 found"),
                                      {"count: 3", "not_met: 2 found"},
                                      {"model: H20, count: 2", "not_met: 0 found; there are NVIDIA H200 NVL"},
                                      {"model: H200, count: 2}, {kind: gpu, model: h200, count: 2", "not_met: 2 found"},
                                      {"serials: [S1, S3]", "not_met: 2 found; missing: S3"}})
    EXPECT_EQ(term_in(merged_under(fmt::format("{}equipment: [{{kind: gpu, {}}}]", kInventedTerms, order), {run}),
                      "equipment"),
              result);
}

TEST(TermsFile, WhatIsNotRequiredNeedNotWorkButMustNotFail) {
  const std::string terms = std::string(kInventedTerms) + "not_required: {rdma: The lab has no verbs}\n";
  const RunReport report = merged_under(terms, {InventedRun().finds("rdma.transfer", Status::error, "h1")});
  EXPECT_EQ(report.acceptance, Acceptance::accepted);
  EXPECT_THAT(omitted_section(report).lines,
              AllOf(Contains("RDMA bandwidth and latency: The lab has no verbs (not required by the terms)"),
                    Contains(HasSubstr("Bit error test"))));
  EXPECT_EQ(merged_under(terms, {InventedRun().finds("rdma.transfer", Status::fail, "h1")}).acceptance,
            Acceptance::rejected);
}

TEST(TermsFile, NamesEachMistakeWithItsPlace) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"custmer: A", "t:2: a file of terms has no key 'custmer'; did you mean 'customer'?"},
           {"stages:\n  - links\n  - sweeep", "t:4: stages: 'sweeep' is not one of"},
           {"stages: []", "the list is empty"},
           {"stages:", "'stages' is empty"},
           {"stages: [login]", "no test but a login"},
           {"stages: [sweep, fabric]", "listed twice"},
           {"stages: [{run: ping}]", "'ping' is not one of"},
           {"stages: [{run: soak, time: 1h}]", "as 'min_soak'"},
           {"stages: [{run: links, burn: 1h}]", "only a 'gpus' stage has 'burn'"},
           {"stages: [links]\nmin_soak: 1h", "t:3: min_soak: these terms do not require that test"},
           {"stages: [rdma]\nnot_required: {rdma: no}", "also listed"},
           {"min_soak: 12", "needs a unit"},
           {"max_age: 2 weeks", "is not a duration"},
           {"not_required: {rmda: none}", "did you mean 'rdma'?"},
           {"not_required: {rdma: }", "needs a reason"},
           {"not_required: {'*': none}", "measures nothing"},
           {"not_required: [rdma]", "must be a map"},
           {"equipment: [{kind: gpus, count: 8}]", "did you mean 'gpu'?"},
           {"equipment: [{kind: gpu}]", "needs 'count'"},
           {"equipment: [{kind: gpu, count: 1, serials: [a, b]}]", "fewer than"}})
    EXPECT_THAT(error_of(parse_terms("t", "version: 1\n" + text, clos())), HasSubstr(message)) << text;
  EXPECT_THAT(error_of(parse_terms("t", "customer: A", clos())), HasSubstr("needs 'version'"));
  EXPECT_THAT(error_of(parse_terms("t", "version: 2", clos())), HasSubstr("needs a newer starctl"));
}

TEST(Strength, OnlyATestAtLeastAsStrongClearsAFailure) {
  for (const auto& [check, strong, weak] : std::vector<std::array<std::string, 3>>{
           {"soak.gpus", "{run: soak, time: 12h}", "{run: soak, time: 1s}"},
           {"soak.gpus", "{run: soak}", "{run: soak, command: 'true'}"},
           {"soak.traffic", "{run: soak}", "{run: soak, model: stream}"},
           {"soak.traffic", "{run: soak}", "{run: soak, carrier: tcp}"},
           {"soak.counters", "{run: soak}", "{run: soak, line_rate: off}"},
           {"link.prbs", "{run: links, test_ber: 1e-15}", "{run: links}"},
           {"link.prbs", "{run: links}", "{run: links, confidence: 50%}"},
           {"link.errors", "{run: links, sample: 1m}", "{run: links}"},
           {"link.ber", "{run: links}", "{run: links, max_raw_ber: 1e-3}"},
           {"fabric.loss", "{run: sweep}", "{run: sweep, packets: 20}"},
           {"gpu.diagnostic", "{run: gpus, dcgm: 4}", "{run: gpus, dcgm: 2}"},
           {"gpu.burn", "{run: gpus, burn: 1h}", "{run: gpus}"},
           {"rdma.bandwidth", "{run: rdma}", "{run: rdma, memory: host}"},
           {"nccl.network", "{run: collectives}", "{run: collectives, sizes: 4K}"},
           {"storage.throughput", "{run: storage, duration: 1m}", "{run: storage}"}}) {
    const auto failed = [id = check](const std::string& stage) {
      return on_roce().runs(stage).finds(id, Status::fail, "h2");
    };
    const RunReport report = merged({on_roce().runs(weak), failed(strong)});
    EXPECT_EQ(report.acceptance, Acceptance::rejected) << weak;
    EXPECT_THAT(report_as_csv(report, CsvList::punch), HasSubstr("A later test does not clear this, because it"))
        << weak;
    EXPECT_THAT(report.repaired, IsEmpty());
    EXPECT_EQ(merged({on_roce().runs(strong), on_roce().runs(weak), failed(strong)}).repaired.size(), 1U) << strong;
  }
}

TEST(Strength, ASoakOfFewerHostsClearsAGpuButNotTheTrafficOfAll) {
  const auto after_failure_of = [](const char* check) {
    InventedRun old = InventedRun().runs("{run: soak}").finds(check, Status::fail, "h2");
    InventedRun pair = InventedRun(clos(), "h[1-2]").runs("{run: soak}");
    old.effort.group_checks = pair.effort.group_checks = {"soak.traffic"};
    return merged_under(kWithSoak, {pair, old}).acceptance;
  };
  EXPECT_EQ(after_failure_of("soak.gpus"), Acceptance::accepted);
  EXPECT_EQ(after_failure_of("soak.traffic"), Acceptance::rejected);
}

TEST(Strength, FecCountersDoNotClearAFailureOfPrbs) {
  const InventedRun old = with_every_stage().finds("link.prbs", Status::fail, "h2:rail0");
  InventedRun by_counters = with_every_stage();
  EXPECT_EQ(merged_under("", {by_counters, old}).acceptance, Acceptance::accepted);
  for (auto& [cable, test] : by_counters.effort.bit_error_tests) test.is_prbs = false;
  EXPECT_EQ(merged_under("", {by_counters, old}).acceptance, Acceptance::rejected);
}

TEST(Strength, AProfileIsWeakerOnlyWhereItLoosensOrDropsAKey) {
  const auto strength_with = [](const std::string& lines, const std::string& check) {
    const TestFleet fleet{.profile = lines};
    const RunPlan plan = fleet.plan();
    const std::string& reference = plan.inventory[plan.scope.hosts().front()].profile;
    return effort_of(plan, fleet.facts(plan), {}).of_profile.at({reference, check});
  };
  const auto shortfall = [&](const std::string& check, const std::string& newer, const std::string& older) {
    return strength_with(newer, check).shortfall_from(strength_with(older, check)).value_or("");
  };
  EXPECT_EQ(shortfall("gpu.count", "gpu: {count: 7}", ""), "its profile key gpu.count was 7 instead of 8");
  EXPECT_EQ(shortfall("gpu.driver", "", "gpu: {driver: '570.*'}"), "it had no profile key gpu.driver");
  EXPECT_EQ(shortfall("pcie.link", "gpu: {count: 7}", ""), "");
  EXPECT_EQ(shortfall("gpu.driver", "gpu: {driver: '580.*'}", "gpu: {driver: '570.*'}"), "");
}

InventedRun planned_at(std::uint64_t gigabits) {
  Inventory plan = clos();
  Plane plane = plan.planes().front();
  plane.speed = Speed{gigabits * 1000};
  plan.replace_plane(PlaneId{}, plane);
  return InventedRun(plan).runs("{run: links, checks: [link.state, link.speed]}");
}

TEST(PlanChanges, ALowerSpeedIsNoRepairAndAHigherOneNeedsItsTest) {
  const std::string terms = "version: 1\nstages: [{run: links, checks: [link.state, link.speed]}]\n";
  const InventedRun slow = planned_at(400).finds("link.speed", Status::fail, "h1:rail0");
  InventedRun untested = planned_at(400);
  untested.result.stages.clear();
  untested.result.findings.clear();
  EXPECT_EQ(merged_under(terms, {planned_at(400), slow}).acceptance, Acceptance::accepted);
  EXPECT_EQ(merged_under(terms, {planned_at(200), slow}).acceptance, Acceptance::rejected);
  EXPECT_EQ(merged_under(terms, {untested, planned_at(200), slow}).acceptance, Acceptance::rejected);
  EXPECT_EQ(merged_under(terms, {untested, planned_at(400)}).acceptance, Acceptance::accepted);
  EXPECT_THAT(term_in(merged_under(terms, {untested, planned_at(200)}), "links"),
              HasSubstr("planned speed was 200G instead of 400G"));
}

TEST(PlanChanges, APassDoesNotStandForAProfileThatAsksForSomethingElse) {
  const auto with_driver = [](const std::string& version) {
    const TestFleet fleet{.profile = fmt::format("gpu: {{driver: '{}'}}", version)};
    const RunPlan plan = fleet.plan();
    InventedRun run;
    const DeviceId host = run.scope.hosts().front();
    run.effort.profile_values[{run.inventory[host].profile, "gpu.xid"}] =
        effort_of(plan, fleet.facts(plan), {})
            .profile_values.at({plan.inventory[plan.scope.hosts().front()].profile, "gpu.xid"});
    return run;
  };
  InventedRun untested = with_driver("580.*");
  untested.result.stages.clear();
  EXPECT_EQ(merged({untested, with_driver("580.*")}).acceptance, Acceptance::accepted);
  EXPECT_THAT(term_in(merged({untested, with_driver("570.*")}), "hosts"),
              HasSubstr("no profile key gpu.driver of 580.*"));
}

TEST(Strength, APingIsClearedOnlyBetweenTheSameEnds) {
  const auto ping = [](const char* ends) { return InventedRun().runs(fmt::format("{{run: ping, {}}}", ends)); };
  const InventedRun lost = ping("from: h1, to: h5").finds("ping.delivery", Status::fail, "h1:rail0");
  EXPECT_EQ(merged({ping("from: h1, to: h2"), lost}).acceptance, Acceptance::rejected);
  EXPECT_EQ(merged({ping("from: h5, to: h1"), lost}).acceptance, Acceptance::accepted);
}

TEST(Repairs, ARepairedCableMustCarryTrafficAgain) {
  const InventedRun failed = InventedRun().finds("link.errors", Status::fail, "h1:rail0");
  InventedRun only_links;
  std::erase_if(only_links.result.stages,
                [](const StageResult& stage) { return std::ranges::count(stage.checks, "fabric.loss") > 0; });
  std::erase_if(only_links.result.findings, [](const Finding& each) { return each.check.starts_with("fabric."); });
  EXPECT_EQ(merged({only_links, InventedRun()}).acceptance, Acceptance::accepted);
  EXPECT_THAT(term_in(merged({only_links, failed, InventedRun()}), "fabric"),
              AllOf(HasSubstr("not_met"), HasSubstr("before the repair")));
  EXPECT_EQ(merged({only_links, InventedRun(), failed}).acceptance, Acceptance::accepted);
}

TEST(Repairs, ARunOfOneRackClearsASpinesSupplyAndSaysWhatItCannotClear) {
  const auto after_failure_of = [](const std::string& check) {
    const std::string stage = fmt::format("{{run: links, checks: [link.state, link.errors, {}]}}", check);
    InventedRun old = InventedRun(clos({.units = 3})).runs(stage).finds(check, Status::fail, "spine1");
    InventedRun two_racks = InventedRun(old.inventory, "h[1-8]").runs(stage).finds(check, Status::pass, "spine1");
    return merged({two_racks, old});
  };
  EXPECT_EQ(after_failure_of("switch.power").repaired.size(), 1U);
  EXPECT_THAT(report_as_csv(after_failure_of("bgp.sessions"), CsvList::punch),
              HasSubstr("only some of the switch's ports"));
}

TEST(Exchanges, ANewPartNeedsTheTestsOfItsKindAgain) {
  const Inventory plan = clos();
  const PortId uplink = plan.ports_of(*plan.find_device("spine1")).front();
  struct Case {
    std::string device;
    Asset part;
    std::string unmet;
  };
  for (auto [device, part, unmet] : std::vector<Case>{
           {"h2", {{}, AssetKind::gpu, "0000:18:00.0"}, "hosts gpus collectives soak"},
           {"h2", {{}, AssetKind::nic, "mlx5_0"}, "hosts cabling links bit_error_test fabric rdma collectives soak"},
           {"h2", {{}, AssetKind::module, "rail0"}, "cabling links bit_error_test fabric rdma collectives soak"},
           {"spine1", {{}, AssetKind::module, plan[uplink].name}, "cabling links bit_error_test fabric"},
           {"spine1", {{}, AssetKind::network_switch}, "cabling links bit_error_test fabric"},
           {"leaf1", {{}, AssetKind::network_switch}, "cabling links bit_error_test fabric rdma collectives soak"}}) {
    part.serial = "OLD";
    const InventedRun before = with_part(with_every_stage(), device, part);
    InventedRun reading = before;
    reading.result.stages.resize(1);  // a login
    EXPECT_EQ(merged_under("", {reading, before}).acceptance, Acceptance::accepted);
    reading.assets.back().serial = part.serial = "NEW";
    // The run between them read no serial number, so it may have tested the old part.
    const RunReport report = merged_under("", {reading, with_every_stage(), before});
    std::vector<std::string> ids;
    for (const TermResult& term : report.term_results) {
      if (term.state == TermState::not_met) ids.push_back(term.id);
    }
    EXPECT_EQ(join(ids, " "), unmet);
    EXPECT_THAT(repaired_section(report).lines, ElementsAre(HasSubstr("was OLD, and is now NEW")));
    EXPECT_EQ(merged_under("", {with_every_stage(), reading, before}).acceptance, Acceptance::accepted) << unmet;
  }
}

TEST(Exchanges, AdaptersThatSwapTheirNamesAreNotNew) {
  const auto with_guids = [](InventedRun run, const char* first, const char* second) {
    return with_part(with_part(std::move(run), "h1", {{}, AssetKind::nic, "mlx5_0", "", first}), "h1",
                     {{}, AssetKind::nic, "mlx5_1", "", second});
  };
  EXPECT_THAT(merged({with_guids(InventedRun(), "B", "A"), with_guids(InventedRun(), "A", "B")}).exchanges, IsEmpty());
}

TEST(SerialNumbers, OneOnTwoDevicesIsAFindingUnlessItIsOneCable) {
  const auto sharing = [](AssetKind kind, const char* first, const char* second) {
    return merged(
        {with_part(with_part(InventedRun(), first, {{}, kind, "a", "M", "S7"}), second, {{}, kind, "b", "M", "S7"})});
  };
  const auto problems = [](const RunReport& report) {
    return std::ranges::count(report.findings, "asset.serials", &Finding::check);
  };
  EXPECT_EQ(sharing(AssetKind::gpu, "h1", "h2").acceptance, Acceptance::incomplete);
  EXPECT_THAT(report_as_csv(sharing(AssetKind::host, "h1", "h2"), CsvList::punch),
              HasSubstr("host serial number S7 is on h1, h2"));
  EXPECT_EQ(problems(sharing(AssetKind::gpu, "h1", "h1")), 0);
  EXPECT_EQ(problems(sharing(AssetKind::module, "h1", "leaf1")), 0);
  EXPECT_EQ(problems(sharing(AssetKind::module, "h1", "h8")), 2);
}

TEST(PunchList, KeepsAWaivedFaultAndNamesEverySuspect) {
  InventedRun run;
  run.finds("bmc.power", Status::warn, "h1").result.findings.back().waived =
      Waived{Status::fail, "RMA 7", "2030-01-01", "A. Buyer"};
  const CheckSpec spec{.id = "fabric.loss", .remedy = "Replace the cable."};
  Findings(spec, run.inventory, run.result.findings)
      .on(CableId{})
      .among({"cable A", "cable B"})
      .fail("none", "2% lost");
  EXPECT_THAT(report_as_csv(merged({run}), CsvList::punch),
              AllOf(HasSubstr("bmc.power,waived"), HasSubstr("Waived until 2030-01-01 by A. Buyer: RMA 7."),
                    HasSubstr(",cable A or cable B,"), HasSubstr("Test these two"), Not(HasSubstr("Replace"))));
}

TEST(PageOne, HasNoFlagNoCheckIdAndNoEmptySection) {
  InventedRun run = eventful_run(clos());
  InventedRun old = run;
  std::vector<std::string> ids;
  for (const CheckSpec* spec : all_check_specs()) {
    ids.emplace_back(spec->id);
    EXPECT_THAT(topic_of(spec->id), Not(testing::ContainsRegex("[._]")));
    run.finds(ids.back(), Status::error, "h1", "it broke; see fabric.coverage; give --apply");
  }
  run.finds("bmc.power", Status::skip, "h3", "--bmc-password-file was not given");
  const std::string page = report_as_html(merged_under("", {run, old.finds("gpu.xid", Status::fail, "h4")}));
  const std::size_t start = page.find("<section class=\"first\">");
  const std::string first = page.substr(start, page.find("</section>") - start);
  EXPECT_THAT(first,
              AllOf(HasSubstr("64 GPUs: H100"), HasSubstr("it broke"), HasSubstr("GPU driver errors at h4"),
                    HasSubstr("other BMC sensors on h3"), Not(HasSubstr("--")), Not(HasSubstr("Open conditions"))));
  for (const auto& id : ids) EXPECT_THAT(first, Not(HasSubstr(id)));
  EXPECT_THAT(report_as_html(merged({InventedRun()})),
              Not(testing::ContainsRegex("Not measured|None\\.|Punch list|<h2>Warnings|Hosts by GPU")));
}

TEST(Pictures, AHostHasTheColourOfItsWorstCable) {
  const RunReport report = merged({InventedRun().finds("link.errors", Status::warn, "h1:rail0")});
  const PartHealth health(report);
  EXPECT_THAT(topology_picture(report, health).markup, HasSubstr("<title>h1: warn</title>"));
  EXPECT_THAT(racks_picture(report, health).markup, HasSubstr("<div class=\"warn\"><b>! h1</b>"));
  EXPECT_THAT(rails_picture(report, health).markup, HasSubstr("<title>whole host, h1: warn</title>"));
}

}  // namespace
}  // namespace starctl
