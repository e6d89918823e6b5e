#include "inventory/import/unread_cables.h"

#include <algorithm>

#include "inventory/cabling/name_clues.h"
#include "inventory/import/heading_words.h"

namespace starctl {
namespace {

bool has_heading_word(const std::string& heading, Keys wanted) {
  return std::ranges::any_of(words_of_heading(heading),
                             [&](const std::string& word) { return equals_any(word, wanted); });
}

// False for a panel's column, a BMC's, and one such as "Switch Model" or "Port Type".
bool may_name_an_end(const std::string& heading) {
  return !names_a_panel(heading) && !purpose_of_port(heading) &&
         !has_heading_word(heading, {"type", "rack", "location", "role", "address", "speed", "label", "status", "model",
                                     "serial", "sn", "guid", "mac", "u"});
}

}  // namespace

UnreadCables::UnreadCables(const SheetHeader& header, Listing& listing) : listing_(listing) {
  auto others = header.headings;
  for (const auto& [field, column] : *header.reading.columns) {
    if (column < others.size()) others[column].clear();
  }
  if (read_header(others, {}).header_score == 4) {
    listing.note(header.row.line,
                 "other columns contain a second table of cables, which is left out; move it below the first");
    listing.is_partial = true;
    return;
  }
  std::vector<std::size_t> devices;  // the columns since the last port
  for (std::size_t i = 0; i < others.size(); ++i) {
    if (!may_name_an_end(others[i])) continue;
    if (has_heading_word(others[i], {"port", "nic"})) {
      if (!devices.empty()) ends_.emplace_back(devices.back(), i);
      devices.clear();
    } else if (has_heading_word(others[i], {"device", "host", "leaf", "tor", "spine", "core", "switch"})) {
      devices.push_back(i);
    }
  }
}

void UnreadCables::check(const TableRow& row) {
  std::erase_if(ends_, [&](const auto& columns) {
    const auto [device, port] = columns;
    if (port >= row.cells.size() || row.cells[device].empty() || !has_digit(row.cells[port]) ||
        names_a_panel(row.cells[device]))
      return false;
    listing_.note(
        row.line,
        fmt::format(
            "columns {} and {} have further cables, such as to {}:{}, which are left out; give each cable a row",
            device + 1, port + 1, row.cells[device], row.cells[port]));
    listing_.is_partial = true;
    return true;
  });
}

}  // namespace starctl
