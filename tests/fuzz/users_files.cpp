#include <sys/mman.h>

#include "checks/catalogue.h"
#include "core/os/fd.h"
#include "devices/kubernetes/kubeconfig.h"
#include "devices/slurm/slurm_job.h"
#include "devices/ssh/config.h"
#include "devices/ssh/known_hosts.h"
#include "diagnose/recorded.h"
#include "inventory/cable_sheet.h"
#include "inventory/design/design.h"
#include "inventory/import/import_plan.h"
#include "inventory/writer.h"
#include "playbooks/inspect/inspect.h"
#include "playbooks/inventory/plan_source.h"
#include "playbooks/job/log_reader.h"
#include "playbooks/judge/judge.h"
#include "playbooks/report/terms_file.h"
#include "playbooks/stages/catalogue.h"
#include "probes/planning/traffic_plan_file.h"
#include "tests/fuzz/targets.h"

namespace starctl::fuzz {
namespace {

Result<Inventory> load_from(std::string_view cluster, std::string_view cables) {
  return load_inventory("cluster.yaml", [&](const std::string& path) -> Result<std::string> {
    return std::string(path == "cluster.yaml" ? cluster : cables);
  });
}

}  // namespace

void paste(std::string_view bytes) { ignore(inspect_file("paste", bytes, default_limits())); }

void plan(std::string_view bytes) {
  PlanSources sources({}, {});
  sources.add("sheet", bytes);
  Listing listing = std::move(sources).finish();
  if (const auto inventory = plan_from(listing, {}))
    ignore(lint(*inventory), write_cluster_file(*inventory), write_cable_sheet(*inventory));
}

void settings(std::string_view bytes) {
  static const std::string cluster = write_cluster_file(stored_plan().inventory);
  static const std::string cables = write_cable_sheet(stored_plan().inventory);
  static const auto ids = check_ids();
  const std::string text(bytes);
  ignore(load_from(bytes, cables), load_from(cluster, bytes), parse_waiver_file("file", bytes, ids),
         parse_terms("file", bytes, {}), parse_profiles("file", bytes),
         load_profile("file.yaml", "", [&](const std::string& /*path*/) -> Result<std::string> { return text; }),
         parse_design("file", bytes, {}), read_kubeconfig({{"file", text}}, ""), parse_node_names("file", bytes),
         read_traffic_plan("file", bytes, stored_plan().inventory));
  if (contains(bytes, "signatures")) ignore(Signatures::with({{"file", text}}));
  if (const auto playbook = parse_playbook("file", bytes)) ignore(write_playbook(*playbook));
}

void log(std::string_view bytes) {
  static const auto signatures = Signatures::with({});
  static const auto offline =
      make_run_plan({.purpose = kDiagnosis, .started = "2026-06-01T12:00:00Z", .offline = true}, {}, {}, {});
  ClusterFacts facts;
  LogReader(*signatures, facts.job).read_bytes({.path = "rank_1"}, bytes);
  ignore(judge_offline(*offline, facts), read_slurm_job({"1", std::string(bytes)}));
}

void probes(std::string_view bytes) {
  std::vector<Finding> findings;
  ignore(assess_recorded_probes(stored_plan().inventory, stored_plan().scope, "probes.csv", bytes, findings));
}

void ssh(std::string_view bytes) {
  // These two would run a command, or read another file.
  if (contains(lowercase(bytes), "exec") || contains(lowercase(bytes), "include")) return;
  const Fd file(memfd_create("ssh", 0));
  require(write_all(file.get(), bytes), "the input can be stored");
  const std::string path = fmt::format("/proc/self/fd/{}", file.get());
  // Quotes could spell the first of them.
  const bool has_match = contains(lowercase(bytes), "match") && bytes.find_first_of("\"'\\") != std::string_view::npos;
  if (const auto config = starctl::ssh::Config::load(path); config && !has_match) ignore(config->resolve("gpu01"));
  ignore(starctl::ssh::KnownHosts({path}).entries_for("gpu01", true));
}

}  // namespace starctl::fuzz
