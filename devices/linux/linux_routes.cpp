#include "devices/linux/linux_routes.h"

#include <algorithm>
#include <set>

#include "core/escape.h"
#include "core/text.h"
#include "devices/parsing/captured_items.h"

namespace starctl {
namespace embedded {
std::string_view route_tables_script();
}
namespace {

constexpr const char* kNextHops = "ip route get";
constexpr std::array<const char*, 2> kRouteFamilies = {"-4", "-6"};

std::string route_item_name(const char* family) { return fmt::format("ip {} route", family); }

std::optional<RouteRange> route_range_in(std::string_view line, bool is_ipv6) {
  const auto words = split_words(line);
  if (words.size() != 5) return std::nullopt;
  const std::string_view everything = is_ipv6 ? "::/0" : "0.0.0.0/0";
  const auto prefix = split(words[2] == "default" ? everything : words[2], '/');
  const unsigned width = is_ipv6 ? 128 : 32;
  const auto first = parse_ip_address(prefix.front());
  const auto length = prefix.size() > 1 ? parse_number<unsigned>(prefix[1]) : width;
  const auto count = parse_number<std::uint32_t>(words[3]);
  if (!first || first->is_ipv6() != is_ipv6 || !length || *length > width || count.value_or(0) == 0)
    return std::nullopt;
  RouteRange range{std::string(words[0]),
                   *first,
                   *first,
                   static_cast<std::uint8_t>(*length),
                   words[1] == "forward",
                   std::string(words[4] == "-" ? "" : words[4])};
  if (const auto ipv4 = first->as_ipv4()) {
    const std::uint64_t last = ipv4->bits + (std::uint64_t{*count} << (width - *length)) - 1;
    range.last = Ipv4{static_cast<std::uint32_t>(std::min<std::uint64_t>(last, UINT32_MAX))};
    return range;
  }
  for (unsigned bit = *length; bit < width; ++bit)
    range.last.bytes.at(bit / 8) |= static_cast<std::uint8_t>(0x80U >> (bit % 8));
  return range;
}

}  // namespace

std::vector<std::string> static_routes_in(std::string_view output) {
  std::vector<std::string> routes;
  for (const auto line : split_lines(output)) {
    auto words = split_words(line);
    std::erase(words, "linkdown");
    const bool is_static = !contains(line, " proto ") || contains(line, " proto static");
    const bool is_plain = !contains(line, "nexthop") && (contains(line, " via ") || contains(line, " scope link") ||
                                                         contains(line, " pref "));  // IPv6 has no scope
    if (is_static && is_plain && std::ranges::all_of(words, is_shell_safe))
      routes.push_back(join({words.begin(), words.end()}, " "));
  }
  // A gateway must be reachable before a route can name it.
  std::stable_partition(routes.begin(), routes.end(), [](const auto& route) { return !contains(route, " via "); });
  return routes;
}

std::string route_table_steps() {
  std::string steps(embedded::route_tables_script());
  for (const char* family : kRouteFamilies)
    steps += fmt::format("step '{}' route_tables {}\n", route_item_name(family), family);
  return steps;
}

std::vector<CaptureItem> route_table_items() {
  std::vector<CaptureItem> items;
  items.reserve(kRouteFamilies.size());
  for (const char* family : kRouteFamilies)
    items.push_back({route_item_name(family),
                     Source::command,
                     {"sh", "-c", fmt::format("{}route_tables {}", embedded::route_tables_script(), family)}});
  return items;
}

std::optional<std::vector<RouteRange>> read_route_tables(const std::vector<Captured>& items) {
  std::vector<RouteRange> ranges;
  for (const char* family : kRouteFamilies) {
    const auto output = output_of(items, route_item_name(family));
    const bool is_ipv6 = family == kRouteFamilies.back();
    const bool is_complete = output && last_line(*output) == "end";
    if (!is_complete && is_ipv6) continue;  // a kernel may have no IPv6 at all
    if (!is_complete) return std::nullopt;
    for (const auto line : split_lines(*output)) {
      if (auto range = route_range_in(line, is_ipv6)) ranges.push_back(std::move(*range));
    }
  }
  return ranges;
}

std::string next_hop_steps(const std::vector<RouteQuery>& queries) {
  std::string steps = "next_hops() {\nip -oneline -force -batch - <<'END'\n";
  for (const RouteQuery& query : queries) {
    steps += fmt::format("route get {} from {} iif {} ipproto {} sport {} dport {}\n", to_string(query.destination),
                         to_string(query.source), is_shell_safe(query.interface) ? query.interface : "-",
                         query.is_tcp ? 6 : 17, query.source_port, query.destination_port);
  }
  return fmt::format("{}END\n}}\nstep '{}' next_hops\n", steps, kNextHops);
}

// `ip` prints a line for each answer. On stderr it lists the line numbers of the queries that failed.
std::vector<std::string> read_next_hops(const std::vector<RouteQuery>& queries, const std::vector<Captured>& items) {
  constexpr std::string_view kFailed = "Command failed -:";
  std::vector<std::string> interfaces(queries.size());
  const Captured* item = find_item(items, kNextHops);
  if (item == nullptr) return interfaces;
  std::set<std::size_t> failed;
  for (const auto line : split_lines(item->err)) {
    if (line.starts_with(kFailed))
      failed.insert(parse_number<std::size_t>(trim(line.substr(kFailed.size()))).value_or(0));
  }
  const auto answers = split_lines(item->out);
  auto answer = answers.begin();
  for (std::size_t i = 0; i < queries.size() && answer != answers.end(); ++i) {
    if (failed.contains(i + 1)) continue;
    const auto words = split_words(*answer++);
    const auto device = std::ranges::find(words, "dev");
    if (std::distance(device, words.end()) > 1 && parse_ip_address(words.front()) == queries[i].destination)
      interfaces[i] = *std::next(device);
  }
  return interfaces;
}

}  // namespace starctl
