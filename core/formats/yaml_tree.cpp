#include "core/formats/yaml_tree.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <unordered_set>

#include "core/formats/decode_text.h"
#include "core/text.h"
#include "core/units.h"

namespace starctl {
namespace {

using Kind = YamlNode::Kind;

// yaml-cpp's own tree shares aliased nodes, so walking it can take exponential time or never end. This builder copies
// aliased nodes, up to a limit. Throwing is the only way to stop yaml-cpp's parser.
class YamlTreeBuilder : public YAML::EventHandler {
 public:
  YamlNode root;

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({Kind::nothing, mark.line + 1}, anchor, mark);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    add({Kind::scalar, mark.line + 1, "", value}, anchor, mark);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) throw YAML::ParserException(mark, "an alias refers to the value that contains it");
    check_limits(found->second, mark, open_.size());
    add(found->second, YAML::NullAnchor, mark);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    YamlNode node;
    YAML::Mark mark;
    YAML::anchor_t anchor;
    bool awaits_value = false;
    std::unordered_set<std::string> keys{};
  };

  void open(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    check_limits({}, mark, open_.size());
    open_.push_back({{kind, mark.line + 1}, mark, anchor});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    if (done.keys.contains("<<")) merge(done);
    add(std::move(done.node), done.anchor, done.mark);
  }

  static void merge(Open& map) {
    auto& entries = map.node.children;
    const auto at = std::ranges::find_if(entries, [](const auto& entry) { return entry.key == "<<"; });
    std::vector<YamlNode> sources = at->kind == Kind::list ? std::move(at->children) : std::vector{std::move(*at)};
    entries.erase(at);
    for (YamlNode& source : sources) {
      if (source.kind != Kind::map) throw YAML::ParserException(map.mark, "<< merges only maps");
      for (YamlNode& entry : source.children) {
        if (map.keys.insert(entry.key).second) entries.push_back(std::move(entry));
      }
    }
  }

  void add(YamlNode node, YAML::anchor_t anchor, const YAML::Mark& mark) {
    if (node.children.empty() || anchor != YAML::NullAnchor) check_limits(node, mark, open_.size());
    if (anchor != YAML::NullAnchor) anchored_[anchor] = node;
    if (open_.empty()) {
      if (node.kind == Kind::nothing) return;
      if (root.kind != Kind::nothing) throw YAML::ParserException(mark, "a second document starts here; use one");
      root = std::move(node);
      return;
    }
    Open& parent = open_.back();
    if (parent.node.kind == Kind::list) {
      parent.node.children.push_back(std::move(node));
    } else if (std::exchange(parent.awaits_value, !parent.awaits_value)) {
      YamlNode& entry = parent.node.children.back();
      entry = {node.kind, entry.line, std::move(entry.key), std::move(node.text), std::move(node.children)};
    } else {
      if (node.kind != Kind::scalar) throw YAML::ParserException(mark, "a key must be plain text");
      if (!parent.keys.insert(node.text).second)
        throw YAML::ParserException(mark, fmt::format("'{}' is given twice", node.text));
      parent.node.children.push_back({Kind::nothing, node.line, std::move(node.text)});
    }
  }

  void check_limits(const YamlNode& node, const YAML::Mark& mark, std::size_t depth) {
    constexpr std::size_t kBytesPerValue = 64;  // long text counts as several values, to limit memory too
    values_ += 1 + (node.text.size() + node.key.size()) / kBytesPerValue;
    if (values_ > kMaxYamlValues) {
      throw YAML::ParserException(mark,
                                  fmt::format("with its aliases expanded, the file is over the limit of {} values",
                                              with_separators(kMaxYamlValues)));
    }
    if (depth > kMaxYamlDepth)
      throw YAML::ParserException(mark, fmt::format("nesting is over the limit of {} levels", kMaxYamlDepth));
    for (const YamlNode& child : node.children) check_limits(child, mark, depth + 1);
  }

  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlNode> anchored_;
  std::size_t values_ = 0;
};

std::string hint_for(std::string_view line, std::string_view complaint) {
  if (contains(line.substr(0, line.find_first_not_of(" \t")), "\t")) return "; indent with spaces, not tabs";
  if (contains(complaint, "flow") && contains(line, "[")) return "; inside [ ] or { }, put a host set in quotes";
  return "";
}

}  // namespace

Result<YamlNode> parse_yaml(std::string_view file, std::string_view bytes) {
  if (bytes.size() > kMaxYamlBytes)
    return Error{fmt::format("{}: over the limit of {}", file, to_string(Bytes{kMaxYamlBytes}))};
  const auto text = decode_text(bytes);
  if (!text) return Error{fmt::format("{}: {}", file, text.error().message)};
  std::istringstream stream(*text);
  YamlTreeBuilder builder;
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& failure) {
    const auto lines = split_lines(*text);
    const std::size_t line = std::clamp<std::size_t>(failure.mark.line + 1, 1, std::max<std::size_t>(lines.size(), 1));
    return Error{fmt::format("{}:{}: {}{}", file, line, failure.msg,
                             lines.empty() ? "" : hint_for(lines[line - 1], failure.msg))};
  }
  if (builder.root.kind == Kind::nothing) return Error{fmt::format("{}: the file is empty", file)};
  return std::move(builder.root);
}

}  // namespace starctl
