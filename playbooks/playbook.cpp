#include "playbooks/playbook.h"

#include <algorithm>
#include <map>

#include "checks/catalogue.h"
#include "core/formats/yaml_section.h"
#include "core/os/files.h"
#include "playbooks/stage_settings.h"

namespace starctl {

namespace embedded {
std::string_view acceptance_playbook();
std::string_view cabling_playbook();
std::string_view diagnose_playbook();
std::string_view links_playbook();
std::string_view prbs_playbook();
std::string_view node_playbook();
std::string_view quick_playbook();
std::string_view sweep_playbook();
std::string_view ping_playbook();
std::string_view trace_playbook();
std::string_view rdma_playbook();
std::string_view collectives_playbook();
std::string_view storage_playbook();
std::string_view soak_playbook();
std::string_view job_playbook();
std::string_view slow_playbook();
std::string_view trial_playbook();
std::string_view paths_playbook();
}  // namespace embedded

namespace {

const std::map<std::string, std::string_view>& built_in_playbooks() {
  static const std::map<std::string, std::string_view> all = {{"acceptance", embedded::acceptance_playbook()},
                                                              {"cabling", embedded::cabling_playbook()},
                                                              {"diagnose", embedded::diagnose_playbook()},
                                                              {"links", embedded::links_playbook()},
                                                              {"prbs", embedded::prbs_playbook()},
                                                              {"node", embedded::node_playbook()},
                                                              {"quick", embedded::quick_playbook()},
                                                              {"sweep", embedded::sweep_playbook()},
                                                              {"ping", embedded::ping_playbook()},
                                                              {"trace", embedded::trace_playbook()},
                                                              {"rdma", embedded::rdma_playbook()},
                                                              {"collectives", embedded::collectives_playbook()},
                                                              {"storage", embedded::storage_playbook()},
                                                              {"soak", embedded::soak_playbook()},
                                                              {"job", embedded::job_playbook()},
                                                              {"slow", embedded::slow_playbook()},
                                                              {"trial", embedded::trial_playbook()},
                                                              {"paths", embedded::paths_playbook()}};
  return all;
}

std::vector<std::string> built_in_names() {
  std::vector<std::string> known;
  for (const auto& [name, content] : built_in_playbooks()) known.push_back(name);
  return known;
}

Needs needs_of(StageKind kind) {
  return std::array{Needs::login, Needs::capture, Needs::cabling,     Needs::links,   Needs::sweep,
                    Needs::ping,  Needs::rdma,    Needs::collectives, Needs::storage, Needs::soak}
      .at(static_cast<std::size_t>(kind));
}

std::vector<const Check*> checks_of(const YamlSection& entry, StageKind kind, const Playbook& playbook) {
  std::vector<const Check*> checks;
  std::vector<std::string> ids;
  for (const Check& check : all_checks()) {
    if (check.spec.needs == needs_of(kind)) checks.push_back(&check);
  }
  for (const auto& site : playbook.site_checks) {
    if (kind == StageKind::checks) checks.push_back(&site->check());
  }
  ids.reserve(checks.size());
  for (const Check* check : checks) ids.emplace_back(check->spec.id);
  for (const bool keep : {true, false}) {
    const std::string_view key = keep ? "checks" : "skip";
    const auto patterns = entry.texts(key);
    for (const auto& pattern : patterns) {
      if (std::any_of(ids.begin(), ids.end(), [&](const auto& id) { return matches_wildcard(id, pattern); })) continue;
      entry.complain(key, fmt::format("'{}' matches no check of a '{}' stage{}", pattern, name_of(kind),
                                      did_you_mean(pattern, ids)));
    }
    std::erase_if(checks, [&](const Check* check) {
      const bool named = std::any_of(patterns.begin(), patterns.end(),
                                     [&](const auto& pattern) { return matches_wildcard(check->spec.id, pattern); });
      return entry.find(key) != nullptr && named != keep;
    });
  }
  // Without these a stage could pass having measured nothing, or over the loss that it measured.
  for (const char* id :
       {"host.reachable", "cabling.plan", "link.state", "fabric.coverage", "fabric.path", "fabric.loss",
        "ping.delivery", "rdma.transfer", "collective.results", "storage.throughput", "soak.traffic"}) {
    const Check* essential = find_check(id);
    if (essential->spec.needs == needs_of(kind) && std::find(checks.begin(), checks.end(), essential) == checks.end()) {
      entry.complain("run", fmt::format("a '{}' stage cannot leave out {}", name_of(kind), id));
    }
  }
  return checks;
}

Stage stage_from(const YamlSection& entry, const Playbook& playbook) {
  entry.require("run");
  Stage stage{.kind = entry.choice<StageKind>("run").value_or(StageKind::checks)};
  stage.name = entry.text("name").value_or(std::string(name_of(stage.kind)));
  stage.checks = checks_of(entry, stage.kind, playbook);
  read_stage_settings(entry, stage);
  refuse_foreign_settings(entry, stage);
  return stage;
}

void read_site_checks(const YamlSection& top, Playbook& playbook) {
  for (const YamlNode& node : top.list("checks")) {
    const YamlSection entry = top.section(node, "a check", SiteCheck::keys());
    const auto site = std::make_shared<SiteCheck>(entry);
    for (const auto& earlier : playbook.site_checks) {
      if (earlier->command().id == site->command().id)
        entry.complain("id", fmt::format("there is already a check '{}'", site->command().id));
    }
    playbook.site_checks.push_back(site);
  }
}

void read_stages(const YamlSection& top, const Mistakes& mistakes, Playbook& playbook) {
  std::vector<std::string> keys = {"run", "name", "checks", "skip"};
  for (const auto& key : stage_setting_keys()) keys.push_back(key);
  for (const YamlNode& node : top.list("stages")) {
    const YamlSection entry = top.section(node, "a stage", keys);
    const Stage stage = stage_from(entry, playbook);
    const auto probes = [](const Stage& each) {
      return each.kind == StageKind::sweep || each.kind == StageKind::ping || each.kind == StageKind::rdma;
    };
    const auto first_probes = std::find_if(playbook.stages.begin(), playbook.stages.end(), probes);
    if (probes(stage) && first_probes != playbook.stages.end() && first_probes->kind != stage.kind &&
        (stage.kind != StageKind::rdma || first_probes->kind != StageKind::sweep))
      entry.complain("run", "a sweep must come before an 'rdma' stage, and a 'ping' stage goes with neither");
    if (mistakes.empty() && playbook.stages.empty() != (stage.kind == StageKind::login))
      entry.complain("run", "the first stage, and only that, must be 'run: login'");
    for (const Stage& earlier : playbook.stages) {
      if (earlier.name == stage.name) entry.complain("name", fmt::format("there is already a stage '{}'", stage.name));
      if (earlier.kind == stage.kind && stage.kind != StageKind::checks && stage.kind != StageKind::login)
        entry.complain("run", stage.kind == StageKind::sweep
                                  ? "a playbook has one sweep at most"
                                  : fmt::format("a playbook has one '{}' stage at most", name_of(stage.kind)));
    }
    playbook.stages.push_back(stage);
  }
}

void read_settings(const YamlSection& top, Playbook& playbook) {
  playbook.profiles = top.choice<ProfileNeed>("profiles").value_or(playbook.profiles);
  playbook.keep = top.choice<Keep>("keep").value_or(playbook.keep);
}

void inherit(const YamlSection& top, const std::string& base, Mistakes& mistakes, Playbook& playbook) {
  if (!built_in_playbooks().contains(base))
    return top.complain("extends", fmt::format("extends: '{}' is not one of {}", base, join(built_in_names(), ", ")));
  const auto root = parse_yaml(base, built_in_playbooks().at(base));
  const YamlSection inherited(base, *root, "a playbook", {}, mistakes);
  read_settings(inherited, playbook);
  if (top.find("stages") == nullptr) read_stages(inherited, mistakes, playbook);
}

// What the playbook demands or defines must be run by some stage, or it would pass unchecked.
void refuse_idle_checks(const YamlSection& top, const Playbook& playbook) {
  if (playbook.profiles == ProfileNeed::required && !playbook.runs(find_check("host.profile")))
    top.complain("stages", "with 'profiles: required', some stage must run host.profile");
  for (const auto& site : playbook.site_checks) {
    if (!playbook.runs(&site->check())) top.complain("checks", fmt::format("no stage runs {}", site->command().id));
  }
}

}  // namespace

std::vector<std::string> Playbook::known_check_ids() const {
  auto ids = check_ids();
  for (const auto& site : site_checks) ids.push_back(site->command().id);
  return ids;
}

bool Playbook::runs(const Check* check) const {
  return std::any_of(stages.begin(), stages.end(), [&](const Stage& stage) {
    return std::count(stage.checks.begin(), stage.checks.end(), check) > 0;
  });
}

Result<Playbook> parse_playbook(const std::string& file, std::string_view text, PlaybookOrigin origin) {
  const auto root = parse_yaml(file, text);
  if (!root) return root.error();
  Mistakes mistakes;
  const YamlSection top(file, *root, "a playbook",
                        {"version", "name", "extends", "profiles", "keep", "stages", "checks", "waivers"}, mistakes);
  top.expect_version(kPlaybookVersion);
  Playbook playbook{top.text("name").value_or(file)};
  read_site_checks(top, playbook);
  if (const auto base = top.text("extends")) inherit(top, *base, mistakes, playbook);
  read_settings(top, playbook);
  read_stages(top, mistakes, playbook);
  playbook.waivers = read_waivers(top, playbook.known_check_ids());
  if (mistakes.empty() && playbook.stages.empty()) top.complain("stages", "the playbook has no stages");
  if (mistakes.empty() && origin == PlaybookOrigin::user) refuse_idle_checks(top, playbook);
  if (!mistakes.empty()) return mistakes.to_error();
  return playbook;
}

Result<Playbook> load_playbook(const std::string& name_or_path, PlaybookOrigin origin) {
  if (built_in_playbooks().contains(name_or_path))
    return parse_playbook(name_or_path, built_in_playbooks().at(name_or_path));
  const auto text = read_file(name_or_path, Bytes{kMaxYamlBytes});
  if (text) return parse_playbook(name_or_path, *text, origin);
  return Error{text.error().message + did_you_mean(name_or_path, built_in_names()),
               "Give a playbook's file, or one of " + join(built_in_names(), ", ") + "."};
}

std::string write_playbook(const Playbook& playbook) {
  std::string text = fmt::format("version: {}\nname: {}\nprofiles: {}\nkeep: {}\nstages:\n", kPlaybookVersion,
                                 yaml_scalar(playbook.name), name_of(playbook.profiles), name_of(playbook.keep));
  for (const Stage& stage : playbook.stages) {
    std::vector<std::string> ids;
    for (const Check* check : stage.checks) ids.emplace_back(check->spec.id);
    text += fmt::format("  - name: {}\n    run: {}\n    checks: [{}]\n", yaml_scalar(stage.name), name_of(stage.kind),
                        join(ids, ", "));
    text += stage_settings_text(stage);
  }
  if (!playbook.site_checks.empty()) text += "checks:\n";
  for (const auto& site : playbook.site_checks) text += site->to_yaml();
  return text + write_waivers(playbook.waivers);
}

Outcome override_settings(const std::map<std::string, std::string>& settings, Playbook& playbook) {
  YamlNode node{YamlNode::Kind::map};
  for (const auto& [key, value] : settings) {
    if (value.empty()) continue;
    YamlNode& entry = node.children.emplace_back(YamlNode{YamlNode::Kind::scalar, 0, key, value});
    if (key != "nccl_environment") continue;
    entry.kind = YamlNode::Kind::list;
    for (const auto line : split_lines(value))
      entry.children.push_back({YamlNode::Kind::scalar, 0, "", std::string(line)});
  }
  for (Stage& stage : playbook.stages) {
    Mistakes mistakes;
    read_stage_settings(YamlSection("the flags", node, "a stage", {}, mistakes), stage);
    if (!mistakes.empty()) return mistakes.to_error();
  }
  return Done{};
}

Outcome skip_stages(const std::vector<std::string>& names, Playbook& playbook) {
  std::vector<std::string> known;
  for (std::size_t i = 1; i < playbook.stages.size(); ++i) known.push_back(playbook.stages[i].name);
  for (const auto& name : names) {
    if (std::count(known.begin(), known.end(), name) == 0)
      return Error{fmt::format("--skip: '{}' is not one of {}", name, join(known, ", "))};
    std::erase_if(playbook.stages, [&](const Stage& stage) { return stage.name == name; });
  }
  // The playbook is stored with its run, and must still read as a valid one.
  if (!playbook.runs(find_check("host.profile"))) playbook.profiles = ProfileNeed::optional;
  return Done{};
}

}  // namespace starctl
