#include "formats/plans/dot.h"

#include <cgraph.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "core/text.h"
#include "inventory/cabling/guesses.h"

namespace starctl {
namespace {

// Where the first word that is not in a comment starts.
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

std::string& dot_complaints() {
  static std::string said;
  return said;
}

DeviceId device_of_node(Agnode_t* node, Listing& listing) {
  const DeviceId id = listing.device(agnameof(node));
  const std::string function = attribute_of(node, "function") + attribute_of(node, "role");
  listing[id].role = role_in(function);
  if (!function.empty() && !listing[id].role && (contains(function, "switch") || function == "exit"))
    listing[id].is_switch = true;
  return id;
}

void add_graph(Agraph_t* graph, Listing& listing) {
  for (Agnode_t* node = agfstnode(graph); node != nullptr; node = agnxtnode(graph, node)) {
    if (agfstedge(graph, node) == nullptr) listing.note(0, concat(agnameof(node), " has no cable, and is left out"));
    for (Agedge_t* edge = agfstout(graph, node); edge != nullptr; edge = agnxtout(graph, edge)) {
      const std::string near = attribute_of(edge, "tailport");
      const std::string far = attribute_of(edge, "headport");
      if (near.empty() || far.empty()) {
        listing.refuse(0, concat("the edge from ", agnameof(agtail(edge)), " to ", agnameof(aghead(edge)),
                                 " lacks a port, as in \"leaf1\":\"swp1\""));
        continue;
      }
      listing.add({device_of_node(agtail(edge), listing), near}, {device_of_node(aghead(edge), listing), far}, 0)
          .label = attribute_of(edge, "label");
    }
  }
}

}  // namespace

bool is_dot(std::string_view text) {
  const std::string start = lowercase(text.substr(first_word_of(text), 200));
  const auto word = start.substr(0, start.find_first_of(" \t\n{\""));
  return (word == "graph" || word == "digraph" || word == "strict") && contains(start, "{");
}

void read_dot(std::string_view text, Listing& listing) {
  std::string source(text);
  // A strict graph would keep only one of the cables between two switches.
  if (const auto at = first_word_of(text); lowercase(text.substr(at, 6)) == "strict") source.replace(at, 6, 6, ' ');
  dot_complaints().clear();
  agseterrf([](char* message) {  // NOLINT(readability-non-const-parameter): cgraph's signature
    dot_complaints() += message;
    return 0;
  });
  agreadline(1);
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fmemopen(source.data(), source.size(), "r"), fclose);
  std::vector<std::unique_ptr<Agraph_t, int (*)(Agraph_t*)>> graphs;
  while (Agraph_t* graph = file ? agread(file.get(), nullptr) : nullptr) graphs.emplace_back(graph, agclose);
  if (graphs.empty() || contains(dot_complaints(), "Error"))
    return listing.refuse(0, replace_all(trim(replace_all(dot_complaints(), "Error: ", "")), "\n", "; "));
  if (!dot_complaints().empty()) listing.note(0, replace_all(trim(dot_complaints()), "\n", "; "));
  for (const auto& graph : graphs) add_graph(graph.get(), listing);
}

}  // namespace starctl
