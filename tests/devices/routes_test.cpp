#include "core/escape.h"
#include "devices/host/network/interfaces.h"
#include "devices/linux/linux_routes.h"
#include "devices/parsing/shell_steps.h"
#include "evidence/device_facts.h"
#include "evidence/traffic_class.h"
#include "tests/support/plans.h"
#include "tests/support/program.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

// The script runs over what `ip` prints for these tables.
std::vector<std::string> ranges_in(const std::string& ipv4, const std::string& ipv6) {
  const std::string ip = fmt::format("ip() {{ if [ \"$1\" = -4 ]; then printf %s {}; else printf %s {}; fi; }}\n",
                                     shell_quote(ipv4), shell_quote(ipv6));
  const auto ranges = read_route_tables(steps_in(run({"sh", "-c", steps_script(ip + route_table_steps())}).out));
  std::vector<std::string> lines;
  for (const RouteRange& each : ranges.value())
    lines.push_back(fmt::format("{}{}{}-{} {}", each.table, each.forwards ? " " : " drops ", to_string(each.first),
                                to_string(each.last), each.interface));
  return lines;
}

TEST(RouteTables, AdjacentPrefixesAreMergedAndAGapIsKept) {
  const std::string hops =
      " proto bgp metric 20 \\\tnexthop via 198.19.0.65 dev swp1 weight 1 \\\tnexthop via 198.19.0.67 dev swp2 weight "
      "1 \n";
  EXPECT_THAT(
      ranges_in(
          fmt::format(
              "default via 198.18.0.1 dev eth0 table mgmt \n198.19.0.0/31{}198.19.0.2/31{}198.19.0.6/31{}blackhole "
              "198.19.0.7 metric 1 \nlocal 198.19.0.64 dev swp1 table local proto kernel scope host \n",
              hops, hops, hops),
          "2001:2:0:a::/63 via fe80::1 dev swp1 proto bgp metric 20 pref medium\n"),
      ElementsAre("mgmt 0.0.0.0-255.255.255.255 eth0", "main 198.19.0.0-198.19.0.3 ", "main 198.19.0.6-198.19.0.7 ",
                  "main drops 198.19.0.7-198.19.0.7 ", "main 2001:2:0:a::-2001:2:0:b:ffff:ffff:ffff:ffff swp1"));
}

TEST(RouteTables, ATableThatIsCutShortIsNotTakenForOneWithGaps) {
  EXPECT_FALSE(read_route_tables({{.name = "ip -4 route", .out = "main forward 198.19.0.0/31 4 -\n"}}));
}

TEST(NextHops, AQueryThatFailsShiftsNoOtherAnswer) {
  const auto query = [](const char* destination) {
    return RouteQuery{Ipv4{1}, *parse_ip_address(destination), 50'000, 4791, false, "swp9"};
  };
  const Captured item{.name = "ip route get",
                      .exit_status = 1,
                      .out =
                          "198.19.0.2 from 0.0.0.1 via 198.19.0.65 dev swp1 \\    cache iif swp9 \n"
                          "198.19.0.6 from 0.0.0.1 via 198.19.0.67 dev swp2 \\    cache iif swp9 \n",
                      .err = "RTNETLINK answers: Invalid argument\nCommand failed -:2"};
  EXPECT_THAT(read_next_hops({query("198.19.0.2"), query("198.19.0.4"), query("198.19.0.6")}, {item}),
              ElementsAre("swp1", "", "swp2"));
}

std::string addressed_interface_with(const std::vector<CapturedFile>& links, const std::string& addresses) {
  std::vector<CapturedFile> files;
  for (const char* name : {"rail0", "rail0.100", "bond0", "bond0.7", "rail0v0"})
    files.push_back({fmt::format("/sys/class/net/{}/operstate", name), "up"});
  DeviceFacts facts;
  facts.interfaces = read_interfaces({{.name = "net", .files = files},
                                      {.name = "net.links", .files = links},
                                      {.name = "net.addresses", .out = addresses},
                                      {.name = "infiniband"}});
  const Inventory plan = clos();
  return find_addressed_interface(plan, must(find_target_port(plan, "h1:rail0")), facts)->name;
}

TEST(HostAddresses, AreFoundOnAVlanABondOrAVirtualFunction) {
  EXPECT_EQ(addressed_interface_with({{"/sys/class/net/rail0.100/lower_rail0", "/sys/devices/x/net/rail0"}},
                                     "rail0 fe80::1/64\nrail0.100 2001:2::1/64\n"),
            "rail0.100");
  EXPECT_EQ(addressed_interface_with({{"/sys/class/net/rail0/master", "/sys/devices/virtual/net/bond0"},
                                      {"/sys/class/net/bond0.7/lower_bond0", "/sys/devices/virtual/net/bond0"}},
                                     "bond0.7 192.0.2.1/24\n"),
            "bond0.7");
  EXPECT_EQ(addressed_interface_with({{"/sys/class/net/rail0/device", "/sys/devices/pci0000:00/0000:1b:00.0"},
                                      {"/sys/class/net/rail0v0/device/physfn", "/sys/devices/pci0000:00/0000:1b:00.0"}},
                                     "rail0v0 192.0.2.1/24\n"),
            "rail0v0");
  EXPECT_EQ(addressed_interface_with({}, "bond0 192.0.2.1/24\n"), "rail0");
}

TEST(TrafficClass, IsThatOfTheHostsLosslessPriorityOrElseTheUsualOne) {
  const Inventory plan =
      must(load_text("version: 1\nhosts: [names: 'h[1-2]']\nplanes: {compute: {transport: roce, cables: cables.csv}}\n",
                     "a_device,a_port,b_device,b_port\nh1,rail0,h2,rail0\n"));
  ClusterFacts facts{std::vector<DeviceFacts>(plan.devices().size())};
  EXPECT_EQ(traffic_class_of(plan, facts, PlaneId{}), 106);
  DeviceFacts& host = facts.devices[index_of(*plan.find_device("h1"))];
  DscpMap map;
  map.at(40) = 5;
  map.at(26) = 3;
  host.interfaces = std::vector<Interface>{{"rail0"}};
  host.dscp = PerInterface<DscpMap>{{"rail0", map}};
  host.pfc = PerInterface<Priorities>{{"rail0", Priorities{5}}};
  EXPECT_EQ(traffic_class_of(plan, facts, PlaneId{}), 162);
}

}  // namespace

}  // namespace starctl
