#include "cli/commands.h"
#include "cli/progress_display.h"
#include "cli/run_flags.h"
#include "playbooks/isolation/service_change.h"

namespace starctl {
namespace {

struct ServiceFlags : ServiceRequest {
  RunFlags run;

  void add_to(CommandLine& command, const std::string& verb) {
    command.words("TARGET", targets, "DEVICE, or DEVICE:PORT for the cable on that port");
    add_inventory_flag(command, run.inventory);
    command.option("--from", "RUN", run.from, verb + " the parts that this run's verdict names");
    command.flag("--apply", run.apply, "Make the change. Without this, only show the commands");
    command.option("--override", "GUARD", overrides, "Continue even if this guard refuses. The journal records it");
    add_state_dir_flag(command, run.state_dir);
    run.add_probe_port_to(command);
  }
};

// Prints no summary after a stage, because the isolator decides what its findings mean.
class QuietStages : public ProgressDisplay {
 public:
  using ProgressDisplay::ProgressDisplay;
  void stage_ended(const Stage& /*stage*/, const std::vector<Finding>& /*findings*/) override { clear(); }
};

Result<Exit> isolate_or_restore(ServiceFlags& flags, ServiceChange change) {
  const OutputFlags& output = flags.run.output;
  flags.announces_notes = output.json || output.quiet;
  QuietStages progress(output);
  progress.start(change == ServiceChange::restore ? "restore" : "isolate");
  const auto reports = change_service(change, flags, flags.run, progress);
  progress.clear();
  if (!reports) return reports.error();
  return print(output.json ? changes_as_json(*reports) : changes_as_text(*reports, output.style(STDOUT_FILENO)),
               exit_for(overall_of(*reports)));
}

Result<Exit> print_isolations(const ServiceFlags& flags) {
  if (flags.targets.size() > 1 || flags.run.apply) return Error{"`isolate list` takes no target, and no --apply"};
  const OutputFlags& output = flags.run.output;
  ProgressDisplay progress(output);
  const auto listed = list_isolations(flags.run, flags.all, progress);
  if (!listed) return listed.error();
  return print(output.json ? isolations_as_json(*listed) : isolations_as_text(*listed, output.style(STDOUT_FILENO)),
               Exit::passed);
}

}  // namespace

void add_isolate(CommandLine& program) {
  CommandLine command =
      program.command("isolate", "Take a cable, switch or host out of service; `isolate list` shows what is out",
                      "starctl isolate leaf1:Ethernet64 -i cluster.yaml --apply");
  const auto flags = std::make_shared<ServiceFlags>();
  flags->add_to(command, "Isolate");
  command.option("--reason", "TEXT", flags->reason, "The reason to record in the journal and the scheduler");
  command.flag("--all", flags->all, "With `list`: also show the parts that are back in service");
  flags->run.add_access_and_output_to(command);
  command.on_run([flags] {
    if (!flags->targets.empty() && flags->targets.front() == "list") return print_isolations(*flags);
    return isolate_or_restore(*flags, ServiceChange::isolate);
  });
}

void add_restore(CommandLine& program) {
  CommandLine command = program.command("restore", "Test what starctl has isolated, and put it back in service",
                                        "starctl restore leaf1:Ethernet64 -i cluster.yaml --apply");
  const auto flags = std::make_shared<ServiceFlags>();
  flags->add_to(command, "Restore");
  flags->run.add_access_and_output_to(command);
  command.on_run([flags] { return isolate_or_restore(*flags, ServiceChange::restore); });
}

}  // namespace starctl
