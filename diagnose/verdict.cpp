#include "diagnose/verdict.h"

namespace starctl {

std::string describe(const Culprit& culprit) {
  const std::string place = culprit.device.empty() ? culprit.component : culprit.device;
  if (culprit.kind == CulpritKind::process)
    return fmt::format("{}{}{}", culprit.rank ? fmt::format("rank {}", *culprit.rank) : "a rank",
                       place.empty() ? "" : " on ", place);
  if (culprit.kind == CulpritKind::link) {
    const auto end = [](const std::string& device, const std::string& port) {
      return port.empty() ? device : fmt::format("{}:{}", device, port);
    };
    if (culprit.peer_device.empty()) return "link of " + end(place.empty() ? "a host" : place, culprit.port);
    return fmt::format("cable {} <-> {}", end(culprit.device, culprit.port),
                       end(culprit.peer_device, culprit.peer_port));
  }
  std::string_view kind = name_of(culprit.kind);
  if (culprit.kind == CulpritKind::nic) kind = "NIC";
  if (culprit.kind == CulpritKind::gpu) kind = "GPU";
  if (place.empty()) return fmt::format("unnamed {}", kind);
  return fmt::format("{} {}{}", kind, place,
                     culprit.device.empty() || culprit.component.empty() ? "" : " " + culprit.component);
}

}  // namespace starctl
