#include "playbooks/inspect.h"

#include <algorithm>
#include <set>

#include "checks/catalogue.h"
#include "formats/paste/paste.h"
#include "inventory/decode_text.h"

namespace starctl {
namespace {

constexpr const char* kUnnamedHost = "(pasted)";

// Facts have room for one output on each subject, so a host's second goes into a second round.
using Round = std::map<const PastedHost*, std::vector<const PastedOutput*>>;

std::vector<Round> rounds_of(const std::vector<PastedHost>& hosts) {
  std::vector<Round> rounds(1);
  for (const PastedHost& host : hosts) {
    rounds.front()[&host];
    std::map<PasteSubject, std::size_t> seen;
    for (const PastedOutput& output : host.outputs) {
      const std::size_t round = seen[output.subject]++;
      if (round == rounds.size()) rounds.emplace_back();
      rounds[round][&host].push_back(&output);
    }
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
      facts.lost = Error{concat("the output of ", output->kind, " is not whole: ", output->cut_short), remedy};
  }
  return facts;
}

// From output that is not whole, only a fault that it shows counts: never a pass, nor a count of what it lists.
bool is_unfounded(const Finding& finding, const DeviceFacts& facts) {
  if (finding.status == Status::skip || finding.observed == kNotCollected) return true;
  if (!facts.lost || finding.check == "input.complete") return false;
  return finding.status == Status::pass || finding.status == Status::error ||
         (finding.component.empty() && (facts.pci || facts.rdma));
}

std::vector<Finding> judge_round(const Round& round, const Profile& profile) {
  Inventory inventory;
  ClusterFacts facts;
  for (const auto& [host, outputs] : round) {
    if (inventory.add_device({.name = host->name.empty() ? kUnnamedHost : host->name, .profile = profile.name}))
      facts.devices.push_back(facts_of(*host, outputs));
  }
  const auto scope = Scope::of(inventory, {});
  const Profiles profiles{{profile.name, profile}};
  const Cluster cluster{inventory, *scope, facts, scope->hosts(), {}, nullptr, {.profiles = &profiles, .pasted = true}};
  std::vector<Finding> findings;
  for (const Check& check : all_checks()) {
    if (check.spec.needs == Needs::paste || check.spec.needs == Needs::links ||
        (check.spec.needs == Needs::capture && check.spec.id != "host.profile"))
      run_check(check, cluster, findings);
  }
  std::erase_if(findings, [&](const Finding& finding) {
    return is_unfounded(finding, facts[inventory.find_device(finding.device).value_or(DeviceId{})]);
  });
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
  return std::all_of(kinds.begin(), kinds.end(), [](auto kind) { return kind.starts_with("nvidia-smi"); })
             ? "nvidia-smi-bundle"
             : "bundle";
}

}  // namespace

Result<InspectedFile> inspect_file(const std::string& path, std::string_view bytes, const Profile& profile) {
  auto text = decode_text(bytes);
  // A log that was being written when its host lost power holds a run of NULs.
  if (!text) text = decode_text(replace_all(bytes, std::string_view("\0", 1), ""));
  auto hosts = text ? read_paste(*text) : std::vector<PastedHost>();
  if (hosts.empty()) {
    const std::string why = !text                 ? text.error().message
                            : trim(*text).empty() ? "it is empty"
                                                  : "it is no output that starctl knows";
    return Error{concat(path, ": ", why), concat("The kinds that it reads: ", join(paste_kinds(), ", "), '.')};
  }
  InspectedFile file{path, kind_of(hosts)};
  std::set<std::string> said;
  for (const Round& round : rounds_of(hosts)) {
    for (Finding& finding : judge_round(round, profile)) {
      if (finding.device == kUnnamedHost) finding.device.clear();
      if (said.insert(join({finding.check, finding.device, finding.component, finding.observed}, "\n")).second)
        file.findings.push_back(std::move(finding));
    }
  }
  const CheckSpec& whole = find_check("input.complete")->spec;
  for (const PastedHost& host : hosts) {
    for (const auto& failure : host.outputs.empty() ? std::vector<std::string>() : host.failures) {
      file.findings.push_back({std::string(whole.id), Status::error, host.name, "", std::string(whole.summary),
                               "a command did not run: " + failure, "Mend that, and run it again."});
    }
  }
  if (hosts.size() == 1) {
    file.facts = tree_of(hosts.front());
    return file;
  }
  FactTree& by_host = file.facts.add("hosts");
  for (PastedHost& host : hosts) by_host.children.emplace_back(tree_of(host)).key = host.name;
  return file;
}

}  // namespace starctl
