#include "checks/switch/part_results.h"

#include "evidence/device_facts.h"

namespace starctl::checks {
namespace {

void judge_switch_parts(DeviceId id, const SwitchParts& parts, std::string_view singular, std::string_view plural,
                        Findings& findings) {
  if (!parts && parts.error().kind == ErrorKind::unsupported) return findings.on(id).skip(parts.error().message);
  if (!findings.has(id, parts)) return;
  const std::size_t before = findings.count();
  for (const SwitchPart& part : *parts) {
    if (part.state == PartState::failed) findings.on(id, part.name).fail("OK", part.reported);
    if (part.state == PartState::absent)
      findings.on(id, part.name).fail("OK", "missing", fmt::format("Install or reseat the {}.", singular));
    if (part.state == PartState::unknown)
      findings.on(id, part.name)
          .error({part.reported.empty() ? "the switch does not report its state"
                                        : fmt::format("the switch reports its state as '{}'", part.reported)});
  }
  if (findings.count() == before) findings.on(id).pass(counted(parts->size(), singular, plural) + " OK");
}

}  // namespace

Judgement<LinksView> each_switch_part(SwitchParts SwitchHardware::*kind, std::string_view singular,
                                      std::string_view plural) {
  return [=](const LinksView& cluster, Findings& findings) {
    for (const DeviceId id : cluster.switches) {
      if (const auto& hardware = cluster.facts[id].switch_hardware)
        judge_switch_parts(id, (*hardware).*kind, singular, plural, findings);
    }
  };
}

}  // namespace starctl::checks
