#include "playbooks/playbook.h"

#include <algorithm>
#include <map>

#include "checks/catalogue.h"
#include "core/formats/yaml_section.h"
#include "core/os/files.h"
#include "playbooks/stages/hosts/stage.h"
#include "playbooks/stages/login/stage.h"

namespace starctl {

// playbooks/CMakeLists.txt lists every file of builtin/ here.
namespace embedded {
#define STARCTL_PLAYBOOK(name) std::string_view name##_playbook();
#include "built_in_playbooks.inc"
#undef STARCTL_PLAYBOOK
}  // namespace embedded

namespace {

const std::map<std::string, std::string_view>& built_in_playbooks() {
  static const std::map<std::string, std::string_view> all = {
#define STARCTL_PLAYBOOK(name) {#name, embedded::name##_playbook()},
#include "built_in_playbooks.inc"
#undef STARCTL_PLAYBOOK
  };
  return all;
}

std::vector<std::string> built_in_names() {
  std::vector<std::string> known;
  for (const auto& [name, content] : built_in_playbooks()) known.push_back(name);
  return known;
}

// Returns the checks of the stage's type, filtered by its `checks` and `skip` keys.
std::vector<const Check*> chosen_checks(const YamlSection& entry, const Stage& stage, const Playbook& playbook) {
  std::vector<const Check*> checks = stage.type->checks;
  std::vector<std::string> ids;
  for (const auto& site : playbook.site_checks) {
    if (stage.as<HostChecksStage>() != nullptr) checks.push_back(&site->check());
  }
  ids.reserve(checks.size());
  for (const Check* check : checks) ids.emplace_back(check->spec.id);
  for (const bool keep : {true, false}) {
    const std::string_view key = keep ? "checks" : "skip";
    const auto patterns = entry.texts(key);
    for (const auto& pattern : patterns) {
      if (std::ranges::any_of(ids, [&](const auto& id) { return matches_wildcard(id, pattern); })) continue;
      entry.complain(key, fmt::format("'{}' matches no check of a '{}' stage{}", pattern, stage.traits().name,
                                      did_you_mean(pattern, ids)));
    }
    std::erase_if(checks, [&](const Check* check) {
      const bool named =
          std::ranges::any_of(patterns, [&](const auto& pattern) { return matches_wildcard(check->spec.id, pattern); });
      return entry.find(key) != nullptr && named != keep;
    });
  }
  for (const Check* check : stage.type->checks) {
    if (check->spec.is_essential && std::ranges::count(checks, check) == 0)
      entry.complain("run", fmt::format("a '{}' stage cannot leave out {}", stage.traits().name, check->spec.id));
  }
  return checks;
}

void read_stage_settings(const YamlSection& entry, Stage& stage) {
  for (const StageSetting& each : stage.type->settings(stage.settings)) each.read(entry);
  stage.type->validate(stage.settings, entry);
}

void emit_stage_settings(Stage stage, YAML::Emitter& out) {
  for (const StageSetting& each : stage.type->settings(stage.settings)) each.write(out);
}

// Maps each setting's key to the names of the stage types that have it.
using SettingOwners = std::map<std::string, std::vector<std::string>>;

SettingOwners setting_owners(const StageTypes& types) {
  SettingOwners owners;
  for (const StageType* type : types) {
    std::any defaults = type->defaults();
    for (const StageSetting& each : type->settings(defaults)) owners[each.key].emplace_back(type->traits.name);
  }
  return owners;
}

// Records an error and returns nothing if the entry names no known stage type.
std::optional<Stage> stage_from(const YamlSection& entry, const StageTypes& types, const Playbook& playbook) {
  entry.require("run");
  const auto run = entry.text("run");
  if (!run) return std::nullopt;
  const auto type = std::ranges::find(types, *run, [](const StageType* each) { return each->traits.name; });
  if (type == types.end()) {
    std::vector<std::string> known;
    for (const StageType* each : types) known.emplace_back(each->traits.name);
    entry.complain("run",
                   fmt::format("run: '{}' is not one of {}{}", *run, join(known, ", "), did_you_mean(*run, known)));
    return std::nullopt;
  }
  Stage stage{entry.text("name").value_or(*run), *type};
  stage.checks = chosen_checks(entry, stage, playbook);
  read_stage_settings(entry, stage);
  return stage;
}

void refuse_conflicts(const YamlSection& entry, const Stage& earlier, const Stage& stage) {
  const StageTraits& traits = stage.traits();
  const Probing before = earlier.traits().probing;
  if (earlier.name == stage.name) entry.complain("name", fmt::format("there is already a stage '{}'", stage.name));
  if (earlier.type == stage.type) {
    if (!traits.may_repeat) entry.complain("run", fmt::format("a playbook has one '{}' stage at most", traits.name));
  } else if (before != Probing::none && traits.probing != Probing::none &&
             (before != Probing::sweeps || traits.probing != Probing::follows_sweep)) {
    entry.complain("run", "a sweep must come before an 'rdma' stage, and a 'ping' stage goes with neither");
  }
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

struct StageEntry {
  YamlSection section;
  std::optional<Stage> stage;
};

StageEntry read_stage_entry(const YamlSection& top, const YamlNode& node, const StageTypes& types,
                            const Playbook& playbook) {
  std::vector<std::string> keys = {"run", "name", "checks", "skip"};
  const SettingOwners settings = setting_owners(types);
  for (const auto& [key, owners] : settings) keys.push_back(key);
  const YamlSection entry = top.section(node, "a stage", keys);
  auto stage = stage_from(entry, types, playbook);
  for (const auto& [key, owners] : settings) {
    if (stage && entry.find(key) != nullptr && std::ranges::count(owners, stage->traits().name) == 0)
      entry.complain(key, fmt::format("only a '{}' stage has '{}'", join(owners, "' or '"), key));
  }
  return {entry, std::move(stage)};
}

void read_stages(const YamlSection& top, const StageTypes& types, const Mistakes& mistakes, Playbook& playbook) {
  for (const YamlNode& node : top.list("stages")) {
    auto [entry, stage] = read_stage_entry(top, node, types, playbook);
    if (!stage) continue;
    if (mistakes.empty() && playbook.stages.empty() != (stage->as<LoginStage>() != nullptr))
      entry.complain("run", "the first stage, and only that, must be 'run: login'");
    for (const Stage& earlier : playbook.stages) refuse_conflicts(entry, earlier, *stage);
    playbook.stages.push_back(std::move(*stage));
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
  if (top.find("stages") == nullptr) read_stages(inherited, all_stage_types(), mistakes, playbook);
}

// Some stage must run each check that the playbook requires or defines. Otherwise a run would pass without it.
void refuse_unused_checks(const YamlSection& top, const Playbook& playbook) {
  if (playbook.profiles == ProfileNeed::required && !playbook.runs(find_check("host.profile")))
    top.complain("stages", "with 'profiles: required', some stage must run host.profile");
  for (const auto& site : playbook.site_checks) {
    if (!playbook.runs(&site->check())) top.complain("checks", fmt::format("no stage runs {}", site->command().id));
  }
}

}  // namespace

std::optional<Stage> read_stage(const YamlSection& top, const YamlNode& node) {
  return read_stage_entry(top, node, all_stage_types(), {}).stage;
}

std::vector<std::string> known_check_ids(const Playbook& playbook) {
  auto ids = check_ids();
  for (const auto& site : playbook.site_checks) ids.push_back(site->command().id);
  return ids;
}

StageRecordTypes record_types_of(const Playbook& playbook) {
  StageRecordTypes types;
  for (const Stage& stage : playbook.stages)
    types.insert(stage.type->record_types.begin(), stage.type->record_types.end());
  return types;
}

Result<Playbook> parse_playbook(const std::string& file, std::string_view text, PlaybookOrigin origin,
                                const StageTypes& types) {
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
  read_stages(top, types, mistakes, playbook);
  playbook.waivers = read_waivers(top, known_check_ids(playbook));
  if (mistakes.empty() && playbook.stages.empty()) top.complain("stages", "the playbook has no stages");
  if (mistakes.empty() && origin == PlaybookOrigin::user) refuse_unused_checks(top, playbook);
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

std::string write_stage_settings(const Stage& stage) {
  if (std::any settings = stage.settings; stage.type->settings(settings).empty()) return "";
  YAML::Emitter out;
  emit_stage_settings(stage, out << YAML::BeginMap);
  return yaml_document(out << YAML::EndMap);
}

std::string write_playbook(const Playbook& playbook) {
  YAML::Emitter out;
  out << YAML::BeginMap << "version" << kPlaybookVersion;
  emit_entry(out, "name", playbook.name);
  emit_entry(out, "profiles", name_of(playbook.profiles));
  emit_entry(out, "keep", name_of(playbook.keep));
  const auto emit_all = [&](const char* key, const auto& items, const auto& emit) {
    if (items.empty()) return;
    out << key << YAML::BeginSeq;
    std::ranges::for_each(items, emit);
    out << YAML::EndSeq;
  };
  emit_all("stages", playbook.stages, [&](const Stage& stage) {
    std::vector<std::string> ids;
    for (const Check* check : stage.checks) ids.emplace_back(check->spec.id);
    emit_entry(out << YAML::BeginMap, "name", stage.name);
    emit_entry(out, "run", stage.traits().name);
    emit_list(out, "checks", ids);
    emit_stage_settings(stage, out);
    out << YAML::EndMap;
  });
  emit_all("checks", playbook.site_checks, [&](const auto& site) { site->write(out); });
  // A replay applies every stored waiver, so those that this run ignores are left out.
  auto waivers = playbook.waivers;
  std::erase_if(waivers, [](const Waiver& waiver) { return waiver.is_too_broad; });
  emit_all("waivers", waivers, [&](const Waiver& waiver) { write_waiver(waiver, out); });
  return yaml_document(out << YAML::EndMap);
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
  Mistakes mistakes;
  const YamlSection flags("the flags", node, "a stage", {}, mistakes);
  for (Stage& stage : playbook.stages) {
    if (mistakes.empty()) read_stage_settings(flags, stage);
  }
  // A malformed value is refused even if no stage has its key. But an absent stage's limits, as on sizes, do not apply.
  for (const StageType* type : all_stage_types()) {
    std::any unused = type->defaults();
    for (const StageSetting& each : type->settings(unused)) {
      if (mistakes.empty()) each.read(flags);
    }
  }
  if (!mistakes.empty()) return mistakes.to_error();
  return Done{};
}

Outcome skip_stages(const std::vector<std::string>& names, Playbook& playbook) {
  std::vector<std::string> known;
  for (std::size_t i = 1; i < playbook.stages.size(); ++i) known.push_back(playbook.stages[i].name);
  for (const auto& name : names) {
    if (std::ranges::count(known, name) == 0)
      return Error{fmt::format("--skip: '{}' is not one of {}", name, join(known, ", "))};
    std::erase_if(playbook.stages, [&](const Stage& stage) { return stage.name == name; });
  }
  // The playbook is stored with its run, so it must stay valid.
  if (!playbook.runs(find_check("host.profile"))) playbook.profiles = ProfileNeed::optional;
  return Done{};
}

}  // namespace starctl
