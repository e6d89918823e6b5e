#include "reports/text.h"

#include "reports/findings_text.h"
#include "reports/json.h"
#include "tests/support/report.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

TEST(FindingsText, EqualFindingsFoldByHostAndPort) {
  std::vector<Finding> findings;
  for (const char* host : {"gpu001", "gpu002", "gpu003"}) {
    for (const char* port : {"rail0", "rail1"})
      findings.push_back({"port.mtu", Status::fail, host, port, "9000", "1500", "Set it."});
  }
  findings.push_back({"port.mtu", Status::fail, "gpu009", "rail1", "9000", "1500", "Set it."});
  findings.push_back({"port.mtu", Status::pass, "gpu004", "rail0", "", "9000"});
  EXPECT_EQ(problem_list(findings, {}),
            "FAIL  port.mtu  gpu009 rail1; gpu[001-003] rail[0-1]\n      expected  9000\n      observed  1500\n      "
            "remedy    Set it.\n");
}

TEST(FindingsText, SaysWhenItCutsAListShort) {
  std::vector<Finding> findings;
  findings.reserve(20);
  for (int i = 0; i < 20; ++i)
    findings.push_back({"port.mtu", Status::fail, fmt::format("h{}", i), "", "9000", fmt::to_string(i)});
  EXPECT_THAT(problem_list(findings, {}), HasSubstr("and 12 more findings"));
  EXPECT_THAT(problem_list(findings, {.verbose = true}), HasSubstr("h19"));
}

TEST(RunText, WhatAHostSaysCannotDriveTheTerminalOrBreakTheJson) {
  const std::string hostile = "\x1B]0;owned\x07\xFF\"";
  RunResult run{.cluster = hostile,
                .dir = hostile,
                .findings = {{"c", Status::warn, hostile, hostile, hostile, hostile, hostile}},
                .left_out = {{hostile, hostile}}};
  EXPECT_THAT(run_as_text(run, {.verbose = true}), Not(HasSubstr("\x1B")));
  run.verdict = Verdict{VerdictClass::host, hostile,   {{.device = hostile, .evidence = {hostile}}},
                        {hostile},          {hostile}, {{{}, hostile, hostile, hostile}}};
  EXPECT_THAT(run_as_text(run, {}), Not(HasSubstr("\x1B")));
  EXPECT_THAT(commands_as_text({{{hostile, hostile, 0, Error{hostile, hostile}}, {hostile}}}, {}),
              Not(HasSubstr("\x1B")));
  EXPECT_THAT(Report({0, run_as_json(run), ""}).at("/findings/0/observed"), HasSubstr("owned"));
}

}  // namespace
}  // namespace starctl
