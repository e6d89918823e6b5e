#include "reports/merge/redaction.h"

#include "core/text.h"
#include "evidence/redacted.h"
#include "reports/merge/aliases.h"
#include "reports/merge/safe_text.h"

namespace starctl {
namespace {

constexpr std::size_t kShortestHiddenWord = 3;  // otherwise a rack named "1" would hide every number 1

class Redactor {
 public:
  Redactor(const PrivateWords& words, const RunReport& report) {
    for (const Device& device : report.inventory.devices())
      aliases_.hide(std::string(name_of(device.role)), device.name);
    for (const auto& host : words.hosts) hide_unplanned_host(host, report.inventory);
    const auto hide_named = [&](const Finding& finding) {
      if (!finding.check.starts_with("run.")) hide_unplanned_host(finding.device, report.inventory);
    };
    for (const Finding& finding : report.findings) hide_named(finding);
    for (std::size_t i = 0; report.comparison && i < report.comparison->changes.size(); ++i)
      hide_named(report.comparison->changes[i].finding);
    for (const Culprit& culprit : report.verdict.value_or(Verdict{}).culprits)
      hide_unplanned_host(culprit.device, report.inventory);
    aliases_.hide("cluster", report.inventory.name);
    for (const Device& device : report.inventory.devices()) hide_if_long("rack", device.rack);
    for (const Cable& cable : report.inventory.cables()) hide_if_long("label", cable.label);
    for (const Asset& asset : report.assets) hide_if_long("serial", asset.serial);
    for (const Exchange& exchange : report.exchanges) hide_if_long("serial", exchange.old_serial);
    for (const OrderedEquipment& order : report.terms.equipment) {
      for (const auto& serial : order.serials) hide_if_long("serial", serial);
    }
    for (const Finding& finding : report.repaired) hide_named(finding);
    for (const auto& word : words.others) hide_if_long("name", word);
    allow_what_a_vendor_needs(report);
  }

  void operator()(std::string& text) {
    const auto [known, is_new] = done_.try_emplace(text);
    if (is_new) known->second = safe_.of(aliases_.in(text));
    text = known->second;
  }

  void operator()(Finding& finding) {
    for (auto* name : {&finding.device, &finding.component, &finding.peer_device, &finding.peer_port}) rename(*name);
    each(finding.expected, finding.observed, finding.remedy, finding.suspects);
    if (finding.waived) finding.waived = Waived{finding.waived->was, "(redacted)", finding.waived->expires};
  }

  void operator()(Culprit& culprit) {
    for (auto* name : {&culprit.device, &culprit.port, &culprit.peer_device, &culprit.peer_port, &culprit.component})
      rename(*name);
    each(culprit.evidence, culprit.alternatives);
  }

  // The command is dropped, because it contains the operator's own flags.
  void operator()(Action& action) {
    each(action.target, action.advice);
    action.command.clear();
  }

  void operator()(Verdict& verdict) {
    each(verdict.summary, verdict.culprits, verdict.ruled_out, verdict.unmeasured, verdict.actions, verdict.beside,
         verdict.job, verdict.set_aside, verdict.unexplained);
  }

  void operator()(RunSummary& run) {
    run.dir = aliases_.of("run", run.dir);
    each(run.selection.hosts, run.selection.plane);
    run.playbook.clear();
    if (!run.selection.racks.empty()) run.selection.racks = "(redacted)";
    for (Limit& limit : run.limits) each(limit.name, limit.value);
    run.all_limits.clear();
  }

  void operator()(Asset& asset) { asset.serial = aliases_.of("serial", asset.serial); }
  void operator()(Exchange& exchange) {
    rename(exchange.component);
    for (auto* serial : {&exchange.old_serial, &exchange.new_serial}) *serial = aliases_.of("serial", *serial);
  }
  void operator()(TermResult& term) { each(term.required, term.measured, term.remedy); }
  void operator()(Omission& omission) { each(omission.what, omission.why); }
  void operator()(FindingChange& change) { each(change.finding); }

  template <class T>
  void operator()(std::vector<T>& items) {
    for (T& item : items) (*this)(item);
  }

  void each(auto&... parts) { ((*this)(parts), ...); }

  // Returns a redacted copy of the inventory, with the same ids.
  Inventory redacted_inventory(const Inventory& real) {
    Inventory plan;
    plan.name = aliases_.of("cluster", real.name);
    for (const Device& device : real.devices())
      plan.add_device({.name = aliases_.of(std::string(name_of(device.role)), device.name),
                       .role = device.role,
                       .os = device.os,
                       .state = device.state,
                       .rack = aliases_.of("rack", device.rack)});
    for (const Plane& plane : real.planes()) plan.add_plane({aliases_.in(plane.name), plane.transport, plane.speed});
    for (Cable cable : real.cables()) {
      for (Port& end : cable.ends) end = {end.device, aliases_.in(end.name)};
      cable.label = aliases_.of("label", cable.label);
      cable.rack = aliases_.of("rack", cable.rack);
      plan.add_cable(std::move(cable));
    }
    return plan;
  }

 private:
  void allow_what_a_vendor_needs(const RunReport& report) {
    std::set<std::string_view> names;
    for (const Cable& cable : report.inventory.cables()) names.insert({cable.ends[0].name, cable.ends[1].name});
    for (const Asset& asset : report.assets) names.insert({asset.component, asset.model, asset.firmware});
    for (const ReportedStage& stage : report.stages) {
      names.insert(stage.name);
      for (const std::string_view check : stage.checks) names.insert({check, check.substr(0, check.find('.'))});
    }
    for (const auto name : names) safe_.allow(name);
  }

  // An unsafe name gets an alias instead of "[redacted]", so that different parts stay distinguishable.
  void rename(std::string& name) {
    const std::string real = name;
    (*this)(name);
    if (contains(name, kRedacted)) name = aliases_.of("name", real);
  }

  void hide_unplanned_host(const std::string& name, const Inventory& plan) {
    if (!plan.find_device(name)) aliases_.hide("host", name);
  }

  void hide_if_long(const std::string& kind, const std::string& word) {
    if (word.size() >= kShortestHiddenWord) aliases_.hide(kind, word);
  }

  Aliases aliases_;
  SafeText safe_;
  std::unordered_map<std::string, std::string> done_;
};

}  // namespace

void PrivateWords::add(const Inventory& inventory) {
  for (const auto& plane : inventory.plane_names()) {
    if (plane != "compute" && plane != "storage" && plane != "management") others.insert(plane);
  }
  for (const Device& device : inventory.devices()) {
    hosts.insert(device.name);
    others.insert({device.address, device.bmc, device.guid, device.bmc_user, device.user == "root" ? "" : device.user});
    others.insert(device.nvlink_domain);
  }
  for (const Device& tray : inventory.switch_trays) {
    hosts.insert(tray.name);
    others.insert({tray.bmc, tray.bmc_user});
  }
}

void redact_report(const PrivateWords& words, RunReport& report) {
  Redactor redact(words, report);
  redact.each(report.runs, report.reasons, report.findings, report.assets, report.repaired, report.exchanges,
              report.term_results, report.omissions);
  report.terms.contract = {};
  if (report.verdict) redact(*report.verdict);
  if (report.comparison) redact.each(report.comparison->old, report.comparison->changes);
  report.inventory = redact.redacted_inventory(report.inventory);
  report.is_redacted = true;
}

}  // namespace starctl
