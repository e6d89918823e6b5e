#include "checks/nvlink/nvswitches.h"

namespace starctl::checks {

void expect_every_gpu(const Host& host, const std::vector<GpuLinks>& listed_gpus) {
  if (listed_gpus.empty()) return;
  const std::size_t shown = listed_gpus.size();
  // A paste of one GPU, or of some in a row, may be all that was asked for; a baseboard never has seven.
  std::size_t expected = listed_gpus.back().index - listed_gpus.front().index + 1;
  if (shown == 7 && is_baseboard_gpu(listed_gpus.front().model)) expected = 8;
  if (shown > 1) expected = std::max(expected, host.profile.gpu.count.value_or(0));
  if (!host.cluster.context.pasted) expected = host.facts.gpus->attached;
  if (shown < expected && expected < 1000)
    host.on().error({fmt::format("`nvidia-smi nvlink` lists {} of {}", shown, counted(expected, "GPU")),
                     "See whether `nvidia-smi -L` lists them all."});
}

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
