#include "checks/nvlink/nvswitches.h"

namespace starctl::checks {

void expect_every_gpu(const Host& host, const std::vector<GpuLinks>& listed_gpus) {
  if (listed_gpus.empty()) return;
  const std::size_t shown = listed_gpus.size();
  // Pasted output may cover only one GPU or a range on purpose. But a baseboard never has seven GPUs.
  std::size_t expected = listed_gpus.back().index - listed_gpus.front().index + 1;
  if (shown == 7 && is_baseboard_gpu(listed_gpus.front().model)) expected = 8;
  if (shown > 1) expected = std::max(expected, host.profile.gpu.count.value_or(0));
  if (!host.is_pasted()) expected = host.facts.gpus->attached;
  if (shown < expected && expected < 1000)
    host.on().error({fmt::format("`nvidia-smi nvlink` lists {} of {}", shown, counted(expected, "GPU")),
                     "Check whether `nvidia-smi -L` lists every GPU."});
}

bool manages_nvswitches(const Host& host) {
  constexpr std::size_t kSwitchedBoard = 8;  // GPUs on a baseboard that has NVSwitches
  const DeviceFacts& facts = host.facts;
  if (!host.has(facts.pci)) return false;
  // From Blackwell on, NVSwitches are not on the PCI bus. In a virtual machine, the hypervisor may manage them.
  const bool is_switched_board = facts.gpus && facts.gpus->gpus.size() == kSwitchedBoard &&
                                 facts.gpus->gpus.front().fabric && is_baseboard_gpu(facts.gpus->gpus.front().model) &&
                                 !facts.is_virtual_machine;
  return !host.skip_if(facts.pci->count(PciKind::nvswitch) == 0 && !is_switched_board, "no NVSwitch");
}

}  // namespace starctl::checks
