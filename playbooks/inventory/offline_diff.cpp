#include "playbooks/inventory/offline_diff.h"

#include <filesystem>
#include <list>
#include <set>
#include <utility>

#include "checks/catalogue.h"
#include "checks/link/links_view.h"
#include "core/formats/decode_text.h"
#include "core/text.h"
#include "devices/infiniband/subnet_dump.h"
#include "devices/switches/fabric_survey.h"
#include "inventory/import/containerlab.h"
#include "inventory/import/dot.h"
#include "inventory/import/import_plan.h"
#include "playbooks/inspect/paste.h"
#include "playbooks/inventory/plan_source.h"
#include "playbooks/run_plan.h"

namespace starctl {
namespace {

class ObservedFiles {
 public:
  ObservedFiles(const Inventory& plan, const NodeNames& node_names, const std::string& encoding)
      : plan_(plan), sources_({.encoding = encoding}, node_names) {
    facts_.node_names = node_names;
  }

  Outcome add(const std::string& argument) {
    std::error_code ignored;
    const auto equals = argument.find('=');
    if (equals != std::string::npos && !std::filesystem::exists(argument, ignored))
      return add_device(argument.substr(0, equals), argument.substr(equals + 1));
    const auto bytes = read_input_file(argument == "-" ? "/dev/stdin" : argument);
    const bool is_yaml = argument.ends_with(".yaml") || argument.ends_with(".yml");
    if (std::filesystem::is_directory(argument, ignored) || (is_yaml && !(bytes && is_containerlab(*bytes)))) {
      auto inventory = load_inventory_file(argument);
      if (!inventory) return inventory.error();
      inventories_.push_back(std::move(*inventory));
      return Done{};
    }
    if (!bytes) return bytes.error();
    const auto text = decode_text(*bytes);
    if (auto subnet = text ? read_subnet_dump(*text) : std::nullopt) {
      if (!subnet->cut_short.empty())
        return Error{fmt::format("{}: the output is incomplete: {}", argument, subnet->cut_short),
                     "Save all of it again."};
      subnets_.push_back(std::move(subnet->value));
      return Done{};
    }
    if (contains(bytes->substr(0, 4096), "lldp") && !(text && (is_dot(*text) || is_containerlab(*text))))
      return Error{argument + " contains one device's neighbours",
                   fmt::format("Name the device: --observed DEVICE={}", argument)};
    sources_.add(argument, *bytes);
    has_sheets_ = true;
    return Done{};
  }

  Result<FabricView> view(Selection& selection) {
    if (inventories_.size() + (has_sheets_ ? 1 : 0) + (subnets_.empty() ? 0 : 1) + (has_devices_ ? 1 : 0) > 1)
      return Error{"--observed takes files of one kind: one inventory, or sheets, or subnets, or devices' neighbours"};
    if (has_sheets_) {
      Listing listing = std::move(sources_).finish();
      auto inventory = fabric_from(listing, {});
      if (!inventory) return inventory.error();
      if (listing.is_partial || listing.reused_ports > 0)
        return Error{join(listing.notes, "\n"), "The observed cabling must be complete, with one cable per port."};
      inventories_.push_back(std::move(*inventory));
    }
    FabricView seen;
    if (!inventories_.empty()) seen.survey = survey_of(inventories_.front());
    inventories_.clear();
    for (const Subnet& subnet : subnets_) add_subnet(subnet, facts_.node_names, seen);
    if (!subnets_.empty()) {
      seen.survey.exhaustive = {Transport::infiniband, Transport::roce, Transport::ethernet};
      if (selection.plane.empty()) selection.plane = only_plane_in(seen.survey);
    }
    const auto scope = Scope::of(plan_, selection);
    if (!scope) return scope.error();
    if (has_devices_) return view_fabric(plan_, *scope, facts_, ReadKind::cabling);
    check_against_plan(plan_, *scope, seen);
    return seen;
  }

 private:
  Outcome add_device(const std::string& name, const std::string& file) {
    const auto device = plan_.find_device(name);
    if (!device)
      return Error{
          fmt::format("--observed: there is no device '{}'{}", name, did_you_mean(name, plan_.device_names()))};
    const auto bytes = read_input_file(file);
    const auto text = bytes ? decode_text(*bytes) : bytes;
    if (!text) return text.error();
    facts_.devices.resize(plan_.devices().size(),
                          {Error{"no file was given for it", "Give one with --observed DEVICE=FILE."}});
    DeviceFacts& facts = facts_.devices[index_of(*device)];
    const auto paste = read_paste(*text);
    if (!paste) return Error{fmt::format("{}: {}", file, paste.error().message)};
    for (const PastedHost& host : paste->hosts) {
      for (const PastedOutput& output : host.outputs) {
        if (!output.cut_short.empty())
          return Error{fmt::format("{}: the output is incomplete: {}", file, output.cut_short)};
        output.add_to(facts);
      }
    }
    if (!facts.pasted_ports) return Error{file + ": it is not the output of lldpctl, SONiC, NVUE or eAPI"};
    facts.login = Done{};
    facts.readings[ReadKind::cabling] = std::exchange(facts.pasted_ports, {});
    has_devices_ = true;
    return Done{};
  }

  // A subnet covers only one plane. Returns that plane's name, or "" if no plane needs to be selected.
  std::string only_plane_in(const Survey& survey) const {
    if (plan_.planes().size() == 1) return "";
    const Placement placed = place(plan_, survey);
    std::set<PlaneId> planes;
    for (std::size_t i = 0; i < plan_.port_count(); ++i) {
      const auto port = id_at<PortId>(i);
      if (placed.seen_of[i] && !plan_.owner(port).is_host()) planes.insert(plan_[cable_of(port)].plane);
    }
    return planes.size() == 1 ? plan_[*planes.begin()].name : "";
  }

  const Inventory& plan_;
  PlanSources sources_;
  ClusterFacts facts_;
  std::list<Subnet> subnets_;
  std::vector<Inventory> inventories_;
  bool has_sheets_ = false;
  bool has_devices_ = false;
};

}  // namespace

Result<RunResult> diff_against_files(const Inventory& plan, Selection selection,
                                     const std::vector<std::string>& observed, const NodeNames& node_names,
                                     const std::string& encoding) {
  ObservedFiles files(plan, node_names, encoding);
  for (const auto& argument : observed) {
    if (const auto added = files.add(argument); !added) return added.error();
  }
  const std::string asked_plane = selection.plane;
  auto view = files.view(selection);
  const auto scope = view ? Scope::of(plan, selection) : view.error();
  if (!scope) return scope.error();
  const ClusterFacts nothing;
  const CablingView cabling{{plan, *scope, nothing}, *view};
  RunResult result{plan.name};
  for (const Check* check : checks_of<CablingView>()) check->run(cabling, result.findings);
  result.overall = overall_of(result.findings);
  if (selection.plane != asked_plane)
    view->cabling.not_compared.push_back(fmt::format("every plane but {}: the subnet is that one", selection.plane));
  result.cabling = std::move(view->cabling);
  return result;
}

}  // namespace starctl
