#include "reports/documents/customer_text.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "core/host_set.h"
#include "core/text.h"
#include "reports/merge/judged_run.h"
#include "reports/page/html.h"

namespace starctl {
namespace {

constexpr std::size_t kMostModelsNamed = 3;
constexpr std::size_t kLongestPlace = 60;
constexpr std::size_t kLongestObservation = 110;

using Renamed = std::pair<std::string_view, std::string_view>;

// The checks whose ids do not read as words.
constexpr std::array<Renamed, 27> kTopics{{{"switch.power", "switch power supplies"},
                                           {"asset.serials", "duplicate serial number"},
                                           {"bmc.power", "power supplies"},
                                           {"bmc.fans", "fans"},
                                           {"bmc.leaks", "coolant leaks"},
                                           {"cabling.plan", "cabling"},
                                           {"cabling.unexpected", "unplanned cable"},
                                           {"fabric.coverage", "traffic over the cable"},
                                           {"fabric.loss", "packet loss"},
                                           {"fabric.order", "packet order"},
                                           {"fabric.routes", "routing"},
                                           {"gpu.dcgm", "NVIDIA's GPU diagnostic"},
                                           {"gpu.diagnostic", "NVIDIA's long GPU diagnostic"},
                                           {"gpu.gemm", "GPU compute"},
                                           {"gpu.xid", "GPU driver errors"},
                                           {"host.profile", "hardware specification"},
                                           {"host.reachable", "login"},
                                           {"link.ber", "bit error rate"},
                                           {"link.loss", "optical loss"},
                                           {"link.optics", "optical modules"},
                                           {"link.prbs", "bit error test"},
                                           {"load.idle", "host in use"},
                                           {"run.complete", "unfinished test"},
                                           {"run.date", "date of a run"},
                                           {"soak.command", "GPU workload in the soak"},
                                           {"soak.gpus", "GPUs in the soak"},
                                           {"switch.reachable", "login"}}};
constexpr std::array<std::string_view, 39> kSpellings{
    "ACS",      "AER", "ARP",  "BGP",  "BIOS", "BMC",  "C2C",   "CPU",   "DCQCN", "DIMMs", "DSCP", "ECC",  "ECMP",
    "ECN",      "FEC", "GID",  "GIDs", "GPU",  "IMEX", "IOMMU", "MIG",   "MTU",   "NCCL",  "NIC",  "NUMA", "NVLink",
    "NVSwitch", "OOM", "PCIe", "PFC",  "QoS",  "RDMA", "RoCE",  "SRIOV", "SXid",  "VBIOS", "XGMI", "GPUs", "NICs"};

// If these were skipped on a device, the customer should know. Other skips mean that a check does not apply.
constexpr std::array<Renamed, 9> kNotableSkips{{{"soak.gpus", "GPU load in the soak"},
                                                {"switch.power", "Power supplies"},
                                                {"bmc.*", "Power supplies, fans and other BMC sensors"},
                                                {"gpu.dcgm", "NVIDIA's GPU diagnostic"},
                                                {"gpu.burn", "GPU burn"},
                                                {"nccl.*", "NCCL"},
                                                {"link.ber", "Bit error counters"},
                                                {"link.optics", "Optical power"},
                                                {"qos.*", "Lossless settings (QoS)"}}};

std::string place_text(const std::string& where, std::size_t count) {
  return where.size() <= kLongestPlace || count == 1 ? where : counted(count, "place");
}

std::string devices_text(const std::vector<std::string>& names) {
  const std::string folded = fold_host_set(names);
  return folded.size() <= kLongestPlace ? folded : counted(names.size(), "device");
}

std::string with_detail(std::string text, std::string_view separator, const std::string& detail) {
  return detail.empty() ? text : fmt::format("{}{}{}", text, separator, detail);
}

std::optional<Omission> skipped_on_devices(const RunReport& report, const Renamed& topic) {
  std::map<std::string_view, const Finding*> skip_of;  // null once the device has another result
  std::map<std::string_view, bool> is_of_topic;
  for (const Finding& finding : report.findings) {
    const auto [check, is_new] = is_of_topic.try_emplace(finding.check);
    if (is_new) check->second = matches_wildcard(finding.check, topic.first) && !report.terms.excludes(finding.check);
    if (!check->second) continue;
    const Finding*& skip = skip_of.try_emplace(finding.device, &finding).first->second;
    if (finding.status != Status::skip) skip = nullptr;
  }
  std::erase_if(skip_of, [](const auto& each) { return each.second == nullptr; });
  if (skip_of.empty()) return std::nullopt;
  std::vector<std::string> devices;
  devices.reserve(skip_of.size());
  for (const auto& [device, skip] : skip_of) devices.emplace_back(device);
  const std::string why = without_tool_words(skip_of.begin()->second->observed);
  return Omission{fmt::format("{} on {}", topic.second, devices_text(devices)),
                  why.empty() ? "not set up for this test" : why};
}

std::optional<Omission> uncabled_adapters(const RunReport& report) {
  const auto adapters = delivered_assets(report, AssetKind::nic);
  std::map<DeviceId, std::size_t> of_host;
  for (const Asset* adapter : adapters) ++of_host[adapter->device];
  std::size_t uncabled = 0;
  for (const auto& [host, count] : of_host) uncabled += count - std::min(count, report.inventory.ports_of(host).size());
  if (uncabled == 0) return std::nullopt;
  return Omission{fmt::format("{} of {}", with_separators(uncabled), counted(adapters.size(), "network adapter")),
                  "no cable in the plan, so they carried no traffic"};
}

std::string models_text(const RunReport& report, AssetKind kind) {
  const auto assets = delivered_assets(report, kind);
  std::map<std::string_view, std::size_t> counts;
  for (const Asset* asset : assets) ++counts[asset->model];
  const std::string total = fmt::format("{} {}", with_separators(assets.size()), asset_noun(kind, assets.size()));
  std::vector<std::string> models;
  for (const auto& [model, count] : counts) {
    if (!model.empty())
      models.push_back(counts.size() == 1 ? std::string(model) : fmt::format("{} × {}", with_separators(count), model));
  }
  if (!models.empty() && counts.contains("")) models.push_back(with_separators(counts.at("")) + " of unknown model");
  return assets.empty() ? "" : with_detail(total, ": ", first_few(models, kMostModelsNamed));
}

std::string fabric_text(const Inventory& inventory, PlaneId id) {
  std::size_t cables = 0;
  std::set<Speed> speeds;
  std::map<Role, std::set<DeviceId>> tiers;
  for (std::size_t i = 0; i < inventory.cables().size(); ++i) {
    const auto cable = id_at<CableId>(i);
    if (inventory[cable].plane != id || inventory.touches_planned_device(cable)) continue;
    ++cables;
    if (const auto speed = inventory.planned_speed(cable)) speeds.insert(*speed);
    for (const PortId end : ends_of(cable)) tiers[inventory.owner(end).role].insert(inventory.device_at(end));
  }
  std::vector<std::string> rates;
  rates.reserve(speeds.size());
  for (const Speed speed : speeds) rates.push_back(to_string(speed));
  std::vector<std::string> parts;
  for (const auto& [role, devices] : tiers) {
    if (role != Role::host)
      parts.push_back(fmt::format("{} {} {}", with_separators(devices.size()), name_of(role),
                                  asset_noun(AssetKind::network_switch, devices.size())));
  }
  parts.push_back(counted(cables, "cable"));
  const Transport transport = inventory[id].transport;
  const char* kind = transport == Transport::infiniband ? "InfiniBand" : "Ethernet";
  return fmt::format("{} network: {}{}{}{}, with {}", capitalised(inventory[id].name), join(rates, " and "),
                     rates.empty() ? "" : " ", kind, transport == Transport::roce ? " (RoCE)" : "", join(parts, ", "));
}

std::string fault_text(const Finding& finding, const std::string& where, std::size_t count) {
  const std::string place = finding.suspects.empty() ? place_text(where, count) : join(finding.suspects, " or ");
  // The later clauses of an ambiguous finding repeat its suspects.
  const std::string observed =
      finding.observed.substr(0, finding.suspects.empty() ? std::string::npos : finding.observed.find(';'));
  return with_detail(fmt::format("{} at {}", capitalised(topic_of(finding.check)), place), ": ",
                     shortened(without_tool_words(observed), kLongestObservation));
}

template <class Describe>
std::vector<std::string> folded_faults(const std::vector<DatedFinding>& findings, bool (*is_wanted)(const Finding&),
                                       const Describe& describe) {
  std::vector<Finding> chosen;
  std::ranges::copy_if(findings, std::back_inserter(chosen), is_wanted);
  std::vector<std::string> lines;
  for (const auto& [first, where, count] : fold_findings(chosen))
    lines.push_back(describe(*first, fault_text(*first, where, count)));
  return lines;
}

std::vector<std::string> exchange_lines(const RunReport& report) {
  std::vector<std::string> lines;
  lines.reserve(report.exchanges.size());
  for (const Exchange& each : report.exchanges)
    lines.push_back(
        fmt::format("{} exchanged at {}: the serial number {}is now {}", capitalised(asset_noun(each.kind, 1)),
                    with_detail(report.inventory[each.device].name, " ", each.component),
                    each.old_serial.empty() ? "" : fmt::format("was {}, and ", each.old_serial), each.new_serial));
  return lines;
}

}  // namespace

std::string capitalised(std::string_view text) {
  return text.empty() ? "" : uppercase(text.substr(0, 1)).append(text.substr(1));
}

std::string topic_of(std::string_view check) {
  const auto* const named = std::ranges::find(kTopics, check, &Renamed::first);
  if (named != kTopics.end()) return std::string(named->second);
  const std::string spaced = replace_all(replace_all(check, ".", " "), "_", " ");
  std::vector<std::string> words;
  for (const auto word : split_words(spaced)) {
    const auto* const spelling = std::ranges::find(kSpellings, word, lowercase);
    words.emplace_back(spelling != kSpellings.end() ? *spelling : word);
  }
  return join(words, " ");
}

std::string without_tool_words(std::string_view text) {
  static const RE2 tool_word(R"((?:^|\s)--\w|`|\b[a-z]{3,}\.[a-z][a-z_\d]+\b)");
  std::vector<std::string> clauses;
  for (const auto clause : split(text, ';')) {
    if (!RE2::PartialMatch({clause.data(), clause.size()}, tool_word)) clauses.emplace_back(trim(clause));
  }
  return join(clauses, "; ");
}

std::vector<const Asset*> delivered_assets(const RunReport& report, AssetKind kind) {
  std::vector<const Asset*> assets;
  std::set<std::string_view> serials;
  for (const Asset& asset : report.assets) {
    const bool is_only_planned = kind == AssetKind::network_switch && asset.model.empty() && asset.firmware.empty();
    if (asset.kind != kind || is_only_planned || report.inventory[asset.device].is_planned()) continue;
    if (kind != AssetKind::module || asset.serial.empty() || serials.insert(asset.serial).second)
      assets.push_back(&asset);
  }
  return assets;
}

std::vector<Omission> other_omissions(const RunReport& report) {
  std::vector<Omission> omissions;
  std::map<std::string_view, std::vector<std::string>> absent;
  for (const Device& device : report.inventory.devices()) {
    if (device.is_planned() || device.os == Os::none)
      absent[device.is_planned() ? "not installed yet" : "not contacted, as the plan gives no login"].push_back(
          device.name);
  }
  omissions.reserve(absent.size());
  for (const auto& [why, devices] : absent) omissions.push_back({devices_text(devices), std::string(why)});
  if (auto adapters = uncabled_adapters(report)) omissions.push_back(std::move(*adapters));
  for (const Renamed& topic : kNotableSkips) {
    if (auto skipped = skipped_on_devices(report, topic)) omissions.push_back(std::move(*skipped));
  }
  return omissions;
}

std::vector<Limit> contract_of(const RunReport& report) {
  const Contract& contract = report.terms.contract;
  std::vector<Limit> lines = {{"Customer", contract.customer},
                              {"Supplier", contract.supplier},
                              {"Site", contract.site},
                              {"Contract", contract.reference}};
  std::erase_if(lines, [](const Limit& line) { return line.value.empty(); });
  return lines;
}

TitledLines delivered_section(const RunReport& report) {
  std::set<std::string_view> racks;
  for (const Asset* host : delivered_assets(report, AssetKind::host)) racks.insert(report.inventory[host->device].rack);
  racks.erase("");
  std::vector<std::string> lines = {
      models_text(report, AssetKind::gpu),
      with_detail(models_text(report, AssetKind::host), ", in ", racks.empty() ? "" : counted(racks.size(), "rack")),
      models_text(report, AssetKind::nic)};
  if (std::ranges::any_of(delivered_assets(report, AssetKind::network_switch),
                          [](const Asset* each) { return !each->model.empty(); }))
    lines.push_back(models_text(report, AssetKind::network_switch));
  for (std::size_t i = 0; i < report.inventory.planes().size(); ++i)
    lines.push_back(fabric_text(report.inventory, id_at<PlaneId>(i)));
  std::erase(lines, "");
  return {"Delivered", lines};
}

std::string_view state_text(TermState state) { return state == TermState::not_met ? "not met" : name_of(state); }

Status status_of(TermState state) {
  if (state == TermState::met) return Status::pass;
  if (state == TermState::waived) return Status::warn;
  return state == TermState::failed ? Status::fail : Status::error;
}

TextRows term_rows(const RunReport& report) {
  TextRows rows = {{"Term", "Required", "Measured", "Result"}};
  for (const TermResult& term : report.term_results) {
    const bool is_order = term.id == "equipment";  // its text is the customer's own
    rows.push_back({term.title, term.required, is_order ? term.measured : without_tool_words(term.measured),
                    std::string(state_text(term.state))});
  }
  return rows;
}

TitledLines omitted_section(const RunReport& report) {
  TitledLines section{"Not tested", {}};
  for (const auto& [what, why] : report.omissions) section.lines.push_back(fmt::format("{}: {}", what, why));
  return section;
}

TitledLines repaired_section(const RunReport& report) {
  auto lines = folded_faults(
      report.repaired, [](const Finding& /*each*/) { return true; },
      [](const Finding& /*each*/, const std::string& text) { return text + ". A later test passed."; });
  std::ranges::move(exchange_lines(report), std::back_inserter(lines));
  return {"Failed and repaired", lines};
}

std::vector<TitledLines> customer_sections(const RunReport& report) {
  const auto faults = folded_faults(
      report.findings, [](const Finding& each) { return each.status >= Status::error; },
      [](const Finding& each, const std::string& text) {
        return each.status == Status::fail ? text : "Not determined. " + text;
      });
  const auto conditions = folded_faults(
      report.findings, [](const Finding& each) { return each.waived.has_value(); },
      [&](const Finding& each, const std::string& text) {
        return fmt::format("{}. {}", text, waiver_text(each.waived.value_or(Waived{}), report));
      });
  std::vector<TitledLines> sections = {
      {"Open faults", faults}, {"Open conditions", conditions}, omitted_section(report), repaired_section(report)};
  std::erase_if(sections, [](const TitledLines& section) { return section.lines.empty(); });
  return sections;
}

}  // namespace starctl
