#include <cmath>

#include "inventory/nvlink_domains.h"
#include "reports/inventory_summary.h"
#include "reports/json.h"
#include "reports/json_values.h"

namespace starctl {
namespace {

Json end_json(const CableEnd& end) { return {{"device", end.device}, {"port", end.port}}; }

Json difference_json(const Difference& difference) {
  return {{"kind", name_of(difference.kind)},
          {"device", difference.at.device},
          {"port", difference.at.port},
          {"expected", optional_json(difference.expected, end_json)},
          {"observed", optional_json(difference.observed, end_json)},
          {"remedy", difference.remedy},
          {"cost", name_of(difference.cost)},
          {"detail", difference.detail},
          {"label", or_null(difference.label)}};
}

Json import_account_json(const ImportAccount& account) {
  const auto line_json = [](int line) { return line > 0 ? Json(line) : Json(); };
  const auto column_json = [](const ColumnAccount& column) {
    return Json{{"number", column.number},
                {"heading", column.heading},
                {"field", or_null(column.field)},
                {"example", column.example}};
  };
  const auto table_json = [&](const TableAccount& table) {
    return Json{{"source", table.source},
                {"header_row", line_json(table.header_line)},
                {"encoding", or_null(table.encoding)},
                {"columns", list_of(table.columns, column_json)}};
  };
  const auto aside_json = [&](const AsideRow& row) {
    return Json{{"reason", name_of(row.reason)},
                {"source", row.source},
                {"row", line_json(row.line)},
                {"a", row.ends[0]},
                {"b", row.ends[1]}};
  };
  return {{"tables", list_of(account.tables, table_json)}, {"set_apart", list_of(account.set_apart, aside_json)}};
}

Json link_end_json(const LinkEnd& end) {
  const auto named = [](auto value) { return name_of(value); };
  const auto value_of = [](auto quantity) { return quantity.value; };
  static const LinkPort unread;
  const LinkPort& port = end.port ? *end.port : unread;
  const OpticalModule module = port.optics.value_or(OpticalModule{});
  const auto sampled = sampled_raw_ber(port);
  Json json{{"device", end.name.device},
            {"port", end.name.port},
            {"state", optional_json(port.state, named)},
            {"speed", optional_json(port.speed, [](Speed speed) { return to_string(speed); })},
            {"lanes", optional_json(port.lanes)},
            {"fec", optional_json(port.fec, named)},
            {"mtu", optional_json(port.mtu)},
            {"raw_ber", optional_json(sampled ? sampled : port.raw_ber, value_of)},
            {"effective_ber", optional_json(port.effective_ber, value_of)},
            {"rx_dbm", module.received_dbm},
            {"tx_dbm", module.sent_dbm},
            {"temperature", optional_json(module.temperature, [](Celsius each) { return each.degrees; })},
            {"loss_db", optional_json(end.loss, value_of)},
            {"counters", Json::object()}};
  const double seconds = std::chrono::duration<double>(port.interval.value_or(Micros{})).count();
  for (const auto& [which, counter] : port.counters) {
    const auto rate = [&](std::uint64_t rise) { return rise == 0 ? 0 : static_cast<double>(rise) / seconds; };
    Json& entry = json["counters"][std::string(name_of(which))];
    entry["total"] = counter.total;
    entry["per_second"] = optional_json(counter.rise, rate);
  }
  return json;
}

Json lane_json(const GradedLane& lane) {
  return {{"lane", optional_json(lane.lane)},
          {"grade", optional_json(lane.grade, [](Grade grade) { return name_of(grade); })},
          {"locked", lane.locked},
          {"errors", lane.errors},
          {"uncorrectable", lane.uncorrectable},
          {"bits", lane.bits},
          {"ber_below", lane.locked ? Json(lane.bound.value) : Json()}};
}

Json graded_json(const GradedCable& cable, bool is_dry_run) {
  Json json{{"method", name_of(cable.plan.method)},
            {"why", or_null(cable.plan.why)},
            {"wave", cable.plan.wave > 0 ? Json(cable.plan.wave) : Json()},
            {"seconds", std::chrono::duration<double>(cable.plan.duration).count()},
            {"confidence", cable.confidence.value},
            {"ends", Json::array()}};
  for (const GradedEnd& end : cable.ends) {
    json["ends"].push_back({{"device", end.name.device},
                            {"port", end.name.port},
                            {"lanes", end.lanes ? list_of(*end.lanes, lane_json) : Json::array()},
                            {"error", end.lanes || is_dry_run ? Json() : Json(end.lanes.error().message)}});
  }
  return json;
}

Json failure_json(const FailureCost& cost) {
  return {{"part", cost.part},
          {"host_ports_lost", cost.host_ports},
          {"hosts", cost.hosts},
          {"uplinks_lost", cost.uplinks.value}};
}

Json plane_json(const PlaneSummary& summary) {
  const PlaneShape& shape = summary.shape;
  return {{"transport", name_of(summary.plane->transport)},
          {"hosts", summary.hosts},
          {"switches", summary.switches},
          {"cables", summary.cables},
          {"oversubscription",
           optional_json(shape.oversubscription, [](double ratio) { return std::round(ratio * 1000) / 1000; })},
          {"diameter", shape.diameter},
          {"paths", {{"fewest", std::llround(shape.fewest_paths)}, {"most", std::llround(shape.most_paths)}}},
          {"parts", shape.parts},
          {"worst_failure",
           {{"switch", optional_json(shape.worst_switch, failure_json)},
            {"cable", optional_json(shape.worst_cable, failure_json)},
            {"for_uplinks", optional_json(shape.worst_for_uplinks, failure_json)}}}};
}

}  // namespace

void add_cabling(const CablingDiff& diff, Json& json) {
  json["cables"] = {{"as_planned", diff.count(CableState::as_planned)},
                    {"degraded", diff.count(CableState::degraded)},
                    {"wrong", diff.count(CableState::wrong)},
                    {"unverified", diff.count(CableState::unverified)}};
  json["differences"] = list_of(diff.differences, difference_json);
  json["unverified"] = list_of(diff.doubts, [](const Doubt& doubt) {
    return Json{{"device", doubt.at.device},
                {"port", doubt.at.port},
                {"reason", doubt.why.message},
                {"remedy", doubt.why.remedy}};
  });
  json["not_compared"] = diff.not_compared;
  json["work_order"] = list_of(work_order(diff.differences), [](const WorkStep& step) {
    return Json{{"rack", or_null(step.rack)}, {"device", step.device}, {"port", step.port},
                {"cost", name_of(step.cost)}, {"action", step.action}, {"labels", step.labels}};
  });
  json["bindings"] = Json::array();
  for (const auto& [guid, name] : diff.placed_by_neighbours)
    json["bindings"].push_back({{"device", name}, {"guid", to_string(guid)}});
}

void append_link_lists(const RunResult& run, std::string& text) {
  if (!run.links.rows.empty())
    append_list(text, "links", run.links.rows, [](const LinkRow& row) {
      Json json;
      for (const LinkEnd& end : row.ends) json["ends"].push_back(link_end_json(end));
      return json;
    });
  if (!run.links.grades.empty())
    append_list(text, "prbs", run.links.grades,
                [&](const GradedCable& cable) { return graded_json(cable, run.links.is_dry_run); });
}

std::string inventory_as_json(const Inventory& inventory, const std::optional<Production>& production) {
  const InventorySummary summary = summarise(inventory);
  Json json = document(production && production->is_partial ? Overall::incomplete : Overall::pass);
  json["name"] = inventory.name;
  json["counts"] = {{"hosts", summary.hosts},
                    {"switches", summary.switches},
                    {"cables", inventory.cables().size()},
                    {"planned", summary.planned.size()}};
  json["planes"] = Json::object();
  for (const PlaneSummary& plane : summary.planes) json["planes"][plane.plane->name] = plane_json(plane);
  for (const auto& [name, domain] : nvlink_domain_plans(inventory))
    json["nvlink_domains"][name] = {{"hosts", inventory.names_of(domain.hosts)}, {"switch_trays", domain.switch_trays}};
  json["bill"] = list_of(summary.bill, [](const BillLine& line) {
    return Json{{"plane", line.plane}, {"item", line.item}, {"description", line.description}, {"count", line.count}};
  });
  if (production) json.update({{"files", production->files}, {"notes", production->notes}});
  if (production && production->account) json.update(import_account_json(*production->account));
  if (const auto assigned = production ? production->assigned : std::nullopt) {
    json["assigned"] = {
        {"addresses", assigned->addresses}, {"loopbacks", assigned->loopbacks}, {"asns", assigned->asns}};
  } else if (production && production->files.empty()) {
    json["cables"] = list_of(inventory.cables(), [&](const Cable& cable) {
      return Json{{"a_device", inventory[cable.ends[0].device].name},
                  {"a_port", cable.ends[0].name},
                  {"b_device", inventory[cable.ends[1].device].name},
                  {"b_port", cable.ends[1].name},
                  {"plane", inventory[cable.plane].name}};
    });
  }
  return dump(json) + "\n";
}

}  // namespace starctl
