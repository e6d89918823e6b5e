#include "checks/link/links.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

Opinion fec_of_link(const Link& link) {
  constexpr double kPam4LaneRate = 50e9;
  const auto fec = link.both(&LinkPort::fec);
  const auto text = [&](std::size_t end) {
    return std::string(fec.at(end) ? name_of(fec.at(end).value_or(Fec{})) : "not read");
  };
  if (fec[0] && fec[1] && fec[0] != fec[1])
    return bad("the same FEC at both ends", link.side_by_side(text(0), text(1)));
  if (const auto planned = link.plane().fec; planned && (fec[0] || fec[1]) && (fec[0] ? fec[0] : fec[1]) != planned)
    return bad(fmt::format("{}, as its plane states", name_of(*planned)), link.side_by_side(text(0), text(1)));
  for (const LinkPort* port : link.ends) {
    if (port != nullptr && port->fec == Fec::none && port->speed &&
        lane_bit_rate(*port->speed, lanes_of(*port)) >= kPam4LaneRate)
      return bad("RS, which lanes of 50G and more need", link.side_by_side(text(0), text(1)));
  }
  if (!fec[0] && !fec[1]) return moot("neither end tells its FEC");
  return fine(
      fmt::format("{}{}", text(fec[0] ? 0 : 1), fec[0] && fec[1] ? " at both ends" : " at the one end that tells"));
}

}  // namespace

Check link_fec() {
  return {{.id = "link.fec",
           .summary = "both ends use the same FEC, and the plane's if it states one",
           .reads = "The switch's driver; mlxlink or `ethtool --show-fec` on hosts.",
           .why = "With different FEC a link stays down or flaps, and with none a fast one drops packets.",
           .remedy = "Set the same FEC at both ends."},
          each_link(fec_of_link)};
}

}  // namespace starctl::checks
