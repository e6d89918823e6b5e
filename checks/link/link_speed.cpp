#include "checks/link/links.h"
#include "checks/norm.h"

namespace starctl::checks {
namespace {

PortResult speed_of_link(const Link& link) {
  const auto speeds = link.both(&LinkPort::speed);
  const auto lanes = link.both(&LinkPort::lanes);
  const auto planned = link.cluster.inventory.planned_speed(link.cable);
  const auto text = [&](std::size_t end) {
    return fmt::format("{}{}", speeds.at(end) ? to_string(speeds.at(end).value_or(Speed{})) : "not read",
                       lanes.at(end) ? fmt::format(" on {}", counted(lanes.at(end).value_or(0), "lane")) : "");
  };
  const std::string observed = link.side_by_side(text);
  if (!speeds[0] && !speeds[1]) return undetermined({"neither end reports its speed"});
  if (speeds[0] && speeds[1] && speeds[0] != speeds[1]) return failed("the same speed at both ends", observed);
  if (planned && planned != (speeds[0] ? speeds[0] : speeds[1])) return failed(to_string(*planned), observed);
  if (link.cluster.fabric.cabling.states[index_of(link.cable)] == CableState::degraded)
    return failed("the speed and width of similar cables", observed);
  return passed(to_string(speeds[0].value_or(speeds[1].value_or(Speed{}))));
}

// Output given to `inspect` has no plan, so each link in a subnet listing is compared with the most common speed.
void judge_link_speed(const LinksView& cluster, Findings& findings) {
  each_link(speed_of_link)(cluster, findings);
  const PortTable* pasted = pasted_ports(cluster);
  if (pasted == nullptr) return;
  Norm<Speed, bool> speeds;
  for (const LinkPort& port : pasted->ports) {
    if (port.speed && port.lanes && !port.mtu && !port.has_mlxlink) speeds.add(true, *port.speed);
  }
  const auto usual = speeds.usual(true);
  if (!usual) return;
  const std::size_t before = findings.count();
  for (const LinkPort& port : pasted->ports) {
    if (port.speed && port.speed < usual)
      findings.on(cluster.hosts.front(), port.name)
          .warn(to_string(*usual) + ", as on most links", to_string(*port.speed));
  }
  if (findings.count() == before)
    findings.on(cluster.hosts.front()).pass("no link is slower than " + to_string(*usual));
}

}  // namespace

Check link_speed() {
  return {{.id = "link.speed",
           .summary = "every cable runs at its planned speed and width",
           .reads = "The speed and lane count at both ends. If no speed is planned, similar cables are compared.",
           .why = "A link that trained at half its speed or width still shows as up.",
           .remedy = "Check the settings of both ports. Then clean, reseat or replace the cable."},
          judge_link_speed};
}

}  // namespace starctl::checks
