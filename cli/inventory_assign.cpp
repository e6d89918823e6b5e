#include <filesystem>

#include "cli/commands.h"
#include "cli/new_inventory.h"
#include "cli/run_flags.h"
#include "playbooks/inventory/assign_plan.h"
#include "playbooks/inventory/new_plan.h"
#include "playbooks/run_plan.h"
#include "reports/json.h"
#include "reports/text.h"

namespace starctl {
namespace {

struct AssignFlags {
  std::string inventory;
  std::string plane;
  std::string addresses;
  std::string loopbacks;
  std::string asns;
  std::string keep;
  bool ipv6 = false;
  bool unnumbered = false;
  DestinationFlags destination;
  OutputFlags output;
};

template <class Pool>
Outcome read_pool(const char* flag, const std::string& text, Result<Pool> (*parse)(std::string_view),
                  std::optional<Pool>& pool) {
  if (text.empty()) return Done{};
  const auto parsed = parse(text);
  if (!parsed) return Error{fmt::format("{}: {}", flag, parsed.error().message)};
  pool = *parsed;
  return Done{};
}

Result<AssignChoices> assign_choices(const AssignFlags& flags, const Inventory& plan) {
  AssignChoices choices{.ipv6 = flags.ipv6, .unnumbered = flags.unnumbered};
  const auto scope = Scope::of(plan, {.plane = flags.plane});
  Outcome step =
      scope ? read_pool("--addresses", flags.addresses, parse_address_pool, choices.addresses) : scope.error();
  if (step) step = read_pool("--loopbacks", flags.loopbacks, parse_loopback_pool, choices.loopbacks);
  if (step) step = read_pool("--asns", flags.asns, parse_asn_pool, choices.asns);
  if (!step) return step.error();
  if (!flags.plane.empty()) choices.plane = plan.find_plane(flags.plane);
  return choices;
}

Result<Exit> assign(const AssignFlags& flags) {
  const auto plan = required_inventory(flags.inventory);
  const auto choices = plan ? assign_choices(flags, *plan) : plan.error();
  if (!choices) return choices.error();
  const auto earlier = flags.keep.empty() ? Inventory() : load_inventory_file(flags.keep);
  if (!earlier) return Error{"--keep: " + earlier.error().message};
  const auto has_address = [](const Cable& cable) { return cable.ends[0].address || cable.ends[1].address; };
  if (!flags.keep.empty() && std::ranges::none_of(earlier->cables(), has_address))
    return Error{fmt::format("--keep: {} has no addresses to keep", flags.keep),
                 "Name the plan that was assigned before, and import the new sheet into another directory."};
  std::error_code ignored;
  const bool in_place =
      flags.destination.dir.empty() ||
      std::filesystem::equivalent(cluster_file_at(flags.inventory), cluster_file_at(flags.destination.dir), ignored);
  auto assigned = assign_plan(flags.inventory, *plan, *earlier, *choices, in_place);
  if (!assigned) return assigned.error();
  Production& production = assigned->production;
  if (!in_place) {
    auto files = save_plan(assigned->inventory, flags.destination.dir, flags.destination.force);
    if (!files) return files.error();
    production.files = std::move(*files);
  }
  print_error("starctl", {join(production.notes, "\n")});
  const Exit status = production.is_partial ? Exit::incomplete : Exit::passed;
  if (flags.output.json) return print(inventory_as_json(assigned->inventory, production), status);
  return print(flags.output.quiet ? "" : assignment_as_text(assigned->inventory, production), status);
}

}  // namespace

void add_assign(CommandLine& parent) {
  CommandLine command = parent.command("assign", "Give a plan the addresses, loopbacks and ASNs that it lacks",
                                       "starctl inventory assign -i plan --addresses 10.16.0.0/16");
  const auto flags = std::make_shared<AssignFlags>();
  add_inventory_flag(command, flags->inventory);
  command.option("--plane", "NAME", flags->plane, "Only this plane");
  command.option("--addresses", "NETWORK", flags->addresses, "The IPv4 or IPv6 pool for cables (default 10.16.0.0/12)");
  command.option("--loopbacks", "NETWORK", flags->loopbacks, "The pool for switches' loopbacks (default 10.15.0.0/16)");
  command.option("--asns", "FIRST-LAST", flags->asns, "The pool of AS numbers (default: private ones from 4200000001)");
  command.flag("--ipv6", flags->ipv6, "Without --addresses, use a unique local IPv6 prefix");
  command.flag("--unnumbered", flags->unnumbered, "BGP unnumbered: inter-switch links get no addresses");
  command.option("--keep", "PLAN", flags->keep, "Keep the values of this earlier plan, after a new import");
  flags->destination.add_to(command);
  flags->output.add_to(command);
  command.on_run([flags] { return assign(*flags); });
}

}  // namespace starctl
