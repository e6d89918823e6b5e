#include "checks/link/links.h"

namespace starctl::checks {
namespace {

PortResult fec_of_link(const Link& link) {
  constexpr double kPam4LaneRate = 50e9;
  const auto fec = link.both(&LinkPort::fec);
  const auto text = [&](std::size_t end) { return fec.at(end) ? name_of(fec.at(end).value_or(Fec{})) : "not read"; };
  const auto used = fec[0] ? fec[0] : fec[1];
  if (!used) return skipped("neither end reports its FEC");
  if (fec[0] && fec[1] && fec[0] != fec[1]) return failed("the same FEC at both ends", link.side_by_side(text));
  if (const auto planned = link.plane().fec; planned && used != planned)
    return failed(fmt::format("{}, as its plane specifies", name_of(*planned)), link.side_by_side(text));
  for (const LinkPort* port : link.ends) {
    if (port != nullptr && port->fec == Fec::none && port->speed &&
        lane_bit_rate(*port->speed, lanes_of(*port)) >= kPam4LaneRate)
      return failed("RS, which lanes of 50G and more need", link.side_by_side(text));
  }

  return passed(
      fmt::format("{} at {}", name_of(*used), fec[0] && fec[1] ? "both ends" : "the one end that reports it"));
}

}  // namespace

Check link_fec() {
  return {{.id = "link.fec",
           .summary = "both ends of each cable use the same FEC mode, which is the plane's if it specifies one",
           .reads = "The FEC mode from the switch's driver, and from mlxlink or `ethtool --show-fec` on hosts.",
           .why = "A link with mismatched FEC stays down or flaps. A fast link without FEC drops packets.",
           .remedy = "Set the same FEC mode at both ends."},
          each_link(fec_of_link)};
}

}  // namespace starctl::checks
