#include "devices/host/pci/hwloc_xml.h"

#include <pugixml.hpp>

#include <algorithm>
#include <map>

#include "core/formats/xml_size.h"
#include "devices/host/pci/pci_kinds.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

// hwloc writes a set as 32-bit words, highest first: "0x000000ff,,0x0000000f".
std::vector<int> members_of(std::string_view bitmap) {
  std::vector<int> members;
  constexpr std::size_t kLongestBitmap = 65536;  // far more CPUs than Linux can have
  auto words = split(bitmap.substr(0, kLongestBitmap), ',');
  std::ranges::reverse(words);
  for (std::size_t word = 0; word < words.size(); ++word) {
    const std::uint32_t bits = hex_number(words[word]);
    for (unsigned bit = 0; bit < 32; ++bit) {
      if ((bits >> bit & 1U) != 0) members.push_back(static_cast<int>(word * 32 + bit));
    }
  }
  return members;
}

void add_infos(const pugi::xml_node& object, FactTree& tree) {
  for (const auto& info : object.children("info"))
    tree.set(info.attribute("name").value(), info.attribute("value").value());
}

class HwlocWalker : public pugi::xml_tree_walker {
 public:
  Reading<HwlocTopology> reading;
  std::map<std::string, std::size_t> counts;

  bool for_each(pugi::xml_node& node) override {
    constexpr int kDeepest = 64;
    if (depth() >= kDeepest) {
      reading.cut_short = fmt::format("its XML is nested beyond the limit of {} levels", kDeepest);
      return false;
    }
    const std::string_view element = node.name();
    if (element.starts_with("distances2"))
      reading.tree.list("distances")
          .add("")
          .set("name", node.attribute("name").value())
          .set("objects", node.attribute("nbobjs").value());
    if (element != "object") return true;
    const std::string type = node.attribute("type").value();
    ++counts[type];
    if (type == "Machine" || type == "Package")
      add_infos(node, reading.tree.list(type == "Machine" ? "machines" : "packages").add(""));
    if (type == "NUMANode") add_node(node);
    if (!node.attribute("pci_busid").empty()) add_device(node);
    return true;
  }

 private:
  void add_node(const pugi::xml_node& object) {
    // A node of high-bandwidth or GPU memory has a subtype. Its cpuset lists the CPUs of a neighbouring node.
    const std::string_view subtype = object.attribute("subtype").value();
    const bool own_cpus = subtype.empty() || subtype == "DRAM";
    const NumaNode node{object.attribute("os_index").as_int(), Bytes{object.attribute("local_memory").as_ullong()},
                        own_cpus ? static_cast<int>(members_of(object.attribute("cpuset").value()).size()) : 0};
    reading.value.machine.nodes.push_back(node);
    reading.tree.list("numa_nodes")
        .add("")
        .set("index", fmt::to_string(node.index))
        .set("bytes", fmt::to_string(node.memory.count))
        .set("cpus", fmt::to_string(node.cpus));
  }

  void add_device(const pugi::xml_node& object) {
    const std::string_view type = object.attribute("pci_type").value();  // "0302 [10de:2330] [10de:16c1] a1"
    const auto ids = text_between(type, "[", "]");
    PciDevice device = pci_device_of(object.attribute("pci_busid").value(),
                                     {hex_number(type), hex_number(ids), hex_number(text_after(ids, ":"))});
    device.parent = object.parent().attribute("pci_busid").value();
    device.gigabytes = object.attribute("pci_link_speed").as_double();
    pugi::xml_node above = object.parent();
    while (!above.empty() && above.attribute("nodeset").empty()) above = above.parent();
    if (const auto nodes = members_of(above.attribute("nodeset").value()); nodes.size() == 1)
      device.numa_node = nodes.front();

    FactTree& tree = reading.tree.list("pci_devices").add("").set("address", device.address).set("id", ids);
    tree.set("kind", name_of(device.kind))
        .set("parent", device.parent)
        .set("link_gigabytes", object.attribute("pci_link_speed").value());
    if (device.numa_node) tree.set("numa_node", fmt::to_string(*device.numa_node));
    add_infos(object, tree);
    for (const auto& child : object.children("object")) {
      if (std::string_view(child.attribute("type").value()) == "OSDev")
        add_infos(child, tree.list("os_devices").add("").set("name", child.attribute("name").value()));
    }
    reading.value.bus.devices.push_back(std::move(device));
  }
};

}  // namespace

std::optional<Reading<HwlocTopology>> read_hwloc_xml(std::string_view text) {
  const auto start = text.find("<topology");
  if (start == std::string_view::npos || !(contains(text, "hwloc") || contains(text, "<object"))) return std::nullopt;
  text.remove_prefix(start);
  if (const auto within = check_xml_size(text, kMaxToolXmlItems); !within)
    return Reading<HwlocTopology>{.cut_short = within.error().message};
  pugi::xml_document document;
  const auto parsed = document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_fragment);
  HwlocWalker walker;
  walker.reading.tree.set("format", document.child("topology").attribute("version").as_string("1"));
  add_infos(document.child("topology"), walker.reading.tree);  // since format 3
  document.child("topology").traverse(walker);
  FactTree& counts = walker.reading.tree.add("counts");
  for (const auto& [type, count] : walker.counts) counts.set(type, fmt::to_string(count));
  if (!parsed)
    walker.reading.cut_short = fmt::format("its XML breaks off, or is damaged, at byte {}", start + parsed.offset);
  return std::move(walker.reading);
}

}  // namespace starctl
