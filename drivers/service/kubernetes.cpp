#include <nlohmann/json.hpp>

#include "core/escape.h"
#include "core/files.h"
#include "core/text.h"
#include "drivers/https_client.h"
#include "drivers/service/scheduler.h"
#include "formats/json_tree.h"
#include "formats/scheduler/kubeconfig.h"
#include "remote/crypto.h"

namespace starctl {
namespace {

constexpr const char* kReasonAnnotation = "starctl/reason";
constexpr Bytes kLargestCredential{std::uint64_t{8} << 20U};

Result<std::vector<KubeconfigFile>> kubeconfig_files(const std::string& named) {
  const std::string listed = named.empty() ? environment_value("KUBECONFIG") : named;
  const std::string paths = listed.empty() ? environment_value("HOME") + "/.kube/config" : listed;
  std::vector<KubeconfigFile> files;
  Error missing;
  for (const auto path : named.empty() ? split(paths, ':') : std::vector<std::string_view>{paths}) {
    auto text = read_file(std::string(path), kLargestCredential);
    if (text) files.push_back({std::string(path), std::move(*text)});
    if (!text) missing = {text.error().message, "Name the file as the scheduler's `kubeconfig`."};
  }
  if (files.empty()) return missing;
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

// A daemon set's pods and static ones belong to the node, and stay when it is drained.
bool is_a_job(const FactTree& pod) {
  const auto& owners = pod["metadata"]["ownerReferences"].children;
  return pod["status"]["phase"].text != "Succeeded" && pod["status"]["phase"].text != "Failed" &&
         std::none_of(owners.begin(), owners.end(), [](const FactTree& owner) {
           return owner["kind"].text == "DaemonSet" || owner["kind"].text == "Node";
         });
}

// kubectl leaves the reason in place when it lifts a cordon and sets another.
bool is_cordoned_by_another(const FactTree& node) {
  const auto& writers = node["metadata"]["managedFields"].children;
  return std::any_of(writers.begin(), writers.end(), [](const FactTree& writer) {
    return writer["manager"].text != "starctl" && writer["fieldsV1"]["f:spec"]["f:unschedulable"].exists();
  });
}

class Kubernetes : public Scheduler {
 public:
  Kubernetes(Pool& pool, const Inventory& inventory)
      : pool_(pool), setup_(inventory.operations.scheduler.value_or(SchedulerSetup{})) {}

  Result<SchedulerState> read(const std::vector<std::string>& hosts) override {
    SchedulerState state;
    const auto listed = for_each_item("/api/v1/nodes?limit=200", [&](const FactTree& node) {
      const bool is_cordoned = node["spec"]["unschedulable"].text == "true";
      state.nodes[node["metadata"]["name"].text] = {
          is_cordoned, is_cordoned_by_another(node) ? "" : node["metadata"]["annotations"][kReasonAnnotation].text};
    });
    if (!listed) return listed.error();
    for (const auto& host : hosts) {
      const auto node = state.node_named(host);
      if (!node) continue;
      const auto seen =
          for_each_item("/api/v1/pods?limit=200&fieldSelector=spec.nodeName%3D" + *node, [&](const FactTree& pod) {
            if (is_a_job(pod))
              state.jobs.push_back(
                  {concat("pod ", pod["metadata"]["namespace"].text, '/', pod["metadata"]["name"].text), {*node}});
          });
      if (!seen) return seen.error();
    }
    return state;
  }

  Outcome move(const std::string& node, Position to, const std::string& reason) override {
    const auto answer = ask(concat("/api/v1/nodes/", node, "?fieldManager=starctl"), patch_for(to, reason));
    return answer ? Outcome(Done{}) : answer.error();
  }

  ShownCommand command_for(const std::string& node, Position to, const std::string& reason) const override {
    return {"Kubernetes", concat("PATCH /api/v1/nodes/", node, ' ', patch_for(to, reason))};
  }

 private:
  static std::string patch_for(Position to, const std::string& reason) {
    nlohmann::json patch;
    patch["spec"]["unschedulable"] = to == Position::out;
    patch["metadata"]["annotations"][kReasonAnnotation] =
        to == Position::out ? nlohmann::json(reason) : nlohmann::json();
    return patch.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

  Outcome run_plugin(std::vector<std::string> words, HttpsOptions& options) {
    for (std::string& word : words) word = shell_quote(word);
    CommandResult result;
    pool_.run({.name = "localhost", .is_this_machine = true}, {join(words, " ")},
              [&](CommandResult answer) { result = std::move(answer); });
    pool_.finish();
    const auto credential = parse_json_tree(result.out);
    if (result.failure || result.exit_status != 0 || !credential)
      return Error{concat("the kubeconfig's credential plugin failed: ",
                          result.failure ? result.failure->message : last_line(result.err))};
    const FactTree& status = (*credential)["status"];
    if (status["token"].exists()) options.authorization = "Bearer " + status["token"].text;
    options.certificate_pem = status["clientCertificateData"].text;
    options.key_pem = status["clientKeyData"].text;
    return Done{};
  }

  // Read anew each time, since tokens expire.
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
    if (!token.empty()) options.authorization = concat("Bearer ", trim(token));
    if (const auto ran = access->plugin.empty() ? Done{} : run_plugin(access->plugin, options); !ran)
      return ran.error();
    return options;
  }

  Result<FactTree> ask(const std::string& path, const std::string& patch = "") {
    const auto access = options();
    if (!access) return access.error();
    HttpsClient client(*access);
    const auto reply = patch.empty() ? client.get(path) : client.patch(path, patch);
    if (!reply) return Error{"Kubernetes: " + reply.error().message, "Check that kubectl works with this kubeconfig."};
    auto answer = parse_json_tree(reply->body);
    if (reply->status == 200 && answer) return answer;
    return Error{concat("Kubernetes answered HTTP ", reply->status, answer ? ": " + (*answer)["message"].text : ""),
                 "The account must list nodes and pods, and patch nodes."};
  }

  Outcome for_each_item(const std::string& list, const std::function<void(const FactTree&)>& use) {
    for (std::string more;;) {
      const auto page = ask(more.empty() ? list : concat(list, "&continue=", more));
      if (!page) return page.error();
      if (!(*page)["kind"].text.ends_with("List")) return Error{"Kubernetes gave no list for " + list};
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
