#include <unicode/unistr.h>

#include <random>

#include "core/text.h"
#include "inventory/import/port_ranges.h"
#include "inventory/import/sheet_speed.h"
#include "tests/support/imports.h"
#include "tests/support/results.h"
#include "tests/support/workbook.h"

namespace starctl {
namespace {

const std::string kEnds = "Device A,Port A,Device B,Port B\n";

std::string encoded_as(const std::string& text, const char* encoding) {
  std::string bytes(text.size() * 4, '\0');
  bytes.resize(icu::UnicodeString::fromUTF8(text).extract(0, INT32_MAX, bytes.data(),
                                                          static_cast<std::uint32_t>(bytes.size()), encoding));
  return bytes;
}

TEST(SheetRanges, EachSpellingGivesItsPorts) {
  for (const auto& [cell, ports] :
       std::vector<std::pair<std::string, std::string>>{{"swp61-63", "swp61 swp62 swp63"},
                                                        {"swp61-swp62", "swp61 swp62"},
                                                        {"swp3 - 1", "swp3 swp2 swp1"},
                                                        {"swp[1-2,7]", "swp1 swp2 swp7"},
                                                        {"swp1s0-1", "swp1s0 swp1s1"},
                                                        {"swp1s0-s1", "swp1s0 swp1s1"},
                                                        {"swp1-2s0", "swp1s0 swp2s0"},
                                                        {"Ethernet1/1-2", "Ethernet1/1 Ethernet1/2"},
                                                        {"Ethernet1/1-2/1", "Ethernet1/1 Ethernet2/1"},
                                                        {"Eth1-2/1", "Eth1/1 Eth2/1"},
                                                        {"et-0/0/1-2", "et-0/0/1 et-0/0/2"},
                                                        {"mlx5_0～1", "mlx5_0 mlx5_1"},
                                                        {"CX7-1-2", "CX7-1 CX7-2"},
                                                        {"CX7-1 – CX7-2", "CX7-1 CX7-2"},
                                                        {"08..10", "08 09 10"},
                                                        {"1 bis 2", "1 2"},
                                                        {"1至2", "1 2"},
                                                        {"swp1, 3-4; swp9", "swp1 swp3 swp4 swp9"},
                                                        {"swp1-2,swp5-6", "swp1 swp2 swp5 swp6"},
                                                        {"1、2", "1 2"},
                                                        {"eth1/eth2", "eth1 eth2"}})
    EXPECT_EQ(join(must(names_in_cell(cell)), " "), ports) << cell;
  for (const char* name :
       {"CX7-1", "CX7-8", "ConnectX-7", "et-0/0/1", "1/2", "Slot 4, Port 1", "Slot4-P1", "pcie-slot1", "HCA-2", "e1-1",
        "Blade 16_Port 2/20", "L01/U1/P5", "eth0.100", "0000:1a:00.0", "p#-1", "#-#"})
    EXPECT_THAT(must(names_in_cell(name)), ElementsAre(name));
  EXPECT_THAT(error_of(names_in_cell("swp1s0-swp2s1")), HasSubstr("exactly one number must change"));
  EXPECT_THAT(error_of(names_in_cell("swp1-99999999999")), HasSubstr("more than 1024"));
}

TEST(SheetRanges, BothEndsExpandTogetherOrTheRowIsRefused) {
  const auto cables = [](const std::string& rows) { return Import({"Label," + kEnds + rows}).cables; };
  const auto error = [](const std::string& rows) { return Import({"Label," + kEnds + rows}).error; };
  EXPECT_THAT(cables("T09-T10,leaf1,swp7-8,spine1,swp1-2\nH1,gpu1,rail0,leaf1,swp1\n"),
              ElementsAre("leaf1:swp7 spine1:swp1 T09", "leaf1:swp8 spine1:swp2 T10", "gpu1:rail0 leaf1:swp1 H1"));
  EXPECT_THAT(cables(",gpu01-02,rail0,leaf1,swp1-2\n"),
              ElementsAre("gpu01:rail0 leaf1:swp1", "gpu02:rail0 leaf1:swp2"));
  EXPECT_THAT(cables(",leaf1,Ethernet0-8,spine1,swp1-2\n"),
              ElementsAre("leaf1:Ethernet0 spine1:swp1", "leaf1:Ethernet8 spine1:swp2"));
  EXPECT_THAT(cables("T1-2,leaf1,Ethernet0-8,spine1,Ethernet16-24\n"),
              ElementsAre("leaf1:Ethernet0 spine1:Ethernet16 T1", "leaf1:Ethernet8 spine1:Ethernet24 T2"));
  EXPECT_THAT(cables(",gpu1,NIC1-2,leaf1,e1-2\n,gpu1,NIC1-1,leaf1,e1-1\n"),
              ElementsAre("gpu1:NIC1-2 leaf1:e1-2", "gpu1:NIC1-1 leaf1:e1-1"));
  EXPECT_THAT(error(",leaf1,Ethernet0-8,spine1,Ethernet16-24\n"),
              HasSubstr("sheet:2: SONiC's port numbers skip lanes"));
  for (const char* row :
       {",leaf1,swp1-4,spine1,swp1-3\n", ",leaf1,swp1-4,spine1,swp1\n", ",gpu[1-4],rail0,leaf1,swp1\n"})
    EXPECT_THAT(error(row), AllOf(HasSubstr("sheet:2: "), HasSubstr("different numbers of ports"))) << row;
  EXPECT_THAT(error(",gpu[1-2],rail0-1,leaf1,swp1-4\n"), HasSubstr("their order is unclear"));
  EXPECT_THAT(Import({"Qty," + kEnds + "4,leaf1,swp1,spine1,swp1\n"}).error, HasSubstr("sheet:2: the quantity is 4"));
  for (const char* date : {"04. Jan", "1月4日", "Apr-01", "01.04.2026", "46026"})
    EXPECT_THAT(error(fmt::format(",leaf1,{},spine1,swp1\n", date)), HasSubstr("turned into a date")) << date;
}

TEST(SheetSpeeds, ASplittersRowHasTheSpeedOfItsLeg) {
  for (const auto& [cell, speed] :
       std::vector<std::pair<std::string, std::string>>{{"800G to 2x400G", "400G"},
                                                        {"800G->2×400G", "400G"},
                                                        {"800G (2 x 400G)", "400G"},
                                                        {"800G转2*400G", "400G"},
                                                        {"800 Gbit/s auf 2x 400 Gbit/s", "400G"},
                                                        {"2x400GbE", "400G"},
                                                        {"400Gx2", "400G"},
                                                        {"800G to 400G", "400G"},
                                                        {"800G OSFP to 2xQSFP112", "400G"},
                                                        {"800G-2xDR4", "400G"},
                                                        {"400G to 4x100G breakout", "100G"},
                                                        {"NDR to 2xNDR200", "200G"},
                                                        {"1,6T to 2x800G", "800G"},
                                                        {"800Gto2x400G", "400G"},
                                                        {"400G (4x100G PAM4)", "400G"},
                                                        {"4xNDR", "400G"},
                                                        {"200G HDR", "200G"},
                                                        {"NDR 200G", "200G"},
                                                        {"400GBASE-DR4", "400G"},
                                                        {"100G AOC 15m", "100G"},
                                                        {"100,000", "100G"},
                                                        {"400", "400G"},
                                                        {"4E+05", "400G"},
                                                        {"2,5G", "2.5G"},
                                                        {"1000M", "1G"}})
    EXPECT_EQ(to_string(must(parse_sheet_speed(cell)).link.value_or(Speed{})), speed) << cell;
  for (const char* cell : {"400G (4x100G)", "100G/400G", "10/25G", "800G splitter", "400G to 4x200G"})
    EXPECT_FALSE(parse_sheet_speed(cell)) << cell;
  const std::string header = "Speed,Type," + kEnds;
  EXPECT_THAT(Import({header + "800G,800G to 2x400G DAC,gpu1,rail0,leaf1,swp1s0\n"}).cables,
              ElementsAre("gpu1:rail0 leaf1:swp1s0 400G"));
  EXPECT_THAT(Import({header + "2x400G,,gpu1,rail0,leaf1,swp1\n2x400G,,gpu2,rail0,leaf1,swp1\n"}).error,
              HasSubstr("sheet:3: leaf1:swp1 already has another cable at sheet:2; each leg of a splitter needs"));
  const std::string unclear = header + "400G (4x100G),,gpu1,rail0,leaf1,swp1\n";
  EXPECT_THAT(Import({unclear}).error,
              HasSubstr("sheet:2: speed '400G (4x100G)' may be one link of 400G, or a splitter"));
  EXPECT_THAT(Import({unclear}, {{{SheetField::speed, "none"}}}).cables, ElementsAre("gpu1:rail0 leaf1:swp1"));
}

TEST(SheetBlanks, CellsUnderAMergedDeviceFillDown) {
  const Import merged(
      {"Rack A,Device A,Slot A,Port A,Device B,Port B,Speed\n"
       "R1,gpu1,slot2,1,leaf1,swp1,200G\n\n,,,2.0,,swp2,\n,,slot3,1,leaf2,swp1,\n"
       ",gpu2,slot2,1,同上,swp2,100G\n"});
  EXPECT_THAT(merged.cables, ElementsAre("gpu1:slot2/1 leaf1:swp1 200G", "gpu1:slot2/2 leaf1:swp2 200G",
                                         "gpu1:slot3/1 leaf2:swp1 200G", "gpu2:slot2/1 leaf2:swp2 100G"));
  EXPECT_THAT(merged.cluster_file, HasSubstr("\"gpu[1-2]\"\n    rack: R1"));
  EXPECT_THAT(merged.notes, HasSubstr("4 blank device cells take the name above"));
}

TEST(SheetBlanks, AForgottenNameIsNotFilledIn) {
  const auto error = [](const std::string& rows) { return Import({kEnds + rows}).error; };
  EXPECT_THAT(error("gpu1,rail0,leaf1,swp1\ngpu1,rail1,leaf2,swp1\n,rail2,leaf3,swp1\n"),
              HasSubstr("sheet:4: the row has no a_device"));
  EXPECT_THAT(error("gpu1,rail0,leaf1,swp1\n,,,,Hall 2\n,rail1,leaf2,swp1\n"),
              HasSubstr("sheet:4: the row has no a_device"));
  const std::string lone = "gpu1,rail0,leaf1,swp1\ngpu1,rail1,leaf2,swp1\ngpu2,rail0,,swp2\ngpu2,rail1,leaf2,swp3\n";
  EXPECT_THAT(error(lone), HasSubstr("sheet:4: the row has no b_device"));
  EXPECT_EQ(Import({kEnds + lone}, {.skip_incomplete = true}).cables.size(), 3U);
  EXPECT_THAT(error("gpu1,rail0,leaf1,swp1\n,rail0,leaf1,swp2\n"),
              HasSubstr("sheet:3: gpu1:rail0 already has another cable at sheet:2, if a blank cell means"));
}

TEST(SheetSlots, ServersWithSlotsAreHostsAndTheirSlotIsPartOfThePort) {
  const Import shcd({xlsx_of(
      {{"SWITCHES", rows_of_csv("Source,Rack,Location,Slot,,Port,Destination,Rack,Location,,Port\n"
                                "sw-spine-01,x1,u40,,,1,sw-leaf-01,x2,u39,,49\n")},
       {"NODES", rows_of_csv("Source,Rack,Location,Slot,,Port,Destination,Rack,Location,,Port\n"
                             "w001,x3,u4,ocp,-,1,sw-leaf-01,x2,u39,-,1\nw002,x3,u5,4,-,2,sw-leaf-01,x2,u39,-,2\n"
                             "gw01,x3,u6,,,1,sw-leaf-01,x2,u39,,3\nw001,x3,u4,bmc,,,sw-leaf-01,x2,u39,,4\n"
                             "x3pdu0,x3,,,,1,sw-leaf-01,x2,u39,,5\nw001,x3,u4,ocp,,2,SITE,,,,0\n")}})});
  EXPECT_EQ(shcd.devices, "host gw01,w[001-002]; leaf sw-leaf-01; spine sw-spine-01") << shcd.error;
  EXPECT_THAT(shcd.cables, testing::IsSupersetOf({"w001:ocp/1 sw-leaf-01:1", "w002:4/2 sw-leaf-01:2"}));
  EXPECT_THAT(shcd.set_apart,
              ElementsAre("bmc w001:bmc sw-leaf-01:4", "power x3pdu0:1 sw-leaf-01:5", "no_device w001:ocp/2 SITE:0"));
  EXPECT_THAT(shcd.cluster_file, HasSubstr("rack: x2"));
  EXPECT_THAT(Import({"Server,NIC,Port,Switch,Port\nn1,CX7-1,2,tor1,swp1\nn1,CX7-2,ens2,tor1,swp2\n"}).cables,
              ElementsAre("n1:CX7-1/2 tor1:swp1", "n1:ens2 tor1:swp2"));
}

TEST(SheetRoles, ColumnsThatSayWhatADeviceIsAreUsed) {
  EXPECT_THAT(Import({"Name,Link From,Slot,Port,Link To,Slot,Port\nc1,leaf1,1,1,spine1,2,7\n"}).cables,
              ElementsAre("leaf1:1/1 spine1:2/7"));
  EXPECT_EQ(Import({"Rack,U,Name,HCA/Port,Rack,U,Name,Port\n3,2,aa-1,1,R1,9,bb-1,1\n3,4,aa-2,1,R1,9,bb-1,2\n"}).devices,
            "host aa-[1-2]; leaf bb-1");
  EXPECT_EQ(Import({"A-Node Name,A-Type,A-Port,Z-Node Name,Z-Type,Z-Port\nbb,Switch,1,aa,Host,1\n"}).devices,
            "host aa; leaf bb");
  EXPECT_EQ(Import({"Source Device Type,Source,Port,Destination,Port\nPowerEdge server,aa,1,bb,1\n"}).devices,
            "host aa; leaf bb");
}

TEST(SheetPlausibility, AResultThatIsProbablyMisreadStopsTheImport) {
  const std::string nameless = kEnds + "aa1,1,bb1,1\naa2,1,bb1,2\n";
  EXPECT_THAT(Import({nameless}).error,
              AllOf(HasSubstr("would have no hosts"), HasSubstr("aa[1-2],bb1"), HasSubstr("--hosts")));
  EXPECT_EQ(Import({nameless}, {}, {.hosts = {"aa*"}}).devices, "host aa[1-2]; leaf bb1");
  EXPECT_THAT(Import({kEnds + "gpu1,mlx5_0,leaf1,1\nxx1,1,leaf1,2\n"}).error, HasSubstr("hosts or switches: xx1"));
  EXPECT_THAT(Import({kEnds + "rail0,gpu1,swp1,leaf1\n"}).error,
              AllOf(HasSubstr("named like ports: swp1"), HasSubstr("b_device=3 ('swp1')")));
  EXPECT_THAT(
      Import({"Bay," + kEnds + "a,gpu1,1,leaf1,1\nb,gpu1,1,leaf2,1\na,gpu2,1,leaf1,2\nb,gpu2,1,leaf2,2\n"}).error,
      AllOf(HasSubstr("2 of 4 cables use a port that already has a cable"), HasSubstr("a_slot")));
  EXPECT_THAT(Import({kEnds + "leaf1,swp1,spine1,swp1\n"}).notes, HasSubstr("the plan has no hosts"));
}

TEST(SheetSetApart, OnlyTheFabricBecomesCables) {
  const std::string fabric = "Type,Status," + kEnds + ",,gpu1,rail0,leaf1,swp1\n,,mgmt01,rail0,leaf1,swp2\n";
  for (const auto& [row, reason] :
       std::vector<std::pair<std::string, std::string>>{{",,gpu1,iDRAC,tor9,Gi1/0/1", "bmc"},
                                                        {",,gpu1-ipmi,1,tor9,1", "bmc"},
                                                        {",,gpu1,PSU1-6,feed-a,1", "power"},
                                                        {",,gpu1,A,rPDU-2,", "power"},
                                                        {"C13-C14,,gpu1,1,strip,1", "power"},
                                                        {",,gpu1,电源1,列头柜,1", "power"},
                                                        {",,leaf1,Console,ts1,4", "console"},
                                                        {",,leaf1,eth0,tor9,swp1", "management"},
                                                        {",,gpu1,eno1,mgmt-sw1,1", "management"},
                                                        {",storniert,gpu2,rail0,leaf1,swp3", "out_of_service"}}) {
    const Import import({fabric + row + "\n"});
    EXPECT_EQ(import.devices, "host gpu1,mgmt01; leaf leaf1") << row << import.error;
    EXPECT_THAT(import.set_apart, ElementsAre(testing::StartsWith(reason + " "))) << row;
  }
  EXPECT_EQ(Import({fabric + ",,ups1,rail0,leaf1,swp3\n"}, {}, {.hosts = {"ups1"}}).cables.size(), 3U);
  EXPECT_EQ(Import({kEnds + "gpu1,eno1,oob1,swp1\n"}, {}, {.plane = "management"}).planes, "management ethernet 1");
}

TEST(SheetSetApart, ARowThatIsStruckThroughIsOutOfService) {
  Worksheet sheet{
      "Links", rows_of_csv(kEnds + "gpu1,rail0,leaf1,swp1\ngpu2,rail0,leaf1,swp2\n"), {}, {"A3", "B3", "C3", "D3"}};
  EXPECT_THAT(Import({xlsx_of({sheet})}).set_apart, ElementsAre("out_of_service gpu2:rail0 leaf1:swp2"));
  sheet.struck_out = {"D3"};
  EXPECT_THAT(Import({xlsx_of({sheet})}).error, HasSubstr("sheet[Links]:3: one cell is struck through"));
}

TEST(SheetPlanes, NetworksAndTransportsBecomePlanes) {
  EXPECT_EQ(
      Import({"Network," + kEnds + "Compute,gpu1,mlx5_0,leaf1,1\nStorage,gpu1,ens1,leaf9,swp1\nOOB,gpu1,eno1,x,1\n"})
          .planes,
      "compute infiniband 1; storage roce 1");
  EXPECT_EQ(Import({"Network," + kEnds + "a,gpu1,rail0,leaf1,swp1\nb,gpu2,rail0,leaf1,swp2\n"}).planes,
            "compute roce 2");
  const Import mixed({kEnds + "gpu1,ens1,tor1,swp1\ngpu1,mlx5_0,leaf1,1\ngpu2,mlx5_0,leaf1,2\n"}, {},
                     {.os = Os::sonic});
  EXPECT_EQ(mixed.planes, "compute infiniband 2; compute-ethernet ethernet 1");
  EXPECT_THAT(mixed.cluster_file, AllOf(HasSubstr("leaf1\n    role: leaf\n    os: infiniband"),
                                        HasSubstr("tor1\n    role: leaf\n    os: sonic")));
}

TEST(SheetPanels, ACableIsFollowedThroughThem) {
  for (const char* rows :
       {"gpu1,rail0,PP-1,1\npp-1,01,leaf1,swp1\nleaf1,swp2,PP-1,2\nPP-1,2,gpu2,rail0\n",
        "gpu1,rail0,ODF1,A1\ngpu2,rail0,ODF1,B1\nODF1,A1,leaf1,swp1\nODF1,B1,leaf1,swp2\nleaf1,swp2,ODF1,B1\n",
        "gpu1,rail0,配线架1,1F\ngpu2,rail0,配线架1,2F\n配线架1,1R,leaf1,swp1\n配线架1,Rear 2,leaf1,swp2\n",
        "gpu[1-2],rail0,Panel A,1-2\nPanel A,1-12,Panel B,13-24\nPanel B,13-14,leaf1,swp1-2\n",
        "gpu1,rail0,XC7,1\ngpu2,rail0,XC7,2\nXC7,1,leaf1,swp1\nXC7,2,leaf1,swp2\n",
        "gpu1,rail0,XC7,F1\ngpu2,rail0,XC7,F2\nXC7,R1,leaf1,swp1\nXC7,R2,leaf1,swp2\n"}) {
    const Import import({kEnds + rows});
    EXPECT_THAT(import.cables, ElementsAre("gpu1:rail0 leaf1:swp1", "gpu2:rail0 leaf1:swp2")) << rows << import.error;
    EXPECT_FALSE(import.listing.is_partial) << rows;
  }
  const std::string unnamed = kEnds + "gpu1,rail0,XC7,1\nXC7,1,leaf1,swp1\ngpu2,rail0,XC7,2\n";
  const Import lost({unnamed}, {}, {.panels = {"XC*"}});
  EXPECT_THAT(lost.cables, ElementsAre("gpu1:rail0 leaf1:swp1"));
  EXPECT_TRUE(lost.listing.is_partial);
  EXPECT_THAT(lost.notes, HasSubstr("sheet:4: the path from gpu2:rail0 is lost at XC7:2"));
}

TEST(SheetHeadings, AreUnderstoodInEachLanguageAndEncoding) {
  const std::string rows = "K1,R1,gpu1,rail0,R2,leaf1,swp1,400G\nK2,R1,gpu2,rail0,R2,leaf1,swp2,400G\n";
  const std::vector<std::pair<std::string, std::vector<const char*>>> headers = {
      {"Kabel-Nr.,Von Schrank,Von Gerät,Von Anschluss,Nach Schrank,Nach Gerät,Nach Anschluss,Geschwindigkeit",
       {"windows-1252"}},
      {"Kabelnummer,Quellschrank,QUELLGERÄT,Quellport,Zielschrank,Zielgerät,Zielport,Datenrate", {"windows-1252"}},
      {"线缆编号,源机柜,源设备名称,源端口号,目的机柜,目的设备名称,目的端口号,速率（Gbps）", {"gbk", "gb18030"}},
      {"标签,A端机柜,A端设备,A端接口,Z端机柜,Z端设备,Z端接口,带宽", {"gbk"}},
      {"线缆标签,服务器机柜,服务器名称,网卡端口,交换机机柜,交换机名称,交换机端口,速率", {"gbk"}},
      {"線纜編號,來源機櫃,來源設備,來源連接埠,目的機櫃,目的設備,目的連接埠,頻寬", {"big5", "gbk"}},
      {"Label 标签,Rack 机柜,Source 本端设备,Port 端口,Rack 机柜,Destination 对端设备,Port 端口,Speed 速率", {"gbk"}},
      {"线缆编号,本端,,,对端,,,速率\n,机柜,设备,端口,机柜,设备,端口,", {"gbk"}},
      {"Cable ID,Server,,,Switch,,,Speed\n,Rack,Name,Port,Rack,Name,Port,", {}},
      {",Source,,,Destination,,,\nCable ID,Rack,Device,Port,Rack,Device,Port,Speed", {}},
      {"Cable,Endpoint 1 Rack,Endpoint 1 Name,Endpoint 1 Interface,Endpoint 2 Rack,Endpoint 2 Name,Endpoint 2 "
       "Interface,Rate",
       {}}};
  for (auto [header, encodings] : headers) {
    encodings.insert(encodings.end(), {"utf-8", "utf-16"});
    for (const char* encoding : encodings) {
      const Import import({encoded_as(fmt::format("Hall 7\n{0}\n{1}{0}\n", header, rows), encoding)});
      EXPECT_THAT(import.cables, ElementsAre("gpu1:rail0 leaf1:swp1 400G K1", "gpu2:rail0 leaf1:swp2 400G K2"))
          << header << " in " << encoding << import.error;
      EXPECT_THAT(import.cluster_file, HasSubstr("rack: R2")) << header;
    }
  }
}

TEST(SheetHeadings, AnEncodingInDoubtNeverGarblesAName) {
  const std::string chinese = encoded_as("Rack," + kEnds + "机柜甲,gpu1,rail0,leaf1,swp1\n", "gbk");
  EXPECT_THAT(Import({chinese}).error, AllOf(HasSubstr("sheet:2: "), HasSubstr("--encoding")));
  EXPECT_THAT(Import({chinese}, {.encoding = "utf-8"}).error, HasSubstr("garbled"));
  EXPECT_THAT(Import({chinese}, {.encoding = "klingon"}).error, HasSubstr("there is no encoding 'klingon'"));
  EXPECT_THAT(Import({encoded_as(kEnds + "服务器1,rail0,leaf1,swp1\n", "gbk")}, {.encoding = "GBK"}).cables,
              ElementsAre("服务器1:rail0 leaf1:swp1"));
  EXPECT_THAT(Import({encoded_as("本端设备,本端端口,对端设备,对端端口\n服务器１,rail0,leaf1,swp1\n", "gbk")}).cables,
              ElementsAre("服务器1:rail0 leaf1:swp1"));
  const Import western({encoded_as(kEnds + "zürich1,rail0,leaf1,swp1\n", "windows-1252")});
  EXPECT_THAT(western.cables, ElementsAre("zürich1:rail0 leaf1:swp1"));
  EXPECT_THAT(western.notes, HasSubstr("--encoding"));
  EXPECT_THAT(Import({encoded_as("送信元,ポート,宛先,ポート\ngpu1,rail0,leaf1,swp1\n", "shift_jis")}).error,
              HasSubstr("--encoding"));
}

TEST(SheetHeadings, AHeaderNeverBecomesACableNorACableAHeader) {
  const SheetOptions by_number{
      {{SheetField::a_device, "1"}, {SheetField::a_port, "2"}, {SheetField::b_device, "3"}, {SheetField::b_port, "4"}}};
  const std::string rows = "leaf1,Port 1,spine2,Port 2\nleaf1,Port 3,spine2,Port 4\n";
  for (const char* top :
       {"", "Endpoint 1 Name,Endpoint 1 Interface Name,Endpoint 2 Name,Endpoint 2 Interface Name\n",
        "Hala 7,,,\nSprzęt 1,Gniazdo 1,Sprzęt 2,Gniazdo 2\n", "X1,Y1,X2,Y2\n", "a,b,c,d\nDe,Prise,Vers,Prise\n"})
    EXPECT_THAT(Import({top + rows}, by_number).cables,
                ElementsAre("leaf1:Port 1 spine2:Port 2", "leaf1:Port 3 spine2:Port 4"))
        << top;
  EXPECT_THAT(Import({rows}).error, HasSubstr("no header row"));
  EXPECT_EQ(Import({kEnds + "leaf1,Port 1,leaf2,Port 2\nDevice 1,Port 1,Device 2,Port 2\nleaf1,Port 3,leaf2,Port 4\n"})
                .cables.size(),
            2U);
  EXPECT_EQ(Import({"|Host|NIC|Switch|Port|\n|---|:--|---|---|\n|gpu1|rail0|leaf1|swp1|\n"}).cables.size(), 1U);
}

// Whatever mixture of merged cells, ranges and panels describes a fabric, the plan is the same.
TEST(SheetProperty, AnUntidySheetGivesTheCablesThatItWasMadeFrom) {
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const bool merges = random() % 2 == 0;
    std::vector<std::string> wanted;
    std::string sheet = kEnds;
    std::string patches;
    for (int host = 1; host <= 4; ++host) {
      for (int rail = 0; rail < 3; ++rail) {
        const std::string far = fmt::format("leaf{},swp{}", rail, host);
        const std::string panel = fmt::format("PP-{},{}", host, rail + 1);
        const bool is_patched = random() % 3 == 0;
        sheet += fmt::format("{},CX7-{},{}\n", merges && rail > 0 ? "" : fmt::format("gpu{}", host), rail + 6,
                             is_patched ? panel : far);
        if (is_patched) patches += fmt::format("{},{}\n", panel, far);
        wanted.push_back(fmt::format("gpu{}:CX7-{} leaf{}:swp{}", host, rail + 6, rail, host));
      }
      if (random() % 2 == 0) sheet += fmt::format("gpu{0},BMC,oob1,{0}\n", host);
    }
    for (int leaf = 0; leaf < 3; ++leaf) {
      const char* to = std::array{"-", "~", " to ", ".."}.at(random() % 4);
      sheet += fmt::format("leaf{1},swp9{0}10,spine1,swp{2}{0}swp{3}\n", to, leaf, 2 * leaf + 1, 2 * leaf + 2);
      for (int i = 0; i < 2; ++i)
        wanted.push_back(fmt::format("leaf{}:swp{} spine1:swp{}", leaf, 9 + i, 2 * leaf + 1 + i));
    }
    sheet += patches;
    const Import import({random() % 2 == 0 ? sheet : xlsx_of({{"P2P", rows_of_csv(sheet)}})});
    EXPECT_THAT(import.cables, testing::UnorderedElementsAreArray(wanted)) << sheet << import.error;
  }
}

}  // namespace

}  // namespace starctl
