#include "devices/infiniband/switch_model.h"

#include "devices/parsing/value_text.h"

namespace starctl {

std::string infiniband_switch_model(const SubnetNode& node) {
  // A managed switch describes itself as MF0;HOSTNAME:MODEL/U1.
  const auto model = node.description.starts_with("MF0;") ? text_between(node.description, ":", "/") : "";
  if (!model.empty()) return std::string(model);
  static const std::map<std::uint32_t, std::string> chips = {{0xC738, "SwitchX"},     {0xCB20, "Switch-IB"},
                                                             {0xCF08, "Switch-IB 2"}, {0xD2F0, "Quantum"},
                                                             {0xD2F2, "Quantum-2"},   {0xD2F4, "Quantum-3"}};
  return chips.contains(node.model) ? chips.at(node.model) : "";
}

}  // namespace starctl
