#include "reports/page/health.h"

#include "reports/merge/judged_run.h"

namespace starctl {

PartHealth::PartHealth(const RunReport& report)
    : devices(report.inventory.devices().size(), Status::skip), cables(report.inventory.cables().size(), Status::skip) {
  const auto mark = [](std::vector<Status>& parts, auto id, Status status) {
    parts[index_of(id)] = worse_of(parts[index_of(id)], status);
  };
  const Inventory& plan = report.inventory;
  std::vector<bool> has_passing_links(devices.size());
  for (const Finding& finding : report.findings) {
    const auto [device, port] = whereabouts_of(plan, finding);
    if (port) mark(cables, cable_of(*port), finding.status);
    if (device && (!port || finding.status == Status::pass)) mark(devices, *device, finding.status);
    if (device && !port && finding.status == Status::pass && finding.check == "link.state")
      has_passing_links[index_of(*device)] = true;
  }
  for (std::size_t i = 0; i < plan.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (has_passing_links[index_of(plan.device_at(port))] && has_passing_links[index_of(plan.device_at(peer_of(port)))])
      mark(cables, cable_of(port), Status::pass);
  }
  for (const Gap& gap : report.gaps) {
    if (gap.was_skipped) continue;
    for (const DeviceId host : gap.hosts) mark(devices, host, Status::error);
    for (const CableId cable : gap.cables) mark(cables, cable, Status::error);
  }
}

}  // namespace starctl
