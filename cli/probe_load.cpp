#include <memory>

#include "cli/commands.h"
#include "cli/running.h"

namespace starctl {
namespace {

class LoadCommand {
 public:
  LoadCommand(CommandLine& parent, const std::string& name, const std::string& description, const std::string& example)
      : command_(parent.command(name, description, example)), name_(name) {
    flags_->purpose = kMeasurement;
    flags_->add_run_to(command_);
    flags_->add_load_to(command_);
    command_.option("--profile", "NAME|FILE", flags_->profile, "Hold every host to this, in place of its own");
  }

  void setting(const std::string& flag, const std::string& placeholder, const std::string& key,
               const std::string& help) {
    command_.option(flag, placeholder, flags_->settings[key], help);
  }
  CommandLine& command() { return command_; }
  RunFlags& flags() { return *flags_; }

  void add_verbs_settings() {
    setting("--gid-index", "N", "gid_index", "In place of the GID that each end chooses");
    setting("--traffic-class", "N", "traffic_class", "Default: that of the plane's jobs, which is 106 for DSCP 26");
  }

  void finish(const std::string& playbook) {
    flags_->access.add_to(command_, true);
    flags_->output.add_to(command_);
    command_.on_run([flags = flags_, name = name_, playbook] {
      if (flags->both_ways) flags->settings["both_ways"] = "on";
      if (flags->settings["carrier"] == "steered" && flags->settings["engines"].empty())
        flags->settings["engines"] = "builtin";
      return run_or_replay("probe-" + name, playbook, *flags);
    });
  }

 private:
  std::shared_ptr<RunFlags> flags_ = std::make_shared<RunFlags>();
  CommandLine command_;
  std::string name_;
};

void add_probe_rdma(CommandLine& parent) {
  LoadCommand rdma(parent, "rdma", "Measure RDMA on every port, and name the slow NIC or cable",
                   "starctl probe rdma -i cluster.yaml --pattern all-pairs --measure latency");
  rdma.setting("--pattern", "LIST", "patterns", "loopback, rail, spines and incast (the default), or all-pairs");
  rdma.setting("--operation", "LIST", "operations", "write (the default), read, send, fetch-add, compare-swap");
  rdma.setting("--measure", "LIST", "measures", "bandwidth, latency (default both)");
  rdma.setting("--size", "LIST", "sizes", "Such as 4K,1M, or 2..8M for a sweep (default 64K, and 8 for latency)");
  rdma.setting("--duration", "TIME", "duration", "Of each transfer (default 1s)");
  rdma.setting("--iterations", "N", "iterations", "End a transfer at so many messages (default 1000 for latency)");
  rdma.setting("--queue-pairs", "N", "queue_pairs", "For bandwidth (default 1)");
  rdma.command().flag("--both-ways", rdma.flags().both_ways, "Both ends send at once");
  rdma.setting("--memory", "KIND", "memory", "gpu, host, or auto (the default): the GPU's where there is CUDA");
  rdma.add_verbs_settings();
  rdma.setting("--flow-label", "N", "flow_label", "In place of each pair's own");
  rdma.finish("rdma");
}

void add_probe_collective(CommandLine& parent) {
  LoadCommand collective(parent, "collective", "Time collectives, and name the slow link, NIC or host",
                         "starctl probe collective -i cluster.yaml --collective all-reduce --size 4K..64M");
  collective.setting("--engine", "LIST", "engines", "builtin, nccl (default both; NCCL only on hosts with GPUs)");
  collective.setting("--collective", "LIST", "collectives",
                     "all-reduce, all-gather, reduce-scatter and all-to-all (the default), or send-receive");
  collective.setting("--size", "LIST", "sizes", "As nccl-tests counts it (default 4K,16M, and 1G for NCCL)");
  collective.setting("--duration", "TIME", "duration", "Of each collective and size (default 1s)");
  collective.setting("--algorithm", "LIST", "algorithms",
                     "ring or halving-doubling; for all-to-all, direct or rail-aware; or auto (the default)");
  collective.command().option("--plan", "FILE", collective.flags().traffic_plan,
                              "Hosts' order and source ports: a hostfile, or JSON from `plan ranks` or `plan paths`");
  collective.setting("--matrix", "on|off", "matrix", "The delay matrix, which names a slow part (default on)");
  collective.setting("--carrier", "KIND", "carrier",
                     "verbs, tcp, steered (UDP that fails over), or auto (the default)");
  collective.add_verbs_settings();
  collective.setting("--nccl-library", "FILE", "nccl_library", "On the hosts (default libnccl.so.2)");
  collective.command().option("--nccl-env", "NAME=VALUE", collective.flags().nccl_environment,
                              "Set for NCCL; may be repeated");
  collective.finish("collectives");
}

void add_probe_storage(CommandLine& parent) {
  LoadCommand storage(parent, "storage", "Measure each host's throughput to the profile's mounts",
                      "starctl probe storage -i cluster.yaml");
  storage.setting("--duration", "TIME", "duration", "Of each host's writing (default 3s)");
  storage.finish("storage");
}

void add_probe_soak(CommandLine& parent) {
  LoadCommand soak(parent, "soak", "Run training-shaped traffic and GPU load, and watch for faults",
                   "starctl probe soak -i cluster.yaml --time 12h --model moe");
  soak.setting("--time", "TIME", "time", "Default 10m");
  soak.setting("--model", "KIND", "model", "dense (the default), moe, or stream: small messages, and no load");
  soak.setting("--size", "SIZE", "sizes", "Of the gradients (default 16M for each rail)");
  soak.setting("--carrier", "KIND", "carrier", "verbs, tcp, steered (UDP that fails over), or auto (the default)");
  soak.add_verbs_settings();
  soak.setting("--command", "LINE", "command", "The site's own training command, in place of dcgmi diag");
  soak.setting("--step-pattern", "REGEX", "step_pattern",
               "Finds a step's time in its output: the number, and then `ms` or not");
  soak.finish("soak");
}

}  // namespace

void add_load_probes(CommandLine& probe) {
  for (const auto add : {add_probe_rdma, add_probe_collective, add_probe_storage, add_probe_soak}) add(probe);
}

}  // namespace starctl
