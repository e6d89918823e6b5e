#include "formats/hwloc_xml.h"

#include <pugixml.hpp>

#include <algorithm>

#include "core/text.h"

namespace starctl {
namespace {

// hwloc writes a set as 32-bit words, highest first: "0x000000ff,,0x0000000f".
std::vector<int> members_of(std::string_view bitmap) {
  std::vector<int> members;
  auto words = split(bitmap, ',');
  std::reverse(words.begin(), words.end());
  for (std::size_t word = 0; word < words.size(); ++word) {
    std::uint32_t bits = 0;
    const auto digits = words[word].substr(std::min<std::size_t>(2, words[word].size()));
    std::from_chars(digits.data(), digits.data() + digits.size(), bits, 16);
    for (unsigned bit = 0; bit < 32; ++bit) {
      if ((bits >> bit & 1U) != 0) members.push_back(static_cast<int>(word * 32 + bit));
    }
  }
  return members;
}

class Walker : public pugi::xml_tree_walker {
 public:
  MachineTopology topology;

  bool for_each(pugi::xml_node& node) override {
    const std::string_view type = node.attribute("type").value();
    if (type == "NUMANode") {
      // High-bandwidth and GPU memory borrow the CPUs of the node beside them, and carry a subtype.
      const std::string_view subtype = node.attribute("subtype").value();
      const bool own_cpus = subtype.empty() || subtype == "DRAM";
      topology.nodes.push_back({node.attribute("os_index").as_int(), Bytes{node.attribute("local_memory").as_ullong()},
                                own_cpus ? static_cast<int>(members_of(node.attribute("cpuset").value()).size()) : 0});
    } else if (type == "PCIDev") {
      pugi::xml_node above = node.parent();
      while (!above.empty() && above.attribute("nodeset").empty()) above = above.parent();
      topology.nodes_near_pci[node.attribute("pci_busid").value()] = members_of(above.attribute("nodeset").value());
    }
    return true;
  }
};

}  // namespace

Result<MachineTopology> parse_hwloc_xml(std::string_view xml) {
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer(xml.data(), xml.size()); !parsed) {
    return Error{concat("hwloc's XML is damaged at byte ", parsed.offset, ": ", parsed.description())};
  }
  Walker walker;
  document.child("topology").traverse(walker);
  if (walker.topology.nodes.empty()) return Error{"hwloc's XML lists no NUMA node"};
  return std::move(walker.topology);
}

}  // namespace starctl
