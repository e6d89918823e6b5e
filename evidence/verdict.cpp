#include "evidence/verdict.h"

#include "core/text.h"

namespace starctl {

std::string describe(const Culprit& culprit) {
  if (culprit.kind == CulpritKind::link) {
    return concat("cable ", culprit.device, ':', culprit.port, " <-> ", culprit.peer_device, ':', culprit.peer_port);
  }
  std::string_view kind = name_of(culprit.kind);
  if (culprit.kind == CulpritKind::nic) kind = "NIC";
  if (culprit.kind == CulpritKind::gpu) kind = "GPU";
  return concat(kind, ' ', culprit.device, culprit.component.empty() ? "" : " ", culprit.component);
}

}  // namespace starctl
