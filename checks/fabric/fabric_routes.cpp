#include "checks/fabric/swept_cables.h"
#include "core/host_set.h"

namespace starctl::checks {
namespace {

// Returns text such as "gpu[09-16]:rail0 and gpu11:rail1".
std::string fold_ports(const Inventory& inventory, const std::vector<PortId>& ports) {
  std::map<std::string, std::vector<std::string>> hosts_by_port;
  for (const PortId port : ports) hosts_by_port[inventory[port].name].push_back(inventory.owner(port).name);
  std::vector<std::string> folded;
  folded.reserve(hosts_by_port.size());
  for (const auto& [port, hosts] : hosts_by_port) folded.push_back(fmt::format("{}:{}", fold_host_set(hosts), port));
  return join(folded, " and ");
}

void judge_switch_routes(const SweepView& cluster, const SweepSummary& summary, DeviceId device, Findings& findings) {
  const auto is_untested = [&](PortId port) {
    return !cluster.fabric.cables[index_of(cable_of(port))].untested.empty();
  };
  if (std::ranges::all_of(cluster.inventory.ports_of(device), is_untested))
    return findings.on(device).skip("no probed cable leads to it");
  if (cluster.fabric.routes_checked.contains(device))
    return findings.on(device).pass("its routing table has a route to every port that was probed");
  findings.on(device).advise(summary.pairs == summary.possible_pairs, "a route to every host's port",
                             fmt::format("its routing table is inconclusive, and {} of {} of ports were probed",
                                         with_separators(summary.pairs), counted(summary.possible_pairs, "pair")));
}

void judge_fabric_routes(const SweepView& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  std::set<DeviceId> reported;
  for (const MissingRoute& missing : cluster.fabric.missing_routes) {
    reported.insert(missing.device);
    auto subject = findings.on(missing.device, missing.source ? inventory[*missing.source].name : "");
    const std::string observed = "it " + describe(inventory, missing);
    if (missing.dead_flows > 0) {
      std::move(subject).fail("a route to every host's port", observed, remedy_for(missing));
    } else {
      std::move(subject).warn("a route to every host's port", observed + ", and traffic takes other paths",
                              remedy_for(missing));
    }
  }
  const SweepSummary summary = cluster.facts.sweep.summary.value_or(SweepSummary{});
  const bool has_surveyed = summary.survey_flows > 0;
  for (const PortName& source : summary.unexplained) {
    const PortId port = *find_named_port(inventory, source);
    reported.insert(inventory.device_at(port));
    findings.on(inventory.device_at(port), inventory[port].name)
        .error({"some of its flows never arrive, and no known fault explains that",
                "Repair the faulty parts, and run again."});
  }
  const auto sent_from = [&](PortId port) { return cluster.fabric.towards(peer_of(port)).both().sent > 0; };
  for (const DeviceId host : cluster.hosts) {
    const bool has_sent = std::ranges::any_of(inventory.ports_of(host), sent_from);
    if (reported.contains(host)) continue;
    if (has_surveyed && has_sent) findings.on(host).pass("it has a route to every port that it probed");
    if (!has_surveyed || !has_sent) findings.on(host).skip("its routes were not probed; see fabric.coverage");
  }
  for (const DeviceId device : cluster.switches) {
    if (has_surveyed && !reported.contains(device)) judge_switch_routes(cluster, summary, device, findings);
  }
}

}  // namespace

std::string describe(const Inventory& inventory, const MissingRoute& missing) {
  const std::string ports = fold_ports(inventory, missing.destinations);
  if (missing.is_unannounced) return fmt::format("announces no route to {}", ports);
  return fmt::format("has no route{} to {}", missing.source ? " from " + inventory[*missing.source].name : "", ports);
}

std::string_view remedy_for(const MissingRoute& missing) {
  if (missing.source)
    return "Check `ip rule` and `ip route show table all` on the host; `starctl configure plan` shows what is planned.";
  if (missing.is_unannounced) return "Check its BGP sessions, and that it announces its hosts' networks.";
  return "Look there for a static or blackhole route, a route filter, or a BGP session that is down.";
}

Check fabric_routes() {
  return {{.id = "fabric.routes",
           .summary = "every host and switch has a route to every host port",
           .reads = "The routing tables of switches and hosts, and short probe flows between all pairs of ports.",
           .why = "One pair of hosts that cannot reach each other stalls a job, even if every cable is healthy.",
           .remedy = "Add the missing route, or remove the filter that blocks it.",
           .depends_on_flows = true},
          judge_fabric_routes};
}

}  // namespace starctl::checks
