#include "core/escape.h"
#include "core/text.h"
#include "devices/fleet/fleet.h"
#include "devices/fleet/scheduler.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/shell_steps.h"
#include "devices/slurm/slurm_state.h"

namespace starctl {
namespace {

class Slurm : public Scheduler {
 public:
  Slurm(Pool& pool, const Inventory& inventory)
      : pool_(pool), host_(inventory.operations.scheduler.value_or(SchedulerSetup{}).host) {
    const auto known = inventory.find_device(host_);
    target_ = known ? target_for(inventory[*known])
                    : Target{.name = host_.empty() ? "localhost" : host_, .is_this_machine = host_.empty()};
  }

  Result<SchedulerState> read(const std::vector<std::string>& /*hosts*/) override {
    // The user's SQUEUE_* defaults would hide jobs.
    const auto items = ask(fmt::format(
        "unset SQUEUE_USERS SQUEUE_ACCOUNT SQUEUE_PARTITION SQUEUE_NAMES SQUEUE_QOS\nstep scontrol {}\nstep squeue {}",
        kSlurmNodesCommand, kSlurmJobsCommand));
    const auto nodes = items ? output_of(*items, "scontrol") : items.error();
    const auto jobs = nodes ? output_of(*items, "squeue") : nodes.error();
    if (!jobs)
      return Error{"Slurm: " + jobs.error().message, "Name a host where scontrol works as the scheduler's `host`.",
                   jobs.error().kind};
    return read_slurm_state(*nodes, *jobs);
  }

  // A Slurm operator does not need root, so root is only tried after a refusal.
  Outcome move(const std::string& node, Position to, const std::string& reason) override {
    const std::string line = command_for(node, to, reason).line;
    auto items = ask("step scontrol " + line);
    const Captured* tried = items ? find_item(*items, "scontrol") : nullptr;
    if (tried != nullptr && (contains(tried->err, "Invalid user id") || contains(tried->err, "permission denied")))
      items = ask("step scontrol root " + line);
    const auto output = items ? output_of(*items, "scontrol") : items.error();
    return output ? Outcome(Done{}) : Error{"Slurm: " + output.error().message, output.error().remedy};
  }

  // RESUME would also clear a DOWN, which starctl never sets.
  ShownCommand command_for(const std::string& node, Position to, const std::string& reason) const override {
    return {host_,
            fmt::format("scontrol update {}{}", shell_quote("NodeName=" + node),
                        to == Position::out ? " State=DRAIN " + shell_quote("Reason=" + reason) : " State=UNDRAIN")};
  }

 private:
  Result<std::vector<Captured>> ask(const std::string& steps) {
    CommandResult result;
    pool_.run(target_, {"sh", steps_script(steps), Bytes{kMaxCapturedBytes}},
              [&](CommandResult answer) { result = std::move(answer); });
    pool_.finish();
    if (result.failure) return *result.failure;
    return steps_in(result.out);
  }

  Pool& pool_;
  std::string host_;
  Target target_;
};

}  // namespace

std::unique_ptr<Scheduler> make_slurm(Pool& pool, const Inventory& inventory) {
  return std::make_unique<Slurm>(pool, inventory);
}

}  // namespace starctl
