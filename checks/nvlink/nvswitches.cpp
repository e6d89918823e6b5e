#include "checks/nvlink/nvswitches.h"

namespace starctl::checks {

bool manages_nvswitches(const Host& host) {
  constexpr std::size_t kSwitchedBoard = 8;
  const DeviceFacts& facts = host.facts;
  if (!host.has(facts.pci)) return false;
  // From Blackwell on the switches are not on the bus. A guest's may be managed by its hypervisor.
  const bool is_switched_board = facts.gpus && facts.gpus->gpus.size() == kSwitchedBoard &&
                                 facts.gpus->gpus.front().fabric && is_baseboard_gpu(facts.gpus->gpus.front().model) &&
                                 !facts.is_virtual_machine;
  if (facts.pci->count(PciKind::nvswitch) > 0 || is_switched_board) return true;
  host.on().skip("no NVSwitch");
  return false;
}

}  // namespace starctl::checks
