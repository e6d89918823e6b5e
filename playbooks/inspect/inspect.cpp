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
constexpr std::size_t kMaxPastedHosts = 20'000;
constexpr std::size_t kMaxPastedFindings = 1'000'000;

// Outputs of one host that are judged together. The label distinguishes groups that cover the same subjects.
struct OutputGroup {
  std::string label{};
  std::vector<const PastedOutput*> outputs{};
};

// A host's facts have room for one output on each subject. So a second output on a subject is judged in another round.
using OutputGroups = std::map<const PastedHost*, OutputGroup>;

std::vector<OutputGroups> rounds_of(const std::vector<PastedHost>& hosts) {
  std::vector<OutputGroups> rounds(1);
  for (const PastedHost& host : hosts) {
    rounds.front().try_emplace(&host);  // a host with no output is judged too
    std::map<PasteSubject, std::size_t> counts;
    for (const PastedOutput& output : host.outputs) ++counts[output.subject];
    std::map<std::pair<std::string, PasteSubject>, std::size_t> seen;
    std::map<std::pair<std::string, std::size_t>, std::size_t> round_of;
    for (const PastedOutput& output : host.outputs) {
      const std::string label = counts[output.subject] > 1 ? output.label : "";
      const auto round = round_of.try_emplace({label, seen[{label, output.subject}]++}, round_of.size()).first->second;
      if (round == rounds.size()) rounds.emplace_back();
      rounds[round][&host].label = label;
      rounds[round][&host].outputs.push_back(&output);
    }
  }
  return rounds;
}

DeviceFacts facts_of(const PastedHost& host, const std::vector<const PastedOutput*>& outputs) {
  const std::string remedy(find_check("input.complete")->spec.remedy);
  DeviceFacts facts;
  if (outputs.empty())
    facts.lost = Error{"this host printed nothing that starctl knows: " + host.last_output_line, remedy};
  for (const PastedOutput* output : outputs) {
    output->add_to(facts);
    if (!output->cut_short.empty())
      facts.lost = Error{fmt::format("the output of {} is incomplete: {}", output->kind, output->cut_short), remedy};
  }
  return facts;
}

// Incomplete output can prove a fault that it shows. It cannot prove a pass, or a count of the devices it lists.
bool is_unproven(const Finding& finding, const DeviceFacts& facts) {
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
    if (findings.size() > kMaxPastedFindings) break;
    std::vector<Finding> own;
    if (check.takes<PasteView>()) check.run(PasteView{cluster}, own);
    if (check.takes<LinksView>()) check.run(LinksView{cluster, no_fabric}, own);
    if (check.takes<Cluster>() && check.spec.id != "host.profile") check.run(cluster, own);
    for (Finding& finding : own) {
      const DeviceId device = inventory.find_device(finding.device).value_or(DeviceId{});
      if (is_unproven(finding, facts[device])) continue;
      add_label(groups[index_of(device)]->label, finding);
      if (finding.device == kUnnamedHost) finding.device.clear();
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

Result<std::vector<Finding>> judge_paste(const Paste& paste, const Profile& profile) {
  const auto too_many = [](const std::string& limit) {
    return Error{"it is over the limit of " + limit, "Split it into several files."};
  };
  if (paste.hosts.size() > kMaxPastedHosts) return too_many(counted(kMaxPastedHosts, "host"));
  std::vector<Finding> findings;
  std::set<std::string> reported;
  std::size_t count = 0;
  for (const OutputGroups& round : rounds_of(paste.hosts)) {
    auto own = judge_round(round, profile);
    count += own.size();
    if (count > kMaxPastedFindings) return too_many(counted(kMaxPastedFindings, "finding"));
    for (Finding& finding : own) {
      if (reported.insert(join({finding.check, finding.device, finding.component, finding.observed}, "\n")).second)
        findings.push_back(std::move(finding));
    }
  }
  const CheckSpec& spec = find_check("input.complete")->spec;
  const auto add_gap = [&](const std::string& host, const std::string& observed, const char* remedy) {
    findings.push_back({.check = std::string(spec.id),
                        .device = host,
                        .expected = std::string(spec.summary),
                        .observed = observed,
                        .remedy = remedy,
                        .spec = &spec});
  };
  std::set<std::string_view> silent;  // hosts with no known output; a finding already quotes them
  for (const PastedHost& host : paste.hosts) {
    if (host.outputs.empty()) {
      silent.insert(host.name);
      continue;
    }
    for (const auto& failure : host.failures)
      add_gap(host.name, "a command did not run: " + failure, "Fix that, and run the command again.");
  }
  for (const UnreadText& text : paste.unread) {
    if (text.is_alarming && !silent.contains(text.host))
      add_gap(text.host, "output that starctl cannot parse mentions a fault: " + text.quote,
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
  const bool is_all_nvidia_smi = std::ranges::all_of(kinds, [](auto kind) { return kind.starts_with("nvidia-smi"); });
  return is_all_nvidia_smi ? "nvidia-smi-bundle" : "bundle";
}

}  // namespace

Result<InspectedFile> inspect_file(const std::string& path, std::string_view bytes, const Profile& profile) {
  // A log that was being written when its host lost power contains a run of NULs.
  const auto text = decode_text(bytes, {.ignore_nuls = true});
  const auto failed = [&](const Error& why) { return Error{fmt::format("{}: {}", path, why.message), why.remedy}; };
  const std::string known_kinds = fmt::format("starctl can read: {}.", join(paste_kinds(), ", "));
  if (!text) return failed({text.error().message, known_kinds});
  auto paste = read_paste(*text);
  if (!paste) return failed(paste.error());
  auto& hosts = paste->hosts;
  if (hosts.empty())
    return failed({trim(*text).empty() ? "it is empty" : "it contains no output that starctl knows", known_kinds});
  auto findings = judge_paste(*paste, profile);
  if (!findings) return failed(findings.error());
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
