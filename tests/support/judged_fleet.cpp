#include "tests/support/judged_fleet.h"

#include <fnmatch.h>

#include "devices/host/host_capture.h"
#include "playbooks/judge/digest.h"
#include "playbooks/judge/judge.h"
#include "tests/support/plans.h"

namespace starctl {
namespace {

constexpr const char* kLimits = "Max open files  1024  1048576  files\nMax locked memory  unlimited  unlimited  bytes";

void add_matches(const std::vector<std::string>& globs, const std::map<std::string, std::string>& paths,
                 Captured& into) {
  for (const auto& glob : globs) {
    const std::string fixed = glob.substr(0, glob.find_first_of("*?["));
    for (auto path = paths.lower_bound(fixed); path != paths.end() && path->first.starts_with(fixed); ++path) {
      if (fnmatch(glob.c_str(), path->first.c_str(), FNM_PATHNAME) == 0)
        into.files.push_back({path->first, path->second});
    }
  }
}

Captured run_stand_in(const TestHost& host, const std::string& line) {
  std::string file = lab::output_file(line);
  if (line == "dmesg") file = "/var/log/kernel";
  if (line.starts_with("tail ") || line.starts_with("cat ")) file = split_words(line).back();
  if (host.files.contains(lab::output_file(fmt::format("{}.hang", split_words(line).front()))))
    return {.end = CaptureEnd::timed_out, .command = line};
  if (!host.files.contains(file)) return {.end = CaptureEnd::not_installed, .command = line};
  const auto status = host.files.find(file + ".status");
  return {.command = line,
          .exit_status = status == host.files.end() ? 0 : std::stoi(status->second),
          .out = host.files.at(file)};
}

Captured answer(const TestHost& host, const CaptureItem& item) {
  if (host.answers.contains(item.name)) return host.answers.at(item.name);
  Captured captured;
  if (item.source == Source::command) return run_stand_in(host, join(item.arguments, " "));
  if (item.source == Source::links) add_matches(item.arguments, host.links, captured);
  if (item.source == Source::files || item.source == Source::counters)
    add_matches(item.arguments, host.files, captured);
  if (item.source == Source::counters) {
    captured.out = "1000000";
    for (CapturedFile again : std::vector(captured.files)) {
      if (host.files.contains(again.path + ".later")) again.content = host.files.at(again.path + ".later");
      captured.files.push_back(again);
    }
  }
  for (const lab::Rail& rail : item.source == Source::each_interface ? host.rails : std::vector<lab::Rail>()) {
    const Captured own = run_stand_in(host, replace_all(join(item.arguments, " "), "{}", rail.interface));
    if (own.end != CaptureEnd::complete) return own;
    captured.files.push_back({rail.interface, own.out});
  }
  for (const auto& path : item.source == Source::filesystems ? item.arguments : std::vector<std::string>())
    captured.files.push_back({path, "500000000000 1000000000000 900 1000 rw"});
  return captured;
}

// The lab's hosts have hwloc read these same files.
std::string hwloc_xml_of(const TestHost& host) {
  std::string xml = R"(<topology version="2.0"><object type="Machine">)";
  for (int node = 0; host.files.contains(fmt::format("/sys/devices/system/node/node{}/cpumap", node)); ++node) {
    const std::string dir = fmt::format("/sys/devices/system/node/node{}", node);
    xml += fmt::format(R"(<object type="NUMANode" os_index="{}" cpuset="0x{}" local_memory="{}"/>)", node,
                       trim(host.files.at(dir + "/cpumap")),
                       std::stoll(std::string(split_words(host.files.at(dir + "/meminfo")).at(3))) * 1024);
  }
  return xml + "</object></topology>";
}

void add_network(TestHost& host) {
  std::string rules = R"([{"src":"all","table":"main"})";
  std::string routes = R"([{"type":"local","dst":"127.0.0.1","dev":"lo","table":"local"})";
  for (const auto& [name, address, guid] : host.rails) {
    const std::string dir = "/sys/class/net/" + name;
    host.set(dir + "/operstate", "up")
        .set(dir + "/flags", "0x1003")
        .set(dir + "/speed", "400000")
        .set(dir + "/mtu", "9000");
    host.set("/proc/sys/net/ipv4/conf/" + name + "/rp_filter", "0");
    host.answers["net.addresses"].out += fmt::format("{} {}/24\n", name, to_string(address));
    rules += fmt::format(R"(,{{"src":"{}","table":"of-{}"}})", to_string(address), name);
    routes += fmt::format(
        ",{{\"dst\":\"default\",\"dev\":\"{}\",\"table\":\"of-{}\"}},{{\"dst\":\"198.19.0.0/24\",\"dev\":\"{}\"}}",
        name, name, name);
  }
  host.set(lab::output_file("ip -json -4 rule"), rules + "]")
      .set(lab::output_file("ip -json -4 route show table all"), routes + "]");
  host.set("/proc/sys/net/ipv4/conf/all/rp_filter", "0").set("/proc/sys/net/ipv4/conf/all/arp_ignore", "1");
  host.set("/proc/sys/net/ipv4/conf/all/arp_announce", "2").set("/sys/class/net/lo/operstate", "unknown");
  host.set("/proc/net/bonding/bond0",
           "MII Status: up\nSlave Interface: eth0\nMII Status: up\nSpeed: 100000 Mbps\nAggregator ID: 1\n"
           "Slave Interface: eth1\nMII Status: up\nSpeed: 100000 Mbps\nAggregator ID: 1");
}

}  // namespace

TestHost::TestHost(std::vector<lab::Rail> its_rails) : Server(lab::stand_in_server(std::move(its_rails))) {
  add_network(*this);
  set("/proc/sys/kernel/osrelease", "6.1.0-40-amd64")
      .set("/proc/self/limits", kLimits)
      .set("/proc/uptime", "200000.00 1.00");
  set("/proc/self/mounts", "/dev/md0 / ext4 rw 0 0\nstore:/data /data nfs4 rw 0 0");
  answers["clock"].out = "5000 2000";
  answers["container"].out = fmt::format(
      "{}\ndevice nvidia0\ndevice uverbs0\ndevice rdma_cm\nlayer Ethernet\ngid ::ffff:198.19.0.9 RoCE v2\n", kLimits);
  redfish = {
      {"/System",
       R"({"@odata.type":"#ComputerSystem.v1_0_0.ComputerSystem","Id":"1","BiosVersion":"2.1","Status":{"Health":"OK"}})"},
      {"/Thermal", R"({"Fans":[{"Name":"Fan 1","Reading":9000,"LowerThresholdCritical":600,"Status":{"Health":"OK"}}],
                       "Temperatures":[{"Name":"Inlet","ReadingCelsius":22,"UpperThresholdCritical":42}]})"},
      {"/Power",
       R"({"PowerSupplies":[{"Name":"PSU 1","Status":{"Health":"OK"}},{"Name":"PSU 2","Status":{"State":"Absent"}}]})"},
      {"/LogServices/SEL", R"({"@odata.type":"#LogEntryCollection.LogEntryCollection","Members":[
                       {"Id":"1","Severity":"OK","Created":"2026-06-01T11:00:00+00:00","Message":"Fan 1 is fine"}]})"}};
}

TestHost& TestHost::with(std::string_view fault) {
  lab::find_server_fault(fault)->apply(*this);
  return *this;
}

TestHost& TestHost::logs(const std::string& line) {
  files["/var/log/kernel"] += fmt::format("[199940.000000] {}\n", line);
  return *this;
}

TestHost& TestHost::gpu_field(std::string_view element, std::string_view from, std::string_view to) {
  edit(lab::output_file("nvidia-smi -q -x"), fmt::format("<{}>{}", element, from), fmt::format("<{}>{}", element, to),
       lab::gpu_address(3));
  return *this;
}

Capture TestHost::capture(const std::string& name, const CapturePlan& plan) const {
  Capture all{.device = name, .clock_answered = Micros(10'000)};
  for (const CaptureItem& item : silent ? std::vector<CaptureItem>() : host_capture_items(plan)) {
    Captured& captured = all.items.emplace_back(answer(*this, item));
    captured.name = item.name;
    if (item.source == Source::topology && captured.out.empty()) captured.out = hwloc_xml_of(*this);
    if (ends.contains(item.name)) captured.end = ends.at(item.name);
  }
  return all;
}

RunPlan TestFleet::plan() const {
  const std::string names = fmt::format("h[1-3]\n    bmc: bmc[1-3]{}", profile ? "\n    profile: site" : "");
  Inventory inventory = must(load_text(replace_all(cluster, "h[1-3]", names), cables));
  auto profiles =
      must(load_profiles(inventory, "cluster.yaml", [&](const std::string& /*path*/) -> Result<std::string> {
        return "version: 1\nextends: hgx-h100\n" + profile.value_or("");
      }));
  return must(make_run_plan({.purpose = purpose, .started = "2026-06-01T12:00:00Z", .container = "job"},
                            std::move(inventory), must(parse_playbook("playbook.yaml", playbook)),
                            std::move(profiles)));
}

ClusterFacts TestFleet::facts(const RunPlan& plan) const {
  ClusterFacts facts = empty_facts(plan);
  for (const DeviceId id : plan.scope.hosts()) {
    const std::string& name = plan.inventory[id].name;
    const TestHost& host = name == "h1" ? first : others;
    must(digest(plan.inventory, Contact{name}, facts));
    must(digest(plan.inventory, host.capture(name, capture_plan_of(plan, id)), facts));
    BmcCapture bmc{name};
    for (const auto& [path, json] : host.redfish) bmc.resources.push_back({path, json});
    if (!host.silent) must(digest(plan.inventory, bmc, facts));
  }
  for (auto& [stage, end] : facts.stages) end = StageEnd::finished;
  return facts;
}

RunResult TestFleet::judged() const {
  const RunPlan resolved = plan();
  return judge_run(resolved, facts(resolved));
}

Finding worst_on_h1(const RunResult& result, std::string_view check) {
  // A pass outranks a skip: the check did judge something.
  const auto rank = [](Status status) { return status == Status::skip ? -1 : static_cast<int>(status); };
  Finding worst{.status = Status::skip, .observed = "(no finding)"};
  for (const Finding& finding : result.findings) {
    if (finding.check == check && finding.device == "h1" && rank(finding.status) >= rank(worst.status)) worst = finding;
  }
  return worst;
}

}  // namespace starctl
