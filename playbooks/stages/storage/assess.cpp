#include "evidence/stage_record.h"
#include "playbooks/stages/storage/stage.h"

namespace starctl {

namespace {

void add_storage_row(const StorageRecord& record, ResultTable& table) {
  auto& json =
      table.json.emplace_back(JsonRow{{"host", record.device}, {"mount", record.mount}, {"together", record.together}});
  const auto& report = record.report;
  if (!report || report->agent_error) {
    json.emplace_back("error", report ? report->agent_error->message : "the host was lost");
    return;
  }
  json.insert(json.end(), {{"error", nullptr},
                           {"bytes", report->bytes},
                           {"write_us", report->writing.count()},
                           {"read_us", report->reading.count()},
                           {"direct", report->bypassed_cache}});
  const auto rate = [&](Micros time) {
    return as_byte_rate(static_cast<double>(report->bytes) / seconds_in(std::max(time, Micros(1))));
  };
  table.text.push_back({record.device, record.mount, record.together ? "all at once" : "alone", rate(report->writing),
                        rate(report->reading)});
}

}  // namespace

StorageView StorageStage::assess(Assessment& run) const {
  StorageView view{{run.cluster}};
  for (StorageRecord& record : stage_records<StorageRecord>(view.facts)) {
    if (const auto host = view.inventory.find_device(record.device)) view.records[*host].push_back(std::move(record));
  }
  ResultTable table{"storage", "Storage", {{"HOST", "MOUNT", "WHEN", "WRITES", "READS"}}};
  for (const auto& [host, records] : view.records) {
    for (const StorageRecord& record : records) add_storage_row(record, table);
  }
  run.result.measurements.tables.push_back(std::move(table));
  return view;
}

}  // namespace starctl
