#include "isolate/guards.h"

#include <algorithm>
#include <memory>

#include "core/escape.h"
#include "core/text.h"
#include "devices/host/gpu_capture.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/shell_steps.h"
#include "devices/parsing/value_text.h"
#include "evidence/device_facts.h"

namespace starctl {
namespace {

constexpr std::string_view kAccessSteps = R"sh(set -- $SSH_CONNECTION
step client echo "$1"
step route ip -o route get "$1"
step address ip -o address show to "$3"
step links ip -o link
step mounts sh -c 'for server in $(grep -oE "[0-9]+(\.[0-9]+){3}" /proc/mounts | sort -u); do ip -o route get "$server"; done; true'

)sh";

// A job step's daemon is named "slurmstepd: [JOB.STEP]". The one that Slurm always keeps running has no brackets.
// The allocation that starctl itself runs in does not count as a job.
std::vector<CaptureItem> job_items() {
  auto items = gpu_process_items();
  items.push_back(
      {"slurm",
       Source::command,
       {"sh", "-c",
        R"(grep -ashoE "^slurmstepd: \[[0-9]+" /proc/[0-9]*/cmdline | grep -v "\[$STARCTL_OWN_JOB$"; test -r /proc/1/cmdline)"}});
  return items;
}

// Returns the same items as steps for a shell.
std::string job_steps() {
  std::string steps;
  for (const CaptureItem& item : job_items()) {
    std::string command;
    for (const auto& argument : item.arguments) command += " " + shell_quote(argument);
    // The globs are starctl's own, and the shell must expand them.
    const std::string applies =
        item.only_if.empty() ? "true" : fmt::format("[ -n \"$(ls -d {} 2>/dev/null)\" ]", join(item.only_if, " "));
    steps += fmt::format("if {0}; then step {1}{2}; else step {1} true; fi\n", applies, item.name, command);
  }
  return steps;
}

Error jobs_unknown(const Error& why) {
  return {"could not determine whether it runs a job: " + why.message, "",
          why.kind == ErrorKind::unreachable ? why.kind : Error{}.kind};
}

std::optional<Error> find_job(const std::vector<Captured>& items) {
  const std::string remedy = "Drain the host and let its job end.";
  const auto slurm = output_of(items, "slurm");
  if (slurm && !trim(*slurm).empty())
    return Error{fmt::format("Slurm job {} is running", text_after(last_line(*slurm), "[")), remedy,
                 ErrorKind::job_running};
  const auto gpus = find_gpu_process(items);
  if (gpus && gpus->kind == ErrorKind::job_running) return Error{gpus->message, remedy, ErrorKind::job_running};
  if (!slurm) return jobs_unknown(slurm.error());
  return gpus ? std::optional(jobs_unknown(*gpus)) : std::nullopt;
}

// Returns the interfaces that the login uses, and the ports below them: bond and bridge members, and a VLAN's parent.
std::optional<std::set<std::string>> login_path_interfaces(const std::vector<Captured>& items) {
  const auto route = output_of(items, "route");
  const auto address = output_of(items, "address");
  const auto links = output_of(items, "links");
  if (!route || !address || !links) return std::nullopt;
  std::set<std::string> names = {std::string(text_between(*route, " dev ", " "))};
  // A login may hang if its home directory is unreachable. The command that restores the port would then hang too.
  const auto mounts = output_of(items, "mounts");
  for (const auto line : split_lines(mounts ? *mounts : "")) names.emplace(text_between(line, " dev ", " "));
  for (const auto line : split_lines(*address)) {
    if (const auto words = split_words(line); words.size() > 1) names.emplace(words[1]);
  }
  for (std::size_t before = 0; before != names.size();) {
    before = names.size();
    for (const auto line : split_lines(*links)) {
      const auto whole = text_between(line, ": ", ":");
      const std::string name(whole.substr(0, whole.find('@')));
      if (contains(line, " master ") && names.contains(std::string(text_between(line, " master ", " "))))
        names.insert(name);
      if (names.contains(name) && contains(whole, "@")) names.emplace(text_after(whole, "@"));
    }
  }
  return names;
}

// An inter-switch link that is up but has no BGP session cannot take over traffic from the others.
bool has_unrouted_uplink(const Inventory& inventory, const DeviceFacts& facts, const FabricView& view,
                         DeviceId device) {
  const PortTable* table = port_table_of(facts);
  if (table == nullptr) return false;
  const auto& sessions = table->bgp.or_empty();
  const auto ports = inventory.ports_of(device);
  return std::ranges::count_if(sessions, [](const BgpSession& each) { return each.is_down(); }) >
         std::ranges::count_if(
             ports, [&](PortId port) { return inventory.is_uplink(cable_of(port)) && !view.is_up(cable_of(port)); });
}

bool carries_login(const DeviceFacts& facts, const std::set<std::string>& names, const LinkPort& port) {
  // IP over InfiniBand has its own name for the adapter.
  const auto shares_the_card = [&](const Interface& each) {
    return !port.pci_address.empty() && each.pci_address == port.pci_address && names.contains(each.name);
  };
  return names.contains(port.name) || std::ranges::any_of(facts.interfaces.or_empty(), shares_the_card);
}

}  // namespace

std::optional<Occupancy> read_occupancy(Fleet& fleet, const Inventory& inventory,
                                        const std::vector<DeviceId>& devices) {
  const auto occupancy = std::make_shared<Occupancy>();
  for (const DeviceId id : devices) {
    const bool is_host = inventory[id].is_host();
    if (!inventory[id].has_login() || !inventory[id].has_shell()) continue;
    fleet.pool().run(target_for(inventory[id]),
                     {"sh", steps_script(fmt::format("{}{}", kAccessSteps, is_host ? job_steps() : ""))},
                     [occupancy, id, is_host](const CommandResult& result) {
                       const auto items = steps_in(result.out);
                       if (const auto names = login_path_interfaces(items)) occupancy->access[id] = *names;
                       const auto address = output_of(items, "address");
                       if (const auto words = split_words(address ? *address : ""); words.size() > 1)
                         occupancy->login_interfaces[id].emplace(words[1]);
                       const auto client = output_of(items, "client");
                       if (const auto own = client ? parse_ipv4(trim(*client)) : std::nullopt)
                         occupancy->controller.insert(*own);
                       const auto job = result.failure ? jobs_unknown(*result.failure) : find_job(items);
                       if (is_host && job) occupancy->busy[id] = *job;
                     });
  }
  return fleet.wait("looking for jobs") ? std::optional(*occupancy) : std::nullopt;
}

std::optional<std::string> why_needed_for_access(const Inventory& inventory, const ClusterFacts& facts,
                                                 const FabricView& view, const Occupancy& occupancy, CableId cable) {
  for (const PortId end : ends_of(cable)) {
    const DeviceId id = inventory[end].device;
    const LinkPort* port = view.at(end);
    if (port == nullptr) continue;
    if (const InBand* in_band = view.in_band_at(end); in_band != nullptr && !in_band->node->is_switch) {
      if (in_band->port->manager) return "it is the subnet manager's link";
      const ScannedSubnet& scan = *in_band->scan;
      if (scan.from == id && (scan.adapter == port->name || scan.adapter == "-"))
        return "starctl reaches the subnet through it";
    }
    if (!inventory[id].has_login()) continue;

    if (inventory[id].has_shell() && !occupancy.access.contains(id))
      return fmt::format("it is not known which port carries the login to {}", inventory[id].name);
    const auto is_controller = [&](const InterfaceAddress& address) {
      return occupancy.controller.contains(address.ip.as_ipv4().value_or(Ipv4{}));
    };
    if ((inventory[id].has_shell() && carries_login(facts[id], occupancy.access.at(id), *port)) ||
        std::ranges::any_of(port->addresses, is_controller))
      return "it carries starctl's own login, or a mounted file system";
  }
  return std::nullopt;
}

std::optional<std::string> reason_to_keep_up(const Inventory& inventory, const ClusterFacts& facts,
                                             const FabricView& view, const Occupancy& occupancy, CableId cable) {
  for (const PortId end : ends_of(cable)) {
    const DeviceId id = inventory[end].device;
    if (inventory.is_uplink(cable) && has_unrouted_uplink(inventory, facts[id], view, id))
      return fmt::format("{} has a BGP session down, so its other inter-switch links may not take over",
                         inventory[id].name);
  }
  return why_needed_for_access(inventory, facts, view, occupancy, cable);
}

std::optional<std::map<DeviceId, Error>> find_jobs(Fleet& fleet, const std::vector<DeviceId>& hosts) {
  const auto jobs = std::make_shared<std::map<DeviceId, Error>>();
  for (const DeviceId host : hosts) {
    fleet.read_host(host, job_items(), [jobs, host](const Capture& capture) {
      if (const auto job = find_job(capture.items)) (*jobs)[host] = *job;
    });
  }
  return fleet.wait("looking for jobs") ? std::optional(*jobs) : std::nullopt;
}

}  // namespace starctl
