#include <random>

#include "checks/catalogue.h"
#include "core/text.h"
#include "reports/documents/sections.h"
#include "tests/support/invented_runs.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

std::string open_faults(const RunReport& report) {
  std::vector<std::string> places;
  for (const Finding& finding : report.findings) {
    if (finding.status >= Status::error)
      places.push_back(fmt::format("{} {}", name_of(finding.status), finding.device));
  }
  std::sort(places.begin(), places.end());
  return join(places, ", ");
}

std::string first_uplink() {
  const Inventory plan = clos();
  return plan.target_of(plan.ports_of(*plan.find_device("spine1")).front());
}

TEST(Merge, RackByRackIsIncompleteUntilTheUplinksBetweenThemAreTested) {
  const InventedRun first(clos({.rails = 1}), "h[1-4]");
  const InventedRun second(clos({.rails = 1}), "h[5-8]");
  EXPECT_THAT(merged({first}).reasons, Contains(HasSubstr("5 of 5 terms not met")));
  const RunReport both = merged({second, first});
  EXPECT_EQ(both.acceptance, Acceptance::incomplete);
  ASSERT_THAT(both.gaps, Not(IsEmpty()));
  EXPECT_THAT(both.gaps.front().hosts, IsEmpty());
  EXPECT_EQ(both.gaps.front().cables.size(), 8U);
  EXPECT_EQ(merged({InventedRun(clos({.rails = 1}), "h1,h5"), second, first}).acceptance, Acceptance::accepted);
}

TEST(Merge, AnAcceptanceClaimsThatAllChecksPassedOnlyIfTheyDid) {
  EXPECT_THAT(merged({InventedRun()}).reasons.front(),
              testing::MatchesRegex("Every term is met. All [0-9]+ checks passed."));
  InventedRun waived = InventedRun().finds("gpu.xid", Status::warn, "h2");
  waived.result.findings.back().waived = Waived{};
  EXPECT_THAT(merged({waived}).reasons.front(), HasSubstr("except for 1 waived finding"));
  EXPECT_EQ(merged({waived}).acceptance, Acceptance::conditional);
  EXPECT_EQ(merged({waived}).overall, Overall::pass);
  waived.result.findings.back().waived = Waived{.expires = "2026-05-31"};
  EXPECT_EQ(merged({waived}).acceptance, Acceptance::incomplete);
}

TEST(Merge, AMisdatedRunClearsNothingAndIsClearedByNothing) {
  InventedRun clean;
  InventedRun failed = InventedRun().finds("gpu.xid", Status::fail, "h2");
  clean.summary.is_misdated = true;
  EXPECT_EQ(open_faults(merged({clean, failed})), "error the run, fail h2");
  EXPECT_EQ(merged({clean}).overall, Overall::incomplete);
  EXPECT_THAT(merged({clean}).reasons, Contains(HasSubstr("dated in the future")));
  failed.summary.is_misdated = true;
  EXPECT_EQ(open_faults(merged({InventedRun(), failed})), "error the run, fail h2");
}

TEST(Merge, OnlyAJudgementOfTheSamePartReplacesAFailure) {
  const InventedRun old = InventedRun().finds("gpu.xid", Status::fail, "h2");
  EXPECT_EQ(merged({InventedRun(clos(), "h2"), old}).acceptance, Acceptance::accepted);
  EXPECT_EQ(open_faults(merged({InventedRun(clos(), "h3"), old})), "fail h2");
  EXPECT_EQ(open_faults(merged({InventedRun().finds("gpu.xid", Status::skip, "h2"), old})), "fail h2");
  EXPECT_EQ(open_faults(merged({InventedRun().finds("gpu.xid", Status::error, "h2"), old})), "error h2, fail h2");
  InventedRun interrupted;
  interrupted.result.stages.front().end = StageEnd::interrupted;
  EXPECT_EQ(open_faults(merged({interrupted, old})), "fail h2");
  EXPECT_EQ(merged({old, InventedRun()}).acceptance, Acceptance::rejected);
}

TEST(Merge, ASwitchsPassCoversOnlyThePortsThatWereSelected) {
  const Inventory plan = clos();
  const std::string port_to_h2 = plan.target_of(peer_of(plan.ports_of(*plan.find_device("h2")).front()));
  for (const auto& where : {port_to_h2, std::string("leaf1")}) {
    const InventedRun old = InventedRun().finds("link.errors", Status::fail, where);
    EXPECT_EQ(open_faults(merged({InventedRun(clos(), "h1"), old})), "fail leaf1") << where;
    EXPECT_EQ(open_faults(merged({InventedRun(), old})), "") << where;
  }
}

TEST(Merge, ACheckThatNamesOnlyFaultyUplinksClearsThoseItDoesNotName) {
  const InventedRun old = InventedRun().finds("fabric.delay", Status::fail, first_uplink());
  EXPECT_EQ(open_faults(merged({InventedRun(), old})), "");
  EXPECT_EQ(open_faults(merged({InventedRun(clos(), "h5"), old})), "fail spine1");
}

TEST(Merge, ARunWithoutTheProfileNeitherClearsAHostNorAcceptsIt) {
  InventedRun lax;
  for (const DeviceId host : lax.scope.hosts()) lax.inventory.set_profile(host, "");
  EXPECT_EQ(
      open_faults(merged(
          {lax, InventedRun().finds("gpu.xid", Status::fail, "h2").finds("link.errors", Status::fail, "h3:rail0")})),
      "fail h2");
  EXPECT_EQ(merged({lax, InventedRun(clos(), "h[1-7]")}).acceptance, Acceptance::incomplete);
}

TEST(Merge, ASkipAnswersAnErrorButClearsNoPortBesideAPass) {
  EXPECT_EQ(open_faults(merged({InventedRun().finds("gpu.xid", Status::skip, "h2"),
                                InventedRun().finds("gpu.xid", Status::error, "h2")})),
            "");
  InventedRun without_apply;
  without_apply.finds("gpu.xid", Status::skip, "h2").result.findings.back().cause = ErrorKind::needs_apply;
  EXPECT_EQ(open_faults(merged({without_apply, InventedRun().finds("gpu.xid", Status::error, "h2")})), "error h2");
  InventedRun partial;
  partial.result.findings.push_back({.check = "link.errors",
                                     .status = Status::skip,
                                     .device = "h3",
                                     .component = "rail[1-2]",
                                     .spec = &find_check("link.errors")->spec});
  EXPECT_EQ(open_faults(merged({partial, InventedRun().finds("link.errors", Status::fail, "h3:rail1")})), "fail h3");
  EXPECT_EQ(open_faults(merged({partial, InventedRun().finds("link.errors", Status::fail, "h3:rail0")})), "");
}

TEST(Merge, AWaivedErrorJudgesNothingAndARerunNeedsItsOwnFirstRun) {
  InventedRun unread = InventedRun().finds("gpu.xid", Status::warn, "h2");
  unread.result.findings.back().waived = Waived{Status::error};
  EXPECT_EQ(open_faults(merged({unread, InventedRun().finds("gpu.xid", Status::fail, "h2")})), "fail h2");
  InventedRun rerun;
  rerun.summary.is_repeat = true;
  InventedRun other;
  EXPECT_EQ(merged({rerun, other}).acceptance, Acceptance::accepted);
  other.summary.playbook = "another";
  EXPECT_EQ(merged({rerun, other}).overall, Overall::incomplete);
}

TEST(Compare, ACableThatWasStruckFromThePlanIsNotFixed) {
  const InventedRun old = InventedRun().finds("link.errors", Status::fail, "h3:rail1");
  EXPECT_THAT(comparison_text(merged({InventedRun(clos({.rails = 1}))}, &old).comparison.value_or(Comparison{})),
              HasSubstr("0 fixed"));
}

TEST(Merge, ARemovedPartIsDroppedWithANoteAndANewPartMustBeTested) {
  const InventedRun larger = InventedRun(clos({.units = 3})).finds("gpu.xid", Status::fail, "h12");
  const RunReport report = merged({InventedRun(), larger});
  EXPECT_EQ(report.acceptance, Acceptance::accepted);
  EXPECT_THAT(report.reasons, Contains(HasSubstr("1 failure or error on parts that are no longer")));
  EXPECT_EQ(merged({InventedRun(clos({.units = 3}), "h1"), InventedRun()}).acceptance, Acceptance::incomplete);
}

InventedRun with_serial_of_h2(const std::string& serial, InventedRun run) {
  const DeviceId host = *run.inventory.find_device("h2");
  std::erase_if(run.assets, [&](const Asset& asset) { return asset.device == host && asset.kind == AssetKind::host; });
  run.assets.push_back({host, AssetKind::host, "", "HGX", serial});
  return run;
}

InventedRun host_checks_of_h2(const std::string& serial) {
  InventedRun run = with_serial_of_h2(serial, InventedRun(clos(), "h2"));
  run.result.stages.resize(1);
  std::erase_if(run.result.findings, [](const Finding& finding) { return finding.check != "gpu.xid"; });
  return run;
}

TEST(Merge, AReplacedHostIsNotAcceptedOnWhatTheOldMachinePassed) {
  const InventedRun first = with_serial_of_h2("OLD", eventful_run(clos()));
  const InventedRun passed = with_serial_of_h2("OLD", InventedRun());
  for (const char* serial : {"OLD", ""})
    EXPECT_EQ(merged({host_checks_of_h2(serial), passed}).acceptance, Acceptance::accepted) << serial;

  const RunReport report = merged({host_checks_of_h2("NEW"), passed, InventedRun()});
  EXPECT_EQ(report.overall, Overall::incomplete);
  EXPECT_THAT(report.exchanges, ElementsAre(testing::Field(&Exchange::old_serial, "OLD")));
  for (const Gap& gap : report.gaps) EXPECT_THAT(report.inventory.names_of(gap.hosts), ElementsAre("h2"));
  for (const DatedFinding& finding : report.findings)
    EXPECT_TRUE((finding.device != "h2" && finding.peer_device != "h2") || finding.check == "gpu.xid") << finding.check;

  const RunReport measured = merged({host_checks_of_h2("NEW"), first});
  const DeviceId host = *measured.inventory.find_device("h2");
  EXPECT_EQ(std::ranges::count(measured.assets, host, &Asset::device), 1);
  ASSERT_THAT(measured.figures.bandwidths, Not(IsEmpty()));
  for (const auto& [pair, speed] : measured.figures.bandwidths)
    EXPECT_NE(measured.inventory.device_at(pair.first), host);
}

TEST(Merge, AReplacedHostKeepsItsFailuresUntilItsOwnAcceptance) {
  const InventedRun old = with_serial_of_h2("OLD", InventedRun().finds("link.errors", Status::fail, "h2:rail0"));
  EXPECT_EQ(open_faults(merged({host_checks_of_h2("NEW"), old})), "fail h2");
  EXPECT_EQ(merged({with_serial_of_h2("NEW", InventedRun(clos(), "h2")), old}).acceptance, Acceptance::accepted);
}

TEST(Merge, PassingTestsAreNoAcceptanceWithoutEveryStageAndTheirSeal) {
  const std::vector<std::pair<std::function<void(InventedRun&)>, std::string>> cases = {
      {[](auto& run) { run.result.stages.pop_back(); }, "not met: Packet loss"},
      {[](auto& run) { run.summary.is_repeat = true; }, "Add that earlier run to the report"},
      {[](auto& run) { run.summary.integrity = Integrity::altered; }, "was changed"},
      {[](auto& run) { run.result.stages.back().hosts.pop_back(); }, "not met: Packet loss"},
      {[](auto& run) { run.result.findings.clear(); }, "Nothing was measured"}};
  for (const auto& [modify, reason] : cases) {
    InventedRun run;
    modify(run);
    const RunReport report = merged({run});
    EXPECT_EQ(report.acceptance, Acceptance::incomplete) << reason;
    EXPECT_EQ(report.overall, Overall::incomplete) << reason;
    EXPECT_THAT(report.reasons, Contains(HasSubstr(reason)));
  }
}

TEST(Merge, EachHostEndsAsItsNewestRunLeftIt) {
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    std::deque<InventedRun> runs;
    std::map<std::string, bool> is_failing;
    for (int i = 0; i < 4; ++i) {
      const auto first = 1 + random() % 8;
      InventedRun& run = runs.emplace_front(clos(), fmt::format("h[{}-{}]", first, first + random() % (9 - first)));
      for (const DeviceId host : run.scope.hosts()) {
        const std::string& name = run.inventory[host].name;
        is_failing[name] = random() % 4 == 0;
        if (is_failing[name]) run.finds("gpu.xid", Status::fail, name);
      }
    }
    std::vector<std::string> expected;
    for (const auto& [name, fails] : is_failing) {
      if (fails) expected.push_back("fail " + name);
    }
    const RunReport report = merged(runs);
    EXPECT_EQ(open_faults(report), join(expected, ", ")) << seed;
    EXPECT_TRUE(report.acceptance != Acceptance::accepted || (expected.empty() && is_failing.size() == 8)) << seed;
  }
}

TEST(Compare, DistinguishesFixedWorseWaivedAndNotTestedAgain) {
  InventedRun old;
  for (const char* host : {"h1", "h2", "h3", "h8"}) old.finds("gpu.xid", Status::fail, host);
  old.finds("gpu.xid", Status::warn, "h4");
  InventedRun now(clos(), "h[1-5]");
  for (const char* host : {"h2", "h4", "h5"}) now.finds("gpu.xid", Status::fail, host);
  now.finds("gpu.xid", Status::warn, "h3").result.findings.back().waived = Waived{};
  std::vector<std::string> changes;
  for (const FindingChange& change : merged({now}, &old).comparison.value_or(Comparison{}).changes)
    changes.push_back(fmt::format("{} {}", change.finding.device, trend_text(change)));
  EXPECT_THAT(changes, ElementsAre("h1 fixed; was fail", "h4 worse: fail; was warn", "h5 new: fail",
                                   "h2 unchanged: fail; was fail", "h3 unchanged: waived fail; was fail",
                                   "h8 not tested again; was fail"));
}

}  // namespace
}  // namespace starctl
