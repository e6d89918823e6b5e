#include "checks/host.h"

#include <algorithm>

namespace starctl::checks {

Host host_in(const Cluster& cluster, DeviceId id, Findings& findings) {
  return {cluster, id, cluster.facts[id], cluster.profile_of(id), findings};
}

Judgement<Cluster> each_host(std::function<void(const Host&)> judge) {
  return [judge = std::move(judge)](const Cluster& cluster, Findings& findings) {
    for (const DeviceId id : cluster.hosts) judge(host_in(cluster, id, findings));
  };
}

bool matches_any(std::string_view text, const Patterns& patterns) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const auto& pattern) { return matches_wildcard(text, pattern); });
}

std::string either_of(const Patterns& patterns) { return join(patterns, " or "); }
std::string on_or_off(bool on) { return on ? "on" : "off"; }

std::string listed(const std::vector<std::uint64_t>& numbers) {
  std::string text;
  for (const std::uint64_t number : numbers) text += fmt::format("{}{}", text.empty() ? "" : ", ", number);
  return text.empty() ? "none" : text;
}

std::optional<std::vector<const KernelEvent*>> kernel_events(const Host& host, KernelEventKind kind) {
  if (!host.has(host.facts.kernel_log)) return std::nullopt;
  if (host.facts.kernel_log->lines == 0) {
    host.on().skip("the kernel's log is empty");
    return std::nullopt;
  }
  std::vector<const KernelEvent*> events;
  for (const KernelEvent& event : host.facts.kernel_log->events) {
    if (event.kind == kind) events.push_back(&event);
  }
  return events;
}

std::string describe(const KernelEvent& event) {
  return event.count == 1 ? event.first_line
                          : fmt::format("{}, the first: {}", counted(event.count, "line"), event.first_line);
}

void warn_of_recent(const Host& host, KernelEventKind kind, const std::string& none) {
  auto events = kernel_events(host, kind);
  if (!events) return;
  const auto window = host.profile.system.event_age;
  const bool had_some = std::erase_if(*events, [&](const auto* event) { return event->is_older_than(window); }) > 0;
  for (const KernelEvent* event : *events) host.on(event->part).warn(none, describe(*event));
  if (events->empty())
    host.on().pass(had_some && window ? fmt::format("{} in the last {}", none, to_string(*window)) : none);
}

}  // namespace starctl::checks
