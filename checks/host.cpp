#include "checks/host.h"

namespace starctl::checks {

void Host::fail_or_warn(std::string component, bool is_failure, std::string expected, std::string observed) const {
  if (is_failure) return on(std::move(component)).fail(std::move(expected), std::move(observed));
  on(std::move(component)).warn(std::move(expected), std::move(observed));
}

std::vector<Host> hosts_in(const Cluster& cluster, Findings& findings) {
  std::vector<Host> hosts;
  hosts.reserve(cluster.hosts.size());
  for (const DeviceId id : cluster.hosts)
    hosts.push_back({cluster, id, cluster.facts[id], cluster.profile_of(id), findings});
  return hosts;
}

Judgement<Cluster> each_host(std::function<void(const Host&)> judge) {
  return [judge = std::move(judge)](const Cluster& cluster, Findings& findings) {
    for (const Host& host : hosts_in(cluster, findings)) judge(host);
  };
}

bool matches_any(std::string_view text, const Patterns& patterns) {
  return std::ranges::any_of(patterns, [&](const auto& pattern) { return matches_wildcard(text, pattern); });
}

std::string listed(const std::vector<std::uint64_t>& numbers) {
  return numbers.empty() ? "none" : fmt::format("{}", fmt::join(numbers, ", "));
}

std::optional<std::vector<const KernelEvent*>> kernel_events(const Host& host, KernelEventKind kind) {
  const auto& log = host.facts.kernel_log;
  if (!host.has(log) || host.skip_if(log->lines == 0, "the kernel log is empty")) return std::nullopt;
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
