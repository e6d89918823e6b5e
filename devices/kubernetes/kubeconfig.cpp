#include "devices/kubernetes/kubeconfig.h"

#include <map>

#include "core/formats/yaml_tree.h"
#include "core/text.h"

namespace starctl {
namespace {

const YamlNode& child_of(const YamlNode& node, std::string_view key) {
  static const YamlNode nothing;
  for (const YamlNode& child : node.children) {
    if (child.key == key) return child;
  }
  return nothing;
}

struct KubeEntry {
  YamlNode node{};
  std::string dir{};  // of its file, where relative paths start

  std::string text(std::string_view key) const { return std::string(trim(child_of(node, key).text)); }
  std::string path(std::string_view key) const {
    return text(key).empty() || text(key).starts_with('/') ? text(key) : dir + text(key);
  }
  FileOrData secret(const std::string& key) const { return {path(key), text(key + "-data")}; }
};

std::vector<std::string> plugin_of(const KubeEntry& user) {
  const KubeEntry plugin{child_of(user.node, "exec"), user.dir};
  if (plugin.text("command").empty()) return {};
  std::vector<std::string> words = {"env", fmt::format("KUBERNETES_EXEC_INFO={{\"kind\":\"ExecCredential\","
                                                       "\"apiVersion\":\"{}\",\"spec\":{{\"interactive\":false}}}}",
                                                       plugin.text("apiVersion"))};
  for (const YamlNode& setting : child_of(plugin.node, "env").children)
    words.push_back(fmt::format("{}={}", child_of(setting, "name").text, child_of(setting, "value").text));
  words.push_back(contains(plugin.text("command"), "/") ? plugin.path("command") : plugin.text("command"));
  for (const YamlNode& argument : child_of(plugin.node, "args").children) words.push_back(argument.text);
  return words;
}

}  // namespace

Result<KubeAccess> read_kubeconfig(const std::vector<KubeconfigFile>& files, std::string context) {
  std::map<std::pair<std::string, std::string>, KubeEntry> entries;
  std::vector<std::string> paths;
  for (const auto& [path, text] : files) {
    const auto root = parse_yaml(path, text);
    if (!root) return root.error();
    paths.push_back(path);
    if (context.empty()) context = trim(child_of(*root, "current-context").text);
    for (const std::string kind : {"context", "cluster", "user"}) {
      for (const YamlNode& each : child_of(*root, kind + "s").children)
        entries.try_emplace({kind, child_of(each, "name").text}, KubeEntry{child_of(each, kind), dir_part(path)});
    }
  }
  const auto lacks = [&](std::string_view kind, const std::string& name) {
    return Error{fmt::format("{}: there is no {} '{}'", join(paths, ", "), kind, name)};
  };
  if (context.empty())
    return Error{join(paths, ", ") + ": there is no current-context", "Name one with `context` in the inventory."};
  if (!entries.contains({"context", context})) return lacks("context", context);
  const KubeEntry& chosen = entries.at({"context", context});
  for (const char* kind : {"cluster", "user"}) {
    if (!entries.contains({kind, chosen.text(kind)})) return lacks(kind, chosen.text(kind));
  }
  const KubeEntry& cluster = entries.at({"cluster", chosen.text("cluster")});
  const KubeEntry& user = entries.at({"user", chosen.text("user")});
  std::string server = cluster.text("server");
  if (!server.starts_with("https://")) return lacks("https:// server for the cluster", chosen.text("cluster"));
  if (server.ends_with('/')) server.pop_back();
  return KubeAccess{.server = server,
                    .authority = cluster.secret("certificate-authority"),
                    .is_insecure = cluster.text("insecure-skip-tls-verify") == "true",
                    .certificate = user.secret("client-certificate"),
                    .key = user.secret("client-key"),
                    .token = user.text("token"),
                    .token_file = user.path("tokenFile"),
                    .plugin = plugin_of(user)};
}

}  // namespace starctl
