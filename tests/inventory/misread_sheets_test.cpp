#include "core/text.h"
#include "inventory/import/sheet_speed.h"
#include "tests/support/imports.h"
#include "tests/support/results.h"

// Sheets that could be taken for a different, plausible plan.
namespace starctl {
namespace {

// The first row, on line 2, is sound. `more` are further headings.
std::string sheet_with(const std::string& rows, const std::string& more = "") {
  return "Source Device,Source Port,Dest Device,Dest Port" + more + "\ngpu01,ens1,leaf1,swp1\n" + rows + "\n";
}

std::vector<std::string> cables_after_first(const std::string& rows, const std::string& more = "") {
  const Import import({sheet_with(rows, more)});
  if (import.cables.empty()) return {import.error};
  return {import.cables.begin() + 1, import.cables.end()};
}

TEST(SheetNames, ACellThatIsNoNameIsRefusedWithItsLine) {
  for (const auto& [row, cause] : std::vector<std::pair<std::string, std::string>>{
           {"Total,2,cables,2", "looks like a remark or a total"},
           {"Leaf box,Leaf hole,Spine box,Spine hole", "looks like a header"},
           {"gpu02,ens1,ask Bob,swp2", "looks like a remark"},
           {"Not connected,NC,leaf1,swp2", "has no a_device"},
           {"gpu02,ens1,future,swp2", "has no b_device"},
           {"gpu02,ens1,leaf1 (A01 U42),swp2", "cannot be the name of one device"},
           {"gpu02,ens1,leaf1*,swp2", "cannot be the name of one device"},
           {"\"gpu04, gpu05\",ens1,leaf1,swp2", "cannot be the name of one device"},
           {"gpu02,ens1,leaf 1,swp2", "may be 'leaf1'"},
           {"gpu02,ens1,leaf01,swp2", "may be 'leaf1'"},
           {"gpu02,ens1,leaf1 A01,swp2", "may be 'leaf1'"},
           {"leaf1,swp49,spine1-4,swp1", "may be a range of devices"},
           {"leaf1,swp57 swp58,spine1,swp1", "not the name of one port"},
           {"leaf1,swp53/54,spine1,swp1/2", "not the name of one port"},
           {"leaf1,41-44 (4x),spine1,1-4 (4x)", "not the name of one port"},
           {"gpu02,ens1 ens2,leaf1,swp2", "not the name of one port"}})
    EXPECT_THAT(Import({sheet_with(row)}).error, AllOf(HasSubstr("sheet:3: "), HasSubstr(cause))) << row;
  EXPECT_EQ(Import({sheet_with("leaf1,swp9,zeus,swp1")}, {}, {.switches = {"zeus"}}).cables.size(), 2U);
}

TEST(SheetNames, OddButRealNamesAreKept) {
  for (const char* rows : {"Storage Array A,Port 1,leaf1,swp2", "bastion,eth0,leaf1,swp2", "leaf1,e1-31,spine1,e1-31",
                           "leaf1,swp8,spine1-1,swp1\nleaf1,swp9,spine1-4,swp1", "leaf1,swp8,Spine 1:A,Ethernet1/1/1"})
    EXPECT_EQ(Import({sheet_with(rows)}).cables.size(), count_newlines(rows) + 2) << rows;
  for (const char* ditto : {"same as above", "s.o.", "↑"})
    EXPECT_THAT(cables_after_first(fmt::format("gpu02,ens1,{},swp2", ditto)), ElementsAre("gpu02:ens1 leaf1:swp2"));
  for (const char* to : {" thru ", "→", "\u2010", "\u2011", "\u2212"})
    EXPECT_THAT(cables_after_first(fmt::format("leaf1,swp8{0}9,spine1,swp1{0}2", to)),
                ElementsAre("leaf1:swp8 spine1:swp1", "leaf1:swp9 spine1:swp2"));
  EXPECT_THAT(Import({sheet_with("leaf1-1,swp8,spine1,swp8\nleaf1-2,swp9,spine1,swp1-2")}).error,
              HasSubstr("different numbers of ports"));
}

TEST(SheetNames, OneNameInTwoRacksIsNeverMergedInSilence) {
  for (const char* name : {"gpu02", "GPU02"})
    EXPECT_THAT(
        Import({sheet_with(fmt::format("gpu02,ens1,leaf1,swp2,A01\n{},ens2,leaf1,swp3,A02", name), ",Source Rack")})
            .error,
        AllOf(HasSubstr("sheet:4: "), HasSubstr("is in rack A02")));
  EXPECT_THAT(Import({sheet_with("gpu02,ens1,leaf1,swp2,A01\ngpu03,ens1,leaf1,swp3,A02", ",Dest Rack")}).notes,
              HasSubstr("sheet:4: leaf1 is in rack A02 here, and in A01 above"));
}

TEST(SheetNames, AHostOrPduIsNotTakenForASwitch) {
  EXPECT_EQ(Import({sheet_with("su1-leaf1-gpu02,eth1,leaf1,swp2")}).devices, "host gpu01,su1-leaf1-gpu02; leaf leaf1");
  for (const char* row : {"core-db01,eth1,leaf1,swp2", "h100-tor1-n03,eth1,leaf1,swp2", "gpu01,P1,A01-L,12"})
    EXPECT_THAT(Import({sheet_with(row)}).error, HasSubstr("nothing shows whether")) << row;
  for (const char* row : {"gpu01,AC1,PDUL-A01,1", "gpu01,NT1,Stromleiste-A,3", "gpu01,eno1,mgmt-a01,Gi1/0/1"})
    EXPECT_EQ(Import({sheet_with(row)}).devices, "host gpu01; leaf leaf1") << row;
}

TEST(SheetColumns, BracketsAndFurtherEndsAreNotIgnored) {
  EXPECT_THAT(Import({"Source Device,Source Port (OSFP),Dest Device,Dest Port (OSFP)\ngpu01,ens1,leaf1,swp1\n"}).cables,
              ElementsAre("gpu01:ens1 leaf1:swp1"));
  for (const std::string header :
       {"Leaf Sw,Leaf Intf,Spine Sw,Spine Intf", "Leaf,Leaf port no.,Spine,Spine port (OSFP)"})
    EXPECT_THAT(cables_after_first(header + "\nleaf1,swp9,spine1,swp1"), ElementsAre("leaf1:swp9 spine1:swp1"));
  for (const auto& [more, is_partial] : {std::pair(",Rail 1 Switch,Rail 1 Port", true),
                                         {",Breakout Device,Breakout Port", true},
                                         {",Panel Device,Panel Port", false},
                                         {",Switch Model,Old Port", false}}) {
    const Import import({sheet_with("gpu02,ens1,leaf1,swp2,leaf2,swp2", more)});
    EXPECT_EQ(import.cables.size(), 2U) << more;
    EXPECT_EQ(import.listing.is_partial, is_partial) << more;
  }
}

TEST(SheetLegs, ALegIsPartOfThePortAsTheSwitchNamesIt) {
  for (const auto& [port, legs, first, second] :
       std::vector<std::array<std::string, 4>>{{"swp2", "12", "swp2s0", "swp2s1"},
                                               {"swp2", "01", "swp2s0", "swp2s1"},
                                               {"Ethernet8", "AB", "Ethernet8", "Ethernet12"},
                                               {"Ethernet2/1", "12", "Ethernet2/1", "Ethernet2/5"},
                                               {"7", "12", "7/1", "7/2"}})
    EXPECT_THAT(cables_after_first(fmt::format("gpu02,ens1,leaf2,{},{}\ngpu03,ens1,,,{}", port, legs[0], legs[1]),
                                   ",Breakout Leg"),
                ElementsAre("gpu02:ens1 leaf2:" + first, "gpu03:ens1 leaf2:" + second));
  EXPECT_THAT(cables_after_first("gpu02,ens1,leaf1,swp2s1,2", ",Lane"), ElementsAre("gpu02:ens1 leaf1:swp2s1"));
  EXPECT_THAT(Import({sheet_with("gpu02,ens1,leaf1,swp2,1\ngpu03,ens1,leaf1,swp2,5", ",Lane")}).error,
              HasSubstr("legs or lanes"));
  EXPECT_THAT(Import({sheet_with("gpu02,ens1,leaf1,swp1,2E+00", ",Leg")}).error,
              HasSubstr("sheet:2: the row has no leg"));
  EXPECT_THAT(Import({"Host,HCA,Switch,Cage,Port\ngpu01,mlx5_0,leaf1,1,1\ngpu02,mlx5_0,leaf1,7,2\n"}).cables,
              ElementsAre("gpu01:mlx5_0 leaf1:1/1", "gpu02:mlx5_0 leaf1:7/2"));
  EXPECT_THAT(Import({sheet_with("leaf1,swp2,gpu02,ens1,800G to 2x400G\n,,gpu03,ens1,", ",Speed")}).error,
              HasSubstr("each leg of a splitter needs its own port name"));
}

TEST(SheetLegs, ALegNeverGetsTheSpeedOfTheWhole) {
  for (const char* cell : {"800G to 2x400", "800G 2*400", "800G (1:2)", "800G/2", "800G Y-cable", "800G一分二",
                           "800G OSFP to 2 QSFP112", "8x50G PAM4", "NDR 400", "400G MPO-12 15 m", "400G 2xQSFP112"})
    EXPECT_EQ(must(parse_sheet_speed(cell)).link, Speed{400'000}) << cell;
  for (const char* cell : {"800G (2)", "400G 2 x QSFP-DD", "400G (1:2)"}) EXPECT_FALSE(parse_sheet_speed(cell)) << cell;
  const std::string row = "gpu02,ens1,leaf1,swp2s0,";
  const auto leg = ElementsAre("gpu02:ens1 leaf1:swp2s0 400G");
  for (const char* cells : {"800G,Splitter 1:2", "800G,OSFP to 2xQSFP112", "400G,OSFP to 2xQSFP112",
                            "400G,Splitter 1:2", ",800G to 2x400G DAC"})
    EXPECT_THAT(cables_after_first(row + cells, ",Speed,Cable Type"), leg) << cells;
  EXPECT_THAT(cables_after_first(row + "800G,400G", ",Dest Speed,Source Speed"), leg);
  EXPECT_THAT(Import({sheet_with(row + "800G,Breakout", ",Speed,Cable Type")}).error,
              HasSubstr("sheet:3: speed '800G' of a 'Breakout' may be"));
}

TEST(SheetBlanks, ASpeedSpansRowsOfItsOwnKind) {
  EXPECT_THAT(
      cables_after_first("gpu02,ens1,leaf1,swp2,400G\n,BMC,oob1,1,1G\n,ens2,leaf2,swp2,\ngpu03,ens1,leaf1,swp3,\n"
                         ",ens2,leaf2,swp3,\nleaf1,swp9,spine1,swp1,",
                         ",Speed"),
      ElementsAre("gpu02:ens1 leaf1:swp2 400G", "gpu02:ens2 leaf2:swp2 400G", "gpu03:ens1 leaf1:swp3 400G",
                  "gpu03:ens2 leaf2:swp3 400G", "leaf1:swp9 spine1:swp1"));
}

TEST(SheetSetApart, AStatusIsReadAsAPhrase) {
  const auto with = [](const std::string& cell, const std::string& heading) {
    return Import({sheet_with("gpu02,ens1,leaf1,swp2," + cell, "," + heading)});
  };
  for (const char* heading : {"Status", "Remarks"}) {
    for (const char* gone : {"void", "not required", "gelöscht", "CANCELLED", "Cancelled by the customer", "已取消"})
      EXPECT_THAT(with(gone, heading).set_apart, ElementsAre("out_of_service gpu02:ens1 leaf1:swp2")) << gone;
    for (const char* kept : {"Installed - dust cap removed", "未拆除", "nicht entfernt", "avoid bends"})
      EXPECT_EQ(with(kept, heading).cables.size(), 2U) << kept;
  }
  EXPECT_THAT(with("to be removed", "Status").error, HasSubstr("sheet:3: status 'to be removed' may mean"));
  EXPECT_THAT(with("void", "Status").notes, HasSubstr("status 'void': 1 row set apart"));
  EXPECT_THAT(with("on hold", "Status").notes, HasSubstr("status 'on hold': 1 row kept"));
}

TEST(SheetSetApart, OneWordDoesNotOutweighAFabricPort) {
  for (const char* type : {"OSFP high power 400G DR4", "AOC-Q400-C20M", "DAC (PS-2m)", "MPO-12 APC con."})
    EXPECT_THAT(cables_after_first(fmt::format("gpu02,ens1,leaf1,swp2,{}", type), ",Type"),
                ElementsAre("gpu02:ens1 leaf1:swp2"));
  for (const char* host : {"apc-gpu01", "ups-gpu03", "cec-gpu04", "ups-a7"})
    EXPECT_EQ(Import({sheet_with(fmt::format("{},ens1,leaf1,swp2", host))}).cables.size(), 2U) << host;
  EXPECT_THAT(Import({sheet_with("ups1,eth0,leaf1,swp2")}).set_apart, ElementsAre("power ups1:eth0 leaf1:swp2"));
}

TEST(ImportFormats, DotAttributesAreReadAndARangeIsRefused) {
  const std::string graph =
      R"(graph g { a [function="Fake"] b [function="fake" role="leaf"] leaf1:swp1 -- gpu1:eth1 [speed="400G"]
      leaf1:swp2 -- a:eth1 leaf1:swp3 -- b:eth1 )";
  EXPECT_THAT(Import({graph + "}"}).cables, ElementsAre("gpu1:eth1 leaf1:swp1 400G"));
  EXPECT_THAT(Import({graph + R"(leaf1:"swp5-6" -- spine1:"swp1-2" })"}).error,
              HasSubstr("leaf1:swp5-6 is not the name of one port"));
}

TEST(ImportFormats, AnImageNamesAnOsOnlyAsAWord) {
  EXPECT_EQ(
      Import({"topology:\n  nodes:\n    leaf1: {kind: ceos}\n    h1: {kind: linux, image: videos/client}\n"
              "    h2: {kind: linux, image: panasonic/ubuntu}\n  links:\n    - endpoints: ['leaf1:eth1', 'h1:eth1']\n"
              "    - endpoints: ['leaf1:eth2', 'h2:eth1']\n"})
          .devices,
      "host h[1-2]; leaf leaf1");
}

TEST(ImportFormats, ALinkThatIsSlowerThanItsLikeGetsANote) {
  const Import import({R"(Switch: 0x0002c90300000100 leaf1:
 2 1[  ] ==( 4X 106.25 Gbps Active/  LinkUp)==> 7 1[  ] "gpu01 mlx5_0" ( )
 2 2[  ] ==( 1X 106.25 Gbps Active/  LinkUp)==> 8 1[  ] "gpu02 mlx5_0" (Could be 4X)
)"});
  EXPECT_THAT(import.notes, AllOf(HasSubstr("1 link is slower than most"), HasSubstr("at 100G, not 400G")));
}

}  // namespace
}  // namespace starctl
