#include "inventory/operations.h"

#include "core/formats/yaml_section.h"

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

std::string write_operations(const Operations& operations) {
  std::string text;
  if (const auto& scheduler = operations.scheduler) {
    text = fmt::format("scheduler:\n  type: {}\n", name_of(scheduler->kind));
    for (const auto& [key, value] :
         {std::pair("host", scheduler->host), {"kubeconfig", scheduler->kubeconfig}, {"context", scheduler->context}}) {
      if (!value.empty()) text += fmt::format("  {}: {}\n", key, yaml_scalar(value));
    }
  }
  const GuardLimits& guards = operations.guards;
  if (guards == GuardLimits{}) return text;
  const auto percent = [](Ratio share) { return decimal(share.value * 100, 6) + "%"; };
  return fmt::format(
      "{}guards:\n  max_uplinks: {}\n  max_hosts: {}\n  actions_per_hour: {}\n  min_confidence: {}\n  max_run_age: "
      "{}ms\n  max_faults: {}\n",
      text, percent(guards.max_uplinks), percent(guards.max_hosts), guards.actions_per_hour,
      percent(guards.min_confidence), guards.max_run_age.count(), guards.max_faults);
}

}  // namespace starctl
