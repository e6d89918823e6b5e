#include "playbooks/judge/load_digest.h"

#include "devices/host/load_capture.h"

namespace starctl {

bool digest_load(const Inventory& inventory, TransferRecord record, LoadEvidence& load) {
  const auto from = find_named_port(inventory, record.from);
  const auto to = find_named_port(inventory, record.to);
  const auto uplinks = record.uplinks ? find_named_ports(inventory, *record.uplinks) : std::nullopt;
  const bool lacks_figures = record.starter && !record.starter->agent_error &&
                             record.spec.measure == Measure::latency && !record.starter->latency;
  if (!from || !to || record.uplinks.has_value() != uplinks.has_value() || lacks_figures) return false;
  load.transfers.push_back({*from, *to, uplinks, std::move(record)});
  return true;
}

bool digest_load(const Inventory& inventory, CollectiveRecord record, LoadEvidence& load) {
  CollectiveRun run{record.carrier};
  for (RankRecord& rank : record.ranks) {
    const auto host = inventory.find_device(rank.device);
    if (!host || rank.rails.size() != record.ranks.front().rails.size()) return false;
    Member& member = run.members.emplace_back(Member{*host, {}, rank.gpus, std::move(rank.report)});
    for (const auto& name : rank.rails) {
      const auto port = inventory.find_port(*host, name);
      if (!port) return false;
      member.rails.push_back(*port);
    }
    if (member.report)
      std::erase_if(member.report->cells, [&](const DelayCell& cell) {
        return cell.rail >= rank.rails.size() || cell.from >= record.ranks.size();
      });
  }
  load.collectives.push_back(std::move(run));
  return !record.ranks.empty();
}

bool digest_load(const Inventory& inventory, const LoadCapture& record, LoadEvidence& load) {
  const auto host = inventory.find_device(record.device);
  if (host) load.samples[{record.occasion, *host}] = read_load_capture(record);
  return host.has_value();
}

bool digest_load(const Inventory& inventory, SoakRecord record, LoadEvidence& load) {
  const auto host = inventory.find_device(record.device);
  if (!host) return false;
  SoakFacts& facts = load.soak[*host];
  if (record.lap) facts.laps.push_back(*record.lap);
  if (record.spell) facts.segments.push_back(std::move(*record.spell));
  if (record.output) add_soak_output(std::move(*record.output), facts);
  return true;
}

bool digest_load(const Inventory& inventory, BusyHost record, LoadEvidence& load) {
  const auto host = inventory.find_device(record.device);
  if (host) load.busy[record.stage][*host] = std::move(record.why);
  return host.has_value();
}

}  // namespace starctl
