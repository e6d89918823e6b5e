#include <unistd.h>

#include <memory>

#include "checks/catalogue.h"
#include "cli/commands.h"
#include "cli/run_flags.h"
#include "core/os/files.h"
#include "core/text.h"
#include "playbooks/inventory/offline_diff.h"
#include "reports/fabric_text.h"
#include "reports/text.h"

namespace starctl {
namespace {

struct DiffFlags {
  RunFlags run;
  std::vector<std::string> observed;
  std::string encoding;
  std::string work_order;
  bool no_save = false;
};

Result<RunResult> offline_result(const DiffFlags& flags) {
  const RunFlags& run = flags.run;
  if (!run.from.empty() || !run.out.empty() || !run.waivers.empty())
    return Error{"--observed does not create a run, so it takes no --from, --out or --waivers"};
  const auto plan = required_inventory(run.inventory);
  if (!plan) return plan.error();
  if (plan->cables().empty()) return Error{"the inventory has no cables"};
  const auto usable = check_usable(*plan);
  const auto node_names = usable ? load_node_names(run.node_name_map, run.inventory) : usable.error();
  return node_names ? diff_against_files(*plan, run.selection, flags.observed, *node_names, flags.encoding)
                    : node_names.error();
}

// Adds switches that were identified by their neighbours to the node-name map. Later diffs then know them by GUID.
// Otherwise, a switch with all its cables moved would be mistaken for another switch.
void save_identified_switches(const NodeNames& switches, const RunFlags& flags) {
  const std::string file = node_name_map_of(flags.node_name_map, flags.inventory);
  if (switches.empty() || file.empty()) return;
  const auto saved =
      write_file(file, "\n# Placed by their neighbours.\n" + write_node_names(switches), IfExists::append);
  print_error("starctl",
              saved ? Error{fmt::format("{} identified by their neighbours, and saved in {}",
                                        counted(switches.size(), "unnamed switch was", "unnamed switches were"), file)}
                    : saved.error());
}

Result<Exit> diff(const DiffFlags& flags) {
  auto done =
      flags.observed.empty() ? result_of("inventory-diff", "cabling", flags.run) : finished(offline_result(flags));
  if (!done) return done.error();
  const RunResult& result = done->result;
  Exit status = exit_for(result.overall);
  if (const auto& cabling = result.cabling) {
    if (!flags.no_save) save_identified_switches(cabling->placed_by_neighbours, flags.run);
    const auto written =
        flags.work_order.empty() ? Done{} : write_file(flags.work_order, work_order_csv(*cabling), IfExists::replace);
    if (!written) print_error("starctl", written.error());
    if (!written && status == Exit::passed) status = Exit::incomplete;
  }
  const OutputFlags& output = flags.run.output;
  return print(output.json ? done->json() : cabling_as_text(result, output.style(STDOUT_FILENO)), status);
}

}  // namespace

void add_diff(CommandLine& parent) {
  CommandLine command = parent.command("diff", "Compare the real cabling with the plan, and write a work order",
                                       "starctl inventory diff -i cluster.yaml --work-order fix.csv");
  const auto flags = std::make_shared<DiffFlags>();
  flags->run.add_run_to(command);
  command.option("--observed", "[DEVICE=]FILE", flags->observed,
                 "Compare with a file instead of the devices: what import reads, an inventory, or a device's LLDP");
  command.option("--encoding", "NAME", flags->encoding, "The encoding of an observed sheet, such as gbk");
  command.option("--work-order", "FILE", flags->work_order, "Also write the work order as CSV");
  command.flag("--no-save", flags->no_save,
               "Do not add switches that were identified by their neighbours to the node-name map");
  flags->run.add_listen_to(command);
  flags->run.add_access_and_output_to(command);
  command.on_run([flags] { return diff(*flags); });
}

}  // namespace starctl
