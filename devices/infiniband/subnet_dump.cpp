#include "devices/infiniband/subnet_dump.h"

#include "devices/infiniband/ibnetdiscover.h"
#include "devices/parsing/terminal_text.h"

namespace starctl {

std::optional<Reading<Subnet>> read_subnet_dump(std::string_view text) {
  if (auto subnet = read_ibdiagnet_db(text)) return subnet;
  if (is_ibnetdiscover(text)) return parse_ibnetdiscover(without_escapes(text));
  return contains(text, ")==>") ? read_iblinkinfo(without_escapes(text)) : std::nullopt;
}

void connect_ports(SubnetNode& near, int near_number, SubnetNode& far, int far_number, int lanes,
                   std::string_view generation) {
  near.port(near_number).peer = {far.guid, far_number};
  far.port(far_number).peer = {near.guid, near_number};
  for (LinkPort* link : {&near.port(near_number).link, &far.port(far_number).link}) {
    link->state = LinkState::up;
    if (lanes > 0) link->lanes = lanes;
    if (lanes > 0) link->speed = infiniband_speed(generation, lanes);
  }
}

}  // namespace starctl
