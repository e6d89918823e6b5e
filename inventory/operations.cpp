#include "inventory/operations.h"

#include "core/formats/yaml_section.h"
#include "core/formats/yaml_writer.h"

namespace starctl {
namespace {

std::optional<SchedulerSetup> scheduler_in(const YamlSection& top) {
  const YamlNode* node = top.find("scheduler");
  if (node == nullptr) return std::nullopt;
  if (node->kind != YamlNode::Kind::map)
    return SchedulerSetup{top.choice<SchedulerKind>("scheduler").value_or(SchedulerKind::slurm)};
  const YamlSection entry = top.section(*node, "the scheduler", {"type", "host", "kubeconfig", "context"});
  entry.require("type");
  const SchedulerSetup setup{entry.choice<SchedulerKind>("type").value_or(SchedulerKind::slurm),
                             entry.text("host").value_or(""), entry.text("kubeconfig").value_or(""),
                             entry.text("context").value_or("")};
  if (setup.kind == SchedulerKind::kubernetes && !setup.host.empty()) entry.complain("host", "'host' is for Slurm");
  if (setup.kind == SchedulerKind::slurm && !(setup.kubeconfig + setup.context).empty())
    entry.complain("type", "'kubeconfig' and 'context' are for Kubernetes");
  return setup;
}

GuardLimits guards_in(const YamlSection& top) {
  const GuardLimits usual;
  const YamlNode* node = top.find("guards");
  if (node == nullptr) return usual;
  const YamlSection entry =
      top.section(*node, "the guards",
                  {"max_uplinks", "max_hosts", "actions_per_hour", "min_confidence", "max_run_age", "max_faults"});
  entry.refuse_blanks();
  return {entry.parsed("max_uplinks", parse_percentage).value_or(usual.max_uplinks),
          entry.parsed("max_hosts", parse_percentage).value_or(usual.max_hosts),
          entry.number<std::uint32_t>("actions_per_hour", 0, 100'000).value_or(usual.actions_per_hour),
          entry.parsed("min_confidence", parse_percentage).value_or(usual.min_confidence),
          entry.parsed("max_run_age", parse_duration).value_or(usual.max_run_age),
          entry.number<std::uint32_t>("max_faults", 0, 100'000).value_or(usual.max_faults)};
}

}  // namespace

Operations read_operations(const YamlSection& top) { return {scheduler_in(top), guards_in(top)}; }

void emit_operations(YAML::Emitter& out, const Operations& operations) {
  if (const auto& scheduler = operations.scheduler) {
    out << "scheduler" << YAML::BeginMap;
    emit_entry(out, "type", name_of(scheduler->kind));
    if (!scheduler->host.empty()) emit_entry(out, "host", scheduler->host);
    if (!scheduler->kubeconfig.empty()) emit_entry(out, "kubeconfig", scheduler->kubeconfig);
    if (!scheduler->context.empty()) emit_entry(out, "context", scheduler->context);
    out << YAML::EndMap;
  }
  const GuardLimits& guards = operations.guards;
  if (guards == GuardLimits{}) return;
  const auto percent = [](Ratio share) { return decimal(share.value * 100, 6) + "%"; };
  out << "guards" << YAML::BeginMap;
  out << "max_uplinks" << percent(guards.max_uplinks) << "max_hosts" << percent(guards.max_hosts);
  out << "actions_per_hour" << guards.actions_per_hour << "min_confidence" << percent(guards.min_confidence);
  out << "max_run_age" << fmt::format("{}ms", guards.max_run_age.count()) << "max_faults" << guards.max_faults;
  out << YAML::EndMap;
}

}  // namespace starctl
