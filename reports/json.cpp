#include "reports/json.h"

#include "core/host_set.h"
#include "reports/json_values.h"
#include "reports/text.h"

namespace starctl {
namespace {

constexpr int kJsonVersion = 1;

Json error_json(const Error& error) {
  return {{"kind", name_of(error.kind)}, {"message", error.message}, {"remedy", error.remedy}};
}

// Integers below 2^53, which fit a double exactly, become numbers. A decimal stays a string: 12.10 may be a version.
Json value_json(const FactTree& value) {
  if (value.shape == FactTree::Shape::literal) return Json::parse(value.text, nullptr, false);
  const auto count = parse_number<std::uint64_t>(value.text);
  return count && fmt::to_string(*count) == value.text && *count < (1ULL << 53U) ? Json(*count) : Json(value.text);
}

// A key that occurs more than once gets a list of its values.
Json facts_json(const FactTree& tree) {
  if (!tree.exists()) return {};
  if (tree.shape == FactTree::Shape::list) return list_of(tree.children, facts_json);
  if (tree.shape != FactTree::Shape::map) return value_json(tree);
  std::map<std::string_view, std::size_t> counts;
  for (const FactTree& child : tree.children) ++counts[child.key];
  Json json = Json::object();
  for (const FactTree& child : tree.children) {
    if (counts[child.key] > 1) json[child.key].push_back(facts_json(child));
    if (counts[child.key] == 1) json[child.key] = facts_json(child);
  }
  return json;
}

Json culprit_json(const Culprit& culprit) {
  Json json{{"kind", name_of(culprit.kind)}, {"device", or_null(culprit.device)}};
  if (culprit.kind == CulpritKind::link)
    json.update({{"port", or_null(culprit.port)},
                 {"peer_device", or_null(culprit.peer_device)},
                 {"peer_port", or_null(culprit.peer_port)}});
  if (!culprit.component.empty() || culprit.kind == CulpritKind::gpu || culprit.kind == CulpritKind::nic)
    json["component"] = or_null(culprit.component);
  if (culprit.kind == CulpritKind::process) json["rank"] = culprit.rank ? Json(*culprit.rank) : Json();
  json["confidence"] = std::round(culprit.confidence * 1000) / 1000;
  json["evidence"] = culprit.evidence;
  json["alternatives"] = list_of(culprit.alternatives, culprit_json);
  return json;
}

Json action_json(const Action& action) {
  return {{"do", name_of(action.kind)},
          {"target", action.target},
          {"advice", action.advice},
          {"command", action.command},
          {"automatic", action.automatic}};
}

Json check_json(const CheckSpec* spec) {
  return {{"id", spec->id},
          {"summary", spec->summary},
          {"reads", spec->reads},
          {"why", spec->why},
          {"remedy", spec->remedy}};
}

Json exclusion_json(const Exclusion& exclusion) { return {{"device", exclusion.device}, {"reason", exclusion.reason}}; }

}  // namespace

Json document(Overall overall) { return {{"version", kJsonVersion}, {"result", name_of(overall)}}; }
std::string document_text(Overall overall, const Json& members) {
  Json json = document(overall);
  json.update(members);
  return dump(json) + "\n";
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
std::string dump(const Json& json, int indent) { return json.dump(indent, ' ', false, Json::error_handler_t::replace); }

Json finding_json(const Finding& finding) {
  Json json{{"check", finding.check},
            {"status", name_of(finding.status)},
            {"device", or_null(finding.device)},
            {"component", or_null(finding.component)},
            {"expected", finding.expected},
            {"observed", finding.observed},
            {"remedy", finding.remedy}};
  if (!finding.peer_device.empty())
    json.update({{"peer_device", finding.peer_device}, {"peer_port", finding.peer_port}});
  if (!finding.suspects.empty()) json["suspects"] = finding.suspects;
  if (const auto& waived = finding.waived)
    json["waived"] = {{"status", name_of(waived->was)},
                      {"reason", waived->reason},
                      {"expires", waived->expires},
                      {"approver", or_null(waived->approver)}};
  return json;
}

Json verdict_json(const Verdict& verdict) {
  return {{"class", name_of(verdict.kind)},
          {"summary", verdict.summary},
          {"culprits", list_of(verdict.culprits, culprit_json)},
          {"beside", list_of(verdict.beside, culprit_json)},
          {"outcome", verdict.outcome ? Json(name_of(*verdict.outcome)) : Json()},
          {"job", verdict.job},
          {"unexplained", verdict.unexplained},
          {"set_aside", verdict.set_aside},
          {"ruled_out", verdict.ruled_out},
          {"unmeasured", verdict.unmeasured},
          {"actions", list_of(verdict.actions, action_json)}};
}

std::string run_as_json(const RunResult& run) {
  Json json = document(run.overall);
  json.update({{"run", or_null(run.dir)}, {"cluster", run.cluster}});
  if (run.verdict) json["verdict"] = verdict_json(*run.verdict);
  json["stages"] = list_of(run.stages, [](const StageResult& stage) {
    return Json{{"name", stage.name}, {"end", name_of(stage.end)}};
  });
  json["left_out"] = list_of(run.left_out, exclusion_json);
  json["untested"] = list_of(run.untested, exclusion_json);

  if (run.cabling) add_cabling(*run.cabling, json);
  std::string text = dump(json);
  text.resize(text.rfind("\n}"));
  append_link_lists(run, text);
  append_measurements(run.measurements, text);
  append_list(text, "findings", run.findings, finding_json);
  text += "\n}\n";
  return text;
}

std::string commands_as_json(const FoldedResults& results, Overall overall) {
  const Json groups = list_of(largest_first(results), [](const FoldedResults::value_type* group) {
    const auto& [result, names] = *group;
    auto sorted = names;
    std::sort(sorted.begin(), sorted.end());
    return Json{{"set", fold_host_set(names)},
                {"hosts", sorted},
                {"exit_status", result.failure ? Json() : Json(result.exit_status)},
                {"stdout", result.out},
                {"stderr", result.err},
                {"error", result.failure ? error_json(*result.failure) : Json()}};
  });
  return document_text(overall, {{"groups", groups}});
}

std::string checks_as_json(const std::vector<const CheckSpec*>& specs) {
  return document_text(Overall::pass, {{"checks", list_of(specs, check_json)}});
}

std::string inspection_as_json(const Inspection& inspection) {
  Json json = document(inspection.overall());
  json["files"] = list_of(inspection.files, [](const InspectedFile& file) {
    return Json{{"path", file.path},
                {"kind", file.kind},
                {"facts", facts_json(file.facts)},
                {"findings", list_of(file.findings, finding_json)},
                {"unread", list_of(file.unread, [](const UnreadText& text) {
                   return Json{{"device", or_null(text.host)}, {"lines", text.lines}, {"quote", text.quote}};
                 })}};
  });
  if (inspection.refusal) json["error"] = error_json(*inspection.refusal);
  return dump(json) + "\n";
}

std::string profile_as_json(const std::string& name, const std::string& yaml) {
  return document_text(Overall::pass, {{"profile", {{"name", or_null(name)}, {"yaml", yaml}}}});
}

std::string text_as_json(const std::string& text) { return document_text(Overall::pass, {{"text", text}}); }

std::string error_as_json(const Error& error) {
  return document_text(Overall::incomplete, {{"error", error_json(error)}});
}

}  // namespace starctl
