#include "inventory/import/dot.h"

#include <cgraph.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <set>

#include "core/text.h"
#include "inventory/cabling/name_clues.h"
#include "inventory/import/implausible_names.h"
#include "inventory/import/sheet_speed.h"

namespace starctl {
namespace {

// Returns the offset of the first word outside comments.
std::size_t first_word_of(std::string_view text) {
  std::size_t at = 0;
  while ((at = text.find_first_not_of(" \t\n", at)) != std::string_view::npos) {
    const auto rest = text.substr(at);
    if (!rest.starts_with('#') && !rest.starts_with("//") && !rest.starts_with("/*")) return at;
    const std::string_view close = rest.starts_with("/*") ? "*/" : "\n";
    at = std::min(text.find(close, at), text.size()) + close.size();
  }
  return text.size();
}

std::string attribute_of(void* object, std::string name) {
  const char* value = agget(object, name.data());
  return value != nullptr ? value : "";
}

std::string function_of(Agnode_t* node) {
  const std::string function = attribute_of(node, "function");
  return lowercase(trim(function.empty() ? attribute_of(node, "role") : function));
}

void read_speed(const std::string& text, ListedCable& cable, Listing& listing) {
  if (text.empty()) return;
  const auto speed = parse_sheet_speed(text);
  if (!speed)
    return listing.refuse(
        0, fmt::format("speed '{}' of {} {}", text, listing.end_text(cable.ends[0]), speed.error().message));
  if (!speed->link) listing.note(0, fmt::format("'{}' is not a speed, and is left out", text));
  cable.speed = speed->link;
}

DeviceId device_of_node(Agnode_t* node, Listing& listing) {
  const DeviceId id = listing.device(agnameof(node));
  const std::string function = function_of(node);
  listing[id].role = role_in(function + " " + attribute_of(node, "role"));
  // Cumulus's topology converter gives a switch its unused ports by cabling them to a fake node.
  if (function == "fake") listing[id].aside = Aside::no_device;
  if (const auto os = os_in(attribute_of(node, "os"))) {
    listing[id].os = os;
    if (!listing[id].role) listing[id].is_switch = true;
  }
  if (!function.empty() && !listing[id].role && (contains(function, "switch") || function == "exit"))
    listing[id].is_switch = true;
  return id;
}

void add_graph(Agraph_t* graph, Listing& listing) {
  for (Agnode_t* node = agfstnode(graph); node != nullptr; node = agnxtnode(graph, node)) {
    if (agfstedge(graph, node) == nullptr)
      listing.note(0, fmt::format("{} has no cable, and is left out", agnameof(node)));
    for (Agedge_t* edge = agfstout(graph, node); edge != nullptr; edge = agnxtout(graph, edge)) {
      const std::string near = attribute_of(edge, "tailport");
      const std::string far = attribute_of(edge, "headport");
      const auto has_function = [&](std::string_view function) {
        return function_of(agtail(edge)) == function || function_of(aghead(edge)) == function;
      };
      const bool leads_nowhere = has_function("fake") || purpose_of_device(agnameof(aghead(edge))) == Aside::no_device;
      if ((near.empty() || far.empty()) && !leads_nowhere) {
        listing.refuse(0, fmt::format(R"(the edge from {} to {} lacks a port, as in "leaf1":"swp1")",
                                      agnameof(agtail(edge)), agnameof(aghead(edge))));
        continue;
      }
      const DeviceId tail = device_of_node(agtail(edge), listing);
      ListedCable& cable = listing.add({tail, near}, {device_of_node(aghead(edge), listing), far}, 0);
      cable.label = attribute_of(edge, "label");
      read_speed(attribute_of(edge, "speed"), cable, listing);
      for (const Port& end : cable.ends) {
        if (!leads_nowhere && !is_one_port(end.name))
          listing.refuse(
              0, fmt::format("{} is not the name of one port; write one edge for each cable", listing.end_text(end)));
      }
      if (has_function("oob-switch")) cable.plane = "management";
    }
  }
}

// Graphviz exits the program when it runs out of memory, and a short file can expand to any size. An edge between two
// node lists creates every pair, and each node stores every attribute and belongs to every enclosing subgraph.
Outcome check_graph_size(std::string_view text) {
  constexpr Bytes kLargestGraph{std::uint64_t{16} << 20U};
  constexpr std::size_t kMostAttributes = 64;
  constexpr std::size_t kMostSubgraphs = 10'000;
  constexpr int kDeepestSubgraph = 4;
  constexpr std::size_t kMostTokens = 4'000'000;
  static const RE2 token(R"re(\s*(?:("(?:[^"\\]|\\.)*"|[\w.\x80-\xff]+|--|->)|//.*|#.*|(?s:/\*.*?\*/)|(\S)))re",
                         RE2::Latin1);
  if (text.size() > kLargestGraph.count) return Error{"the graph is over the limit of " + to_string(kLargestGraph)};
  std::set<std::string> attributes;
  std::size_t tokens = 0;
  std::size_t subgraphs = 0;
  int depth = 0;
  bool is_in_a_list = false;  // in a list of nodes, or just after a subgraph
  std::string last;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string word, sign; RE2::Consume(&rest, token, &word, &sign);) {
    word += sign;
    if (word.empty()) continue;
    const bool is_an_edge = word == "--" || word == "->";
    if (is_an_edge && is_in_a_list) return Error{"an edge starts at several nodes; write one edge for each cable"};
    const bool continues_a_node = last == "," || last == ":" || word == ":";
    is_in_a_list = word == "," || word == "}" || (is_in_a_list && continues_a_node);
    if (word == "=") attributes.insert(last);
    subgraphs += word == "{" ? 1 : 0;
    depth += (word == "{" ? 1 : 0) - (word == "}" ? 1 : 0);
    if (++tokens > kMostTokens || attributes.size() > kMostAttributes || subgraphs > kMostSubgraphs ||
        depth > kDeepestSubgraph + 1)
      return Error{fmt::format(
          "the graph is over the limit of {} tokens, {} kinds of attribute, or {} subgraphs {} deep",
          with_separators(kMostTokens), kMostAttributes, with_separators(kMostSubgraphs), kDeepestSubgraph)};
    last = word;
  }
  return Done{};
}

}  // namespace

bool is_dot(std::string_view text) {
  const std::string start = lowercase(text.substr(first_word_of(text), 200));
  const auto word = start.substr(0, start.find_first_of(" \t\n{\""));
  return (word == "graph" || word == "digraph" || word == "strict") && contains(start, "{");
}

void read_dot(std::string_view text, Listing& listing) {
  if (const auto within = check_graph_size(text); !within) return listing.refuse(0, within.error().message);
  std::string source(text);
  // A strict graph would keep only one of the cables between two switches.
  if (const auto at = first_word_of(text); lowercase(text.substr(at, 6)) == "strict") source.replace(at, 6, 6, ' ');
  static std::string errors;  // cgraph's error callback cannot capture
  errors.clear();
  agseterrf([](char* message) {  // NOLINT(readability-non-const-parameter): cgraph's signature
    errors += message;
    return 0;
  });
  agreadline(1);
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fmemopen(source.data(), source.size(), "r"), fclose);
  std::vector<std::unique_ptr<Agraph_t, int (*)(Agraph_t*)>> graphs;
  while (Agraph_t* graph = file ? agread(file.get(), nullptr) : nullptr) graphs.emplace_back(graph, agclose);
  if (graphs.empty() || contains(errors, "Error"))
    return listing.refuse(0, replace_all(trim(replace_all(errors, "Error: ", "")), "\n", "; "));
  if (!errors.empty()) listing.note(0, replace_all(trim(errors), "\n", "; "));
  for (const auto& graph : graphs) add_graph(graph.get(), listing);
}

}  // namespace starctl
