#include "devices/redfish/redfish.h"

#include <algorithm>

#include "core/dates.h"
#include "core/formats/json_tree.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

// Returns "Thermal" for "#Thermal.v1_4_0.Thermal".
std::string_view type_of(const FactTree& resource) { return text_between(resource["@odata.type"].text, "#", "."); }

Health health_named(const std::string& word) { return parse_enum<Health>(word).value_or(Health::unknown); }

BmcPart part_from(const FactTree& item, Keys reading = {""}, std::string_view limits = "") {
  const FactTree& status = item["Status"];
  return {item.first_of({"Name", "FanName", "DeviceName", "MemberId", "Id"}).text,
          std::max(health_named(status["Health"].text), health_named(status["HealthRollup"].text)),
          status["State"].text,
          leading_number(item.first_of(reading).text),
          leading_number(item[fmt::format("{}ThresholdNonCritical", limits)].text),
          leading_number(item[fmt::format("{}ThresholdCritical", limits)].text)};
}

template <class T>
std::vector<T>& known(Fact<std::vector<T>>& list) {  // makes an unknown list an empty one
  if (!list) list = std::vector<T>();
  return *list;
}

BmcEvent event_from(const FactTree& entry) {
  return {entry["Id"].text, health_named(entry.first_of({"Severity", "MessageSeverity"}).text), entry["Message"].text,
          parse_time(entry["Created"].text),
          entry["Resolved"].text == "true" || entry["Oem"]["Hpe"]["Repaired"].text == "true"};
}

bool is_only_a_link(const FactTree& member) { return member.children.size() == 1; }

void add_system(const FactTree& system, BmcFacts& facts) {
  BmcPart whole = part_from(system);
  whole.name = system.first_of({"Id", "Name"}).text;
  if (system["PowerState"].text == "Off") whole.state = "powered off";
  known(facts.systems).push_back(whole);
  for (const char* summary : {"ProcessorSummary", "MemorySummary"}) {
    BmcPart part = part_from(system[summary]);
    part.name = fmt::format("{} {}", whole.name, summary);
    if (part.health != Health::unknown) known(facts.systems).push_back(part);
  }
  if (!facts.bios && !system["BiosVersion"].text.empty()) facts.bios = system["BiosVersion"].text;
}

void add_processor(const FactTree& metrics, BmcFacts& facts) {
  const auto number = [](const FactTree& value) { return leading_count(value.text).value_or(0); };
  const FactTree& pcie = metrics["PCIeErrors"];
  known(facts.processors)
      .push_back({metrics["Name"].text, number(pcie["FatalErrorCount"]), number(pcie["NonFatalErrorCount"]),
                  number(pcie["CorrectableErrorCount"]) + number(pcie["ReplayCount"])});
}

BmcPart sensor_from(const FactTree& sensor) {
  BmcPart part = part_from(sensor, {"Reading"});
  part.warning_at = leading_number(sensor["Thresholds"]["UpperCaution"]["Reading"].text);
  part.critical_at = leading_number(sensor["Thresholds"]["UpperCritical"]["Reading"].text);
  return part;
}

// A fan or power supply that was removed is only reported as absent. The fault shows in its redundancy group.
void add_redundancy(const FactTree& resource, BmcFacts& facts) {
  for (const FactTree& group : resource.first_of({"Redundancy", "FanRedundancy", "PowerSupplyRedundancy"}).children) {
    BmcPart part = part_from(group);
    if (part.name.empty()) part.name = "redundancy";
    if ((part.health != Health::warning && part.health != Health::critical) || part.state == "Disabled") continue;
    if (type_of(resource).starts_with("Thermal")) known(facts.fans).push_back(part);
    if (type_of(resource).starts_with("Power")) known(facts.supplies).push_back(part);
  }
}

void add_resource(const FactTree& resource, BmcFacts& facts) {
  const auto type = type_of(resource);
  if (type == "ComputerSystem") add_system(resource, facts);
  if (type == "ProcessorMetrics") add_processor(resource, facts);
  if (type == "Sensor" && resource["ReadingType"].text == "Temperature")
    known(facts.temperatures).push_back(sensor_from(resource));
  add_redundancy(resource, facts);
  if (type == "Fan") known(facts.fans).push_back(part_from(resource));
  if (type == "PowerSupply") known(facts.supplies).push_back(part_from(resource));
  if (type == "LogEntry") known(facts.events).push_back(event_from(resource));
  if (type == "LogEntryCollection") known(facts.events);
  for (const FactTree& fan : resource["Fans"].children) {
    if (resource["Fans"].shape == FactTree::Shape::list)
      known(facts.fans).push_back(part_from(fan, {"Reading", "CurrentReading", "ReadingRPM"}, "Lower"));
  }
  for (const FactTree& sensor : resource["Temperatures"].children)
    known(facts.temperatures).push_back(part_from(sensor, {"ReadingCelsius"}, "Upper"));
  for (const FactTree& supply : resource["PowerSupplies"].children) {
    if (resource["PowerSupplies"].shape == FactTree::Shape::list) known(facts.supplies).push_back(part_from(supply));
  }
  for (const FactTree& member : resource["Members"].children) {
    if (is_only_a_link(member)) continue;
    if (type == "LogEntryCollection") known(facts.events).push_back(event_from(member));
    if (type != "LogEntryCollection") add_resource(member, facts);
  }
}

// Other logs are skipped. They hold dumps, audit trails and boot codes, and may have tens of thousands of entries.
bool is_event_log(std::string_view path) {
  const std::string name = lowercase(split(path.substr(0, path.find_last_not_of('/') + 1), '/').back());
  return equals_any(name, {"sel", "eventlog", "iml", "log1", "log", "platformlog"});
}

}  // namespace

std::optional<Reading<BmcFacts>> read_redfish(std::string_view text) {
  if (!contains(text, "\"@odata.")) return std::nullopt;
  auto json = parse_json_tree(text);
  if (!json) return Reading<BmcFacts>{.cut_short = json.error().message};
  Reading<BmcFacts> reading;
  add_resource(*json, reading.value);
  const auto& members = (*json)["Members"].children;
  const std::size_t shown = members.size() - std::ranges::count_if(members, is_only_a_link);
  const auto promised = leading_count((*json)["Members@odata.count"].text).value_or(0);
  if (type_of(*json) == "LogEntryCollection" && (shown < promised || (*json)["Members@odata.nextLink"].exists()))
    reading.cut_short = fmt::format("it is one page of the log, with {}", counted(shown, "entry", "entries"));
  reading.tree = std::move(*json);
  return reading;
}

std::vector<std::string> redfish_links(std::string_view text) {
  const auto json = parse_json_tree(text);
  if (!json) return {};
  const auto type = type_of(*json);
  std::vector<std::string> paths;
  const auto follow = [&](Keys keys) {
    for (const auto key : keys) paths.push_back((*json)[key]["@odata.id"].text);
  };
  if (type == "ServiceRoot") follow({"Systems", "Chassis", "Managers"});
  if (type == "ComputerSystem" || type == "Manager") follow({"LogServices"});
  if (type == "LogService") follow({"Entries"});
  if (type == "ThermalSubsystem" || type == "PowerSubsystem") follow({"Fans", "ThermalMetrics", "PowerSupplies"});
  if (type == "Chassis")
    follow({(*json)["Thermal"].exists() ? "Thermal" : "ThermalSubsystem",
            (*json)["Power"].exists() ? "Power" : "PowerSubsystem"});
  for (const FactTree& member : (*json)["Members"].children) {
    const std::string& path = member["@odata.id"].text;
    if (is_only_a_link(member) && (type != "LogServiceCollection" || is_event_log(path))) paths.push_back(path);
  }
  // These entries have only a reading. The thresholds are in the linked sensor.
  for (const FactTree& reading : (*json)["TemperatureReadingsCelsius"].children)
    paths.push_back(reading["DataSourceUri"].text);
  paths.push_back(json->first_of({"Members@odata.nextLink", "@odata.nextLink"}).text);
  std::erase(paths, "");
  return paths;
}

BmcFacts read_bmc_capture(const BmcCapture& capture) {
  BmcFacts facts{.gap = capture.error, .log_gap = capture.error};
  for (const CapturedFile& file : capture.resources) {
    const auto json = file.error.empty() ? parse_json_tree(file.content) : Error{file.error};
    auto& gap = contains(file.path, "/LogServices") ? facts.log_gap : facts.gap;
    if (json) add_resource(*json, facts);
    if (!json) gap = Error{fmt::format("{}: {}", file.path, json.error().message)};
  }
  if (!facts.systems && !facts.gap) facts.gap = Error{"the BMC lists no system"};
  for (auto* parts : {&facts.systems, &facts.fans, &facts.supplies, &facts.temperatures}) known(*parts);
  if (!facts.events)
    facts.events = facts.log_gap.value_or(Error{"the BMC offers no event log that starctl knows", "Waive bmc.events."});
  if (!facts.bios) facts.bios = facts.gap.value_or(Error{"the BMC reports no BIOS version"});
  return facts;
}

}  // namespace starctl
