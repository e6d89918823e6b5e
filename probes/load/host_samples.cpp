#include "probes/load/host_samples.h"

#include "devices/host/load_capture.h"

namespace starctl {

bool sample_hosts(Fleet& fleet, const std::vector<DeviceId>& hosts, Occasion occasion) {
  for (const DeviceId host : hosts) {
    if (fleet.has_lost(host)) continue;
    fleet.read_host(host, load_capture_items(occasion), [&fleet, occasion](Capture capture) {
      fleet.record(LoadCapture{std::move(capture.device), occasion, std::move(capture.items)});
    });
  }
  return fleet.wait("reading counters");
}

}  // namespace starctl
