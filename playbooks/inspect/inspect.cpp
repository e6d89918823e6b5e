#include "playbooks/inspect/inspect.h"

#include <algorithm>
#include <set>

#include "checks/catalogue.h"
#include "checks/link/links_view.h"
#include "core/formats/decode_text.h"
#include "playbooks/inspect/paste.h"

namespace starctl {
namespace {

constexpr const char* kUnnamedHost = "(pasted)";
constexpr std::size_t kMostPastedHosts = 20'000;
constexpr std::size_t kMostPastedFindings = 1'000'000;

// Outputs of one host that are judged together. The label tells them from its others on the same subjects.
struct OutputGroup {
  std::string label{};
  std::vector<const PastedOutput*> outputs{};
};

// Facts have room for one output on each subject, so a host's second goes into a second round.
using OutputGroups = std::map<const PastedHost*, OutputGroup>;

std::vector<OutputGroup> groups_of(const PastedHost& host) {
  std::map<PasteSubject, std::size_t> counts;
  for (const PastedOutput& output : host.outputs) ++counts[output.subject];
  std::vector<OutputGroup> groups;
  std::map<std::pair<std::string, PasteSubject>, std::size_t> seen;
  std::map<std::pair<std::string, std::size_t>, std::size_t> places;
  for (const PastedOutput& output : host.outputs) {
    const std::string label = counts[output.subject] > 1 ? output.label : "";
    const auto [place, is_new] = places.try_emplace({label, seen[{label, output.subject}]++}, groups.size());
    if (is_new) groups.push_back({label});
    groups[place->second].outputs.push_back(&output);
  }
  return groups;
}

std::vector<OutputGroups> rounds_of(const std::vector<PastedHost>& hosts) {
  std::vector<OutputGroups> rounds(1);
  for (const PastedHost& host : hosts) {
    rounds.front()[&host];
    auto groups = groups_of(host);
    rounds.resize(std::max(rounds.size(), groups.size()));
    for (std::size_t i = 0; i < groups.size(); ++i) rounds[i][&host] = std::move(groups[i]);
  }
  return rounds;
}

DeviceFacts facts_of(const PastedHost& host, const std::vector<const PastedOutput*>& outputs) {
  const std::string remedy(find_check("input.complete")->spec.remedy);
  DeviceFacts facts;
  if (outputs.empty()) facts.lost = Error{"this host printed nothing that starctl knows: " + host.last_words, remedy};
  for (const PastedOutput* output : outputs) {
    output->add_to(facts);
    if (!output->cut_short.empty())
      facts.lost = Error{fmt::format("the output of {} is not whole: {}", output->kind, output->cut_short), remedy};
  }
  return facts;
}

// From output that is not whole, only a fault that it shows counts: never a pass, nor a count of what it lists.
bool is_unfounded(const Finding& finding, const DeviceFacts& facts) {
  if (finding.status == Status::skip || finding.cause == ErrorKind::not_collected) return true;
  if (!facts.lost || finding.check == "input.complete") return false;
  return finding.status == Status::pass || finding.status == Status::error ||
         (finding.component.empty() && (facts.pci || facts.rdma));
}

void add_label(const std::string& label, Finding& finding) {
  if (label.empty() || contains(finding.component, label)) return;
  if (!finding.component.empty()) finding.observed += fmt::format(" (under {})", label);
  if (finding.component.empty()) finding.component = label;
}

std::vector<Finding> judge_round(const OutputGroups& round, const Profile& profile) {
  Inventory inventory;
  ClusterFacts facts;
  std::vector<const OutputGroup*> groups;
  for (const auto& [host, group] : round) {
    if (!inventory.add_device({.name = host->name.empty() ? kUnnamedHost : host->name, .profile = profile.name}))
      continue;
    facts.devices.push_back(facts_of(*host, group.outputs));
    groups.push_back(&group);
  }
  const auto scope = Scope::of(inventory, {});
  const Profiles profiles{{profile.name, profile}};
  const Cluster cluster{inventory, *scope, facts, scope->hosts(), {}, {.profiles = &profiles, .pasted = true}};
  const FabricView no_fabric;
  std::vector<Finding> findings;
  for (const Check& check : all_checks()) {
    if (findings.size() > kMostPastedFindings) break;
    std::vector<Finding> own;
    if (check.takes<PasteView>()) check.run(PasteView{cluster}, own);
    if (check.takes<LinksView>()) check.run(LinksView{cluster, no_fabric}, own);
    if (check.takes<Cluster>() && check.spec.id != "host.profile") check.run(cluster, own);
    for (Finding& finding : own) {
      const DeviceId device = inventory.find_device(finding.device).value_or(DeviceId{});
      if (is_unfounded(finding, facts[device])) continue;
      add_label(groups[index_of(device)]->label, finding);
      if (finding.device == kUnnamedHost) finding.device.clear();
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

Result<std::vector<Finding>> judge_paste(const Paste& paste, const Profile& profile) {
  if (paste.hosts.size() > kMostPastedHosts)
    return Error{"it is over the limit of " + counted(kMostPastedHosts, "host"), "Split it into several files."};
  std::vector<Finding> findings;
  std::set<std::string> said;
  std::size_t count = 0;
  for (const OutputGroups& round : rounds_of(paste.hosts)) {
    auto own = judge_round(round, profile);
    count += own.size();
    if (count > kMostPastedFindings)
      return Error{"it is over the limit of " + counted(kMostPastedFindings, "finding"),
                   "Split it into several files."};
    for (Finding& finding : own) {
      if (said.insert(join({finding.check, finding.device, finding.component, finding.observed}, "\n")).second)
        findings.push_back(std::move(finding));
    }
  }
  const CheckSpec& whole = find_check("input.complete")->spec;
  const auto add_gap = [&](const std::string& host, const std::string& observed, const char* remedy) {
    findings.push_back({.check = std::string(whole.id),
                        .device = host,
                        .expected = std::string(whole.summary),
                        .observed = observed,
                        .remedy = remedy,
                        .spec = &whole});
  };
  std::set<std::string_view> silent;  // their findings quote them already
  for (const PastedHost& host : paste.hosts) {
    if (host.outputs.empty()) silent.insert(host.name);
    for (const auto& failure : host.outputs.empty() ? std::vector<std::string>() : host.failures)
      add_gap(host.name, "a command did not run: " + failure, "Mend that, and run it again.");
  }
  for (const UnreadText& text : paste.unread) {
    if (text.is_alarming && !silent.contains(text.host))
      add_gap(text.host, "output that starctl cannot read speaks of a fault: " + text.quote,
              "Read that part yourself.");
  }
  return findings;
}

FactTree tree_of(PastedHost& host) {
  if (host.outputs.size() == 1) return std::move(host.outputs.front().tree);
  FactTree tree;
  FactTree& listed = tree.list("outputs");
  for (PastedOutput& output : host.outputs) {
    output.tree.key = "facts";
    listed.add("").set("kind", output.kind).children.push_back(std::move(output.tree));
  }
  return tree;
}

std::string kind_of(const std::vector<PastedHost>& hosts) {
  std::set<std::string_view> kinds;
  for (const PastedHost& host : hosts) {
    for (const PastedOutput& output : host.outputs) kinds.insert(output.kind);
  }
  if (kinds.size() == 1) return std::string(*kinds.begin());
  return std::ranges::all_of(kinds, [](auto kind) { return kind.starts_with("nvidia-smi"); }) ? "nvidia-smi-bundle"
                                                                                              : "bundle";
}

}  // namespace

Result<InspectedFile> inspect_file(const std::string& path, std::string_view bytes, const Profile& profile) {
  // A log that was being written when its host lost power contains a run of NULs.
  const auto text = decode_text(bytes, {.ignore_nuls = true});
  auto paste = text ? read_paste(*text) : Paste();
  if (!paste) return Error{fmt::format("{}: {}", path, paste.error().message), paste.error().remedy};
  auto& hosts = paste->hosts;
  if (hosts.empty()) {
    const std::string why = !text                 ? text.error().message
                            : trim(*text).empty() ? "it is empty"
                                                  : "it is no output that starctl knows";
    return Error{fmt::format("{}: {}", path, why),
                 fmt::format("The kinds that it reads: {}.", join(paste_kinds(), ", "))};
  }
  auto findings = judge_paste(*paste, profile);
  if (!findings) return Error{fmt::format("{}: {}", path, findings.error().message), findings.error().remedy};
  InspectedFile file{
      .path = path, .kind = kind_of(hosts), .findings = std::move(*findings), .unread = std::move(paste->unread)};
  if (hosts.size() == 1) {
    file.facts = tree_of(hosts.front());
    return file;
  }
  FactTree& by_host = file.facts.add("hosts");
  for (PastedHost& host : hosts)
    by_host.children.emplace_back(tree_of(host)).key = host.name.empty() ? kUnnamedHost : host.name;
  return file;
}

}  // namespace starctl
