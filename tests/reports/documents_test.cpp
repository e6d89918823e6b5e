#include "reports/documents/documents.h"

#include "playbooks/judge/judge.h"
#include "playbooks/report/assets.h"
#include "reports/merge/aliases.h"
#include "reports/merge/safe_text.h"
#include "reports/page/page.h"
#include "tests/support/invented_runs.h"
#include "tests/support/judged_fleet.h"

namespace starctl {
namespace {

TEST(Documents, TextFromAHostStaysTextInEveryFormat) {
  const std::string said = " =cmd|x;@b\x1B[2J</script><img src=x>\n# [a](b) \xFF";
  InventedRun run = InventedRun().finds("gpu.xid", Status::fail, "h1", said);
  run.assets.push_back({*run.inventory.find_device("h1"), AssetKind::host, "", said, said, said});
  run.summary.dir = run.summary.all_limits = run.inventory.name = said;
  run.finds("gpu.xid", Status::warn, "h2").result.findings.back().waived =
      Waived{Status::fail, said, "2030-01-01", said};
  RunReport report = merged({run});
  report.terms.contract = {said, said, said, said};
  for (const auto& text : {report_as_html(report), report_as_junit(report), report_as_markdown(report)}) {
    EXPECT_THAT(text, AllOf(HasSubstr("&lt;img src=x&gt;"), Not(HasSubstr("<img")), Not(HasSubstr("\x1B")),
                            Not(HasSubstr("\xFF"))));
  }
  EXPECT_THAT(report_as_markdown(report), AllOf(HasSubstr(R"(cmd\|x)"), HasSubstr(R"(\[a\](b))")));
  EXPECT_THAT(report_as_text(report, {}), AllOf(HasSubstr("\\x1b[2J"), Not(HasSubstr("\x1B"))));
  for (const CsvList list : {CsvList::findings, CsvList::punch, CsvList::assets})
    EXPECT_THAT(report_as_csv(report, list),
                AllOf(HasSubstr(",\"'=cmd|x;@b"), Not(HasSubstr("\x1B")), Not(HasSubstr("\n#"))));
}

TEST(Documents, WhatWasNeverTestedLeavesNeitherJunitGreenNorTheSheetClean) {
  const RunReport report = merged({InventedRun(clos(), "h[1-7]")});
  EXPECT_THAT(report_as_junit(report), HasSubstr("<error message=\"4 of 5 terms not met"));
  EXPECT_THAT(report_as_csv(report, CsvList::findings), HasSubstr("stage hosts,untested,,h8,"));
  EXPECT_THAT(report_as_junit(merged({InventedRun()})), AllOf(Not(HasSubstr("<error")), Not(HasSubstr("<failure"))));
}

TEST(Documents, TheAssetsHaveEachPartsSerialAndFirmware) {
  const TestFleet fleet;
  InventedRun run(fleet.plan().inventory);
  run.assets = assets_in(fleet.plan(), fleet.facts(fleet.plan()));
  EXPECT_THAT(
      report_as_csv(merged({run, run}), CsvList::assets),
      AllOf(HasSubstr("h2,host,,starlab stand-in HGX,STAND-IN-SERVER-0,\"BIOS 2.1, kernel 6.1.0-40-amd64\"\n,h2,gpu,"),
            HasSubstr("NVIDIA H100 80GB HBM3,1650000000003,\"96.00.CF.00.01, driver 570"),
            HasSubstr("h3,nic,mlx5_0,\"MT4129, board MT_0000000838\",,28.43.2026"),
            HasSubstr("STAND-IN-400G,SN000000,")));
}

TEST(SafeText, KeepsOnlyStarctlsOwnWordsAndWhatNamesHardware) {
  SafeText safe;
  safe.allow("uplink7");
  for (const char* kept :
       {"Clean the fibre at both ends. If the errors continue, replace the transceiver or the cable.",
        "host0003:uplink7 mlx5_0 0000:1b:00.0: 32 GT/s x8, 1e-06 before FEC, 1,024 ports"})
    EXPECT_EQ(safe.of(kept), kept);
  EXPECT_EQ(safe.of("exit status 1: 555 bluebird host 12 cable.link.host 123456789012"), "exit status [redacted]");
  EXPECT_EQ(safe.of("Zo\xC3\xAB on host0001"), "[redacted] host0001");
}

TEST(Aliases, NamesAndAddressesGoAndWhatAVendorNeedsStays) {
  Aliases aliases;
  for (const char* host : {"gpu1", "gpu2", "gpu10", "Row 4:east", "host0001"}) aliases.hide("host", host);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"gpu[1-2,10] rail[0-1]", "host[0001-0003] rail[0-1]"},
      {"GPU10.corp.example:rail0, gpu100, host0001", "host0003:rail0, gpu100, host0005"},
      {"Row 4:east and Row%204%3Aeast:p1", "host0004 and host0004:p1"},
      {"10.1.2.3<4791> to 10.1.2.3", "address0001<4791> to address0001"},
      {"fe80::a288:c2ff:fe3b:1 a0:88:c2:3b:00:01 0xa088c203003b0001", "address0002 address0003 address0004"},
      {"in /home/ann/run.py:12 and /sys/class/net", "in path0001:12 and /sys/class/net"},
      {R"([/home/ann/a] ../ann/b "/home/ann lee/c.py" 5 GB/s)", R"([path0003] path0004 "path0002" 5 GB/s)"},
      {"ip_10.1.2.3 gpu1-ib.1dc.acme.com nfs.acme.com 2001:db8::",
       "ip_address0001 host0001-ib address0005 address0006"},
      {"0000:1b:00.0 at 10:16:02, 28.43.2026, 32 GT/s, 96.00.CF.00.01",
       "0000:1b:00.0 at 10:16:02, 28.43.2026, 32 GT/s, 96.00.CF.00.01"}};
  for (const auto& [text, redacted] : cases) EXPECT_EQ(aliases.in(text), redacted);
}

}  // namespace
}  // namespace starctl
