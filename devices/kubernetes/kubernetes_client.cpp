#include <nlohmann/json.hpp>

#include "core/escape.h"
#include "core/formats/json_tree.h"
#include "core/os/files.h"
#include "core/text.h"
#include "devices/fleet/scheduler.h"
#include "devices/kubernetes/kubeconfig.h"
#include "devices/transport/crypto.h"
#include "devices/transport/https_client.h"

namespace starctl {
namespace {

constexpr const char* kReasonAnnotation = "starctl/reason";
constexpr const char* kOwnTaint = "starctl/isolated";
constexpr int kMaxPatchAttempts = 5;
constexpr Bytes kLargestCredential{std::uint64_t{8} << 20U};

Result<std::vector<KubeconfigFile>> kubeconfig_files(const std::string& named) {
  const std::string listed = named.empty() ? environment_value("KUBECONFIG") : named;
  const std::string paths = listed.empty() ? environment_value("HOME") + "/.kube/config" : listed;
  const auto candidates = named.empty() ? split(paths, ':') : std::vector<std::string_view>{paths};
  std::vector<KubeconfigFile> files;
  std::string failure;
  for (const auto path : candidates) {
    auto text = read_file(std::string(path), kLargestCredential);
    if (text) files.push_back({std::string(path), std::move(*text)});
    if (!text) failure = text.error().message;
  }
  if (files.empty()) return Error{failure, "Name the file as the scheduler's `kubeconfig`."};
  return files;
}

Outcome load_secret(const FileOrData& secret, std::string& into) {
  auto text = secret.base64.empty() && !secret.file.empty() ? read_file(secret.file, kLargestCredential)
                                                            : from_base64(secret.base64);
  if (!text) return text.error();
  if (text->empty() && !secret.base64.empty()) return Error{"a certificate or key in the kubeconfig is not base64"};
  into = std::move(*text);
  return Done{};
}

// DaemonSet pods and static pods are not jobs: they belong to the node, and stay when it is drained.
bool is_a_job(const FactTree& pod) {
  const auto& owners = pod["metadata"]["ownerReferences"].children;
  return pod["status"]["phase"].text != "Succeeded" && pod["status"]["phase"].text != "Failed" &&
         std::ranges::none_of(owners, [](const FactTree& owner) {
           return owner["kind"].text == "DaemonSet" || owner["kind"].text == "Node";
         });
}

// An isolation in an older journal may have cordoned its node instead of tainting it. The cordon is starctl's only if
// nobody else has written that field.
bool has_own_cordon(const FactTree& node) {
  std::set<std::string> writers;
  for (const FactTree& writer : node["metadata"]["managedFields"].children) {
    if (writer["fieldsV1"]["f:spec"]["f:unschedulable"].exists()) writers.insert(writer["manager"].text);
  }
  return node["spec"]["unschedulable"].text == "true" && writers == std::set<std::string>{"starctl"};
}

NodeState state_of_node(const FactTree& node) {
  const auto& taints = node["spec"]["taints"].children;
  const bool has_own_taint =
      std::ranges::any_of(taints, [](const FactTree& taint) { return taint["key"].text == kOwnTaint; });
  if (!has_own_taint && !has_own_cordon(node)) return {node["spec"]["unschedulable"].text == "true"};
  const NodeState held{true, node["metadata"]["annotations"][kReasonAnnotation].text};
  return held.is_by_starctl() ? held : NodeState{true, std::string(NodeState::kOwnMark)};
}

// A patch replaces the whole list of taints, so it names the version of the node that it was made from.
std::string node_patch(const FactTree& node, Position to, const std::string& reason) {
  auto taints = nlohmann::json::array();
  for (const FactTree& taint : node["spec"]["taints"].children) {
    if (taint["key"].text == kOwnTaint) continue;
    auto& kept = taints.emplace_back(nlohmann::json::object());
    for (const FactTree& member : taint.children) {
      if (!member.text.empty()) kept[member.key] = member.text;
    }
  }
  if (to == Position::out) taints.push_back({{"key", kOwnTaint}, {"effect", "NoSchedule"}});
  nlohmann::json patch;
  patch["metadata"]["resourceVersion"] = node["metadata"]["resourceVersion"].text;
  patch["metadata"]["annotations"][kReasonAnnotation] = to == Position::out ? nlohmann::json(reason) : nlohmann::json();
  patch["spec"]["taints"] = std::move(taints);
  if (to == Position::in_service && has_own_cordon(node)) patch["spec"]["unschedulable"] = false;
  return patch.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

// starctl isolates a node with its own taint. A cordon is one flag that everybody shares, so starctl could not see that
// an administrator had cordoned the node as well.
class Kubernetes : public Scheduler {
 public:
  Kubernetes(Pool& pool, const Inventory& inventory)
      : pool_(pool), setup_(inventory.operations.scheduler.value_or(SchedulerSetup{})) {}

  Result<SchedulerState> read(const std::vector<std::string>& hosts) override {
    SchedulerState state;
    const auto listed = for_each_item("/api/v1/nodes?limit=200", [&](const FactTree& node) {
      state.nodes[node["metadata"]["name"].text] = state_of_node(node);
    });
    if (!listed) return listed.error();
    for (const auto& host : hosts) {
      const auto node = state.node_named(host);
      if (!node) continue;
      const auto seen =
          for_each_item("/api/v1/pods?limit=200&fieldSelector=spec.nodeName%3D" + *node, [&](const FactTree& pod) {
            if (is_a_job(pod))
              state.jobs.push_back(
                  {fmt::format("pod {}/{}", pod["metadata"]["namespace"].text, pod["metadata"]["name"].text), {*node}});
          });
      if (!seen) return seen.error();
    }
    return state;
  }

  // The node is read from a list, so that the account needs no right to `get` it.
  Outcome move(const std::string& node, Position to, const std::string& reason) override {
    constexpr int kHttpConflict = 409;
    for (int tries = 1;; ++tries) {
      std::string patch;
      auto listed = for_each_item("/api/v1/nodes?fieldSelector=metadata.name%3D" + node,
                                  [&](const FactTree& now) { patch = node_patch(now, to, reason); });
      if (!listed) return listed;
      if (patch.empty()) return Error{"Kubernetes has no node " + node};
      const auto reply = send(fmt::format("/api/v1/nodes/{}?fieldManager=starctl", node), patch);
      if (reply && reply->status == kHttpConflict && tries < kMaxPatchAttempts) continue;
      const auto answer = answer_of(reply);
      return answer ? Outcome(Done{}) : answer.error();
    }
  }

  ShownCommand command_for(const std::string& node, Position to, const std::string& reason) const override {
    const bool is_out = to == Position::out;
    return {"Kubernetes", fmt::format("PATCH /api/v1/nodes/{}{} the taint {}:NoSchedule and the annotation {}{}", node,
                                      is_out ? ": add" : ": remove", kOwnTaint, kReasonAnnotation,
                                      is_out ? "=" + shell_quote(reason) : "")};
  }

 private:
  Outcome run_plugin(std::vector<std::string> words, HttpsOptions& options) {
    for (std::string& word : words) word = shell_quote(word);
    CommandResult result;
    pool_.run({.name = "localhost", .is_this_machine = true}, {.line = join(words, " "), .is_secret = true},
              [&](CommandResult answer) { result = std::move(answer); });
    pool_.finish();
    const auto credential = parse_json_tree(result.out);
    if (result.failure || result.exit_status != 0 || !credential)
      return Error{fmt::format("the kubeconfig's credential plugin failed: {}",
                               result.failure ? result.failure->message : last_line(result.err))};
    const FactTree& status = (*credential)["status"];
    if (status["token"].exists()) options.authorization = "Bearer " + status["token"].text;
    options.certificate_pem = status["clientCertificateData"].text;
    options.key_pem = status["clientKeyData"].text;
    return Done{};
  }

  // The kubeconfig is read for every request, because tokens expire.
  Result<HttpsOptions> options() {
    const auto files = kubeconfig_files(setup_.kubeconfig);
    const auto access = files ? read_kubeconfig(*files, setup_.context) : files.error();
    if (!access) return access.error();
    HttpsOptions options{.origin = access->server,
                         .tls = access->is_insecure ? TlsCheck::insecure : TlsCheck::verify,
                         .timeout = pool_.options().timeout,
                         .key = "",
                         .content_type = "application/merge-patch+json"};
    std::string token;
    for (const auto& [secret, into] : {std::pair(access->authority, &options.ca_pem),
                                       {access->certificate, &options.certificate_pem},
                                       {access->key, &options.key_pem},
                                       {FileOrData{access->token_file}, &token}}) {
      if (const auto loaded = load_secret(secret, *into); !loaded) return loaded.error();
    }
    if (token.empty()) token = access->token;
    if (!token.empty()) options.authorization = fmt::format("Bearer {}", trim(token));
    if (const auto ran = access->plugin.empty() ? Done{} : run_plugin(access->plugin, options); !ran)
      return ran.error();
    return options;
  }

  Result<HttpsReply> send(const std::string& path, const std::string& patch = "") {
    const auto access = options();
    if (!access) return access.error();
    HttpsClient client(*access);
    auto reply = patch.empty() ? client.get(path) : client.patch(path, patch);
    if (!reply) return Error{"Kubernetes: " + reply.error().message, "Check that kubectl works with this kubeconfig."};
    return reply;
  }

  static Result<FactTree> answer_of(const Result<HttpsReply>& reply) {
    if (!reply) return reply.error();
    auto answer = parse_json_tree(reply->body);
    if (reply->status == 200 && answer) return answer;
    return Error{
        fmt::format("Kubernetes answered HTTP {}{}", reply->status, answer ? ": " + (*answer)["message"].text : ""),
        "The account must list nodes and pods, and patch nodes."};
  }

  Outcome for_each_item(const std::string& list, const std::function<void(const FactTree&)>& use) {
    for (std::string more;;) {
      const auto page = answer_of(send(more.empty() ? list : fmt::format("{}&continue={}", list, more)));
      if (!page) return page.error();
      if (!(*page)["kind"].text.ends_with("List")) return Error{"Kubernetes returned no list for " + list};
      for (const FactTree& item : (*page)["items"].children) use(item);
      more = (*page)["metadata"]["continue"].text;
      if (more.empty()) return Done{};
    }
  }

  Pool& pool_;
  SchedulerSetup setup_;
};

}  // namespace

std::unique_ptr<Scheduler> make_kubernetes(Pool& pool, const Inventory& inventory) {
  return std::make_unique<Kubernetes>(pool, inventory);
}

}  // namespace starctl
