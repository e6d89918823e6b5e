#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <random>

#include "checks/catalogue.h"
#include "cli/output.h"
#include "inventory/writer.h"
#include "playbooks/run_plan.h"
#include "tests/lab/blueprint.h"
#include "tests/lab/build.h"
#include "tests/lab/faults.h"
#include "tests/lab/sandbox.h"
#include "tests/lab/shell.h"
#include "tests/lab/slurm.h"

namespace starctl::lab {
namespace {

struct Flags {
  std::string name = "default";
  std::string inventory;
  std::string loopback;
  std::string owner;
  std::string node;
  std::vector<std::string> words;
  std::string rate = "1%";
  std::string larger_than = "0";
  std::string seed;
  bool one_way = false;
  bool bmcs = false;
  bool rdma = false;
  bool blank = false;
  std::string speed;
  std::string fabric;
  std::string queue = "100";
  std::string destination;
  bool bursts = false;
  bool tcp = false;
  std::string pytorch;
  std::string systemd;
};

int status_of(const Result<Exit>& outcome) {
  if (!outcome) print_error("starlab", outcome.error());
  return static_cast<int>(outcome ? *outcome : Exit::bad_input);
}

Result<Inventory> inventory_for(const Flags& flags, const LabOptions& options) {
  if (!flags.loopback.empty()) {
    const auto hosts = parse_number<std::uint16_t>(flags.loopback);
    if (!hosts || *hosts == 0 || !flags.inventory.empty() || flags.bmcs || flags.rdma)
      return Error{"--loopback takes a number of hosts, and no inventory, --bmcs or --rdma"};
    return loopback_inventory(*hosts);
  }
  const auto plan = flags.inventory.empty() ? default_inventory() : load_inventory_file(flags.inventory);
  if (!plan) return plan;
  if (const auto usable = check_usable(*plan); !usable) return usable.error();
  return as_built(*plan, options);
}

Result<std::optional<Speed>> speed_for(const Flags& flags) {
  if (flags.speed.empty()) return std::optional<Speed>();
  const auto speed = parse_speed(flags.speed);
  if (!speed) return Error{"--speed: " + speed.error().message};
  return std::optional(*speed);
}

Result<std::string> pytorch_for(const Flags& flags) {
  if (flags.pytorch.empty()) return std::string();
  std::error_code failure;
  const auto dir = std::filesystem::canonical(flags.pytorch, failure);
  if (failure || !std::filesystem::exists(dir / "bin/torchrun", failure))
    return Error{fmt::format("--pytorch: '{}' has no bin/torchrun", flags.pytorch),
                 "`./run packages` installs PyTorch in build/pytorch."};
  return dir.string();
}

Result<std::string> guest_etc_for(const Flags& flags) {
  if (flags.systemd.empty()) return std::string();
  if (!flags.blank || flags.inventory.empty())
    return Error{"--systemd needs --blank and a small plan, such as -i tests/lab/managers"};
  std::error_code failure;
  const auto dir = std::filesystem::canonical(flags.systemd, failure);
  if (failure) return Error{fmt::format("--systemd: '{}': {}", flags.systemd, failure.message())};
  return dir.string();
}

Result<Exit> up(const Flags& flags) {
  const auto owner = parse_number<pid_t>(flags.owner);
  if (!flags.owner.empty() && !owner) return Error{fmt::format("--owner: '{}' is not a process id", flags.owner)};
  const auto speed = speed_for(flags);
  if (!speed) return speed.error();
  if (flags.rdma && flags.inventory.empty()) return Error{"--rdma needs a small plan, such as -i tests/lab/rdma"};
  if (flags.blank && (flags.rdma || !flags.loopback.empty())) return Error{"--blank takes no --rdma or --loopback"};
  const auto fabric = parse_fabric_style(flags.fabric);
  if (!fabric) return fabric.error();
  const auto has_any_but = [&](std::initializer_list<FabricOption> allowed) {
    return std::ranges::any_of(*fabric, [&](FabricOption option) { return std::ranges::count(allowed, option) == 0; });
  };
  if ((flags.blank || flags.rdma) && has_any_but({FabricOption::helpful_icmp}))
    return Error{"with --blank or --rdma, --fabric takes only helpful-icmp"};
  if (std::ranges::count(*fabric, FabricOption::queue_pair_hash) > 0 &&
      has_any_but({FabricOption::queue_pair_hash, FabricOption::vlan, FabricOption::helpful_icmp}))
    return Error{"--fabric queue-pair-hash goes only with vlan and helpful-icmp"};
  const auto pytorch = pytorch_for(flags);
  if (!pytorch) return pytorch.error();
  const auto guest_etc = guest_etc_for(flags);
  if (!guest_etc) return guest_etc.error();
  const LabOptions options{flags.bmcs, flags.rdma || !guest_etc->empty(), *speed, flags.blank, *fabric, *pytorch,
                           *guest_etc};
  const auto inventory = inventory_for(flags, options);
  if (!inventory) return inventory.error();
  Outcome started = check_programs(*inventory, options);
  if (started) started = start_sandbox(flags.name, owner, [&] { return build_lab(*inventory, options); });
  if (!started) return started.error();
  return print(
      fmt::format(
          "The lab is up: {} and {}. Reach it with\n  starlab exec{} -- starctl validate -i {} -F {}/ssh_config\n",
          counted(inventory->devices().size(), "device"), counted(inventory->cables().size(), "cable"),
          flags.name == "default" ? "" : " --name " + flags.name, kLabDir, kLabDir),
      Exit::passed);
}

Result<Exit> down(const Flags& flags) {
  const auto stopped = stop_sandbox(flags.name);
  return stopped ? print(*stopped ? "The lab is gone.\n" : "No such lab was up.\n", Exit::passed) : stopped.error();
}

Result<Exit> with_lab(const Flags& flags, const std::function<Result<Exit>(const Inventory&)>& work) {
  const auto status = inside_sandbox(flags.name, [&] {
    const auto inventory = load_inventory_file(fmt::format("{}/{}", kLabDir, kClusterFile));
    return status_of(inventory ? work(*inventory) : inventory.error());
  });
  return status ? Result<Exit>(static_cast<Exit>(*status)) : status.error();
}

Result<Exit> break_part(const Flags& flags) {
  const auto rate = parse_percentage(flags.rate);
  const auto size = parse_number<std::uint32_t>(flags.larger_than);
  const auto seed = flags.seed.empty() ? std::random_device()() : parse_number<std::uint32_t>(flags.seed);
  if (flags.words.size() != 2)
    return Error{"break takes a fault and its target", "`starlab break --help` lists the faults."};
  if (!rate) return Error{"--rate: " + rate.error().message};
  const auto speed = speed_for(flags);
  if (!speed) return speed.error();
  const auto queue = parse_number<std::uint32_t>(flags.queue);
  if (!size || !seed || !queue) return Error{"--larger-than, --queue and --seed take whole numbers"};
  return with_lab(flags, [&](const Inventory& inventory) {
    const auto broken = inject(inventory, {flags.words[0], flags.words[1], *rate, flags.one_way, *size, *seed, *speed,
                                           Micros(*queue), flags.bursts, flags.destination, flags.tcp});
    return broken ? print(*broken + "\n", Exit::passed) : broken.error();
  });
}

Result<Exit> mend_all(const Flags& flags) {
  return with_lab(flags, [](const Inventory& inventory) {
    const auto mended = mend(inventory);
    return mended ? print("The lab is whole.\n", Exit::passed) : mended.error();
  });
}

Result<Exit> slurm(const Flags& flags) {
  if (flags.words.size() != 1) return Error{"slurm takes one set of hosts, such as 'gpu[01-04]'"};
  return with_lab(flags, [&](const Inventory& inventory) {
    const auto controller = start_slurm(inventory, flags.words[0]);
    return controller ? print(fmt::format("Slurm is up. Its controller is on {}.\n", *controller), Exit::passed)
                      : controller.error();
  });
}

Result<Exit> exec(const Flags& flags) {
  if (flags.words.empty()) return Error{"exec needs a command, after --"};
  return with_lab(flags, [&](const Inventory& inventory) -> Result<Exit> {
    if (flags.node.empty()) return replace_process(flags.words);
    const auto node = inventory.find_device(flags.node);
    if (!node || !has_node(inventory, *node)) return Error{fmt::format("the lab has no node '{}'", flags.node)};
    auto command = entering(is_loopback(inventory) ? DeviceId{} : *node);
    command.insert(command.end(), {"env", "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"});
    command.insert(command.end(), flags.words.begin(), flags.words.end());
    return replace_process(command);
  });
}

int run(const std::vector<std::string>& arguments) {
  Flags flags;
  CommandLine program("starlab", "A miniature cluster in namespaces, with real SSH, BGP, ECMP and LLDP.",
                      STARCTL_VERSION);
  const auto add = [&](const char* name, const std::string& description, const std::string& example,
                       Result<Exit> (*action)(const Flags&)) {
    CommandLine command = program.command(name, description, example);
    command.option("--name", "NAME", flags.name, "Which lab, where several are up");
    command.on_run([&flags, action] { return action(flags); });
    return command;
  };
  CommandLine raise =
      add("up", "Build a lab; by default 16 hosts, 2 rails, 4 leaves and 2 spines", "starlab up -i cluster.yaml", up);
  raise.option("-i,--inventory", "FILE", flags.inventory, "The plan to build");
  raise.option("--loopback", "N", flags.loopback, "No fabric: N hosts that one sshd serves on loopback addresses");
  raise.flag("--bmcs", flags.bmcs, "Give each host a Redfish BMC, whose password is in /run/starlab/password");
  raise.flag("--rdma", flags.rdma, "Make each host a QEMU guest with Soft-RoCE");
  raise.option("--systemd", "DIR", flags.systemd,
               "Make each host a QEMU guest with systemd, and copy DIR over its /etc");
  raise.flag("--blank", flags.blank, "Cables and SSH only: ports down, wrong MTUs, no addresses and no BGP");
  raise.option("--speed", "SPEED", flags.speed, "Hold every cable to this, such as 250M");
  raise.option("--fabric", "OPTIONS", flags.fabric,
               "Any of unnumbered, evpn, ipv6, vlan, queue-pair-hash and helpful-icmp, with commas");
  raise.option("--pytorch", "DIR", flags.pytorch, "Show this conda environment on every node, at /run/pytorch");
  raise.option("--owner", "PID", flags.owner, "End the lab when this process ends");
  add("down", "Remove a lab", "starlab down", down);
  CommandLine harm =
      add("break", "Inject a fault", "starlab break loss random --rate 1%\n\n" + fault_kinds_help(), break_part);
  harm.words("FAULT_AND_TARGET", flags.words, "As listed below");
  harm.option("--rate", "PERCENT", flags.rate, "Of `loss`, or the share of flows for `swallow` (default 1%)");
  harm.flag("--one-way", flags.one_way, "Harm only what arrives at the named port");
  harm.option("--larger-than", "BYTES", flags.larger_than, "Lose only larger packets");
  harm.flag("--tcp", flags.tcp, "Lose TCP packets too, except those of BGP");
  harm.option("--speed", "SPEED", flags.speed, "Of `throttle` (default 4M) or `congest` (default 800M)");
  harm.option("--queue", "MICROSECONDS", flags.queue, "The depth of the queue of `congest` (default 100)");
  harm.flag("--bursts", flags.bursts, "Congest for 1.5 s of every 4");
  harm.option("--to", "DEVICE:PORT", flags.destination, "The host's port that `no-route` cuts off");
  harm.option("--seed", "N", flags.seed, "For `random`");
  add("mend", "Undo every fault", "starlab mend", mend_all);
  add("slurm", "Start Slurm on some hosts, with its controller on the first", "starlab slurm 'gpu[01-04]'", slurm)
      .words("HOSTS", flags.words, "A set of hosts");
  CommandLine enter =
      add("exec", "Run a command on the lab's management network", "starlab exec --node leaf1 -- ip route", exec);
  enter.option("--node", "NAME", flags.node, "Run it on this node, as from its console");
  enter.words("COMMAND", flags.words, "After --");
  return status_of(program.run(arguments));
}

}  // namespace
}  // namespace starctl::lab

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  const int status = starctl::lab::run({argv + 1, argv + argc});
  std::fflush(nullptr);
  // No exit handlers: LeakSanitizer's would wait for ever on a helper that it starts in the lab's PID namespace.
  std::_Exit(status);
}
