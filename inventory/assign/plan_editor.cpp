#include "inventory/assign/plan_editor.h"

#include <algorithm>

#include "core/escape.h"
#include "core/formats/decode_text.h"
#include "core/formats/yaml_editor.h"
#include "core/formats/yaml_tree.h"
#include "core/host_set.h"
#include "core/text.h"
#include "inventory/cable_sheet.h"
#include "inventory/writer.h"

namespace starctl {
namespace {

std::size_t devices_in_entry(const YamlNode& entry) {
  const auto names = std::ranges::find(entry.children, "names", &YamlNode::key);
  if (names == entry.children.end()) return 1;
  std::size_t count = 0;
  for (const YamlNode& set : names->kind == YamlNode::Kind::list ? names->children : std::vector{*names}) {
    if (const auto expanded = expand_host_set(trim(set.text))) count += expanded->size();
  }
  return count;
}

// Values are written by name, so that they stay with their switches when the entry's `names` grow.
void add_switch_edits(const YamlNode& root, const Inventory& before, const Inventory& after,
                      std::vector<YamlEdit>& edits) {
  const auto list = std::ranges::find(root.children, "switches", &YamlNode::key);
  auto next = static_cast<std::size_t>(std::ranges::count_if(before.devices(), &Device::is_host));
  for (std::size_t entry = 0; list != root.children.end() && entry < list->children.size(); ++entry) {
    YamlEdit::Entries asns;
    YamlEdit::Entries loopbacks;
    const std::size_t end = std::min(next + devices_in_entry(list->children[entry]), after.devices().size());
    for (; next < end; ++next) {
      const Device& old = before.devices()[next];
      const Device& device = after.devices()[next];
      if (device.asn && !old.asn) asns.emplace_back(device.name, fmt::to_string(*device.asn));
      if (device.loopback && !old.loopback) loopbacks.emplace_back(device.name, to_string(*device.loopback));
    }
    if (!asns.empty()) edits.push_back({{"switches", entry}, "asn", asns});
    if (!loopbacks.empty()) edits.push_back({{"switches", entry}, "loopback", loopbacks});
  }
}

std::vector<YamlEdit> cluster_edits(const YamlNode& root, const Inventory& before, const Inventory& after) {
  std::vector<YamlEdit> edits;
  const auto add_pool = [&](std::vector<YamlEdit::Step> path, const char* key, const auto& old, const auto& pool) {
    if (pool && pool != old) edits.push_back({std::move(path), key, to_string(*pool)});
  };
  add_pool({}, "loopback_pool", before.loopback_pool, after.loopback_pool);
  add_pool({}, "asn_pool", before.asn_pool, after.asn_pool);
  for (std::size_t i = 0; i < after.planes().size(); ++i) {
    const Plane& plane = after.planes()[i];
    add_pool({"planes", plane.name}, "address_pool", before.planes()[i].address_pool, plane.address_pool);
    if (plane.bgp != before.planes()[i].bgp)
      edits.push_back({{"planes", plane.name}, "bgp", std::string(name_of(plane.bgp))});
  }
  add_switch_edits(root, before, after, edits);
  return edits;
}

// Keeps the file's line ends. A spreadsheet needs a byte-order mark to see that a file has become UTF-8.
Result<std::string> edited(const std::string& path, const FileReader& read,
                           const std::function<Result<std::string>(const std::string&)>& edit) {
  const auto bytes = read(path);
  const auto text = bytes ? decode_text(*bytes) : bytes;
  auto result = text ? edit(*text) : text;
  if (!result) return result;
  const bool needs_mark = bytes->starts_with("\uFEFF") || !is_utf8(*bytes);
  return (needs_mark ? "\uFEFF" : "") + (contains(*bytes, "\r") ? replace_all(*result, "\n", "\r\n") : *result);
}

Error cannot_edit(const std::string& path) {
  return {fmt::format("{}: the values cannot be added to this file's layout, so no file was changed", path),
          "Write the assigned plan into another directory with -o DIR."};
}

}  // namespace

Result<std::map<std::string, std::string>> edit_plan_files(const std::string& path, const FileReader& read,
                                                           const Inventory& before, const Inventory& after) {
  std::map<std::string, std::string> files;
  std::map<std::string, CsvEdits> sheets;
  for (std::size_t i = 0; i < after.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (const auto& address = after[port].address; address && !before[port].address)
      sheets[after.plane_of(port).sheet][after[cable_of(port)].line][i % 2 == 0 ? "a_address" : "b_address"] =
          to_string(*address);
  }
  for (const auto& [sheet, cells] : sheets) {
    auto text = edited(sheet, read, [&edits = cells](const std::string& old) { return edit_cable_sheet(old, edits); });
    if (!text) return text.error();
    files[sheet] = std::move(*text);
  }
  const auto bytes = read(path);
  const auto root = bytes ? parse_yaml(path, *bytes) : bytes.error();
  if (!root) return root.error();
  if (const auto edits = cluster_edits(*root, before, after); !edits.empty()) {
    auto text = edited(path, read, [&](const std::string& old) { return edit_yaml(old, edits); });
    if (!text) return cannot_edit(path);
    files[path] = std::move(*text);
  }
  const auto result =
      load_inventory(path, [&](const std::string& file) { return files.contains(file) ? files.at(file) : read(file); });
  if (!result || write_cluster_file(*result) != write_cluster_file(after) ||
      write_cable_sheet(*result) != write_cable_sheet(after))
    return cannot_edit(path);
  return files;
}

}  // namespace starctl
