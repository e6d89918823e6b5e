#pragma once

#include <algorithm>  // with <map> and <set>, for all the checks that include this file

#include "checks/check.h"
#include "evidence/device_facts.h"

// Helpers for the checks that judge one host at a time.
namespace starctl::checks {

struct Host {
  const Cluster& cluster;
  DeviceId id;
  const DeviceFacts& facts;
  const Profile& profile;
  Findings& findings;

  [[nodiscard]] Findings::Subject on(std::string component = {}) const { return findings.on(id, std::move(component)); }

  bool is_pasted() const { return cluster.context.pasted; }  // the facts come from a file given to `inspect`
  bool has_planned_ports() const { return !cluster.inventory.ports_of(id).empty(); }

  // Returns whether the fact is known, and reports an error if it is not.
  template <class T>
  bool has(const Fact<T>& fact) const {
    return findings.has(id, fact);
  }

  // Reports a skip if `condition` is true, and returns `condition`.
  bool skip_if(bool condition, std::string_view why) const {
    if (condition) on().skip(std::string(why));
    return condition;
  }

  // Returns whether the profile sets this limit, and reports a skip if it does not.
  template <class T>
  bool has_limit(const T& limit) const {
    return !skip_if(limit == T{}, "the profile allows any value");
  }

  void fail_or_warn(std::string component, bool is_failure, std::string expected, std::string observed) const;
};

std::vector<Host> hosts_in(const Cluster& cluster, Findings& findings);
Judgement<Cluster> each_host(std::function<void(const Host&)> judge);

// A command's result for one interface, if it is known.
template <class T>
std::optional<T> answer_on(const Fact<PerInterface<T>>& answers, const std::string& interface) {
  const auto answer = answers.or_empty().find(interface);
  return answer != answers.or_empty().end() && answer->second ? std::optional(*answer->second) : std::nullopt;
}

inline bool has_rdma_adapter(const Host& host) {  // false after an error or a skip
  return host.has(host.facts.rdma) && !host.skip_if(host.facts.rdma->empty(), "no RDMA adapter");
}

bool matches_any(std::string_view text, const Patterns& patterns);
inline std::string either_of(const Patterns& patterns) { return join(patterns, " or "); }
inline std::string on_or_off(bool on) { return on ? "on" : "off"; }
inline bool exceeds(std::uint64_t count, Count limit) { return limit && count > *limit; }
inline std::string at_most(Count most, std::string_view noun) { return "at most " + counted(most.value_or(0), noun); }
std::string listed(const std::vector<std::uint64_t>& numbers);

// The kernel's events of one kind since boot. Returns nothing, after an error or a skip, if the log is unusable.
std::optional<std::vector<const KernelEvent*>> kernel_events(const Host& host, KernelEventKind kind);
std::string describe(const KernelEvent& event);

// Warns of each event of this kind within the profile's `event_age`. If there is none, passes with the text `none`.
void warn_of_recent(const Host& host, KernelEventKind kind, const std::string& none);

}  // namespace starctl::checks
