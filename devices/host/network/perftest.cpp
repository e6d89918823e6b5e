#include "devices/host/network/perftest.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/text.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

constexpr double kBytesThatFillALink = 65536;  // the bandwidth of smaller messages is not judged

struct PerftestColumn {
  std::string name;
  std::string unit;
};

std::vector<PerftestColumn> perftest_columns(std::string_view header) {
  static const RE2 column(R"(\s*([^\[\s][^\[]*)(?:\[([^\]]*)\])?)");
  std::vector<PerftestColumn> columns = {{"bytes", ""}, {"iterations", ""}};
  re2::StringPiece rest(header.data(), header.size());
  rest.remove_prefix(header.find("#iterations") + std::string_view("#iterations").size());
  for (PerftestColumn each; RE2::Consume(&rest, column, &each.name, &each.unit);)
    columns.push_back({std::string(trim(each.name)), each.unit});
  return columns;
}

// Runs in parallel each print a row for the same message size. The slowest row counts.
struct PerftestFigures {
  std::map<double, double> bits_per_second;  // by message size
  std::map<double, Nanos> latencies;

  // perftest's megabyte is 2^20 bytes, and its gigabit 10^9 bits.
  void add(const PerftestColumn& column, double value, double bytes, bool has_percentiles) {
    if (column.name == "BW average" && bytes >= kBytesThatFillALink) {
      const double rate = value * (column.unit.starts_with("Gb") ? 1e9 : 8.0 * (1U << 20U));
      double& slowest = bits_per_second.try_emplace(bytes, rate).first->second;
      slowest = std::min(slowest, rate);
    }
    if (column.unit == "usec" &&
        (has_percentiles ? column.name.starts_with("99% ") : column.name == "t_typical" || column.name == "t_avg"))
      latencies[bytes] = std::max(latencies[bytes], Nanos(std::llround(value * 1000)));
  }

  void sum_up(PerftestResults& results) const {
    for (const auto& [bytes, rate] : bits_per_second)
      results.best_bits_per_second = std::max(results.best_bits_per_second.value_or(0), rate);
    for (const auto& [bytes, latency] : latencies)
      results.least_p99 = std::min(results.least_p99.value_or(Nanos::max()), latency);
  }
};

bool has_perftest_title(std::string_view text, std::string& title) {
  static const RE2 pattern(R"(((?:RDMA_Write|RDMA_Read|Send|Atomic \w+)[\w ]* (?:BW|Latency) Test))");
  return contains(text, " Test") && RE2::PartialMatch({text.data(), text.size()}, pattern, &title);
}

// A run that cannot start prints no title.
bool says_perftest_did_not_start(std::string_view text) {
  return contains(text, "Unable to find the Infiniband/RoCE device") ||
         contains(text, "Unable to open file descriptor for socket connection");
}

// Returns nothing if the line is not a row, and false if the row is truncated.
std::optional<bool> add_perftest_row(std::string_view line, const std::vector<PerftestColumn>& columns,
                                     PerftestFigures& figures, Reading<PerftestResults>& reading) {
  const auto cells = split_words(line);
  if (columns.empty() || cells.empty() ||
      !std::ranges::all_of(cells, [](auto cell) { return parse_number<double>(cell).has_value(); }))
    return std::nullopt;
  if (cells.size() < columns.size()) return false;
  const bool has_percentiles =
      std::ranges::any_of(columns, [](const auto& column) { return column.name.starts_with("99% "); });
  FactTree& row = reading.tree.list("rows").add("");
  for (std::size_t i = 0; i < columns.size(); ++i) {
    row.add(columns[i].unit.empty() ? columns[i].name : fmt::format("{}[{}]", columns[i].name, columns[i].unit),
            FactTree::Shape::literal)
        .text = decimal(*parse_number<double>(cells[i]), 6);
    // Without percentiles, use the typical latency. Use the mean only if the typical latency is not printed.
    if (columns[i].name != "t_avg" || columns[i - 1].name != "t_typical")
      figures.add(columns[i], *parse_number<double>(cells[i]), *parse_number<double>(cells[0]), has_percentiles);
  }
  ++reading.value.rows;
  return true;
}

void add_perftest_settings(std::string_view line, FactTree& tree) {
  static const RE2 setting(R"(\s*([A-Za-z][\w.*\- ]*?)\s*: (\S+))");
  if (starts_with_any(line, {"local address", "remote address", "GID:"})) {
    tree.list("addresses").add("", FactTree::Shape::text).text = line;
    return;
  }
  re2::StringPiece rest(line.data(), line.size());
  for (std::string key, value; RE2::Consume(&rest, setting, &key, &value);) {
    if (!tree[key].exists()) tree.set(key, value);
    for (FactTree& each : tree.children) {
      if (key == "Device" && each.key == key && std::ranges::count(split(each.text, ','), value) == 0)
        each.text += "," + value;
    }
  }
}

}  // namespace

// A server and its client may both print their titles before either has a table.
std::vector<const char*> later_perftest_runs(std::string_view text) {
  std::vector<const char*> starts;
  if (!contains(text, "#iterations")) return starts;
  bool has_table = false;
  bool has_failed = false;
  for (const auto whole : split_lines(text)) {
    const auto line = trim(whole);
    std::string title;
    const bool cannot_start =
        line.starts_with("Couldn't connect to ") || matches_wildcard(line, "IB device * not found");
    if ((has_table || has_failed) && (cannot_start || has_perftest_title(line, title))) {
      starts.push_back(whole.data());
      has_table = has_failed = false;
    }
    has_table = has_table || line.starts_with("#bytes");
    has_failed = has_failed || says_perftest_did_not_start(line);
  }
  return starts;
}

std::optional<Reading<PerftestResults>> read_perftest(std::string_view text) {
  static const RE2 complaint(
      R"(Completion with error|Failed status|Failed to |Couldn't |Unable to |Did not get Message)");
  Reading<PerftestResults> reading;
  PerftestResults& results = reading.value;
  if (!has_perftest_title(text, results.test) && !says_perftest_did_not_start(text) &&
      !(contains(text, "#bytes") && contains(text, "#iterations")))
    return std::nullopt;
  results.both_ways = contains(results.test, "Bidirectional");
  reading.tree.set("test", results.test);
  std::vector<PerftestColumn> columns;
  PerftestFigures figures;
  std::set<std::string_view> rows;
  bool is_closed = false;  // a line of dashes has ended the table
  for (const auto whole : split_lines(text)) {
    const auto line = trim(whole);
    if (line.starts_with("-----")) is_closed = !rows.empty();
    if (line.starts_with("#bytes") && contains(line, "#iterations")) columns = perftest_columns(line);
    if (rows.contains(line)) continue;
    if (const auto is_complete = add_perftest_row(line, columns, figures, reading)) {
      if (!*is_complete) reading.cut_short = "a row stops short";
      rows.insert(line);
      is_closed = false;
    } else if (RE2::PartialMatch({line.data(), line.size()}, complaint)) {
      if (results.failure.size() < 300)
        results.failure += fmt::format("{}{}", results.failure.empty() ? "" : "; ", line);
    } else {
      add_perftest_settings(line, reading.tree);
    }
  }
  figures.sum_up(results);
  if (!results.failure.empty()) reading.tree.set("failure", results.failure);
  if (!is_closed && results.failure.empty()) reading.cut_short = "it stops before the line that closes its table";
  return reading;
}

}  // namespace starctl
