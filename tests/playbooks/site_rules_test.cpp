#include "reports/text.h"
#include "tests/support/judged_fleet.h"

// A playbook's own checks, and waivers.
namespace starctl {
namespace {

const std::string kQuick = "version: 1\nextends: quick\n";

Finding site_finding(const std::string& more, const std::string& output, int status = 0) {
  TestFleet fleet{.playbook = kQuick + "checks:\n  - {id: site.x, command: probe it, " + more + "}\n"};
  fleet.first.answers["site.x"] = {.exit_status = status, .out = output};
  fleet.others.answers["site.x"] = {.out = "usual\n"};
  // Through its stored form, as in a replay.
  fleet.playbook = write_playbook(fleet.plan().playbook);
  return worst_on_h1(fleet.judged(), "site.x");
}

TEST(SiteChecks, EachExpectationPassesAndFails) {
  const std::vector<std::array<std::string, 3>> cases = {{"equals: 'a b'", "a b\n", "a b c"},
                                                         {"contains: [a, 'b: c']", "b: c a", "a"},
                                                         {"lacks: inactive", "active", "inactive"},
                                                         {R"(matches: '^v2\.\d+$')", "v2.15", "v2x15"},
                                                         {"at_least: 1.5", "2 GB", "1"},
                                                         {"at_most: 10", "10", "none"},
                                                         {"at_most: 5", "1.5", "1,500"},
                                                         {"same: true", "usual", "odd"}};
  for (const auto& [expectation, good, bad] : cases) {
    EXPECT_EQ(site_finding("expect: {" + expectation + "}", good).status, Status::pass) << expectation;
    EXPECT_EQ(site_finding("expect: {" + expectation + "}", bad).status, Status::fail) << expectation;
  }
  EXPECT_EQ(site_finding("expect: {lacks: 'password=admin'}", "password=[redacted]").status, Status::error);
  EXPECT_EQ(site_finding("remedy: Mend it.", "", 1).remedy, "Mend it.");
  EXPECT_EQ(site_finding("severity: warn", "", 1).status, Status::warn);
  EXPECT_EQ(site_finding("expect: {status: 1}", "", 1).status, Status::pass);
  EXPECT_EQ(site_finding("expect: {lacks: bad}", "", 127).status, Status::error);
}

RunResult with_waiver(const std::string& waiver) {
  TestFleet fleet{.playbook = kQuick + "waivers:\n  - {reason: 'RMA 7: on its way', " + waiver + "}\n"};
  fleet.first.with("pcie-width");
  fleet.playbook = write_playbook(fleet.plan().playbook);
  return fleet.judged();
}

TEST(Waivers, ExcuseWhatTheyNameUntilTheyExpireAndStayVisible) {
  const RunResult waived = with_waiver("check: pcie.*, hosts: 'h[1-2]', component: '0000:5b:*', expires: 2026-06-01");
  EXPECT_EQ(waived.overall, Overall::pass);
  for (const bool quiet : {false, true})
    EXPECT_THAT(run_as_text(waived, {.quiet = quiet}),
                AllOf(HasSubstr("fail, until 2026-06-01: RMA 7: on its way"), HasSubstr("1 waived")));

  const RunResult expired = with_waiver("check: pcie.link, expires: 2026-05-31");
  EXPECT_EQ(expired.overall, Overall::fail);
  EXPECT_THAT(worst_on_h1(expired, "pcie.link").remedy, HasSubstr("expired on 2026-05-31"));
  for (const std::string other :
       {"check: pcie.aer", "check: pcie.link, hosts: h2", "check: pcie.link, component: mlx5_0"})
    EXPECT_EQ(with_waiver(other + ", expires: 2030-01-01").overall, Overall::fail) << other;
}

TEST(Waivers, AMisspeltHostIsPointedOutWhereTheFindingStands) {
  const auto finding_with = [](const std::string& waiver) {
    return worst_on_h1(with_waiver(waiver + ", expires: 2030-01-01"), "pcie.link");
  };
  const Finding missed = finding_with("check: pcie.link, hosts: 'h01,h2'");
  EXPECT_EQ(missed.status, Status::fail);
  EXPECT_THAT(missed.remedy, HasSubstr("names h01, which the inventory lacks."));
  for (const char* waiver :
       {"check: pcie.link, hosts: h2", "check: pcie.aer, hosts: h01", "check: pcie.link, hosts: 'h01,h1'"})
    EXPECT_THAT(finding_with(waiver).remedy, Not(HasSubstr("lacks"))) << waiver;
}

TEST(Waivers, OneOfSeveralFamiliesWaivesNothingAndIsNotStored) {
  for (const std::string pattern : {"*", "*.*", "p*", "*.link"}) {
    TestFleet fleet{.playbook =
                        fmt::format("{}waivers: [{{check: '{}', reason: ok, expires: 2099-01-01}}]", kQuick, pattern)};
    fleet.first.with("pcie-width");
    EXPECT_EQ(fleet.judged().overall, Overall::fail) << pattern;
    EXPECT_THAT(worst_on_h1(fleet.judged(), "pcie.link").remedy, HasSubstr("one check or one family"));
    EXPECT_THAT(write_playbook(fleet.plan().playbook), Not(HasSubstr("waivers")));
  }
}

TEST(Waivers, NameTheirApprover) {
  EXPECT_THAT(run_as_text(with_waiver("check: pcie.link, approver: A. Buyer, expires: 2030-01-01"), {}),
              HasSubstr("(approved by A. Buyer)"));
}

TEST(Waivers, CannotStandInForAProfile) {
  TestFleet fleet{.profile = std::nullopt};
  fleet.playbook += "waivers: [{check: 'host.*', reason: all, expires: 2030-01-01}]";
  EXPECT_EQ(fleet.judged().overall, Overall::incomplete);
}

TEST(SiteRules, NameEachMistake) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"checks: [{id: mine, command: x}]", "p:3: 'mine' must be 'site.'"},
      {"checks: [{id: site.a}]", "needs 'command'"},
      {"checks: [{id: site.a, command: x}, {id: site.a, command: y}]", "already a check 'site.a'"},
      {"checks: [{id: site.a, command: x, expect: {matches: '('}}]", "matches: missing )"},
      {"checks: [{id: site.a, command: x, expect: {contain: a}}]", "did you mean 'contains'?"},
      {"checks: [{id: site.a, command: x}]\nstages: [{run: login}]", "no stage runs site.a"},
      {"profiles: required\nstages: [{run: login}]", "some stage must run host.profile"},
      {"waivers: [{check: gpu.xid, reason: r}]", "needs 'expires'"},
      {"waivers: [{check: gpu.xid, expires: 2027-01-01}]", "needs 'reason'"},
      {"waivers: [{check: gpu.xid, reason: r, expires: 2027-02-30}]", "'2027-02-30' is not a date"},
      {"waivers: [{check: gpu.xdi, reason: r, expires: 2027-01-01}]", "did you mean 'gpu.xid'?"},
      {"waivers: [{check: gpu.xid, hosts: [], reason: r, expires: 2027-01-01}]", "empty"},
      {"waivers: [{check: gpu.xid, hosts: , reason: r, expires: 2027-01-01}]", "'hosts' is empty"},
      {"waivers: [{check: host.profile, reason: r, expires: 2027-01-01}]", "cannot be waived"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(error_of(parse_playbook("p", kQuick + text)), HasSubstr(message));
}

}  // namespace

}  // namespace starctl
