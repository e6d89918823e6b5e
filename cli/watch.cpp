#include "playbooks/watch/watch.h"

#include <sys/ioctl.h>

#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/run_flags.h"
#include "isolate/journal/journal.h"
#include "playbooks/isolation/cluster_tester.h"
#include "playbooks/watch/metrics_server.h"
#include "playbooks/watch/webhook.h"
#include "reports/watch_report.h"

namespace starctl {
namespace {

constexpr std::size_t kEventsKept = 1000;
constexpr Millis kIntervalFloor{200};
constexpr Micros kDefaultIntervalPerHost{2000};

struct WatchFlags {
  RunFlags run;
  bool heal = false;
  std::string interval;
  std::string sample = "30s";
  std::string time;
  std::string metrics = "9470";
  std::string webhook;
};

// Shows a live screen on a terminal. Otherwise it prints one line for each event.
class WatchDisplay : public WatchListener {
 public:
  WatchDisplay(std::string cluster, const OutputFlags& output)
      : state_{std::move(cluster)},
        out_(output.json ? STDERR_FILENO : STDOUT_FILENO),
        style_(output.style(out_)),
        is_live_(!output.json && !output.verbose && is_terminal(out_)) {}

  std::string metrics() const {
    std::unique_lock lock(mutex_);
    const WatchState state = state_;
    lock.unlock();
    return watch_as_metrics(state);
  }

  void on_event(const WatchEvent& event) override {
    events.push_back(event);
    if (events.size() > kEventsKept) events.pop_front();
    if (!is_live_ && (!style_.quiet || event.kind != WatchEventKind::watching))
      write_all(out_, event_as_text(event, style_));
    if (webhook && event.kind != WatchEventKind::watching) webhook->post(event_as_json(state_.cluster, event));
  }

  // Line wrapping is turned off while drawing, so that the screen has a known height.
  void on_state(const WatchState& state) override {
    winsize size{};
    if (is_live_ && ioctl(out_, TIOCGWINSZ, &size) == 0) {
      const std::string screen = watch_as_screen(state, events, size.ws_row > 0 ? size.ws_row : 24, style_);
      write_all(out_, "\x1B[?7l\x1B[H" + replace_all(screen, "\n", "\x1B[K\n") + "\x1B[J\x1B[?7h");
    }
    const std::lock_guard lock(mutex_);
    state_ = state;
  }

  void announce(const std::string& news) override { print_error("starctl", {news}); }

  std::deque<WatchEvent> events;
  std::unique_ptr<Webhook> webhook;

 private:
  mutable std::mutex mutex_;
  WatchState state_;
  int out_;
  TextStyle style_;
  bool is_live_;
};

Result<WatchOptions> watch_options_of(const WatchFlags& flags, std::size_t hosts) {
  if (flags.run.apply && !flags.heal) return Error{"--apply needs --heal"};
  const auto run = run_options_for(flags.run);
  if (!run) return run.error();
  const Millis interval = std::chrono::ceil<Millis>(kDefaultIntervalPerHost * static_cast<int>(hosts));
  WatchOptions options{
      .interval = std::max(kIntervalFloor, interval), .heals = flags.heal, .applies = flags.run.apply, .run = *run};
  Millis time{};
  for (const auto& [flag, text, value] : {std::tuple("--interval", &flags.interval, &options.interval),
                                          {"--sample", &flags.sample, &options.sample},
                                          {"--time", &flags.time, &time}}) {
    const auto given = text->empty() ? *value : parse_duration(*text);
    if (!given) return Error{fmt::format("{}: {}", flag, given.error().message)};
    *value = *given;
  }
  if (!flags.time.empty()) options.time = time;
  options.run.state_dir = flags.run.journal_dir();
  options.new_incident = [&flags] {
    Manifest manifest = manifest_for("diagnose", flags.run);
    manifest.purpose = kDiagnosis;
    return std::pair(manifest, default_run_dir(flags.run.state_dir, manifest));
  };
  return options;
}

// Finds at startup the problems that would otherwise stop an unattended watch hours later.
Outcome check_watch(const RunPlan& plan, const WatchOptions& options, const PoolOptions& access) {
  if (plan.inventory.cables().empty()) return Error{"the inventory has no cables"};
  const Selection& selection = plan.manifest.selection;
  if (options.heals && !(selection.hosts + selection.racks).empty())
    return Error{"--heal needs to see every cable of a plane, so it takes no --hosts or --racks"};
  if (options.applies) {
    // A timeout only means that another process has the journal at the moment.
    const auto journal = Journal::open(options.run.state_dir, plan.inventory.name);
    if (!journal && journal.error().kind != ErrorKind::timed_out) return journal.error();
  }
  const auto history =
      options.heals ? Journal::peek(options.run.state_dir, plan.inventory.name) : std::vector<Isolation>();
  if (!history) return history.error();
  Pool pool(access);
  return check_pool(pool, false);
}

Result<Exit> run_watch(const WatchFlags& flags) {
  auto inventory = required_inventory(flags.run.inventory);
  auto profiles = inventory ? load_profiles_of(*inventory, flags.run.inventory) : inventory.error();
  const auto plan = profiles ? sweep_plan(manifest_for("", flags.run), std::move(*inventory), std::move(*profiles))
                             : profiles.error();
  const auto options = plan ? watch_options_of(flags, plan->scope.hosts().size()) : plan.error();
  const auto access = options ? flags.run.pool_options() : options.error();
  if (const auto checked = access ? check_watch(*plan, *options, *access) : access.error(); !checked)
    return checked.error();

  WatchDisplay display(plan->inventory.name, flags.run.output);
  const std::string url = flags.webhook.empty() ? take_from_environment("STARCTL_WEBHOOK").value_or("") : flags.webhook;
  if (!url.empty()) {
    auto webhook = Webhook::to(url, [](const Error& error) { print_error("starctl", error); });
    if (!webhook) return Error{"--webhook: " + webhook.error().message};
    display.webhook = std::move(*webhook);
  }
  const auto server = flags.metrics == "off" ? std::unique_ptr<MetricsServer>()
                                             : MetricsServer::start(flags.metrics, [&] { return display.metrics(); });
  if (!server) return Error{"--metrics: " + server.error().message, server.error().remedy};
  const WatchState state = watch_cluster(*plan, *access, *options, display);
  // A service normally ends by a signal, so that is not a failure.
  return print(flags.run.output.json ? watch_as_json(state, display.events) : "",
               was_interrupted() ? Exit::passed : exit_for(overall_of(state)));
}

}  // namespace

void add_watch(CommandLine& program) {
  CommandLine command =
      program.command("watch", "Monitor every cable continuously and send alerts; with --heal, isolate faults",
                      "starctl watch -i cluster.yaml --heal --apply");
  const auto flags = std::make_shared<WatchFlags>();
  RunFlags& run = flags->run;
  run.add_selection_to(command);
  command.flag("--heal", flags->heal, "Isolate a lossy uplink or switch; drain a host with a lossy NIC");
  command.flag("--apply", run.apply, "Make the changes. Without this, --heal only reports them");
  command.option("--interval", "TIME", flags->interval,
                 "Time between probe rounds (default 200ms, or 2ms for each host if that is longer)");
  command.option("--sample", "TIME", flags->sample, "Time between counter readings (default 30s)");
  command.option("--time", "TIME", flags->time, "Stop after this long");
  command.option("--metrics", "[ADDRESS:]PORT", flags->metrics,
                 "Where to serve Prometheus metrics, or off (default 127.0.0.1:9470)");
  command.option("--webhook", "URL", flags->webhook, "Post each event to this URL (or set STARCTL_WEBHOOK)");
  command.option("--state-dir", "DIR", run.state_dir,
                 "The directory of the journal and incidents (default /var/lib/starctl and ~/.local/state/starctl)");
  run.add_probe_port_to(command);
  run.add_access_and_output_to(command);
  command.on_run([flags] { return run_watch(*flags); });
}

}  // namespace starctl
