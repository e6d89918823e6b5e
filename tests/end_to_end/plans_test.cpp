#include <filesystem>

#include "core/text.h"
#include "tests/support/report.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"
#include "tests/support/workbook.h"

namespace starctl {
namespace {

Report inventory_command(const Words& arguments) {
  return Report(run(Words{kStarctl, "inventory"} + arguments + Words{"--json"}));
}

TEST(PlanCommands, GenerateShowAndDiffKeepToTheInterface) {
  const Scratch scratch;
  const Words design = {"generate", "zcube", "--n", "16", "--k", "2", "-o", scratch / "plan"};
  EXPECT_EQ(inventory_command(design).at("/bill/2/count"), "256");
  const Report shown = inventory_command({"show", "-i", scratch / "plan"});
  EXPECT_EQ(shown.at("/counts/cables") + " " + shown.at("/planes/compute/switches") + " " +
                shown.at("/planes/compute/diameter"),
            "768 32 4");
  EXPECT_EQ(inventory_command(design).status(), 0);
  EXPECT_THAT(inventory_command(design + Words{"--speed", "200G"}).at("/error/message"), HasSubstr("already exists"));

  const std::string sheet = contents_of(scratch / "plan/cables.csv");
  EXPECT_EQ(
      inventory_command({"diff", "-i", scratch / "plan", "--observed", scratch / "plan/cluster.yaml"}).at("/result"),
      "pass");
  const std::string moved =
      scratch.write("seen.csv", replace_all(sheet, "gpu01,nic0p0,leaf01,Ethernet0", "GPU01,nic0p0,leaf01,Ethernet400") +
                                    "=cmd,eth1,leaf02,Ethernet400\n");
  const Report diff =
      inventory_command({"diff", "-i", scratch / "plan", "--observed", moved, "--work-order", scratch / "fix.csv"});
  EXPECT_EQ(diff.status(), 1);
  ASSERT_EQ(diff.size("/differences"), 2U) << diff;
  EXPECT_EQ(
      diff.at("/differences/0/kind") + diff.at("/differences/0/expected") + diff.at("/differences/0/observed/port"),
      R"(miswired{"device":"leaf01","port":"Ethernet0"}Ethernet400)");
  EXPECT_EQ(diff.at("/differences/1/kind") + diff.at("/differences/1/expected"), "unexpected");
  EXPECT_THAT(contents_of(scratch / "fix.csv"),
              HasSubstr("1,N001,leaf01,port Ethernet400,\"At leaf01, move the cable from port Ethernet400 to port "
                        "Ethernet0.\",performance,R01-N001-001"));
}

TEST(PlanCommands, ImportSaysHowItReadEachColumnAndWhatItSetApart) {
  const Scratch scratch;
  const std::string sheet = scratch.write(
      "p2p.xlsx",
      xlsx_of({{"Hall 7",
                rows_of_csv("Source,,Destination,,Length\nDevice,Port,Device,Port,\ngpu01,rail0,leaf1,swp1,3 m\n"
                            ",BMC,oob1,7,2 m\n"),
                {"A1:B1", "C1:D1", "E1:E2", "A3:A4"}}}));
  const Report report = inventory_command({"import", sheet, "-o", scratch / "plan"});
  EXPECT_EQ(report.at("/tables/0/columns/2/field") + " " + report.at("/tables/0/columns/2/example"), "b_device leaf1")
      << report;
  EXPECT_EQ(report.at("/set_apart/0/reason") + " " + report.at("/set_apart/0/row") + " " + report.at("/set_apart/0/a"),
            "bmc 4 gpu01:BMC");
  EXPECT_THAT(run({kStarctl, "inventory", "import", sheet, "-o", scratch / "plan"}).out,
              AllOf(HasSubstr("[Hall 7]: header in row 2"), HasSubstr("not used  3 m      Length"),
                    HasSubstr("gpu01:BMC <-> oob1:7")));
}

TEST(PlanCommands, ImportWritesNothingFromABadSheetAndDiffTakesOneDevicesNeighbours) {
  const Scratch scratch;
  const std::string sheet =
      scratch.write("sheet.csv", "De;Port;Vers;Prise\ngpu01;rail0;leaf1;swp1\ngpu02;rail0;leaf1;swp2\n");
  EXPECT_EQ(inventory_command({"import", sheet, "-o", scratch / "plan"}).status(), 2);
  EXPECT_FALSE(std::filesystem::exists(scratch / "plan"));
  EXPECT_EQ(inventory_command({"import", sheet, "-o", scratch / "plan", "--map", "a_device=De,a_port=2,b_device=vers",
                               "--map", "b_port=Prise"})
                .at("/counts/cables"),
            "2");
  const std::string heard = scratch.write("lldp.txt",
                                          "lldp.swp1.via=LLDP\nlldp.swp1.chassis.name=gpu02.example.net\nlldp.swp1."
                                          "port.mac=00:11:22:33:44:55\nlldp.swp1.port.descr=rail0\n");
  const Report diff = inventory_command({"diff", "-i", scratch / "plan", "--observed", "leaf1=" + heard});
  EXPECT_EQ(diff.at("/differences/0/observed/port"), "swp1") << diff;
  EXPECT_THAT(inventory_command({"diff", "-i", scratch / "plan", "--observed", heard}).at("/error/remedy"),
              HasSubstr("--observed DEVICE="));
}

}  // namespace

}  // namespace starctl
