#include <memory>

#include "cli/commands.h"
#include "cli/new_inventory.h"
#include "cli/run_flags.h"
#include "core/host_set.h"
#include "core/os/files.h"
#include "core/text.h"
#include "devices/netbox/netbox_client.h"
#include "inventory/import/import_plan.h"
#include "playbooks/inventory/plan_source.h"
#include "playbooks/run_plan.h"

namespace starctl {
namespace {

struct ImportFlags {
  std::vector<std::string> sources;
  std::vector<std::string> maps;
  std::string name = "cluster";
  std::string plane = "compute";
  std::string transport;
  std::string os;
  std::string hosts;
  std::string switches;
  std::string panels;
  std::string node_name_map;
  std::string token_file;
  std::string timeout = "30s";
  SheetOptions sheet;
  NetboxAccess netbox;
  DestinationFlags destination;
  OutputFlags output;
};

template <NamedEnum E>
Outcome read_choice(std::string_view flag, const std::string& text, std::optional<E>& into) {
  if (text.empty()) return Done{};
  const auto choice = choice_in_flag<E>(flag, text);
  if (!choice) return choice.error();
  into = *choice;
  return Done{};
}

Outcome read_set(std::string_view flag, const std::string& text, std::vector<std::string>& into) {
  const auto names = text.empty() ? std::vector<std::string>() : expand_host_set(text);
  if (!names) return Error{fmt::format("{}: {}", flag, names.error().message)};
  into = *names;
  return Done{};
}

// One --map may contain several comma-separated pairs. A comma that is not followed by KEY= is part of a heading.
Outcome read_maps(const std::vector<std::string>& maps, ColumnChoices& columns, ImportOptions& options) {
  for (const auto& map : maps) {
    std::vector<std::string> pairs;
    for (const auto part : split(map, ',')) {
      if (contains(part, "=") || pairs.empty()) pairs.emplace_back(part);
      if (!contains(part, "=") && part.data() != map.data()) pairs.back() += fmt::format(",{}", part);
    }
    for (const auto& pair : pairs) {
      const std::string key(trim(pair.substr(0, pair.find('='))));
      const std::string value(contains(pair, "=") ? trim(std::string_view(pair).substr(pair.find('=') + 1)) : "");
      if (key.empty() || value.empty())
        return Error{fmt::format("--map: '{}' is not of the form a_device=HEADING, or NAME=NAME", pair)};
      const auto field = parse_enum<SheetField>(key);
      (field ? columns[*field] : options.renames[key]) = value;
    }
  }
  return Done{};
}

Result<ImportOptions> import_options(ImportFlags& flags) {
  ImportOptions options{flags.name, flags.plane};
  Outcome read = read_choice("--transport", flags.transport, options.transport);
  if (read) read = read_choice("--os", flags.os, options.os);
  if (read) read = read_set("--hosts", flags.hosts, options.hosts);
  if (read) read = read_set("--switches", flags.switches, options.switches);
  if (read) read = read_set("--panels", flags.panels, options.panels);
  if (read) read = read_maps(flags.maps, flags.sheet.columns, options);
  return read ? Result(options) : read.error();
}

Outcome add_source(const std::string& source, ImportFlags& flags, PlanSources& sources) {
  if (!is_url(source)) {
    const auto bytes = read_input_file(source == "-" ? "/dev/stdin" : source);
    if (!bytes) return bytes.error();
    sources.add(source, *bytes);
    return Done{};
  }
  const auto timeout = parse_duration(flags.timeout);
  if (!timeout) return Error{"--timeout: " + timeout.error().message};
  const auto token = flags.token_file.empty() ? environment_value("NETBOX_TOKEN") : read_input_file(flags.token_file);
  if (!token) return token.error();
  if (!trim(*token).empty()) flags.netbox.token = last_line(*token);
  flags.netbox.timeout = *timeout;
  return fetch_netbox(source, flags.netbox, sources.netbox("NetBox"));
}

Result<Exit> import_plan(ImportFlags& flags) {
  if (flags.sources.empty()) return Error{"import needs a file, or NetBox's URL"};
  if (const auto given = flags.destination.require(); !given) return given.error();
  const auto options = import_options(flags);
  const auto node_names = options ? load_node_names(flags.node_name_map, "") : options.error();
  if (!node_names) return node_names.error();
  PlanSources sources(flags.sheet, *node_names);
  for (const auto& source : flags.sources) {
    if (const auto added = add_source(source, flags, sources); !added) return added.error();
  }
  Listing listing = std::move(sources).finish();
  const auto inventory = plan_from(listing, *options);
  return inventory ? deliver(*inventory,
                             {.notes = listing.notes, .is_partial = listing.is_partial, .account = listing.account},
                             flags.destination, flags.output)
                   : inventory.error();
}

}  // namespace

void add_import(CommandLine& parent) {
  CommandLine command =
      parent.command("import", "Write the plan from a sheet, a topology file, a subnet scan or NetBox",
                     "starctl inventory import cabling.xlsx -o plan");
  const auto flags = std::make_shared<ImportFlags>();
  command.words("FILE|URL", flags->sources, "Recognised by its content; several are merged");
  flags->destination.add_to(command);
  command.option("--map", "KEY=VALUE", flags->maps,
                 "A column's heading or number, as a_port=NIC; or a device's true name, as gpu1=gpu01");
  command.option("--sheet", "NAME", flags->sheet.worksheet, "Only this worksheet");
  command.option("--encoding", "NAME", flags->sheet.encoding,
                 "Of a text file, such as gbk, big5 or windows-1252 (default: Unicode, or what its headings show)");
  command.flag("--skip-incomplete", flags->sheet.skip_incomplete, "Skip rows that lack a cable end, with a note");
  command.option("--name", "NAME", flags->name, "The cluster's name (default cluster)");
  command.option("--plane", "NAME", flags->plane, "The plane for cables that name none (default compute)");
  command.option("--transport", "KIND", flags->transport, "roce, infiniband or ethernet (default: guessed)");
  command.option("--os", "OS", flags->os, "The switches' OS (default: guessed)");
  command.option("--hosts", "SET", flags->hosts, "These are hosts; * and ? may be used");
  command.option("--switches", "SET", flags->switches, "These are switches");
  command.option("--panels", "SET", flags->panels, "These are patch panels");
  command.option("--node-name-map", "FILE", flags->node_name_map, "InfiniBand nodes' names by GUID");
  command.group("NetBox");
  command.option("--token-file", "FILE", flags->token_file,
                 "A file that contains the API token (default: NETBOX_TOKEN)");
  command.option("--filter", "KEY=VALUE", flags->netbox.filters,
                 "Only some cables, such as site=ams1, tag=compute or role=leaf");
  command.option("--ca", "FILE", flags->netbox.ca_file, "Certificates to trust in place of the system's");
  command.option("--timeout", "TIME", flags->timeout, "The timeout for each page (default 30s)");
  flags->output.add_to(command);
  command.on_run([flags] { return import_plan(*flags); });
}

}  // namespace starctl
