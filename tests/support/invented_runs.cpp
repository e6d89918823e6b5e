#include "tests/support/invented_runs.h"

#include <cmath>
#include <random>

#include "checks/catalogue.h"
#include "core/text.h"
#include "playbooks/playbook.h"
#include "playbooks/report/terms_file.h"
#include "playbooks/stages/soak/stage.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

const CheckSpec* spec_of(const std::string& id) {
  const Check* check = find_check(id);
  return check != nullptr ? &check->spec : &kSiteCheckSpec;
}

Finding finding_on_port(const Inventory& inventory, const std::string& check, Status status, PortId port) {
  return {.check = check,
          .status = status,
          .device = inventory.owner(port).name,
          .component = inventory[port].name,
          .peer_device = inventory.owner(peer_of(port)).name,
          .peer_port = inventory[peer_of(port)].name,
          .spec = spec_of(check)};
}

void invent_host_figures(std::size_t place, InventedRun& run) {
  const Inventory& plan = run.inventory;
  const auto& hosts = run.scope.hosts();
  const DeviceId host = hosts[place];
  run.assets.push_back(
      {host, AssetKind::host, "", "Invented HGX", fmt::format("SRV{}", 7'000'000 + place), "BIOS 2.1"});
  for (std::size_t gpu = 0; gpu < 8; ++gpu)
    run.assets.push_back({host, AssetKind::gpu, fmt::format("0000:{}:00.0", 18 + gpu), "H100",
                          fmt::to_string(1'650'000'000'000 + place * 8 + gpu), "96.00.CF.00.01"});
  const auto ports = plan.ports_of(host);
  for (std::size_t rail = 0; rail < ports.size(); ++rail) {
    const std::size_t number = index_of(ports[rail]);
    run.assets.push_back({host, AssetKind::nic, fmt::format("mlx5_{}", rail), "MT4129",
                          fmt::format("a088:c203:{}", 10'000'000 + number), "28.43.2026"});
    run.assets.push_back({host, AssetKind::module, plan[ports[rail]].name, "Invented 400G",
                          fmt::format("MOD{}", 1'000'000'000 + number)});
    for (const std::size_t distance : {std::size_t{1}, hosts.size() / 2}) {
      const std::size_t other = (place + distance) % hosts.size();
      const PortId to = plan.ports_of(hosts[other])[rail];
      const std::uint64_t messages = rail == 1 && (place == 2 || other == 2) ? 170'000 : 370'000;
      const TransferReport sent{.messages = messages, .elapsed = Millis(1000)};
      Measurements& all = run.result.measurements;
      all.transfers.push_back(
          {ports[rail], to, {}, {.spec = {.bytes = 65536}, .starter = sent, .target = TransferReport{}}});
      all.delays.push_back(
          {name_port(plan, ports[rail]), name_port(plan, to), {.together = Nanos(20'000'000'000 / messages)}});
    }
  }
}

}  // namespace

InventedRun::InventedRun(Inventory plan, const std::string& hosts)
    : inventory(std::move(plan)),
      scope(must(Scope::of(inventory, {hosts}))),
      result{inventory.name},
      summary{.dir = "runs/invented",
              .command = "validate",
              .playbook = "acceptance",
              .starctl_version = "0.1.0",
              .started = std::chrono::sys_days(std::chrono::year(2026) / 6 / 1),
              .selection = {hosts},
              .integrity = Integrity::intact} {
  summary.is_validation = true;
  result.stages = {{"hosts", StageEnd::finished, {"gpu.xid", "host.profile"}, scope.hosts()},
                   {"reachability", StageEnd::finished, {"host.reachable", "switch.reachable"}, scope.hosts()},
                   {"links", StageEnd::finished, {"link.state", "link.errors"}, scope.hosts(), true},
                   {"fabric",
                    StageEnd::finished,
                    {"fabric.coverage", "fabric.loss", "fabric.delay", "fabric.path"},
                    scope.hosts(),
                    true}};
  for (const StageTerms& stage : built_in_terms(inventory).stages) {
    for (const auto& [id, check] : stage.checks) effort.of_check[id] = check.least;
  }
  auto& ports = effort.exchanged_traffic.emplace_back();
  for (const DeviceId host : scope.hosts()) std::ranges::copy(inventory.ports_of(host), std::back_inserter(ports));
  for (const DeviceId host : scope.hosts()) inventory.set_profile(host, "site");
  for (const DeviceId id : scope.devices()) {
    const bool is_host = inventory[id].is_host();
    for (const char* check : {"link.state", "link.errors", is_host ? "gpu.xid" : "", is_host ? "fabric.delay" : ""}) {
      if (*check != '\0')
        result.findings.push_back({.check = check,
                                   .status = Status::pass,
                                   .device = inventory[id].name,
                                   .observed = "as it should be",
                                   .spec = spec_of(check)});
    }
  }
  for (std::size_t i = 0; i < inventory.cables().size(); ++i) {
    for (const char* check : {"fabric.coverage", "fabric.loss"}) {
      if (scope.has(id_at<CableId>(i)))
        result.findings.push_back(finding_on_port(inventory, check, Status::pass, ends_of(id_at<CableId>(i))[0]));
    }
  }
}

InventedRun& InventedRun::finds(const std::string& check, Status status, const std::string& where,
                                const std::string& observed) {
  Finding found = contains(where, ":")
                      ? finding_on_port(inventory, check, status, must(find_target_port(inventory, where)))
                      : Finding{check, status, where};
  found.observed = observed;
  std::erase_if(result.findings, [&](const Finding& each) {
    return each.check == check && ((each.device == found.device && each.component == found.component) ||
                                   (each.peer_device == found.device && each.peer_port == found.component));
  });
  found.spec = spec_of(check);
  result.findings.push_back(found);
  return *this;
}

InventedRun& InventedRun::runs(const std::string& stage) {
  const Playbook playbook =
      must(parse_playbook("invented", fmt::format("version: 1\nstages: [{{run: login}}, {}]", stage)));
  const Stage& added = playbook.stages.back();
  StageResult record{added.name, StageEnd::finished, {}, scope.hosts(), added.traits().tests_uplinks};
  for (const Check* check : added.checks) {
    const std::string& id = record.checks.emplace_back(check->spec.id);
    effort.of_check[id] = added.type->strength(added.settings, id, inventory);
    std::erase_if(result.findings, [&](const Finding& each) { return each.check == id; });
    for (const DeviceId device : record.tests_uplinks ? scope.devices() : scope.hosts())
      result.findings.push_back(
          {.check = id, .status = Status::pass, .device = inventory[device].name, .spec = spec_of(id)});
  }
  std::erase_if(result.stages,
                [&](const StageResult& each) { return std::ranges::count(record.checks, each.checks.front()) > 0; });
  result.stages.push_back(std::move(record));
  for (const DeviceId host : scope.hosts()) {
    if (const auto* soak = added.as<SoakStage>()) effort.soaks[host] = soak->time;
  }
  return *this;
}

JudgedRun InventedRun::judged() const {
  JudgedRun run{summary, inventory, scope, result, assets, effort};
  run.summary.overall = overall_of(result.findings);
  return run;
}

RunReport merged(const std::deque<InventedRun>& runs, const InventedRun* compared_with) {
  return merged_under(runs.front().result.verdict ? "" : kInventedTerms, runs, compared_with);
}

RunReport merged_under(const std::string& terms, const std::deque<InventedRun>& runs,
                       const InventedRun* compared_with) {
  const Inventory& plan = runs.front().inventory;
  RunMerger merger(plan, terms.empty() ? built_in_terms(plan) : must(parse_terms("terms.yaml", terms, plan)),
                   runs.front().summary.started + std::chrono::hours(5));
  for (const InventedRun& run : runs) merger.add(run.judged(), &run != &runs.back() || compared_with != nullptr);
  if (compared_with != nullptr) merger.compare_with(compared_with->judged());
  RunReport report = std::move(merger).finish([](std::vector<Finding>& /*findings*/) {});
  report.hashes = {{std::string(64, 'a'), std::string(64, 'b'), std::string(64, 'c')},
                   std::string(64, 'd'),
                   std::string(64, 'e'),
                   std::string(64, 'f')};
  return report;
}

InventedRun eventful_run(Inventory plan) {
  InventedRun run(std::move(plan));
  const Inventory& inventory = run.inventory;
  const auto& hosts = run.scope.hosts();
  for (std::size_t place = 0; place < hosts.size(); ++place) invent_host_figures(place, run);
  std::mt19937 random(1);
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const double exponent = i == 5 ? -4.5 : std::uniform_real_distribution(-12.0, -7.0)(random);
    run.result.links.bit_errors.push_back({id_at<PortId>(i), BerBasis::before_fec, {std::pow(10, exponent)}, {1e-6}});
  }
  const auto rails = inventory.ports_of(hosts.front());
  for (std::uint64_t bytes = 4096; bytes <= 1U << 30U; bytes *= 8) {
    const double rate = 23e9 * static_cast<double>(rails.size() * bytes) / static_cast<double>(bytes + 4'000'000);
    run.result.measurements.collectives.push_back({.carrier = DataTransport::verbs,
                                                   .hosts = std::vector<std::string>(hosts.size()),
                                                   .figures = {.spec = {.bytes = bytes}, .bus_bytes_per_second = rate},
                                                   .first_rails = {rails.begin(), rails.end()}});
  }
  const auto last_cable = id_at<CableId>(inventory.cables().size() - 1);
  run.finds("fabric.loss", Status::fail, inventory.target_of(ends_of(last_cable)[0]), "1.1% of packets lost");
  run.finds("link.errors", Status::fail, inventory.target_of(inventory.ports_of(hosts[2])[1]), "412 errors in 5s");
  run.finds("gpu.xid", Status::fail, inventory[hosts[5]].name, "Xid 79: the GPU has fallen off the bus");
  run.finds("gpu.xid", Status::error, inventory[hosts.back()].name, "dmesg needs root");
  return run;
}

}  // namespace starctl
