#include "diagnose/verdict.h"

#include "core/text.h"

namespace starctl {

std::string describe(const Culprit& culprit) {
  const std::string place = culprit.device.empty() ? culprit.component : culprit.device;
  if (culprit.kind == CulpritKind::process)
    return concat(culprit.rank ? concat("rank ", *culprit.rank) : "a rank", place.empty() ? "" : " on ", place);
  if (culprit.kind == CulpritKind::link) {
    const auto end = [](const std::string& device, const std::string& port) {
      return port.empty() ? device : concat(device, ':', port);
    };
    if (culprit.peer_device.empty()) return "link of " + end(place.empty() ? "a host" : place, culprit.port);
    return concat("cable ", end(culprit.device, culprit.port), " <-> ", end(culprit.peer_device, culprit.peer_port));
  }
  std::string_view kind = name_of(culprit.kind);
  if (culprit.kind == CulpritKind::nic) kind = "NIC";
  if (culprit.kind == CulpritKind::gpu) kind = "GPU";
  if (place.empty()) return concat("unnamed ", kind);
  return concat(kind, ' ', place, culprit.device.empty() || culprit.component.empty() ? "" : " " + culprit.component);
}

}  // namespace starctl
