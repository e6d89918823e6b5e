#include "devices/nvidia/gpu_matrix.h"

#include <algorithm>

#include "devices/parsing/terminal_text.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

bool is_gpu_label(std::string_view word) { return word.starts_with("GPU") && parse_number<int>(word.substr(3)); }

bool is_matrix_cell(std::string_view word, bool topology) {
  if (!topology) return equals_any(word, {"X", "OK", "CNS", "GNS", "TNS", "NS", "U", "DR"});
  return equals_any(word, {"X", "SYS", "NODE", "PHB", "PXB", "PIX", "SOC", "C2C"}) ||
         (word.starts_with("NV") && parse_number<int>(word.substr(2)));
}

void add_matrix_row(const std::vector<std::string_view>& words, Reading<GpuMatrix>& reading) {
  const auto& columns = reading.value.columns;
  FactTree& row = reading.tree.list("rows").add("").set("name", words[0]);
  FactTree& cells = row.add("links");
  for (std::size_t i = 0; i < columns.size(); ++i) cells.set(columns[i], words[i + 1]);
  const std::array<std::string_view, 3> extras = {"cpu_affinity", "numa_affinity", "gpu_numa_id"};
  for (std::size_t i = 0; i < extras.size() && columns.size() + 1 + i < words.size(); ++i)
    row.set(extras.at(i), words[columns.size() + 1 + i]);
  if (is_gpu_label(words[0])) reading.value.rows.emplace_back(words.begin() + 1, words.begin() + 1 + columns.size());
}

// Cells are split at any white space, because pasting loses tabs.
std::optional<Reading<GpuMatrix>> read_matrix(std::string_view printed, bool topology) {
  if (!contains(printed, "GPU0")) return std::nullopt;
  const std::string text = without_escapes(printed);  // nvidia-smi underlines the heading, even in a pipe
  Reading<GpuMatrix> reading;
  auto& columns = reading.value.columns;
  std::size_t rows = 0;
  bool has_affinity = false;
  bool lost_affinity = false;
  for (const auto line : split_lines(text)) {
    const auto words = split_words(line);
    if (words.size() < 2) continue;
    if (columns.empty() && words[0] == "GPU0" && (words[1] == "GPU1" || contains(line, "CPU Affinity"))) {
      columns.assign(words.begin(), std::find(words.begin(), words.end(), "CPU"));
      has_affinity = contains(line, "Affinity");
    } else if (rows < columns.size() && words[0] == columns[rows] && words.size() > columns.size() &&
               std::all_of(words.begin() + 1, words.begin() + 1 + columns.size(),
                           [&](auto cell) { return is_matrix_cell(cell, topology); })) {
      lost_affinity |= has_affinity && is_gpu_label(words[0]) && words.size() == columns.size() + 1;
      add_matrix_row(words, reading);
      ++rows;
    } else if (words.size() == 2 && matches_wildcard(words[0], "NIC*:")) {
      const auto label = words[0].substr(0, words[0].size() - 1);
      reading.tree.list("nics").add("").set("name", label).set("device", words[1]);
    }
  }
  if (columns.empty() || (has_affinity ? !topology : rows == 0)) return std::nullopt;
  if (rows < columns.size()) reading.cut_short = fmt::format("it has {} of {}", rows, counted(columns.size(), "row"));
  if (lost_affinity && rows == columns.size() && !contains(text, "Legend"))
    reading.cut_short = "its last row is incomplete";
  return reading;
}

}  // namespace

std::optional<Reading<GpuMatrix>> read_gpu_topology(std::string_view text) { return read_matrix(text, true); }
std::optional<Reading<GpuMatrix>> read_peer_access(std::string_view text) { return read_matrix(text, false); }

}  // namespace starctl
