#pragma once

#include "checks/check.h"

// What the judges of one host at a time share.
namespace starctl::checks {

struct Host {
  const Cluster& cluster;
  DeviceId id;
  const DeviceFacts& facts;
  const Profile& profile;
  Findings& findings;

  [[nodiscard]] Findings::Subject on(std::string component = {}) const { return findings.on(id, std::move(component)); }

  // Reports an error where the fact is missing.
  template <class T>
  bool has(const Fact<T>& fact) const {
    return findings.has(id, fact);
  }

  // Reports a skip where the profile leaves the matter open.
  template <class T>
  bool pins(const T& limit) const {
    if (limit == T{}) on().skip("the profile allows any");
    return limit != T{};
  }
};

Host host_in(const Cluster& cluster, DeviceId id, Findings& findings);
Judgement<Cluster> each_host(std::function<void(const Host&)> judge);

// What a command said of one interface; empty where that is not known.
template <class T>
std::optional<T> answer_on(const Fact<PerInterface<T>>& answers, const std::string& interface) {
  const auto answer = answers.or_empty().find(interface);
  return answer != answers.or_empty().end() && answer->second ? std::optional(*answer->second) : std::nullopt;
}

bool matches_any(std::string_view text, const Patterns& patterns);
std::string either_of(const Patterns& patterns);
std::string on_or_off(bool on);
std::string listed(const std::vector<std::uint64_t>& numbers);

// The kernel's events of one kind since boot. Empty, after an error or a skip, where its log says nothing at all.
std::optional<std::vector<const KernelEvent*>> kernel_events(const Host& host, KernelEventKind kind);
std::string describe(const KernelEvent& event);

// Warns of events of a kind within the profile's `event_age`, and passes a host that has none.
void warn_of_recent(const Host& host, KernelEventKind kind, const std::string& none);

}  // namespace starctl::checks
