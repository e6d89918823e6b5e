#include <map>

#include "core/text.h"
#include "devices/netbox/netbox_client.h"
#include "playbooks/inventory/plan_source.h"
#include "tests/support/api_server.h"
#include "tests/support/designs.h"
#include "tests/support/imports.h"
#include "tests/support/program.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"

namespace starctl {
namespace {

const std::string kCleanRows =
    "gpu01,rail0,leaf1,Ethernet1/1\ngpu02,rail0,leaf1,Ethernet2/1\nleaf1,Ethernet9/1,spine1,Ethernet1/1\n";
const std::string kCleanHeader = "a_device,a_port,b_device,b_port\n";

std::string clean_plan() { return written(must(imported(kCleanHeader + kCleanRows))); }

TEST(Import, GuessesRolesSystemsAndTransport) {
  EXPECT_THAT(clean_plan(), AllOf(HasSubstr("gpu[01-02]"), HasSubstr("role: leaf\n    os: eos"),
                                  HasSubstr("role: spine"), HasSubstr("transport: roce")));
  EXPECT_THAT(written(must(imported(kCleanHeader + "a,mlx5_0,b,1\nb,30,c,1\n"))),
              AllOf(HasSubstr("role: spine\n    os: infiniband"), HasSubstr("transport: infiniband")));
  EXPECT_THAT(written(must(imported(kCleanHeader + "a,x1,b,x1\n", {}, {.os = Os::sonic, .switches = {"B*"}}))),
              HasSubstr("names: b\n    role: leaf\n    os: sonic"));
}

TEST(Import, ASheetAsPeopleSaveItGivesTheSamePlan) {
  const std::map<std::string, std::string> sheets = {
      {"own headings", "Source Device,Source Port,Destination Device,Destination Port\n" + kCleanRows},
      {"kinds", "Server,NIC,Switch,Switch Port\n" + kCleanRows},
      {"repeated headings", "End A,,End B,\nDevice,Port,Device,Port\n" + kCleanRows},
      {"peer", "HOSTNAME,INTERFACE,PEER_HOSTNAME,PEER_INTERFACE\n" + kCleanRows},
      {"numbered", "device1,port1,device2,port2\n" + kCleanRows},
      {"NetBox", "side_a_device,side_a_name,side_b_device,side_b_name\n" + kCleanRows},
      {"titles and blanks",
       "Cabling plan,,,\nrev 7: all ports to be checked\n\n" + kCleanHeader + "\n,,,\n" + kCleanRows + kCleanHeader},
      {"semicolons",
       "\xEF\xBB\xBFsep=;\r\n" + replace_all(replace_all(kCleanHeader + kCleanRows, ",", " ; "), "\n", "\r\n")},
      {"UTF-16", as_utf16(replace_all(kCleanHeader + kCleanRows, ",", "\t"))},
      {"side notes", "No.,Port type," + replace_all(kCleanHeader, "\n", ",,\n") + "1,DAC," +
                         replace_all(trim(kCleanRows), "\n", ",,\"see, above\"\n2,AOC,") + "\n,,,,,,,a note\n"},
      {"twice", kCleanHeader + kCleanRows +
                    "LEAF1,Eth1/1,gpu01.example.net,RAIL0\nspine1.example.net,et1/1,leaf1,Ethernet 9/1\ngpu02,gpu02 "
                    "rail0,leaf1,Ethernet2/1\n"},
      {"switch first",
       kCleanHeader +
           "leaf1,Ethernet1/1,gpu01,rail0\nleaf1,Ethernet2/1,gpu02,rail0\nleaf1,Ethernet9/1,spine1,Ethernet1/1\n"},
      {"one cell an end",
       "From,To\ngpu01:rail0,leaf1:Ethernet1/1\ngpu02:rail0,leaf1:Ethernet2/1\nleaf1:Ethernet9/1,spine1:Ethernet1/1\n"},
      {"a second table with its own header",
       "Host,NIC,Switch,Port\ngpu01,rail0,leaf1,Ethernet1/1\ngpu02,rail0,leaf1,Ethernet2/1\n\nLeaf,Spine,Leaf "
       "Port,Spine Port\nleaf1,spine1,Ethernet9/1,Ethernet1/1\n"},
      {"two graphs",
       "graph a {gpu01:rail0 -- leaf1:\"Ethernet1/1\"; gpu02:rail0 -- leaf1:\"Ethernet2/1\"}\ngraph b "
       "{leaf1:\"Ethernet9/1\" -- spine1:\"Ethernet1/1\"}"},
      {"DOT",
       "// plan\nstrict graph dc {\n gpu01:rail0 -- leaf1:\"Ethernet1/1\"\n gpu02:rail0 -- leaf1:\"Ethernet2/1\" "
       "[LLDP=\"a=b, c=d\"]\n leaf1:\"Ethernet9/1\" -- spine1:\"Ethernet1/1\"\n}\n"}};
  for (const auto& [name, sheet] : sheets) {
    const auto plan = imported(sheet);
    ASSERT_TRUE(plan) << name << ": " << error_of(plan);
    const std::string text = written(*plan);
    const std::string wanted = clean_plan();
    EXPECT_THAT(split_lines(text), testing::UnorderedElementsAreArray(split_lines(wanted))) << name;
  }
}

TEST(Import, WhatIsAmbiguousNamesItsRowAndMapSettlesIt) {
  const std::string two_ports =
      "title\nHost,NIC,Switch,Switch port,Switch interface\ngpu01,rail0,leaf1,1,Ethernet1/1\n";
  EXPECT_THAT(error_of(imported(two_ports)),
              AllOf(HasSubstr("sheet:2: b_port may be 'Switch port' (column 4) or 'Switch interface'"),
                    HasSubstr("--map b_port=")));
  EXPECT_THAT(written(must(imported(two_ports, {{{SheetField::b_port, "switch interface"}}}))),
              HasSubstr("gpu01,rail0,leaf1,Ethernet1/1"));
  const ColumnChoices by_number = {
      {SheetField::a_device, "1"}, {SheetField::a_port, "2"}, {SheetField::b_device, "3"}, {SheetField::b_port, "4"}};
  EXPECT_EQ(written(must(imported("De,Prise,Vers,Borne\n" + kCleanRows, {by_number}))), clean_plan());
  EXPECT_EQ(written(must(imported(kCleanRows, {by_number}))), clean_plan());

  const std::string domains =
      kCleanHeader + "h.a.example,rail0,leaf1,swp1\nh.b.example,rail0,leaf1,swp2\nh,rail1,leaf1,swp3\n";
  EXPECT_THAT(error_of(imported(domains)), HasSubstr("sheet:4: 'h' may be "));
  EXPECT_EQ(must(imported(domains, {}, {.renames = {{"h", "h.b.example"}}})).devices().size(), 3U);
  EXPECT_THAT(error_of(imported(domains, {}, {.renames = {{"a_devcie", "x"}}})), HasSubstr("neither a column"));
}

TEST(Import, NoRowIsDroppedInSilence) {
  EXPECT_THAT(error_of(imported("Host,NIC,Switch,Port,Note\ngpu01,rail0,leaf1,swp1,\"\ngpu02,rail0,leaf1,swp2,\ngpu03,"
                                "rail0,leaf1,swp3,\"\n")),
              HasSubstr("sheet:2: a quote opens in this row"));
  const auto error_for = [](const std::string& rows) { return error_of(imported(kCleanHeader + kCleanRows + rows)); };
  EXPECT_THAT(error_for("gpu03,rail0,leaf1,\n"), HasSubstr("sheet:5: the row has no b_port"));
  EXPECT_THAT(error_for("gpu03,rail0,TBD,TBD\n"), HasSubstr("sheet:5: the row has no b_device or b_port"));
  EXPECT_THAT(error_for("GPU02\n"), HasSubstr("sheet:5: the row names GPU02 and nothing else"));
  EXPECT_THAT(error_for("gpu03,rail0,leaf1,03-Jan\n"), HasSubstr("sheet:5: port '03-Jan' has been turned into a date"));
  EXPECT_THAT(error_for("gpu03,\"rail0,leaf1,x\n"), HasSubstr("sheet:5: a quote opens"));
  EXPECT_THAT(error_for("leaf1,swp1,leaf1,swp1\n"), HasSubstr("sheet:5: both ends are leaf1:swp1"));
  EXPECT_THAT(error_of(imported("a_device,a_port,b_device,b_port,speed\nh,e0,l,swp1,100G\nl,swp1,h,e0,400G\n")),
              HasSubstr("sheet:3: the cable is 400G here, and 100G at sheet:2"));
  std::vector<std::string> notes;
  const auto plan = imported(
      kCleanHeader + kCleanRows + "Second hall\ngpu03,rail0,,\ngpu04,rail0,leaf1,eth2/1\n# gpu05,rail0,leaf1,x\n",
      {.skip_incomplete = true}, {}, &notes);
  EXPECT_EQ(must(plan).cables().size(), 4U);
  EXPECT_THAT(notes,
              testing::UnorderedElementsAre(
                  HasSubstr("sheet:5: skipped"), HasSubstr("sheet:6: skipped"), HasSubstr("1 line starts with '# '"),
                  "sheet:7: leaf1:Ethernet2/1 already has another cable at sheet:3; both are kept"));
  EXPECT_THAT(error_of(imported("graph g { a:p1 -- b }")), HasSubstr("the edge from a to b lacks a port"));
  EXPECT_THAT(error_of(imported("graph g {\n a:p1 -- b:p1\n a -- -- }")), HasSubstr("line 3"));
}

TEST(Import, AWorkbookWithSharedStringsMergedCellsAndACoverSheet) {
  const Scratch scratch;
  const auto text = [](const char* place, const char* value) {
    return fmt::format("<c r='{}' t='inlineStr'><is><t>{}</t></is></c>", place, value);
  };
  scratch.write(
      "x/xl/workbook.xml",
      "<workbook xmlns:r='r'><sheets><sheet name='Cover' r:id='a'/><sheet name='Links' r:id='b'/></sheets></workbook>");
  scratch.write("x/xl/_rels/workbook.xml.rels",
                "<Relationships><Relationship Id='a' Target='s1.xml'/><Relationship Id='b' "
                "Target='/xl/s2.xml'/></Relationships>");
  scratch.write("x/xl/sharedStrings.xml", "<sst><si><r><t>le</t></r><r><t>af1</t></r></si></sst>");
  scratch.write("x/xl/s1.xml",
                fmt::format("<worksheet><sheetData><row r='1'>{}</row></sheetData></worksheet>", text("A1", "Hall 3")));
  scratch.write(
      "x/xl/s2.xml",
      fmt::format(
          "<worksheet><sheetData><row r='3'>{}{}{}{}</row><row r='4'><c r='B4' t='s'><v>0</v></c><c "
          "r='C4'><v>17</v></c>{}{}</row><row r='5'><c "
          "r='C5'><v>18.0</v></c>{}{}</row></sheetData><mergeCells><mergeCell ref='B4:B5'/></mergeCells></worksheet>",
          text("B3", "Switch"), text("C3", "Switch port"), text("E3", "Host"), text("F3", "HCA"), text("E4", "gpu01"),
          text("F4", "mlx5_0"), text("E5", "gpu02"), text("F5", "mlx5_0")));
  if (run({"sh", "-c", "cd \"$0\" && zip -qr ../plan.xlsx .", scratch / "x"}).status != 0) return lacks("zip");
  const std::string workbook = contents_of(scratch / "plan.xlsx");
  std::vector<std::string> notes;
  EXPECT_EQ(written(must(imported(workbook, {}, {}, &notes))),
            written(must(imported(kCleanHeader + "gpu01,mlx5_0,leaf1,17\ngpu02,mlx5_0,leaf1,18\n"))));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("sheet[Cover]: skipped")));
  EXPECT_THAT(error_of(imported(workbook, {.worksheet = "Cables"})), HasSubstr("it has Cover, Links"));
  EXPECT_THAT(error_of(imported(workbook.substr(0, workbook.size() / 2))), HasSubstr("damaged workbook"));
}

TEST(Import, AWorkbookThatUnfoldsBeyondTheLimitIsRefused) {
  const Scratch scratch;
  std::string rows;
  for (int row = 0; row < 300; ++row) rows += "<row><c t='s'><v>0</v></c></row>";
  scratch.write("x/xl/workbook.xml", "<workbook xmlns:r='r'><sheets><sheet name='A' r:id='a'/></sheets></workbook>");
  scratch.write("x/xl/_rels/workbook.xml.rels", "<Relationships><Relationship Id='a' Target='s.xml'/></Relationships>");
  scratch.write("x/xl/sharedStrings.xml", fmt::format("<sst><si><t>{}</t></si></sst>", std::string(1 << 20, 'x')));
  scratch.write("x/xl/s.xml", fmt::format("<worksheet><sheetData>{}</sheetData></worksheet>", rows));
  if (run({"sh", "-c", "cd \"$0\" && zip -qr ../plan.xlsx .", scratch / "x"}).status != 0) return lacks("zip");
  EXPECT_THAT(error_of(imported(contents_of(scratch / "plan.xlsx"))), HasSubstr("cells expand to more than the limit"));
}

TEST(Import, TextThatWouldFillTheMemoryIsRefusedOrPassedOver) {
  EXPECT_THAT(error_of(imported(kCleanHeader + std::string(2'000'000, '\n'))), HasSubstr("2,000,000 lines"));
  const std::string commas(100'000, ',');
  TableRow row;
  CsvRows(commas, ',').next(row);
  EXPECT_EQ(row.cells.size(), 16384U);
  for (const char* edge : {"{a b} -- {c d}", "a:p, b:p -- c:p, d:p"})
    EXPECT_THAT(error_of(imported(fmt::format("graph g {{ {} }}", edge))), HasSubstr("starts at several nodes"));
  EXPECT_EQ(must(imported("graph g { a:p1 -- b:p1 [x=1, y=\"} --\"] a:p2 -- b:p2 // } --\n}")).cables().size(), 2U);
}

TEST(Import, NetboxsCsvIsTracedThroughPatchPanels) {
  const std::string sheet =
      "side_a_device,side_a_type,side_a_name,side_b_device,side_b_type,side_b_name\n"
      "gpu01,dcim.interface,rail0,ppA,dcim.frontport,F1\ngpu02,dcim.interface,rail0,ppA,dcim.frontport,F2\nppA,dcim."
      "rearport,MPO,ppB,dcim.rearport,MPO\n"
      "ppB,dcim.frontport,F2,leaf1,dcim.interface,Ethernet2/1\nppB,dcim.frontport,F1,leaf1,dcim.interface,Ethernet1/1\n"
      "leaf1,dcim.interface,Ethernet9/1,spine1,dcim.interface,Ethernet1/"
      "1\nleaf1,dcim.consoleport,con,ts1,dcim.consoleserverport,1\n";
  EXPECT_THAT(
      differences_in(compared_with(must(imported(kCleanHeader + kCleanRows)), survey_of(must(imported(sheet))))),
      IsEmpty());
  EXPECT_EQ(must(imported(sheet)).cables().size(), 3U);
  const Import broken({replace_all(sheet, "ppB,dcim.frontport,F2", "ppB,dcim.frontport,F7")});
  EXPECT_TRUE(broken.listing.is_partial);
  EXPECT_THAT(broken.notes, HasSubstr("sheet:3: the path from gpu02:rail0 is lost at ppB:MPO"));
}

TEST(Import, NetboxsApiIsReadPageByPageAndItsTokenGoesNowhereElse) {
  const auto port = [](const char* device, const char* name) {
    return fmt::format(R"("device":{{"name":"{}"}},"name":"{}")", device, name);
  };
  const auto interface = [&](int id, const char* device, const char* name, const char* far, const char* far_name) {
    return fmt::format(
        "{{\"id\":{},{},\"speed\":400000000,\"cable\":{{\"label\":\"L{}\"}},\"connected_endpoints\":[{{{}}}]}}", id,
        port(device, name), id, port(far, far_name));
  };
  const std::map<std::string, std::string> pages = {
      {"cables/?limit=1000&site=a%20b",
       fmt::format("{{\"count\":1,\"next\":null,\"results\":[{{\"id\":1,\"a_terminations\":[{{\"object_type\":\"dcim."
                   "interface\",\"object\":{{{}}}}}],\"b_terminations\":[{{\"object_type\":\"dcim.frontport\","
                   "\"object\":{{{}}}}}]}}]}}",
                   port("n1", "p0"), port("panel", "1"))},
      {"interfaces/?limit=1000&site=a%20b&cabled=true",
       fmt::format(R"({{"count":2,"next":"https://198.18.0.9/api/dcim/interfaces/?offset=1","results":[{}]}})",
                   interface(1, "n1", "p0", "x1", "p7"))},
      {"interfaces/?offset=1",
       fmt::format(R"({{"count":2,"next":null,"results":[{}]}})", interface(2, "x1", "p7", "n1", "p0"))},
      {"devices/?limit=1000&site=a%20b",
       R"({"count":1,"results":[{"id":1,"name":"x1","role":{"slug":"leaf-switch"},"platform":{"slug":"sonic"},"rack":{"name":"R7"}}]})"}};
  const ApiServer server(
      "/api/dcim/",
      [&](const auto& path) {
        return pages.contains(path) ? lab::HttpsAnswer{200, pages.at(path)} : lab::HttpsAnswer{};
      },
      "Token t0ken");
  const std::string url = fmt::format("https://127.0.0.1:{}/api/", server.port());
  NetboxPages read;
  must(fetch_netbox(url, {"t0ken", {"site=a b"}, server.certificate(), Millis(5000)}, read));
  Listing listing;
  listing.sources = {"NetBox"};
  read.add_to(listing);
  EXPECT_FALSE(listing.is_partial);
  EXPECT_THAT(written(must(inventory_from(listing, {}))),
              AllOf(HasSubstr("os: sonic\n    rack: R7"), HasSubstr("speed: 400G"),
                    testing::EndsWith("rack\nn1,p0,x1,p7,compute,,,,L1,\n")));
  EXPECT_THAT(error_of(fetch_netbox(url, {"wrong", {}, server.certificate(), Millis(5000)}, read)),
              HasSubstr("HTTP 401"));
  EXPECT_THAT(error_of(fetch_netbox(url, {"t0ken", {}, "", Millis(5000)}, read)), HasSubstr("certificate"));
}

}  // namespace

}  // namespace starctl
