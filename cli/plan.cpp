#include "cli/commands.h"
#include "cli/plan_flags.h"

namespace starctl {
namespace {

struct RanksFlags : PlanFlags {
  std::string launcher = "srun";
  std::string slots;
};

Result<Exit> plan_ranks(const RanksFlags& flags) {
  const auto launcher = choice_in_flag<planner::Launcher>("--launcher", flags.launcher);
  if (!launcher) return launcher.error();
  const auto slots = count_in_flag("--slots", flags.slots, 1024, 1);
  const auto placed = slots ? place_job(flags, planner::LostRails::leave_out) : slots.error();
  if (!placed) return placed.error();
  const auto ring = planner::ring_of(placed->inventory, placed->job, placed->places);
  const auto file =
      flags.run.output.json ? std::string() : planner::hostfile(placed->inventory, ring.hosts, *launcher, *slots);
  return file ? print(ranks_output(placed->inventory, placed->job, ring, *file), flags.run.output) : file.error();
}

Result<Exit> plan_slurm(const PlanFlags& flags) {
  const auto placed = place_job(flags, planner::LostRails::keep);
  const auto text = placed ? planner::slurm_topology(placed->inventory, placed->job, placed->places) : placed.error();
  return text ? print(slurm_output(placed->inventory, placed->job, *text), flags.run.output) : text.error();
}

struct NcclFlags : PlanFlags {
  std::string dir;
};

Result<Exit> plan_for_nccl(const NcclFlags& flags) {
  const auto placed = place_job(flags, planner::LostRails::keep);
  if (!placed) return placed.error();
  return with_session(flags, *placed, placed->job.hosts, true, [&](Session& session) -> Result<PlanOutput> {
    auto hosts = plan_nccl(session, placed->job);
    if (!hosts) return hosts.error();
    const auto written = flags.dir.empty() ? Done{} : write_nccl_files(flags.dir, *hosts);
    if (!written) return written.error();
    return nccl_output(placed->inventory, placed->job, *hosts);
  });
}

}  // namespace

void add_plan(CommandLine& program) {
  CommandLine plan = program.command("plan", "Fit a job to the topology, leaving out what is isolated",
                                     "starctl plan ranks -i cluster.yaml");

  CommandLine ranks = plan.command("ranks", "Order hosts so that a ring crosses leaves and pods least",
                                   "starctl plan ranks -i cluster.yaml --count 16 --slots 8 > hostfile");
  const auto of_ranks = std::make_shared<RanksFlags>();
  ranks.option("--launcher", "NAME", of_ranks->launcher,
               "The hostfile's format: srun (the default), mpirun or torchrun");
  ranks.option("--slots", "N", of_ranks->slots, "Ranks on each host (default 1)");
  of_ranks->add_to(ranks, false, true);
  ranks.on_run([of_ranks] { return plan_ranks(*of_ranks); });

  CommandLine slurm =
      plan.command("slurm", "Write Slurm's topology.conf", "starctl plan slurm -i cluster.yaml > topology.conf");
  const auto of_slurm = std::make_shared<PlanFlags>();
  of_slurm->add_to(slurm, false, false);
  slurm.on_run([of_slurm] { return plan_slurm(*of_slurm); });

  CommandLine nccl = plan.command("nccl", "Read each host, and print its NCCL environment and topology file",
                                  "starctl plan nccl -i cluster.yaml -o nccl");
  const auto of_nccl = std::make_shared<NcclFlags>();
  nccl.option("-o,--output", "DIR", of_nccl->dir, "Write HOST.env and HOST.xml there");
  of_nccl->add_to(nccl, true, false);
  nccl.on_run([of_nccl] { return plan_for_nccl(*of_nccl); });

  add_plan_paths(plan);
}

}  // namespace starctl
