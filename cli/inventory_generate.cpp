#include <memory>

#include "cli/commands.h"
#include "cli/new_inventory.h"
#include "core/text.h"
#include "playbooks/inventory/new_plan.h"
#include "reports/json.h"

namespace starctl {
namespace {

struct GenerateFlags {
  std::vector<std::string> designs;
  DesignChoices choices;
  bool print_design = false;
  DestinationFlags destination;
  OutputFlags output;
};

Result<Exit> generate(const GenerateFlags& flags) {
  if (flags.designs.size() != 1)
    return Error{"generate takes one design",
                 fmt::format("Give a design's file, zcube, or one of {}.", join(preset_names(), ", "))};
  const auto text = design_text(flags.designs.front());
  if (!text) return text.error();
  if (flags.print_design) return print(flags.output.json ? text_as_json(*text) : *text, Exit::passed);
  if (const auto given = flags.destination.require(); !given) return given.error();
  const auto inventory = generate_plan(flags.choices, flags.designs.front(), *text);
  return inventory ? deliver(*inventory, {}, flags.destination, flags.output) : inventory.error();
}

}  // namespace

void add_generate(CommandLine& parent) {
  CommandLine command =
      parent.command("generate", "Write the plan of a known design, with addresses, labels and a parts list",
                     "starctl inventory generate clos --servers 128 --rails 8 -o plan");
  const auto flags = std::make_shared<GenerateFlags>();
  command.words("DESIGN", flags->designs, fmt::format("{}, zcube, or a file", join(preset_names(), ", ")));
  flags->destination.add_to(command);
  command.flag("--print-design", flags->print_design, "Print its parameter file, to copy and change");
  const auto setting = [&](const std::string& key, const char* placeholder, const char* help) {
    command.option("--" + replace_all(key, "_", "-"), placeholder, flags->choices.overrides[key], help);
  };
  command.group("Options for any design (they apply to its first plane)");
  setting("name", "NAME", "The cluster's name");
  setting("profile", "NAME", "The servers' profile");
  setting("transport", "KIND", "roce, infiniband or ethernet");
  setting("os", "OS", "The switches' OS");
  setting("speed", "SPEED", "The speed of the servers' ports, such as 400G");
  setting("mtu", "N", "The hosts' IP MTU");
  command.group("Options for a Clos");
  setting("servers", "N", "The number of servers");
  setting("tiers", "N", "1, 2 or 3");
  setting("radix", "N", "Ports per switch");
  setting("rails", "N", "NICs per server");
  setting("oversubscription", "RATIO", "At the leaves, such as 3:1");
  setting("trunk_speed", "SPEED", "The speed of inter-switch links");
  setting("servers_per_leaf", "N", "Servers per leaf (default: as many as fit)");
  setting("spines", "N", "The number of spines (default: as few as possible)");
  setting("planes", "N", "Copies of the plane");
  command.flag("--dual", flags->choices.dual, "Each NIC has two ports, into two separate halves");
  command.group("Options for a zcube");
  command.option("--n", "N", flags->choices.n, "GPUs per switch");
  command.option("--k", "K", flags->choices.k, "Levels");
  flags->output.add_to(command);
  command.on_run([flags] { return generate(*flags); });
}

}  // namespace starctl
