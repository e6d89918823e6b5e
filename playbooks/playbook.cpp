#include "playbooks/playbook.h"

#include <algorithm>
#include <map>

#include "checks/catalogue.h"
#include "core/files.h"
#include "inventory/yaml_section.h"

namespace starctl {

namespace embedded {
std::string_view acceptance_playbook();
std::string_view diagnose_playbook();
std::string_view quick_playbook();
}  // namespace embedded

namespace {

Needs needs_of(StageKind kind) {
  if (kind == StageKind::login) return Needs::login;
  return kind == StageKind::sweep ? Needs::sweep : Needs::capture;
}

std::vector<const Check*> checks_of(const YamlSection& entry, StageKind kind) {
  std::vector<const Check*> checks;
  std::vector<std::string> ids;
  for (const Check& check : all_checks()) {
    if (check.spec.needs != needs_of(kind)) continue;
    checks.push_back(&check);
    ids.emplace_back(check.spec.id);
  }
  for (const bool keep : {true, false}) {
    const std::string_view key = keep ? "checks" : "skip";
    const auto patterns = entry.texts(key);
    for (const auto& pattern : patterns) {
      if (std::any_of(ids.begin(), ids.end(), [&](const auto& id) { return matches_wildcard(id, pattern); })) continue;
      entry.complain(
          key, concat("'", pattern, "' matches no check of a '", name_of(kind), "' stage", did_you_mean(pattern, ids)));
    }
    std::erase_if(checks, [&](const Check* check) {
      const bool named = std::any_of(patterns.begin(), patterns.end(),
                                     [&](const auto& pattern) { return matches_wildcard(check->spec.id, pattern); });
      return entry.find(key) != nullptr && named != keep;
    });
  }
  // Without these a stage could pass having measured nothing, or over the loss that it measured.
  for (const char* id : {"host.reachable", "fabric.coverage", "fabric.path", "fabric.loss"}) {
    const Check* essential = find_check(id);
    if (essential->spec.needs == needs_of(kind) && std::find(checks.begin(), checks.end(), essential) == checks.end()) {
      entry.complain("run", concat("a '", name_of(kind), "' stage cannot leave out ", id));
    }
  }
  return checks;
}

Stage stage_from(const YamlSection& entry) {
  entry.require("run");
  Stage stage{.kind = entry.choice<StageKind>("run").value_or(StageKind::checks)};
  stage.name = entry.text("name").value_or(std::string(name_of(stage.kind)));
  stage.checks = checks_of(entry, stage.kind);
  SweepSettings& sweep = stage.sweep;
  sweep.packets = entry.number<std::uint32_t>("packets", 20, 500'000).value_or(sweep.packets);
  sweep.packets_per_second = entry.number<std::uint32_t>("rate", 10, 100'000).value_or(sweep.packets_per_second);
  sweep.max_loss = entry.parsed("max_loss", parse_percentage).value_or(sweep.max_loss);
  for (const char* key : {"packets", "rate", "max_loss"}) {
    if (stage.kind != StageKind::sweep && entry.find(key) != nullptr)
      entry.complain(key, concat("only a 'sweep' stage has '", key, "'"));
  }
  return stage;
}

// Every digit, unlike to_string.
std::string exact_percentage(Ratio ratio) {
  std::array<char, 64> buffer{};
  return std::string(buffer.data(),
                     std::to_chars(buffer.begin(), buffer.end(), ratio.value * 100, std::chars_format::fixed).ptr) +
         "%";
}

}  // namespace

Result<Playbook> parse_playbook(const std::string& file, std::string_view text) {
  const auto root = parse_yaml(file, text);
  if (!root) return root.error();
  Mistakes mistakes;
  const YamlSection top(file, *root, "a playbook", {"version", "name", "stages"}, mistakes);
  top.expect_version(kPlaybookVersion);
  Playbook playbook{top.text("name").value_or(file), {}};
  for (const YamlNode& node : top.list("stages")) {
    const YamlSection entry =
        top.section(node, "a stage", {"run", "name", "checks", "skip", "packets", "rate", "max_loss"});
    const Stage stage = stage_from(entry);
    if (mistakes.empty() && playbook.stages.empty() != (stage.kind == StageKind::login))
      entry.complain("run", "the first stage, and only that, must be 'run: login'");
    for (const Stage& earlier : playbook.stages) {
      if (earlier.name == stage.name) entry.complain("name", concat("there is already a stage '", stage.name, "'"));
      if (earlier.kind == StageKind::sweep && stage.kind == StageKind::sweep)
        entry.complain("run", "a playbook has one sweep at most");
    }
    playbook.stages.push_back(stage);
  }
  if (mistakes.empty() && playbook.stages.empty()) top.complain("stages", "the playbook has no stages");
  if (!mistakes.empty()) return mistakes.to_error();
  return playbook;
}

Result<Playbook> load_playbook(const std::string& name_or_path) {
  const std::map<std::string, std::string_view> built_in = {{"acceptance", embedded::acceptance_playbook()},
                                                            {"diagnose", embedded::diagnose_playbook()},
                                                            {"quick", embedded::quick_playbook()}};
  if (built_in.contains(name_or_path)) return parse_playbook(name_or_path, built_in.at(name_or_path));
  const auto text = read_file(name_or_path, Bytes{kMaxYamlBytes});
  if (text) return parse_playbook(name_or_path, *text);
  std::vector<std::string> known;
  known.reserve(built_in.size());
  for (const auto& [name, content] : built_in) known.push_back(name);
  return Error{text.error().message + did_you_mean(name_or_path, known),
               "Give a playbook's file, or one of " + join(known, ", ") + "."};
}

std::string write_playbook(const Playbook& playbook) {
  std::string text = concat("version: ", kPlaybookVersion, "\nname: ", yaml_scalar(playbook.name), "\nstages:\n");
  for (const Stage& stage : playbook.stages) {
    std::vector<std::string> ids;
    for (const Check* check : stage.checks) ids.emplace_back(check->spec.id);
    text += concat("  - name: ", yaml_scalar(stage.name), "\n    run: ", name_of(stage.kind), "\n    checks: [",
                   join(ids, ", "), "]\n");
    if (stage.kind != StageKind::sweep) continue;
    text += concat("    packets: ", stage.sweep.packets, "\n    rate: ", stage.sweep.packets_per_second,
                   "\n    max_loss: ", exact_percentage(stage.sweep.max_loss), '\n');
  }
  return text;
}

}  // namespace starctl
