#include "reports/documents/documents.h"
#include "reports/documents/sections.h"
#include "reports/json_values.h"

namespace starctl {

namespace embedded {
std::string_view report_schema();
}

namespace {

Json hashes_json(const RunHashes& hashes) {
  return {{"inventory", or_null(hashes.inventory)},
          {"settings", or_null(hashes.settings)},
          {"evidence", or_null(hashes.evidence)}};
}

Json hashes_json(const ReportHashes& hashes) {
  Json json = hashes_json(static_cast<const RunHashes&>(hashes));
  json.update(
      {{"terms", or_null(hashes.terms)}, {"waivers", or_null(hashes.waivers)}, {"verdict", or_null(hashes.verdict)}});
  return json;
}

Json terms_json(const RunReport& report) {
  const Contract& contract = report.terms.contract;
  return {{"built_in", report.terms.is_built_in},
          {"customer", or_null(contract.customer)},
          {"supplier", or_null(contract.supplier)},
          {"site", or_null(contract.site)},
          {"contract", or_null(contract.reference)},
          {"results", list_of(report.term_results, [](const TermResult& term) {
             return Json{{"id", term.id},
                         {"title", term.title},
                         {"required", term.required},
                         {"measured", term.measured},
                         {"state", name_of(term.state)},
                         {"remedy", or_null(term.remedy)}};
           })}};
}

Json exchange_json(const Inventory& plan, const Exchange& exchange) {
  return {{"device", plan[exchange.device].name},
          {"kind", name_of(exchange.kind)},
          {"component", or_null(exchange.component)},
          {"old_serial", or_null(exchange.old_serial)},
          {"new_serial", exchange.new_serial}};
}

Json run_summary_json(const RunSummary& run) {
  return {{"folder", run.dir},
          {"command", run.command},
          {"playbook", or_null(run.playbook)},
          {"starctl_version", run.starctl_version},
          {"started", to_string(run.started)},
          {"selection",
           {{"hosts", or_null(run.selection.hosts)},
            {"racks", or_null(run.selection.racks)},
            {"plane", or_null(run.selection.plane)}}},
          {"result", name_of(run.overall)},
          {"seal", name_of(run.integrity)},
          {"hashes", hashes_json(run.hashes)},
          {"limits", list_of(run.limits, [](const Limit& limit) {
             return Json{{"name", limit.name}, {"value", limit.value}};
           })}};
}

Json gap_json(const Inventory& plan, const Gap& gap) {
  return {{"stage", gap.stage},
          {"skipped", gap.was_skipped},
          {"hosts", list_of(gap.hosts, [&](DeviceId host) { return plan[host].name; })},
          {"cables", list_of(gap.cables, [&](CableId cable) {
             const auto [a, b] = ends_of(cable);
             return Json{{"device", plan.owner(a).name},
                         {"port", plan[a].name},
                         {"peer_device", plan.owner(b).name},
                         {"peer_port", plan[b].name}};
           })}};
}

Json comparison_json(const Comparison& comparison) {
  Json json{{"old", run_summary_json(comparison.old)}};
  for (const auto& name : all_names<Trend>()) json[name] = Json::array();
  for (const FindingChange& change : comparison.changes) {
    Json finding = finding_json(change.finding);
    finding["was"] = change.was ? Json(name_of(*change.was)) : Json();
    json[std::string(name_of(change.trend))].push_back(std::move(finding));
  }
  return json;
}

}  // namespace

std::string_view report_schema() { return embedded::report_schema(); }

std::string report_as_json(const RunReport& report) {
  const Inventory& plan = report.inventory;
  Json json = document(report.overall);
  json.update({{"run", report.runs.front().dir},
               {"cluster", plan.name},
               {"acceptance", report.verdict ? Json() : Json(name_of(report.acceptance))},
               {"reasons", report.reasons},
               {"written", to_string(report.written)},
               {"starctl_version", report.starctl_version},
               {"redacted", report.is_redacted},
               {"hashes", hashes_json(report.hashes)},
               {"fingerprint", fingerprint_of(report.hashes)},
               {"checksum", blank_checksum()},
               {"runs", list_of(report.runs, run_summary_json)}});
  if (report.verdict) json["verdict"] = verdict_json(*report.verdict);
  json["stages"] = list_of(stage_tallies(report), [](const StageTally& tally) {
    Json stage{{"name", tally.name}};
    for (const Status status : {Status::pass, Status::warn, Status::fail, Status::error, Status::skip})
      stage[std::string(name_of(status))] = tally.counts[status];
    return stage;
  });
  json["never_tested"] = list_of(report.gaps, [&](const Gap& gap) { return gap_json(plan, gap); });
  if (!report.verdict) json["terms"] = terms_json(report);
  json["not_tested"] = list_of(report.omissions, [](const Omission& each) {
    return Json{{"what", each.what}, {"why", each.why}};
  });
  json["exchanged"] = list_of(report.exchanges, [&](const Exchange& each) { return exchange_json(plan, each); });
  if (report.comparison) json["comparison"] = comparison_json(*report.comparison);
  std::string text = dump(json);
  text.resize(text.rfind("\n}"));
  append_list(text, "assets", report.assets, [&](const Asset& asset) {
    return Json{{"device", plan[asset.device].name},  {"rack", or_null(plan[asset.device].rack)},
                {"kind", name_of(asset.kind)},        {"component", or_null(asset.component)},
                {"model", or_null(asset.model)},      {"serial", or_null(asset.serial)},
                {"firmware", or_null(asset.firmware)}};
  });
  const auto dated_json = [&](const DatedFinding& finding) {
    Json dated = finding_json(finding);
    dated["run"] = index_of(finding.run);
    dated["age_seconds"] = report.age_of(finding.run).count();
    return dated;
  };
  append_list(text, "repaired", report.repaired, dated_json);
  append_list(text, "findings", report.findings, dated_json);
  text += "\n}\n";
  return text;
}

std::string verification_as_json(const Verification& verification) {
  const Json runs = list_of(verification.runs, [](const Verification::Run& run) {
    return Json{{"folder", run.dir},
                {"seal", name_of(run.seal.integrity)},
                {"problems", run.seal.problems},
                {"hashes", hashes_json(run.hashes)}};
  });
  const Json reports = list_of(verification.reports, [](const Verification::Document& file) {
    return Json{{"path", file.path},
                {"matches", file.matches()},
                {"match", name_of(file.match)},
                {"verdict", or_null(file.headline)},
                {"hashes", hashes_json(file.hashes)}};
  });
  return document_text(verification.overall(),
                       {{"hashes", hashes_json(verification.hashes)}, {"runs", runs}, {"reports", reports}});
}

}  // namespace starctl
